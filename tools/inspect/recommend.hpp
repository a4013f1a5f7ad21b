#pragma once

// `recommend`: the keys of a config.json for another length.

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

#include <fastrope/analysis.hpp>

#include "extend.hpp"
#include "input.hpp"

namespace inspect {

/// The config's keys for an extension, in the spelling that it already uses.
inline Json keys_for(const Json& config, const std::string& type, const Extension& extension,
                     Index length) {
  Json keys{{"max_position_embeddings", length}};
  if (extension.keys.is_null()) return keys;
  const char* const name =
      config.value("rope_parameters", Json()).is_object() ? "rope_parameters" : "rope_scaling";
  Json block = config.value(name, Json());
  Json& own = block.is_object() && block.contains(type) ? block[type] : block;
  if (!own.is_object()) own = Json::object();
  own.update(extension.keys);
  // Code that ships with a model may know only the older name.
  if (own.contains("type")) own["type"] = own["rope_type"];
  keys[name] = block;
  if (const auto* const lists = std::get_if<fr::LongRope>(&extension.scaling);
      lists != nullptr && !own.contains("original_max_position_embeddings"))
    keys["original_max_position_embeddings"] = lists->trained_length;
  return keys;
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

/// The keys to change in the input's config, if it then reads back as the extension.
inline fr::Result<Json> tried_keys(const Input& input, const std::string& type,
                                   const Options& options, const Extension& extension) {
  if (input.config.empty()) return keys_for(Json::object(), type, extension, options.length);
  Json root = *fr::detail::hf::parse(input.config);
  Json& config = text_model_in(root, options);
  const Json keys = keys_for(config, type, extension, options.length);
  config.update(keys);

  fr::LayerRope wanted = value_of(input.model.settings(type));
  wanted.scaling = extension.scaling;
  const auto model = read_config(root.dump(), options);
  const auto loaded = model ? model->plan(type, options.length) : model.error();
  if (loaded && *loaded == value_of(wanted.plan(options.length))) return keys;
  return fr::Error(fr::Code::bad_model,
                   "this config cannot be extended by changing its scaling block alone" +
                       (loaded ? "" : std::string(": ") + loaded.error().message()));
}

inline Report advice(const std::vector<std::string>& reasons, const Json& keys = Json::object()) {
  std::string text;
  for (const std::string& reason : reasons) text += reason + "\n";
  if (!keys.empty()) {
    text += "\nSet these keys in config.json, beside the text model's other settings:\n" +
            keys.dump(2) + "\n";
  }
  return {text, {{"settings", keys}, {"reasons", reasons}}};
}

inline Report recommend_base(const fr::Spec& spec, Index length) {
  const auto progress = [](double base) { std::fprintf(stderr, "trying bases from %g\n", base); };
  const auto found = value_of(fr::analysis::recommend(spec, 0, length, progress));
  return advice(found.reasons,
                {{"max_position_embeddings", length}, {"rope_theta", found.spec.base}});
}

/// The settings, with the length that their scaling is known to work at as `context_length`.
inline fr::LayerRope as_trained(fr::LayerRope settings, Index trained_length) {
  if (trained_length == 0) return settings;
  settings.trained_length = trained_length;
  double factor = 1;
  if (const auto* const linear = std::get_if<fr::Linear>(&settings.scaling)) {
    factor = std::min<double>(linear->factor, fr::analysis::max_length);
  } else if (const auto* const llama = std::get_if<fr::Llama3>(&settings.scaling)) {
    if (settings.context_length > 0) return settings;
    factor = std::min<double>(llama->factor, fr::analysis::max_length);
  } else if (std::holds_alternative<fr::LongRope>(settings.scaling)) {
    return settings;
  }
  settings.context_length = static_cast<Index>(static_cast<double>(trained_length) * factor);
  return settings;
}

inline Report recommend(const Input& input, const Options& options) {
  if (options.length == 0) throw std::runtime_error("give the length that you need, with --length");
  const std::string type = main_type(input, options);
  fr::LayerRope settings = as_trained(value_of(input.model.settings(type)), options.trained_length);
  value_of(settings.plan(options.length));
  if (options.length <= settings.context_length && options.trained_length == 0) {
    return advice({"The model is already set up for " + digits(settings.context_length) +
                   " positions: change nothing."});
  }
  if (settings.trained_length == 0) {
    if (options.path.empty()) return recommend_base(settings.spec, options.length);
    throw std::runtime_error("the trained length is not known: give --trained-length");
  }
  if (std::holds_alternative<fr::DynamicNtk>(settings.scaling)) {
    return advice(
        {"Dynamic NTK scaling follows the sequence's length by itself: change nothing, since the "
         "length in the file is where it starts."});
  }

  Extension extension =
      is_local(type) && options.layer_type.empty()
          ? Extension{settings.scaling,
                      {"Only layers that attend within a window have RoPE, so the scaling stays."}}
          : std::visit(Extend{settings, options.length}, settings.scaling);
  fr::Result<Json> keys = tried_keys(input, type, options, extension);
  if (!keys && std::holds_alternative<fr::Unscaled>(settings.scaling)) {
    // Phi-3 takes no scaling but LongRoPE.
    const auto pairs = static_cast<std::size_t>(value_of(settings.plan()).pairs());
    const std::vector<double> ones(pairs, 1);
    extension =
        Extend{settings, options.length}(fr::LongRope{1, settings.trained_length, ones, ones});
    if (const fr::Result<Json> lists = tried_keys(input, type, options, extension)) keys = lists;
  }
  return advice(extension.reasons, value_of(keys));
}

}  // namespace inspect
