#pragma once

// Plans from a Hugging Face config.json, or from Meta's or Mistral's params.json. Needs
// nlohmann/json 3.9 or later.

#include <optional>
#include <string>
#include <string_view>

#include "fastrope/fastrope.hpp"
#include "fastrope/model/diffusers/reader.hpp"
#include "fastrope/model/hf/prompt_layouts.hpp"
#include "fastrope/model/hf/towers.hpp"
#include "fastrope/model/like.hpp"
#include "fastrope/model/model_rope.hpp"
#include "fastrope/model/permute.hpp"

namespace fastrope {
namespace detail::hf {

inline Result<ModelRope> read(std::string_view json_text, const std::string& like,
                              std::optional<Pairing> pairing) {
  const Result<Json> json = parse(json_text);
  if (!json) return json.error();
  if (!json->is_object()) return Error(Code::bad_model, "the config must be a JSON object");
  if (diffusers::is_its_config(*json, like)) return diffusers::read(*json, like, pairing);
  Result<ModelRope> model = read_with_towers(*json, like, pairing);
  if (model) model->place_by(read_placement(*json, like));
  return model;
}

}  // namespace detail::hf

/// Reads a model's RoPE from the text of its `config.json` or `params.json`. Of a multimodal model
/// this gives the text layers, and `ModelRope::tower` the rest. A tower's own config is read too.
///
/// Nothing is guessed: an unknown model type or scaling type, a RoPE key that is not understood
/// and keys that contradict each other are errors that name the key.
///
/// @param pairing  That of the weights as the engine holds them, in place of the model type's.
///                 The towers in the config keep theirs.
inline Result<ModelRope> read_hf_config(std::string_view json_text,
                                        std::optional<Pairing> pairing = std::nullopt) {
  return detail::hf::read(json_text, "", pairing);
}

/// The same, but an unknown model type is read by the rules and the defaults of the type that
/// `like` names. A known type keeps its own.
inline Result<ModelRope> read_hf_config(std::string_view json_text, const Like& like,
                                        std::optional<Pairing> pairing = std::nullopt) {
  if (!detail::hf::is_known(like.name) && !detail::diffusers::is_known(like.name)) {
    return Error(Code::bad_model,
                 "Like names \"" + detail::excerpt(like.name) + "\", which is no known model type");
  }
  return detail::hf::read(json_text, like.name, pairing);
}

}  // namespace fastrope
