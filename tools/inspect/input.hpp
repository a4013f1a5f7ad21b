#pragma once

// The configuration under inspection: a config.json, a model folder, a GGUF file or plain flags.

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <fastrope/gguf.hpp>
#include <fastrope/hf_config.hpp>

#include "../../examples/checked.hpp"
#ifdef FASTROPE_HAS_GGML
#include "../../examples/gguf_file.hpp"
#endif

namespace inspect {

namespace fr = fastrope;
using example::value_of;
using fr::Index;
using Json = nlohmann::ordered_json;

struct Options {
  std::string path;
  std::optional<fr::Pairing> pairing;
  std::string like;
  fr::Spec spec;
  std::string scaling = "none";
  double factor = 0;
  Index trained_length = 0;
  Index length = 0;
  std::string layer_type;
  std::string output = ".";
  bool json = false;
};

struct Input {
  std::string name;
  fr::ModelRope model;
  std::string config{};  ///< The text of config.json, if that is the source.
};

/// What a command has to say, for people and for scripts.
struct Report {
  std::string text;
  Json json;
  bool failed = false;
};

inline fr::Scaling scaling_from_flags(const Options& options) {
  if (options.scaling == "linear") return fr::Linear{options.factor};
  if (options.scaling == "ntk") return fr::NtkAware{options.factor};
  if (options.scaling == "dynamic") return fr::DynamicNtk{options.factor, options.trained_length};
  if (options.scaling == "yarn") return fr::Yarn{options.factor, options.trained_length};
  if (options.scaling == "llama3") return fr::Llama3{options.factor, options.trained_length};
  return fr::Unscaled{};
}

inline Input input_from_flags(const Options& options) {
  if (options.spec.head_dim == 0 || !options.pairing)
    throw std::runtime_error("name a model, or give --head-dim and --pairing");
  fr::LayerRope layer{options.spec, scaling_from_flags(options)};
  layer.spec.pairing = *options.pairing;
  layer.trained_length = options.trained_length;
  return {"heads of " + std::to_string(layer.spec.head_dim),
          fr::ModelRope({{"full_attention", layer}}, {})};
}

inline fr::Result<fr::ModelRope> read_config(const std::string& text, const Options& options) {
  return options.like.empty() ? fr::read_hf_config(text, options.pairing)
                              : fr::read_hf_config(text, fr::Like{options.like}, options.pairing);
}

inline Input read_input(const Options& options) {
  if (options.path.empty()) return input_from_flags(options);
  std::filesystem::path path = options.path;
  if (std::filesystem::is_directory(path)) path /= "config.json";
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot open " + path.string());
  // One byte over the reader's limit is enough for it to refuse.
  std::string text((std::size_t{16} << 20) + 1, '\0');
  text.resize(static_cast<std::size_t>(
      file.read(text.data(), static_cast<std::streamsize>(text.size())).gcount()));

  const std::filesystem::path whole = std::filesystem::absolute(path);
  const std::string name =
      (path.filename() == "config.json" ? whole.parent_path().filename() : whole.stem()).string();
  if (text.compare(0, 4, "GGUF") != 0) return {name, value_of(read_config(text, options)), text};
  if (options.pairing)
    throw std::runtime_error(
        "a GGUF file's pairing follows from its architecture: leave out --pairing");
#ifdef FASTROPE_HAS_GGML
  ggml_log_set([](ggml_log_level /*level*/, const char* /*text*/, void* /*data*/) {}, nullptr);
  const GgufFile gguf(path.string());
  return {name, value_of(options.like.empty() ? fr::read_gguf(gguf)
                                              : fr::read_gguf(gguf, fr::Like{options.like}))};
#else
  throw std::runtime_error(
      "this program was built without ggml, which it needs to read GGUF files");
#endif
}

/// A layer type's settings, with the lengths that the flags give.
inline fr::LayerRope settings_of(const Input& input, const std::string& layer_type,
                                 const Options& options) {
  fr::LayerRope settings = value_of(input.model.settings(layer_type));
  if (options.trained_length > 0) settings.trained_length = options.trained_length;
  if (options.length > 0) settings.context_length = options.length;
  if (settings.context_length == 0) settings.context_length = settings.trained_length;
  return settings;
}

/// The one asked for, or all that rotate.
inline std::vector<std::string> chosen_types(const Input& input, const Options& options) {
  return options.layer_type.empty() ? input.model.rotating_types()
                                    : std::vector{options.layer_type};
}

/// For commands that take one layer type: the full layers, which carry the long context.
inline std::string main_type(const Input& input, const Options& options) {
  const std::vector<std::string> types = chosen_types(input, options);
  if (types.empty()) throw std::runtime_error("no layer of this model has RoPE");
  return std::find(types.begin(), types.end(), "full_attention") != types.end() ? "full_attention"
                                                                                : types[0];
}

/// The shortest digits that read back as the same number.
template <class Number>
std::string digits(Number value) {
  return Json(value).dump();
}

/// Text from a file, as one printable line.
inline std::string printable(const std::string& text) { return fr::detail::excerpt(text, 100); }

}  // namespace inspect
