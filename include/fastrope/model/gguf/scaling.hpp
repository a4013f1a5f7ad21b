#pragma once

// The scaling keys and tensors of one type of layer, as a policy.

#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "fastrope/model/gguf/architecture.hpp"
#include "fastrope/model/gguf/keys.hpp"
#include "fastrope/model/layer_rope.hpp"

namespace fastrope::detail::gguf {

/// Completes a layer whose geometry has been read.
class ScalingReader {
 public:
  ScalingReader(Keys& keys, const Architecture& architecture, LayerRope& layer)
      : keys_(keys), architecture_(architecture), layer_(layer) {}

  void read(bool sliding) {
    layer_.context_length = keys_.count("context_length").value_or(0);
    layer_.trained_length = layer_.context_length;
    if (const auto beta = keys_.nonzero("attention.temperature_scale");
        beta && !architecture_.has(chunked)) {
      const std::optional<int> length = keys_.count("attention.temperature_length");
      layer_.query_scale = {*beta, length > 0 ? *length : trained_length()};
    }
    if (sliding && keys_.nonzero("rope.swa.scaling.factor"))
      keys_.require("rope.swa.scaling.factor", 1);
    if (sliding && architecture_.has(unscaled_sliding)) return;
    if (sliding && architecture_.has(local_base)) return set_linear(1);

    if (layer_.context_length > 0) layer_.trained_length = trained_length();
    keys_.require("rope.freq_scale", 1);
    read_alpha();
    const std::string type = read_type();
    const double stated =
        keys_.number("rope.scaling.factor").value_or(keys_.number("rope.scale_linear").value_or(0));
    const double factor = type == "none" || stated == 0 ? 1 : stated;
    if (type == "yarn") {
      layer_.scaling = read_yarn(factor);
    } else {
      set_linear(factor);
    }
    read_tensors(type == "longrope");
  }

 private:
  Index trained_length() {
    const std::optional<int> original = keys_.count("rope.scaling.original_context_length");
    if (original > 0) return *original;
    if (layer_.context_length == 0) keys_.refuse("context_length", "is missing");
    return larger(layer_.context_length, Index{1});
  }

  double attn_factor() { return keys_.number("rope.scaling.attn_factor").value_or(1); }

  std::string read_type() {
    std::string type = keys_.word("rope.scaling.type").value_or("");
    if (type.empty()) return architecture_.has(yarn_unless_said) ? "yarn" : "linear";
    if (type == "default") return "none";
    if (type != "none" && type != "linear" && type != "yarn" && type != "longrope") {
      keys_.refuse("rope.scaling.type",
                   "must be none, linear, yarn or longrope, but is " + excerpt(type));
    }
    return type;
  }

  /// Hunyuan's NTK-aware scaling, which other files have folded into their base.
  void read_alpha() {
    const std::optional<double> alpha = keys_.nonzero("rope.scaling.alpha");
    if (!alpha) return;
    const auto width = static_cast<double>(layer_.spec.head_dim);
    if (width > 2) layer_.spec.base *= std::pow(*alpha, width / (width - 2));
  }

  void set_linear(double factor) {
    layer_.scaling = factor == 1 ? Scaling{Unscaled{}} : Scaling{Linear{factor}};
    if (attn_factor() == 1) return;
    if (const auto scaled = frequencies()) layer_.scaling = Explicit{scaled->values, attn_factor()};
  }

  Yarn read_yarn(double factor) {
    Yarn yarn{factor, trained_length()};
    yarn.beta_fast = keys_.nonzero("rope.scaling.yarn_beta_fast")
                         .value_or(architecture_.has(grok_yarn) ? 8 : 32);
    yarn.beta_slow = keys_.nonzero("rope.scaling.yarn_beta_slow").value_or(1);
    const std::optional<double> truncate = keys_.number("rope.scaling.yarn_truncate");
    yarn.truncate = truncate ? *truncate != 0 : !architecture_.has(unrounded_ramp);
    keys_.require("rope.scaling.yarn_ext_factor", 1);

    Yarn weighted = yarn;
    weighted.mscale_all_dim = read_mscale_all_dim();
    weighted.mscale = keys_.nonzero("rope.scaling.mscale")
                          .value_or(architecture_.has(deepseek_yarn) ? weighted.mscale_all_dim : 1);
    if (architecture_.has(deepseek_yarn)) layer_.softmax_multiplier = weighted.softmax_multiplier();
    yarn.attention_factor =
        yarn_magnitude(architecture_.has(compressed) ? 1 : weighted.magnitude());
    return yarn;
  }

  double read_mscale_all_dim() {
    const std::string key = "rope.scaling.yarn_log_multiplier";
    if (!architecture_.has(mistral_yarn | deepseek_yarn | compressed)) keys_.require(key, 0);
    const double unit = architecture_.has(deepseek_yarn) ? 0.1 : 1;
    return keys_.nonzero("rope.scaling.mscale_all_dim")
        .value_or(keys_.number(key).value_or(0) / unit);
  }

  /// The converter writes two settings to `yarn_attn_factor`: `attention_factor`, which replaces
  /// the gain, and `attn_factor`, which multiplies it and is used to keep or cancel it.
  double yarn_magnitude(double gain) {
    const std::string key = "rope.scaling.yarn_attn_factor";
    const std::optional<double> stated = keys_.nonzero(key);
    if (architecture_.has(stated_gain))
      return stated.value_or(keys_.nonzero("rope.scaling.attn_factor").value_or(gain));
    if (architecture_.has(grok_yarn)) return gain * stated.value_or(1) * attn_factor();
    if (stated && *stated <= 1 && gain > 1) {
      keys_.refuse(key, "may replace or multiply YaRN's gain of " + text(gain) +
                            "; put the multiplier in rope.scaling.attn_factor instead");
    }
    return stated.value_or(gain) * attn_factor();
  }

  /// Tensors of factors divide the frequencies that the keys give.
  void read_tensors(bool is_long_rope) {
    const Index pairs = layer_.spec.rotary_dim / 2;
    const Index size = architecture_.has(halved_when_full) ? 2 * pairs : pairs;
    const std::vector<double> fixed = keys_.factors("rope_freqs.weight", pairs, size);
    LongRope lists{1, 0, keys_.factors("rope_factors_short.weight", pairs, size),
                   keys_.factors("rope_factors_long.weight", pairs, size)};
    is_long_rope = is_long_rope || !lists.short_factors.empty() || !lists.long_factors.empty();
    if (fixed.empty() && !is_long_rope) return;
    std::optional<Frequencies> scaled = frequencies();
    if (!scaled) return;

    if (!fixed.empty()) {
      for (std::size_t i = 0; i < fixed.size(); ++i) scaled->values[i] /= fixed[i];
      layer_.scaling = Explicit{std::move(scaled->values), scaled->magnitude};
      return;
    }
    const std::vector<double> base = base_frequencies(layer_.spec).values;
    for (std::vector<double>* list : {&lists.short_factors, &lists.long_factors}) {
      for (std::size_t i = 0; i < list->size(); ++i) (*list)[i] *= base[i] / scaled->values[i];
    }
    lists.trained_length = trained_length();
    lists.attention_factor = scaled->magnitude;
    layer_.scaling = std::move(lists);
  }

  /// Those of the policy so far.
  std::optional<Frequencies> frequencies() {
    Result<Frequencies> result = frequencies_of(layer_.scaling, layer_.spec, 1);
    if (result) return std::move(*result);
    keys_.refuse(result.error());
    return std::nullopt;
  }

  Keys& keys_;
  const Architecture& architecture_;
  LayerRope& layer_;
};

}  // namespace fastrope::detail::gguf
