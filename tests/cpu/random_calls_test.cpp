// Random shapes, strides, positions and options, on every path, against the formula.

#include <gtest/gtest.h>

#include <vector>

#include <fastrope/fastrope.hpp>

#include "support/every_isa.hpp"
#include "support/random/call.hpp"

namespace fastrope::test::random_calls_test {

Status run_in_parts(const Result<Call<2>>& call, const Positions& positions, Index parts) {
  if (!call) return {call.error().code(), "the call could not be made"};
  for (Index part = 0; part < parts; ++part) FASTROPE_TRY(call->run({part, parts}, positions));
  return {};
}

/// Through the plan, a table of all the positions, or prepared angles; in one part or several.
template <class Random>
Status run_somehow(Random& call, const Plan& plan, Draw& draw) {
  const Index parts = draw.one_in(2) ? 1 : draw.between(2, 5);
  const auto in_parts = [&](const auto& angles, const Positions& positions, Action action) {
    const auto make = [&](const auto&... operands) {
      return make_call(action, angles, operands...);
    };
    return run_in_parts(call.with_operands(make), positions, parts);
  };
  const bool whole_table = call.table_rows() != 0;
  if (draw.one_in(2)) return in_parts(plan, call.positions(), call.action());

  const Index rows = whole_table ? call.table_rows() : call.rows();
  GuardedBuffer buffer(
      std::vector<typename Random::Real>(static_cast<std::size_t>(prepared_size(plan, rows))),
      Guard::after);
  auto table = prepared_table(plan, buffer.data(), call.batches(), call.rows() / call.batches());
  if (whole_table) {
    table = {plan.spec(),
             table.layout,
             table.cos,
             table.sin,
             rows,
             table.pairs,
             table.row_stride,
             table.head_sets,
             table.head_set_stride,
             table.isa};
  }
  const bool transposes = call.action() == Action::backward;
  FASTROPE_TRY(fill(table, plan, whole_table ? Positions::starting_at(0) : call.positions(),
                    transposes ? Action::rotate : call.action()));
  return in_parts(table, whole_table ? call.positions() : Positions::in_order(),
                  transposes ? Action::backward : Action::rotate);
}

template <class Source, class Destination, Gain When>
void check_random_calls() {
  for (std::uint64_t seed = 0, seeds = random_cases(200); seed < seeds; ++seed) {
    Draw draw(seed * 1000 + 100 * static_cast<unsigned>(When) + sizeof(Source) +
              10 * sizeof(Destination));
    RandomCall<Source, Destination, When> call(draw);
    for (const Isa isa : supported_isas()) {
      ASSERT_TRUE(succeeds(run_somehow(call, *call.plan().with_isa(isa), draw))) << "seed " << seed;
      ASSERT_EQ(call.mismatch(), "") << "seed " << seed << " on " << isa_name(isa);
    }
  }
}

TEST(RandomCalls, Float) { check_random_calls<float, float, Gain::none>(); }
TEST(RandomCalls, Double) { check_random_calls<double, double, Gain::none>(); }
TEST(RandomCalls, F16) { check_random_calls<f16, f16, Gain::none>(); }
TEST(RandomCalls, Bf16) { check_random_calls<bf16, bf16, Gain::none>(); }
TEST(RandomCalls, Q8) { check_random_calls<q8_0, q8_0, Gain::none>(); }
TEST(RandomCalls, FloatToBf16) { check_random_calls<float, bf16, Gain::none>(); }
TEST(RandomCalls, FloatToFp8) { check_random_calls<float, fp8, Gain::none>(); }
TEST(RandomCalls, F16ToBf16) { check_random_calls<f16, bf16, Gain::none>(); }
TEST(RandomCalls, Fp8) { check_random_calls<fp8, fp8, Gain::none>(); }
TEST(RandomCalls, NormedQ8ToF16) { check_random_calls<q8_0, f16, Gain::before>(); }
TEST(RandomCalls, NormedFloatToF16) { check_random_calls<float, f16, Gain::before>(); }
TEST(RandomCalls, NormedFloatToDouble) { check_random_calls<float, double, Gain::before>(); }
TEST(RandomCalls, NormedFloatToFp8) { check_random_calls<float, fp8, Gain::before>(); }
TEST(RandomCalls, NormedFloatToQ8) { check_random_calls<float, q8_0, Gain::before>(); }
TEST(RandomCalls, NormedBf16) { check_random_calls<bf16, bf16, Gain::before>(); }
TEST(RandomCalls, FloatNormedAfter) { check_random_calls<float, float, Gain::after>(); }

}  // namespace fastrope::test::random_calls_test
