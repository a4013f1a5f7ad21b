#pragma once

// Decides which settings reach which layers, and puts the model together.

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "fastrope/model/hf/axes.hpp"
#include "fastrope/model/hf/block.hpp"
#include "fastrope/model/hf/geometry.hpp"
#include "fastrope/model/hf/layers.hpp"
#include "fastrope/model/hf/own_keys.hpp"
#include "fastrope/model/hf/scaling.hpp"

namespace fastrope::detail::hf {

class Reader {
 public:
  /// `defaults` is the model type's own block, and `pairing` replaces its pairing.
  Reader(const Config& config, Value defaults, std::optional<Pairing> pairing)
      : config_(config),
        type_(config.type),
        family_(config.type.family),
        defaults_(std::move(defaults)),
        pairing_(pairing) {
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
    const LayerTypes layer_types = read_layer_types(config_);
    layers_ = read_layers(config_, layer_types.names, !keyed_.empty());
    const bool rotates = has_rope(config_);
    if (rotates) check_block_forms();
    ModelRope::Types types;
    for (const std::string& name : layer_type_names())
      types[name] = rotates && !only_still_layers_have(name) ? read_type(name) : std::nullopt;

    const QueryScale still_scale = still_query_scale(config_);
    for (Layer& layer : layers_) {
      layer.rotates = layer.rotates && types[layer.type];
      if (!layer.rotates && is_self_attention(layer.type)) layer.query_scale = still_scale;
    }
    const auto is_rotating = [](const Layer& layer) { return layer.rotates; };
    if (std::any_of(layers_.begin(), layers_.end(), is_rotating)) {
      split_types(config_, types, layers_);
      refuse_unread_keys(types);
    }
    if (!layer_types.counted) layers_.clear();
    return {std::move(types), std::move(layers_)};
  }

 private:
  bool has_block() const { return !flat_.empty() || !keyed_.empty(); }
  bool has_old_keys() const { return family_.full_base_key != nullptr; }
  bool has_block_names() const { return family_.full_block != nullptr; }
  bool is_sliding(const std::string& name) const {
    return type_.has_family() && contains(name, "sliding");
  }

  /// Whether a layer type whose block is missing or null takes the defaults, as in Gemma 3.
  bool fills_blocks() const {
    return family_.flat_block != Family::refused && !has_block_names() &&
           !type_.has(lists_per_layer);
  }

  std::string block_name(const std::string& name) const {
    if (!has_block_names()) return name;
    return is_sliding(name) ? family_.sliding_block : family_.full_block;
  }

  void check_block_forms() const {
    for (const auto& [quirk, key] : {std::pair{ignores_rope_scaling, "rope_scaling"},
                                     std::pair{ignores_rope_parameters, "rope_parameters"}}) {
      if (type_.has(quirk) && !config_[key].keys().empty())
        config_[key].refuse("is ignored by this model type's code: remove it");
    }
    for (const Value& flat : flat_) {
      // In these families, transformers reads a flat block only under its older name.
      if (type_.has_family() && (family_.flat_block == Family::refused ||
                                 flat.path() != config_["rope_scaling"].path())) {
        flat.refuse("must have one block for each layer type of this model");
      }
    }
    if (type_.has_family() && !has_old_keys() && !has_block() && config_["rope_theta"])
      config_["rope_theta"].refuse("does not say which layer type it is for: use rope_parameters");
    const Value old_block = config_["rope_scaling"];
    if (!has_block() && defaults_ && !type_.has_family() && (old_block || old_block.is_null()))
      old_block.refuse("is empty, but this model type is scaled by default: state rope_type");
    if (type_.has(lists_per_layer)) check_scaled_types();
  }

  /// Step's own code scales the types that this key lists, or all; transformers, the full layers.
  void check_scaled_types() const {
    const Value listed = config_["yarn_only_types"];
    const auto slides = [](const Layer& layer) { return layer.type == sliding_attention; };
    if (!flat_.empty() && std::any_of(layers_.begin(), layers_.end(), slides) &&
        !listed.equals(Json::array({full_attention}))) {
      listed.must_be("[\"full_attention\"] beside rope_scaling: use rope_parameters otherwise");
    }
  }

