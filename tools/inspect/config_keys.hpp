#pragma once

// An extension as the keys of a config.json or a params.json, in the spelling that the file uses.

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "extend.hpp"
#include "input.hpp"

namespace inspect {

namespace hf = fr::detail::hf;

/// A policy as the keys of a scaling block; null if it has none.
struct BlockKeys {
  const hf::ModelType& type;

  Json operator()(const fr::Unscaled& /*policy*/) const { return {{"rope_type", "default"}}; }
  Json operator()(const fr::Linear& p) const {
    return {{"rope_type", "linear"}, {"factor", p.factor}};
  }
  Json operator()(const fr::Proportional& p) const {
    return {{"rope_type", "proportional"}, {"factor", p.factor}};
  }
  Json operator()(const fr::Llama3& p) const {
    return {{"rope_type", "llama3"},
            {"factor", p.factor},
            {"low_freq_factor", p.low_freq_factor},
            {"high_freq_factor", p.high_freq_factor},
            {"original_max_position_embeddings", p.trained_length}};
  }
  Json operator()(const fr::Yarn& p) const {
    if (type.has(hf::mscale_per_list)) return {};
    return {{"rope_type", "yarn"},
            {"factor", p.factor},
            {"original_max_position_embeddings", p.trained_length}};
  }
  Json operator()(const fr::LongRope& p) const {
    Json keys{{"rope_type", "longrope"},
              {"short_factor", p.short_factors},
              {"long_factor", p.long_factors}};
    const double magnitude = p.attention_factor.value_or(1);
    keys.update(type.has(hf::mscale_per_list)
                    ? Json{{"short_mscale", magnitude},
                           {"long_mscale", p.long_attention_factor.value_or(magnitude)},
                           {"original_max_position_embeddings", p.trained_length}}
                    : Json{{"attention_factor", magnitude}});
    return keys;
  }
  template <class Policy>
  Json operator()(const Policy& /*policy*/) const {
    return {};
  }
};

class ConfigKeys {
 public:
  /// A model that flags describe is spelled as a Llama.
  ConfigKeys(const Input& input, std::string layer_type, const Options& options)
      : model_(input.model),
        layer_type_(std::move(layer_type)),
        options_(options),
        root_(input.config.empty()
                  ? Json{{"model_type", "llama"}, {"rope_theta", options.spec.base}}
                  : Json(*hf::parse(input.config))) {
    const hf::Json unordered = root_;
    hf::Reading reading;
    const hf::Config config =
        hf::find_text_model({reading, &unordered, ""}, options.like).value().config;
    type_ = config.type;
    const std::string& path = config.object.path();
    const auto name_of = [&](const hf::Value& key) {
      return key.path().substr(path.empty() ? 0 : path.size() + 1);
    };
    length_key_ = name_of(hf::stated_length(config));
    base_key_ = name_of(config["rope_theta"]);
    std::string pointer = path.empty() ? "" : "/" + path;
    std::replace(pointer.begin(), pointer.end(), '.', '/');
    text_model_ = Json::json_pointer(pointer);
  }

  const char* file_name() const { return is_params() ? "params.json" : "config.json"; }

  bool takes_no_change() const { return type_.has(hf::never_scaled) && type_.has(hf::fixed_base); }

  /// Llama 4's params.json has no layer types.
  bool rotates_in_chunks() const {
    return is_params() && stated("attention_chunk_size") && stated("nope_layer_interval");
  }

  /// What to know about the code that will read the keys; or empty.
  std::string readers() const {
    if (is_metas()) return "Meta's code takes the length as its max_seq_len argument.";
    if (is_params()) return "These are the keys that vLLM reads from Mistral's files.";
    if (type_.name == "phimoe") return "transformers ignores this type's long factors.";
    if (hf::find_named(hf::own_code_types, type_.name) == nullptr) return "";
    return "This type ships its own code. If you run it with that, check that it reads these keys.";
  }

  /// Nothing if the file has no keys for it.
  std::optional<Json> keys_for(const Extension& extension) const {
    Json keys = Json::object();
    if (!is_metas()) keys[length_key_] = options_.length;
    if (is_params() && stated("max_seq_len")) keys["max_seq_len"] = options_.length;
    if (extension.base_ratio != 1) add_base(extension.base_ratio, keys);
    if (!extension.scaling) return keys;
    const bool is_spelled =
        is_params() ? add_yarn(*extension.scaling, keys) : add_block(*extension.scaling, keys);
    return is_spelled ? std::optional(keys) : std::nullopt;
  }

  fr::Result<fr::ModelRope> read_with(const Json& keys) const {
    Json changed = root_;
    changed[text_model_].update(keys);
    return read_config(changed.dump(), options_);
  }

