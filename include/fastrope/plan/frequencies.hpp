#pragma once

#include <cmath>
#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "fastrope/core/numbers.hpp"
#include "fastrope/core/result.hpp"
#include "fastrope/plan/spec.hpp"

namespace fastrope {

/// The most coordinates that a position may have.
constexpr Index max_axes = 8;

/// What a policy computes: all that tells one variant of RoPE from another.
struct Frequencies {
  /// Radians per position, as `[head_sets][axes][pairs]`. Zero and negative values are valid.
  std::vector<double> values{};
  /// Multiplies the rotated channels.
  double magnitude = 1;
  /// An operand's heads are divided evenly, in order, among the sets. With grouped queries, give
  /// one set per KV head.
  Index head_sets = 1;
  /// The coordinates of a position. A pair's angle is the sum of coordinate times frequency.
  Index axes = 1;
};

/// `base^(-2i / rotary_dim)` for each pair i. `spec` is as a policy receives it.
inline Frequencies base_frequencies(const Spec& spec) {
  std::vector<double> values(static_cast<std::size_t>(spec.rotary_dim / 2));
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = std::pow(spec.base, -static_cast<double>(i) / static_cast<double>(values.size()));
  }
  return {std::move(values)};
}

namespace detail {

constexpr double two_pi = 6.283185307179586;

/// `frequency` when `share` is 0 or less, `frequency / factor` from 1 on, and linear in between.
inline double blend(double frequency, double factor, double share) {
  if (share <= 0) return frequency;
  return share >= 1 ? frequency / factor : frequency * (1 - share + share / factor);
}

struct Parameter {
  Parameter(const char* its_name, double its_value) : name(its_name), value(its_value) {}
  Parameter(const char* its_name, Index count) : Parameter(its_name, static_cast<double>(count)) {}

  const char* name;
  double value;
};

inline Error bad_parameter(const char* policy, const Parameter& parameter, std::string_view rule) {
  return {Code::bad_scaling, printed("%s: %s must be %.*s, but is %.9g", policy, parameter.name,
                                     static_cast<int>(rule.size()), rule.data(), parameter.value)};
}

inline std::optional<Error> check_positive(const char* policy,
                                           std::initializer_list<Parameter> parameters) {
  for (const Parameter& parameter : parameters) {
    if (!is_finite(parameter.value) || parameter.value <= 0) {
      return bad_parameter(policy, parameter, "positive and finite");
    }
  }
  return std::nullopt;
}

inline std::optional<Error> check_axes(const char* policy, Index axes) {
  if (axes >= 1 && axes <= max_axes) return std::nullopt;
  return bad_parameter(policy, {"the number of axes", axes}, "from 1 to 8");
}

inline std::optional<Error> check_one_per_pair(const char* policy, const char* list,
                                               std::size_t size, const Spec& spec) {
  const auto count = static_cast<Index>(size);
  if (count == spec.rotary_dim / 2) return std::nullopt;
  return bad_parameter(policy, {list, count}, text(spec.rotary_dim / 2) + " long, one per pair");
}

inline std::optional<Error> check_seq_len(const char* policy, Index seq_len) {
  if (seq_len > 0) return std::nullopt;
  return bad_parameter(policy, {"seq_len", seq_len}, "given, as the highest position plus one");
}

}  // namespace detail
}  // namespace fastrope