  std::set<std::string> layer_type_names() const {
    std::set<std::string> names;
    if (!has_block_names() && (keyed_.empty() || fills_blocks()))
      names = {std::string(full_attention), std::string(sliding_attention)};
    for (const Layer& layer : layers_) names.insert(layer.type);
    for (const Value& block : keyed_) {
      for (const std::string& key : block.keys()) {
        if (!has_block_names() && block[key].is_object()) names.insert(key);
      }
    }
    if (names.size() <= max_layer_types) return names;
    config_["layer_types"].refuse("and rope_parameters name more than 16 types of layer");
    return {};
  }

  bool only_still_layers_have(const std::string& name) const {
    bool found = false;
    for (const Layer& layer : layers_) {
      if (layer.type == name && layer.rotates) return false;
      found = found || layer.type == name;
    }
    return found;
  }

  std::optional<LayerRope> read_type(const std::string& name) const {
    if (!is_self_attention(name)) return std::nullopt;
    Block block{
        config_, {}, has_block() || is_sliding(name) ? config_.object.absent("") : defaults_};
    for (const Value& keyed : keyed_) {
      const Value own = keyed[block_name(name)];
      if (own.is_null() && !fills_blocks()) return std::nullopt;
      if (own) block.parts.push_back(own);
    }
    if (!keyed_.empty() && block.parts.empty() && !fills_blocks()) {
      keyed_[0][block_name(name)].required();
      return std::nullopt;
    }
    if (!is_sliding(name) || family_.flat_block == Family::for_all_layers)
      block.parts.insert(block.parts.end(), flat_.begin(), flat_.end());
    return read_block(block, name);
  }

  LayerRope read_block(const Block& block, const std::string& name) const {
    const std::string kind = read_kind(block);
    const Value fraction = read_fraction(block, name);
    const double share = fraction.number().value_or(usual_share(name));
    if (share < 0 || share > 1) fraction.must_be("from 0 to 1");
    const Value old_fraction =
        config_["rotary_pct"] | config_["rope_pct"] | config_["rope_percent"];
    if (old_fraction.number().value_or(share) != share)
      old_fraction.must_be(text(share) + ", as this model type reads partial_rotary_factor");

    LayerRope layer;
    Spec& spec = layer.spec;
    spec.base = read_base(block, name);
    spec.pairing = pairing_.value_or(read_pairing(config_));
    HeadReader(config_, name, layers_)
        .read(fraction, kind == "proportional" ? 1 : std::clamp(share, 0.0, 1.0), spec);
    if (spec.rotary_dim % 2 != 0 && fraction_leaves_room(spec) && kind == "default") {
      // transformers rounds an odd count up, but keeps it in the exponent.
      const auto odd = static_cast<double>(spec.rotary_dim++);
      spec.base = std::pow(spec.base, (odd + 1) / odd);
    }
    read_axes(block, layer);
    ScalingReader(block).read(kind, share, layer);
    read_own_keys(block, layer);
    layer.reversed = type_.has(reversed);
    layer.indexer = read_indexer(config_, name, spec);

    if (const Result<Plan> plan = layer.plan(1); !plan) {
      (block.parts.empty() ? config_.object.absent("model_type") : block.parts[0])
          .refuse(std::string("gives no valid plan: ") + plan.error().message());
    }
    return layer;
  }

  bool fraction_leaves_room(const Spec& spec) const {
    return spec.rotary_dim < spec.head_dim && spec.rotary_offset == 0 && !type_.reads_rotary_dim;
  }

  double usual_share(const std::string& name) const {
    return is_sliding(name) ? family_.sliding_fraction : type_.fraction;
  }

  /// The entry that a list with one for each layer has for all the layers of one type.
  Value entry_for(const Value& list, const std::string& name) const {
    Value found = list.absent("");
    const std::vector<Value> entries = per_layer(list, layers_.size());
    for (std::size_t i = 0; i < entries.size(); ++i) {
      if (layers_[i].type == name) found = found | entries[i];
    }
    return found;
  }

