#pragma once

// One pair's cos and sin, from the CPU's own phase and polynomial.

#include "fastrope/call/action.hpp"
#include "fastrope/call/coordinates.hpp"
#include "fastrope/core/fixed_point.hpp"
#include "fastrope/cpu/targets.hpp"
#include "fastrope/cuda/chunk.cuh"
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

/// `turns` are a head set's, with `groups` to an axis. `coordinate(axis)` gives the position.
template <class Coordinate>
static FASTROPE_SHARED cuda::Turn compute_turn(const TurnGroup* turns, int groups, int axes,
                                               float scale, bool turns_back, int pair,
                                               const Coordinate& coordinate) noexcept {
  constexpr unsigned per_group = pairs_per_group;
  turns += static_cast<unsigned>(pair) / per_group;
  portable::Phase<float> phase{};
  FASTROPE_ROLLED
  for (int axis = 0; axis < axes; ++axis, turns += groups)
    add_coordinate(phase, *turns, static_cast<unsigned>(pair) % per_group, coordinate(axis));
  const auto angle = cos_sin(phase, scale, turns_back);
  return {angle.low.raw, angle.high.raw};
}

template <class Coordinate>
static FASTROPE_SHARED cuda::Turn compute_turn(const PlanView& plan, int head_set, int pair,
                                               const Coordinate& coordinate) noexcept {
  const Index groups = groups_for(pairs_of(plan.spec));
  return compute_turn(plan.turns + head_set * plan.axes * groups, static_cast<int>(groups),
                      static_cast<int>(plan.axes), static_cast<float>(plan.magnitude), false, pair,
                      coordinate);
}

}  // namespace detail::gpu

namespace cuda {

/// What `rotate` does to pair `pair` of a head in `head_set`, at `position`. Nothing is checked.
static FASTROPE_SHARED Turn turn_at(const PlanView& plan, Index position, int pair,
                                    int head_set = 0) noexcept {
  return detail::gpu::compute_turn(plan, head_set, pair,
                                   [&](Index /*axis*/) { return detail::whole_number(position); });
}

/// The same, with a coordinate for each of the plan's axes.
static FASTROPE_SHARED Turn turn_on_axes(const PlanView& plan, const Index* coordinates, int pair,
                                         int head_set = 0) noexcept {
  return detail::gpu::compute_turn(
      plan, head_set, pair, [&](Index axis) { return detail::whole_number(coordinates[axis]); });
}

}  // namespace cuda
}  // namespace fastrope
