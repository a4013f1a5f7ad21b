#pragma once

#include <gtest/gtest.h>

#include <limits>
#include <type_traits>

#include <fastrope/fastrope.hpp>

#include "support/assertions.hpp"

namespace fastrope::test {

/// The error that the documentation allows a result of one element type.
struct Precision {
  double arithmetic;  ///< Relative to the pair's length.
  double rounding;    ///< Half an ulp of a 16-bit type, relative to the value.
  double subnormal;   ///< Half the smallest step.
};

// A double's bound is that of its cos and sin, times sqrt(2), plus three roundings.
template <class T>
inline constexpr Precision precision_of{std::is_same_v<T, double> ? 1.8e-15 : 3e-7, 0, 2.4e-38};
template <>
inline constexpr Precision precision_of<f16>{3e-7, 0x1p-11, 0x1p-25};
template <>
inline constexpr Precision precision_of<bf16>{3e-7, 0x1p-8, 2.4e-38};

/// RoPE as its definition: a d x d matrix, from libm's cos and sin in long double. It takes only
/// the geometry, frequencies and magnitude from a plan.
class Reference {
 public:
  explicit Reference(const Plan& plan, Index head_set = 0);

  /// magnitude * R(position) * head
  Values rotate(long double position, const Values& head) const;

  /// Whether `output` is the rotation of `input` within the documented bounds.
  testing::AssertionResult agrees(long double position, const Values& input, const Values& output,
                                  Precision precision) const;

 private:
  struct Pair {
    std::size_t u;
    std::size_t v;
    double frequency;
  };

  std::vector<Pair> pairs_;
  double magnitude_;
};

}  // namespace fastrope::test
