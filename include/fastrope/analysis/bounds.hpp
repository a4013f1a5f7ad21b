#pragma once

// What base a context length asks for. These are advice: working models often break them.

#include <cmath>
#include <functional>
#include <limits>
#include <optional>

#include "fastrope/analysis/phases.hpp"

namespace fastrope::analysis {

/// Taking 1 / base as the slowest frequency. The base should exceed the first three.
struct BaseBounds {
  double aliasing;   ///< The slowest pair makes under one turn.
  double stability;  ///< Its cosine stays above the coherence...
  double depth;      ///< ...even when multiplied over all layers.
  double precision;  ///< An upper bound, for engines that hold angles in floating point.
};

inline Result<BaseBounds> base_bounds(
    Index length, Index layers, double coherence = 0.95,
    double machine_epsilon = std::numeric_limits<float>::epsilon()) {
  const auto is_fraction = [](double value) {
    return detail::is_finite(value) && value > 0 && value < 1;
  };
  if (length < 1 || layers < 1 || !is_fraction(coherence) || !is_fraction(machine_epsilon)) {
    return detail::bad_analysis(
        "the length and layers must be positive, and the coherence and epsilon between 0 and 1");
  }
  const auto span = static_cast<double>(length);
  return BaseBounds{span / detail::two_pi, span / std::acos(coherence),
                    span / std::acos(std::pow(coherence, 1 / static_cast<double>(layers))),
                    1 / machine_epsilon};
}

/// The first distance at which the cosines of all pairs, unrotated ones included, sum to less than
/// 0: where a key like the query stops scoring above a random one. Nothing if none is under
/// `limit`.
inline std::optional<Index> reach(const Plan& plan, Index limit) {
  const Index unrotated = (plan.spec().head_dim - plan.spec().rotary_dim) / 2;
  if (unrotated + 2 * (frequencies(plan) == 0).count() >= plan.pairs()) return std::nullopt;
  for (Index first = 0; first < limit; first += detail::scan_step) {
    const Eigen::ArrayXd sums =
        phases(plan, first, detail::smaller(detail::scan_step, limit - first)).cos.colwise().sum();
    for (Index i = 0; i < sums.size(); ++i) {
      if (sums[i] + static_cast<double>(unrotated) < 0) return first + i;
    }
  }
  return std::nullopt;
}

/// The smallest base of two significant digits, from `lowest` to 9.9e9, that reaches `length` in
/// the geometry of `spec`. Reach does not grow steadily with the base, so each is tried in turn.
///
/// @param progress  Called with the base at each power of ten.
inline Result<double> smallest_base(Spec spec, Index length, double lowest = 10,
                                    const std::function<void(double)>& progress = {}) {
  if (auto error = detail::check_length("the length", length)) return *error;
  for (Index unit = 1; unit <= 100'000'000; unit *= 10) {
    for (Index digits = 10; digits < 100; ++digits) {
      spec.base = static_cast<double>(digits * unit);
      if (spec.base < lowest) continue;
      if (digits == 10 && progress) progress(spec.base);
      const Result<Plan> plan = make_plan(spec);
      if (!plan) return plan.error();
      if (!reach(*plan, length)) return spec.base;
    }
  }
  return detail::bad_analysis("no base up to 9.9e9 reaches " + detail::text(length) +
                              " positions with so few pairs");
}

}  // namespace fastrope::analysis
