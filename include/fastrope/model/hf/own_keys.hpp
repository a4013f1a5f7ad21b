#pragma once

// Scalings of angles and of queries that a family states in keys of its own, outside any block.

#include <cmath>
#include <utility>
#include <variant>

#include "fastrope/model/hf/block.hpp"
#include "fastrope/model/hf/geometry.hpp"
#include "fastrope/model/layer_rope.hpp"

namespace fastrope::detail::hf {

/// Keeps every scale finite, at any position.
inline double query_weight(const Value& value, double usual) {
  const double weight = value.number().value_or(usual);
  if (std::fabs(weight) > 1e6) value.must_be("at most a million in size");
  return weight;
}

/// `key` is the one that asks for it.
inline void set_scaling(const Value& key, Scaling scaling, Index trained_length, LayerRope& layer) {
  if (!std::holds_alternative<Unscaled>(layer.scaling))
    key.refuse("scales RoPE, and so does another key: keep only one");
  layer.scaling = std::move(scaling);
  layer.trained_length = trained_length;
}

inline void read_rope_ratio(const Config& config, LayerRope& layer) {
  const Value key = config["rope_ratio"];
  const double ratio = key.above(0).value_or(1);
  // ChatGLM2's code divides the positions by it, to stretch 2048 to at most 32768. Later code
  // multiplies the base, and their configs are alike.
  if (ratio != 1 && ratio <= 16) {
    key.refuse(
        "divides positions in ChatGLM2 but multiplies the base in later models: replace it by a "
        "linear rope_scaling or by rope_theta");
  }
  layer.spec.base *= ratio;
}

inline void read_nomic_keys(const Config& config, LayerRope& layer) {
  const Value fraction = config["rotary_emb_fraction"];
  const double share = fraction.above(0).value_or(1);
  if (share > 1) return fraction.must_be("at most 1");
  layer.spec.rotary_dim = static_cast<Index>(share * static_cast<double>(layer.spec.head_dim));
  if (const Value factor = config["rotary_scaling_factor"]) {
    const Index length = length_in(config["max_trained_positions"]);
    set_scaling(factor, DynamicNtk{positive(factor), length}, length, layer);
  }
}

inline void read_qwen_keys(const Config& config, LayerRope& layer) {
  // Qwen's config class turns both on by default.
  const bool is_dynamic = config["use_dynamic_ntk"].not_null().flag().value_or(true);
  const bool scales_queries = config["use_logn_attn"].not_null().flag().value_or(true);
  if (!is_dynamic && !scales_queries) return;
  const Index length = config["seq_length"].required().whole(2).value_or(2);
  if (is_dynamic) set_scaling(config["use_dynamic_ntk"], DynamicNtk{2, length}, length, layer);
  layer.length_doubles = is_dynamic;
  if (scales_queries) {
    layer.query_scale = {1 / std::log(static_cast<double>(length)), length, 1,
                         QueryScale::Growth::logarithmic};
  }
}

/// Meta's code holds the numbers, which differ between Llama 3 and Llama 4.
inline void read_scaled_rope(const Config& config, LayerRope& layer) {
  const Value key = config["use_scaled_rope"];
  const Value factor = config["rope_scaling_factor"];
  const Value high = config["rope_high_freq_factor"];
  if (!key.flag().value_or(false)) return;
  const bool is_llama4 = config["moe_args"] || config["nope_layer_interval"];
  if (!factor && !is_llama4 && layer.spec.base == 500000 &&
      (config["dim"].equals(2048) || config["dim"].equals(3072))) {
    key.refuse(
        "means a factor of 8 in Meta's code, but 32 in the config.json of Llama 3.2 1B and 3B: "
        "state rope_scaling_factor");
  }
  const Llama3 policy{factor.above(0).value_or(is_llama4 ? 16 : 8), 8192, 1,
                      high.above(0).value_or(is_llama4 ? 1 : 4)};
  set_scaling(key, policy, policy.trained_length, layer);
  // As transformers' converter has it for Llama 3.1 and 3.2.
  if (!is_llama4 && layer.context_length == 0) layer.context_length = 131072;
}

inline void read_mistral_keys(const Config& config, LayerRope& layer) {
  if (const Value yarn = config["yarn"]) {
    Yarn policy{positive(yarn["factor"]), length_in(yarn["original_max_position_embeddings"])};
    policy.beta_fast = yarn["beta"].above(0).value_or(policy.beta_fast);
    policy.beta_slow = yarn["alpha"].above(0).value_or(policy.beta_slow);
    const bool applies_scale = yarn["apply_scale"].flag().value_or(true);
    if (!applies_scale || is_mla(config)) policy.mscale = policy.mscale_all_dim = 1;
    if (applies_scale && is_mla(config)) layer.softmax_multiplier = policy.softmax_multiplier();
    set_scaling(yarn, policy, policy.trained_length, layer);
    yarn.refuse_unread(is_not_inert);
  }
  if (const Value scale = config["llama_4_scaling"]) {
    layer.query_scale = {query_weight(scale["beta"].required(), 0),
                         length_in(scale["original_max_position_embeddings"])};
    scale.refuse_unread(is_not_inert);
  }
}

inline void read_own_keys(const Block& block, LayerRope& layer) {
  const Config& config = block.config;
  switch (config.type.own_keys) {
    case OwnKeys::chatglm:
      return read_rope_ratio(config, layer);
    case OwnKeys::ministral3:
      if (const Value beta = block["llama_4_scaling_beta"]) {
        if (layer.trained_length == 0) block["original_max_position_embeddings"].required();
        layer.query_scale = {query_weight(beta, 0), larger(layer.trained_length, 1)};
      }
      return;
    case OwnKeys::nomic:
      return read_nomic_keys(config, layer);
    case OwnKeys::params:
      read_scaled_rope(config, layer);
      return read_mistral_keys(config, layer);
    case OwnKeys::qwen:
      return read_qwen_keys(config, layer);
    default:
      return;
  }
}

/// The query scale of the attention layers that do not rotate.
inline QueryScale still_query_scale(const Config& config) {
  const OwnKeys keys = config.type.own_keys;
  if (keys == OwnKeys::beam) return {0.1, 2048, 0, QueryScale::Growth::power};
  if (keys != OwnKeys::llama4 && keys != OwnKeys::params) return {};
  const Value tuning = config["attn_temperature_tuning"].not_null();
  // The first Llama 4 configs have a number here.
  const bool is_on = tuning && tuning.json().is_number()
                         ? !tuning.equals(0)
                         : tuning.flag().value_or(keys == OwnKeys::llama4);
  if (!is_on) return {};
  return {query_weight(config["attn_scale"], 0.1), config["floor_scale"].whole().value_or(8192), 1};
}

}  // namespace fastrope::detail::hf
