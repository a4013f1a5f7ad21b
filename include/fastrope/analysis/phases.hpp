#pragma once

// What the analyses share. They describe a plan's first head set, with all axes advancing together.

#include <Eigen/Core>
#include <cassert>
#include <optional>
#include <string>

#include "fastrope/fill.hpp"
#include "fastrope/plan/plan.hpp"

namespace fastrope::analysis {

/// The most positions that an analysis scans.
constexpr Index max_length = Index{1} << 26;

/// Radians per position, for each pair.
inline Eigen::ArrayXd frequencies(const Plan& plan) {
  return Eigen::ArrayXd::NullaryExpr(plan.pairs(),
                                     [&](Index pair) { return plan.frequency(pair); });
}

/// Without the magnitude: a row for each pair and a column for each position.
struct Phases {
  Eigen::ArrayXXd cos;
  Eigen::ArrayXXd sin;
};

/// At `count` positions from `first`, by the library's own kernels.
inline Phases phases(const Plan& plan, Index first, Index count) {
  Eigen::ArrayXXd table(prepared_size(plan, 1), detail::larger(count, 0));
  [[maybe_unused]] const Status status = fill(prepared_table(plan, table.data(), table.cols()),
                                              plan, Positions::starting_at(first), Action::shift);
  assert(status.ok());
  return {table.topRows(plan.pairs()), table.middleRows(plan.pairs(), plan.pairs())};
}

}  // namespace fastrope::analysis

namespace fastrope::detail {

/// Positions per call of `phases` in a long scan, so that they stay in cache.
constexpr Index scan_step = 64;

inline Error bad_analysis(const std::string& cause) { return {Code::bad_analysis, cause}; }

inline std::optional<Error> check_length(const char* name, Index length) {
  if (length >= 1 && length <= analysis::max_length) return std::nullopt;
  return bad_analysis(name + std::string(" must be from 1 to 2^26, but is ") + text(length));
}

}  // namespace fastrope::detail
