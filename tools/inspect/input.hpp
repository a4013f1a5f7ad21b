#pragma once

// The configuration under inspection: a config.json, a model folder, a GGUF file or plain flags.

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <memory>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

#include <fastrope/analysis.hpp>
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
using fr::detail::least_frequency;
using fr::detail::text;
using Json = nlohmann::ordered_json;

constexpr const char* unknown_trained_length =
    "the trained length is not known: give --trained-length";

struct Options {
  std::string path;
  std::string other_path;
  std::string tower;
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
  /// The source, unless flags are: the text of a config, or a GGUF file.
  std::string config{};
  std::shared_ptr<const fr::GgufLookup> gguf{};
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

inline fr::Result<fr::ModelRope> read_gguf(const fr::GgufLookup& file, const Options& options) {
  return options.like.empty() ? fr::read_gguf(file) : fr::read_gguf(file, fr::Like{options.like});
}

/// A reader's error may name its argument `Like`, which is an option here.
inline fr::ModelRope model_of(fr::Result<fr::ModelRope> model) {
  if (model) return *std::move(model);
  const std::string message = model.error().message();
  throw std::runtime_error(message +
                           (message.find("Like") != std::string::npos ? " (--like)" : ""));
}

inline Input read_file(std::filesystem::path path, const Options& options) {
  if (std::filesystem::is_directory(path)) {
    const bool has_only_params = !exists(path / "config.json") && exists(path / "params.json");
    path /= has_only_params ? "params.json" : "config.json";
  }
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot open " + path.string());
  // One byte over the reader's limit is enough for it to refuse.
  std::string text((std::size_t{16} << 20) + 1, '\0');
  text.resize(static_cast<std::size_t>(
      file.read(text.data(), static_cast<std::streamsize>(text.size())).gcount()));

  const std::filesystem::path whole = std::filesystem::absolute(path).lexically_normal();
  const bool has_usual_name = path.filename() == "config.json" || path.filename() == "params.json";
  const std::string name =
      (has_usual_name ? whole.parent_path().filename() : whole.stem()).string();
  if (text.compare(0, 4, "GGUF") != 0) return {name, model_of(read_config(text, options)), text};
  if (options.pairing && options.other_path.empty())
    throw std::runtime_error(
        "a GGUF file's pairing follows from its architecture: leave out --pairing");
#ifdef FASTROPE_HAS_GGML
  ggml_log_set([](ggml_log_level /*level*/, const char* /*text*/, void* /*data*/) {}, nullptr);
  const auto gguf = std::make_shared<const GgufFile>(path.string());
  return {name, model_of(read_gguf(*gguf, options)), "", gguf};
#else
  throw std::runtime_error(
      "this program was built without ggml, which it needs to read GGUF files");
#endif
}

inline Input read_input(const std::string& path, const Options& options) {
  if (path.empty()) return input_from_flags(options);
  Input input = read_file(path, options);
  if (!options.tower.empty()) input.model = value_of(input.model.tower(options.tower));
  return input;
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
  if (!options.layer_type.empty()) return {options.layer_type};
  return input.model.plan_types();
}

/// Such layers attend within a window, so a longer context shows them no new distance.
inline bool is_local(const std::string& layer_type) {
  return layer_type == fr::detail::sliding_attention || layer_type == fr::detail::chunked_attention;
}

/// A tower's or a diffusion model's, whose positions do not count tokens.
inline bool is_on_grid(const fr::LayerRope& settings) {
  return settings.patches || std::holds_alternative<fr::Axial>(settings.scaling) ||
         std::holds_alternative<fr::Mixed>(settings.scaling);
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

/// "0-4, 6, 8-9".
inline std::string ranges(const std::set<Index>& numbers) {
  std::string text;
  for (const Index number : numbers) {
    if (numbers.count(number - 1) == 0) {
      text += (text.empty() ? "" : ", ") + digits(number);
    } else if (numbers.count(number + 1) == 0) {
      text += "-" + digits(number);
    }
  }
  return text;
}

/// Text from a file, as one printable line.
inline std::string printable(const std::string& text) { return fr::detail::excerpt(text, 100); }

}  // namespace inspect
