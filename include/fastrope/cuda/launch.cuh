#pragma once

// The kernel and its launch: all that passes between threads.

#include <cuda_runtime.h>

#include <cstddef>

#include "fastrope/cuda/device_plan.cuh"
#include "fastrope/cuda/worker.cuh"

namespace fastrope::detail::gpu {

/// Over each group of `threads` neighbours, a power of two, and for all of them to see.
template <int N>
static __device__ __forceinline__ void sum_in_warp(Floats<N>& sums, int threads) {
  FASTROPE_UNROLL
  for (int distance = 1; distance < warp_threads; distance *= 2) {
    if (distance >= threads) break;
    for (float& sum : sums.at) sum += __shfl_xor_sync(~0U, sum, distance);
  }
}

template <int N>
static __device__ __forceinline__ void sum_in_block(Floats<N>& sums) {
  __shared__ float of_warps[block_threads / warp_threads];
  Floats<1> own{};
  for (const float sum : sums.at) own.at[0] += sum;
  sum_in_warp(own, warp_threads);
  if (threadIdx.x % warp_threads == 0) of_warps[threadIdx.x / warp_threads] = own.at[0];
  __syncthreads();
  float total = 0;
  for (const float sum : of_warps) total += sum;
  for (float& sum : sums.at) sum = total;
}

/// Returns false if this block is a later operand's. All its threads take the same branches here.
template <bool Wide, class Types>
static __device__ __forceinline__ bool run_block(const CallJob& call, const OperandJob& job,
                                                 BlockAngles angles) {
  const auto block = static_cast<int>(blockIdx.x);
  if (block >= job.spread.end_block) return false;
  const Place place{block - job.spread.first_block, static_cast<int>(threadIdx.x)};
  Worker<Wide, Types> worker(call, job, place, angles);
  const AngleShare share(call, job, place, angles);
  // Other positions need more registers than the loaded heads would leave.
  if (!call.has_plain_positions) share.write_any();
  worker.begin();
  if (call.has_plain_positions) share.write_plain();
  __syncthreads();
  worker.find_destination();
  typename Worker<Wide, Types>::Squares sums{};
  if (Types::when != Gain::none && job.gain.normalises) {
    sums = worker.squares();
    if (Types::when == Gain::before && job.gain.whole_row) {
      sum_in_block(sums);
    } else {
      sum_in_warp(sums, job.spread.team_threads.value);
    }
  }
  worker.write(sums);
  return true;
}

/// So many blocks to a multiprocessor leave a thread 64 registers, or 96 with a gain.
template <class... Types>
constexpr int resident_blocks = ((Types::when == Gain::none) && ...) ? 8 : 5;

template <bool Wide, class... Types>
static __global__ void __launch_bounds__(block_threads, resident_blocks<Types...>)
    rotate_kernel(const __grid_constant__ Launch<sizeof...(Types)> launch) {
  extern __shared__ float4 values[];  // The type aligns them for wide loads.
  __shared__ bool is_good[block_threads];
  const BlockAngles angles{reinterpret_cast<float*>(values), is_good};
  const OperandJob* job = launch.operands;
  static_cast<void>((run_block<Wide, Types>(launch.call, *job++, angles) || ...));
}

template <class... Operands>
static inline Status launch(Action action, const cuda::DevicePlan& plan, cudaStream_t stream,
                            const Positions& positions, const Operands&... operands) noexcept {
  Launch<sizeof...(Operands)> job;
  LaunchShape shape;
  FASTROPE_TRY(plan_launch(job, shape, action, plan.target(), positions, operands...));
  if (shape.blocks == 0) return {};
  int device = 0;
  FASTROPE_TRY(status_of(cudaGetDevice(&device)));
  if (device != plan.device())
    return {Code::cuda, "the plan was uploaded to another device than the current one"};
  void* arguments[] = {&job};
  const auto kernel = shape.is_wide ? rotate_kernel<true, FormOf<Operands>...>
                                    : rotate_kernel<false, FormOf<Operands>...>;
  return status_of(
      cudaLaunchKernel(kernel, dim3(static_cast<unsigned>(shape.blocks)), dim3(block_threads),
                       arguments, static_cast<std::size_t>(shape.angles) * sizeof(float), stream));
}

}  // namespace fastrope::detail::gpu
