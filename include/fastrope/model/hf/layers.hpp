#pragma once

// Each layer's type, and whether it rotates.

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "fastrope/model/hf/keys.hpp"
#include "fastrope/model/hf/model_type.hpp"
#include "fastrope/model/model_rope.hpp"

namespace fastrope::detail::hf {

inline bool has_rope(const Value& config, const ModelType& type) {
  if (type.has(alibi_switch)) return !config["alibi"].flag().value_or(false);
  if (type.has(zamba2_rules)) return config["use_mem_rope"].flag().value_or(false);
  return !type.has(embedding_type_switch) || config["position_embedding_type"].word() == "rope";
}

inline bool is_self_attention(std::string_view layer_type) {
  constexpr std::string_view others[] = {
      "linear_attention", "cross_attention", "mamba", "conv", "recurrent", "mlp", "moe"};
  return std::find(std::begin(others), std::end(others), layer_type) == std::end(others);
}

inline std::string read_layer_type(const Value& entry) {
  std::string name = entry.word().value_or("");
  const auto has = [&](const char* part) { return name.find(part) != std::string::npos; };
  if (is_self_attention(name) && !has("attention") && !has("sparse") && name != "hybrid") {
    entry.must_be("a known type of layer");
  }
  return name;
}

/// Empty if neither the config nor the pattern says.
inline std::vector<std::string> types_by_pattern(const Value& config, const LayerPattern& pattern,
                                                 Index count) {
  const Value given = config[pattern.key];
  std::vector<std::string> types(static_cast<std::size_t>(count), std::string(pattern.unmarked));
  const auto mark = [&](Index layer) {
    if (layer < count) types[static_cast<std::size_t>(layer)] = pattern.marked;
  };
  if (given && given.json().is_array()) {
    const std::vector<Value> entries = given.list();
    if (!entries.empty() && entries[0].json().is_string()) {
      for (std::size_t i = 0; i < types.size(); ++i)
        types[i] = read_layer_type(entries[i % entries.size()]);
    } else {
      for (const Value& index : entries) mark(index.whole(0).value_or(0));
    }
    return types;
  }
  // EXAONE spells a period of four as "LLLG".
  const std::string letters = given && given.json().is_string() ? *given.word() : "";
  const bool spelled = !letters.empty() && letters == std::string(letters.size() - 1, 'L') + 'G';
  const Index period =
      spelled ? static_cast<Index>(letters.size()) : given.whole().value_or(pattern.period);
  if (period == 0) return {};
  for (Index layer = (period + pattern.phase) % period; layer < count; layer += period) mark(layer);
  if (pattern.also_marked) mark((count + *pattern.also_marked) % count);
  return types;
}

/// The entries of a list that has one for each layer, or none if it is absent or empty.
inline std::vector<Value> per_layer(const Value& list, std::size_t layers) {
  std::vector<Value> entries = list.list();
  if (!entries.empty() && entries.size() < layers) {
    list.refuse("has " + std::to_string(entries.size()) + " entries for " + std::to_string(layers) +
                " layers");
    entries.clear();
  }
  return entries;
}

inline void apply_no_rope_list(const Value& config, bool types_are_stated,
                               const LayerPattern& pattern, std::vector<Layer>& layers) {
  const std::vector<Value> flags = per_layer(config["no_rope_layers"], layers.size());
  const auto interval =
      static_cast<std::size_t>(config["no_rope_layer_interval"].whole().value_or(4));
  for (std::size_t i = 0; i < layers.size(); ++i) {
    layers[i].rotates = flags.empty() ? (i + 1) % interval != 0 : flags[i].whole(0, 1) == 1;
    // Llama 4's layer types follow from this list.
    if (!types_are_stated && pattern.period > 1)
      layers[i].type = layers[i].rotates ? pattern.unmarked : pattern.marked;
  }
}

struct Layers {
  std::vector<Layer> list;
  bool counted;  // If not, `list` is only a sample that shows which types rotate.
};

inline Layers read_layers(const Value& config, const ModelType& type) {
  constexpr Index sample_size = 60;
  const Value named = config["layer_types"] | config["layers_block_type"];
  const Value count = config["num_hidden_layers"] | config["n_layer"];
  std::vector<std::string> names;
  for (const Value& entry : named.list()) names.push_back(read_layer_type(entry));
  const auto size = static_cast<Index>(names.size());
  if (named &&
      (size == 0 || size > max_layers || count.whole(1, max_layers).value_or(size) != size)) {
    named.refuse("must have one entry for each of num_hidden_layers, and at most 4096");
    return {{}, false};
  }
  if (!named) {
    const std::size_t listed = type.has(no_rope_list) ? config["no_rope_layers"].list().size()
                                                      : config["layer_rope_theta"].list().size();
    names = types_by_pattern(
        config, type.pattern,
        count.whole(1, max_layers).value_or(listed > 0 ? static_cast<Index>(listed) : sample_size));
  }

  const bool full_rotates = !type.has(full_layers_still) ||
                            (type.has(window_is_optional) && config["sliding_window"].is_null());
  Layers layers{{}, named || count};
  for (const std::string& name : names) {
    layers.list.push_back(
        {name, is_self_attention(name) && (full_rotates || name != full_attention)});
  }
  if (type.has(no_rope_list))
    apply_no_rope_list(config, static_cast<bool>(named), type.pattern, layers.list);
  return layers;
}

/// `layer_rope_theta` may switch layers off, but not give them a base of their own.
inline void apply_layer_bases(const Value& config, const ModelRope::Types& types,
                              std::vector<Layer>& layers) {
  const std::vector<Value> bases = per_layer(config["layer_rope_theta"], layers.size());
  for (std::size_t i = 0; i < layers.size() && !bases.empty(); ++i) {
    if (bases[i].number() == 0.0) layers[i].rotates = false;
    if (!layers[i].rotates) continue;
    const double base = types.find(layers[i].type)->second->spec.base;
    if (bases[i].number() != base) bases[i].must_be("0 or the base, " + text(base));
  }
}

}  // namespace fastrope::detail::hf
