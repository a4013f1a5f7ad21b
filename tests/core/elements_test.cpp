#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <type_traits>

#include <fastrope/fastrope.hpp>

#include "support/every_isa.hpp"
#include "support/values.hpp"

namespace fastrope::test::elements_test {

using detail::bit_cast;

static_assert(std::is_trivial_v<f16> && sizeof(f16) == 2);
static_assert(std::is_trivial_v<bf16> && sizeof(bf16) == 2);

template <class T>
constexpr int fraction_bits = std::is_same_v<T, f16> ? 10 : 7;

template <class T>
constexpr int infinity_bits = 0x7FFF >> fraction_bits<T> << fraction_bits<T>;

/// The value of positive bits by the IEEE 754 formula. Infinity's give the next power of two.
template <class T>
double decode(int bits) {
  const int unit = 1 << fraction_bits<T>;
  const int bias = infinity_bits<T> / unit / 2;
  const int significand = bits < unit ? bits : unit + bits % unit;
  return std::ldexp(significand, std::max(bits / unit, 1) - bias - fraction_bits<T>);
}

template <class T>
std::vector<T> all_values() {
  std::vector<T> all(0x10000);
  for (std::size_t bits = 0; bits < all.size(); ++bits)
    all[bits].bits = static_cast<std::uint16_t>(bits);
  return all;
}

/// Passes `values` through a rotation call's unrotated channels, into another type.
template <class To, class From>
std::vector<To> convert(Isa isa, std::vector<From> values) {
  const Index tokens = count(values) / 31 + 1;
  std::vector<From> heads(static_cast<std::size_t>(tokens * 33));
  for (std::size_t i = 0; i < values.size(); ++i) heads[i / 31 * 33 + i % 31 + 2] = values[i];
  std::vector<To> out(heads.size());
  EXPECT_TRUE(succeeds(rotate(*make_plan({33, 10000, Pairing::half, 2})->with_isa(isa),
                              Positions::starting_at(0),
                              operand(token_major(heads.data(), tokens, 1, 33))
                                  .into(token_major(out.data(), tokens, 1, 33)))));
  std::vector<To> result;
  for (std::size_t i = 0; i < values.size(); ++i) result.push_back(out[i / 31 * 33 + i % 31 + 2]);
  return result;
}

template <class T>
void expect_every_value_widens(Isa isa) {
  const std::vector<float> wide = convert<float>(isa, all_values<T>());
  for (std::size_t bits = 0; bits < wide.size(); ++bits) {
    const int size = static_cast<int>(bits & 0x7FFF);
    ASSERT_EQ(std::signbit(wide[bits]), bits >= 0x8000) << bits;
    ASSERT_EQ(std::isnan(wide[bits]), size > infinity_bits<T>) << bits;
    if (size > infinity_bits<T>) continue;
    ASSERT_EQ(std::fabs(wide[bits]), size == infinity_bits<T> ? HUGE_VAL : decode<T>(size)) << bits;
  }
}

template <class T>
void expect_every_boundary_rounds(Isa isa) {
  std::vector<float> inputs;
  std::vector<int> expected;
  for (int bits = 0; bits < infinity_bits<T>; ++bits) {
    const auto tie = static_cast<float>((decode<T>(bits) + decode<T>(bits + 1)) / 2);
    const auto exact = static_cast<float>(decode<T>(bits));
    inputs.insert(inputs.end(),
                  {exact, std::nextafter(tie, 0.0F), tie, std::nextafter(tie, HUGE_VALF), -tie});
    expected.insert(expected.end(),
                    {bits, bits, bits + bits % 2, bits + 1, 0x8000 + bits + bits % 2});
  }
  const std::vector<T> narrow = convert<T>(isa, inputs);
  for (std::size_t i = 0; i < inputs.size(); ++i)
    ASSERT_EQ(narrow[i].bits, expected[i]) << inputs[i];
}

template <class T>
void expect_nan_survives(Isa isa) {
  std::vector<float> nans;
  for (int repeat = 0; repeat < 8; ++repeat) {
    for (const std::uint32_t bits :
         {0x7F800001U, 0x7FFFFFFFU, 0xFFFFFFFFU, 0xFF800001U, 0x7FC00000U})
      nans.push_back(bit_cast<float>(bits));
  }
  for (const T value : convert<T>(isa, nans)) EXPECT_GT(value.bits & 0x7FFF, infinity_bits<T>);
}

FASTROPE_ON_EVERY_ISA(Elements);

TEST_P(Elements, Every16BitValueWidensExactly) {
  expect_every_value_widens<f16>(GetParam());
  expect_every_value_widens<bf16>(GetParam());
}

TEST_P(Elements, EveryBoundaryRoundsToNearestEven) {
  expect_every_boundary_rounds<f16>(GetParam());
  expect_every_boundary_rounds<bf16>(GetParam());
}

TEST_P(Elements, NanStaysNan) {
  expect_nan_survives<f16>(GetParam());
  expect_nan_survives<bf16>(GetParam());
}

// Between bf16 views, whole registers round by another route than single values do.
TEST_P(Elements, EveryBf16ProductRoundsToNearestEven) {
  const std::vector<bf16> all = all_values<bf16>();
  for (const float magnitude : {1.0F, 1.5F, 1.25F, 1.00390625F, 0.7F}) {
    const Plan plan = plan_for({128, 10000, Pairing::half}, Explicit{Values(64, 0.0), magnitude});
    std::vector<bf16> data(2 * all.size());
    for (std::size_t i = 0; i < all.size(); ++i) data[i / 64 * 128 + i % 64] = all[i];
    ASSERT_TRUE(
        succeeds(rotate(plan, Positions::starting_at(0), token_major(data.data(), 1024, 1, 128))));
    for (std::size_t i = 0; i < all.size(); ++i) {
      const auto expected = static_cast<float>(bf16(static_cast<float>(all[i]) * magnitude));
      const auto actual = static_cast<float>(data[i / 64 * 128 + i % 64]);
      ASSERT_TRUE(actual == expected || (std::isnan(actual) && std::isnan(expected)))
          << i << " times " << magnitude;
    }
  }
}

TEST_P(Elements, AnEnginesOwnTypeIsRotatedInItsOwnStorage) {
  struct EngineBf16 {
    std::uint16_t storage;
  };
  const Plan plan = plan_for({2, 10000, Pairing::half});
  std::vector<std::uint16_t> half{0x4200, 0x4000};  // 3 and 2.
  std::vector<EngineBf16> brain{{0x4040}, {0x4000}};
  ASSERT_TRUE(
      succeeds(rotate(plan, Positions::starting_at(8), token_major(as_f16(half.data()), 1, 1, 2),
                      token_major(as_bf16(brain.data()), 1, 1, 2))));
  // Rounding each step would give -2.4140625 and -2.40625.
  EXPECT_EQ(doubles(as_f16(half.data()), 2), (Values{-2.416015625, 2.677734375}));
  EXPECT_EQ(doubles(as_bf16(brain.data()), 2), (Values{-2.421875, 2.671875}));
}

}  // namespace fastrope::test::elements_test
