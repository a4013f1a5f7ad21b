// Shifting, undoing, differentiating and changing plans.

#include <gtest/gtest.h>

#include <numeric>

#include <fastrope/fastrope.hpp>

#include "support/every_isa.hpp"
#include "support/reference.hpp"
#include "support/values.hpp"

namespace fastrope::test::upkeep_test {

template <class Call>
Values after(Values head, const Call& call) {
  EXPECT_TRUE(succeeds(call(token_major(head.data(), 1, 1, count(head)))));
  return head;
}

FASTROPE_ON_EVERY_ISA(Upkeep);

TEST_P(Upkeep, TheThreeMapsDifferInTheirMagnitudes) {
  const Plan plan = plan_for({2, 10000, Pairing::half}, Explicit{{1}, 2});
  const Values y{1.0806046, 1.682942};
  const Positions one = Positions::all(1);
  const Part whole{0, 1};
  EXPECT_TRUE(close_to(after(y, [&](auto v) { return rotate_backward(whole, plan, one, v); }),
                       {4, 0}, 1e-6));
  EXPECT_TRUE(
      close_to(after(y, [&](auto v) { return unrotate(whole, plan, one, v); }), {1, 0}, 1e-6));
  EXPECT_TRUE(close_to(after(y, [&](auto v) { return shift(whole, plan, one, v); }),
                       {-0.832294, 1.818595}, 1e-6));
}

TEST_P(Upkeep, ShiftDoesNotScaleAgain) {
  const Plan plan = plan_for(worked::spec, Yarn{4, 2048});
  const Values at_100{2.7115501, -0.818063, 2.3690221, 5.0259639};
  EXPECT_TRUE(close_to(after(at_100, [&](auto k) { return shift(plan, Positions::all(-60), k); }),
                       {-3.3046186, 1.0796587, -1.4297781, 4.9763317}, 1e-6));
  EXPECT_EQ(after(at_100, [&](auto k) { return shift(plan, Positions::all(0), k); }), at_100);
}

TEST_P(Upkeep, UnrotateUndoesARotationAtAnyPosition) {
  const Plan plan = plan_for({40, 10000, Pairing::interleaved, 30, 4}, Yarn{16, 2048});
  const Values x = random_elements<double>(40, 1);
  for (const Index position : {Index{3}, Index{-70000}, INT64_MIN}) {
    EXPECT_TRUE(close_to(after(rotated<double>(plan, position, x),
                               [&](auto y) { return unrotate(plan, Positions::all(position), y); }),
                         x, 4e-15));
  }
}

TEST_P(Upkeep, BackwardMatchesFiniteDifferences) {
  for (const Pairing pairing : both_pairings) {
    const Plan plan = plan_for({14, 100, pairing, 10, 2}, Yarn{16, 2048});
    const Values x = random_elements<double>(14, 1);
    const auto loss = [&](const Values& input) {
      const Values y = Reference(plan).rotate(37, input);
      return std::accumulate(y.begin(), y.end(), 0.0,
                             [](double sum, double value) { return sum + std::sin(value); });
    };
    Values output_gradient = Reference(plan).rotate(37, x);
    for (double& value : output_gradient) value = std::cos(value);

    Values expected(x.size());
    for (std::size_t i = 0; i < x.size(); ++i) {
      Values above = x;
      Values below = x;
      above[i] += 1e-5;
      below[i] -= 1e-5;
      expected[i] = (loss(above) - loss(below)) / 2e-5;
    }
    EXPECT_TRUE(
        close_to(after(output_gradient,
                       [&](auto g) { return rotate_backward(plan, Positions::all(37), g); }),
                 expected, 1e-9));
  }
}

TEST(PlanEquality, TellsWhenALengthInvalidatesTheCache) {
  const auto same = [](const Scaling& policy, Index a, Index b) {
    return *make_plan(worked::spec, policy, a) == *make_plan(worked::spec, policy, b);
  };
  const LongRope long_rope{4, 16, {1, 2}, {2, 8}};
  EXPECT_TRUE(same(DynamicNtk{2, 16}, 8, 16));
  EXPECT_FALSE(same(DynamicNtk{2, 16}, 16, 17));
  EXPECT_FALSE(same(DynamicNtk{2, 16}, 17, 18));
  EXPECT_FALSE(same(long_rope, 16, 17));
  EXPECT_TRUE(same(long_rope, 17, 1000));
  EXPECT_TRUE(*make_plan(worked::spec) != *make_plan({4, 10000, Pairing::interleaved}));
  EXPECT_TRUE(*make_plan(worked::spec, Explicit{{1, 1}, 1}) !=
              *make_plan(worked::spec, Explicit{{1, 1}, 2}));
}

TEST_P(Upkeep, KeysMoveFromOnePlanToAnotherInOnePass) {
  const LongRope policy{4, 16, {1, 2}, {2, 8}, 0.5, 1.2247449};
  const Plan before = plan_for(worked::spec, policy, 16);
  const Plan later = plan_for(worked::spec, policy, 17);
  const Plan change = *plan_between(before, later);
  EXPECT_EQ(change.isa(), GetParam());
  EXPECT_TRUE(close_to(rotated(change, 5, rotated(before, 5, worked::x)),
                       {-3.1801236, 2.4188235, -2.2106139, 4.914193}, worked::tolerance));
  const Index far = Index{1} << 62;
  EXPECT_TRUE(close_to(rotated<double>(change, far, rotated<double>(before, far, worked::x)),
                       rotated<double>(later, far, worked::x), 1e-14));
  EXPECT_TRUE(refused(plan_between(before, *make_plan({4, 10000, Pairing::interleaved})),
                      Code::bad_spec, "differ"));
}

}  // namespace fastrope::test::upkeep_test
