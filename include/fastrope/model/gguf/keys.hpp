#pragma once

// Checked values from a GGUF file, under any of their spellings.

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "fastrope/model/first_error.hpp"
#include "fastrope/model/gguf/key_names.hpp"
#include "fastrope/model/gguf/lookup.hpp"

namespace fastrope::detail::gguf {

/// The keys under an architecture's prefix. A bad value is reported and then counts as absent.
class Keys {
 public:
  Keys(const GgufLookup& file, std::string prefix)
      : file_(file), prefix_(std::move(prefix)), names_(file.key_names()) {}

  const FirstError& error() const { return error_; }
  void refuse(const std::string& key, const std::string& cause) {
    error_.report(excerpt(prefix_ + spelled(key), 100) + " " + cause);
  }
  void refuse(const Error& cause) { error_.report(excerpt(prefix_) + "rope: " + cause.message()); }

  void refuse_unknown_keys() {
    for (const std::string& name : names_) {
      const bool is_own = name.compare(0, prefix_.size(), prefix_) == 0;
      const std::string key = is_own ? name.substr(prefix_.size()) : name;
      if (!speaks_of_rope(key) || (is_own && is_known(key))) continue;
      error_.report(excerpt(name, 100) + " may bear on RoPE, but is not a key that fastrope " +
                    "knows; if it has no effect, leave it out of key_names()");
    }
  }

  /// Whether any key starts with `start`, under the prefix or not.
  bool any_start_with(const std::string& start) const {
    return std::any_of(names_.begin(), names_.end(), [&](const std::string& name) {
      return name.rfind(start, 0) == 0 || name.rfind(prefix_ + start, 0) == 0;
    });
  }

  /// Gives a key the value that it has if the file is silent.
  void assume(const std::string& key, std::vector<double> values) {
    assumed_[key] = std::move(values);
  }

  std::optional<std::string> word(const std::string& key) {
    if (!file_.numbers(prefix_ + key).empty()) refuse(key, "must be a string");
    return file_.text(prefix_ + key);
  }

  std::vector<double> numbers(const std::string& key) {
    const std::string name = spelled(key);
    std::vector<double> values = file_.numbers(prefix_ + name);
    if (values.empty() && file_.text(prefix_ + name)) refuse(key, "must be a number, not a string");
    if (values.empty() && assumed_.count(key) != 0) return assumed_[key];
    for (const double value : values) {
      if (is_within(value, 0x1p100) && value >= 0) continue;
      refuse(key, "must be finite and not negative, but is " + text(value));
      return {};
    }
    for (const Spelling& spelling : spellings) {
      const std::string other(spelling.other);
      if (spelling.key == key && has(other) && !agree(values, file_.numbers(prefix_ + other)))
        refuse(key, "contradicts " + other);
    }
    return values;
  }

  std::optional<double> number(const std::string& key) {
    const std::vector<double> values = numbers(key);
    if (values.size() > 1) refuse(key, "must be one number, not an array");
    return values.size() == 1 ? std::optional(values[0]) : std::nullopt;
  }

  /// For keys where converters write 0 for a setting that the model does not have.
  std::optional<double> nonzero(const std::string& key) {
    const std::optional<double> value = number(key);
    return value == 0.0 ? std::nullopt : value;
  }

  std::vector<int> counts(const std::string& key) {
    std::vector<int> counts;
    for (const double value : numbers(key)) {
      if (!check_whole(key, value)) return {};
      counts.push_back(static_cast<int>(value));
    }
    return counts;
  }

  std::optional<int> count(const std::string& key) {
    const std::optional<double> value = number(key);
    if (!value || !check_whole(key, *value)) return std::nullopt;
    return static_cast<int>(*value);
  }

  int required_count(const std::string& key) {
    const std::optional<int> value = count(key);
    if (!value) refuse(key, "is missing");
    return value.value_or(2);
  }

  /// For a key whose other values have no known meaning here.
  void require(const std::string& key, double harmless) {
    if (number(key).value_or(harmless) != harmless)
      refuse(key, "is not understood for this model unless it is " + text(harmless));
  }

  /// The first `pairs` values of a tensor that has `size`. Empty if there is no such tensor.
  std::vector<double> factors(const std::string& name, Index pairs, Index size) {
    const std::vector<float> values = file_.tensor(name);
    if (values.empty()) return {};
    const auto is_positive = [](double value) { return is_finite(value) && value > 0; };
    const auto found = static_cast<Index>(values.size());
    if (found != pairs && found != size) {
      error_.report(name + " has " + text(found) + " values for " + text(pairs) + " pairs");
    } else if (!std::all_of(values.begin(), values.end(), is_positive)) {
      error_.report(name + " must hold finite, positive values");
    } else {
      return {values.begin(), values.begin() + pairs};
    }
    return {};
  }

 private:
  bool has(const std::string& key) const {
    return !file_.numbers(prefix_ + key).empty() || file_.text(prefix_ + key);
  }

  /// The name that the file gives a key.
  std::string spelled(const std::string& key) const {
    if (has(key)) return key;
    for (const Spelling& spelling : spellings) {
      if (spelling.key == key && has(std::string(spelling.other)))
        return std::string(spelling.other);
    }
    return key;
  }

  /// Sections come with or without a last 0.
  static bool agree(std::vector<double> a, std::vector<double> b) {
    a.resize((std::max)(a.size(), b.size()));
    b.resize(a.size());
    return a == b;
  }

  bool check_whole(const std::string& key, double value) {
    if (value < 0x1p31 && value == std::floor(value)) return true;
    refuse(key, "must be a whole number under 2^31, but is " + text(value));
    return false;
  }

  const GgufLookup& file_;
  std::string prefix_;
  std::vector<std::string> names_;
  std::map<std::string, std::vector<double>> assumed_;
  FirstError error_;
};

}  // namespace fastrope::detail::gguf
