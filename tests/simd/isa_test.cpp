#include <gtest/gtest.h>

#include <fastrope/fastrope.hpp>

#include "support/every_isa.hpp"
#include "support/values.hpp"

namespace fastrope::test::isa_test {

class Paths : public testing::TestWithParam<Isa> {};
INSTANTIATE_TEST_SUITE_P(, Paths, testing::ValuesIn(all_isas), testing::PrintToStringParamName());

TEST_P(Paths, Tested) {
  const Result<Plan> plan = make_plan(worked::spec)->with_isa(GetParam());
  if (!is_supported(GetParam())) {
    EXPECT_TRUE(refused(plan, Code::unsupported, isa_name(GetParam())));
    GTEST_SKIP() << "No test ran on the " << isa_name(GetParam())
                 << " path: this processor lacks it.";
  }
  EXPECT_EQ(plan->isa(), GetParam());
  EXPECT_TRUE(close_to(rotated(*plan, 1, worked::x), worked::at_1, worked::tolerance));
}

TEST(Isa, ANewPlanUsesTheBestThatTheCompilerDetects) {
#if defined(__x86_64__)
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  const bool avx512 = __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512vl");
  const Isa narrower = avx2 ? Isa::avx2 : Isa::portable;
  const Isa expected = avx512 ? Isa::avx512 : narrower;
#elif defined(__aarch64__)
  const Isa expected = Isa::neon;
#else
  const Isa expected = Isa::portable;
#endif
  EXPECT_EQ(make_plan(worked::spec)->isa(), expected);
}

TEST(Isa, AnUnknownValueIsRefused) {
  EXPECT_TRUE(refused(make_plan(worked::spec)->with_isa(Isa{}), Code::unsupported, "unknown"));
}

}  // namespace fastrope::test::isa_test
