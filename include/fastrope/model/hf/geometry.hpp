#pragma once

// The head, its rotary range, its pairing and its axes.

#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "fastrope/model/hf/block.hpp"
#include "fastrope/model/hf/model_type.hpp"
#include "fastrope/model/layer_rope.hpp"

namespace fastrope::detail::hf {

inline std::optional<Index> head_size(const Value& value) { return value.whole(2, max_head_dim); }

inline Index read_common_head_dim(const Value& config, const ModelType& type) {
  if (type.has(zamba2_rules)) return head_size(config["attention_head_dim"].required()).value_or(2);
  if (config["head_dim"] || type.head_is_fixed)
    return head_size(config["head_dim"]).value_or(type.head_dim);
  const Value width = config["hidden_size"] | config["n_embd"];
  const Value heads = config["num_attention_heads"] | config["n_head"];
  if (!width && !heads && type.head_dim > 0) return type.head_dim;
  const Index channels = width.required().whole().value_or(2);
  const Index count = heads.required().whole().value_or(1);
  if (channels % count != 0 || channels / count > max_head_dim) {
    width.must_be(heads.path() + " times a head size of at most 65536, where there is no head_dim");
    return 2;
  }
  return channels / count;
}

/// The head sizes that `per_layer_config` gives, by layer; 0 where it gives none.
inline std::vector<Index> read_layer_head_dims(const Value& overrides, std::size_t layers) {
  std::vector<Index> sizes(layers);
  for (const std::string& key : overrides.keys()) {
    const bool is_index =
        !key.empty() && key.size() < 6 && key.find_first_not_of("0123456789") == std::string::npos;
    const std::size_t layer = is_index ? std::stoul(key) : layers;
    if (layer >= layers) {
      overrides[key].refuse("does not name a layer");
      break;
    }
    sizes[layer] = head_size(overrides[key]["head_dim"]).value_or(0);
    overrides[key].refuse_unread(names_rope);
  }
  return sizes;
}

inline Index read_head_dim(const Value& config, const ModelType& type,
                           const std::string& layer_type, const std::vector<Layer>& layers) {
  const Index common = read_common_head_dim(config, type);
  const bool is_global = type.family.full_head_dim > 0 && layer_type == full_attention;
  std::optional<Index> size = is_global ? head_size(config["global_head_dim"]) : std::nullopt;
  const Value overrides = config["per_layer_config"];
  const std::vector<Index> sizes = read_layer_head_dims(overrides, layers.size());
  for (std::size_t i = 0; overrides && i < layers.size(); ++i) {
    if (layers[i].type != layer_type) continue;
    const Index own = sizes[i] > 0 ? sizes[i] : common;
    if (size.value_or(own) != own) {
      overrides.refuse("gives layer " + std::to_string(i) + " a head_dim of " + text(own) +
                       ", but global_head_dim or another " + layer_type + " layer has " +
                       text(*size));
    }
    size = own;
  }
  return size.value_or(is_global ? type.family.full_head_dim : common);
}

inline Pairing read_pairing(const Value& config, const ModelType& type) {
  const Value stated = config["rope_interleave"] | config["rope_interleaved"];
  if (!stated) return type.pairing;
  const Pairing pairing = stated.flag().value_or(false) ? Pairing::interleaved : Pairing::half;
  if (pairing != type.pairing && !(type.has(may_deinterleave) && config["rope_interleave"])) {
    stated.must_be(pairing == Pairing::half ? "true, as this model's pairing is interleaved"
                                            : "false, as this model's pairing is half");
  }
  return pairing;
}

/// MLA rotates the tail of the head.
inline void read_mla_range(const Value& config, const ModelType& type, const Value& fraction,
                           Spec& spec) {
  spec.rotary_offset =
      config["qk_nope_head_dim"].whole(0, max_head_dim).value_or(type.head_dim - type.mla_rope_dim);
  spec.rotary_dim = head_size(config["qk_rope_head_dim"]).value_or(type.mla_rope_dim);
  spec.head_dim = spec.rotary_offset + spec.rotary_dim;
  const double share = fraction.number().value_or(1);
  if (share != 1 && std::fabs(share * static_cast<double>(spec.head_dim) -
                              static_cast<double>(spec.rotary_dim)) > 1e-3) {
    fraction.must_be("1, or qk_rope_head_dim's share of the head");
  }
}

inline Index read_rotary_dim(const Value& config, const ModelType& type, const Value& fraction,
                             double share, Index head_dim) {
  if (share < 1 && !type.may_be_partial)
    fraction.must_be("1, since this model type rotates whole heads");
  if (type.rotary_dim > 0) return head_size(config["rotary_dim"]).value_or(type.rotary_dim);
  const auto size = static_cast<Index>(static_cast<double>(head_dim) * share);
  if (share < 1 && (size == 0 || size % 2 != 0)) {
    fraction.refuse("leaves " + text(size) +
                    " channels to rotate, which is not a positive even number");
  }
  return size;
}

inline void read_axes(const Block& block, const ModelType& type, LayerRope& layer) {
  if (type.section_order == Sections{}) return;
  const Value stated = block["mrope_section"];
  std::vector<Index> sizes(type.sections.begin(), type.sections.end());
  if (stated) sizes.clear();
  for (const Value& entry : stated.list()) sizes.push_back(entry.whole(0).value_or(0));
  if (sizes.size() != type.sections.size())
    stated.refuse("must have three entries: time, height and width");

  const bool interleaves = type.section_order == Sections::interleaved;
  if (block["mrope_interleaved"].flag().value_or(interleaves) != interleaves) {
    block["mrope_interleaved"].must_be(interleaves ? "true for this model type"
                                                   : "false for this model type");
  }
  const auto axis_of_pair = deal_sections(sizes, type.section_order, layer.spec.rotary_dim / 2);
  if (!axis_of_pair)
    return stated.refuse(std::string("does not fit: ") + axis_of_pair.error().message());
  layer.axes = static_cast<Index>(sizes.size());
  layer.axis_of_pair = *axis_of_pair;
}

}  // namespace fastrope::detail::hf
