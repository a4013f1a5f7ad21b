#include <gtest/gtest.h>

#include <fastrope/fastrope.hpp>

#include "support/cases.hpp"
#include "support/every_isa.hpp"
#include "support/values.hpp"

namespace fastrope::test::scaling_test {

constexpr double six_digits = 5e-6;

Yarn untruncated(Yarn yarn) {
  yarn.truncate = false;
  return yarn;
}

Yarn with_mscales(Yarn yarn, double mscale, double mscale_all_dim) {
  yarn.mscale = mscale;
  yarn.mscale_all_dim = mscale_all_dim;
  return yarn;
}

TEST(Scaling, GivesTheWorkedValues) {
  struct Case {
    Scaling scaling;
    Values frequencies;
    double magnitude = 1;
  };
  const Values yarn{1, 0.1, 0.00625, 0.00025};
  const Case cases[] = {
      {Unscaled{}, {1, 0.1, 0.01, 0.001}},
      {Linear{4}, {0.25, 0.025, 0.0025, 0.00025}},
      {NtkAware{4}, {1, 0.0629961, 0.0039685, 0.00025}},
      {DynamicNtk{4, 2048}, {1, 0.0584804, 0.00341995, 0.0002}},
      {Abf{500000}, {1, 0.037606, 0.00141421, 5.3183e-05}},
      {Yarn{4, 2048}, yarn, 1.13863},
      {untruncated({4, 2048}), {1, 0.1, 0.00505697, 0.00025}, 1.13863},
      {Yarn{4, 2048, 32, 1, true, 1.0}, yarn, 1},
      {with_mscales({4, 2048}, 1, 0.5), yarn, 1.0648216},
      {with_mscales({4, 2048}, 0.7, 0), yarn, 1.13863},
      {Yarn{0.5, 2048}, {1, 0.1, 0.015, 0.002}, 1},
      {Llama3{4, 2048}, {1, 0.1, 0.00814873, 0.00025}},
      {LongRope{4, 2048, {1, 1, 1, 1}, {1, 1.25, 2, 4}}, {1, 0.08, 0.005, 0.00025}, 1.08711},
      {LongRope{4, 4096, {1, 2, 1, 1}, {1, 1.25, 2, 4}, 1.5}, {1, 0.05, 0.01, 0.001}, 1.5},
      {Proportional{0.5}, {1, 0.1, 0, 0}},
      {Proportional{0.9, 2}, {0.5, 0.05, 0.005, 0}},
      {Explicit{{4, -3, 0, 1}, 2}, {4, -3, 0, 1}, 2},
  };
  for (const Case& expected : cases) {
    SCOPED_TRACE(&expected - cases);
    const Plan plan = *make_plan({8, 10000, Pairing::half}, expected.scaling, 4096);
    EXPECT_TRUE(close_to(frequencies(plan), expected.frequencies, 0, six_digits));
    EXPECT_NEAR(plan.magnitude(), expected.magnitude, six_digits);
  }
}

TEST(Scaling, Llama3HonoursItsFactor) {
  const Spec spec{64, 500000, Pairing::half};
  EXPECT_NEAR(make_plan(spec, Llama3{32, 8192})->frequency(16), 0.000429556797, 1e-12);
  EXPECT_NEAR(make_plan(spec, Llama3{8, 8192})->frequency(16), 0.000524846161, 1e-12);
}

TEST(Scaling, MatchesTransformersOnRealModels) {
  const Json phi = own_case("models/phi35_mini_short.json")["config"]["rope_scaling"];
  const LongRope long_rope{32, 4096, phi["short_factor"].get<Values>(),
                           phi["long_factor"].get<Values>()};
  struct Case {
    const char* model;
    double base;
    Scaling scaling;
  };
  const Case cases[] = {
      {"llama2_7b", 1e4, Unscaled{}},
      {"llama2_linear", 1e4, Linear{4}},
      {"llama2_dynamic_above", 1e4, NtkAware{2.0 * 6000 / 4096 - 1}},
      {"llama2_dynamic_above", 1e4, DynamicNtk{2, 4096}},
      {"llama2_dynamic_at_limit", 1e4, DynamicNtk{2, 4096}},
      {"llama2_dynamic_below", 1e4, DynamicNtk{2, 4096}},
      {"gpt_neox_20b_dynamic", 25000, DynamicNtk{4, 2048}},
      {"llama3_8b", 1e4, Abf{5e5}},
      {"qwen25_7b_yarn", 1e6, Yarn{4, 32768}},
      {"qwen3_yarn_custom", 1e6, Yarn{2.5, 16384, 16, 2, true, 0.9}},
      {"gpt_oss_20b", 150000, untruncated({32, 4096})},
      {"deepseek_v3_unequal_mscale", 1e4, with_mscales({40, 4096}, 1, 0.707)},
      {"llama31_8b", 5e5, Llama3{8, 8192}},
      {"llama4_scout", 5e5, Llama3{16, 8192, 1, 1}},
      {"phi35_mini_last_short", 1e4, long_rope},
      {"phi35_mini_first_long", 1e4, long_rope},
      {"gemma4_global", 1e6, Proportional{0.25}},
  };
  for (const auto& [model, base, scaling] : cases) {
    SCOPED_TRACE(model);
    const Json file = own_case(std::string("models/") + model + ".json");
    const Json& expect = file["expect"];
    const Index seq_len = file["seq_len"].is_null() ? 0 : file["seq_len"].get<Index>();
    const Plan plan = *make_plan({expect["rotary_dim"], base, Pairing::half}, scaling, seq_len);
    EXPECT_TRUE(close_to(frequencies(plan), expect["inv_freq"], 0, 2e-6));
    EXPECT_NEAR(plan.magnitude(), expect["attention_factor"], 1e-6);
    if (const auto* yarn = std::get_if<Yarn>(&scaling)) {
      EXPECT_NEAR(yarn->softmax_multiplier(), expect["softmax_scale_factor"], 1e-6);
    }
  }
}

FASTROPE_ON_EVERY_ISA(ScaledRotation);

TEST_P(ScaledRotation, YarnAppliesItsMagnitudeOnce) {
  const Plan plan = plan_for(worked::spec, Yarn{4, 2048});
  EXPECT_TRUE(
      close_to(rotated(plan, 0, worked::x), times(1.1386294, worked::x), worked::tolerance));
  EXPECT_TRUE(close_to(rotated(plan, 100, worked::x), {2.7115501, -0.818063, 2.3690221, 5.0259639},
                       worked::tolerance));
}

TEST_P(ScaledRotation, LinearSlowsPositionsDown) {
  EXPECT_TRUE(close_to(rotated(plan_for(worked::spec, Linear{4}), 20, worked::x), worked::at_5,
                       worked::tolerance));
}

TEST_P(ScaledRotation, DynamicNtkForgetsEarlierLengths) {
  const DynamicNtk policy{2, 16};
  EXPECT_TRUE(close_to(rotated(plan_for(worked::spec, policy, 32), 5, worked::x),
                       {3.160435, 1.9330586, -0.1079377, 4.0327762}, worked::tolerance));
  for (const Index seq_len : {8, 16}) {
    EXPECT_TRUE(close_to(rotated(plan_for(worked::spec, policy, seq_len), 5, worked::x),
                         worked::at_5, worked::tolerance));
  }
}

TEST_P(ScaledRotation, LongRopeSwitchesJustPastTheTrainedLength) {
  const LongRope policy{4, 16, {1, 2}, {2, 8}};
  EXPECT_TRUE(close_to(rotated(plan_for(worked::spec, policy, 16), 5, worked::x),
                       {3.8707266, 2.3262626, -0.1321962, 4.9586795}, worked::tolerance));
  EXPECT_TRUE(close_to(rotated(plan_for(worked::spec, policy, 17), 5, worked::x),
                       {-3.1801236, 2.4188235, -2.2106139, 4.914193}, worked::tolerance));
}

}  // namespace fastrope::test::scaling_test
