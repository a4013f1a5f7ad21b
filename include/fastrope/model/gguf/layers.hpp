#pragma once

// Each layer's type, and whether it rotates.

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fastrope/model/gguf/architecture.hpp"
#include "fastrope/model/gguf/keys.hpp"
#include "fastrope/model/model_rope.hpp"

namespace fastrope::detail::gguf {

class LayerReader {
 public:
  LayerReader(Keys& keys, const Architecture& architecture)
      : keys_(keys), architecture_(architecture) {
    const int blocks = keys.count("block_count").value_or(0);
    const int extra = keys.count("nextn_predict_layers").value_or(0);
    if (blocks > max_layers) {
      keys.refuse("block_count", "must be at most 4096");
    } else if (blocks > 0 && extra > blocks) {
      keys.refuse("nextn_predict_layers", "must be at most block_count");
    } else if (blocks > 0) {
      blocks_ = static_cast<std::size_t>(blocks);
      trunk_ = static_cast<std::size_t>(blocks - extra);
    }
  }

  bool has_rope() const {
    if (architecture_.has(finetuned_switch)) return keys_.number("rope.scaling.finetuned") != 0.0;
    if (architecture_.has(alibi_at_40_layers)) {
      if (trunk_ != 32 && trunk_ != 40)
        keys_.refuse("block_count", "must be 32, for RoPE, or 40, for ALiBi");
      return trunk_ == 32;
    }
    return architecture_.layout != no_rope;
  }

  bool slides() const {
    if (architecture_.period == 1 || architecture_.has(recurrent)) return false;
    const std::optional<int> window = keys_.count("attention.sliding_window");
    if (architecture_.has(chunked)) return window != 0;
    if (architecture_.has(slides_at_64_layers) && trunk_ == 64) return window.has_value();
    return !architecture_.has(needs_window) || window > 0;
  }

  /// The type of the layers that slide.
  std::string_view local_type() const {
    return architecture_.has(chunked) ? chunked_attention : sliding_attention;
  }

  /// Leaves out the blocks whose type the file does not give.
  std::vector<Layer> read() const {
    std::vector<Layer> layers = architecture_.has(compressed) ? by_compression() : by_window();
    const auto dense =
        static_cast<std::size_t>(architecture_.has(dense_layers_rotate)
                                     ? keys_.count("leading_dense_block_count").value_or(0)
                                     : 0);
    const bool full_layers_still = architecture_.has(only_sliding) && slides();
    for (std::size_t i = 0; i < layers.size(); ++i) {
      const bool still = (full_layers_still && layers[i].type == full_attention && i >= dense) ||
                         (architecture_.has(fourth_layers_still) && i % 4 == 3);
      if (still) layers[i].rotates = false;
    }
    apply_rope_pattern(layers);
    mark_recurrent(layers);
    mark_cross_attention(layers);
    return layers;
  }

 private:
  /// One value for each block, or each but those for multi-token prediction. Empty if absent.
  std::vector<int> per_layer(const std::string& key) const {
    std::vector<int> values = keys_.counts(key);
    if (values.empty() || blocks_ == 0) return {};
    if (values.size() == 1) values.resize(blocks_, values[0]);
    // DeepSeek V4 lists its prediction block even where the file leaves that out.
    if (values.size() > blocks_ && architecture_.has(compressed)) values.resize(blocks_);
    if (values.size() != trunk_ && values.size() != blocks_) {
      keys_.refuse(key, "must have one entry for each block");
      return {};
    }
    return values;
  }

  /// Whether each layer slides.
  std::vector<int> sliding_pattern() const {
    if (!slides()) return std::vector<int>(blocks_);
    const std::string key = "attention.sliding_window_pattern";
    const std::vector<int> stated = keys_.counts(key);
    const bool is_listed = architecture_.period == listed;
    if (is_listed && stated.size() == 1 && stated[0] > 1)
      keys_.refuse(key, "must have one entry for each block");
    if (is_listed || stated.size() > 1) return per_layer(key);

    const auto period = static_cast<std::size_t>(stated.empty() ? architecture_.period : stated[0]);
    const std::size_t full = architecture_.has(full_layer_first) ? 0 : period - 1;
    std::vector<int> pattern;
    for (std::size_t i = 0; i < trunk_; ++i)
      pattern.push_back(period == 0 || i % period != full ? 1 : 0);
    return pattern;
  }

  std::vector<Layer> by_window() const {
    std::vector<Layer> layers;
    for (const int local : sliding_pattern())
      layers.push_back({std::string(local != 0 ? local_type() : full_attention), true});
    return layers;
  }

  std::vector<Layer> by_compression() const {
    std::vector<Layer> layers;
    for (const int ratio : per_layer("attention.compress_ratios")) {
      const std::string_view type = ratio <= 4 ? sparse_attention : heavily_compressed_attention;
      layers.push_back({std::string(ratio == 0 ? sliding_attention : type), true});
    }
    return layers;
  }

  void apply_rope_pattern(std::vector<Layer>& layers) const {
    const std::string key = "attention.rope_pattern";
    const std::vector<int> rotates = per_layer(key);
    for (std::size_t i = 0; i < (std::min)(rotates.size(), layers.size()); ++i) {
      if (rotates[i] != 0 && !layers[i].rotates)
        keys_.refuse(key, "rotates layer " + std::to_string(i) + ", unlike this architecture");
      layers[i].rotates = rotates[i] != 0;
    }
  }

  void mark_recurrent(std::vector<Layer>& layers) const {
    bool is_stated = false;
    const auto mark = [&](std::size_t i) {
      if (i < layers.size()) layers[i] = {std::string(linear_attention), false};
    };
    for (const char* key : {"attention.head_count", "attention.head_count_kv"}) {
      const std::vector<int> heads = per_layer(key);
      // Ollama writes a lone 0 where the number of key heads is that of the query heads.
      if (keys_.counts(key).size() == 1) continue;
      for (std::size_t i = 0; i < heads.size(); ++i) {
        if (heads[i] == 0) mark(i);
        is_stated = is_stated || heads[i] == 0;
      }
    }
    const std::vector<int> stated = per_layer("attention.recurrent_layers");
    for (std::size_t i = 0; i < stated.size(); ++i) {
      if (stated[i] != 0) mark(i);
    }
    if (is_stated || !stated.empty() || !architecture_.has(recurrent)) return;

    const int interval = keys_.count("full_attention_interval").value_or(architecture_.period);
    if (interval == 0) return keys_.refuse("full_attention_interval", "must be positive");
    for (std::size_t i = 0; i < trunk_; ++i) {
      if ((i + 1) % static_cast<std::size_t>(interval) != 0) mark(i);
    }
  }

  void mark_cross_attention(std::vector<Layer>& layers) const {
    for (const int index : keys_.counts("attention.cross_attention_layers")) {
      const auto i = static_cast<std::size_t>(index);
      if (i < layers.size()) layers[i] = {std::string(cross_attention), false};
    }
  }

  Keys& keys_;
  const Architecture& architecture_;
  std::size_t blocks_ = 0;
  std::size_t trunk_ = 0;  // The blocks before those for multi-token prediction.
};

}  // namespace fastrope::detail::gguf
