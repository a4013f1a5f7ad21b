// Calls that are made once. `RandomCalls` holds their results to the formula.

#include <gtest/gtest.h>

#include <optional>
#include <thread>

#include <fastrope/fastrope.hpp>

#include "support/every_isa.hpp"
#include "support/values.hpp"

namespace fastrope::test::call_test {

using worked::tolerance;

FASTROPE_ON_EVERY_ISA(Calls);

TEST_P(Calls, ACopyOutlivesItsPlanAndItsOriginal) {
  std::vector<float> head = elements<float>(worked::x);
  std::optional<Call<1>> copy;
  {
    const auto call = make_call(plan_for(worked::spec), token_major(head.data(), 1, 1, 4));
    copy = *call;
  }
  const Plan other = plan_for({4, 7, Pairing::half});  // Takes the room of a plan that was freed.
  ASSERT_TRUE(succeeds(copy->run(Positions::starting_at(5))));
  EXPECT_TRUE(close_to(head, worked::at_5, tolerance));
  ASSERT_TRUE(succeeds(copy->run(Positions::starting_at(2))));
  EXPECT_TRUE(close_to(head, worked::at_7, tolerance));
}

TEST_P(Calls, ThreadsShareOneCall) {
  const Plan plan = plan_for({64, 10000, Pairing::interleaved});
  std::vector<float> whole = random_elements(50 * 3 * 64, 1);
  std::vector<float> split = whole;
  ASSERT_TRUE(
      succeeds(rotate(plan, Positions::starting_at(9), token_major(whole.data(), 50, 3, 64))));
  const auto call = make_call(plan, token_major(split.data(), 50, 3, 64));
  std::vector<std::thread> threads;
  for (Index i = 0; i < 4; ++i)
    threads.emplace_back([&, i] {
      EXPECT_TRUE(succeeds(call->run({i, 4}, Positions::starting_at(9))));
    });
  for (std::thread& thread : threads) thread.join();
  EXPECT_TRUE(same_bits(split, whole));
}

TEST_P(Calls, RebindingMovesToAnotherLayersDataWeightsAndSlots) {
  const auto layer = [](std::vector<float>& k, const std::vector<float>& weights,
                        std::vector<float>& cache, const int* slot) {
    return operand(token_major(k.data(), 1, 1, 4))
        .rms_norm(weights, 0)
        .into(token_major(cache.data(), 2, 1, 4), slot, 1);
  };
  std::vector<float> ones(4, 1);
  std::vector<float> threes(4, 3);
  const std::vector<float> weights = elements<float>(worked::x);
  std::vector<float> first_cache(8, 9);
  std::vector<float> second_cache(8, 9);
  const int slots[] = {0, 1};
  auto call = make_call(plan_for(worked::spec), layer(ones, ones, first_cache, slots));
  ASSERT_TRUE(succeeds(call->rebind(layer(threes, weights, second_cache, slots + 1))));
  ASSERT_TRUE(succeeds(call->run(Positions::starting_at(5))));
  EXPECT_TRUE(close_to(second_cache, joined({{9, 9, 9, 9}, worked::at_5}), tolerance));
  EXPECT_EQ(first_cache, std::vector<float>(8, 9));
}

TEST_P(Calls, RebindingNoticesWhatTheAddressesDecided) {
  std::vector<float> data = elements<float>(joined({worked::x, worked::x, worked::x}));
  const auto head = [&](Index i) { return token_major(data.data() + 4 * i, 1, 1, 4); };
  auto pair = make_call(plan_for(worked::spec), head(0), head(1));
  ASSERT_TRUE(succeeds(pair->rebind(head(0), head(2))));
  ASSERT_TRUE(succeeds(pair->run(Positions::starting_at(1))));
  EXPECT_TRUE(close_to(data, joined({worked::at_1, worked::x, worked::at_1}), tolerance));

  std::vector<float> source = elements<float>(joined({worked::x, {8}}));
  std::vector<float> destination(5);
  const auto from = token_major(source.data(), 1, 1, 5);
  auto copy = make_call(plan_for({5, 10000, Pairing::half, 4}), operand(from).into(from));
  ASSERT_TRUE(succeeds(copy->rebind(operand(from).into(token_major(destination.data(), 1, 1, 5)))));
  ASSERT_TRUE(succeeds(copy->run(Positions::starting_at(2))));
  EXPECT_TRUE(close_to(destination, joined({worked::at_2, {8}}), tolerance));
}

TEST(CallRefusals, CoverEveryOptionThatRebindingWouldDrop) {
  std::vector<float> data(4, 1);
  const auto x = operand(token_major(data.data(), 1, 1, 4));
  auto call = *make_call(*make_plan(worked::spec), x.rms_norm(nullptr, 1).scale(2));
  EXPECT_TRUE(succeeds(call.rebind(x.rms_norm(nullptr, 1).scale(2))));
  for (const Status status :
       {call.rebind(x.rms_norm(nullptr, 1).scale(3)), call.rebind(x.rms_norm(nullptr, 2).scale(2)),
        call.rebind(x.rms_norm(nullptr, 1, Norm::whole_row).scale(2)),
        call.rebind(x.rms_norm_after(nullptr, 1).scale(2)), call.rebind(x.scale(2)),
        call.rebind(x.rms_norm(nullptr, 1).scale(2).unrotated())})
    EXPECT_TRUE(refused(status, Code::bad_operand, "differs"));
}

TEST(CallRefusals, LeaveTheCallAndTheDataAsTheyWere) {
  const Plan plan = *make_plan(worked::spec);
  std::vector<float> data = elements<float>(joined({worked::x, worked::x}));
  std::vector<f16> narrow(4);
  const auto q = token_major(data.data(), 1, 1, 4);
  const auto cache = token_major(data.data() + 4, 1, 1, 4);
  int slot = 0;
  const auto k = operand(cache, &slot, 1);
  EXPECT_TRUE(refused(make_call(plan, q, q), Code::overlap, "another operand"));
  EXPECT_TRUE(refused(make_call(static_cast<Action>(9), plan, q), Code::bad_operand, "Action"));
  EXPECT_TRUE(refused(make_call(Action::shift, packed_table(worked::spec, narrow.data(), 1, 4), q),
                      Code::bad_table, "cannot shift"));

  auto call = make_call(plan, q, k);
  const char* const differs = "more than its addresses";
  EXPECT_TRUE(refused(call->rebind(cache, k), Code::overlap, "another operand"));
  EXPECT_TRUE(refused(call->rebind(q, cache), Code::bad_operand, differs));
  EXPECT_TRUE(refused(call->rebind(operand(q).scale(2), k), Code::bad_operand, differs));
  EXPECT_TRUE(
      refused(call->rebind(token_major(narrow.data(), 1, 1, 4), k), Code::bad_operand, differs));
  EXPECT_TRUE(
      refused(call->rebind(token_major<float>(nullptr, 1, 1, 4), k), Code::bad_operand, differs));
  EXPECT_TRUE(refused(call->run({1, 1}, Positions::all(1)), Code::bad_part, "index"));
  EXPECT_TRUE(refused(call->run(Positions::list(&slot, 2)), Code::bad_positions, "number"));
  slot = 1;
  EXPECT_TRUE(refused(call->run(Positions::all(1)), Code::bad_slots, "past the end"));
  slot = -1;
  ASSERT_TRUE(succeeds(call->run(Positions::all(1))));
  EXPECT_TRUE(close_to(data, joined({worked::at_1, worked::x}), tolerance));
}

}  // namespace fastrope::test::call_test
