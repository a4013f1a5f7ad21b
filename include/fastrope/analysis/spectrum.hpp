#pragma once

// How a plan's frequencies shape the score as a function of distance.

#include <Eigen/Core>

#include "fastrope/analysis/phases.hpp"

namespace fastrope::analysis {

/// Positions per turn; infinite for a pair that stands still.
inline Eigen::ArrayXd wavelengths(const Plan& plan) {
  return detail::two_pi / frequencies(plan).abs();
}

/// The turns that each pair makes within a context.
inline Eigen::ArrayXd turns(const Plan& plan, Index context) {
  return frequencies(plan).abs() * static_cast<double>(context) / detail::two_pi;
}

/// RoFormer's bound on the score, for each distance from 0: the mean size of the partial sums of
/// the pairs' unit phases. It falls on the whole, but scores do recur.
inline Result<Eigen::ArrayXd> decay_curve(const Plan& plan, Index distances) {
  if (auto error = detail::check_length("the number of distances", distances)) return *error;
  Eigen::ArrayXd curve(distances);
  for (Index first = 0; first < distances; first += detail::scan_step) {
    Phases sums = phases(plan, first, detail::smaller(detail::scan_step, distances - first));
    for (Index pair = 1; pair < plan.pairs(); ++pair) {
      sums.cos.row(pair) += sums.cos.row(pair - 1);
      sums.sin.row(pair) += sums.sin.row(pair - 1);
    }
    curve.segment(first, sums.cos.cols()) =
        (sums.cos.square() + sums.sin.square()).sqrt().colwise().mean();
  }
  return curve;
}

/// The score of one query and one key as a Fourier series in their distance, the key's position
/// less the query's. The coefficients include the square of the magnitude.
struct Spectrum {
  Plan plan;
  double constant;  ///< From the channels that do not rotate.
  Eigen::ArrayXd cos;
  Eigen::ArrayXd sin;

  double score(Index distance) const {
    const Phases at = phases(plan, distance, 1);
    return constant + (cos * at.cos.col(0) + sin * at.sin.col(0)).sum();
  }
};

/// `q` and `k` are heads before their rotation.
inline Result<Spectrum> spectrum(const Plan& plan, const Eigen::VectorXd& q,
                                 const Eigen::VectorXd& k) {
  const Spec& spec = plan.spec();
  if (q.size() != spec.head_dim || k.size() != spec.head_dim) {
    return detail::bad_analysis("q and k must have " + detail::text(spec.head_dim) + " channels");
  }
  const Index after = spec.head_dim - spec.rotary_offset - spec.rotary_dim;
  Spectrum result{
      plan,
      q.head(spec.rotary_offset).dot(k.head(spec.rotary_offset)) + q.tail(after).dot(k.tail(after)),
      Eigen::ArrayXd(plan.pairs()), Eigen::ArrayXd(plan.pairs())};
  const double gain = plan.magnitude() * plan.magnitude();
  for (Index pair = 0; pair < plan.pairs(); ++pair) {
    const auto [u, v] = detail::channels_of(spec, pair);
    result.cos[pair] = gain * (q[u] * k[u] + q[v] * k[v]);
    result.sin[pair] = gain * (q[v] * k[u] - q[u] * k[v]);
  }
  return result;
}

}  // namespace fastrope::analysis
