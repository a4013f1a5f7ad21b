#pragma once

// Plans from a GGUF file's keys. Needs only the standard library.

#include <optional>

#include "fastrope/fastrope.hpp"
#include "fastrope/model/gguf/lookup.hpp"
#include "fastrope/model/gguf/reader.hpp"
#include "fastrope/model/like.hpp"
#include "fastrope/model/model_rope.hpp"
#include "fastrope/model/permute.hpp"

namespace fastrope {

/// Reads a model's RoPE through the engine's own GGUF reader. The pairing follows from the
/// architecture, and may differ from that of the same model's Hugging Face weights.
///
/// An unknown architecture, an unknown key that may bear on RoPE and a missing shard are errors.
inline Result<ModelRope> read_gguf(const GgufLookup& file) {
  return detail::gguf::read(file, std::nullopt);
}

/// Reads an unknown architecture by the rules of a known one. A known one keeps its own.
inline Result<ModelRope> read_gguf(const GgufLookup& file, const Like& like) {
  return detail::gguf::read(file, like);
}

}  // namespace fastrope
