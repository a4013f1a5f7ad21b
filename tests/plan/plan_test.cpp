#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <optional>

#include <fastrope/fastrope.hpp>

#include "support/values.hpp"

namespace fastrope::test::plan_test {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr Pairing half = Pairing::half;

TEST(Plan, RotatesTheRestOfTheHeadByDefault) {
  Spec spec{192, 10000, half};
  spec.rotary_offset = 128;
  const Result<Plan> plan = make_plan(spec);
  EXPECT_EQ(plan->spec().rotary_dim, 64);
  EXPECT_EQ(plan->pairs(), 32);
  EXPECT_EQ(plan->magnitude(), 1);
}

TEST(Plan, ACopyOutlivesItsOriginal) {
  std::optional<Plan> original = *make_plan(worked::spec);
  const Plan copy = *original;
  original.reset();
  EXPECT_TRUE(close_to(rotated(copy, 5, worked::x), worked::at_5, worked::tolerance));
}

TEST(Plan, PlansDoNotAffectEachOther) {
  const Plan slow = *make_plan({4, 1e6, half});
  const Plan usual = *make_plan(worked::spec);
  for (int round = 0; round < 2; ++round) {
    EXPECT_TRUE(close_to(rotated(usual, 5, worked::x), worked::at_5, worked::tolerance));
    EXPECT_TRUE(close_to(rotated(slow, 5, worked::x), {3.160435, 1.9799751, -0.1079377, 4.00995},
                         worked::tolerance));
  }
}

TEST(Plan, RefusesAnImpossibleGeometry) {
  const std::pair<Spec, const char*> cases[] = {
      {{}, "head_dim"},
      {{-4, 10000, half}, "head_dim"},
      {{65538, 10000, half}, "head_dim must be from 2 to 65536 (head_dim 65538"},
      {{4, 10000, Pairing{}}, "pairing"},
      {{4, 10000, static_cast<Pairing>(3)}, "pairing"},
      {{5, 10000, half}, "even (head_dim 5, rotary_dim 5"},
      {{4, 10000, half, 0}, "positive"},
      {{4, 10000, half, -2}, "positive"},
      {{4, 10000, half, 6}, "past the end of the head (head_dim 4, rotary_dim 6"},
      {{8, 10000, half, 6, 4}, "past the end"},
      {{8, 10000, half, 2, -2}, "rotary_offset"},
      {{8, 10000, half, 2, INT64_MAX}, "rotary_offset"},
  };
  for (const auto& [spec, cause] : cases)
    EXPECT_TRUE(refused(make_plan(spec), Code::bad_spec, cause)) << cause;
}

TEST(Plan, RefusesEveryBadBaseAndFactor) {
  const Spec spec = worked::spec;
  const Values ones{1, 1};
  for (const double bad : {not_a_number, infinity, -infinity, 0.0, -2.0}) {
    EXPECT_TRUE(refused(make_plan({4, bad, half}), Code::bad_spec, "base")) << bad;
    const std::pair<Scaling, const char*> cases[] = {
        {Linear{bad}, "Linear: factor"},
        {NtkAware{bad}, "NtkAware: factor"},
        {DynamicNtk{bad, 16}, "DynamicNtk: factor"},
        {Abf{bad}, "Abf: base"},
        {Yarn{bad, 2048}, "Yarn: factor"},
        {Yarn{4, 2048, bad}, "beta_fast"},
        {Yarn{4, 2048, 32, bad}, "beta_slow"},
        {Yarn{4, 2048, 32, 1, true, bad}, "attention_factor"},
        {Llama3{bad, 8192}, "Llama3: factor"},
        {Llama3{8, 8192, bad}, "low_freq_factor"},
        {Llama3{8, 8192, 1, bad}, "high_freq_factor"},
        {LongRope{bad, 16, ones, ones}, "LongRope: factor"},
        {LongRope{4, 16, {1, bad}, ones}, "short_factors"},
        {LongRope{4, 16, ones, {bad, 1}}, "long_factors"},
        {LongRope{4, 16, ones, ones, bad}, "attention_factor"},
        {Proportional{1, bad}, "Proportional: factor"},
        {Explicit{ones, bad}, "magnitude"},
    };
    for (const auto& [scaling, cause] : cases) {
      EXPECT_TRUE(refused(make_plan(spec, scaling, 8), Code::bad_scaling, cause))
          << cause << " " << bad;
    }
  }
}

TEST(Plan, RefusesInconsistentScaling) {
  const std::pair<Scaling, const char*> cases[] = {
      {DynamicNtk{2, 16}, "seq_len"},
      {LongRope{4, 16, {1, 1}, {1, 1}}, "seq_len"},
      {DynamicNtk{2, 0}, "trained_length"},
      {Yarn{4}, "trained_length"},
      {Yarn{4, 2048, 0.001, 32}, "backwards"},
      {Yarn{4, 2048, 32, 1, true, {}, not_a_number, 1}, "mscale"},
      {Llama3{8, 8192, 4, 1}, "at least low_freq_factor"},
      {LongRope{4, 16, {1, 1, 1}, {1, 1}}, "short_factors must be 2 long"},
      {LongRope{4, 16, {1, 1}, {}}, "long_factors must be 2 long"},
      {Proportional{1.5}, "fraction"},
      {Proportional{not_a_number}, "fraction"},
      {NtkAware{1e300}, "scaled base"},
      {Linear{1e-300}, "under 1e15"},
      {Explicit{{1, 2, 3}}, "3 frequencies"},
      {Explicit{{1, not_a_number}}, "finite"},
      {PerHead{}, "head_sets"},
      {PerHead{{{1, 2, 3}, {4}}}, "each set must be 2 long"},
  };
  for (const auto& [scaling, cause] : cases) {
    EXPECT_TRUE(refused(make_plan(worked::spec, scaling), Code::bad_scaling, cause)) << cause;
  }
  EXPECT_TRUE(refused(make_plan({2, 10000, half}, NtkAware{2}), Code::bad_scaling, "rotary_dim"));
  EXPECT_TRUE(
      refused(make_plan({2, 10000, half}, DynamicNtk{2, 16}, 8), Code::bad_scaling, "rotary_dim"));
}

TEST(Plan, TakesAPolicyOfTheCallersOwn) {
  struct Reversed {
    static Result<Frequencies> frequencies(const Spec& spec) {
      Frequencies result = base_frequencies(spec);
      for (double& frequency : result.values) frequency = -frequency;
      return result;
    }
  };
  struct LengthIsMagnitude {
    static Frequencies frequencies(const Spec& /*spec*/, Index seq_len) {
      return {{1, 0.01}, static_cast<double>(seq_len)};
    }
  };
  EXPECT_TRUE(close_to(rotated(*make_plan(worked::spec, Reversed{}), -5, worked::x), worked::at_5,
                       worked::tolerance));
  EXPECT_TRUE(close_to(rotated(*make_plan(worked::spec, LengthIsMagnitude{}, 3), 5, worked::x),
                       times(3, worked::at_5), 3 * worked::tolerance));
}

}  // namespace fastrope::test::plan_test
