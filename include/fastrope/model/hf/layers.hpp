#pragma once

// Which layers rotate, and those that depart from the settings of their type.

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "fastrope/model/hf/layer_types.hpp"
#include "fastrope/model/model_rope.hpp"

namespace fastrope::detail::hf {

constexpr std::size_t max_layer_types = 16;

inline bool has_rope(const Config& config) {
  const ModelType& type = config.type;
  if (type.has(null_base_is_off)) {
    for (const char* key :
         {"rope_scaling.rope_theta", "rope_parameters.rope_theta", "rope_theta"}) {
      if (config[key] || config[key].is_null()) return !config[key].is_null();
    }
  }
  const Switch& rule = type.rope_switch;
  if (rule.key == nullptr || !config[rule.key]) return rule.on_by_default;
  const Value value = config[rule.key];
  const Json on = *parse(rule.on);
  if (std::string(value.json().type_name()) != on.type_name())
    value.must_be(std::string("a ") + on.type_name());
  return value.equals(on);
}

/// `types_are_stated` is false where Llama 4's layer types follow from this list.
inline void apply_no_rope_list(const Config& config, bool types_are_stated,
                               std::vector<Layer>& layers) {
  const std::vector<Value> flags = per_layer(config["no_rope_layers"], layers.size());
  const Index usual = config.type.own_keys == OwnKeys::params ? INT64_MAX : 4;
  const auto interval =
      static_cast<std::size_t>(config["no_rope_layer_interval"].whole().value_or(usual));
  for (std::size_t i = 0; i < layers.size(); ++i) {
    layers[i].rotates = flags.empty() ? (i + 1) % interval != 0 : flags[i].whole(0, 1) == 1;
    if (!types_are_stated && !layers[i].rotates) layers[i].type = full_attention;
  }
}

inline void rotate_dense_layers(const Config& config, std::vector<Layer>& layers) {
  if (config["prefix_dense_sliding_window_pattern"].whole().value_or(1) != 1) return;
  const std::vector<Value> kinds = per_layer(config["mlp_layer_types"], layers.size());
  for (std::size_t i = 0; i < layers.size(); ++i) {
    if (kinds.empty() ? i < dense_layers(config) : kinds[i].word() == "dense")
      layers[i].rotates = true;
  }
}

/// `has_typed_blocks` says that the config has a block for each layer type.
inline std::vector<Layer> read_layers(const Config& config, const std::vector<std::string>& types,
                                      bool has_typed_blocks) {
  const ModelType& type = config.type;
  const bool no_window = config["sliding_window"].is_null();
  const bool all_rotate = !type.has(only_sliding_rotate) ||
                          (type.has(window_is_optional) && no_window) ||
                          (type.has(blocks_overrule) && has_typed_blocks);
  const bool sliding_rotate = !(type.has(window_is_needed) && no_window);
  std::vector<Layer> layers;
  layers.reserve(types.size());
  for (const std::string& name : types) {
    layers.push_back({name, is_self_attention(name) &&
                                (all_rotate || (sliding_rotate && name == sliding_attention))});
  }
  if (type.has(no_rope_list))
    apply_no_rope_list(config, static_cast<bool>(config["layer_types"]), layers);
  if (type.has(dense_prefix)) rotate_dense_layers(config, layers);

  if (type.has(base_per_layer) || type.has(base_or_none)) {
    const std::vector<Value> bases = per_layer(config["layer_rope_theta"], layers.size());
    for (std::size_t i = 0; i < layers.size(); ++i) {
      const bool is_usually_still = type.has(base_or_none) && (layers.size() - 1 - i) % 4 == 0;
      if (bases.empty() ? is_usually_still : bases[i].number() == 0.0) layers[i].rotates = false;
    }
  }
  return layers;
}

/// How one layer departs from its type.
struct Variation {
  std::string label;  // The same for layers that rotate alike.
  std::optional<double> base{};
  bool is_unscaled = false;
};

/// One for each layer, or none.
inline std::vector<Variation> read_variations(const Config& config, const ModelRope::Types& types,
                                              const std::vector<Layer>& layers) {
  std::vector<Variation> variations;
  if (config.type.has(scales_some_layers) && config["rope_scaling_layers"]) {
    variations.assign(layers.size(), {"unscaled", {}, true});
    for (const Value& entry : config["rope_scaling_layers"].list()) {
      const auto layer = static_cast<std::size_t>(entry.whole(0).value_or(0));
      if (layer < layers.size()) variations[layer] = {"scaled"};
    }
  }
  if (!config.type.has(base_per_layer) && !config.type.has(base_or_none)) return variations;
  for (const Value& entry : per_layer(config["layer_rope_theta"], layers.size())) {
    const Layer& layer = layers[variations.size()];
    const double base = layer.rotates ? entry.above(1).value_or(2) : 0;
    if (layer.rotates && config.type.has(base_or_none)) {
      const double common = types.find(layer.type)->second->spec.base;
      if (base != common) entry.must_be("0 or the base, " + text(common));
    }
    variations.push_back({"base_" + text(base), base});
  }
  return variations;
}

/// Where layers of one type differ, each kind becomes a type: "full_attention.unscaled".
inline void split_types(const Config& config, ModelRope::Types& types, std::vector<Layer>& layers) {
  const std::vector<Variation> variations = read_variations(config, types, layers);
  std::map<std::string, std::map<std::string, Variation>> kinds_of_type;
  for (std::size_t i = 0; i < variations.size(); ++i) {
    if (layers[i].rotates)
      kinds_of_type[layers[i].type].emplace(variations[i].label, variations[i]);
  }
  const auto name_of = [&](const std::string& type, const std::string& label) {
    return kinds_of_type[type].size() > 1 ? type + "." + label : type;
  };
  for (const auto& [type, kinds] : kinds_of_type) {
    if (kinds.size() > max_layer_types)
      return config["layer_rope_theta"].refuse("has more than 16 different bases");
  }
  for (const auto& [type, kinds] : kinds_of_type) {
    const LayerRope common = *types[type];
    types.erase(type);
    for (const auto& [label, variation] : kinds) {
      LayerRope own = common;
      own.spec.base = variation.base.value_or(common.spec.base);
      if (variation.is_unscaled) own.scaling = Unscaled{};
      types[name_of(type, label)] = std::move(own);
    }
  }
  for (std::size_t i = 0; i < variations.size(); ++i) {
    if (layers[i].rotates) layers[i].type = name_of(layers[i].type, variations[i].label);
  }
}

}  // namespace fastrope::detail::hf
