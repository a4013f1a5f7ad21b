#pragma once

// Finds the text model in a config, and the rules to read it by.

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "fastrope/model/hf/model_types.hpp"
#include "fastrope/model/hf/own_code_types.hpp"
#include "fastrope/model/hf/reader.hpp"
#include "fastrope/model/hf/tower_types.hpp"
#include "fastrope/model/hf/wrappers.hpp"

namespace fastrope::detail::hf {

template <class Table, class Matches>
auto find_row(const Table& table, const Matches& matches) -> decltype(&table[0]) {
  for (const auto& row : table) {
    if (matches(row.name)) return &row;
  }
  return nullptr;
}

template <class Table>
auto find_named(const Table& table, std::string_view name) {
  return find_row(table, [&](std::string_view own) { return own == name; });
}

inline const ModelType* find_model_type(std::string_view name) {
  const ModelType* recorded = find_named(model_types, name);
  if (recorded == nullptr) recorded = find_named(tower_types, name);
  return recorded != nullptr ? recorded : find_named(own_code_types, name);
}

inline const Wrapper* find_wrapper(std::string_view name) {
  const Wrapper* recorded = find_named(wrappers, name);
  if (recorded == nullptr) recorded = find_named(tower_wrappers, name);
  return recorded != nullptr ? recorded : find_named(own_code_wrappers, name);
}

inline bool is_known(std::string_view name) {
  return find_model_type(name) != nullptr || find_wrapper(name) != nullptr;
}

/// "minicpm3" for MiniCPM3ForCausalLM; empty if there is no such type.
inline std::string type_by_class(const Value& config) {
  const auto plain = [](std::string_view name) {
    std::string letters;
    for (const char c : name) {
      if (c != '_') letters += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    }
    return letters;
  };
  const std::vector<Value> classes = config["architectures"].list();
  const std::string wanted = classes.empty() ? "" : plain(classes[0].word().value_or(""));
  const auto matches = [&](std::string_view name) { return plain(name) + "forcausallm" == wanted; };
  const ModelType* type = find_row(model_types, matches);
  if (type == nullptr) type = find_row(own_code_types, matches);
  return std::string(type != nullptr ? type->name : "");
}

/// Empty if the config does not say.
inline std::string stated_type(const Value& config) {
  std::string name = config["model_type"].word().value_or("");
  if ((name.empty() || name == "transformer") && config["n_heads"] && config["n_layers"])
    return "params.json";
  // In older files, a vision tower's config has the type of the whole model.
  const HeldTower* const tower = find_held_tower(name, "vision");
  if (tower != nullptr &&
      (config["depth"] || config["patch_size"] || config["spatial_patch_size"]) &&
      !config["vision_config"] && !config["text_config"] && !config["vocab_size"]) {
    return std::string(tower->type);
  }
  return name;
}

/// The member that holds the text model, if there is one.
inline Value nested_config(const Value& config) {
  const bool has_own_layers = config["num_attention_heads"] || config["n_heads"];
  const bool is_text_model = has_own_layers && find_model_type(stated_type(config)) != nullptr;
  for (const std::string_view key :
       {"text_config", "thinker_config", "llm_config", "llm_cfg", "language_config", "vlm_config",
        "decoder_config", "decoder"}) {
    Value nested = config[std::string(key)];
    if (!nested || (key == "decoder" && !nested.is_object())) continue;
    const bool is_empty = nested.keys().empty();
    if (!(is_text_model && key != "text_config") && !(has_own_layers && is_empty)) return nested;
  }
  return config.absent("text_config");
}

/// A config on the way to the text model, which may hold towers.
struct Holder {
  Value config;
  std::string type;
  std::string inner_path;  // That of the next.
};

struct TextModel {
  Config config;
  std::vector<Value> outer;  // The configs around it, whose RoPE keys may be meant for it.
  std::vector<Holder> holders;
};

/// Walks from the root of a config to its text model, keeping track of the type.
class TextModelFinder {
 public:
  /// `like` names a known type, or is empty. `root_type` overrules the one that `root` states.
  TextModelFinder(const Value& root, std::string like, std::string root_type = "")
      : config_(root),
        name_key_(root["model_type"]),
        like_(std::move(like)),
        name_(std::move(root_type)) {}

  /// Nothing if the type is not known, which is then reported.
  std::optional<TextModel> find() && {
    while (descend()) {
    }
    while (const Wrapper* const inner = find_wrapper(name_)) unwrap(*inner, false);
    // Without MLA, the layers of DeepSeek's vision models are those of its first release.
    if (name_ == "deepseek_v2" && config_["use_mla"].equals(false)) name_ = "deepseek";

    const ModelType* const known = find_model_type(name_);
    if (known == nullptr) {
      const std::string stated = excerpt(name_key_.word().value_or(""));
      name_key_.refuse((name_key_ ? "\"" + stated + "\" is not supported" : "is missing") +
                       ": if the model behaves like a known type, name that one with Like");
      return std::nullopt;
    }
    return TextModel{{config_, with_defaults(*known)}, std::move(outer_), std::move(holders_)};
  }

