#include "support/reference.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

namespace fastrope::test {

Reference::Reference(const Plan& plan, Index head_set) : magnitude_(plan.magnitude()) {
  const bool half = plan.spec().pairing == Pairing::half;
  for (Index i = 0; i < plan.pairs(); ++i) {
    const Index u = plan.spec().rotary_offset + (half ? i : 2 * i);
    const Index v = u + (half ? plan.pairs() : 1);
    pairs_.push_back(
        {static_cast<std::size_t>(u), static_cast<std::size_t>(v), plan.frequency(i, head_set)});
  }
}

Values Reference::rotate(long double position, const Values& head) const {
  const auto size = static_cast<Eigen::Index>(head.size());
  Eigen::MatrixXd matrix = Eigen::MatrixXd::Identity(size, size);
  for (const Pair& pair : pairs_) {
    const auto u = static_cast<Eigen::Index>(pair.u);
    const auto v = static_cast<Eigen::Index>(pair.v);
    matrix(u, u) = matrix(v, v) =
        static_cast<double>(magnitude_ * std::cos(position * pair.frequency));
    matrix(v, u) = static_cast<double>(magnitude_ * std::sin(position * pair.frequency));
    matrix(u, v) = -matrix(v, u);
  }
  const Eigen::VectorXd result = matrix * Eigen::VectorXd::Map(head.data(), size);
  return {result.begin(), result.end()};
}

testing::AssertionResult Reference::agrees(long double position, const Values& input,
                                           const Values& output, Precision precision) const {
  const Values expected = rotate(position, input);
  // A channel that only passes through may still be converted.
  Values bounds = input;
  for (double& bound : bounds) bound = precision.arithmetic / 5 * std::fabs(bound);
  for (const Pair& pair : pairs_) {
    const double reach =
        std::fabs(static_cast<double>(position)) * std::max(1.0, std::fabs(pair.frequency));
    bounds[pair.u] = bounds[pair.v] = (precision.arithmetic + 4e-16 * reach) * magnitude_ *
                                      std::hypot(input[pair.u], input[pair.v]);
  }
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const double before_rounding = std::fabs(expected[i]) + bounds[i];
    const double binade = before_rounding == 0 ? 0 : std::ldexp(1.0, std::ilogb(before_rounding));
    const double bound = bounds[i] + std::max(precision.rounding * binade, precision.subnormal);
    if (!close_to(Values{output.at(i)}, {expected[i]}, bound)) {
      return testing::AssertionFailure()
             << "at position " << position << ", channel " << i << " is " << output[i] << ", not "
             << expected[i] << " within " << bound;
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace fastrope::test
