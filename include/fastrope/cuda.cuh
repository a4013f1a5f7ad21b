#pragma once

// The same plans, views, positions and operands on a GPU. Needs nvcc.
//
//     auto on_gpu = fastrope::cuda::upload(*plan);
//     auto status = fastrope::cuda::rotate(stream, *on_gpu, positions, q, k);

#include "fastrope/cuda/device_plan.cuh"
#include "fastrope/cuda/launch.cuh"
#include "fastrope/cuda/turn.cuh"
#include "fastrope/cuda/weights.cuh"
#include "fastrope/fastrope.hpp"

namespace fastrope::cuda {

/// As `fastrope::rotate`, for all the operands in one launch on `stream`.
///
/// Data, weights, slots, tables and positions' arrays are in device memory. Elements are float,
/// f16, bf16 or fp8. Never allocates or waits, and can be captured in a graph.
///
/// @return Why the call was refused or could not be launched; nothing is written then. A token with
///         a bad slot or position is skipped on the device, and `plan.take_fault` reports it.
template <class... Operands>
static inline Status rotate(cudaStream_t stream, const DevicePlan& plan, const Positions& positions,
                            const Operands&... operands) noexcept {
  return detail::gpu::launch(Action::rotate, plan, stream, positions, operands...);
}

/// As `fastrope::shift`.
template <class... Operands>
static inline Status shift(cudaStream_t stream, const DevicePlan& plan, const Positions& distances,
                           const Operands&... operands) noexcept {
  return detail::gpu::launch(Action::shift, plan, stream, distances, operands...);
}

/// As `fastrope::unrotate`.
template <class... Operands>
static inline Status unrotate(cudaStream_t stream, const DevicePlan& plan,
                              const Positions& positions, const Operands&... operands) noexcept {
  return detail::gpu::launch(Action::unrotate, plan, stream, positions, operands...);
}

/// As `fastrope::rotate_backward`.
template <class... Operands>
static inline Status rotate_backward(cudaStream_t stream, const DevicePlan& plan,
                                     const Positions& positions,
                                     const Operands&... gradients) noexcept {
  return detail::gpu::launch(Action::backward, plan, stream, positions, gradients...);
}

}  // namespace fastrope::cuda
