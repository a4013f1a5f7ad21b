#include <gtest/gtest.h>

#include <fastrope/testing.hpp>

#include "../../examples/attention/streaming.hpp"
#include "support/values.hpp"

namespace example::attention_test {

using fr::test::close_to;
using fr::test::doubles;
using fr::test::Values;

constexpr Index head_dim = 16;
constexpr Index tokens = 24;
constexpr double tolerance = 2e-6;

Matrix random_heads(Index heads, unsigned seed) {
  return Matrix::Map(fr::test::random_elements(tokens * heads * head_dim, seed).data(), tokens,
                     heads * head_dim);
}

Values flat(const Matrix& matrix) { return doubles(matrix.data(), matrix.size()); }

class AttentionExample : public testing::Test {
 protected:
  /// Feeds `count` of the tokens, from `first` on, at consecutive positions.
  Matrix feed(Attention& attention, Index first, Index count, Index position) const {
    return attention(q_.middleRows(first, count), k_.middleRows(first, count),
                     v_.middleRows(first, count), plan_, fr::Positions::starting_at(position));
  }

  static Attention layer(const Mask& mask = {}) { return {head_dim, 2, tokens, mask}; }

  const fr::Plan plan_ = *fr::make_plan({head_dim, 1000, fr::Pairing::half}, fr::Yarn{4, 64});
  const Mask windowed_{5, {0, 11}};
  const Matrix q_ = random_heads(4, 1);
  const Matrix k_ = random_heads(2, 2);
  const Matrix v_ = random_heads(2, 3);
};

TEST_F(AttentionExample, GivesTheWorkedWeights) {
  Attention attention(2, 1, 4, {2, {0}});
  const Matrix ones = (Matrix(4, 2) << 1, 0, 1, 0, 1, 0, 1, 0).finished();
  const Matrix values = (Matrix(4, 2) << 1, 0, 9, 9, 0, 1, 0, 0).finished();
  const Matrix output = attention(ones, ones, values, *fr::make_plan({2, 10000, fr::Pairing::half}),
                                  fr::Positions::starting_at(0));
  EXPECT_TRUE(close_to(flat(output.row(3)), {0.124455, 0.367242}, 1e-6));
}

TEST_F(AttentionExample, MatchesTheDefinition) {
  Attention attention = layer(windowed_);
  const Matrix output = feed(attention, 0, tokens, 0);
  const fr::Reference reference(plan_);
  const auto head_of = [](const Matrix& x, Index token, Index head) -> Eigen::VectorXd {
    return x.row(token).segment(head * head_dim, head_dim).cast<double>();
  };
  for (Index m = 0; m < tokens; ++m) {
    for (Index head = 0; head < 4; ++head) {
      Eigen::VectorXd sum = Eigen::VectorXd::Zero(head_dim);
      double total = 0;
      for (Index n = 0; n <= m; ++n) {
        if (m - n >= 5 && n != 0 && n != 11 && m != 11) continue;
        const double weight = std::exp((reference.matrix(m) * head_of(q_, m, head))
                                           .dot(reference.matrix(n) * head_of(k_, n, head / 2)) /
                                       4);
        sum += weight * head_of(v_, n, head / 2);
        total += weight;
      }
      EXPECT_LT((head_of(output, m, head) - sum / total).cwiseAbs().maxCoeff(), tolerance);
    }
  }
}

TEST_F(AttentionExample, DecodingTokenByTokenEqualsTheFullPass) {
  for (const Mask& mask : {Mask{}, windowed_}) {
    Attention at_once = layer(mask);
    Attention stepwise = layer(mask);
    const Matrix expected = feed(at_once, 0, tokens, 0);
    for (Index t = 0; t < tokens; ++t)
      EXPECT_TRUE(close_to(flat(feed(stepwise, t, 1, t)), flat(expected.row(t)), tolerance));
    EXPECT_THROW(feed(stepwise, 0, 1, tokens), std::runtime_error);
  }
}

TEST_F(AttentionExample, MovingAllPositionsChangesNothing) {
  Attention near = layer(windowed_);
  Attention far = layer(windowed_);
  EXPECT_TRUE(close_to(flat(feed(far, 0, tokens, Index{1} << 60)), flat(feed(near, 0, tokens, 0)),
                       tolerance));
}

TEST_F(AttentionExample, AnEvictedAndShiftedCacheEqualsAFreshOne) {
  Attention used = layer();
  feed(used, 0, 20, 0);
  used.evict(4, 9, plan_);
  Attention fresh = layer();
  feed(fresh, 0, 4, 0);
  feed(fresh, 13, 7, 4);
  EXPECT_TRUE(close_to(flat(feed(used, 20, 4, 11)), flat(feed(fresh, 20, 4, 11)), tolerance));
}

TEST_F(AttentionExample, AStreamEqualsAFreshCacheOfItsSinksAndWindow) {
  const Matrix k = k_.cast<Eigen::bfloat16>().cast<float>();  // Which every cache holds exactly.
  for (const Index sinks : {0, 3}) {
    constexpr Index window = 5;
    Matrix expected(tokens, q_.cols());
    for (Index t = 0; t < tokens; ++t) {
      std::vector<Index> kept;
      for (Index n = 0; n <= t; ++n) {
        if (n < sinks || t - n < window) kept.push_back(n);
      }
      const auto rows_of = [&](const Matrix& x) -> Matrix {
        return x(kept, Eigen::seq(0, x.cols() - 1));
      };
      expected.row(t) =
          layer()(rows_of(q_), rows_of(k), rows_of(v_), plan_, fr::Positions::starting_at(0))
              .bottomRows(1);
    }
    const auto error_of = [&](KeyCache keys) {
      StreamingAttention stream(plan_, 2, {window, sinks, keys});
      Matrix output(tokens, q_.cols());
      output.topRows(10) = stream(q_.topRows(10), k.topRows(10), v_.topRows(10));
      output.bottomRows(14) = stream(q_.bottomRows(14), k.bottomRows(14), v_.bottomRows(14));
      return (output - expected).cwiseAbs().maxCoeff<Eigen::PropagateNaN>();
    };
    EXPECT_LT(error_of(KeyCache::unrotated_bf16), tolerance);
    EXPECT_LT(error_of(KeyCache::shifted_double), tolerance);
    EXPECT_LT(error_of(KeyCache::shifted_bf16), window * 0x1p-8);  // A rounding for each shift.
  }
  EXPECT_THROW(StreamingAttention(plan_, 2, {0}), std::runtime_error);
}

}  // namespace example::attention_test