 private:
  /// Takes the type of `config_`, and moves to the config inside it if there is one.
  bool descend() {
    take_stated_type();
    const Wrapper* const wrapper = find_wrapper(name_);
    const bool has_key = wrapper != nullptr && wrapper->key != nullptr;
    const Value nested = has_key ? config_[wrapper->key] : nested_config(config_);
    holders_.push_back({config_, name_, nested.path()});
    if (wrapper != nullptr) unwrap(*wrapper, static_cast<bool>(nested));
    if (!nested) return false;
    if (wrapper == nullptr || !wrapper->has(Wrapper::has_own_rope)) outer_.push_back(config_);
    if (!is_known(name_)) {
      name_.clear();
      name_key_ = nested["model_type"];
    }
    config_ = nested;
    return true;
  }

  void take_stated_type() {
    std::string own = holders_.empty() && !name_.empty() ? name_ : stated_type(config_);
    if (own.empty() && name_.empty()) own = type_by_class(config_);
    if (const RefusedType* const refused = find_named(refused_types, own))
      config_["model_type"].refuse(own + " " + std::string(refused->reason));
    // The caller's word for a wrapper also covers an unknown type inside it.
    const bool is_overruled = wrapper_ != nullptr && (wrapper_->has(Wrapper::fixes_type) ||
                                                      (wrapper_->name == like_ && !is_known(own)));
    if (!own.empty() && !is_overruled) {
      name_ = own;
      name_key_ = config_["model_type"];
    }
    if (!is_known(name_) && !like_.empty()) name_ = like_;
  }

  void unwrap(const Wrapper& wrapper, bool has_inner_config) {
    wrapper_ = &wrapper;
    name_ = wrapper.text_type;
    takes_defaults_ = !has_inner_config || wrapper.has(Wrapper::keeps_defaults);
  }

  ModelType with_defaults(ModelType type) const {
    // Only Llama 1 and 2 have this key and no base. Mistral's code has changed its default.
    if (type.own_keys == OwnKeys::params && config_["multiple_of"] && !config_["use_scaled_rope"])
      type.base = 10000;
    if (!takes_defaults_) return type;
    if (wrapper_->base > 0) type.base = wrapper_->base;
    if (wrapper_->registers > 0) type.patches.usual = wrapper_->registers;
    const Sizes& own = wrapper_->sizes;
    Sizes& sizes = type.sizes;
    if (own.width > 0) sizes = {own.width, own.heads, own.layers, sizes.length, sizes.head_dim};
    if (own.length > 0) sizes.length = own.length;
    if (own.head_dim > 0 && !type.is_mla) sizes.head_dim = own.head_dim;
    return type;
  }

  Value config_;
  Value name_key_;
  std::string like_;
  std::string name_;
  std::vector<Value> outer_;
  std::vector<Holder> holders_;
  const Wrapper* wrapper_ = nullptr;  // The innermost.
  bool takes_defaults_ = false;
};

inline std::optional<TextModel> find_text_model(const Value& root, const std::string& like) {
  return TextModelFinder(root, like).find();
}

inline bool rotate_alike(const ModelRope& a, const ModelRope& b) {
  const auto same_layer = [](const Layer& x, const Layer& y) {
    return x.type == y.type && x.rotates == y.rotates;
  };
  const std::vector<std::string> types = a.rotating_types();
  return std::equal(a.layers().begin(), a.layers().end(), b.layers().begin(), b.layers().end(),
                    same_layer) &&
         types == b.rotating_types() &&
         std::all_of(types.begin(), types.end(), [&](const std::string& type) {
           return alike(*a.settings(type), *b.settings(type));
         });
}

/// Older files repeat their block outside. That copy asks for nothing by naming no scaling.
inline void lay_over(Json& inner, const Json& outer) {
  if (!outer.is_object()) {
    inner = outer;
    return;
  }
  if (!inner.is_object()) inner = Json::object();
  for (const auto& [key, value] : outer.items()) {
    if (!(value == "default" || value == "mrope")) inner[key] = value;
  }
}

/// transformers ignores RoPE keys beside the text model's config, and other engines apply them.
/// They pass only if that makes no difference to `model`.
inline void check_outer_keys(const TextModel& text_model, const ModelRope& model,
                             std::optional<Pairing> pairing) {
  const Config& config = text_model.config;
  for (const Value& outer : text_model.outer) {
    std::vector<std::string> keys;
    for (const std::string& key : outer.keys()) {
      if (may_change_rope(key, outer.json()[key]) && outer[key] &&
          !config.object[key].equals(outer[key].json())) {
        keys.push_back(key);
      }
    }
    if (keys.empty()) continue;
    Json merged = config.object.json();
    for (const std::string& key : keys) lay_over(merged[key], outer[key].json());
    Reading again;
    const ModelRope other = read_model(again, {{again, &merged, ""}, config.type}, pairing);
    if (again.error || !rotate_alike(model, other)) {
      outer[keys.front()].refuse("is outside " + config.object.path() +
                                 ", and may be meant for it: move it there, or remove it");
    }
  }
}

}  // namespace fastrope::detail::hf
