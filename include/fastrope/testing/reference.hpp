#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

#include "fastrope/plan/plan.hpp"
#include "fastrope/testing/precision.hpp"

namespace fastrope {

namespace detail {

inline Eigen::Map<const Eigen::VectorXd> as_vector(const std::vector<double>& values) {
  return {values.data(), static_cast<Index>(values.size())};
}

}  // namespace detail

/// RoPE as its definition: a d x d matrix, from libm's cos and sin in long double. It takes the
/// geometry, frequencies and magnitude from a plan, and shares no code with the kernels.
class Reference {
 public:
  explicit Reference(const Plan& plan, Index head_set = 0) : plan_(plan), head_set_(head_set) {}

  /// magnitude * R, with one coordinate for each of the plan's axes; empty for any other number.
  Eigen::MatrixXd matrix_at(const std::vector<long double>& coordinates) const {
    if (static_cast<Index>(coordinates.size()) != plan_.axes()) return {};
    Eigen::MatrixXd result =
        Eigen::MatrixXd::Identity(plan_.spec().head_dim, plan_.spec().head_dim);
    for (Index pair = 0; pair < plan_.pairs(); ++pair) {
      long double angle = 0;
      Index axis = 0;
      for (const long double coordinate : coordinates)
        angle += coordinate * plan_.axis_frequency(axis++, pair, head_set_);
      const auto [u, v] = detail::channels_of(plan_.spec(), pair);
      result(u, u) = result(v, v) = static_cast<double>(plan_.magnitude() * std::cos(angle));
      result(v, u) = static_cast<double>(plan_.magnitude() * std::sin(angle));
      result(u, v) = -result(v, u);
    }
    return result;
  }

  /// With all coordinates at `position`.
  Eigen::MatrixXd matrix(long double position) const {
    return matrix_at(std::vector<long double>(static_cast<std::size_t>(plan_.axes()), position));
  }

  /// Empty unless `head` has the plan's `head_dim`.
  std::vector<double> rotate(long double position, const std::vector<double>& head) const {
    if (static_cast<Index>(head.size()) != plan_.spec().head_dim) return {};
    const Eigen::VectorXd result = matrix(position) * detail::as_vector(head);
    return {result.begin(), result.end()};
  }

  /// Describes the first channel of `output` that is not the rotation of `input` within
  /// `precision`. Empty if there is none.
  std::string mismatch(long double position, const std::vector<double>& input,
                       const std::vector<double>& output, Precision precision) const {
    const std::vector<double> expected = rotate(position, input);
    if (expected.empty() || output.size() != input.size()) {
      return "the heads must have " + detail::text(plan_.spec().head_dim) + " channels";
    }
    if (!detail::is_within(static_cast<double>(position), 0x1.1p50))
      return "cannot tell right from wrong past position 2^50, where the bound exceeds a mistake";
    const Eigen::VectorXd bounds = arithmetic_bounds(
        static_cast<double>(position), detail::as_vector(input), precision.arithmetic);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      const double before_rounding = bounds[static_cast<Index>(i)];
      const double largest = std::fabs(expected[i]) + before_rounding;
      const double binade = largest == 0 ? 0 : std::ldexp(1.0, std::ilogb(largest));
      const double bound =
          before_rounding + (std::max)(precision.rounding * binade, precision.subnormal);
      if (detail::is_within(output[i] - expected[i], bound) ||
          std::fabs(output[i] - expected[i]) == bound)
        continue;
      return "at position " + detail::text(static_cast<double>(position)) + ", channel " +
             std::to_string(i) + " is " + detail::text(output[i]) + ", not " +
             detail::text(expected[i]) + " within " + detail::text(bound);
    }
    return {};
  }

 private:
  Eigen::VectorXd arithmetic_bounds(double position, const Eigen::VectorXd& input,
                                    double arithmetic) const {
    Eigen::VectorXd bounds = input.cwiseAbs() * (arithmetic / 5);  // One rounding, if converted.
    for (Index pair = 0; pair < plan_.pairs(); ++pair) {
      const auto [u, v] = detail::channels_of(plan_.spec(), pair);
      const double reach =
          std::fabs(position) * (std::max)(1.0, std::fabs(plan_.frequency(pair, head_set_)));
      bounds[u] = bounds[v] =
          (arithmetic + 4e-16 * reach) * plan_.magnitude() * std::hypot(input[u], input[v]);
    }
    return bounds;
  }

  Plan plan_;
  Index head_set_;
};

}  // namespace fastrope
