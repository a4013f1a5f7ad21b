#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "fastrope/model/first_error.hpp"
#include "fastrope/plan/spec.hpp"

namespace fastrope {

/// An engine's own GGUF reader, seen through three questions. Keys are complete, such as
/// "llama.rope.freq_base".
class GgufLookup {
 public:
  virtual ~GgufLookup() = default;

  /// A string value, or nothing if the key is absent or holds something else.
  virtual std::optional<std::string> text(const std::string& key) const = 0;

  /// A number or bool as one value, or an array of them. Empty if absent or something else.
  virtual std::vector<double> numbers(const std::string& key) const = 0;

  /// The values of a small f32 tensor. Empty if there is none of that name.
  virtual std::vector<float> tensor(const std::string& name) const = 0;
};

namespace detail::gguf {

/// The keys under an architecture's prefix. A bad value is reported and then counts as absent.
class Keys {
 public:
  Keys(const GgufLookup& file, std::string prefix) : file_(file), prefix_(std::move(prefix)) {}

  const FirstError& error() const { return error_; }
  void refuse(const std::string& key, const std::string& cause) {
    error_.report(prefix_ + key + " " + cause);
  }
  void refuse(const Error& cause) { error_.report(prefix_ + "rope: " + cause.message()); }

  std::optional<std::string> word(const std::string& key) {
    if (!file_.numbers(prefix_ + key).empty()) refuse(key, "must be a string");
    return file_.text(prefix_ + key);
  }

  std::vector<double> numbers(const std::string& key) {
    std::vector<double> values = file_.numbers(prefix_ + key);
    if (values.empty() && file_.text(prefix_ + key)) refuse(key, "must be a number, not a string");
    for (const double value : values) {
      if (is_within(value, 0x1p100) && value >= 0) continue;
      refuse(key, "must be finite and not negative, but is " + text(value));
      return {};
    }
    return values;
  }

  std::optional<double> number(const std::string& key) {
    const std::vector<double> values = numbers(key);
    if (values.size() > 1) refuse(key, "must be one number, not an array");
    return values.size() == 1 ? std::optional(values[0]) : std::nullopt;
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

  std::vector<float> factors(const std::string& name, Index pairs) {
    std::vector<float> values = file_.tensor(name);
    if (values.empty() || static_cast<Index>(values.size()) == pairs) return values;
    error_.report(name + " has " + std::to_string(values.size()) + " values for " + text(pairs) +
                  " pairs");
    return {};
  }

 private:
  bool check_whole(const std::string& key, double value) {
    if (value < 0x1p31 && value == std::floor(value)) return true;
    refuse(key, "must be a whole number under 2^31, but is " + text(value));
    return false;
  }

  const GgufLookup& file_;
  std::string prefix_;
  FirstError error_;
};

}  // namespace detail::gguf
}  // namespace fastrope
