#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fastrope/plan/spec.hpp"

namespace fastrope {

/// An engine's own GGUF reader. Keys are complete, such as "llama.rope.freq_base". For a model that
/// is split into shards, the keys are those of the first and the tensors those of all.
class GgufLookup {
 public:
  virtual ~GgufLookup() = default;

  /// Every key, in any order.
  virtual std::vector<std::string> key_names() const = 0;

  /// A string value, or nothing if the key is absent or holds something else.
  virtual std::optional<std::string> text(const std::string& key) const = 0;

  /// A number or bool as one value, or an array of them. Empty if absent or something else.
  virtual std::vector<double> numbers(const std::string& key) const = 0;

  /// How many tensors there are in all the files that `tensor` searches.
  virtual Index tensor_count() const = 0;

  /// The values of a small f32 tensor. Empty if there is none of that name.
  virtual std::vector<float> tensor(const std::string& name) const = 0;
};

}  // namespace fastrope
