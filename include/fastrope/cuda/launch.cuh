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
  __device__ __forceinline__ PerHead sum(const Work& work) const {
    const unsigned members = ~0U >> (warp_threads - threads) << (thread & (warp_threads - threads));
    PerHead sums = work(thread & (threads - 1));
    for (int distance = 1; distance < threads; distance *= 2) {
      for (float& own : sums.of) own += __shfl_xor_sync(members, own, distance);
    }
    __syncwarp(members);  // Orders the team's reads before any write to the same head.
    return sums;
  }
};

template <class... Types>
static __global__ void __launch_bounds__(block_threads)
    rotate_kernel(const __grid_constant__ Launch<sizeof...(Types)> launch) {
  run_thread<WarpTeam, Types...>(launch, std::index_sequence_for<Types...>{}, blockIdx.x,
                                 static_cast<int>(threadIdx.x));
}

template <class... Operands>
static inline Status launch(Action action, const cuda::DevicePlan& plan, cudaStream_t stream,
                            const Positions& positions, const Operands&... operands) noexcept {
  Launch<sizeof...(Operands)> job;
  FASTROPE_TRY(plan_launch(job, action, plan.target(), positions, operands...));
  if (job.blocks == 0) return {};
  int device = 0;
  FASTROPE_TRY(status_of(cudaGetDevice(&device)));
  if (device != plan.device())
    return {Code::cuda, "the plan was uploaded to another device than the current one"};
  void* arguments[] = {&job};
  return status_of(cudaLaunchKernel(rotate_kernel<TypesOf<Operands>...>, dim3(job.blocks),
                                    dim3(block_threads), arguments, 0, stream));
}

}  // namespace fastrope::detail::gpu
