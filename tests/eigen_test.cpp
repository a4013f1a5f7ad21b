#include <gtest/gtest.h>

#include <unsupported/Eigen/CXX11/Tensor>

#include <fastrope/eigen.hpp>

#include "support/values.hpp"

namespace fastrope::test::eigen_test {

using RowMatrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

const Plan plan = *make_plan(worked::spec);
const Positions from_1 = Positions::starting_at(1);

/// Two tokens of the heads x and 2x, and the same at positions 1 and 2.
RowMatrix two_tokens(const Values& first, const Values& second) {
  return RowMatrix::Map(
      elements<float>(joined({first, times(2, first), second, times(2, second)})).data(), 2, 8);
}
const RowMatrix before = two_tokens(worked::x, worked::x);
const RowMatrix after = two_tokens(worked::at_1, worked::at_2);

template <class Matrix>
bool is_rotated(const Matrix& actual, double tolerance = 2 * worked::tolerance) {
  return (actual.template cast<float>() - after).cwiseAbs().maxCoeff() <= tolerance;
}

TEST(EigenMatrices, AreRotatedInEitherOrderWithNoCopy) {
  RowMatrix by_row = before;
  Eigen::MatrixXd by_column = before.transpose().cast<double>();
  Eigen::Array<float, 8, 2> fixed = before.transpose();
  Eigen::MatrixXf transposed = before.transpose();
  ASSERT_TRUE(succeeds(rotate(plan, from_1, token_rows(by_row, 4), token_columns(by_column, 4),
                              token_columns(fixed, 4), token_rows(transposed.transpose(), 4))));
  EXPECT_TRUE(is_rotated(by_row));
  EXPECT_TRUE(is_rotated(by_column.transpose()));
  EXPECT_TRUE(is_rotated(fixed.matrix().transpose()));
  EXPECT_TRUE(is_rotated(transposed.transpose()));
}

TEST(EigenMatrices, BlocksAndMapsLeaveTheirSurroundingsAlone) {
  RowMatrix fused = RowMatrix::Constant(4, 19, 9);
  fused.block(1, 1, 2, 8) = fused.block(1, 10, 2, 8) = before;
  const Eigen::Map<RowMatrix, 0, Eigen::OuterStride<>> map(&fused(1, 10), 2, 8,
                                                           Eigen::OuterStride<>(19));
  auto writable = map;
  ASSERT_TRUE(succeeds(
      rotate(plan, from_1, token_rows(fused.block(1, 1, 2, 8), 4), token_rows(writable, 4))));
  EXPECT_TRUE(is_rotated(fused.block(1, 1, 2, 8)));
  EXPECT_TRUE(is_rotated(map));
  EXPECT_EQ((fused.array() == 9).count(), 4 * 19 - 32);

  Eigen::VectorXf one = before.row(0);
  Eigen::RowVectorXf other = before.row(0);
  ASSERT_TRUE(succeeds(rotate(plan, from_1, token_columns(one, 4), token_rows(other, 4))));
  EXPECT_TRUE(one.transpose().isApprox(after.row(0), 1e-6F) && other.isApprox(after.row(0), 1e-6F));
}

TEST(EigenMatrices, HoldEigensOwnNarrowAndComplexTypes) {
  Eigen::Matrix<Eigen::half, 8, 2> half;
  Eigen::Matrix<Eigen::bfloat16, 8, 2> brain;
  const auto source = operand(token_rows(before, 4));
  ASSERT_TRUE(succeeds(rotate(plan, from_1, source.into(token_columns(half, 4)),
                              source.into(token_columns(brain, 4)))));
  EXPECT_TRUE(is_rotated(half.transpose(), 0x1p-8F));
  EXPECT_TRUE(is_rotated(brain.transpose(), 0x1p-5F));

  using Complex = std::complex<double>;
  Eigen::Vector2cd numbers(Complex(1, 2), Complex(3, 4));
  ASSERT_TRUE(succeeds(
      rotate(*make_plan({4, 10000, Pairing::interleaved}), from_1, token_columns(numbers, 2))));
  EXPECT_TRUE(numbers.isApprox(
      Eigen::Vector2cd(Complex(-1.1426397, 1.9220756), Complex(2.9598507, 4.0297995)), 1e-7));
}

TEST(EigenMatrices, OtherStorageIsRefusedWithAdvice) {
  Eigen::MatrixXf square = Eigen::MatrixXf::Ones(8, 8);
  RowMatrix rows = square;
  Eigen::Map<Eigen::VectorXf, 0, Eigen::InnerStride<>> spaced(square.data(), 8,
                                                              Eigen::InnerStride<>(2));
  EXPECT_TRUE(
      refused(rotate(plan, from_1, token_rows(square, 4)), Code::bad_view, "Eigen::RowMajor"));
  EXPECT_TRUE(refused(rotate(plan, from_1, token_rows(square.row(0), 4)), Code::bad_view,
                      "Eigen::RowMajor"));
  EXPECT_TRUE(refused(rotate(plan, from_1, token_columns(rows, 4)), Code::bad_view, "token_rows"));
  EXPECT_TRUE(
      refused(rotate(plan, from_1, token_columns(spaced, 4)), Code::bad_view, "inner stride"));
  EXPECT_TRUE(refused(rotate(plan, from_1, token_rows(rows.leftCols(6), 4)), Code::bad_view,
                      "does not divide"));
  EXPECT_TRUE(
      refused(rotate(plan, from_1, operand(token_rows(rows, 4)).into(token_rows(square, 4))),
              Code::bad_view, "Eigen::RowMajor"));
  EXPECT_TRUE(square.isOnes(0) && rows.isOnes(0));
}

TEST(EigenTensors, AreReadInTheOrderThatIsStated) {
  RowMatrix memory = before;
  using Rank3 = Eigen::Tensor<float, 3, Eigen::RowMajor>;
  Rank3 tokens_first = Eigen::TensorMap<Rank3>(memory.data(), 2, 2, 4);
  Eigen::Tensor<float, 4, Eigen::RowMajor> heads_first =
      tokens_first.shuffle(std::array{1, 0, 2}).reshape(std::array<Eigen::Index, 4>{1, 2, 2, 4});
  Eigen::Tensor<float, 3> reversed = tokens_first.swap_layout();
  ASSERT_TRUE(succeeds(rotate(plan, from_1, token_major(tokens_first), head_major(heads_first),
                              token_major(reversed, Channels::first),
                              token_major(Eigen::TensorMap<Rank3>(memory.data(), 2, 2, 4)))));
  EXPECT_TRUE(is_rotated(memory));
  for (int i = 0; i < 16; ++i) {
    const int token = i / 8;
    const int head = i / 4 % 2;
    const std::vector<float> values{tokens_first(token, head, i % 4),
                                    heads_first(0, head, token, i % 4),
                                    reversed(i % 4, head, token)};
    EXPECT_EQ(values, std::vector<float>(3, memory(token, i % 8)));
  }
}

TEST(EigenTensors, OtherStorageIsRefusedWithAdvice) {
  Eigen::Tensor<float, 3> cube(4, 4, 4);
  Eigen::TensorFixedSize<float, Eigen::Sizes<4, 4, 4>, Eigen::RowMajor> row_major;
  EXPECT_TRUE(refused(rotate(plan, from_1, token_major(cube)), Code::bad_view, "RowMajor"));
  EXPECT_TRUE(refused(rotate(plan, from_1, head_major(row_major, Channels::first)), Code::bad_view,
                      "RowMajor"));
}

}  // namespace fastrope::test::eigen_test
