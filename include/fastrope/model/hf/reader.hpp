#pragma once

// Decides which settings reach which layers, and puts the model together.

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "fastrope/model/hf/block.hpp"
#include "fastrope/model/hf/geometry.hpp"
#include "fastrope/model/hf/layers.hpp"
#include "fastrope/model/hf/scaling.hpp"

namespace fastrope::detail::hf {

class Reader {
 public:
  /// `pairing` replaces the model type's.
  Reader(const Value& config, const ModelType& type, Value defaults, std::optional<Pairing> pairing)
      : config_(config),
        type_(type),
        defaults_(std::move(defaults)),
        pairing_(pairing),
        layers_(read_layers(config, type)) {
    for (const Value& block : {config["rope_parameters"], config["rope_scaling"]}) {
      const std::vector<std::string> keys = block.keys();
      const auto names_layers = [&](const std::string& key) {
        return key == full_attention || key == sliding_attention || block.json()[key].is_object();
      };
      if (!keys.empty())
        (std::any_of(keys.begin(), keys.end(), names_layers) ? keyed_ : flat_).push_back(block);
    }
  }

  ModelRope read() && {
    ModelRope::Types types;
    const bool rotates = has_rope(config_, type_);
    if (rotates) check_block_forms();
    for (const std::string& name : layer_type_names())
      types[name] = rotates ? read_type(name) : std::nullopt;
    for (Layer& layer : layers_.list) layer.rotates = layer.rotates && types[layer.type];
    if (rotates) {
      apply_layer_bases(config_, types, layers_.list);
      refuse_unread_keys();
    }
    for (auto& [name, settings] : types) {
      if (only_still_layers_have(name)) settings.reset();
    }
    if (!layers_.counted) layers_.list.clear();
    return {std::move(types), std::move(layers_.list)};
  }

 private:
  bool has_block() const { return !flat_.empty() || !keyed_.empty(); }
  bool has_old_keys() const { return type_.family.full_base_key != nullptr; }
  bool is_sliding(const std::string& name) const {
    return type_.has_family && name != full_attention;
  }

  void check_block_forms() const {
    if (type_.has_family && !has_old_keys()) {
      if (!flat_.empty()) flat_[0].refuse("must have one block for each layer type of this model");
      if (!has_block() && config_["rope_theta"]) {
        config_["rope_theta"].refuse(
            "does not say which layer type it is for: use rope_parameters");
      }
    }
    const Value old_block = config_["rope_scaling"];
    if (!has_block() && defaults_ && !type_.has_family && (old_block || old_block.is_null())) {
      old_block.refuse("is empty, but this model type is scaled by default: state rope_type");
    }
  }

  std::set<std::string> layer_type_names() const {
    std::set<std::string> names;
    if (keyed_.empty() || has_old_keys())
      names = {std::string(full_attention), std::string(sliding_attention)};
    for (const Layer& layer : layers_.list) names.insert(layer.type);
    for (const Value& block : keyed_) {
      const std::vector<std::string> keys = block.keys();
      names.insert(keys.begin(), keys.end());
      if (names.size() > max_layer_types) break;
    }
    if (names.size() <= max_layer_types) return names;
    config_["layer_types"].refuse("and rope_parameters name more than 16 types of layer");
    return {};
  }

  bool only_still_layers_have(const std::string& name) const {
    bool found = false;
    for (const Layer& layer : layers_.list) {
      if (layer.type == name && layer.rotates) return false;
      found = found || layer.type == name;
    }
    return found;
  }

  std::optional<LayerRope> read_type(const std::string& name) const {
    if (!is_self_attention(name)) return std::nullopt;
    Block block{config_, {}, has_block() || is_sliding(name) ? config_.absent("") : defaults_};
    for (const Value& keyed : keyed_) {
      if (keyed[name].is_null()) return std::nullopt;
      if (keyed[name]) block.parts.push_back(keyed[name]);
    }
    if (!keyed_.empty() && block.parts.empty() && !has_old_keys()) {
      if (!only_still_layers_have(name)) keyed_[0][name].required();
      return std::nullopt;
    }
    if (!is_sliding(name) || type_.family.flat_block_reaches_sliding) {
      block.parts.insert(block.parts.end(), flat_.begin(), flat_.end());
    }
    return read_block(block, name);
  }

  LayerRope read_block(const Block& block, const std::string& name) const {
    const std::string kind = read_kind(block, type_);
    const Value fraction = block.anywhere("partial_rotary_factor") | config_["rotary_pct"];
    const double default_share = is_sliding(name) ? type_.family.sliding_fraction : type_.fraction;
    if (!keyed_.empty() && default_share < 1) block.stated("partial_rotary_factor").required();
    const double share = fraction.number().value_or(default_share);
    if (share < 0 || share > 1) fraction.must_be("from 0 to 1");

    LayerRope layer;
    Spec& spec = layer.spec;
    spec.base = read_base(block, name);
    spec.pairing = pairing_.value_or(read_pairing(config_, type_));
    if (type_.mla_rope_dim > 0) {
      read_mla_range(config_, type_, fraction, spec);
    } else {
      spec.head_dim = read_head_dim(config_, type_, name, layers_.list);
      spec.rotary_dim =
          read_rotary_dim(config_, type_, fraction,
                          kind == "proportional" ? 1 : std::clamp(share, 0.0, 1.0), spec.head_dim);
    }
    if (config_["rotary_dim"].whole().value_or(spec.rotary_dim) != spec.rotary_dim) {
      config_["rotary_dim"].must_be(text(spec.rotary_dim) +
                                    ", to agree with the head and partial_rotary_factor");
    }
    read_axes(block, type_, layer);
    ScalingReader(block, type_).read(kind, share, layer);
    layer.reversed = type_.has(reversed);

    if (const Result<Plan> plan = layer.plan(1); !plan) {
      (block.parts.empty() ? config_.absent("model_type") : block.parts[0])
          .refuse(std::string("gives no valid plan: ") + plan.error().message());
    }
    return layer;
  }

  double read_base(const Block& block, const std::string& name) const {
    const Family& family = type_.family;
    const bool sliding = is_sliding(name);
    const std::string key =
        !has_old_keys() ? "rope_theta" : (sliding ? family.sliding_base_key : family.full_base_key);
    Value stated = config_[key] | block.stated("rope_theta");
    if (key == "rope_theta") {
      stated = stated | config_["rotary_emb_base"];
      for (const Value& flat : flat_) stated = stated | flat["rope_theta"];
    }
    if (type_.base == 0 || (type_.has(block_needs_base) && has_block())) stated.required();
    const double base = stated.above(1).value_or(sliding ? family.sliding_base : type_.base);
    if (family.flat_block_reaches_sliding &&
        config_["rope_theta"].number().value_or(base) != base) {
      config_["rope_theta"].must_be("equal to " + key + ", " + text(base));
    }
    return base;
  }

  void refuse_unread_keys() const {
    const auto matters = [](const std::string& key) {
      return key != "finetuned" && key != "max_position_embeddings";
    };
    config_.refuse_unread(names_rope);
    for (const Value& block : flat_) block.refuse_unread(matters);
    for (const Value& block : keyed_) {
      for (const std::string& name : block.keys()) block[name].refuse_unread(matters);
    }
  }

  static constexpr std::size_t max_layer_types = 16;

  Value config_;
  const ModelType& type_;
  Value defaults_;
  std::optional<Pairing> pairing_;
  Layers layers_;
  std::vector<Value> flat_;   // Blocks with settings.
  std::vector<Value> keyed_;  // Blocks with a block for each layer type.
};

}  // namespace fastrope::detail::hf
