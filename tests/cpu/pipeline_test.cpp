// Every width, offset and pair of element types, against the d x d matrix.

#include <gtest/gtest.h>

#include <cmath>
#include <complex>

#include <fastrope/fastrope.hpp>

#include "support/every_isa.hpp"
#include "support/guarded_buffer.hpp"
#include "support/reference.hpp"
#include "support/values.hpp"

namespace fastrope::test::pipeline_test {

constexpr Index far_position = 131071;  // Far enough to expose float angles.

template <class Source, class Destination>
void expect_rotated(const Plan& plan, Index heads, const std::vector<Source>& input,
                    const std::vector<Destination>& output) {
  const Index width = plan.spec().head_dim;
  const Precision precision = precision_of<Destination>;
  for (Index head = 0; head < count(input) / width; ++head) {
    const Index position = far_position + head / heads;
    ASSERT_TRUE(agrees(Reference(plan), position, doubles(input.data() + head * width, width),
                       doubles(output.data() + head * width, width), precision))
        << "head " << head;
  }
}

template <class T>
void expect_in_place(const Plan& plan, Index tokens, Index heads, Guard guard) {
  const Index width = plan.spec().head_dim;
  const std::vector<T> input = random_elements<T>(tokens * heads * width, 7);
  GuardedBuffer<T> data(input, guard);
  ASSERT_TRUE(succeeds(rotate(plan, Positions::starting_at(far_position),
                              token_major(data.data(), tokens, heads, width))));
  expect_rotated(plan, heads, input, data.values());
}

template <class Source, class Destination>
void expect_converted(const Plan& plan) {
  const Index width = plan.spec().head_dim;
  const std::vector<Source> input = random_elements<Source>(2 * width, 8);
  GuardedBuffer<Source> from(input, Guard::after);
  GuardedBuffer<Destination> to(random_elements<Destination>(2 * width, 9), Guard::after);
  const Source* const read_only = from.data();
  ASSERT_TRUE(succeeds(rotate(
      plan, Positions::starting_at(far_position),
      operand(token_major(read_only, 1, 2, width)).into(token_major(to.data(), 1, 2, width)))));
  EXPECT_TRUE(same_bits(from.values(), input));
  expect_rotated(plan, 2, input, to.values());
}

FASTROPE_ON_EVERY_ISA(Pipeline);

TEST_P(Pipeline, RotatesEachTailLengthInsideTheBuffer) {
  for (const Pairing pairing : both_pairings) {
    for (Index width = 2; width <= 260; width += width < 130 ? 2 : 26) {
      SCOPED_TRACE(width);
      const Plan plan = plan_for({width, 10000, pairing});
      for_each_type([&](auto element) {
        expect_in_place<decltype(element)>(plan, 1, 1, Guard::before);
        expect_in_place<decltype(element)>(plan, 1, 1, Guard::after);
      });
    }
  }
}

TEST_P(Pipeline, RotatesEveryHeadOfEveryTile) {
  for (const Pairing pairing : both_pairings) {
    for (const Spec& spec : {Spec{6, 10000, pairing}, Spec{11, 10000, pairing, 8, 1}}) {
      expect_in_place<float>(plan_for(spec), 70, 19, Guard::after);
    }
    for_each_type([&](auto element) {
      expect_in_place<decltype(element)>(plan_for({256, 10000, pairing}), 2, 9, Guard::after);
    });
  }
}

TEST_P(Pipeline, ConvertsBetweenAllTypes) {
  for (const Pairing pairing : both_pairings) {
    for (const Spec& spec : {Spec{254, 10000, pairing}, Spec{133, 10000, pairing, 64, 6},
                             Spec{65, 10000, pairing, 2, 63}}) {
      const Plan plan = plan_for(spec, Yarn{4, 2048});
      for_each_type([&](auto from) {
        for_each_type([&](auto to) { expect_converted<decltype(from), decltype(to)>(plan); });
      });
    }
  }
}

TEST_P(Pipeline, RotatesHeadsWiderThanATile) {
  for (const Pairing pairing : both_pairings) {
    const Plan plan = plan_for({2106, 10000, pairing, 2102, 3});
    expect_converted<float, double>(plan);
  }
}

TEST_P(Pipeline, TellsThePairingsApart) {
  EXPECT_TRUE(
      close_to(rotated(plan_for(worked::spec), 1, worked::x), worked::at_1, worked::tolerance));
  EXPECT_TRUE(close_to(rotated(plan_for({4, 10000, Pairing::interleaved}), 1, worked::x),
                       {-1.1426397, 1.9220756, 2.9598507, 4.0297995}, worked::tolerance));
}

TEST_P(Pipeline, PartialRotationFollowsTheRotaryWidth) {
  EXPECT_TRUE(
      close_to(rotated(plan_for({6, 10000, Pairing::half, 4}), 5, joined({worked::x, {5, 6}})),
               joined({worked::at_5, {5, 6}}), worked::tolerance));
  EXPECT_TRUE(
      close_to(rotated(plan_for({6, 10000, Pairing::half, 4, 2}), 5, joined({{5, 6}, worked::x})),
               joined({{5, 6}, worked::at_5}), worked::tolerance));
}

TEST_P(Pipeline, UnrotatedChannelsKeepTheirBits) {
  const Plan plan = plan_for({7, 10000, Pairing::half, 2, 2}, Explicit{{1}, 3});
  const std::vector<std::uint16_t> input{0x7C01, 0x8000, 0, 0, 0xFFFF, 0x0001, 0x7F81};
  std::vector<std::uint16_t> as_half(7);
  std::vector<std::uint16_t> as_brain(7);
  ASSERT_TRUE(succeeds(rotate(plan, Positions::starting_at(0),
                              operand(token_major(as_f16(input.data()), 1, 1, 7))
                                  .into(token_major(as_f16(as_half.data()), 1, 1, 7)),
                              operand(token_major(as_bf16(input.data()), 1, 1, 7))
                                  .into(token_major(as_bf16(as_brain.data()), 1, 1, 7)))));
  EXPECT_EQ(as_half, input);
  EXPECT_EQ(as_brain, input);
}

TEST_P(Pipeline, ConvertsInPlaceBetweenTypesOfOneSize) {
  std::vector<f16> data = elements<f16>({3, 2, 5});
  ASSERT_TRUE(succeeds(rotate(plan_for({3, 10000, Pairing::half, 2}), Positions::starting_at(8),
                              operand(token_major(data.data(), 1, 1, 3))
                                  .into(token_major(as_bf16(data.data()), 1, 1, 3)))));
  EXPECT_EQ(doubles(as_bf16(data.data()), 3), (Values{-2.421875, 2.671875, 5}));
}

TEST_P(Pipeline, NanAndOverflowStayInTheirPair) {
  const Values result = rotated(plan_for(worked::spec), 1, {std::nan(""), 2, 3, 4});
  EXPECT_TRUE(std::isnan(result[0]) && std::isnan(result[2]));
  EXPECT_TRUE(close_to(Values{result[1], result[3]}, {worked::at_1[1], worked::at_1[3]},
                       worked::tolerance));
  EXPECT_EQ(rotated<f16>(plan_for({2, 10000, Pairing::half}), 1, {60000, 60000}),
            (Values{-18064, HUGE_VAL}));
}

TEST_P(Pipeline, ComplexNumbersAreMultipliedByAUnitPhase) {
  using Complex = std::complex<double>;
  const Plan plan = plan_for({4, 10000, Pairing::interleaved});
  const std::vector<Complex> input{{1, 2}, {3, 4}, {5, 6}, {7, 8}};
  std::vector<Complex> in_place = input;
  std::vector<float> real(8);
  ASSERT_TRUE(succeeds(
      rotate(plan, Positions::starting_at(3), token_major(in_place.data(), 2, 1, 2),
             operand(token_major(input.data(), 2, 1, 2)).into(token_major(real.data(), 2, 1, 4)))));
  const Values angles{3, 0.03, 4, 0.04};
  for (std::size_t i = 0; i < input.size(); ++i) {
    const Complex expected = input[i] * std::polar(1.0, angles[i]);
    EXPECT_LT(std::abs(in_place[i] - expected), 1e-14);
    EXPECT_LT(std::abs(Complex(real[2 * i], real[2 * i + 1]) - expected), 1e-6);
  }
}

}  // namespace fastrope::test::pipeline_test
