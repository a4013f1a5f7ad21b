#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <fastrope/gguf.hpp>

#include "support/cases.hpp"

namespace fastrope::test {

/// A GGUF file's keys and tensors, in memory.
class GgufKeys : public GgufLookup {
 public:
  explicit GgufKeys(Json keys, Json tensors = Json::object())
      : keys_(std::move(keys)), tensors_(std::move(tensors)) {}

  std::vector<std::string> key_names() const override {
    std::vector<std::string> names;
    for (const auto& item : keys_.items()) names.push_back(item.key());
    return names;
  }

  std::optional<std::string> text(const std::string& key) const override {
    const Json& value = at(key);
    return value.is_string() ? std::optional(value.get<std::string>()) : std::nullopt;
  }

  std::vector<double> numbers(const std::string& key) const override {
    const Json& value = at(key);
    std::vector<double> values;
    for (const Json& element : value) {  // A scalar is its own only element.
      if (element.is_boolean()) values.push_back(element.get<bool>() ? 1 : 0);
      if (element.is_number()) values.push_back(element.get<double>());
    }
    return values;
  }

  Index tensor_count() const override { return static_cast<Index>(tensors_.size()); }

  std::vector<float> tensor(const std::string& name) const override {
    return tensors_.value(name, std::vector<float>());
  }

 private:
  const Json& at(const std::string& key) const {
    static const Json absent;
    const auto found = keys_.find(key);
    return found == keys_.end() ? absent : *found;
  }

  Json keys_;
  Json tensors_;
};

}  // namespace fastrope::test
