#pragma once

// The rotation calls. Each also has a form that takes a `Part` first and does that share of the
// work. Together the shares give the same bits as the whole call, and they may run at the same
// time. Each checks the whole call.

#include "fastrope/call/operand.hpp"
#include "fastrope/call/part.hpp"
#include "fastrope/core/positions.hpp"
#include "fastrope/core/status.hpp"
#include "fastrope/cpu/run.hpp"
#include "fastrope/plan/plan.hpp"
#include "fastrope/plan/table.hpp"

namespace fastrope {

/// Rotates every head of each operand by its token's position.
///
/// Pair i turns through `position * plan.frequency(i)` radians and is multiplied by
/// `plan.magnitude()`. Other channels keep their bits. Arithmetic is in float, or in double for
/// an operand with double data; narrower results are rounded once, on the way out.
///
/// @param angles    A `Plan`; or a `Table`, of which the positions must be rows.
/// @param operands  Views, rotated in place, or `operand(view)` with more said about it. They have
///                  the same batches and tokens, and any numbers of heads.
/// @return Why the call was refused, if it was; nothing is written then.
///
/// Memory that one operand writes must not overlap anything else that the call uses. Never
/// allocates, locks or throws.
template <class Angles, class... Operands>
static inline Status rotate(const Angles& angles, const Positions& positions,
                            const Operands&... operands) noexcept {
  return detail::run_once(Action::rotate, Part{0, 1}, angles, positions, operands...);
}

template <class Angles, class... Operands>
static inline Status rotate(Part part, const Angles& angles, const Positions& positions,
                            const Operands&... operands) noexcept {
  return detail::run_once(Action::rotate, part, angles, positions, operands...);
}

/// Moves keys that are already rotated by `distances`, without applying the magnitude again.
template <class... Operands>
static inline Status shift(const Plan& plan, const Positions& distances,
                           const Operands&... operands) noexcept {
  return detail::run_once(Action::shift, Part{0, 1}, plan, distances, operands...);
}

template <class... Operands>
static inline Status shift(Part part, const Plan& plan, const Positions& distances,
                           const Operands&... operands) noexcept {
  return detail::run_once(Action::shift, part, plan, distances, operands...);
}

/// Undoes a `rotate` at these positions, its magnitude included.
template <class... Operands>
static inline Status unrotate(const Plan& plan, const Positions& positions,
                              const Operands&... operands) noexcept {
  return detail::run_once(Action::unrotate, Part{0, 1}, plan, positions, operands...);
}

template <class... Operands>
static inline Status unrotate(Part part, const Plan& plan, const Positions& positions,
                              const Operands&... operands) noexcept {
  return detail::run_once(Action::unrotate, part, plan, positions, operands...);
}

/// Turns the gradient of a `rotate`'s output into that of its input: the transpose, which turns
/// back and multiplies by the magnitude. It does not differentiate a norm.
template <class Angles, class... Operands>
static inline Status rotate_backward(const Angles& angles, const Positions& positions,
                                     const Operands&... gradients) noexcept {
  return detail::run_once(Action::backward, Part{0, 1}, angles, positions, gradients...);
}

template <class Angles, class... Operands>
static inline Status rotate_backward(Part part, const Angles& angles, const Positions& positions,
                                     const Operands&... gradients) noexcept {
  return detail::run_once(Action::backward, part, angles, positions, gradients...);
}

}  // namespace fastrope
