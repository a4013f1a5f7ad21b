// fp8 and q8_0, against their definitions.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>

#include <fastrope/fastrope.hpp>

#include "support/every_isa.hpp"
#include "support/guarded_buffer.hpp"
#include "support/reference.hpp"
#include "support/values.hpp"

namespace fastrope::test::quantised_test {

static_assert(sizeof(fp8) == 1 && sizeof(q8_0) == 34);

q8_0 quantise_by_definition(const float* x) {
  float largest = 0;
  for (int i = 0; i < 32; ++i) largest = std::max(largest, std::fabs(x[i]));
  const float scale = largest / 127;
  q8_0 block{f16(scale), {}};
  for (int i = 0; i < 32 && scale != 0; ++i)
    block.values[i] = static_cast<std::int8_t>(std::round(x[i] * (1 / scale)));
  return block;
}

std::vector<q8_0> quantise_by_definition(const std::vector<float>& x) {
  std::vector<q8_0> blocks(x.size() / 32);
  for (std::size_t i = 0; i < blocks.size(); ++i) blocks[i] = quantise_by_definition(&x[32 * i]);
  return blocks;
}

Values decode(const std::vector<q8_0>& blocks) {
  Values values;
  for (const q8_0& block : blocks) {
    for (const std::int8_t value : block.values) values.push_back(to_double(block.scale) * value);
  }
  return values;
}

class Quantised : public EveryIsa {
 protected:
  /// One head, unrotated, into a buffer that ends at an unmapped page.
  template <class To, class From>
  static std::vector<To> convert(const std::vector<From>& values) {
    const Index channels = count(values) * detail::Element<From>::channels;
    const Index size = channels / detail::Element<To>::channels;
    GuardedBuffer<From> from(values, Guard::after);
    GuardedBuffer<To> to(std::vector<To>(static_cast<std::size_t>(size)), Guard::after);
    EXPECT_TRUE(succeeds(rotate(plan_for(worked::spec), Positions::all(0),
                                operand(token_major(from.data(), 1, 1, count(values)))
                                    .unrotated()
                                    .into(token_major(to.data(), 1, 1, size)))));
    return to.values();
  }
};
FASTROPE_RUN_ON_EVERY_ISA(Quantised);

TEST_P(Quantised, EveryFp8ValueWidensExactly) {
  std::vector<fp8> all(256 + 31);
  for (std::size_t i = 0; i < all.size(); ++i) all[i].bits = static_cast<std::uint8_t>(i);
  const std::vector<float> wide = convert<float>(all);
  for (std::size_t i = 0; i < all.size(); ++i) {
    const int bits = all[i].bits;
    EXPECT_EQ(std::signbit(wide[i]), bits >= 0x80) << bits;
    EXPECT_TRUE((bits & 0x7F) == 0x7F ? std::isnan(wide[i]) : wide[i] == decode_e4m3(bits)) << bits;
  }
}

TEST_P(Quantised, Fp8RoundsToNearestEvenAndSaturates) {
  std::vector<float> inputs{448,           464,    1e30F, HUGE_VALF, -HUGE_VALF,
                            std::nanf(""), 1e-30F, -0.0F, 500};
  std::vector<int> expected{0x7E, 0x7E, 0x7E, 0x7E, 0xFE, 0x7F, 0, 0x80, 0x7E};
  for (int bits = 0; bits < 0x7E; ++bits) {
    const auto tie = static_cast<float>((decode_e4m3(bits) + decode_e4m3(bits + 1)) / 2);
    inputs.insert(inputs.end(), {static_cast<float>(decode_e4m3(bits)), std::nextafter(tie, 0.0F),
                                 tie, std::nextafter(tie, HUGE_VALF), -tie});
    expected.insert(expected.end(),
                    {bits, bits, bits + bits % 2, bits + 1, 0x80 + bits + bits % 2});
  }
  const std::vector<fp8> narrow = convert<fp8>(inputs);
  for (std::size_t i = 0; i < inputs.size(); ++i)
    EXPECT_EQ(narrow[i].bits, expected[i]) << inputs[i];
}

TEST_P(Quantised, AnFp8CacheIsWrittenWithItsScaleAndShiftedWithout) {
  constexpr double k_scale = 0.01;
  const Plan plan = plan_for({70, 10000, Pairing::half, 60, 3});
  const std::vector<float> key = random_elements(70, 1);
  std::vector<fp8> cache(70);
  const auto view = token_major(cache.data(), 1, 1, 70);
  ASSERT_TRUE(
      succeeds(rotate(plan, Positions::all(9),
                      operand(token_major(key.data(), 1, 1, 70)).scale(1 / k_scale).into(view))));
  constexpr Precision fp8_precision{4e-7, 0x1p-4, 0x1p-10};
  const Values stored = doubles(convert<float>(cache));
  EXPECT_TRUE(agrees(Reference(plan), 9, times(1 / k_scale, doubles(key)), stored, fp8_precision));
  ASSERT_TRUE(succeeds(shift(plan, Positions::all(-4), view)));
  EXPECT_TRUE(agrees(Reference(plan), -4, stored, doubles(convert<float>(cache)), fp8_precision));
}

TEST_P(Quantised, Q8BlocksAreThoseOfTheReferenceQuantiser) {
  std::vector<float> values = random_elements(40 * 32, 2);
  std::fill_n(values.begin(), 64, 0.0F);
  const float ties[] = {127, 0.5F, -0.5F, 1.5F, 2.5F, -126.5F, 0.49999997F, -0.49999997F};
  std::copy(std::begin(ties), std::end(ties), values.begin() + 32);
  const std::vector<q8_0> expected = quantise_by_definition(values);
  EXPECT_TRUE(same_bits(convert<q8_0>(values), expected));
  EXPECT_TRUE(same_bits(convert<q8_0>(doubles(values)), expected));
  EXPECT_EQ(doubles(convert<float>(expected)), decode(expected));
  EXPECT_EQ(convert<double>(expected), decode(expected));
}

TEST_P(Quantised, ANanSpoilsItsQ8BlockAndNoOther) {
  std::vector<float> values(64, 1);
  values[5] = std::nanf("");
  const Values decoded = decode(convert<q8_0>(values));
  EXPECT_TRUE(std::isnan(decoded[5]));
  EXPECT_NEAR(decoded[37], 1, 1e-3);
}

TEST_P(Quantised, RotatingIntoQ8EqualsRotatingAndThenQuantising) {
  for (const Pairing pairing : both_pairings) {
    const Plan plan = plan_for({128, 10000, pairing, 72, 10}, Yarn{4, 2048});
    const std::vector<float> keys = random_elements(3 * 19 * 128, 3);
    const auto source = operand(token_major(keys.data(), 3, 19, 128));
    std::vector<float> plain(keys.size());
    std::vector<float> normed(keys.size());
    std::vector<q8_0> blocks(keys.size() / 32);
    std::vector<q8_0> normed_blocks(blocks.size());
    ASSERT_TRUE(succeeds(rotate(
        plan, Positions::starting_at(50), source.into(token_major(plain.data(), 3, 19, 128)),
        source.into(token_major(blocks.data(), 3, 19, 4)),
        source.rms_norm_after(nullptr, 1e-6).into(token_major(normed.data(), 3, 19, 128)),
        source.rms_norm_after(nullptr, 1e-6).into(token_major(normed_blocks.data(), 3, 19, 4)))));
    EXPECT_TRUE(same_bits(blocks, quantise_by_definition(plain)));
    EXPECT_TRUE(same_bits(normed_blocks, quantise_by_definition(normed)));
  }
}

TEST_P(Quantised, ShiftingQ8RequantisesOnlyTheBlocksThatRotate) {
  const Plan plan = plan_for({128, 10000, Pairing::half, 40, 40});
  std::vector<q8_0> cache = quantise_by_definition(random_elements(2 * 128, 4));
  std::fill_n(cache[0].values, 32, 3);  // Not as a quantiser would leave it.
  const std::vector<q8_0> before = cache;
  ASSERT_TRUE(succeeds(shift(plan, Positions::all(0), token_major(cache.data(), 2, 1, 4))));
  EXPECT_TRUE(same_bits(cache, before));

  ASSERT_TRUE(
      succeeds(shift(plan, Positions::starting_at(-60), token_major(cache.data(), 2, 1, 4))));
  std::vector<q8_0> expected =
      quantise_by_definition(elements<float>(rotated(plan, -60, decode(before))));
  expected[0] = before[0];
  EXPECT_TRUE(same_bits(cache, expected));
}

}  // namespace fastrope::test::quantised_test
