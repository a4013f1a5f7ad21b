#pragma once

// `recommend`: the keys of a model's file for another length.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <fastrope/analysis.hpp>

#include "config_keys.hpp"
#include "extend.hpp"
#include "gguf_keys.hpp"
#include "input.hpp"

namespace inspect {

struct Advice {
  std::vector<std::string> reasons;
  Json keys = Json::object();
};

/// `how` shows the keys to people.
inline Report report_of(const Advice& advice, const std::string& how = "") {
  std::string lines;
  for (const std::string& reason : advice.reasons) lines += reason + "\n";
  return {lines + how, {{"settings", advice.keys}, {"reasons", advice.reasons}}};
}

inline Report config_report(const Advice& advice, const std::string& file = "config.json") {
  if (advice.keys.empty()) return report_of(advice);
  return report_of(advice, "\nSet these keys in " + file +
                               ", beside the text model's other settings:\n" + advice.keys.dump(2) +
                               "\n");
}

inline Report recommend_base(const fr::Spec& spec, Index length) {
  const auto progress = [](double base) { std::fprintf(stderr, "trying bases from %g\n", base); };
  const auto found = value_of(fr::analysis::recommend(spec, 0, length, progress));
  return config_report(
      {found.reasons, {{"max_position_embeddings", length}, {"rope_theta", found.spec.base}}});
}

/// A new scaling may bring a magnitude of its own, and a new base is rounded.
inline bool gives(const fr::Plan& plan, const Extension& extension) {
  const Eigen::ArrayXd loaded = fr::analysis::frequencies(plan);
  const Eigen::ArrayXd wanted = fr::analysis::frequencies(extension.plan);
  const bool keeps_magnitude = !extension.scaling && extension.base_ratio == 1;
  return loaded.size() == wanted.size() && ((loaded - wanted).abs() <= 1e-4 * wanted.abs()).all() &&
         (!keeps_magnitude || plan.magnitude() == extension.plan.magnitude());
}

/// The first extension that the file can state, and that it then reads back as.
/// @param otherwise  What to say if there is none.
template <class Keys>
Advice first_that_loads(const Keys& file, const std::vector<Extension>& extensions,
                        const std::string& type, const Options& options,
                        const std::string& otherwise) {
  std::string refusal;
  for (const Extension& extension : extensions) {
    const std::optional<Json> keys = file.keys_for(extension);
    if (!keys) continue;
    const fr::Result<fr::ModelRope> model = file.read_with(*keys);
    const auto plan = model ? model->plan(type, options.length) : model.error();
    if (options.path.empty() || (plan && gives(*plan, extension))) {
      Advice advice{extension.reasons, *keys};
      if (extension.base_ratio != 1 && !refusal.empty()) advice.reasons.push_back(refusal);
      return advice;
    }
    if (!plan && extension.scaling && refusal.empty())
      refusal = std::string("With a longer scaling, ") + plan.error().message() + ".";
  }
  throw std::runtime_error(otherwise + (refusal.empty() ? "" : ". " + refusal));
}

/// The settings, with the length that their scaling is known to work at as `context_length`.
inline fr::LayerRope as_trained(fr::LayerRope settings, Index trained_length) {
  if (trained_length == 0 && settings.context_length >= settings.trained_length) return settings;
  if (trained_length > 0) settings.trained_length = trained_length;
  const bool is_past_training = settings.context_length > settings.trained_length;
  double factor = 1;
  if (const auto* const linear = std::get_if<fr::Linear>(&settings.scaling)) {
    factor = linear->factor;
  } else if (const auto* const llama = std::get_if<fr::Llama3>(&settings.scaling)) {
    if (is_past_training) return settings;
    factor = llama->factor;
  } else if (is_past_training && (std::holds_alternative<fr::LongRope>(settings.scaling) ||
                                  std::holds_alternative<fr::Explicit>(settings.scaling))) {
    return settings;
  }
  settings.context_length = static_cast<Index>(std::clamp<double>(
      static_cast<double>(settings.trained_length) * factor, 1, fr::analysis::max_length));
  return settings;
}

inline std::vector<Extension> extensions_of(const fr::LayerRope& settings, bool has_window,
                                            const Options& options) {
  const Extensions ways(settings, options.length);
  if (!has_window || !options.layer_type.empty()) return ways.all();
  return ways.unchanged("Only layers that attend within a window have RoPE, so the scaling stays.");
}

inline Report for_gguf(const Input& input, const std::string& type, const fr::LayerRope& settings,
                       const Options& options) {
  const std::string convert = "extend the config.json that it was made from and convert that again";
  const GgufKeys file(*input.gguf, settings, options);
  Advice advice = first_that_loads(
      file, extensions_of(settings, is_local(type), options), type, options,
      "no key of this file gives its " + printable(type) +
          " layers a longer scaling, on top of the one that they have: " + convert);
  if (file.has_lists())
    advice.reasons.push_back("LongRoPE's factors are tensors. To raise those, " + convert + ".");
  return report_of(advice, "\nSet these keys in the file:\n" + advice.keys.dump(2) +
                               "\n\nOr give llama.cpp:\n" + GgufKeys::as_argument(advice.keys) +
                               "\n");
}

inline Report for_config(const Input& input, const std::string& type, const fr::LayerRope& settings,
                         const Options& options) {
  const ConfigKeys file(input, type, options);
  const bool has_window = is_local(type) || file.rotates_in_chunks();
  const std::string obstacle =
      file.takes_no_change()
          ? "this model type's code has no scaling and a fixed base"
          : "this config takes neither a longer scaling nor another base for its " +
                printable(type) + " layers";
  Advice advice = first_that_loads(
      file, extensions_of(settings, has_window, options), type, options,
      obstacle + ", so no key extends it; in your engine, scale the plan that `show` prints");
  if (!file.readers().empty()) advice.reasons.push_back(file.readers());
  return config_report(advice, file.file_name());
}

inline Report recommend(const Input& input, const Options& options) {
  if (options.length == 0) throw std::runtime_error("give the length that you need, with --length");
  if (input.model.plan_types().empty()) {
    return report_of(
        {{"No layer of this model has RoPE, so no RoPE setting limits its length or can extend "
          "it."}});
  }
  const std::string type = main_type(input, options);
  const fr::LayerRope stated = value_of(input.model.settings(type));
  if (is_on_grid(stated))
    throw std::runtime_error("this model's positions lie on a grid, so it has no length to extend");
  value_of(stated.plan(options.length));
  const fr::LayerRope settings = as_trained(stated, options.trained_length);
  if (const Index ready = std::min(stated.context_length, settings.context_length);
      options.length <= ready) {
    return report_of(
        {{"The model is already set up for " + digits(ready) + " positions: change nothing."}});
  }
  if (settings.trained_length == 0) {
    if (options.path.empty()) return recommend_base(settings.spec, options.length);
    throw std::runtime_error(unknown_trained_length);
  }
  if (std::holds_alternative<fr::DynamicNtk>(settings.scaling)) {
    return report_of(
        {{"Dynamic NTK scaling follows the sequence's length by itself: change nothing, since the "
          "length in the file is where it starts."}});
  }
  return (input.gguf ? for_gguf : for_config)(input, type, settings, options);
}

}  // namespace inspect
