#pragma once

// One layer type's keys and tensors, turned into the arguments that llama.cpp gives ggml.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "fastrope/compat/ggml_args.hpp"
#include "fastrope/model/gguf/architectures.hpp"
#include "fastrope/model/gguf/lookup.hpp"
#include "fastrope/model/layer_rope.hpp"

namespace fastrope::detail::gguf {

class SettingsReader {
 public:
  SettingsReader(Keys& keys, const Architecture& architecture, bool sliding)
      : keys_(keys), architecture_(architecture), sliding_(sliding) {}

  LayerRope read() && {
    const Index head_dim = read_head_dim();
    args_.n_dims = keys_.count(own("rope.dimension_count")).value_or(static_cast<int>(head_dim));
    args_.n_offs = architecture_.has(mla) ? static_cast<int>(head_dim) - args_.n_dims : 0;
    read_mode();
    const bool has_own_base = sliding_ && architecture_.has(own_sliding_base);
    args_.freq_base =
        keys_.number(has_own_base ? "rope.freq_base_swa" : own("rope.freq_base")).value_or(10000);
    const bool scaled = !has_own_base && !(sliding_ && architecture_.has(unscaled_sliding));
    if (scaled) read_scaling();
    layer_.context_length = keys_.count("context_length").value_or(0);
    layer_.trained_length =
        scaled && layer_.context_length > 0 ? trained_length() : layer_.context_length;

    const std::vector<float> fixed =
        scaled ? keys_.factors("rope_freqs.weight", args_.n_dims / 2) : std::vector<float>();
    if (!fixed.empty()) args_.freq_factors = fixed.data();
    const Result<GgmlScheme> scheme = translate(args_, head_dim);
    if (!scheme) {
      keys_.refuse(scheme.error());
      return {};
    }
    layer_.spec = scheme->spec;
    layer_.scaling = scheme->policy.policy;
    layer_.axes = scheme->policy.axes;
    if (layer_.axes > 1) layer_.axis_of_pair = scheme->policy.axis_of_pair;
    if (fixed.empty()) {
      name_scaling(scheme->policy.policy.magnitude);
      read_long_rope(scheme->policy.policy);
    }
    if (const Result<Plan> plan = layer_.plan(1); !plan) keys_.refuse(plan.error());
    return std::move(layer_);
  }

 private:
  /// The key's variant for sliding layers, if that applies and is present.
  std::string own(const std::string& key) {
    return sliding_ && keys_.number(key + "_swa") ? key + "_swa" : key;
  }

  Index read_head_dim() {
    if (const auto size = keys_.count("attention.key_length_mla")) return *size;
    if (const auto size = keys_.count(own("attention.key_length"))) return *size;
    const std::vector<int> per_layer = keys_.counts("attention.head_count");
    const auto heads =
        std::find_if(per_layer.begin(), per_layer.end(), [](int count) { return count > 0; });
    const int width = keys_.required_count("embedding_length");
    if (heads != per_layer.end() && width % *heads == 0) return width / *heads;
    keys_.refuse("attention.head_count",
                 "is missing or does not divide embedding_length, and there is no key_length");
    return 2;
  }

  void read_mode() {
    args_.mode = architecture_.mode;
    const std::vector<int> sections = keys_.counts("rope.dimension_sections");
    if (sections.size() == args_.sections.size())
      std::copy(sections.begin(), sections.end(), args_.sections.begin());
    if (architecture_.has(sections_switch) && args_.sections[0] > 0 && args_.sections[1] > 0)
      args_.mode = ggml::mrope;
    if (sections.size() != args_.sections.size() &&
        (!sections.empty() || (args_.mode & ggml::mrope) != 0)) {
      keys_.refuse("rope.dimension_sections", "must be four integers");
    }
  }

  int trained_length() {
    const auto original = keys_.count("rope.scaling.original_context_length");
    return original ? *original : keys_.required_count("context_length");
  }