  Value read_fraction(const Block& block, const std::string& name) const {
    const std::string key = "partial_rotary_factor";
    const Value outer = config_[key];
    if (usual_share(name) < 1) outer.not_null();
    if (!keyed_.empty()) {
      Value own = block.stated(key);
      // Model types differ in what a block without it takes.
      if (usual_share(name) < 1 || (outer && !outer.equals(1))) own.required();
      return own;
    }
    if (type_.has(lists_per_layer)) {
      if (outer && !outer.equals(1)) outer.refuse("is ignored: state partial_rotary_factors");
      return entry_for(config_["partial_rotary_factors"], name);
    }
    if (type_.has(fixed_fraction) && outer && !outer.equals(type_.fraction))
      outer.must_be(text(type_.fraction) + ", which this model type's code always uses");
    if (type_.has(block_drops_defaults) && has_block() && type_.fraction < 1)
      block.stated(key).required();
    if (type_.has_family() && !has_old_keys() && outer && !outer.equals(usual_share(name)))
      outer.refuse("does not say which layer type it is for: use rope_parameters");
    return type_.has_family() && !has_old_keys() ? block[key] : block.anywhere(key);
  }

  double read_base(const Block& block, const std::string& name) const {
    const bool sliding = is_sliding(name);
    const std::string key = !has_old_keys() ? "rope_theta"
                            : sliding       ? family_.sliding_base_key
                                            : family_.full_base_key;
    Value stated = config_[key];
    if (type_.has(lists_per_layer) && stated.is_list()) stated = entry_for(stated, name);
    if (!keyed_.empty() && !fills_blocks()) {
      stated = block.stated("rope_theta").required();
    } else if (!has_block_names()) {
      stated = stated | block.stated("rope_theta");
      for (const Value& flat : flat_) {
        if (key == "rope_theta") stated = stated | flat["rope_theta"];
      }
    }
    const double usual = sliding ? family_.sliding_base : type_.base;
    if (usual == 0 || (type_.has(block_drops_defaults) && has_block())) stated.required();
    const double base = stated.above(1).value_or(usual);
    if (type_.has(fixed_base) && base != usual)
      stated.must_be(text(usual) + ", which this model type's code always uses");
    if (family_.flat_block == Family::for_all_layers &&
        config_["rope_theta"].number().value_or(base) != base) {
      config_["rope_theta"].must_be("equal to " + key + ", " + text(base));
    }
    return base;
  }

  void refuse_unread_keys(const ModelRope::Types& types) const {
    // A block or a layer that would read these may be absent, and MLA may be off.
    const auto is_overruled = [&](const std::string& key) {
      if (contains(key, "qk_")) return config_["use_mla"].equals(false);
      if (key == "partial_rotary_factors") return !keyed_.empty();
      return has_old_keys() && (key == family_.full_base_key || key == family_.sliding_base_key);
    };
    config_.object.refuse_unread([&](const std::string& key, const Json& value) {
      return may_change_rope(key, value) && !is_overruled(key);
    });
    for (const Value& block : flat_) block.refuse_unread(is_not_inert);
    for (const Value& block : keyed_) {
      for (const auto& [name, settings] : types) {
        if (settings) block[block_name(name)].refuse_unread(is_not_inert);
      }
      // transformers leaves these two beside the blocks, and ignores them.
      for (const std::string& key : block.keys()) {
        const Value stray = block[key];
        if (stray && !stray.is_object() && key != "rope_theta" && !stray.equals("default"))
          stray.refuse("stands beside the blocks of the layer types: move it into them");
      }
    }
  }

  const Config& config_;
  const ModelType& type_;
  const Family& family_;
  Value defaults_;
  std::optional<Pairing> pairing_;
  std::vector<Layer> layers_;
  std::vector<Value> flat_;   // Blocks with settings.
  std::vector<Value> keyed_;  // Blocks with a block for each layer type.
};

inline ModelRope read_model(Reading& reading, const Config& config,
                            std::optional<Pairing> pairing) {
  const std::string_view block = config.type.default_block;
  const Json defaults = block.empty() ? Json() : *parse(block);
  return Reader(config, {reading, &defaults, "the default rope_parameters"}, pairing).read();
}

}  // namespace fastrope::detail::hf
