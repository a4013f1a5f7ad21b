#pragma once

// Reads a whole config: its main model, and the towers beside that.

#include <optional>
#include <string>
#include <utility>

#include "fastrope/model/hf/text_model.hpp"

namespace fastrope::detail::hf {

/// Where a config keeps its towers: under these names, followed by "_config".
inline constexpr const char* tower_names[] = {"audio",   "audio_encoder", "audio_video", "codec",
                                              "encoder", "tracker",       "video",       "vision"};

inline Result<ModelRope> read_found(Reading& reading, const std::optional<TextModel>& found,
                                    std::optional<Pairing> pairing) {
  if (!found || reading.error) return *reading.error;
  ModelRope model = read_model(reading, found->config, pairing);
  if (!reading.error) check_outer_keys(*found, model, pairing);
  if (reading.error) return *reading.error;
  return model;
}

/// A tower has a reading of its own, so that its faults do not keep the main model from loading.
inline Result<ModelRope> read_tower(const Holder& holder, const std::string& name) {
  const Value held = holder.config[name + "_config"];
  Reading reading;
  const Value config(reading, &held.json(), held.path());
  std::string type = config["model_type"].word().value_or("");
  const HeldTower* usual = find_held_tower(holder.type, name);
  // Older files give a tower the type of the model that it was made for.
  if (usual == nullptr || (usual->may_be_other && !type.empty()))
    usual = find_held_tower(type, name);
  if (usual != nullptr) type = usual->type;

  const bool is_read = find_model_type(type) != nullptr ||
                       find_named(tower_wrappers, type) != nullptr ||
                       find_named(refused_types, type) != nullptr;
  if (!is_read) {
    return Error(Code::bad_model,
                 config.path() + (type.empty() ? " has no model_type"
                                               : " is a \"" + excerpt(type) +
                                                     "\", for which no RoPE is known"));
  }
  return read_found(reading, TextModelFinder(config, "", type).find(), std::nullopt);
}

/// `like` names a known type, or is empty.
inline Result<ModelRope> read_with_towers(const Json& json, const std::string& like,
                                          std::optional<Pairing> pairing) {
  Reading reading;
  const std::optional<TextModel> found = find_text_model({reading, &json, ""}, like);
  Result<ModelRope> model = read_found(reading, found, pairing);
  if (!found || !model) return model;
  for (const std::string name : tower_names) {
    for (const Holder& holder : found->holders) {
      const Value held = holder.config[name + "_config"];
      if (!held.is_object() || held.path() == holder.inner_path) continue;
      model->set_tower(name, read_tower(holder, name));
      break;
    }
  }
  return model;
}

}  // namespace fastrope::detail::hf