 private:
  Json value(const std::string& key) const { return root_[text_model_].value(key, Json()); }
  bool stated(const std::string& key) const { return !value(key).is_null(); }
  bool is_params() const { return type_.own_keys == hf::OwnKeys::params; }
  bool is_metas() const {
    return is_params() && (stated("multiple_of") || stated("use_scaled_rope"));
  }
  bool is_per_type() const {
    return type_.has_family() && type_.family.flat_block == hf::Family::refused;
  }

  /// Some files have their block under both names.
  std::vector<const char*> block_names() const {
    std::vector<const char*> names;
    for (const char* name : {"rope_parameters", "rope_scaling"}) {
      if (!value(name).empty()) names.push_back(name);
    }
    return names;
  }

  /// The part of a scaling block that is for the chosen layers.
  Json& own_part(Json& block) const {
    const char* const name = layer_type_ == fr::detail::sliding_attention
                                 ? type_.family.sliding_block
                                 : type_.family.full_block;
    const std::string key = name != nullptr ? name : layer_type_;
    Json& own = block.contains(key) ? block[key] : block;
    if (!own.is_object()) own = Json::object();
    return own;
  }

  void add_base(double ratio, Json& keys) const {
    bool is_in_block = false;
    for (const char* name : block_names()) {
      Json block = value(name);
      Json& base = own_part(block)["rope_theta"];
      if (!base.is_number()) continue;
      base = std::round(base.get<double>() * ratio);
      keys[name] = block;
      is_in_block = true;
    }
    if (value(base_key_).is_number() || !is_in_block) {
      const double base =
          value(base_key_).is_number() ? value(base_key_).get<double>() : type_.base;
      keys[base_key_] = std::round(base * ratio);
    }
  }

  /// Meta's code has no YaRN, and fixes Llama 3's factor.
  bool add_yarn(const fr::Scaling& scaling, Json& keys) const {
    const auto* const yarn = std::get_if<fr::Yarn>(&scaling);
    if (yarn == nullptr || is_metas()) return false;
    keys["yarn"] = value("yarn");
    keys["yarn"].update(Json{{"factor", yarn->factor},
                             {"original_max_position_embeddings", yarn->trained_length},
                             {"beta", yarn->beta_fast},
                             {"alpha", yarn->beta_slow}});
    return true;
  }

  bool add_block(const fr::Scaling& scaling, Json& keys) const {
    const Json policy = std::visit(BlockKeys{type_}, scaling);
    if (policy.is_null() || type_.has(hf::never_scaled) || type_.has(hf::fixed_ntk)) return false;
    const auto add = [&](const char* name, Json block) {
      Json& own = own_part(block);
      own.update(policy);
      // Code that ships with a model may know only the older name. Phi-3-small's refuses the newer.
      const bool has_only_old_name = type_.name == "phi3small";
      if (own.contains("type") || has_only_old_name) own["type"] = own["rope_type"];
      if (has_only_old_name) own.erase("rope_type");
      const auto* const lists = std::get_if<fr::LongRope>(&scaling);
      if (lists != nullptr && !own.contains("original_max_position_embeddings"))
        keys["original_max_position_embeddings"] = lists->trained_length;
      keys[name] = block;
    };
    for (const char* name : block_names()) add(name, value(name));
    if (!block_names().empty()) return true;
    add(is_per_type() || type_.has(hf::ignores_rope_scaling) ? "rope_parameters" : "rope_scaling",
        is_per_type() ? blocks_per_type() : implied_block(layer_type_));
    return true;
  }

  /// What a file without a block leaves to the defaults, and a new block would drop.
  Json implied_block(const std::string& layer_type) const {
    const bool slides = type_.has_family() && layer_type.find("sliding") != std::string::npos;
    Json block = type_.default_block.empty() || slides ? Json{{"rope_type", "default"}}
                                                       : Json::parse(type_.default_block);
    if (type_.default_block.empty() && !is_per_type() && !type_.has(hf::block_drops_defaults) &&
        !type_.has(hf::ignores_rope_scaling))
      return block;
    block["rope_theta"] = value_of(model_.settings(layer_type)).spec.base;
    const double usual = slides ? type_.family.sliding_fraction : type_.fraction;
    if (stated("partial_rotary_factor") || usual < 1) {
      block.emplace("partial_rotary_factor",
                    stated("partial_rotary_factor") ? value("partial_rotary_factor") : Json(usual));
    }
    return block;
  }

  Json blocks_per_type() const {
    Json blocks;
    for (const std::string& name : model_.rotating_types()) blocks[name] = implied_block(name);
    return blocks;
  }

  const fr::ModelRope& model_;
  std::string layer_type_;
  const Options& options_;
  Json root_;
  hf::ModelType type_{};
  Json::json_pointer text_model_;
  std::string length_key_;
  std::string base_key_;
};

}  // namespace inspect
