#pragma once

// RoPE in N dimensions at its most general: exp(sum of p_c G_c) with commuting skew-symmetric
// generators, which is Q R(p) Q^T for an orthogonal Q and some plan.

#include <Eigen/Core>
#include <Eigen/LU>
#include <utility>
#include <vector>

#include "fastrope/analysis/phases.hpp"
#include "fastrope/rotate.hpp"

namespace fastrope::analysis {

/// The orthogonal matrix (I - K)(I + K)^-1 of a skew-symmetric K: a way to learn one freely.
inline Result<Eigen::MatrixXd> cayley(const Eigen::MatrixXd& skew) {
  if (skew.size() == 0 || skew.rows() != skew.cols() ||
      !((skew + skew.transpose()).norm() <= 1e-9 * skew.norm())) {
    return detail::bad_analysis("the Cayley form needs a finite, skew-symmetric matrix");
  }
  const Eigen::MatrixXd identity = Eigen::MatrixXd::Identity(skew.rows(), skew.cols());
  return Eigen::MatrixXd((identity + skew).partialPivLu().solve(identity - skew));  // They commute.
}

/// Whether scores under these generators depend only on relative positions.
inline bool commute(const std::vector<Eigen::MatrixXd>& generators, double tolerance = 1e-9) {
  for (const Eigen::MatrixXd& a : generators) {
    for (const Eigen::MatrixXd& b : generators) {
      if (a.rows() != b.cols() || a.cols() != b.cols() ||
          !((a * b - b * a).norm() <= tolerance * a.norm() * b.norm()))
        return false;
    }
  }
  return true;
}

/// Whether the plan's axes are independent, as they must be to tell positions apart.
inline bool separates_axes(const Plan& plan) {
  const Eigen::MatrixXd rates = Eigen::MatrixXd::NullaryExpr(
      plan.pairs(), plan.axes(),
      [&](Index pair, Index axis) { return plan.axis_frequency(axis, pair); });
  return rates.fullPivLu().rank() == plan.axes();
}

/// A plan whose pairs are planes of another orthogonal basis.
class RopeInBasis {
 public:
  static Result<RopeInBasis> make(const Plan& plan, Eigen::MatrixXd basis) {
    const Index size = plan.spec().head_dim;
    if (basis.rows() != size || basis.cols() != size || !basis.allFinite() ||
        !basis.isUnitary(1e-6) || plan.head_sets() != 1) {
      return detail::bad_analysis("the basis must be orthogonal and " + detail::text(size) +
                                  " square, for a plan with one head set");
    }
    return RopeInBasis(plan, std::move(basis));
  }

  /// Q R(p) Q^T x, for a head in each column of `heads` and its position in that of `coordinates`.
  Result<Eigen::MatrixXd> rotate(const Eigen::MatrixXd& heads,
                                 const Eigen::MatrixXd& coordinates) const {
    Result<Eigen::MatrixXd> x = fold(heads);
    if (!x) return x;
    const Status status = fastrope::rotate(
        plan_, Positions::token_major(coordinates.data(), coordinates.cols(), coordinates.rows()),
        token_major(x->data(), x->cols(), 1, x->rows()));
    if (!status.ok()) return Error(status.code(), status.message());
    return Eigen::MatrixXd(basis_ * *x);
  }

  /// Q^T times one head's rows of a Q or K projection. The outer Q cancels in scores, so after this
  /// the plain plan gives the same ones at no extra cost.
  Result<Eigen::MatrixXd> fold(const Eigen::MatrixXd& projection) const {
    if (projection.rows() != basis_.rows())
      return detail::bad_analysis("the matrix must have a row for each channel of a head");
    return Eigen::MatrixXd(basis_.transpose() * projection);
  }

  /// One for each axis, without the magnitude.
  std::vector<Eigen::MatrixXd> generators() const {
    std::vector<Eigen::MatrixXd> all;
    for (Index axis = 0; axis < plan_.axes(); ++axis) {
      Eigen::MatrixXd lower = Eigen::MatrixXd::Zero(basis_.rows(), basis_.cols());
      for (Index pair = 0; pair < plan_.pairs(); ++pair) {
        const auto [u, v] = detail::channels_of(plan_.spec(), pair);
        lower(v, u) = plan_.axis_frequency(axis, pair);
      }
      all.emplace_back(basis_ * (lower - lower.transpose()) * basis_.transpose());
    }
    return all;
  }

 private:
  RopeInBasis(const Plan& plan, Eigen::MatrixXd basis) : plan_(plan), basis_(std::move(basis)) {}

  Plan plan_;
  Eigen::MatrixXd basis_;
};

}  // namespace fastrope::analysis
