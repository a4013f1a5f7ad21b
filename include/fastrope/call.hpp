#pragma once

// Calls that are checked once and run many times, as in a loop over generated tokens.

#include <cstddef>
#include <memory>
#include <type_traits>

#include "fastrope/core/result.hpp"
#include "fastrope/cpu/run.hpp"

namespace fastrope {

/// A rotation of `Operands` operands, with its shapes checked and its kernels chosen. It keeps its
/// plan alive, but not the data, weights, slots or table that it points at. It may be copied, and
/// many threads may run it at once.
template <std::size_t Operands>
class Call {
 public:
  /// Does what `rotate` would with these positions, to the same bits. It checks only them and the
  /// present values of the slots, and never allocates, locks or throws.
  FASTROPE_INLINE Status run(const Positions& positions) const noexcept {
    return run(Part{}, positions);
  }

  FASTROPE_INLINE Status run(Part part, const Positions& positions) const noexcept {
    return run_(setup_, tasks_, part, positions);
  }

  /// Points the call at other data, weights and slots, such as another layer's. The operands must
  /// be like the first in all else. Never allocates. A refusal leaves the call as it was.
  template <class... Others>
  FASTROPE_INLINE Status rebind(const Others&... operands) noexcept {
    static_assert(sizeof...(Others) == Operands, "pass as many operands as the call has");
    detail::AnyOperand described[Operands];
    detail::describe_each(described, operands...);
    return detail::rebind(setup_, {tasks_, Operands}, described);
  }

  /// For `make_call`.
  template <class PlanOrTable, class... Given>
  FASTROPE_INLINE Call(Status& status, Action action, const PlanOrTable& angles,
                       const Given&... operands) noexcept
      : run_(detail::run) {
    status = detail::describe_and_settle(setup_, tasks_, action, angles, operands...);
    if constexpr (std::is_same_v<PlanOrTable, Plan>) {
      plan_ = angles.storage();
    } else if (angles.entry_rows < detail::rows_await_fill) {
      setup_.angles.entry_rows = detail::rows_await_fill;  // It may be filled anew.
    }
  }

 private:
  // A pointer, so that a file which only runs the call compiles none of it.
  decltype(&detail::run) run_;
  detail::Setup setup_{};
  detail::Task tasks_[Operands]{};
  std::shared_ptr<const void> plan_;
};

/// Checks `rotate`'s operands once, for a call that does `action`.
///
/// @param angles  A `Plan`; or a `Table`, for `Action::rotate` and `Action::backward`.
template <class PlanOrTable, class... Operands>
static Result<Call<sizeof...(Operands)>> make_call(Action action, const PlanOrTable& angles,
                                                   const Operands&... operands) {
  Status status;
  const Call<sizeof...(Operands)> call(status, action, angles, operands...);
  if (!status.ok()) return Error(status.code(), status.message());
  return call;
}

template <class PlanOrTable, class... Operands,
          class = std::enable_if_t<!std::is_same_v<PlanOrTable, Action>>>
static Result<Call<sizeof...(Operands)>> make_call(const PlanOrTable& angles,
                                                   const Operands&... operands) {
  return make_call(Action::rotate, angles, operands...);
}

}  // namespace fastrope
