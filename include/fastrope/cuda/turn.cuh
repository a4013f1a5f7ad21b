#pragma once

// One pair's cos and sin, from the CPU's own phase and polynomial.

#include "fastrope/call/action.hpp"
#include "fastrope/call/coordinates.hpp"
#include "fastrope/core/fixed_point.hpp"
#include "fastrope/cpu/targets.hpp"
#include "fastrope/plan/plan.hpp"

namespace fastrope {
namespace cuda {

/// An uploaded plan as a kernel sees it. Pass it by value.
using PlanView = detail::PlanView;

/// One pair's cos and sin, with the magnitude in them.
struct Turn {
  float cos;
  float sin;
};

/// Rotates one pair that is held in registers.
static FASTROPE_SHARED void rotate_pair(Turn turn, float& u, float& v) noexcept {
  using detail::portable::F32;
  const float rotated_u = mul_add(F32{v}, F32{-turn.sin}, F32{u * turn.cos}).raw;
  v = mul_add(F32{u}, F32{turn.sin}, F32{v * turn.cos}).raw;
  u = rotated_u;
}

}  // namespace cuda

namespace detail::gpu {

template <int N>
struct Turns {
  cuda::Turn of[std::size_t{N}];
};

/// Of N pairs from `first`, a multiple of N. `coordinate(axis)` gives the token's position.
template <int N, class Coordinate>
static FASTROPE_SHARED Turns<N> turns_at(const PlanView& plan, float scale, bool turns_back,
                                         int head_set, int first,
                                         const Coordinate& coordinate) noexcept {
  constexpr int per_group = pairs_per_group;
  const Index groups = groups_for(pairs_of(plan.spec));
  const int lane = first % per_group / N * N;  // Shows the compiler that wide loads are aligned.
  portable::Phase<float> phases[std::size_t{N}]{};
  for (Index axis = 0; axis < plan.axes; ++axis) {
    const TurnGroup& group = plan.turns[(head_set * plan.axes + axis) * groups + first / per_group];
    const Fixed at = coordinate(axis);
    for (int i = 0; i < N; ++i) add_whole(phases[i], group, lane + i, at.whole);
    if (at.fraction == 0) continue;
    for (int i = 0; i < N; ++i) add_fraction(phases[i], group, lane + i, at.fraction);
  }
  Turns<N> turns;
  for (int i = 0; i < N; ++i) {
    const auto angle = cos_sin(phases[i], portable::circle_of(scale, turns_back));
    turns.of[i] = {angle.low.raw, angle.high.raw};
  }
  return turns;
}

}  // namespace detail::gpu

namespace cuda {

/// What `rotate` does to pair `pair` of a head in `head_set`, at `position`. Nothing is checked.
static FASTROPE_SHARED Turn turn_at(const PlanView& plan, Index position, int pair,
                                    int head_set = 0) noexcept {
  return detail::gpu::turns_at<1>(plan, static_cast<float>(plan.magnitude), false, head_set, pair,
                                  [&](Index /*axis*/) { return detail::whole_number(position); })
      .of[0];
}

/// The same, with a coordinate for each of the plan's axes.
static FASTROPE_SHARED Turn turn_on_axes(const PlanView& plan, const Index* coordinates, int pair,
                                         int head_set = 0) noexcept {
  return detail::gpu::turns_at<1>(
             plan, static_cast<float>(plan.magnitude), false, head_set, pair,
             [&](Index axis) { return detail::whole_number(coordinates[axis]); })
      .of[0];
}

}  // namespace cuda
}  // namespace fastrope
