#include <gtest/gtest.h>

#include <algorithm>

#include <fastrope/fastrope.hpp>

#include "support/every_isa.hpp"
#include "support/guarded_buffer.hpp"
#include "support/reference.hpp"
#include "support/values.hpp"

namespace fastrope::test::layouts_test {

/// The view's elements in `[batch, token, head, channel]` order.
template <class T>
Values gather(const Heads<T>& view) {
  Values values;
  for (Index b = 0; b < view.batches; ++b) {
    for (Index t = 0; t < view.tokens; ++t) {
      for (Index h = 0; h < view.heads; ++h) {
        const Values head = doubles(
            view.data + b * view.batch_stride + t * view.token_stride + h * view.head_stride,
            view.head_dim);
        values.insert(values.end(), head.begin(), head.end());
      }
    }
  }
  return values;
}

FASTROPE_ON_EVERY_ISA(Layouts);

TEST_P(Layouts, FusedRowsLeaveVAndPaddingAlone) {
  using worked::x;
  const Values row = joined({x, times(2, x), times(3, x), times(4, x), {9}});
  std::vector<float> data = elements<float>(joined({{8}, row, row}));
  auto q = token_major(data.data() + 1, 2, 2, 4);
  auto k = token_major(data.data() + 9, 2, 1, 4);
  q.token_stride = k.token_stride = 17;
  const int positions[] = {1, 5};
  ASSERT_TRUE(succeeds(rotate(plan_for(worked::spec), Positions::list(positions, 2), q, k)));
  const auto after = [](const Values& r) {
    return joined({r, times(2, r), times(3, r), times(4, x), {9}});
  };
  EXPECT_TRUE(close_to(data, joined({{8}, after(worked::at_1), after(worked::at_5)}),
                       3 * worked::tolerance));
}

template <class T>
void expect_layouts_agree(const Plan& plan) {
  constexpr Index batches = 3;
  constexpr Index tokens = 23;
  constexpr Index heads = 11;
  const Index width = plan.spec().head_dim;
  constexpr Index first = (1 << 20) - 10;  // From 2^20 on, angles take another step.
  const Positions positions = Positions::starting_at(first);
  std::vector<T> input = random_elements<T>(batches * tokens * heads * width, 4);
  const Heads<T> source = head_major(input.data(), batches, heads, tokens, width);

  // One head at a time is the plainest call there is.
  Values expected;
  const Values in_order = gather(source);
  for (Index head = 0; head < batches * tokens * heads; ++head) {
    const Values one = rotated<T>(plan, first + head / heads % tokens,
                                  doubles(in_order.data() + head * width, width));
    expected.insert(expected.end(), one.begin(), one.end());
  }

  std::vector<T> dense(input.size());
  std::vector<T> padded(static_cast<std::size_t>(batches * tokens * heads * (width + 3)));
  const Heads<T> transposed = token_major(dense.data(), batches, tokens, heads, width);
  const Heads<T> time_major{padded.data() + 1,
                            batches,
                            tokens,
                            heads,
                            width,
                            heads * (width + 3),
                            batches * heads * (width + 3),
                            width + 3};
  ASSERT_TRUE(succeeds(
      rotate(plan, positions, operand(source).into(transposed), operand(source).into(time_major))));
  ASSERT_TRUE(succeeds(rotate(plan, positions, source)));
  EXPECT_TRUE(same_bits(gather(transposed), expected));
  EXPECT_TRUE(same_bits(gather(time_major), expected));
  EXPECT_TRUE(same_bits(gather(source), expected));
}

TEST_P(Layouts, AllGiveTheSameBits) {
  for (const Pairing pairing : both_pairings) {
    for (const Index width : {76, 32, 48, 128}) {
      const Plan plan = plan_for({width + 14, 10000, pairing, width, 5}, Yarn{4, 2048});
      expect_layouts_agree<float>(plan);
      expect_layouts_agree<bf16>(plan);
    }
  }
}

TEST(LargeDestinations, GetTheBitsOfARotationInPlace) {
  // Many slices and tiles, and heads that start between cache lines.
  constexpr Index tokens = 901;
  constexpr Index heads = 13;
  const Plan plan = *make_plan({72, 10000, Pairing::half, 48, 8},
                               PerHead{std::vector<Values>(heads, Values(24, 0.1))});
  const std::vector<float> pattern = random_elements(997, 1);
  std::vector<float> source;
  while (count(source) < tokens * heads * 72)
    source.insert(source.end(), pattern.begin(), pattern.end());
  std::vector<float> destination(source.size() + 1);
  for (const int form : {0, 1, 2, 3}) {
    const auto view = [&](float* data) {
      return form % 2 == 0 ? token_major(data, tokens, heads, 72)
                           : head_major(data, heads, tokens, 72);
    };
    const Plan own = form < 2 ? *make_plan(plan.spec()) : plan;
    float* const written = destination.data() + (form == 2 ? 1 : 0);
    for (const Index part : {0, 1})
      ASSERT_TRUE(succeeds(rotate(Part{part, 2}, own, Positions::starting_at(3),
                                  operand(view(source.data())).into(view(written)))));
    ASSERT_TRUE(succeeds(rotate(own, Positions::starting_at(3), view(source.data()))));
    EXPECT_TRUE(std::equal(written, written + tokens * heads * 72, source.data())) << form;
  }
}

TEST_P(Layouts, OffsetsExceed32Bits) {
  constexpr std::size_t stride = std::size_t{1} << 30;
  Reservation space(5 * stride * sizeof(float));
  std::vector<float*> tokens;
  for (std::size_t t = 0; t < 5; ++t) {
    tokens.push_back(
        static_cast<float*>(space.open(t * stride * sizeof(float), Reservation::page())));
    std::copy(worked::x.begin(), worked::x.end(), tokens.back());
  }
  auto view = token_major(tokens[0], 5, 1, 4);
  view.token_stride = stride;
  const int positions[] = {5, 5, 5, 5, 5};
  ASSERT_TRUE(succeeds(rotate(plan_for(worked::spec), Positions::list(positions, 5), view)));
  for (const float* token : tokens)
    EXPECT_TRUE(close_to(doubles(token, 4), worked::at_5, worked::tolerance));
}

TEST_P(Layouts, ASourceMayRepeatOneHead) {
  const std::vector<float> shared = elements<float>(worked::x);
  std::vector<float> heads(8);
  auto source = token_major(shared.data(), 1, 2, 4);
  source.head_stride = 0;
  ASSERT_TRUE(succeeds(rotate(plan_for(worked::spec), Positions::starting_at(5),
                              operand(source).into(token_major(heads.data(), 1, 2, 4)))));
  EXPECT_TRUE(close_to(heads, joined({worked::at_5, worked::at_5}), worked::tolerance));
}

TEST_P(Layouts, OperandsOfOneCallKeepTheirOwnPrecision) {
  const Plan plan = plan_for({128, 10000, Pairing::half});
  const Values input = doubles(random_elements(40 * 128, 5));
  std::vector<float> first = elements<float>(input);
  std::vector<double> second = input;
  std::vector<float> third = first;
  const Positions positions = Positions::starting_at(77);
  ASSERT_TRUE(succeeds(rotate(plan, positions, token_major(first.data(), 40, 1, 128),
                              token_major(second.data(), 40, 1, 128),
                              token_major(third.data(), 40, 1, 128))));
  EXPECT_EQ(doubles(first), rotated(plan, positions, input));
  EXPECT_EQ(second, rotated<double>(plan, positions, input));
  EXPECT_EQ(third, first);
}

TEST_P(Layouts, QueryHeadsUseTheFrequenciesOfTheirKeyHead) {
  const Plan plan = plan_for({36, 10000, Pairing::half}, PerHead{{random_elements<double>(18, 1),
                                                                  random_elements<double>(18, 2),
                                                                  random_elements<double>(18, 3)},
                                                                 1.5});
  constexpr Index tokens = 35;
  const std::vector<float> q_input = random_elements(tokens * 6 * 36, 4);
  const std::vector<float> k_input = random_elements(tokens * 3 * 36, 5);
  std::vector<float> q = q_input;
  std::vector<float> k = k_input;
  ASSERT_TRUE(succeeds(rotate(plan, Positions::starting_at(0), token_major(q.data(), tokens, 6, 36),
                              token_major(k.data(), tokens, 3, 36))));
  for (Index head = 0; head < tokens * 6; ++head) {
    const Reference reference(plan, head % 6 / 2);
    const Index token = head / 6;
    ASSERT_TRUE(agrees(reference, token, doubles(q_input.data() + head * 36, 36),
                       doubles(q.data() + head * 36, 36), precision_of<float>));
    ASSERT_TRUE(agrees(reference, token, doubles(k_input.data() + head / 2 * 36, 36),
                       doubles(k.data() + head / 2 * 36, 36), precision_of<float>));
  }
}

// Such operands are rotated as one if nothing else tells them apart.
TEST_P(Layouts, KRightAfterQKeepsItsOwnStrides) {
  for (const auto stride :
       {&Heads<float>::batch_stride, &Heads<float>::token_stride, &Heads<float>::head_stride}) {
    std::vector<float> data(256);
    const Heads<float> q{data.data(), 2, 2, 2, 4, 128, 48, 4};
    Heads<float> k = q;
    k.data += 8;
    k.*stride += 12;
    Values expected(data.size());
    for (const Heads<float>& view : {q, k}) {
      for (Index i = 0; i < 8; ++i) {
        float* const head = view.data + i / 4 * view.batch_stride + i / 2 % 2 * view.token_stride +
                            i % 2 * view.head_stride;
        std::copy_n(elements<float>(worked::x).begin(), 4, head);
        std::copy_n(worked::at_5.begin(), 4, expected.begin() + (head - data.data()));
      }
    }
    ASSERT_TRUE(succeeds(rotate(plan_for(worked::spec), Positions::all(5), q, k)));
    EXPECT_TRUE(close_to(doubles(data), expected, worked::tolerance));
  }
}

TEST_P(Layouts, KRightAfterQMayDifferInStridesThatNeverStep) {
  for (const Index tokens : {1, 2}) {
    Values data = joined({worked::x, worked::x, worked::x, worked::x, worked::x, worked::x});
    auto q = token_major(data.data(), tokens, 2, 4);
    auto k = token_major(data.data() + 8, tokens, 1, 4);
    if (tokens > 1) q.token_stride = k.token_stride = 12;
    ASSERT_TRUE(succeeds(rotate(plan_for(worked::spec), Positions::starting_at(1), q, k)));
    const Values& second = tokens > 1 ? worked::at_2 : worked::x;
    EXPECT_TRUE(close_to(data,
                         joined({worked::at_1, worked::at_1, worked::at_1, second, second, second}),
                         worked::tolerance));
  }
}

TEST_P(Layouts, KRightAfterQKeepsItsOwnType) {
  struct {
    f16 q[4]{f16(1), f16(2), f16(3), f16(4)};
    bf16 k[4]{bf16(1), bf16(2), bf16(3), bf16(4)};
  } row;
  ASSERT_TRUE(succeeds(rotate(plan_for(worked::spec), Positions::all(5),
                              token_major(row.q, 1, 1, 4), token_major(row.k, 1, 1, 4))));
  EXPECT_TRUE(close_to(doubles(row.q, 4), worked::at_5, worked::tolerance, 0x1p-11));
  EXPECT_TRUE(close_to(doubles(row.k, 4), worked::at_5, worked::tolerance, 0x1p-8));
}

}  // namespace fastrope::test::layouts_test
