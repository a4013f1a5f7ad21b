#include <gtest/gtest.h>

#include <fastrope/fastrope.hpp>

namespace fastrope::test::result_test {

TEST(ResultDeathTest, UsingAFailedResultReportsItsError) {
  const Result<Plan> plan = make_plan({128, 10000, Pairing{}});
  EXPECT_DEATH(static_cast<void>(plan->pairs()), "pairing is not set");
}

}  // namespace fastrope::test::result_test
