#include <gtest/gtest.h>

#include "../../examples/comparison/scores.hpp"
#include "support/values.hpp"

namespace encodings::comparison_test {

using fastrope::test::close_to;
using fastrope::test::Values;

Values list(const VectorXd& values) { return {values.begin(), values.end()}; }

TEST(Encodings, GiveTheWorkedValues) {
  EXPECT_TRUE(close_to(list(sinusoidal(1, 4)), {0.841471, 0.540302, 0.00999983, 0.99995}, 5e-7));
  const MatrixXd table = Eigen::RowVector2d(3, 4);
  EXPECT_EQ(list(Eigen::Vector2d(1, 2) + learned(table, 0)), (Values{4, 6}));
  EXPECT_THROW(learned(table, 1), std::out_of_range);
  EXPECT_EQ((std::vector{shaw_row(-5, 2), shaw_row(0, 2), shaw_row(1, 2)}),
            (std::vector<Index>{0, 2, 3}));
  EXPECT_EQ(list(alibi_slopes(6)), (Values{0x1p-2, 0x1p-4, 0x1p-6, 0x1p-8, 0x1p-1, 0x1p-3}));
  const MatrixXd rows = Eigen::Vector3d(0, 1, 4);
  EXPECT_EQ(list(cope_terms(VectorXd::Ones(1), MatrixXd::Zero(3, 1), rows)), (Values{2.5, 1, 0.5}));
  EXPECT_EQ(cope_terms(VectorXd::Ones(1), MatrixXd::Zero(9, 1), rows)[0], 4);
}

TEST(Encodings, T5BucketsAreExactNearbyAndLogarithmicBeyond) {
  const Index cases[][3] = {{-200, 31, 15}, {-16, 16, 10}, {-1, 1, 1},
                            {0, 0, 0},      {1, 0, 17},    {64, 0, 30}};
  for (const auto& [t, causal, bidirectional] : cases) {
    EXPECT_EQ(t5_bucket(t, Direction::causal), causal) << t;
    EXPECT_EQ(t5_bucket(t, Direction::bidirectional), bidirectional) << t;
  }
}

TEST(Encodings, OnlyTheAbsoluteOnesChangeWithAShift) {
  for (const Encoding& encoding : all_encodings()) {
    const bool absolute = encoding.name == "Sinusoidal" || encoding.name == "Learned";
    EXPECT_EQ(encoding.shift_error() > 1e-9, absolute) << encoding.name;
    if (encoding.name == "RoPE" || encoding.name == "ALiBi") {
      EXPECT_LT(encoding.score(1000, 0), encoding.score(1000, 990)) << encoding.name;
    }
  }
}

}  // namespace encodings::comparison_test
