#pragma once

// The head, its rotary range and its pairing, and the same for an indexer.

#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "fastrope/model/hf/config.hpp"
#include "fastrope/model/layer_rope.hpp"

namespace fastrope::detail::hf {

inline std::optional<Index> head_size(const Value& value) { return value.whole(2, max_head_dim); }

inline bool is_mla(const Config& config) {
  return config.type.is_mla || (config.type.has(may_be_mla) && config["qk_rope_head_dim"]);
}

/// The sizes of one type of layer, which `per_layer_config` or a prefixed key may override.
class HeadReader {
 public:
  HeadReader(const Config& config, const std::string& layer_type, const std::vector<Layer>& layers)
      : config_(config),
        type_(config.type),
        has_own_keys_(layer_type == type_.own_head.layer_type),
        overrides_(config["per_layer_config"]) {
    if (has_own_keys_) overrides_.not_null();
    std::vector<Value> by_layer(layers.size(), overrides_.absent(""));
    for (const std::string& key : overrides_.keys()) {
      const bool is_index = !key.empty() && key.size() < 6 &&
                            key.find_first_not_of("0123456789") == std::string::npos;
      const std::size_t layer = is_index ? std::stoul(key) : layers.size();
      if (layer >= layers.size()) {
        overrides_[key].refuse("does not name a layer");
        break;
      }
      by_layer[layer] = overrides_[key];
    }
    for (std::size_t i = 0; overrides_ && i < layers.size(); ++i) {
      if (layers[i].type == layer_type) own_.push_back(by_layer[i]);
    }
  }

  /// `fraction` is the key that gave `share`.
  void read(const Value& fraction, double share, Spec& spec) const {
    if (is_mla(config_)) {
      read_mla(fraction, spec);
    } else {
      read_plain(fraction, share, spec);
    }
    const bool head_is_derived =
        !is_mla(config_) && !config_["head_dim"] && type_.sizes.head_dim == 0;
    for (const Value& layer : own_) {
      layer.refuse_unread([&](const std::string& key, const Json& value) {
        return may_change_rope(key, value) || (key == "skip" && !value.empty()) ||
               (head_is_derived && (key == "hidden_size" || key == "num_attention_heads"));
      });
    }
  }

 private:
  /// A size that is `common` for other layers, and `usual` for these if the config is silent.
  Index size(const std::string& key, Index common, Index usual) const {
    const Value prefixed =
        has_own_keys_ ? config_[type_.own_head.prefix + key] : overrides_.absent("");
    std::optional<Index> found = prefixed.whole(0, max_head_dim);
    for (const Value& layer : own_) {
      const Index own = layer[key].whole(0, max_head_dim).value_or(common);
      if (found.value_or(own) != own) {
        overrides_.refuse("gives a layer a " + key + " of " + text(own) +
                          ", but another key or layer of its type has " + text(*found));
      }
      found = own;
    }
    return found.value_or(has_own_keys_ && usual > 0 ? usual : common);
  }

  Index size_or_default(const char* key, Index usual, Index highest) const {
    const Value value = config_[key];
    if (usual == 0) value.required();
    return value.whole(1, highest).value_or(larger(usual, 1));
  }

  Index common_head_dim() const {
    const Value stated = config_["head_dim"];
    if (stated && !type_.has(head_is_width)) return head_size(stated).value_or(2);
    if (type_.sizes.head_dim > 0 && !stated.is_null()) return type_.sizes.head_dim;
    const Index width = size_or_default("hidden_size", type_.sizes.width, Index{1} << 53);
    const Index heads = size_or_default("num_attention_heads", type_.sizes.heads, Index{1} << 53);
    const Index channels = width * (type_.has(double_width) ? 2 : 1) / heads;
    if (channels > max_head_dim) {
      config_["hidden_size"].must_be("the heads times a head size of at most 65536");
      return 2;
    }
    if (head_size(stated).value_or(channels) != channels)
      stated.must_be(text(channels) + ", as this model type divides its width among its heads");
    return channels;
  }

  void read_plain(const Value& fraction, double share, Spec& spec) const {
    spec.head_dim = size("head_dim", common_head_dim(), type_.own_head.head_dim);
    if (share < 1 && !type_.may_be_partial)
      fraction.must_be("1, since this model type rotates whole heads");
    spec.rotary_dim = static_cast<Index>(static_cast<double>(spec.head_dim) * share);

    const Value stated = config_["rotary_dim"];
    if (type_.rotary_dim > 0) {
      spec.rotary_dim = head_size(stated.not_null()).value_or(type_.rotary_dim);
    } else if (type_.reads_rotary_dim && !fraction) {
      spec.rotary_dim = head_size(stated).value_or(spec.rotary_dim);
    } else if (stated.whole().value_or(spec.rotary_dim) != spec.rotary_dim &&
               !(type_.has(stale_rotary_dim) && config_["rope_parameters"])) {
      stated.must_be(text(spec.rotary_dim) + ", to agree with the head and partial_rotary_factor");
    }
    if (share < 1 && spec.rotary_dim == 0) fraction.refuse("leaves no channel to rotate");
    if (type_.has(rotates_tail)) spec.rotary_offset = spec.head_dim - spec.rotary_dim;
  }

