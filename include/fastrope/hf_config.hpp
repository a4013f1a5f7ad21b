#pragma once

// Plans from a Hugging Face config.json. Needs nlohmann/json 3.9 or later.

#include <optional>
#include <string>
#include <string_view>

#include "fastrope/fastrope.hpp"
#include "fastrope/model/hf/model_types.hpp"
#include "fastrope/model/hf/reader.hpp"
#include "fastrope/model/model_rope.hpp"
#include "fastrope/model/permute.hpp"

namespace fastrope {
namespace detail::hf {

/// A type with no defaults, so that the config has to state everything.
inline ModelType unknown_type(const Value& config, Pairing pairing) {
  ModelType type{"", pairing, 0, 0};
  type.partial(1);
  if (config["qk_rope_head_dim"]) {
    config["qk_nope_head_dim"].required();
    type.mla(2);
  }
  return type;
}

}  // namespace detail::hf

/// Reads the RoPE of a model's text layers from the text of its `config.json`.
///
/// Nothing is guessed: an unknown model type or scaling type, a RoPE key that is not understood
/// and keys that contradict each other are errors that name the key.
///
/// @param pairing  That of the weights as the engine holds them. It replaces a known model type's,
///                 and lets an unknown one be read by the common rules.
inline Result<ModelRope> read_hf_config(std::string_view json_text,
                                        std::optional<Pairing> pairing = std::nullopt) {
  namespace hf = detail::hf;
  const Result<hf::Json> json = hf::parse(json_text);
  if (!json) return json.error();
  if (!json->is_object()) return Error(Code::bad_model, "the config must be a JSON object");

  hf::Reading reading;
  const hf::Value root(reading, &*json, "");
  const hf::Value config = root["text_config"] ? root["text_config"] : root;
  const hf::Value name = config["model_type"] ? config["model_type"] : root["model_type"];
  const hf::ModelType* const known = hf::find_model_type(name.word().value_or(""));
  if (known == nullptr && !pairing) {
    name.refuse((name ? "\"" + detail::excerpt(name.word().value_or("")) + "\" is not supported"
                      : "is missing") +
                ": pass the pairing to read it by the common rules");
  }
  if (reading.error) return *reading.error;

  const hf::ModelType type = known != nullptr ? *known : hf::unknown_type(config, *pairing);
  const hf::Json defaults =
      type.default_block.empty() ? hf::Json() : *hf::parse(type.default_block);
  ModelRope model =
      hf::Reader(config, type, {reading, &defaults, "the default rope_parameters"}, pairing).read();
  if (reading.error) return *reading.error;
  return model;
}

}  // namespace fastrope
