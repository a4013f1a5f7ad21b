#pragma once

// A GGUF file's layers and their settings, put together.

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "fastrope/model/gguf/architectures.hpp"
#include "fastrope/model/gguf/geometry.hpp"
#include "fastrope/model/gguf/keys.hpp"
#include "fastrope/model/gguf/layers.hpp"
#include "fastrope/model/gguf/ollama.hpp"
#include "fastrope/model/gguf/scaling.hpp"
#include "fastrope/model/like.hpp"
#include "fastrope/model/model_rope.hpp"

namespace fastrope::detail::gguf {

/// The tensors of frequency factors may be in any shard, and no key tells of them.
inline std::optional<Error> check_shards(const GgufLookup& file) {
  Keys split(file, "split.");
  if (split.count("no") > 0 && !file.text("general.architecture"))
    split.refuse("no", "is not 0: the keys are in the first shard");
  const int total = split.count("count") > 1 ? split.required_count("tensors.count")
                                             : split.count("tensors.count").value_or(0);
  if (const Index seen = file.tensor_count(); seen < total) {
    split.refuse("tensors.count", "is " + text(Index{total}) + ", but the lookup covers " +
                                      text(seen) + " tensors: open every shard");
  }
  return split.error() ? std::optional(*split.error()) : std::nullopt;
}

inline std::optional<LayerRope> read_settings(Keys& keys, const Architecture& architecture,
                                              bool sliding) {
  std::optional<LayerRope> layer = GeometryReader(keys, architecture, sliding).read();
  if (!layer) return layer;
  ScalingReader(keys, architecture, *layer).read(sliding);
  if (const Result<Plan> plan = layer->plan(1); !plan) keys.refuse(plan.error());
  return layer;
}

/// An architecture without sliding layers cannot say which layers these keys are for.
inline void refuse_sliding_settings(Keys& keys) {
  for (const std::string key : {"rope.freq_base", "rope.dimension_count", "attention.key_length"}) {
    const std::optional<double> sliding = keys.number(key + "_swa");
    if (sliding && sliding != keys.number(key))
      keys.refuse(key + "_swa", "is set, but this architecture has one kind of RoPE");
  }
}

inline ModelRope::Types read_types(Keys& keys, const Architecture& architecture,
                                   const LayerReader& layers) {
  keys.refuse_unknown_keys();
  if (architecture.period == 1 || architecture.has(recurrent)) refuse_sliding_settings(keys);
  std::optional<LayerRope> full = read_settings(keys, architecture, false);
  ModelRope::Types types{{std::string(layers.local_type()),
                          layers.slides() ? read_settings(keys, architecture, true) : full}};
  if (architecture.has(compressed)) {
    types.emplace(sparse_attention, full);
    if (full) full->indexer.reset();
    types.emplace(heavily_compressed_attention, full);
  } else if (!architecture.has(only_sliding) || architecture.has(dense_layers_rotate | chunked) ||
             !layers.slides()) {
    types.emplace(full_attention, full);
  }
  return types;
}

inline Result<ModelRope> read_model(const GgufLookup& file, const std::string& prefix,
                                    const Architecture& architecture) {
  Keys keys(file, prefix);
  assume_ollamas_defaults(keys, architecture);
  const LayerReader reader(keys, architecture);
  ModelRope::Types types;
  if (reader.has_rope()) types = read_types(keys, architecture, reader);
  types.emplace(full_attention, std::nullopt);
  types.emplace(linear_attention, std::nullopt);

  std::vector<Layer> layers = reader.read();
  for (Layer& layer : layers) {
    const bool has_settings = types[layer.type].has_value();
    layer.rotates = layer.rotates && has_settings;
    if (layer.rotates || !architecture.has(chunked)) continue;
    layer.query_scale = {keys.number("attention.temperature_scale").value_or(0.1),
                         larger(keys.count("attention.temperature_length").value_or(8192), 1), 1};
  }
  if (keys.error()) return *keys.error();
  return ModelRope(std::move(types), std::move(layers));
}

inline Result<ModelRope> read(const GgufLookup& file, const std::optional<Like>& like) {
  if (auto error = check_shards(file)) return *error;
  const std::optional<std::string> name = file.text("general.architecture");
  if (!name) return Error(Code::bad_model, "general.architecture is missing");
  const Architecture* const stand_in = like ? find_architecture(like->name) : nullptr;
  if (like && stand_in == nullptr) {
    return Error(Code::bad_model,
                 "Like names \"" + excerpt(like->name) + "\", which is not a known architecture");
  }
  const Architecture* const own = find_architecture(*name);
  if (own == nullptr && stand_in == nullptr) {
    return Error(Code::bad_model, "general.architecture \"" + excerpt(*name) +
                                      "\" is not supported; if it rotates like a known "
                                      "architecture, name that one with fastrope::Like");
  }
  return read_model(file, *name + ".", own != nullptr ? *own : *stand_in);
}

}  // namespace fastrope::detail::gguf
