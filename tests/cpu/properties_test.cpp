// What makes RoPE a rotation, for every policy and pairing.

#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <numeric>

#include <fastrope/fastrope.hpp>

#include "support/every_isa.hpp"
#include "support/reference.hpp"
#include "support/values.hpp"

namespace fastrope::test::properties_test {

constexpr Index width = 44;
constexpr Index huge = Index{1} << 62;

double dot(const Values& a, const Values& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}
double length(const Values& x) { return std::sqrt(dot(x, x)); }

class Properties : public EveryIsa {
 protected:
  template <class Check>
  static void for_each_plan(const Check& check) {
    Values divisors(width / 2);
    std::iota(divisors.begin(), divisors.end(), 1.0);
    const Values wild = times(9, random_elements<double>(width / 2, 3));
    const Scaling policies[] = {Unscaled{},
                                Linear{4},
                                NtkAware{4},
                                DynamicNtk{2, 1024},
                                Abf{5e5},
                                Yarn{16, 2048},
                                LongRope{8, 1024, Values(width / 2, 1), divisors},
                                Llama3{8, 2048},
                                Proportional{0.5, 2},
                                Explicit{wild, 0.75},
                                PerHead{{wild}},
                                Axial{2},
                                Mixed{2, joined({wild, Values(width / 2)})}};
    static_assert(std::size(policies) == std::variant_size_v<Scaling>);
    for (const Scaling& policy : policies) {
      for (const Pairing pairing : both_pairings) {
        SCOPED_TRACE(testing::Message()
                     << "policy " << policy.index() << ", pairing " << static_cast<int>(pairing));
        check(plan_for({width, 10000, pairing}, policy, 5000));
      }
    }
  }

  const Values q_ = doubles(random_elements(width, 1));
  const Values k_ = doubles(random_elements(width, 2));
};
FASTROPE_RUN_ON_EVERY_ISA(Properties);

TEST_P(Properties, OutputsMatchTheMatrix) {
  for_each_plan([&](const Plan& plan) {
    for (const Index position : {0, 1, -1, 4095, 131071, -10'000'000, INT32_MAX}) {
      EXPECT_TRUE(
          agrees(Reference(plan), position, q_, rotated(plan, position, q_), precision_of<float>));
      EXPECT_TRUE(agrees(Reference(plan), position, q_, rotated<double>(plan, position, q_),
                         precision_of<double>));
    }
  });
}

TEST_P(Properties, ScoresDependOnlyOnTheDistance) {
  for_each_plan([&](const Plan& plan) {
    const double scale = length(q_) * length(k_) * plan.magnitude() * plan.magnitude();
    for (const Index distance : {0, 1, -7, 3000}) {
      const double expected = plan.magnitude() * dot(q_, Reference(plan).rotate(distance, k_));
      for (const Index offset : {Index{0}, Index{1} << 32, huge - 1, huge + 12345, -huge,
                                 INT64_MAX - 3000, INT64_MIN + 7}) {
        EXPECT_NEAR(dot(rotated(plan, offset, q_), rotated(plan, offset + distance, k_)), expected,
                    5e-7 * scale)
            << offset << " + " << distance;
      }
    }
  });
}

TEST_P(Properties, TheMapIsOrthogonalTimesTheMagnitude) {
  for_each_plan([&](const Plan& plan) {
    for (const Index position : {Index{12345}, huge + 1}) {
      std::vector<Values> columns;
      for (std::size_t i = 0; i < width; ++i) {
        Values unit(width);
        unit[i] = 1;
        columns.push_back(times(1 / plan.magnitude(), rotated(plan, position, unit)));
        for (std::size_t j = 0; j <= i; ++j)
          ASSERT_NEAR(dot(columns[i], columns[j]), i == j ? 1 : 0, 6e-7);
      }
    }
  });
}

TEST_P(Properties, RotationsAdd) {
  for_each_plan([&](const Plan& plan) {
    const double bound = 6e-7 * std::sqrt(2.0) * plan.magnitude() * plan.magnitude();
    for (const Index first : {Index{17}, Index{-40000}, huge}) {
      const Values twice = rotated(plan, 1000 - first, rotated(plan, first, q_));
      EXPECT_TRUE(close_to(twice, times(plan.magnitude(), Reference(plan).rotate(1000, q_)), bound))
          << first;
    }
  });
}

TEST_P(Properties, TheOppositePositionIsTheInverse) {
  for_each_plan([&](const Plan& plan) {
    for (const Index position : {Index{1}, Index{99999}, INT64_MAX}) {
      const Values back = rotated(plan, -position, rotated(plan, position, q_));
      EXPECT_TRUE(close_to(times(std::pow(plan.magnitude(), -2), back), q_, 6e-7 * std::sqrt(2.0)))
          << position;
    }
  });
}

}  // namespace fastrope::test::properties_test
