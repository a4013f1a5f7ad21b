#include <gtest/gtest.h>

#include <numeric>

#include <fastrope/gguf.hpp>

#include "support/values.hpp"

namespace fastrope::test::permute_test {

TEST(SwitchPairing, GivesTheWorkedOrders) {
  const std::pair<Pairing, std::vector<int>> cases[] = {
      {Pairing::interleaved, {0, 2, 4, 6, 1, 3, 5, 7}}, {Pairing::half, {0, 4, 1, 5, 2, 6, 3, 7}}};
  for (const auto& [from, expected] : cases) {
    std::vector<int> rows{0, 1, 2, 3, 4, 5, 6, 7};
    EXPECT_NE(switch_pairing({8, 10000, from}, rows.data(), 1, 1)->pairing, from);
    EXPECT_EQ(rows, expected);
  }
}

TEST(SwitchPairing, LeavesScoresUnchanged) {
  constexpr Index row_size = 3;
  Spec spec{12, 100, Pairing::half, 6, 4};
  Values weights = random_elements<double>(2 * 12 * row_size, 1);  // A query head and a key head.
  const auto score = [&] {
    Values heads;
    for (auto row = weights.begin(); row != weights.end(); row += row_size)
      heads.push_back(row[0] - 2 * row[1] + 3 * row[2]);
    const int positions[] = {17, 3};
    heads = rotated<double>(*make_plan(spec), Positions::list(positions, 2), heads);
    return std::inner_product(heads.begin(), heads.begin() + 12, heads.begin() + 12, 0.0);
  };
  const double before = score();
  spec = *switch_pairing(spec, weights.data(), 2, row_size);
  EXPECT_NEAR(score(), before, 1e-13);
}

TEST(SwitchPairing, RefusesBadShapes) {
  std::vector<int> rows{0, 1, 2, 3};
  EXPECT_TRUE(
      refused(switch_pairing({4, 10000, Pairing{}}, rows.data(), 1, 1), Code::bad_spec, "pairing"));
  EXPECT_TRUE(refused(switch_pairing(worked::spec, rows.data(), 1, 0), Code::bad_view, "row_size"));
  EXPECT_TRUE(
      refused(switch_pairing(worked::spec, rows.data(), INT64_MAX, 2), Code::bad_view, "fits"));
  EXPECT_EQ(rows, (std::vector<int>{0, 1, 2, 3}));
}

}  // namespace fastrope::test::permute_test
