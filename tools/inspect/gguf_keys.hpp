#pragma once

// An extension as the keys of a GGUF file, which llama.cpp can override as it loads one.

#include <cmath>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "extend.hpp"
#include "input.hpp"

namespace inspect {

class Overridden final : public fr::GgufLookup {
 public:
  Overridden(const fr::GgufLookup& file, const Json& keys) : file_(file), keys_(keys) {}

  std::vector<std::string> key_names() const override { return file_.key_names(); }
  Index tensor_count() const override { return file_.tensor_count(); }
  std::vector<float> tensor(const std::string& name) const override { return file_.tensor(name); }

  std::optional<std::string> text(const std::string& key) const override {
    if (!keys_.contains(key)) return file_.text(key);
    return keys_[key].is_string() ? std::optional(keys_[key].get<std::string>()) : std::nullopt;
  }

  std::vector<double> numbers(const std::string& key) const override {
    if (!keys_.contains(key)) return file_.numbers(key);
    return keys_[key].is_number() ? std::vector{keys_[key].get<double>()} : std::vector<double>{};
  }

 private:
  const fr::GgufLookup& file_;
  const Json& keys_;
};

class GgufKeys {
 public:
  GgufKeys(const fr::GgufLookup& file, const fr::LayerRope& settings, const Options& options)
      : file_(file),
        prefix_(file.text("general.architecture").value_or("") + "."),
        settings_(settings),
        options_(options) {}

  bool has_lists() const { return std::holds_alternative<fr::LongRope>(settings_.scaling); }

  /// Nothing if it would take other tensors.
  std::optional<Json> keys_for(const Extension& extension) const {
    Json keys{{prefix_ + "context_length", options_.length}};
    if (extension.base_ratio != 1) {
      const std::vector<double> stated = file_.numbers(prefix_ + "rope.freq_base");
      keys[prefix_ + "rope.freq_base"] =
          std::round((stated.empty() ? settings_.spec.base : stated[0]) * extension.base_ratio);
    }
    const std::string scaling = prefix_ + "rope.scaling.";
    // Otherwise the change from the short factors to the long ones would move with the length.
    if (has_lists()) keys[scaling + "original_context_length"] = settings_.trained_length;
    if (!extension.scaling) return keys;
    if (const auto* const linear = std::get_if<fr::Linear>(&*extension.scaling)) {
      keys[scaling + "type"] = "linear";
      keys[scaling + "factor"] = linear->factor;
    } else if (const auto* const yarn = std::get_if<fr::Yarn>(&*extension.scaling)) {
      keys[scaling + "type"] = "yarn";
      keys[scaling + "factor"] = yarn->factor;
      keys[scaling + "original_context_length"] = yarn->trained_length;
    } else {
      return std::nullopt;
    }
    return keys;
  }

  fr::Result<fr::ModelRope> read_with(const Json& keys) const {
    return read_gguf(Overridden(file_, keys), options_);
  }

  static std::string as_argument(const Json& keys) {
    std::string list;
    for (const auto& [key, value] : keys.items()) {
      list += (list.empty() ? "" : ",") + printable(key) + "=" +
              (value.is_string() ? "str:" + value.get<std::string>()
                                 : (value.is_number_float() ? "float:" : "int:") + value.dump());
    }
    return "--override-kv " + list;
  }

 private:
  const fr::GgufLookup& file_;
  std::string prefix_;
  const fr::LayerRope& settings_;
  const Options& options_;
};

}  // namespace inspect
