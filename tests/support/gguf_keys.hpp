#pragma once

#include <utility>

#include <fastrope/gguf.hpp>

#include "support/cases.hpp"

namespace fastrope::test {

/// A GGUF file's keys and tensors, in memory.
class GgufKeys : public GgufLookup {
 public:
  GgufKeys(Json keys, Json tensors) : keys_(std::move(keys)), tensors_(std::move(tensors)) {}

  std::optional<std::string> text(const std::string& key) const override {
    const Json value = keys_.value(key, Json());
    return value.is_string() ? std::optional(value.get<std::string>()) : std::nullopt;
  }

  std::vector<double> numbers(const std::string& key) const override {
    const Json value = keys_.value(key, Json());
    if (value.is_number()) return {value.get<double>()};
    return value.is_array() ? value.get<std::vector<double>>() : std::vector<double>();
  }

  std::vector<float> tensor(const std::string& name) const override {
    return tensors_.value(name, std::vector<float>());
  }

 private:
  Json keys_;
  Json tensors_;
};

}  // namespace fastrope::test
