#pragma once

#include <cuda_runtime.h>

#include <utility>

#include "fastrope/cuda/device_plan.cuh"
#include "fastrope/cuda/thread.cuh"

namespace fastrope::detail::gpu {

/// Neighbouring threads of one warp. See thread.cuh.
struct WarpTeam {
  int thread;  // In its block.
  int threads;

  template <class Work>
  __device__ __forceinline__ void each(const Work& work) const {
    work(thread & (threads - 1));
  }

  template <class Work>
  __device__ __forceinline__ float sum(const Work& work) const {
    const unsigned members = ~0U >> (warp_threads - threads) << (thread & (warp_threads - threads));
    float total = work(thread & (threads - 1));
    for (int distance = 1; distance < threads; distance *= 2)
      total += __shfl_xor_sync(members, total, distance);
    return total;
  }
};

/// So many blocks to a multiprocessor leave a thread 64 registers, or 96 with a gain.
template <class... Types>
constexpr int resident_blocks = ((Types::when == Gain::none) && ...) ? 8 : 5;

template <bool Wide, class... Types>
static __global__ void __launch_bounds__(block_threads, resident_blocks<Types...>)
    rotate_kernel(const __grid_constant__ Launch<sizeof...(Types)> launch) {
  extern __shared__ float4 block_angles[];  // The type aligns them for wide loads.
  auto* const angles = reinterpret_cast<float*>(block_angles);
  const Place place{static_cast<int>(blockIdx.x), static_cast<int>(blockIdx.y),
                    static_cast<int>(blockIdx.z), static_cast<int>(threadIdx.x)};
  if (!share_angles(launch.call, place, angles)) return;
  __syncthreads();
  run_heads<WarpTeam, Wide, Types...>(launch, std::index_sequence_for<Types...>{}, place, angles);
}

template <class... Operands>
static inline Status launch(Action action, const cuda::DevicePlan& plan, cudaStream_t stream,
                            const Positions& positions, const Operands&... operands) noexcept {
  Launch<sizeof...(Operands)> job;
  FASTROPE_TRY(plan_launch(job, action, plan.target(), positions, operands...));
  if (job.call.parts == 0) return {};
  int device = 0;
  FASTROPE_TRY(status_of(cudaGetDevice(&device)));
  if (device != plan.device())
    return {Code::cuda, "the plan was uploaded to another device than the current one"};
  void* arguments[] = {&job};
  const auto kernel = job.is_wide ? rotate_kernel<true, FormOf<Operands>...>
                                  : rotate_kernel<false, FormOf<Operands>...>;
  const CallJob& call = job.call;
  const dim3 grid(static_cast<unsigned>(call.grid.rows()),
                  static_cast<unsigned>(call.plan.head_sets), static_cast<unsigned>(call.parts));
  const std::size_t angle_bytes = static_cast<std::size_t>(call.pairs) * sizeof(cuda::Turn);
  return status_of(
      cudaLaunchKernel(kernel, grid, dim3(block_threads), arguments, angle_bytes, stream));
}

}  // namespace fastrope::detail::gpu
