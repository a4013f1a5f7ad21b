#pragma once

// Which frequencies a model's activations and attention use.

#include <Eigen/Core>
#include <cmath>

#include "fastrope/analysis/phases.hpp"
#include "fastrope/rotate.hpp"

namespace fastrope::analysis {

/// Shannon's, in nats, of weights scaled to sum to 1. It is 0 if they are all 0.
inline double entropy(const Eigen::ArrayXd& weights) {
  const double total = weights.sum();
  double sum = 0;
  for (const double weight : weights)
    sum -= weight > 0 ? weight / total * std::log(weight / total) : 0;
  return sum;
}

/// The length of each pair of one head: a row for each pair, and a column for each token of each
/// batch entry. Rotation changes these only by the magnitude.
template <class T>
Result<Eigen::ArrayXXd> pair_lengths(const Plan& plan, Heads<T> view, Index head) {
  detail::View erased{};
  detail::erase(erased, view);
  if (const Status status = detail::check_view(erased); !status.ok())
    return Error(status.code(), status.message());
  if (head < 0 || head >= view.heads || view.batches == 0 || view.tokens == 0) {
    return detail::bad_analysis("the view has no tokens, or no head " + detail::text(head));
  }
  view.data += head * view.head_stride;
  view.heads = 1;
  Eigen::ArrayXXd x(plan.spec().head_dim, view.batches * view.tokens);
  const Status status = rotate(plan, Positions::all(0),
                               operand(view).unrotated().into(
                                   token_major(x.data(), view.batches, view.tokens, 1, x.rows())));
  if (!status.ok()) return detail::bad_analysis("the view's head_dim differs from the plan's");

  Eigen::ArrayXXd lengths(plan.pairs(), x.cols());
  for (Index pair = 0; pair < plan.pairs(); ++pair) {
    const auto [u, v] = detail::channels_of(plan.spec(), pair);
    lengths.row(pair) = (x.row(u).square() + x.row(v).square()).sqrt();
  }
  return lengths;
}

/// The mean length of each pair over the tokens of Q or K, with a column for each head.
template <class T>
Result<Eigen::ArrayXXd> frequency_usage(const Plan& plan, const Heads<T>& view) {
  Eigen::ArrayXXd usage;
  for (Index head = 0; head == 0 || head < view.heads; ++head) {
    const Result<Eigen::ArrayXXd> lengths = pair_lengths(plan, view, head);
    if (!lengths) return lengths.error();
    usage.resize(plan.pairs(), view.heads);
    usage.col(head) = lengths->rowwise().mean();
  }
  return usage;
}

struct FrequencyEntropy {
  /// For each pair, how well the phases of the keys that a query attends to line up: from 0 to 1.
  /// Slow pairs always give nearly 1, so this is not their importance.
  Eigen::ArrayXd coherence;
  double entropy;
};

/// @param weights  One head's attention: a row for each query, a column for each key from 0.
template <class Matrix>
Result<FrequencyEntropy> frequency_entropy(const Plan& plan,
                                           const Eigen::MatrixBase<Matrix>& weights) {
  if (weights.size() == 0) return detail::bad_analysis("the attention matrix is empty");
  // A query's own phase is common to its row and drops out of the size, which leaves a product.
  using Scalar = typename Matrix::Scalar;
  using Dense = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic>;
  const Phases keys = phases(plan, 0, weights.cols());
  Dense both(weights.cols(), 2 * plan.pairs());
  both << keys.cos.matrix().transpose().cast<Scalar>(),
      keys.sin.matrix().transpose().cast<Scalar>();
  const Eigen::ArrayXXd squares = Dense(weights * both).template cast<double>().array().square();
  const Eigen::ArrayXd coherence =
      (squares.leftCols(plan.pairs()) + squares.rightCols(plan.pairs())).sqrt().colwise().mean();
  if (!coherence.allFinite())
    return detail::bad_analysis("the attention matrix has NaN or infinity");
  return FrequencyEntropy{coherence, entropy(coherence)};
}

}  // namespace fastrope::analysis
