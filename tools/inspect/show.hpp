#pragma once

// `show`: each layer type's plan, and the C++ that makes it.

#include <optional>
#include <sstream>
#include <string>
#include <variant>
#include <vector>

#include <fastrope/analysis.hpp>

#include "input.hpp"

namespace inspect {

inline std::string code(const std::optional<double>& value) {
  return value ? digits(*value) : "{}";
}
inline std::string code(const std::string& already) { return already; }

template <class Number>
std::string code(const Number& value) {
  return digits(value);
}

template <class Item>
std::string code(const std::vector<Item>& items) {
  std::string list;
  for (const Item& item : items) list += (list.empty() ? "" : ", ") + code(item);
  return "{" + list + "}";
}

template <class... Members>
std::string construct(const char* type, const Members&... members) {
  return "fr::" + (type + code(std::vector<std::string>{code(members)...}));
}

/// Policies that no reader produces are written out as their frequencies.
struct PolicyCode {
  fr::Plan plan;

  std::string operator()(const fr::Unscaled& /*policy*/) const { return construct("Unscaled"); }
  std::string operator()(const fr::Linear& p) const { return construct("Linear", p.factor); }
  std::string operator()(const fr::NtkAware& p) const { return construct("NtkAware", p.factor); }
  std::string operator()(const fr::DynamicNtk& p) const {
    return construct("DynamicNtk", p.factor, p.trained_length);
  }
  std::string operator()(const fr::Proportional& p) const {
    return construct("Proportional", p.fraction, p.factor);
  }
  std::string operator()(const fr::Llama3& p) const {
    return construct("Llama3", p.factor, p.trained_length, p.low_freq_factor, p.high_freq_factor);
  }
  std::string operator()(const fr::Yarn& p) const {
    return construct("Yarn", p.factor, p.trained_length, p.beta_fast, p.beta_slow, p.truncate,
                     p.attention_factor, p.mscale, p.mscale_all_dim);
  }
  std::string operator()(const fr::LongRope& p) const {
    return construct("LongRope", p.factor, p.trained_length, p.short_factors, p.long_factors,
                     p.attention_factor, p.long_attention_factor);
  }
  std::string operator()(const fr::Axial& p) const {
    return construct("Axial", p.axes, p.channels, p.bases);
  }
  std::string operator()(const fr::Mixed& p) const {
    return construct("Mixed", p.axes, p.values, p.head_sets, p.magnitude);
  }

  template <class Policy>
  std::string operator()(const Policy& /*policy*/) const {
    const Eigen::ArrayXd values = fr::analysis::frequencies(plan);
    return construct("Explicit", std::vector<double>(values.begin(), values.end()),
                     plan.magnitude());
  }
};

inline std::string code_for(const fr::LayerRope& settings, const fr::Plan& plan) {
  const fr::Spec& spec = plan.spec();
  const bool has_policy = !settings.reversed && !settings.length_doubles;
  std::string policy = has_policy ? std::visit(PolicyCode{plan}, settings.scaling)
                                  : PolicyCode{plan}(fr::Explicit{});
  if (!settings.axis_of_pair.empty())
    policy = construct("OnAxes", settings.axes, settings.axis_of_pair, policy);
  const bool needs_length = std::holds_alternative<fr::DynamicNtk>(settings.scaling) ||
                            std::holds_alternative<fr::LongRope>(settings.scaling);
  return "const auto spec = " +
         construct("Spec", spec.head_dim, spec.base, "fr::Pairing::" + text(spec.pairing),
                   spec.rotary_dim,
                   code(spec.rotary_offset) + (spec.runs > 1 ? ", " + code(spec.runs) : "")) +
         ";\nauto plan = fr::make_plan(spec, " + policy + (needs_length ? ", seq_len" : "") +
         ");\n";
}

inline Json describe(const Input& input, const std::string& type, const fr::LayerRope& settings) {
  const fr::Plan plan = value_of(settings.plan(std::max<Index>(settings.context_length, 1)));
  const fr::Spec& spec = plan.spec();
  const Eigen::ArrayXd frequencies = fr::analysis::frequencies(plan);
  Json layers = Json::array();
  for (std::size_t i = 0; i < input.model.layers().size(); ++i) {
    if (input.model.layers()[i].rotates && input.model.layers()[i].type == type)
      layers.push_back(i);
  }
  return {{"layer_type", type},
          {"layers", layers},
          {"head_dim", spec.head_dim},
          {"rotary_dim", spec.rotary_dim},
          {"rotary_offset", spec.rotary_offset},
          {"pairing", text(spec.pairing)},
          {"base", spec.base},
          {"axes", plan.axes()},
          {"trained_length", settings.trained_length},
          {"length", settings.context_length},
          {"magnitude", plan.magnitude()},
          {"softmax_multiplier", settings.softmax_multiplier},
          {"query_scale_beta", settings.query_scale.beta},
          {"frequencies", std::vector<double>(frequencies.begin(), frequencies.end())},
          {"code", code_for(settings, plan)}};
}

inline Report show(const Input& input, const Options& options) {
  Json plans = Json::array();
  std::ostringstream text;
  for (const std::string& type : chosen_types(input, options)) {
    const Json& plan = plans.emplace_back(describe(input, type, settings_of(input, type, options)));
    text << printable(type)
         << (plan["layers"].empty() ? ""
                                    : ", in " + digits(plan["layers"].size()) + " of " +
                                          digits(input.model.layers().size()) + " layers")
         << "\n";
    for (const auto& [key, value] : plan.items()) {
      if (value.is_number() || key == "pairing")
        text << "  " << key << std::string(20 - key.size(), ' ')
             << (value.is_string() ? value.get<std::string>() : value.dump()) << "\n";
    }
    text << "  frequencies         " << plan["frequencies"].front().get<double>() << " to "
         << plan["frequencies"].back().get<double>() << " radians per position\n\n"
         << plan["code"].get<std::string>() << "\n";
  }
  if (plans.empty()) text << "No layer has RoPE.\n";
  for (const std::string& tower : input.model.towers())
    text << "The config holds another model: see --tower " << tower << "\n";
  return {text.str(), {{"name", input.name}, {"plans", plans}, {"towers", input.model.towers()}}};
}

}  // namespace inspect
