#pragma once

// From a call to its launch, on the host: every check that needs no device memory.

#include <cstddef>
#include <cstdint>

#include "fastrope/cuda/job.cuh"
#include "fastrope/cuda/weights.cuh"

namespace fastrope::detail::gpu {

constexpr Index max_count = Index{1} << 30;  // Threads count in 32 bits.
constexpr Index max_grid_side = 65535;       // Of a grid's y and z.
constexpr Index max_pairs = 4096;            // Their angles fit in any GPU's shared memory.

/// What a launch needs to know of an uploaded plan and its device.
struct Target {
  Angles angles;  // Each call sets the action, scale and grid in its own copy.
  Fault* fault;
  Index blocks_to_fill;  // With fewer tokens than this, each has several parts.
};

/// A table that does not pass is refused by each call.
template <class PlanOrTable>
static inline Angles angles_of(const PlanOrTable& given) noexcept {
  Angles angles{};
  static_cast<void>(describe(angles, Action::rotate, given));
  return angles;
}

template <class Operand, class Types = TypesOf<Operand>>
using FormOf = Form<typename Types::From, typename Types::To, Types::when>;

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

static inline Index divide_up(Index count, Index size) noexcept {
  return (count + size - 1) / size;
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
  if (angles.grid.rows() > max_count / source.heads || source.channels() > max_count / source.heads)
    return {Code::bad_view,
            "on a GPU an operand has at most 2^30 heads, and 2^30 channels to a token"};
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

static inline ViewJob view_job(const View& view) noexcept {
  return {view, divider_for(view.is_empty() ? 1 : view.tokens)};
}

static inline GainJob gain_job(const GpuOperand& operand) noexcept {
  return {operand.any_weights(),
          operand.normalises_rows() ? static_cast<int>(operand.source.channels()) : 0,
          operand.norm == Norm::per_head_plus_one ? 1.0F : 0.0F,
          static_cast<float>(operand.scale),
          static_cast<float>(operand.epsilon),
          1 / static_cast<float>(weights_needed(operand)),
          operand.norms > 0,
          operand.normalises_rows()};
}

/// All but its teams and parts.
static inline OperandJob operand_job(const GpuOperand& operand, const PlanView& plan) noexcept {
  const Range rotary = operand.rotary_range(plan.spec);
  OperandJob job{};
  job.source = view_job(operand.source);
  job.destination = view_job(operand.destination());
  job.gain = gain_job(operand);
  job.channels = static_cast<int>(operand.source.channels());
  job.first_channel = static_cast<int>(rotary.begin);
  job.pairs = static_cast<int>(rotary.size() / 2);
  job.copies = operand.source.type != operand.destination().type || !operand.overwrites_source() ||
               operand.gain != Gain::none;
  job.head_sets = operand.rotates() ? static_cast<int>(plan.head_sets) : 1;
  job.heads_per_set = static_cast<int>(operand.source.heads) / job.head_sets;
  return job;
}

static inline int wide_chunk_of(const OperandJob& job) noexcept {
  return job.source.view.type == ChannelType::f32 ? wide_chunk<float> : wide_chunk<f16>;
}

static inline bool can_be_wide(const OperandJob& job) noexcept {
  const int wide = wide_chunk_of(job);
  return (job.channels | job.first_channel | job.pairs) % wide == 0 &&
         is_aligned(job.source.view, wide) && is_aligned(job.destination.view, wide) &&
         is_aligned(job.gain.weights.data, widest_load);
}

/// A round is a head for each team of a block. The operands' rounds go to the parts in turn.
static inline void deal_out(CallJob& call, Span<OperandJob> jobs, bool is_wide,
                            Index blocks_to_fill) noexcept {
  Index rounds = 0;
  for (OperandJob& job : jobs) {
    if (job.head_sets == 0) continue;
    const Index chunks = larger(job.pairs, job.copies ? job.channels / 2 - job.pairs : 0) /
                         (is_wide ? wide_chunk_of(job) : 1);
    while (Index{1} << job.team_shift < smaller(chunks, warp_threads)) ++job.team_shift;
    job.first_part = static_cast<int>(rounds % max_grid_side);
    rounds +=
        job.gain.whole_row ? 1 : divide_up(job.heads_per_set, block_threads >> job.team_shift);
  }
  const Index wanted = divide_up(blocks_to_fill, call.grid.rows() * call.plan.head_sets);
  call.parts = static_cast<int>(smaller(smaller(wanted, rounds), max_grid_side));
  for (OperandJob& job : jobs) job.first_part %= call.parts;
}

static inline Status settle_table(CallJob& call, const Angles& table) noexcept {
  // Other positions are checked by the threads.
  if (counts_up(call.positions, table.grid)) FASTROPE_TRY(check_table_rows(table, call.positions));
  const View& cos = table.cos;
  const void* const sin = table.layout == TableLayout::complex && cos.data != nullptr
                              ? cos.data + cos.element_bytes
                              : table.sin;
  if (!is_aligned(cos.data, cos.element_bytes) || !is_aligned(sin, cos.element_bytes))
    return {Code::bad_table, "on a GPU a table must be aligned to its elements"};
  call.table = {{cos.data, cos.type}, {sin, cos.type}, cos.tokens,
                cos.token_stride,     cos.head_stride, is_planar(table.layout) ? 1 : 2};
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
  if (pairs_of(plan.spec) > max_pairs || plan.head_sets > max_grid_side)
    return {Code::unsupported, "on a GPU at most 8192 channels rotate, in at most 65535 head sets"};
  FASTROPE_TRY(check_addresses(operands, angles));
  for (const GpuOperand& operand : operands) {
    if (operand.is_absent()) continue;
    FASTROPE_TRY(check_limits(operand, angles));
    FASTROPE_TRY(check_typed_weights(operand, operands));
  }
  return check_positions_are_kept(
      positions, [&](const void* data, Index bytes) { return writes_to(operands, data, bytes); });
}

static inline Status settle_call(CallJob& call, OperandJob* jobs, bool& is_wide, Action action,
                                 const Target& target, const Positions& positions,
                                 Span<GpuOperand> operands) noexcept {
  Angles angles = target.angles;
  angles.action = action;
  FASTROPE_TRY(check_call(angles, positions, operands));
  if (angles.grid.rows() == 0) return {};
  call.plan = angles.plan;
  call.positions = interpret(positions, angles);
  call.grid = {angles.grid, divider_for(angles.grid.tokens)};
  call.pairs = static_cast<int>(pairs_of(angles.plan.spec));
  call.scale = static_cast<float>(scale_of(action, angles.plan.magnitude));
  call.turns_back = turns_back(action);
  call.fault = target.fault;
  if (angles.is_table()) FASTROPE_TRY(settle_table(call, angles));
  is_wide = true;
  for (Index i = 0; i < operands.count; ++i) {
    if (operands.first[i].is_absent()) continue;
    jobs[i] = operand_job(operands.first[i], angles.plan);
    is_wide = is_wide && can_be_wide(jobs[i]);
  }
  deal_out(call, {jobs, operands.count}, is_wide, target.blocks_to_fill);
  return {};
}

/// `launch.call.parts` stays 0 if there is no work.
template <class... Operands>
static inline Status plan_launch(Launch<sizeof...(Operands)>& launch, Action action,
                                 const Target& target, const Positions& positions,
                                 const Operands&... operands) noexcept {
  GpuOperand described[sizeof...(Operands)]{};
  GpuOperand* next = described;
  (describe_for_gpu(*next++, operands), ...);
  launch = {};
  return settle_call(launch.call, launch.operands, launch.is_wide, action, target, positions,
                     {described, sizeof...(Operands)});
}

}  // namespace fastrope::detail::gpu
