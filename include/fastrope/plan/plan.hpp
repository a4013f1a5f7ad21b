#pragma once

#include <cassert>
#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "fastrope/core/result.hpp"
#include "fastrope/plan/frequencies.hpp"
#include "fastrope/plan/policy.hpp"
#include "fastrope/plan/scaling/unscaled.hpp"
#include "fastrope/plan/spec.hpp"
#include "fastrope/plan/turns.hpp"
#include "fastrope/simd/isa.hpp"

namespace fastrope {
namespace detail {

/// All that a rotation reads of a plan. Trivially copyable.
struct PlanView {
  Spec spec;
  Isa isa;
  Index head_sets;
  Index axes;
  double magnitude;
  const TurnGroup* turns;  // [head_sets][axes][groups]
};

}  // namespace detail

class Plan;

/// Computes a policy's frequencies, once, for the geometry in `spec`.
///
/// @param policy   A built-in policy, a `Scaling`, or the caller's own type (see policy.hpp).
/// @param seq_len  The highest position plus one. `DynamicNtk` and `LongRope` need it.
template <class Policy = Unscaled>
Result<Plan> make_plan(const Spec& spec, const Policy& policy = {}, Index seq_len = 0);

/// A model's RoPE, ready to apply at any position. Immutable, so threads may share it, and cheap
/// to copy. It holds some 28 bytes per pair and no table.
class Plan {
 public:
  // No move: a plan is never left empty.
  Plan(const Plan&) = default;
  Plan& operator=(const Plan&) = default;
  ~Plan() = default;

  /// As given to `make_plan`, with `rotary_dim` filled in.
  FASTROPE_INLINE const Spec& spec() const noexcept { return view_.spec; }
  FASTROPE_INLINE Index pairs() const noexcept { return view_.spec.rotary_dim / 2; }
  FASTROPE_INLINE Index head_sets() const noexcept { return view_.head_sets; }
  FASTROPE_INLINE Index axes() const noexcept { return view_.axes; }
  FASTROPE_INLINE double magnitude() const noexcept { return view_.magnitude; }

  /// Radians per unit of one coordinate.
  double axis_frequency(Index axis, Index pair, Index head_set = 0) const noexcept {
    assert(axis >= 0 && axis < axes() && pair >= 0 && pair < pairs());
    assert(head_set >= 0 && head_set < head_sets());
    return storage_->frequencies
        .values[static_cast<std::size_t>((head_set * axes() + axis) * pairs() + pair)];
  }

  /// Radians per position; with several axes, when all coordinates advance together.
  double frequency(Index pair, Index head_set = 0) const noexcept {
    double sum = 0;
    for (Index axis = 0; axis < axes(); ++axis) sum += axis_frequency(axis, pair, head_set);
    return sum;
  }

  /// Whether the two rotate alike, on whatever instruction sets. Keys cached under one plan are
  /// stale under a different one.
  friend bool operator==(const Plan& a, const Plan& b) noexcept {
    return a.has_shape_of(b) && a.magnitude() == b.magnitude() &&
           a.storage_->frequencies.values == b.storage_->frequencies.values;
  }
  friend bool operator!=(const Plan& a, const Plan& b) noexcept { return !(a == b); }

  /// The instruction set that calls with this plan run on.
  FASTROPE_INLINE Isa isa() const noexcept { return view_.isa; }

  /// This plan on another instruction set, if the processor has it.
  Result<Plan> with_isa(Isa isa) const {
    if (!is_supported(isa)) {
      return Error(Code::unsupported,
                   std::string("this processor cannot run the ") + isa_name(isa) + " path");
    }
    Plan forced = *this;
    forced.view_.isa = isa;
    return forced;
  }

  /// For the library's own use.
  FASTROPE_INLINE const detail::PlanView& view() const noexcept { return view_; }
  std::shared_ptr<const void> storage() const noexcept { return storage_; }

 private:
  template <class Policy>
  friend Result<Plan> make_plan(const Spec& spec, const Policy& policy, Index seq_len);

  friend Result<Plan> plan_between(const Plan& from, const Plan& to);

  struct Storage {
    Frequencies frequencies;
    std::vector<detail::TurnGroup> turns;
  };

  Plan(const Spec& spec, Frequencies frequencies, std::vector<detail::TurnGroup> turns) {
    view_ = {
        spec,        best_isa(), frequencies.head_sets, frequencies.axes, frequencies.magnitude,
        turns.data()};
    storage_ = std::make_shared<const Storage>(Storage{std::move(frequencies), std::move(turns)});
  }

  bool has_shape_of(const Plan& other) const noexcept {
    const Spec& x = spec();
    const Spec& y = other.spec();
    return x.head_dim == y.head_dim && x.pairing == y.pairing && x.rotary_dim == y.rotary_dim &&
           x.rotary_offset == y.rotary_offset &&
           detail::pairs_in_run(x) == detail::pairs_in_run(y) && axes() == other.axes() &&
           head_sets() == other.head_sets();
  }

  detail::PlanView view_{};
  std::shared_ptr<const Storage> storage_;
};

template <class Policy>
Result<Plan> make_plan(const Spec& spec, const Policy& policy, Index seq_len) {
  const Result<Spec> resolved = detail::resolve(spec);
  if (!resolved) return resolved.error();
  Result<Frequencies> frequencies = detail::checked_frequencies(policy, *resolved, seq_len);
  if (!frequencies) return frequencies.error();

  const std::vector<double>& values = frequencies->values;
  auto turns = detail::to_turn_groups(values.size(), resolved->rotary_dim / 2,
                                      [&](std::size_t i) { return detail::to_turns(values[i]); });
  return Plan(*resolved, std::move(*frequencies), std::move(turns));
}

/// The plan that takes keys rotated under `from` to where `to` would have put them, in one
/// `rotate` at their own positions: for when dynamic NTK or LongRoPE changes its frequencies.
inline Result<Plan> plan_between(const Plan& from, const Plan& to) {
  if (!from.has_shape_of(to)) {
    return Error(Code::bad_spec, "the two plans differ in geometry, pairing, axes or head sets");
  }
  Frequencies difference = to.storage_->frequencies;
  const std::vector<double>& undone = from.storage_->frequencies.values;
  // Subtracting in fixed point makes the phases land exactly on those of `to`.
  auto turns = detail::to_turn_groups(undone.size(), to.pairs(), [&](std::size_t i) {
    return detail::to_turns(difference.values[i]) + -detail::to_turns(undone[i]);
  });
  for (std::size_t i = 0; i < undone.size(); ++i) difference.values[i] -= undone[i];
  difference.magnitude /= from.magnitude();
  return Plan(to.spec(), std::move(difference), std::move(turns)).with_isa(to.isa());
}

}  // namespace fastrope
