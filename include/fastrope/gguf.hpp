#pragma once

// Plans from a GGUF file's keys, as llama.cpp reads them. Needs only the standard library.

#include <algorithm>
#include <iterator>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "fastrope/fastrope.hpp"
#include "fastrope/model/gguf/layers.hpp"
#include "fastrope/model/gguf/lookup.hpp"
#include "fastrope/model/gguf/settings.hpp"
#include "fastrope/model/model_rope.hpp"
#include "fastrope/model/permute.hpp"

namespace fastrope {

/// Reads a model's RoPE through the engine's own GGUF reader. The pairing follows from the
/// architecture, and may differ from that of the same model's Hugging Face weights. An unknown
/// architecture is an error.
inline Result<ModelRope> read_gguf(const GgufLookup& file) {
  namespace gguf = detail::gguf;
  const std::optional<std::string> name = file.text("general.architecture");
  if (!name) return Error(Code::bad_model, "general.architecture is missing");
  const auto* const architecture =
      std::find_if(std::begin(gguf::architectures), std::end(gguf::architectures),
                   [&](const gguf::Architecture& entry) { return entry.name == *name; });
  if (architecture == std::end(gguf::architectures) || architecture->has(gguf::irregular)) {
    return Error(Code::bad_model,
                 "general.architecture \"" + detail::excerpt(*name) + "\" is not supported");
  }

  gguf::Keys keys(file, *name + ".");
  const std::string full(detail::full_attention);
  const std::string sliding(detail::sliding_attention);
  ModelRope::Types types{{full, std::nullopt}, {"linear_attention", std::nullopt}};
  if (gguf::has_rope(keys, *architecture)) {
    const bool slides = gguf::has_sliding_layers(keys, *architecture);
    if (!slides || !architecture->has(gguf::full_layers_still))
      types[full] = gguf::SettingsReader(keys, *architecture, false).read();
    types[sliding] = gguf::SettingsReader(keys, *architecture, slides).read();
  }
  std::vector<Layer> layers = gguf::read_layers(keys, *architecture);
  for (Layer& layer : layers) layer.rotates = layer.rotates && types[layer.type];
  if (keys.error()) return *keys.error();
  return ModelRope(std::move(types), std::move(layers));
}

}  // namespace fastrope
