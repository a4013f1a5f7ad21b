#pragma once

// GoogleTest matchers over testing.hpp. Needs GoogleMock and Eigen.

#include <gmock/gmock.h>

#include <cstddef>
#include <iterator>
#include <ostream>
#include <string>
#include <type_traits>
#include <vector>

#include "fastrope/testing.hpp"

namespace fastrope {
namespace detail {

template <class Range>
std::vector<double> to_doubles(const Range& head) {
  std::vector<double> values;
  values.reserve(static_cast<std::size_t>(std::size(head)));
  for (const auto& value : head)
    values.push_back(static_cast<Arithmetic<std::decay_t<decltype(value)>>>(value));
  return values;
}

/// `find_fault(value)` returns what is wrong, or nothing.
template <class FindFault>
struct FaultMatcher {
  using is_gtest_matcher = void;

  std::string description;
  FindFault find_fault;

  // NOLINTBEGIN(readability-identifier-naming): GoogleTest names these.
  template <class Value>
  bool MatchAndExplain(const Value& value, std::ostream* explanation) const {
    const std::string fault = find_fault(value);
    if (explanation != nullptr) *explanation << fault;
    return fault.empty();
  }
  void DescribeTo(std::ostream* out) const { *out << "is " << description; }
  void DescribeNegationTo(std::ostream* out) const { *out << "is not " << description; }
  // NOLINTEND(readability-identifier-naming)
};

template <class FindFault>
FaultMatcher(const char*, FindFault) -> FaultMatcher<FindFault>;

}  // namespace detail

inline void PrintTo(const Subject& subject, std::ostream* out) {
  *out << "a RoPE for positions up to " << subject.max_position;
}

/// Matches a `Subject` that passes `verify`, and otherwise names its mistakes.
inline auto implements(const Plan& plan) {
  return detail::FaultMatcher{"an implementation of the plan", [plan](const Subject& subject) {
                                std::string fault;
                                for (const Mistake& mistake : find_mistakes(subject, plan))
                                  fault += "\n" + mistake.words;
                                return fault;
                              }};
}

/// Matches a range that holds `input` rotated at `position`, within fastrope's own bounds for its
/// element type.
template <class Range>
auto is_rotation_of(const Range& input, const Plan& plan, long double position) {
  return detail::FaultMatcher{"the rotation of the input", [before = detail::to_doubles(input),
                                                            plan, position](const auto& output) {
                                using T = std::decay_t<decltype(*std::begin(output))>;
                                return Reference(plan).mismatch(
                                    position, before, detail::to_doubles(output), precision_of<T>);
                              }};
}

}  // namespace fastrope
