#pragma once

// Each layer's type, and whether it rotates.

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "fastrope/model/gguf/architectures.hpp"
#include "fastrope/model/gguf/lookup.hpp"
#include "fastrope/model/model_rope.hpp"

namespace fastrope::detail::gguf {

inline bool has_rope(Keys& keys, const Architecture& architecture) {
  if (architecture.has(finetuned_switch)) return keys.number("rope.scaling.finetuned") != 0.0;
  if (architecture.has(alibi_at_40_layers)) return keys.count("block_count") != 40;
  return architecture.mode != no_rope;
}

inline bool has_sliding_layers(Keys& keys, const Architecture& architecture) {
  if (architecture.has(needs_window)) return keys.count("attention.sliding_window").value_or(0) > 0;
  if (architecture.has(window_at_64_layers)) return keys.count("block_count") == 64;
  return architecture.sliding_period != 1;
}

/// Whether each layer slides. Empty if the file does not say.
inline std::vector<int> read_sliding(Keys& keys, const Architecture& architecture,
                                     std::size_t count) {
  const std::string key = "attention.sliding_window_pattern";
  std::vector<int> slides(count);
  if (!has_sliding_layers(keys, architecture)) return slides;
  std::vector<int> stated = keys.counts(key);
  if (stated.size() > 1) {
    if (stated.size() == count) return stated;
    keys.refuse(key, "must have one entry for each block");
  }
  const Index period = stated.empty() ? architecture.sliding_period : stated[0];
  if (period == 0) return {};
  for (std::size_t i = 0; i < count; ++i) {
    slides[i] =
        static_cast<Index>(i) % period != (architecture.has(full_layer_first) ? 0 : period - 1) ? 1
                                                                                                : 0;
  }
  return slides;
}

inline std::vector<Layer> read_layers(Keys& keys, const Architecture& architecture) {
  const auto count = static_cast<std::size_t>(keys.count("block_count").value_or(0));
  if (count == 0) return {};
  if (count > max_layers) {
    keys.refuse("block_count", "must be at most 4096");
    return {};
  }
  const std::vector<int> slides = read_sliding(keys, architecture, count);
  const std::vector<int> kv_heads = keys.counts("attention.head_count_kv");  // 0 if recurrent.
  const auto interval = static_cast<std::size_t>(
      architecture.has(linear_layers)
          ? (std::max)(keys.count("full_attention_interval").value_or(4), 1)
          : 1);
  const bool skips_fourth =
      architecture.has(fourth_layers_still) && keys.count("attention.sliding_window") != 0;

  std::vector<Layer> layers;
  for (std::size_t i = 0; i < slides.size(); ++i) {
    if ((i + 1) % interval != 0 || (kv_heads.size() == count && kv_heads[i] == 0)) {
      layers.push_back({"linear_attention", false});
    } else {
      layers.push_back({std::string(slides[i] != 0 ? sliding_attention : full_attention),
                        !skips_fourth || i % 4 != 3});
    }
  }
  return layers;
}

}  // namespace fastrope::detail::gguf
