// `Spec::runs` outside the main call, which the random calls cover.

#include <gtest/gtest.h>

#include <cmath>

#include <fastrope/gguf.hpp>
#include <fastrope/testing.hpp>

#include "support/assertions.hpp"

namespace fastrope::test::runs_test {

const Spec two_runs{10, 16, Pairing::half, 8, 1, 2};
const std::vector<float> head{1, 2, 3, 4, 5, 6, 7, 8, 9, 10};

/// With base 16, the four pairs turn by 1, 1/2, 1/4 and 1/8 at each position.
template <class T>
void turn_by_hand(T* x, Index position) {
  auto angle = static_cast<double>(position);
  for (const int u : {1, 2, 5, 6}) {
    const double a = x[u];
    const double b = x[u + 2];
    x[u] = static_cast<T>(a * std::cos(angle) - b * std::sin(angle));
    x[u + 2] = static_cast<T>(b * std::cos(angle) + a * std::sin(angle));
    angle /= 2;
  }
}

TEST(Runs, PairHalvesWithinEachRun) {
  Values expected(head.begin(), head.end());
  turn_by_hand(expected.data(), 3);
  const Plan plan = *make_plan(two_runs);
  std::vector<float> x = head;
  ASSERT_TRUE(succeeds(rotate(plan, Positions::all(3), token_major(x.data(), 1, 1, 10))));
  EXPECT_TRUE(close_to(x, expected, 4e-6));

  float angles[8];
  const auto table = prepared_table(plan, angles, 1);
  ASSERT_TRUE(succeeds(fill(table, plan, Positions::all(3))));
  ASSERT_TRUE(succeeds(rotate_head(table, 0, head.data(), x.data())));
  EXPECT_TRUE(close_to(x, expected, 4e-6));
}

TEST(Runs, TellPlansApartOnlyInHalfPairing) {
  const auto plan = [](Pairing pairing, Index runs) {
    return *make_plan({8, 16, pairing, 8, 0, runs});
  };
  EXPECT_NE(plan(Pairing::half, 2), plan(Pairing::half, 1));
  EXPECT_EQ(plan(Pairing::interleaved, 2), plan(Pairing::interleaved, 1));
  EXPECT_FALSE(plan_between(plan(Pairing::half, 2), plan(Pairing::half, 1)));
}

TEST(Runs, SwitchPairingThereAndBack) {
  std::vector<float> rows = head;
  const Spec interleaved = *switch_pairing(two_runs, rows.data(), 1, 1);
  EXPECT_EQ(rows, (std::vector<float>{1, 2, 4, 3, 5, 6, 8, 7, 9, 10}));
  EXPECT_EQ(*make_plan(*switch_pairing(interleaved, rows.data(), 1, 1)), *make_plan(two_runs));
  EXPECT_EQ(rows, head);
}

TEST(Runs, AreKnownToTheTestingHeader) {
  const Subject by_hand = subject(turn_by_hand<float>);
  EXPECT_TRUE(find_mistakes(by_hand, *make_plan(two_runs)).empty());
  EXPECT_FALSE(find_mistakes(by_hand, *make_plan({10, 16, Pairing::half, 8, 1})).empty());
}

TEST(Runs, AreRefusedWhereTheyCannotBeHonoured) {
  for (const Spec& bad : {Spec{8, 16, Pairing::half, 8, 0, 0}, Spec{8, 16, Pairing::half, 8, 0, 3},
                          Spec{4096, 16, Pairing::half, 4096, 0, 2}})
    EXPECT_TRUE(refused(make_plan(bad), Code::bad_spec, "runs must"));

  std::vector<float> x = head;
  const auto view = token_major(x.data(), 1, 1, 10);
  const auto doubled = doubled_table(two_runs, head.data(), head.data(), 1, 8);
  EXPECT_TRUE(refused(rotate(doubled, Positions::all(0), view), Code::bad_table, "doubled"));
  EXPECT_TRUE(refused(rotate_head(doubled, 0, x.data(), x.data()), Code::bad_table, "doubled"));
  float out = 0;
  EXPECT_TRUE(refused(
      scores(*make_plan(two_runs), Positions::all(0), view, view, token_major(&out, 1, 1, 1)),
      Code::unsupported, "runs"));
  EXPECT_EQ(x, head);
}

}  // namespace fastrope::test::runs_test
