#pragma once

#include "fastrope/core/positions.hpp"
#include "fastrope/core/status.hpp"
#include "fastrope/ops/check_views.hpp"
#include "fastrope/ops/driver.hpp"
#include "fastrope/ops/operand.hpp"
#include "fastrope/ops/part.hpp"
#include "fastrope/ops/task.hpp"
#include "fastrope/plan/plan.hpp"

namespace fastrope {
namespace detail {

static inline Status check_and_rotate(Part part, const PlanView& plan,
                                      const PositionSource& positions, Tasks tasks) noexcept {
  if (part.index < 0 || part.index >= part.count) {
    return {Code::bad_part, "a Part's index must be at least 0 and less than its count"};
  }
  const Task* present = tasks.begin();
  while (present != tasks.end() && is_absent(*present)) ++present;
  if (present == tasks.end()) return {};

  const Grid grid = grid_of(*present);
  if (const Status status = check_tasks(tasks, plan, grid); !status.ok()) return status;
  if (const Status status = check_position_shape(positions, grid, plan.axes); !status.ok())
    return status;
  if (grid.rows() == 0) return {};
  if (const Status status = check_position_values(positions, grid); !status.ok()) return status;
  rotate_part({&plan, &positions, tasks, grid}, part);
  return {};
}

}  // namespace detail

/// As `rotate` below, for one share of the work. Together the shares give the same bits as the
/// whole call, and they may run at the same time. Each checks the whole call.
template <class... Operands>
static inline Status rotate(Part part, const Plan& plan, const Positions& positions,
                            const Operands&... operands) noexcept {
  static_assert(sizeof...(Operands) > 0, "rotate needs at least one operand");
  const detail::Task tasks[] = {detail::lower(operands, plan.isa())...};
  return detail::check_and_rotate(part, plan.view(), positions.source(),
                                  {tasks, sizeof...(Operands)});
}

/// Rotates every head of each operand by its token's position.
///
/// Pair i turns through `position * plan.frequency(i)` radians and is multiplied by
/// `plan.magnitude()`. Other channels keep their bits. Arithmetic is in float, or in double for
/// an operand with double data; 16-bit results are rounded once, to nearest even.
///
/// @param operands  Views, rotated in place, or `operand(view).into(destination)`. They have the
///                  same batches and tokens, and any numbers of heads.
/// @return Why the call was refused, if it was; nothing is written then.
///
/// Memory that one operand writes must not overlap another operand or the positions. Never
/// allocates, locks or throws.
template <class... Operands>
static inline Status rotate(const Plan& plan, const Positions& positions,
                            const Operands&... operands) noexcept {
  return fastrope::rotate(Part{0, 1}, plan, positions, operands...);
}

}  // namespace fastrope
