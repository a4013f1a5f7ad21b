#pragma once

// The check of a whole tensor. Unlike the rest of testing.hpp, it needs only the standard library.

#include <algorithm>
#include <type_traits>

#include "fastrope/core/heads.hpp"
#include "fastrope/core/positions.hpp"
#include "fastrope/plan/plan.hpp"
#include "fastrope/testing/precision.hpp"
#include "fastrope/testing/report.hpp"
#include "fastrope/testing/survey.hpp"

namespace fastrope {
namespace detail::checking {

template <class Before, class After>
Status check_views(const Plan& plan, const Heads<Before>& before, const Heads<After>& after) {
  const auto refuse = [](const char* message) { return Status{Code::bad_view, message}; };
  if (before.fault != nullptr) return refuse(before.fault);
  if (after.fault != nullptr) return refuse(after.fault);
  if (before.batches != after.batches || before.tokens != after.tokens ||
      before.heads != after.heads || before.head_dim != after.head_dim)
    return refuse("the views before and after differ in shape");
  if (before.head_dim != plan.spec().head_dim)
    return refuse("the views' head_dim differs from the plan's");
  if (before.batches <= 0 || before.tokens <= 0 || before.heads <= 0)
    return refuse("the views are empty");
  if (static_cast<double>(before.batches) * static_cast<double>(before.tokens) *
          static_cast<double>(before.heads) >
      0x1p31)
    return refuse("the views have over 2^31 heads in all");
  if (before.heads % plan.head_sets() != 0)
    return refuse("the views' head count is not a multiple of the plan's head_sets");
  if (before.data == nullptr || after.data == nullptr) return refuse("a view has null data");
  if (static_cast<const void*>(before.data) == static_cast<const void*>(after.data))
    return refuse("before and after are the same memory; copy the input before rotating it");
  return {};
}

/// That of the coarser type.
template <class Before, class After>
Allowance allowance_between() {
  const Precision a = precision_of<Before>;
  const Precision b = precision_of<After>;
  Allowance allowance =
      Allowance::of({(std::max)(a.arithmetic, b.arithmetic), (std::max)(a.rounding, b.rounding),
                     (std::max)(a.subnormal, b.subnormal)});
  allowance.converts = !std::is_same_v<Before, After>;
  return allowance;
}

}  // namespace detail::checking

/// Checks that `after` is `before` rotated as `plan` says, and names what is wrong, and where.
///
/// @param positions      As for `rotate`.
/// @param before, after  Views of one shape, of float, double, f16 or bf16, with any strides.
///
/// cos, sin, their products and the sum may each be rounded to the data's type. If the data cannot
/// tell a right RoPE from a wrong one, the report says so and is not ok.
template <class Before, class After>
static Report check_rotation(const Plan& plan, const Positions& positions,
                             const Heads<Before>& before, const Heads<After>& after,
                             Strictness strictness = Strictness::lenient) {
  namespace checking = detail::checking;
  checking::Evidence evidence{before.batches, before.tokens, before.heads,
                              checking::reader_of(before), checking::reader_of(after)};
  Status status = checking::check_views(plan, before, after);
  if (status.ok()) {
    status = checking::read_coordinates(positions, before.batches, before.tokens, plan.axes(),
                                        evidence.coordinates);
  }
  if (!status.ok()) return {status, {checking::cannot_tell(status.message())}};
  const checking::Allowance allowance =
      checking::allowance_between<std::remove_const_t<Before>, std::remove_const_t<After>>();
  return checking::Survey(plan, evidence, allowance, strictness).report();
}

}  // namespace fastrope
