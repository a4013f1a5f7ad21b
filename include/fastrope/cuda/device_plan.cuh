#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <memory>
#include <mutex>
#include <string>
#include <type_traits>
#include <utility>

#include "fastrope/core/result.hpp"
#include "fastrope/cuda/settle.cuh"
#include "fastrope/cuda/turn.cuh"

namespace fastrope {
namespace detail::gpu {

static inline Status status_of(cudaError_t error) noexcept {
  return error == cudaSuccess ? Status{} : Status{Code::cuda, cudaGetErrorString(error)};
}

/// In one step, so that a fault from another stream is either taken or left.
static __global__ void take_mark(Fault* mark, Fault* taken) {
  *taken = static_cast<Fault>(atomicExch(reinterpret_cast<int*>(mark), 0));
}

/// Threads take several heads only once each multiprocessor has so many. Not measured.
constexpr Index threads_per_processor = 512;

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
  const PlanView& view() const noexcept { return view_; }
  int device() const noexcept { return device_; }

  /// A copy whose calls take their spec and angles from `table`, which is in device memory and is
  /// not copied. It shares this plan's fault and `view()`. Never allocates.
  template <class T>
  DevicePlan with_table(const Table<T>& table) const noexcept {
    static_assert(detail::gpu::is_gpu_number<std::remove_const_t<T>>,
                  "on a GPU a table holds float, f16 or bf16");
    DevicePlan copy = *this;
    copy.target_.angles = detail::gpu::angles_of(table);
    return copy;
  }

  /// Waits for `stream`. Reports whether any call with this plan has skipped a token for a bad slot
  /// or position since the last time, and forgets it.
  Status take_fault(cudaStream_t stream) const noexcept {
    using detail::gpu::status_of;
    // First without the lock, so that no thread waits for the work of another's stream.
    FASTROPE_TRY(status_of(cudaStreamSynchronize(stream)));
    const std::lock_guard<std::mutex> lock(*taking_);
    detail::gpu::Fault* mark = target_.fault;
    detail::gpu::Fault* taken = mark + 1;
    void* arguments[] = {&mark, &taken};
    FASTROPE_TRY(status_of(
        cudaLaunchKernel(detail::gpu::take_mark, dim3(1), dim3(1), arguments, 0, stream)));
    auto found = detail::gpu::Fault::none;
    FASTROPE_TRY(
        status_of(cudaMemcpyAsync(&found, taken, sizeof found, cudaMemcpyDeviceToHost, stream)));
    FASTROPE_TRY(status_of(cudaStreamSynchronize(stream)));
    return status_of(found);
  }

  /// For the library's own use.
  const detail::gpu::Target& target() const noexcept { return target_; }

 private:
  friend Result<DevicePlan> upload(const Plan& plan);

  explicit DevicePlan(const Plan& plan) : view_(plan.view()) {}

  /// The mark and its taken copy come first, in the room of one group of turns.
  Status copy_to_device() {
    using detail::gpu::status_of;
    PlanView& plan = view_;
    const Index groups =
        plan.head_sets * plan.axes * detail::groups_for(detail::pairs_of(plan.spec));
    const std::size_t bytes = static_cast<std::size_t>(groups) * sizeof(detail::TurnGroup);
    void* memory = nullptr;
    int processors = 0;
    FASTROPE_TRY(status_of(cudaGetDevice(&device_)));
    FASTROPE_TRY(
        status_of(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, device_)));
    target_.threads_to_fill = processors * detail::gpu::threads_per_processor;
    FASTROPE_TRY(status_of(cudaMalloc(&memory, sizeof(detail::TurnGroup) + bytes)));
    memory_.reset(memory, cudaFree);
    target_.fault = static_cast<detail::gpu::Fault*>(memory);
    auto* const turns = static_cast<detail::TurnGroup*>(memory) + 1;
    FASTROPE_TRY(status_of(cudaMemset(memory, 0, sizeof(detail::TurnGroup))));
    FASTROPE_TRY(status_of(
        cudaMemcpy(turns, std::exchange(plan.turns, turns), bytes, cudaMemcpyHostToDevice)));
    target_.angles = detail::gpu::angles_of(plan);
    // Both may return early, and a non-blocking stream would not wait for them.
    return status_of(cudaStreamSynchronize(nullptr));
  }

  PlanView view_;
  detail::gpu::Target target_{};
  int device_ = 0;
  std::shared_ptr<void> memory_;
  std::shared_ptr<std::mutex> taking_ = std::make_shared<std::mutex>();  // Guards the taken copy.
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
