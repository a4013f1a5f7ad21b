#pragma once

// From a call to its launch, on the host.

#include <numeric>

#include "fastrope/cuda/checks.cuh"
#include "fastrope/cuda/job.cuh"

namespace fastrope::detail::gpu {

/// What a launch needs to know of an uploaded plan and its device.
struct Target {
  Angles angles;  // Each call sets the action, scale and grid in its own copy.
  Fault* fault;
  Index threads_to_fill;  // Threads take several heads only if there would be more than this.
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

static inline Index divide_up(Index count, Index size) noexcept {
  return (count + size - 1) / size;
}

static inline ViewJob view_job(const View& view) noexcept {
  return {view.data,
          view.batch_stride,
          view.token_stride,
          view.head_stride,
          view.has_slots() ? view.slots : NumberList{},
          divisor(larger(view.tokens, 1)),
          static_cast<int>(view.grid().rows())};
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

static inline int wide_chunk_of(const GpuOperand& operand) noexcept {
  return operand.source.type == ChannelType::f32 ? wide_chunk<float> : wide_chunk<f16>;
}

static inline bool can_be_wide(const GpuOperand& operand, const Spec& spec) noexcept {
  const int wide = wide_chunk_of(operand);
  const Range rotary = operand.rotary_range(spec);
  return (operand.source.channels() | rotary.begin | rotary.size() / 2) % wide == 0 &&
         is_aligned(operand.source, wide) && is_aligned(operand.destination(), wide) &&
         is_aligned(operand.any_weights().data, widest_load);
}

/// All but its spread.
static inline OperandJob operand_job(const GpuOperand& operand, const PlanView& plan,
                                     int chunk) noexcept {
  const Range rotary = operand.rotary_range(plan.spec);
  const bool copies = operand.source.type != operand.destination().type ||
                      !operand.overwrites_source() || operand.gain != Gain::none;
  OperandJob job{};
  job.head_sets = divisor(operand.rotates() ? plan.head_sets : 1);
  job.heads_per_set = static_cast<int>(operand.source.heads) / job.head_sets.value;
  job.first_channel = static_cast<int>(rotary.begin);
  job.pairs = static_cast<int>(rotary.size() / 2);
  job.others = copies ? static_cast<int>(operand.source.channels() - rotary.size()) : 0;
  job.span = job.pairs + static_cast<int>(divide_up(job.others, 2 * chunk)) * chunk;
  job.source = view_job(operand.source);
  job.destination = view_job(operand.destination());
  job.gain = gain_job(operand);
  return job;
}

/// A norm's sum passes through a warp's shuffles, which need a power of two.
static inline Index team_threads(Index twins, bool normalises) noexcept {
  if (!normalises) return smaller(twins, block_threads);
  Index threads = 1;
  while (threads < smaller(twins, warp_threads)) threads *= 2;
  return threads;
}

static inline Spread spread_of(const OperandJob& job, Index lines, Index twins, int held_heads,
                               Index threads_to_fill, int first_block) noexcept {
  const Index heads = job.heads_per_set;
  const Index threads = team_threads(twins, job.gain.normalises);
  const Index most_teams = smaller(block_threads / threads, max_pairs / larger(job.pairs, 1));
  const Index wanted = smaller(divide_up(lines * heads * threads, threads_to_fill), held_heads);
  // In place, no head of a whole row may be written until all have been read: a block takes them.
  const Index per_line =
      divide_up(heads, job.gain.whole_row ? divide_up(heads, most_teams) : wanted);
  const Index per_block = job.gain.whole_row ? per_line : most_teams;
  // Blocks start at the multiples of this within a line.
  const Index grain = std::gcd(per_block, per_line);
  const Index lines_per_block = smaller(divide_up(per_line - grain + per_block, per_line), lines);
  Spread spread{};
  spread.first_block = first_block;
  spread.end_block = first_block + static_cast<int>(divide_up(lines * per_line, per_block));
  spread.teams_per_block = static_cast<int>(per_block);
  spread.teams = static_cast<int>(lines * per_line);
  spread.heads_per_team = static_cast<int>(divide_up(heads, per_line));
  spread.lines_per_block = static_cast<int>(lines_per_block);
  spread.team_threads = divisor(threads);
  spread.teams_per_line = divisor(per_line);
  spread.threads_per_line = divisor(block_threads / lines_per_block);
  spread.fits_registers = twins <= threads && spread.heads_per_team <= held_heads;
  return spread;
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

static inline Status settle_call(CallJob& call, OperandJob* jobs, LaunchShape& shape, Action action,
                                 const Target& target, const Positions& positions,
                                 Span<GpuOperand> operands) noexcept {
  Angles angles = target.angles;
  angles.action = action;
  FASTROPE_TRY(check_call(angles, positions, operands));
  if (angles.grid.rows() == 0) return {};
  call.turns = angles.plan.turns;
  call.groups = static_cast<int>(groups_for(pairs_of(angles.plan.spec)));
  call.axes = static_cast<int>(angles.plan.axes);
  call.is_half = angles.plan.spec.pairing == Pairing::half;
  call.positions = interpret(positions, angles);
  call.grid = {angles.grid, divisor(angles.grid.tokens)};
  call.scale = static_cast<float>(scale_of(action, angles.plan.magnitude));
  call.turns_back = turns_back(action);
  call.has_plain_positions = call.axes == 1 && are_plain(call.positions, angles.grid);
  call.fault = target.fault;
  if (angles.is_table()) FASTROPE_TRY(settle_table(call, angles));
  shape.is_wide = true;
  for (const GpuOperand& operand : operands)
    shape.is_wide &= operand.is_absent() || can_be_wide(operand, angles.plan.spec);
  for (const GpuOperand& operand : operands) {
    OperandJob& job = *jobs++;
    if (operand.is_absent()) continue;
    const int chunk = shape.is_wide ? wide_chunk_of(operand) : 1;
    job = operand_job(operand, angles.plan, chunk);
    if (job.span == 0) continue;
    job.spread = spread_of(job, angles.grid.rows() * job.head_sets.value, job.span / chunk,
                           most_heads(shape.is_wide), target.threads_to_fill, shape.blocks);
    shape.blocks = job.spread.end_block;
    shape.angles =
        static_cast<int>(larger(shape.angles, 2 * job.pairs * job.spread.lines_per_block));
  }
  return {};
}

template <class... Operands>
static inline Status plan_launch(Launch<sizeof...(Operands)>& launch, LaunchShape& shape,
                                 Action action, const Target& target, const Positions& positions,
                                 const Operands&... operands) noexcept {
  GpuOperand described[sizeof...(Operands)]{};
  GpuOperand* next = described;
  (describe_for_gpu(*next++, operands), ...);
  launch = {};
  shape = {};
  return settle_call(launch.call, launch.operands, shape, action, target, positions,
                     {described, sizeof...(Operands)});
}

}  // namespace fastrope::detail::gpu
