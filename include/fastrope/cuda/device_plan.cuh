#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <memory>
#include <string>
#include <utility>

#include "fastrope/call/slots.hpp"
#include "fastrope/core/result.hpp"
#include "fastrope/cuda/job.cuh"
#include "fastrope/cuda/turn.cuh"

namespace fastrope {
namespace detail::gpu {

static inline Status status_of(cudaError_t error) noexcept {
  return error == cudaSuccess ? Status{} : Status{Code::cuda, cudaGetErrorString(error)};
}

static inline Status status_of(Fault fault) noexcept {
  if (fault == Fault::none) return {};
  if (fault == Fault::slot) return {Code::bad_slots, slot_past_the_end};
  return {Code::bad_positions, fault == Fault::position
                                   ? not_a_position
                                   : "ragged starts leave a token outside every sequence"};
}

}  // namespace detail::gpu

namespace cuda {

/// A plan in one GPU's memory. Copies share that memory, and the last one frees it, so keep one for
/// as long as a captured graph uses it.
class DevicePlan {
 public:
  // No move: a plan is never left empty.
  DevicePlan(const DevicePlan&) = default;
  DevicePlan& operator=(const DevicePlan&) = default;
  ~DevicePlan() = default;

  /// For `turn_at`, in your own kernels.
  const PlanView& view() const noexcept { return target_.plan; }
  int device() const noexcept { return device_; }

  /// Waits for `stream`. Reports whether any call with this plan has skipped a token for a bad slot
  /// or position since the last time, and forgets it.
  Status take_fault(cudaStream_t stream) const noexcept {
    using detail::gpu::status_of;
    auto found = detail::gpu::Fault::none;
    FASTROPE_TRY(status_of(
        cudaMemcpyAsync(&found, target_.fault, sizeof found, cudaMemcpyDeviceToHost, stream)));
    FASTROPE_TRY(status_of(cudaMemsetAsync(target_.fault, 0, sizeof found, stream)));
    FASTROPE_TRY(status_of(cudaStreamSynchronize(stream)));
    return status_of(found);
  }

  /// For the library's own use.
  const detail::gpu::Target& target() const noexcept { return target_; }

 private:
  friend Result<DevicePlan> upload(const Plan& plan);

  explicit DevicePlan(const Plan& plan) : target_{plan.view(), nullptr, 0} {}

  /// The fault comes first, in the room of one group of turns.
  Status copy_to_device() {
    using detail::gpu::status_of;
    PlanView& plan = target_.plan;
    const Index groups =
        plan.head_sets * plan.axes * detail::groups_for(detail::pairs_of(plan.spec));
    const std::size_t bytes = static_cast<std::size_t>(groups) * sizeof(detail::TurnGroup);
    void* memory = nullptr;
    int processors = 0;
    FASTROPE_TRY(status_of(cudaGetDevice(&device_)));
    FASTROPE_TRY(
        status_of(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, device_)));
    target_.heads_to_fill = Index{processors} * detail::gpu::block_threads;
    FASTROPE_TRY(status_of(cudaMalloc(&memory, sizeof(detail::TurnGroup) + bytes)));
    memory_.reset(memory, cudaFree);
    target_.fault = static_cast<detail::gpu::Fault*>(memory);
    auto* const turns = static_cast<detail::TurnGroup*>(memory) + 1;
    FASTROPE_TRY(status_of(cudaMemset(memory, 0, sizeof(detail::TurnGroup))));
    FASTROPE_TRY(status_of(
        cudaMemcpy(turns, std::exchange(plan.turns, turns), bytes, cudaMemcpyHostToDevice)));
    // Both may return early, and a non-blocking stream would not wait for them.
    return status_of(cudaStreamSynchronize(nullptr));
  }

  detail::gpu::Target target_;
  int device_ = 0;
  std::shared_ptr<void> memory_;
};

/// Copies a plan to the current device. It allocates and waits, so do it once, outside any capture.
inline Result<DevicePlan> upload(const Plan& plan) {
  DevicePlan uploaded(plan);
  const Status status = uploaded.copy_to_device();
  if (!status.ok())
    return Error(status.code(), std::string("cannot upload the plan: ") + status.message());
  return uploaded;
}

}  // namespace cuda
}  // namespace fastrope
