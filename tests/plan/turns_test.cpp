#include <gtest/gtest.h>

#include <cstdint>
#include <utility>

#include <fastrope/plan/turns.hpp>

namespace fastrope::test::turns_test {

// Each is radians / 2 pi * 2^64, from mpmath at 80 digits, rounded to an integer. A division in
// one double is off by 181 units for 1 radian.
TEST(Turns, AreRightToTwoUnitsOfTheLastPlace) {
  const std::pair<double, detail::Fixed> cases[] = {
      {1.0, {0x0, 0x28BE60DB9391054A}},
      {0.8659643233600653, {0x0, 0x234855E55644661E}},
      {0.001, {0x0, 0xA6E2D468C2D51}},
      {3.0689259881e-07, {0x0, 0xD1C7F7BC06}},
      {-2.5, {0xFFFFFFFFFFFFFFFF, 0x9A240DDB0F1572C6}},
      {1000.0, {0x9F, 0x27AA59B86E7CAB00}},
  };
  for (const auto& [radians, expected] : cases) {
    const detail::Fixed turns = detail::to_turns(radians);
    EXPECT_EQ(turns.whole, expected.whole) << radians;
    EXPECT_NEAR(static_cast<double>(static_cast<std::int64_t>(turns.fraction - expected.fraction)),
                0, 2)
        << radians;
  }
}

}  // namespace fastrope::test::turns_test
