#pragma once

// A block's scaling type and its parameters.

#include <optional>
#include <string>
#include <vector>

#include "fastrope/model/hf/block.hpp"
#include "fastrope/model/hf/model_type.hpp"
#include "fastrope/model/layer_rope.hpp"

namespace fastrope::detail::hf {

/// The scaling type under its current name.
inline std::string read_kind(const Block& block, const ModelType& type) {
  const auto current_name = [&](const Value& value) -> std::string {
    std::string name = value.word().value_or("default");
    if (name == "mrope") return "default";
    return type.has(phi3_rules) && (name == "su" || name == "yarn") ? "longrope" : name;
  };
  Value first = block.defaults["rope_type"];
  for (const Value& part : block.parts) {
    for (const Value& value : {part["rope_type"], part["type"]}) {
      if (value && (!first || current_name(first) != current_name(value))) first = first | value;
    }
  }
  std::string kind = current_name(first);
  for (const char* known :
       {"default", "linear", "dynamic", "yarn", "llama3", "longrope", "proportional"}) {
    if (kind == known) return kind;
  }
  first.must_be("default, linear, dynamic, yarn, llama3, longrope or proportional");
  return "default";
}

class ScalingReader {
 public:
  ScalingReader(const Block& block, const ModelType& type)
      : block_(block), type_(type), original_(block.anywhere("original_max_position_embeddings")) {}

  /// `fraction` is that of p-RoPE.
  void read(const std::string& kind, double fraction, LayerRope& layer) const {
    layer.context_length = (block_.config["max_position_embeddings"] | block_.config["n_positions"])
                               .whole()
                               .value_or(0);
    layer.trained_length =
        original_ || kind == "longrope" ? trained_length() : layer.context_length;
    if (kind == "linear") layer.scaling = Linear{positive("factor")};
    if (kind == "dynamic") read_dynamic(layer);
    if (kind == "llama3") {
      layer.scaling = Llama3{positive("factor"), trained_length(), positive("low_freq_factor"),
                             positive("high_freq_factor")};
    }
    if (kind == "longrope") layer.scaling = long_rope();
    if (kind == "proportional")
      layer.scaling = Proportional{fraction, block_["factor"].above(0).value_or(1)};
    if (kind == "yarn") {
      const Yarn policy = yarn();
      layer.scaling = policy;
      if (type_.mla_rope_dim > 0) layer.softmax_multiplier = policy.softmax_multiplier();
    }
    if (type_.has(scales_queries)) {
      if (const auto beta = block_["llama_4_scaling_beta"].number())
        layer.query_scale = {*beta, trained_length()};
    }
  }

 private:
  double positive(const char* key) const { return block_[key].required().above(0).value_or(1); }

  Index length() const {
    return block_.config["max_position_embeddings"].required().whole().value_or(1);
  }

  Index trained_length() const {
    if (original_) return original_.whole().value_or(1);
    return type_.has(phi3_rules) ? 4096 : length();
  }

  double factor_or_ratio() const {
    if (block_["factor"]) return positive("factor");
    return static_cast<double>(length()) / static_cast<double>(trained_length());
  }

  void read_dynamic(LayerRope& layer) const {
    if (type_.has(ntk_alpha) && block_["alpha"]) {
      for (const char* inert : {"factor", "beta_fast", "beta_slow", "mscale", "mscale_all_dim"})
        block_[inert].number();
      layer.scaling = NtkAware{positive("alpha")};
      layer.max_seq_len = length();
      return;
    }
    layer.scaling = DynamicNtk{positive("factor"), length()};
    if (original_ && trained_length() != length())
      original_.must_be("max_position_embeddings for dynamic scaling");
  }

  Yarn yarn() const {
    if (!original_) block_["factor"].required();
    Yarn policy{factor_or_ratio(), trained_length()};
    policy.beta_fast = block_["beta_fast"].above(0).value_or(policy.beta_fast);
    policy.beta_slow = block_["beta_slow"].above(0).value_or(policy.beta_slow);
    for (const Value& part : block_.parts) {
      if (part["truncate"].is_null())
        part["truncate"].refuse("is null, which could mean either true or false");
    }
    policy.truncate = block_["truncate"].flag().value_or(true);
    policy.attention_factor = block_["attention_factor"].above(0);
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
      policy.attention_factor = positive("short_mscale");
      policy.long_attention_factor = positive("long_mscale");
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