  void read_scaling() {
    const std::string type = keys_.word("rope.scaling.type").value_or("linear");
    if (type != "none" && type != "linear" && type != "yarn" && type != "longrope") {
      keys_.refuse("rope.scaling.type",
                   "must be none, linear, yarn or longrope, but is " + excerpt(type));
    }
    const double factor =
        keys_.number("rope.scaling.factor").value_or(keys_.number("rope.scale_linear").value_or(0));
    if (type != "none" && factor != 0) args_.freq_scale = 1 / factor;
    args_.attn_factor = keys_.number("rope.scaling.attn_factor").value_or(1);
    if (type == "yarn") read_yarn();
    require_default("rope.scaling.alpha", 0);
    if (const auto beta = keys_.number("attention.temperature_scale"); beta > 0.0) {
      layer_.query_scale = {
          *beta, larger(keys_.count("attention.temperature_length").value_or(trained_length()), 1)};
    }
  }

  void read_yarn() {
    args_.ext_factor = 1;
    args_.n_ctx_orig = trained_length();
    if (architecture_.has(ignores_yarn_keys)) return;
    const auto gain = [&](double weight) { return 1 - 0.1 * weight * std::log(args_.freq_scale); };
    const std::string multiplier_key = "rope.scaling.yarn_log_multiplier";
    const double multiplier = keys_.number(multiplier_key).value_or(0);
    if (architecture_.has(mistral_yarn)) {
      args_.beta_fast = keys_.number("rope.scaling.yarn_beta_fast").value_or(args_.beta_fast);
      args_.attn_factor /= gain(multiplier);
    } else if (architecture_.has(deepseek_yarn) && multiplier != 0) {
      args_.attn_factor /= gain(1);
      layer_.softmax_multiplier = std::pow(gain(multiplier / 0.1), 2);
    } else {
      require_default(multiplier_key, 0);
    }
    require_default("rope.scaling.yarn_beta_fast", args_.beta_fast);
    require_default("rope.scaling.yarn_beta_slow", args_.beta_slow);
    require_default("rope.scaling.yarn_ext_factor", 1);
    require_default("rope.scaling.yarn_attn_factor", 1);
  }

  /// For keys whose effect on this architecture is not established.
  void require_default(const std::string& key, double harmless) {
    if (keys_.number(key).value_or(harmless) != harmless) {
      keys_.refuse(key, "is not understood for this architecture unless it is " + text(harmless));
    }
  }

  /// The same frequencies as a built-in policy, where one has them, for those who inspect it.
  void name_scaling(double magnitude) {
    const double factor = 1 / args_.freq_scale;
    if (args_.ext_factor != 0) {
      const Yarn yarn{factor, args_.n_ctx_orig, args_.beta_fast, args_.beta_slow, true, magnitude};
      if (yarn.frequencies(layer_.spec)) layer_.scaling = yarn;
    } else if (magnitude == 1) {
      layer_.scaling = factor == 1 ? Scaling{Unscaled{}} : Scaling{Linear{factor}};
    }
  }

  /// LongRoPE's lists divide the frequencies that the keys give.
  void read_long_rope(const Explicit& scaled) {
    const std::vector<double> base = base_frequencies(layer_.spec).values;
    const auto divisors = [&](const char* name) {
      const std::vector<float> factors = keys_.factors(name, layer_.spec.rotary_dim / 2);
      std::vector<double> values(factors.begin(), factors.end());
      for (std::size_t i = 0; i < values.size(); ++i) values[i] *= base[i] / scaled.values[i];
      return values;
    };
    LongRope policy{1, 0, divisors("rope_factors_short.weight"),
                    divisors("rope_factors_long.weight"), scaled.magnitude};
    if (policy.short_factors.empty() && policy.long_factors.empty() &&
        keys_.word("rope.scaling.type") != "longrope")
      return;
    policy.trained_length = trained_length();
    layer_.scaling = std::move(policy);
  }

  Keys& keys_;
  const Architecture& architecture_;
  bool sliding_;
  ggml::RopeArgs args_;
  LayerRope layer_;
};

}  // namespace fastrope::detail::gguf
