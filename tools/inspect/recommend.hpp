#pragma once

// `recommend`: the keys of a config.json for another length.

#include <algorithm>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <variant>

#include <fastrope/analysis.hpp>

#include "input.hpp"

namespace inspect {

/// `block` with this YaRN scaling, keeping its other keys.
inline Json with_yarn(Json block, const fr::Yarn& yarn) {
  if (!block.is_object()) block = Json::object();
  block.erase("type");
  block.update({{"rope_type", "yarn"},
                {"factor", yarn.factor},
                {"original_max_position_embeddings", yarn.trained_length}});
  return block;
}

/// In the spelling that the config already uses.
inline Json keys_for(const Json& config, const std::string& type, const fr::Yarn& yarn) {
  const char* const name =
      config.value("rope_parameters", Json()).is_object() ? "rope_parameters" : "rope_scaling";
  Json block = config.value(name, Json());
  Json& own = block.is_object() && block.contains(type) ? block[type] : block;
  own = with_yarn(own, yarn);
  return {{name, block}};
}

inline Json& text_model_in(Json& root, const Options& options) {
  namespace hf = fr::detail::hf;
  const hf::Json unordered = root;
  hf::Reading reading;
  const std::string path =
      hf::find_text_model({reading, &unordered, ""}, options.like).value().config.object.path();
  std::string pointer = path.empty() ? "" : "/" + path;
  std::replace(pointer.begin(), pointer.end(), '.', '/');
  return root[Json::json_pointer(pointer)];
}

/// The keys to change in the input's config. They are tried on it first.
inline Json settings_for_config(const Input& input, const std::string& type, const Options& options,
                                const fr::Yarn& yarn, fr::LayerRope wanted) {
  Json root = *fr::detail::hf::parse(input.config);
  Json& config = text_model_in(root, options);
  Json keys = keys_for(config, type, yarn);
  keys["max_position_embeddings"] = options.length;
  config.update(keys);

  fr::Yarn extended =
      std::holds_alternative<fr::Yarn>(wanted.scaling) ? std::get<fr::Yarn>(wanted.scaling) : yarn;
  extended.factor = yarn.factor;
  extended.trained_length = yarn.trained_length;
  wanted.scaling = extended;
  const auto model = read_config(root.dump(), options);
  const auto loaded = model ? model->plan(type, options.length) : model.error();
  if (!loaded || *loaded != value_of(wanted.plan())) {
    throw std::runtime_error("this config cannot take YaRN by changing its scaling block alone" +
                             (loaded ? "" : std::string(": ") + loaded.error().message()));
  }
  return keys;
}

inline Report recommend(const Input& input, const Options& options) {
  if (options.length == 0) throw std::runtime_error("give the length that you need, with --length");
  const std::string type = main_type(input, options);
  const Index advertised = value_of(input.model.settings(type)).context_length;
  if (options.length <= advertised && options.trained_length == 0) {
    const std::string reason =
        "The model is already set up for " + digits(advertised) + " positions: change nothing.";
    return {reason + "\n", {{"settings", Json::object()}, {"reasons", {reason}}}};
  }
  const fr::LayerRope settings = settings_of(input, type, options);
  if (!options.path.empty() && settings.trained_length == 0)
    throw std::runtime_error("the trained length is not known: give --trained-length");
  if (!std::holds_alternative<fr::Unscaled>(settings.scaling) &&
      !std::holds_alternative<fr::Yarn>(settings.scaling)) {
    throw std::runtime_error(
        "only a model that is unscaled or uses YaRN can be extended; other scaling is part of the "
        "weights");
  }

  const auto progress = [](double base) { std::fprintf(stderr, "trying bases from %g\n", base); };
  const auto advice = value_of(
      fr::analysis::recommend(settings.spec, settings.trained_length, options.length, progress));
  const auto* const yarn = std::get_if<fr::Yarn>(&advice.scaling);
  Json keys{{"max_position_embeddings", options.length}};
  if (input.config.empty()) keys["rope_theta"] = advice.spec.base;
  if (yarn != nullptr)
    keys.update(input.config.empty() ? keys_for(Json::object(), type, *yarn)
                                     : settings_for_config(input, type, options, *yarn, settings));

  std::string text;
  for (const std::string& reason : advice.reasons) text += reason + "\n";
  text += "\nSet these keys in config.json, beside the text model's other settings:\n" +
          keys.dump(2) + "\n";
  return {text, {{"settings", keys}, {"reasons", advice.reasons}}};
}

}  // namespace inspect
