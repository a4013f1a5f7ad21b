#pragma once

// A block's scaling type and its parameters.

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "fastrope/model/hf/block.hpp"
#include "fastrope/model/hf/geometry.hpp"
#include "fastrope/model/layer_rope.hpp"

namespace fastrope::detail::hf {

/// A scaling type under its current name.
inline std::string current_name(const Value& kind, const ModelType& type) {
  std::string name = kind.word().value_or("default");
  if (name == "mrope" || (name == "axial" && type.axes == Axes::grid)) return "default";
  if (name == "xdrope" && type.axes == Axes::by_channel) return "dynamic";
  if (name == "deepseek_yarn" && type.is_mla) return "yarn";
  return type.has(phi3_rules) && (name == "su" || name == "yarn") ? "longrope" : name;
}

inline std::string read_kind(const Block& block) {
  const ModelType& type = block.config.type;
  Value first = block.defaults["rope_type"];
  for (const Value& part : block.parts) {
    for (const Value& value : {part["rope_type"], part["type"]}) {
      if (value && (!first || current_name(first, type) != current_name(value, type)))
        first = first | value;
    }
  }
  std::string kind = current_name(first, type);
  if (kind == "ntk" && type.has(fixed_ntk)) return kind;
  if (kind != "default" && type.has(never_scaled))
    first.must_be("default, as this model type has no scaling");
  if ((kind == "dynamic" || kind == "longrope") && type.has(unit_yarn))
    first.must_be("a scaling that does not depend on the length, for this model type");
  for (const char* known :
       {"default", "linear", "dynamic", "yarn", "llama3", "longrope", "proportional"}) {
    if (kind == known) return kind;
  }
  first.must_be("default, linear, dynamic, yarn, llama3, longrope or proportional");
  return "default";
}

/// The key that holds the length of the context, which is absent if none does.
inline Value stated_length(const Config& config) {
  for (const char* key : {"max_position_embeddings", "n_positions", "seq_length", "max_seq_len",
                          "model_max_length"}) {
    if (Value value = config[key]) return value;
  }
  return config["max_position_embeddings"];
}

class ScalingReader {
 public:
  explicit ScalingReader(const Block& block)
      : block_(block),
        type_(block.config.type),
        original_(block.anywhere("original_max_position_embeddings")) {}

  /// `fraction` is that of p-RoPE.
  void read(const std::string& kind, double fraction, LayerRope& layer) const {
    layer.context_length = context_length();
    layer.trained_length =
        original_ || kind == "longrope" ? trained_length() : layer.context_length;
    if (kind == "linear") layer.scaling = Linear{positive(block_["factor"])};
    if (kind == "dynamic") read_dynamic(layer);
    if (kind == "ntk") {
      const double factor = positive(block_["factor"]);
      layer.spec.base *= factor;
      layer.scaling = Linear{std::pow(factor, 2 / static_cast<double>(layer.spec.rotary_dim))};
    }
    if (kind == "llama3") {
      layer.scaling =
          Llama3{positive(block_["factor"]), trained_length(), positive(block_["low_freq_factor"]),
                 positive(block_["high_freq_factor"])};
    }
    if (kind == "longrope") layer.scaling = long_rope();
    if (kind == "proportional")
      layer.scaling = Proportional{fraction, block_["factor"].above(0).value_or(1)};
    if (kind == "yarn") {
      const Yarn policy = yarn();
      layer.scaling = policy;
      if (is_mla(block_.config) && !type_.has(plain_softmax))
        layer.softmax_multiplier = policy.softmax_multiplier();
      if (!is_finite(layer.softmax_multiplier)) block_["mscale_all_dim"].refuse("is too large");
    }
  }

 private:
  Index context_length() const {
    return stated_length(block_.config).whole().value_or(type_.sizes.length);
  }

  /// A scaling that depends on it needs it stated, as a default is seldom what a model trained at.
  Index length() const { return length_in(block_.config["max_position_embeddings"]); }

  Index trained_length() const {
    if (original_) return original_.whole().value_or(1);
    return type_.has(phi3_rules) ? 4096 : length();
  }

  double factor_or_ratio() const {
    if (block_["factor"]) return positive(block_["factor"]);
    return static_cast<double>(length()) / static_cast<double>(trained_length());
  }

  void read_dynamic(LayerRope& layer) const {
    if (type_.has(ntk_alpha) && block_["alpha"]) {
      for (const char* inert : {"factor", "beta_fast", "beta_slow", "mscale", "mscale_all_dim"})
        block_[inert].number();
      layer.scaling = NtkAware{positive(block_["alpha"])};
      return;
    }
    layer.scaling = DynamicNtk{positive(block_["factor"]), length()};
    if (original_ && trained_length() != length())
      original_.must_be("max_position_embeddings for dynamic scaling");
  }

  Yarn yarn() const {
    if (!original_) block_["factor"].required();
    Yarn policy{factor_or_ratio(), trained_length()};
    policy.beta_fast = block_["beta_fast"].above(0).value_or(policy.beta_fast);
    policy.beta_slow = block_["beta_slow"].above(0).value_or(policy.beta_slow);
    for (const Value& part : block_.parts) part["truncate"].not_null();
    policy.truncate = block_["truncate"].flag().value_or(true);
    policy.attention_factor = block_["attention_factor"].above(0);
    const bool is_flat = !block_.config["rope_parameters.compress"];
    if (type_.has(unit_yarn) && is_flat && !policy.attention_factor) policy.attention_factor = 1;
    policy.mscale = block_["mscale"].number().value_or(0);
    policy.mscale_all_dim = block_["mscale_all_dim"].number().value_or(0);
    return policy;
  }

  std::vector<double> factors(const char* key) const {
    std::vector<double> values;
    for (const Value& entry : block_[key].required().list())
      values.push_back(entry.above(0).value_or(1));
    return values;
  }

  LongRope long_rope() const {
    LongRope policy{1, trained_length(), factors("short_factor"), factors("long_factor")};
    if (type_.has(mscale_per_list)) {
      policy.attention_factor = positive(block_["short_mscale"]);
      policy.long_attention_factor = positive(block_["long_mscale"]);
    } else {
      policy.attention_factor = block_["attention_factor"].above(0);
    }
    if (block_["factor"] || !policy.attention_factor) policy.factor = factor_or_ratio();
    return policy;
  }

  const Block& block_;
  const ModelType& type_;
  Value original_;
};

}  // namespace fastrope::detail::hf
