// A narrow result is rounded once, to nearest, whatever it comes from and in any rounding mode.

#include <gtest/gtest.h>

#include <cfenv>
#include <cmath>

#include <fastrope/fastrope.hpp>

#include "support/every_isa.hpp"
#include "support/values.hpp"

namespace fastrope::test::rounding_test {

/// The bits that each value is stored as, both where it turns by 0 and where it passes through.
template <class To, class From>
std::vector<int> stored(Isa isa, const std::vector<From>& values, int mode = FE_TONEAREST) {
  constexpr Index width = 70;
  const Plan plan = *make_plan({width, 10000, Pairing::half, 38})->with_isa(isa);
  std::vector<From> source;
  for (const From value : values) source.insert(source.end(), width, value);
  std::vector<To> destination(source.size());
  std::fesetround(mode);
  const Status status = rotate(plan, Positions::all(0),
                               operand(token_major(source.data(), count(values), 1, width))
                                   .into(token_major(destination.data(), count(values), 1, width)));
  std::fesetround(FE_TONEAREST);
  EXPECT_TRUE(succeeds(status));
  std::vector<int> bits;
  for (Index i = 0; i < count(destination); ++i) {
    if (i % width == 0) bits.push_back(element_at(destination, i).bits);
    EXPECT_EQ(element_at(destination, i).bits, bits.back()) << "element " << i;
  }
  return bits;
}

using Bits = std::vector<int>;

FASTROPE_ON_EVERY_ISA(Rounding);

TEST_P(Rounding, ADoubleBesideATieIsRoundedOnce) {
  // Just above a tie, just below one, on one, and the same among the subnormals and at the top.
  const Values near_f16{1 + 0x1p-11 + 0x1p-30, -(1 + 0x3p-11 - 0x1p-50), 1 + 0x1p-11,
                        0x1p-25 + 0x1p-70,     65520 - 0x1p-30,          1e300};
  const Bits in_f16{0x3C01, 0xBC01, 0x3C00, 0x0001, 0x7BFF, 0x7C00};
  const Values near_bf16{1 + 0x1p-8 + 0x1p-40, -(1 + 0x3p-8 - 0x1p-50), 1 + 0x1p-8,
                         0x1p-134 + 0x1p-170};
  const Bits in_bf16{0x3F81, 0xBF81, 0x3F80, 0x0001};
  EXPECT_EQ(stored<f16>(GetParam(), near_f16), in_f16);
  EXPECT_EQ(stored<bf16>(GetParam(), near_bf16), in_bf16);
  EXPECT_EQ(stored<fp8>(GetParam(),
                        Values{1.0625 + 0x1p-40, 1.1875 - 0x1p-40, 1.0625, 0x1p-10 + 0x1p-60}),
            (Bits{0x39, 0x39, 0x38, 0x01}));
  for (std::size_t i = 0; i < near_f16.size(); ++i) EXPECT_EQ(f16(near_f16[i]).bits, in_f16[i]);
  for (std::size_t i = 0; i < near_bf16.size(); ++i) EXPECT_EQ(bf16(near_bf16[i]).bits, in_bf16[i]);
}

#ifdef FE_UPWARD  // WebAssembly has one mode.

TEST_P(Rounding, StoresIgnoreTheRoundingMode) {
  for (const int mode : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}) {
    SCOPED_TRACE(mode);
    using Floats = std::vector<float>;
    EXPECT_EQ(stored<fp8>(GetParam(),
                          Floats{1.02F, -1.02F, 1.1F, 1.0625F, 1.1875F, 0.0021F, 0.0036F}, mode),
              (Bits{0x38, 0xB8, 0x39, 0x38, 0x3A, 0x01, 0x02}));
    EXPECT_EQ(stored<f16>(GetParam(), Floats{1.0001F, -1.0001F, 1.0009F, 7e-8F}, mode),
              (Bits{0x3C00, 0xBC00, 0x3C01, 0x0001}));
    EXPECT_EQ(stored<bf16>(GetParam(), Floats{1.001F, -1.001F, 1.007F}, mode),
              (Bits{0x3F80, 0xBF80, 0x3F81}));
  }
}

TEST_P(Rounding, Q8TiesGoAwayFromZeroInAnyMode) {
  std::vector<float> values{127, 0.5F, -2.5F, 0.49999997F, 63.499996F};
  values.resize(32);
  const Plan plan = plan_for(worked::spec);
  for (const int mode : {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}) {
    q8_0 block{};
    std::fesetround(mode);
    const Status status = rotate(plan, Positions::all(0),
                                 operand(token_major(values.data(), 1, 1, 32))
                                     .unrotated()
                                     .into(token_major(&block, 1, 1, 1)));
    std::fesetround(FE_TONEAREST);
    ASSERT_TRUE(succeeds(status));
    EXPECT_EQ(Bits(block.values, block.values + 5), (Bits{127, 1, -3, 0, 63})) << mode;
  }
}

#endif

}  // namespace fastrope::test::rounding_test
