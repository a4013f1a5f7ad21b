#pragma once

// A checked call as a kernel's argument, and how it divides among threads. A team of up to a warp
// takes a few heads of one token: each thread has a chunk of pairs, and computes its angles once.

#include <cstddef>
#include <cstdint>

#include "fastrope/call/angles.hpp"
#include "fastrope/call/operand.hpp"
#include "fastrope/cuda/chunk.cuh"

namespace fastrope::detail::gpu {

constexpr int warp_threads = 32;
constexpr int block_threads = 128;

/// The heads that a thread holds at once. By instruction count, angles then take a quarter of the
/// time that an H100's memory leaves. Not measured.
constexpr int held_heads = 4;

/// What only the threads can find out. They skip the token.
enum class Fault : int { none, slot, position, ragged_starts };

/// What a launch needs to know of an uploaded plan and its device.
struct Target {
  PlanView plan;
  Fault* fault;
  Index heads_to_fill;  // Smaller operands give each team one head, to spread over more of the GPU.
};

struct GainJob {
  const float* weights;  // May be null.
  int weight_step;       // From head to head.
  float weight_offset;
  float scale;
  float epsilon;
  bool normalises;
  bool whole_row;
};

struct OperandJob {
  View source;
  View destination;
  GainJob gain;
  int channels;
  int first_channel;  // Of the rotary range.
  int pairs;          // 0 if the operand does not rotate.
  bool copies;        // Whether the other channels are written too.
  bool is_wide;
  int team_threads;  // A power of two.
  int heads_per_set;
  int heads_per_team;
  unsigned teams_per_set;
  unsigned teams_per_token;
  unsigned teams;
  unsigned blocks;
};

struct CallJob {
  PlanView plan;
  Positions positions = Positions::in_order();
  Grid grid;
  float scale;
  bool turns_back;
  Fault* fault;
};

template <std::size_t Operands>
struct Launch {
  CallJob call;
  OperandJob operands[Operands];
  unsigned blocks;
};

static inline Index divide_up(Index count, Index size) noexcept {
  return (count + size - 1) / size;
}

static inline bool is_aligned(const View& view, Index alignment) noexcept {
  auto bits = static_cast<Index>(reinterpret_cast<std::uintptr_t>(view.data));
  for (const Axis& axis : footprint(view).axes) bits |= axis.count > 1 ? axis.stride : 0;
  return (bits & (alignment - 1)) == 0;
}

static inline GainJob gain_job(const AnyOperand& operand) noexcept {
  return {operand.weights,
          operand.normalises_rows() ? static_cast<int>(operand.source.channels()) : 0,
          operand.norm == Norm::per_head_plus_one ? 1.0F : 0.0F,
          static_cast<float>(operand.scale),
          static_cast<float>(operand.epsilon),
          operand.norms > 0,
          operand.normalises_rows()};
}

static inline void divide_among_teams(OperandJob& job, Index rows, Index head_sets, int chunk,
                                      Index heads_to_fill) noexcept {
  const Index chunks = larger(job.pairs, job.copies ? job.channels / 2 - job.pairs : 0) / chunk;
  job.team_threads = 1;
  while (job.team_threads < smaller(chunks, warp_threads)) job.team_threads *= 2;

  const Index heads = job.source.heads;
  job.heads_per_set = static_cast<int>(heads / head_sets);
  job.heads_per_team = rows * heads < heads_to_fill ? 1 : held_heads;
  // In place, no head of a row may be written until all have been read.
  if (job.gain.whole_row) job.heads_per_team = job.heads_per_set;
  job.teams_per_set = static_cast<unsigned>(divide_up(job.heads_per_set, job.heads_per_team));
  job.teams_per_token = job.teams_per_set * static_cast<unsigned>(head_sets);
  job.teams = job.teams_per_token * static_cast<unsigned>(rows);
  job.blocks = static_cast<unsigned>(divide_up(job.teams, block_threads / job.team_threads));
}

template <class Types>
static inline Status plan_operand(const AnyOperand& operand, const Target& target, Index rows,
                                  OperandJob& job) noexcept {
  using From = typename Types::From;
  using To = typename Types::To;
  static_assert(is_gpu_channel<From> && is_gpu_channel<To>,
                "a GPU rotates float, f16, bf16 and fp8");
  if (operand.is_absent()) return {};
  const Index heads = operand.source.heads;
  if (rows > (Index{1} << 30) / heads || operand.source.channels() > (Index{1} << 30) / heads)
    return {Code::bad_view,
            "on a GPU an operand has at most 2^30 heads, and 2^30 channels to a token"};
  if (!is_aligned(operand.source, sizeof(From)) || !is_aligned(operand.destination(), sizeof(To)))
    return {Code::bad_view, "on a GPU a view's data must be aligned to its elements"};
  if (operand.normalises_rows() && operand.rotates() && target.plan.head_sets != 1)
    return {Code::bad_operand, "on a GPU a norm over whole rows cannot have frequencies per head"};
  if (operand.rotates() && has_runs(target.plan.spec))
    return {Code::unsupported,
            "on a GPU half pairing has one run: use switch_pairing on the weights"};

  const Range rotary = operand.rotary_range(target.plan.spec);
  job.source = operand.source;
  job.destination = operand.destination();
  job.gain = gain_job(operand);
  job.channels = static_cast<int>(operand.source.channels());
  job.first_channel = static_cast<int>(rotary.begin);
  job.pairs = static_cast<int>(rotary.size() / 2);
  job.copies =
      !std::is_same_v<From, To> || !operand.overwrites_source() || Types::when != Gain::none;

  constexpr int wide = wide_chunk<From>;
  job.is_wide =
      (job.channels | job.first_channel | job.pairs) % wide == 0 &&
      is_aligned(operand.source, alignof(Chunk<From, wide>)) &&
      is_aligned(operand.destination(), alignof(Chunk<To, wide>)) &&
      reinterpret_cast<std::uintptr_t>(job.gain.weights) % alignof(Chunk<float, wide>) == 0;
  divide_among_teams(job, rows, operand.rotates() ? target.plan.head_sets : 1,
                     job.is_wide ? wide : 1, target.heads_to_fill);
  return {};
}

/// Makes every check that needs no device memory. `launch.blocks` stays 0 if there is no work.
template <class... Operands>
static inline Status plan_launch(Launch<sizeof...(Operands)>& launch, Action action,
                                 const Target& target, const Positions& positions,
                                 const Operands&... operands) noexcept {
  const PlanView& plan = target.plan;
  AnyOperand described[sizeof...(Operands)];
  describe_each(described, operands...);
  const Span<AnyOperand> all{described, sizeof...(Operands)};
  launch = {{plan,
             action == Action::shift ? as_distances(positions) : positions,
             {},
             static_cast<float>(scale_of(action, plan.magnitude)),
             turns_back(action),
             target.fault},
            {},
            0};
  Grid& grid = launch.call.grid;
  FASTROPE_TRY(check_shapes(all, plan.spec, plan.head_sets, grid));
  if (are_absent(all)) return {};
  FASTROPE_TRY(check_position_shape(positions, grid, plan.axes));
  if (grid.rows() == 0) return {};
  FASTROPE_TRY(check_addresses(all));
  FASTROPE_TRY(check_positions_are_kept(
      positions, [&](const void* data, Index bytes) { return writes_to(all, data, bytes); }));

  using Planner = Status (*)(const AnyOperand&, const Target&, Index, OperandJob&) noexcept;
  const Planner planners[] = {plan_operand<TypesOf<Operands>>...};
  for (std::size_t i = 0; i < sizeof...(Operands); ++i) {
    FASTROPE_TRY(planners[i](described[i], target, grid.rows(), launch.operands[i]));
    launch.blocks += launch.operands[i].blocks;
  }
  return {};
}

}  // namespace fastrope::detail::gpu
