// Norms, scales, slots and operands of their own shape.

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include <fastrope/fastrope.hpp>

#include "support/every_isa.hpp"
#include "support/guarded_buffer.hpp"
#include "support/reference.hpp"
#include "support/values.hpp"

namespace fastrope::test::fused_test {

constexpr double epsilon = 0.01;  // Large enough to show.
// A float norm's sum, root, quotient and two products, on results of up to 4 or so.
constexpr double norm_tolerance = 3e-6;

/// Each run of `span` values, normalised and times `offset + weights`.
Values normalised(Values x, Index span, const std::vector<float>& weights, double offset = 0) {
  for (auto run = x.begin(); run != x.end(); run += span) {
    const double root = std::sqrt(
        std::inner_product(run, run + span, run, 0.0) / static_cast<double>(span) + epsilon);
    for (Index i = 0; i < span; ++i)
      run[i] *= (offset + weights[static_cast<std::size_t>(i)]) / root;
  }
  return x;
}

/// Tokens from position 1000, each of `heads` heads, by the d x d matrix.
Values by_matrix(const Plan& plan, Index heads, const Values& x) {
  const Index width = plan.spec().head_dim;
  Values result;
  for (Index head = 0; head < count(x) / width; ++head) {
    const Index position = 1000 + head / heads;
    const Values one = Reference(plan).rotate(position, doubles(x.data() + head * width, width));
    result.insert(result.end(), one.begin(), one.end());
  }
  return result;
}

struct Shape {
  Index tokens;
  Index heads;
  Spec spec;
};

/// Runs `describe(operand)` in place, in three parts, between unmapped pages.
template <class T, class Describe>
Values fused(const Plan& plan, const Shape& shape, const Values& input, const Describe& describe) {
  GuardedBuffer<T> data(elements<T>(input), Guard::after);
  const auto described =
      describe(operand(token_major(data.data(), shape.tokens, shape.heads, shape.spec.head_dim)));
  for (Index part = 0; part < 3; ++part)
    EXPECT_TRUE(succeeds(rotate(Part{part, 3}, plan, Positions::starting_at(1000), described)));
  return doubles(data.values());
}

template <class T>
void expect_every_norm(const Plan& plan, const Shape& shape, double tolerance) {
  const Index width = shape.spec.head_dim;
  const Index row = shape.heads * width;
  const Values x = doubles(random_elements(shape.tokens * row, 1));
  const std::vector<float> weights = random_elements(row, 2);
  const std::vector<float> ones(weights.size(), 1);
  const float* const w = weights.data();
  const auto check = [&](const auto& describe, const Values& expected) {
    return close_to(fused<T>(plan, shape, x, describe), expected, tolerance);
  };
  const auto turned = [&](const Values& heads) { return by_matrix(plan, shape.heads, heads); };

  EXPECT_TRUE(
      check([&](auto q) { return q.rms_norm(w, epsilon); }, turned(normalised(x, width, weights))));
  EXPECT_TRUE(check([&](auto q) { return q.rms_norm(nullptr, epsilon); },
                    turned(normalised(x, width, ones))));
  EXPECT_TRUE(
      check([&](auto q) { return q.rms_norm(w, epsilon, Norm::per_head_plus_one).scale(0.5); },
            times(0.5, turned(normalised(x, width, weights, 1)))));
  EXPECT_TRUE(check([&](auto q) { return q.scale(-0.25).rms_norm(w, epsilon, Norm::whole_row); },
                    times(-0.25, turned(normalised(x, row, weights)))));
  EXPECT_TRUE(check([&](auto q) { return q.scale(0.5).rms_norm_after(w, epsilon); },
                    times(0.5, normalised(turned(x), width, weights))));
  EXPECT_TRUE(check([&](auto q) { return q.scale(0.125); }, times(0.125, turned(x))));
  EXPECT_TRUE(check([&](auto v) { return v.unrotated().rms_norm(w, epsilon); },
                    normalised(x, width, weights)));
}

FASTROPE_ON_EVERY_ISA(Fused);

TEST_P(Fused, EveryNormFollowsItsFormula) {
  const Shape shapes[] = {{2, 35, {128, 1e4, Pairing::half}},
                          {70, 3, {22, 1e4, Pairing::interleaved}},
                          {1, 70, {7, 1e4, Pairing::half, 4, 1}},
                          {2, 2, {319, 1e4, Pairing::interleaved, 64, 100}}};
  for (const Shape& shape : shapes) {
    SCOPED_TRACE(shape.spec.head_dim);
    const Plan plan = plan_for(shape.spec, Yarn{4, 2048});
    expect_every_norm<float>(plan, shape, norm_tolerance);
    expect_every_norm<double>(plan, shape, 1e-12);
  }
}

TEST_P(Fused, NormsTheWidestHeadAllowed) {
  const Shape shape{2, 2, {2048, 1e4, Pairing::half}};
  const Plan plan = plan_for(shape.spec);
  const Values x = random_elements<double>(4 * 2048, 1);
  const Values expected = fused<double>(
      plan, shape, normalised(x, 2048, std::vector<float>(2048, 1)), [](auto q) { return q; });
  EXPECT_TRUE(
      close_to(fused<double>(plan, shape, x, [](auto q) { return q.rms_norm(nullptr, epsilon); }),
               expected, 1e-13));
}

TEST_P(Fused, ALayerWritesKAndVToTheirPagedCaches) {
  constexpr Index tokens = 3;
  constexpr Index width = 32;
  const Plan plan = plan_for({width, 1e4, Pairing::half});
  const std::vector<float> weights = random_elements(width, 1);
  const std::vector<float> input = random_elements(tokens * 4 * width, 2);  // Two Q, a K and a V.
  std::vector<float> rows = input;
  const auto part_of_row = [&](Index first, Index heads) {
    auto view = token_major(rows.data() + first * width, tokens, heads, width);
    view.token_stride = 4 * width;
    return operand(view);
  };
  std::vector<f16> cache(3 * 2 * 2 * width);  // [blocks][K or V][block_size]
  auto keys = token_major(cache.data(), 3, 2, 1, width);
  keys.batch_stride *= 2;
  auto values = keys;
  values.data += 2 * width;
  const std::int64_t slots[] = {5, -1, 2};
  ASSERT_TRUE(succeeds(rotate(
      plan, Positions::starting_at(1000), part_of_row(0, 2).rms_norm(weights.data(), epsilon),
      part_of_row(2, 1).rms_norm(weights.data(), epsilon).into(keys, slots, tokens),
      part_of_row(3, 1).unrotated().into(values, slots, tokens))));

  const Values turned = by_matrix(plan, 4, normalised(doubles(input), width, weights));
  Values expected_rows = doubles(input);
  Values expected_cache(cache.size());
  for (Index t = 0; t < tokens; ++t) {
    std::copy_n(turned.begin() + t * 4 * width, 2 * width, expected_rows.begin() + t * 4 * width);
    if (slots[t] < 0) continue;
    const auto key = expected_cache.begin() + (slots[t] / 2 * 4 + slots[t] % 2) * width;
    std::copy_n(turned.begin() + (t * 4 + 2) * width, width, key);
    std::copy_n(input.begin() + (t * 4 + 3) * width, width, key + 2 * width);
  }
  EXPECT_TRUE(close_to(rows, expected_rows, norm_tolerance));
  EXPECT_TRUE(close_to(doubles(cache), expected_cache, norm_tolerance, 0x1p-11));
}

TEST_P(Fused, ANegativeSlotIsSkippedAndOnePastTheEndIsRefused) {
  const Plan plan = plan_for(worked::spec);
  const Values nines(4, 9);
  const std::vector<float> keys =
      elements<float>(joined({worked::x, Values(4, std::nan("")), worked::x}));
  GuardedBuffer<float> cache(std::vector<float>(16, 9), Guard::before);
  const int positions[] = {1, 2, 5};
  const auto write = [&](const std::vector<int>& slots) {
    return rotate(plan, Positions::list(positions, 3),
                  operand(token_major(keys.data(), 3, 1, 4))
                      .into(token_major(cache.data(), 4, 1, 4), slots.data(), count(slots)));
  };
  EXPECT_TRUE(refused(write({2, -1, 4}), Code::bad_slots, "past the end"));
  EXPECT_TRUE(refused(write({2, -1}), Code::bad_slots, "number of slots"));
  EXPECT_EQ(cache.values(), std::vector<float>(16, 9));
  ASSERT_TRUE(succeeds(write({2, -1, 0})));
  EXPECT_TRUE(close_to(cache.values(), joined({worked::at_5, nines, worked::at_1, nines}),
                       worked::tolerance));

  const int chosen[] = {0, -1, 2};
  const int distances[] = {2, 77, 1};
  ASSERT_TRUE(succeeds(shift(plan, Positions::list(distances, 3),
                             operand(token_major(cache.data(), 2, 2, 1, 4), chosen, 3))));
  EXPECT_TRUE(close_to(cache.values(), joined({worked::at_7, nines, worked::at_2, nines}),
                       worked::tolerance));
}

TEST_P(Fused, MlaRotatesTheTailsOfHeadsOfTwoSizes) {
  const Plan plan = plan_for({6, 10000, Pairing::half, 4, 2});
  std::vector<float> q = elements<float>(joined({{8, 9}, worked::x, {6, 7}, worked::x}));
  const std::vector<float> latent = elements<float>(joined({{5, 6, 7, 8, 9}, worked::x}));
  std::vector<float> cache(9);
  ASSERT_TRUE(succeeds(rotate(plan, Positions::all(5), token_major(q.data(), 1, 2, 6),
                              operand(token_major(latent.data(), 1, 1, 9))
                                  .rotary_offset(5)
                                  .into(token_major(cache.data(), 1, 1, 9)))));
  EXPECT_TRUE(close_to(q, joined({{8, 9}, worked::at_5, {6, 7}, worked::at_5}), worked::tolerance));
  EXPECT_TRUE(close_to(cache, joined({{5, 6, 7, 8, 9}, worked::at_5}), worked::tolerance));
}

TEST_P(Fused, AnUnrotatedOperandIsVisitedOnceWhateverThePlan) {
  const Plan plan =
      plan_for({2100, 1e4, Pairing::half}, PerHead{{Values(1050, 1), Values(1050, 2)}});
  std::vector<float> v(3 * 5, 1);
  ASSERT_TRUE(succeeds(rotate(plan, Positions::all(5),
                              operand(token_major(v.data(), 1, 3, 5)).unrotated().scale(2))));
  EXPECT_EQ(v, std::vector<float>(15, 2));
}

TEST(FusedRefusals, NameTheCause) {
  const Plan plan = *make_plan(worked::spec);
  std::vector<float> data(4200, 1);
  const auto q = operand(token_major(data.data(), 1, 2, 4));
  const auto cache = token_major(data.data() + 8, 4, 2, 4);
  const auto call = [&](const auto& described) {
    return rotate(plan, Positions::all(1), described);
  };
  const int* const no_slots = nullptr;
  const int slot = 0;
  EXPECT_TRUE(refused(call(q.rms_norm(nullptr, -1)), Code::bad_operand, "epsilon"));
  EXPECT_TRUE(refused(call(q.rms_norm(nullptr, std::nan(""))), Code::bad_operand, "epsilon"));
  EXPECT_TRUE(
      refused(call(q.rms_norm(nullptr, 0, static_cast<Norm>(7))), Code::bad_operand, "unknown"));
  EXPECT_TRUE(refused(call(q.rms_norm(nullptr, 0).rms_norm_after(nullptr, 0)), Code::bad_operand,
                      "more than one"));
  EXPECT_TRUE(refused(call(q.scale(HUGE_VAL)), Code::bad_operand, "scale"));
  EXPECT_TRUE(refused(call(q.rotary_offset(1)), Code::bad_operand, "outside its head"));
  EXPECT_TRUE(refused(call(q.rotary_offset(-2)), Code::bad_operand, "outside its head"));
  EXPECT_TRUE(refused(call(operand(token_major(data.data(), 1, 2, 2049)).unrotated().scale(2)),
                      Code::bad_operand, "2048"));
  EXPECT_TRUE(refused(call(q.into(cache, no_slots, 1)), Code::bad_slots, "null"));
  EXPECT_TRUE(refused(call(operand(cache, &slot, -1)), Code::bad_slots, "number of slots"));
  EXPECT_TRUE(refused(call(q.into(token_major(data.data(), 4, 2, 4), &slot, 1)), Code::overlap,
                      "its source"));
  const std::vector<float> for_a_head(4, 1);
  const std::vector<float> for_a_row(8, 1);
  for (const auto& miscounted :
       {q.rms_norm(for_a_head, 0, Norm::whole_row), q.rms_norm(for_a_row, 0),
        q.rms_norm({for_a_row.data(), 3}, 0), q.rms_norm(std::vector<float>{}, 0)})
    EXPECT_TRUE(refused(call(miscounted), Code::bad_operand, "head_dim weights"));
  EXPECT_TRUE(refused(call(q.rms_norm_after(for_a_row, 0)), Code::bad_operand, "head_dim weights"));
  EXPECT_EQ(data, std::vector<float>(4200, 1));
}

}  // namespace fastrope::test::fused_test
