#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <random>

#include <fastrope/fastrope.hpp>

#include "support/every_isa.hpp"
#include "support/values.hpp"

namespace fastrope::test::angles_test {

template <class T>
constexpr double angle_bound = std::is_same_v<T, double> ? 1e-15 : 1.5e-7;

/// Rotating (1, 0) gives cos and sin themselves.
template <class T, class Position>
void expect_angles_within_bound(const Plan& plan, const std::vector<Position>& positions) {
  Values heads;
  for (Index i = 0; i < count(positions) * plan.pairs(); ++i) heads.insert(heads.end(), {1, 0});
  const Values result =
      rotated<T>(plan, Positions::list(positions.data(), count(positions)), heads);
  const double* actual = result.data();
  for (const Position position : positions) {
    for (const double frequency : frequencies(plan)) {
      const long double angle = static_cast<long double>(position) * frequency;
      const double reach =
          std::fabs(static_cast<double>(position)) * std::max(1.0, std::fabs(frequency));
      ASSERT_TRUE(
          close_to(doubles(actual, 2),
                   {static_cast<double>(std::cos(angle)), static_cast<double>(std::sin(angle))},
                   angle_bound<T> + 4e-16 * reach))
          << position << " times " << frequency;
      actual += 2;
    }
  }
}

FASTROPE_ON_EVERY_ISA(Angles);

TEST_P(Angles, StayWithinTheirBoundAllAroundTheCircle) {
  const Plan plan =
      plan_for({74, 10000, Pairing::interleaved}, Explicit{random_elements<double>(37, 1)});
  std::vector<std::int32_t> positions;
  for (int position = -400; position <= 400; ++position) positions.push_back(position);
  expect_angles_within_bound<float>(plan, positions);
  expect_angles_within_bound<double>(plan, positions);
}

TEST_P(Angles, StayWithinTheirBoundWhereAPositionIsSplit) {
  const Plan plan =
      plan_for({74, 10000, Pairing::interleaved}, Explicit{random_elements<double>(37, 3)});
  std::vector<Index> positions;
  for (const Index edge : {1 << 20, 1 << 21, 3 << 20}) {
    for (Index step = -40; step <= 40; ++step)
      positions.insert(positions.end(), {edge + step, step - edge});
  }
  expect_angles_within_bound<float>(plan, positions);
}

// Each axis moves an angle a little further from the point of the circle that it starts from.
TEST_P(Angles, StayWithinTheirBoundWithEveryAxisAtItsFarthest) {
  constexpr Index pairs = 512;
  constexpr Index axes = 8;
  const Plan plan = plan_for({2 * pairs, 10000, Pairing::interleaved},
                             Mixed{axes, random_elements<double>(axes * pairs, 4)});
  Values head;
  for (Index pair = 0; pair < pairs; ++pair) head.insert(head.end(), {1, 0});
  for (Index position = (1 << 20) - 16; position < 1 << 20; ++position) {
    Values expected;
    for (Index pair = 0; pair < pairs; ++pair) {
      long double angle = 0;
      for (Index axis = 0; axis < axes; ++axis)
        angle += static_cast<long double>(position) * plan.axis_frequency(axis, pair);
      expected.insert(expected.end(),
                      {static_cast<double>(std::cos(angle)), static_cast<double>(std::sin(angle))});
    }
    EXPECT_TRUE(close_to(rotated(plan, position, head), expected,
                         angle_bound<float> + 4e-16 * axes * 0x1p20));
  }
}

TEST_P(Angles, FractionsCountWholeTurnsOfAFastPair) {
  const Values fast{1, -1, 0.001, 6.2831853, 7, -7, 100.5, -12345.678, 1e9, 0, 3.14159};
  const Plan plan = plan_for({22, 10000, Pairing::interleaved}, Explicit{fast});
  Values positions{0.5, -0.5, 0x1p-30, -1e-30, 0, -0.0, 0.9999999999999999, -3, 1e6 + 0.25};
  for (const double value : random_elements<double>(300, 2)) positions.push_back(value * 3);
  expect_angles_within_bound<float>(plan, positions);
  expect_angles_within_bound<double>(plan, positions);
  expect_angles_within_bound<double>(plan, elements<float>(positions));
}

TEST_P(Angles, PositionsDoNotPassThroughANarrowFloat) {
  const Plan plan = plan_for({2, 10000, Pairing::half});
  EXPECT_TRUE(close_to(rotated<bf16>(plan, 257, {1, 0}), {0.8193055, -0.5733572}, 0x1p-9));
  EXPECT_TRUE(close_to(rotated<f16>(plan, 2049, {1, 0}), {0.776572, 0.6300285}, 0x1p-12));
  EXPECT_TRUE(close_to(rotated(plan, (1 << 24) + 1, {1, 0}), {0.994384, 0.1058326}, 2e-7));
}

TEST_P(Angles, FrequenciesDoNotPassThroughAFloat) {
  Values head(128);
  head[1] = 1;
  const Values result = rotated(plan_for({128, 500000, Pairing::half}), 131071, head);
  EXPECT_TRUE(close_to(Values{result[1], result[65]}, {-0.8173162, 0.5761895}, 2e-7));
}

TEST_P(Angles, RangeReductionHoldsFarOut) {
  const Plan plan = plan_for({2, 10000, Pairing::half});
  EXPECT_TRUE(close_to(rotated(plan, 500000, {1, 0}), {-0.984061, 0.1778312}, 2e-7));
  EXPECT_TRUE(close_to(rotated(plan, INT32_MAX, {1, 0}), {-0.6888367, -0.7249166}, 1e-6));
}

}  // namespace fastrope::test::angles_test
