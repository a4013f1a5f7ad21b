#pragma once

// Every check of a call that needs no device memory.

#include <cstdint>

#include "fastrope/call/angles.hpp"
#include "fastrope/cuda/weights.cuh"

namespace fastrope::detail::gpu {

constexpr Index max_count = Index{1} << 30;  // Threads count in 32 bits.
constexpr Index max_pairs = 4096;            // Their angles fit in any GPU's shared memory.

struct GpuOperand : AnyOperand {
  Numbers typed_weights;
  Index typed_count;  // `uncounted` unless they were given.

  Numbers any_weights() const noexcept {
    return typed_count == uncounted ? Numbers{weights, ChannelType::f32} : typed_weights;
  }
};

template <class Operand>
static inline void describe_for_gpu(GpuOperand& erased, const Operand& given) noexcept {
  describe(erased, given);
  erased.typed_count = uncounted;
}

template <class Operand>
static inline void describe_for_gpu(GpuOperand& erased,
                                    const cuda::Weighted<Operand>& given) noexcept {
  describe(erased, given.operand);
  erased.typed_weights = given.weights;
  erased.typed_count = larger(given.count, -1);
}

static inline Index bytes_of(ChannelType type) noexcept {
  if (type == ChannelType::f32) return 4;
  return type == ChannelType::fp8 ? 1 : 2;
}

static inline bool is_aligned(const void* data, Index alignment) noexcept {
  return reinterpret_cast<std::uintptr_t>(data) % static_cast<std::uintptr_t>(alignment) == 0;
}

/// To chunks of `channels`.
static inline bool is_aligned(const View& view, Index channels) noexcept {
  const Index alignment = smaller(channels * bytes_of(view.type), widest_load);
  Index strides = 0;
  for (const Axis& axis : footprint(view).axes) strides |= axis.count > 1 ? axis.stride : 0;
  return is_aligned(view.data, alignment) && strides % alignment == 0;
}

static inline Status check_typed_weights(const GpuOperand& operand, Span<GpuOperand> all) noexcept {
  if (operand.typed_count == uncounted) return {};
  if (operand.norms == 0 || operand.weights != nullptr)
    return {Code::bad_operand, "with_weights needs an operand whose norm has null for its weights"};
  const Numbers weights = operand.typed_weights;
  if (operand.typed_count != weights_needed(operand) || weights.data == nullptr)
    return {Code::bad_operand, wrong_weight_count};
  if (writes_to(all, weights.data, operand.typed_count * bytes_of(weights.type)))
    return {Code::overlap, "an operand writes over the call's weights"};
  return {};
}

static inline Status check_limits(const GpuOperand& operand, const Angles& angles) noexcept {
  const View& source = operand.source;
  const View& destination = operand.destination();
  if (source.channels() > max_count / source.heads)
    return {Code::bad_view, "on a GPU an operand has at most 2^30 channels to a token"};
  for (const View* view : {&source, &destination}) {
    if (view->batches > 0 && view->tokens > max_count / view->batches)
      return {Code::bad_view, "on a GPU a cache has at most 2^30 slots"};
    if (!is_aligned(*view, 1))
      return {Code::bad_view, "on a GPU a view's data must be aligned to its elements"};
  }
  if (const Numbers weights = operand.any_weights();
      !is_aligned(weights.data, bytes_of(weights.type)))
    return {Code::bad_operand, "on a GPU weights must be aligned to their elements"};
  if (operand.normalises_rows() && operand.rotates() && angles.plan.head_sets != 1)
    return {Code::bad_operand, "on a GPU a norm over whole rows cannot have frequencies per head"};
  if (operand.rotates() && has_runs(angles.plan.spec))
    return {Code::unsupported,
            "on a GPU half pairing has one run: use switch_pairing on the weights"};
  return {};
}

static inline Status check_call(Angles& angles, const Positions& positions,
                                Span<GpuOperand> operands) noexcept {
  const PlanView& plan = angles.plan;
  if (angles.is_table()) FASTROPE_TRY(check_table(angles));
  FASTROPE_TRY(check_shapes(operands, plan.spec, plan.head_sets, angles.grid));
  if (are_absent(operands)) return {};
  FASTROPE_TRY(check_position_shape(positions, angles.grid, plan.axes));
  if (angles.grid.rows() == 0) return {};
  if (pairs_of(plan.spec) > max_pairs)
    return {Code::unsupported, "on a GPU at most 8192 channels of a head rotate"};
  FASTROPE_TRY(check_addresses(operands, angles));
  Index heads_left = max_count / angles.grid.rows();
  for (const GpuOperand& operand : operands) {
    if (operand.is_absent()) continue;
    heads_left -= operand.source.heads;
    if (heads_left < 0) return {Code::bad_view, "on a GPU a call has at most 2^30 heads"};
    FASTROPE_TRY(check_limits(operand, angles));
    FASTROPE_TRY(check_typed_weights(operand, operands));
  }
  return check_positions_are_kept(
      positions, [&](const void* data, Index bytes) { return writes_to(operands, data, bytes); });
}

}  // namespace fastrope::detail::gpu