  /// MLA rotates the tail of the head.
  void read_mla(const Value& fraction, Spec& spec) const {
    const Value still = config_["qk_nope_head_dim"];
    if (!type_.is_mla) still.required();
    const Index usual_rotated = type_.rotary_dim;
    spec.rotary_offset =
        size("qk_nope_head_dim",
             still.whole(0, max_head_dim).value_or(type_.sizes.head_dim - usual_rotated),
             type_.own_head.head_dim - usual_rotated);
    // With keys of their own, layers rotate what their `head_dim` leaves.
    const Index own_head = has_own_keys_ && !overrides_
                               ? size("head_dim", 0, type_.own_head.head_dim)
                               : spec.rotary_offset;
    spec.rotary_dim =
        size("qk_rope_head_dim", head_size(config_["qk_rope_head_dim"]).value_or(usual_rotated),
             own_head - spec.rotary_offset);
    spec.head_dim = spec.rotary_offset + spec.rotary_dim;
    const auto is_share_of = [&](Index channels) {
      return std::fabs(fraction.number().value_or(1) * static_cast<double>(channels) -
                       static_cast<double>(spec.rotary_dim)) < 1e-3;
    };
    if (!is_share_of(spec.rotary_dim) && !is_share_of(spec.head_dim) &&
        !is_share_of(head_size(config_["head_dim"]).value_or(0))) {
      fraction.must_be("1, or qk_rope_head_dim's share of the head");
    }
    if (config_["rotary_dim"].whole().value_or(spec.rotary_dim) != spec.rotary_dim)
      config_["rotary_dim"].must_be(text(spec.rotary_dim) + ", to agree with qk_rope_head_dim");
  }

  const Config& config_;
  const ModelType& type_;
  bool has_own_keys_;
  Value overrides_;
  std::vector<Value> own_;  // Each layer's entry in `overrides_`, for the layers of this type.
};

/// Refuses a flag that names another pairing than `pairing`.
inline void check_pairing(const Value& flag, Pairing pairing) {
  const bool interleaves = pairing == Pairing::interleaved;
  if (flag.flag().value_or(interleaves) != interleaves) {
    flag.must_be(interleaves ? "true, as this model's pairing is interleaved"
                             : "false, as this model's pairing is half");
  }
}

inline Pairing read_pairing(const Config& config) {
  const Value stated = config["rope_interleave"];
  Pairing pairing = config.type.pairing;
  if (config.type.has(may_change_pairing) && stated.not_null())
    pairing = stated.flag().value_or(false) ? Pairing::interleaved : Pairing::half;
  if (config.type.has(released_interleaved) && config.has_own_spelling())
    pairing = Pairing::interleaved;
  check_pairing(stated, pairing);
  check_pairing(config["rope_interleaved"], pairing);
  return pairing;
}

inline bool has_indexer(const Config& config, const std::string& layer_type) {
  const Indexer& indexer = config.type.indexer;
  if (indexer.pairing == Pairing{}) return false;
  const bool is_sparse = contains(layer_type, "sparse") || contains(layer_type, "indexed");
  if (indexer.layers == Indexer::by_use_dsa) {
    return layer_type != sliding_attention &&
           config["use_dsa"].flag().value_or(is_sparse || !config["per_layer_config"]);
  }
  return is_sparse || indexer.layers == Indexer::all;
}

/// `spec` is that of the layer's own heads.
inline std::optional<Spec> read_indexer(const Config& config, const std::string& layer_type,
                                        Spec spec) {
  const Indexer& indexer = config.type.indexer;
  if (indexer.pairing != Pairing{})
    check_pairing(config["indexer_rope_interleave"], indexer.pairing);
  if (!has_indexer(config, layer_type)) return std::nullopt;
  const Value head = config["index_head_dim"];
  spec.head_dim = head_size(head).value_or(indexer.head_dim);
  if (spec.head_dim == 0) return std::nullopt;
  if (spec.head_dim < spec.rotary_dim)
    head.must_be("at least the " + text(spec.rotary_dim) + " channels that rotate");
  spec.pairing = indexer.pairing;
  spec.rotary_offset = indexer.rotates_tail ? spec.head_dim - spec.rotary_dim : 0;
  return spec;
}

}  // namespace fastrope::detail::hf
