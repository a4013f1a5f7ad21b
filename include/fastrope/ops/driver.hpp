#pragma once

// Walks a checked call in tiles of tokens: angles once per tile, then every operand's heads.

#include <cstddef>

#include "fastrope/core/positions.hpp"
#include "fastrope/kernels/jobs.hpp"
#include "fastrope/ops/grid.hpp"
#include "fastrope/ops/part.hpp"
#include "fastrope/ops/read_positions.hpp"
#include "fastrope/ops/task.hpp"
#include "fastrope/plan/plan.hpp"

namespace fastrope::detail {

struct Call {
  const PlanView* plan;
  const PositionSource* positions;
  Tasks tasks;
  Grid grid;
};

constexpr Index max_tile_tokens = 32;
constexpr Index tile_angle_bytes = 8192;  // Of cosines; the sines take as many.

/// Wider rotary ranges are walked in chunks of this many pairs.
constexpr Index max_tile_pairs = tile_angle_bytes / size_of<double>;

/// How far kernels prefetch. On Zen 5, 8 KiB matched the memory floor and 4 KiB was 15% slower.
constexpr Index prefetch_bytes = 8192;

struct AngleTile {
  Range rows;
  Range pairs;
  Index row_bytes;
  Fixed coordinates[max_tile_tokens * max_axes];
  alignas(64) std::byte cos[tile_angle_bytes];
  alignas(64) std::byte sin[tile_angle_bytes];
};

static FASTROPE_INLINE void compute_angles(const Call& call, const Kernels& kernels, Index head_set,
                                           AngleTile& tile) noexcept {
  const PlanView& plan = *call.plan;
  const Index groups = groups_for(tile.pairs.end - tile.pairs.begin);
  const Index groups_per_axis = groups_for(plan.spec.rotary_dim / 2);
  const TurnGroup* turns =
      plan.turns + head_set * plan.axes * groups_per_axis + groups_for(tile.pairs.begin);
  tile.row_bytes = groups * pairs_per_group * kernels.angle_bytes;
  kernels.angles({turns, groups, plan.axes, groups_per_axis, tile.coordinates,
                  tile.rows.end - tile.rows.begin, call.positions->axes, plan.magnitude,
                  plan.magnitude, tile.cos, tile.sin});
}

static FASTROPE_INLINE std::byte* address(const View& view, Cell cell, Index head) noexcept {
  const Heads<std::byte>& heads = view.heads;
  return heads.data + view.bytes(cell.batch * heads.batch_stride + cell.token * heads.token_stride +
                                 head * heads.head_stride);
}

static FASTROPE_INLINE Steps steps_of(const Task& task, Index tokens_ahead) noexcept {
  const Heads<std::byte>& source = task.source.heads;
  const Index to_next_token = source.tokens > 1 ? source.token_stride : source.batch_stride;
  return {task.source.bytes(source.head_stride),
          task.destination.bytes(task.destination.heads.head_stride),
          task.source.bytes(stride_over(tokens_ahead, to_next_token))};
}

/// Runs an operand's stages, one after the other, on rows that stay in L1 meanwhile.
static FASTROPE_INLINE void run_stages(const Spec& spec, const Task& task, Range pairs, bool copies,
                                       const Rows& rows) noexcept {
  const bool half = spec.pairing == Pairing::half;
  const Index rotary_end = spec.rotary_offset + spec.rotary_dim;
  if (copies && spec.rotary_offset > 0) task.kernels->copy(rows, {0, spec.rotary_offset});
  const RotationJob job{spec.rotary_offset + (half ? 1 : 2) * pairs.begin, pairs.end - pairs.begin,
                        spec.rotary_dim / 2};
  (half ? task.kernels->rotate_half : task.kernels->rotate_interleaved)(job, rows);
  if (copies && rotary_end < spec.head_dim) task.kernels->copy(rows, {rotary_end, spec.head_dim});
}

static FASTROPE_INLINE void rotate_heads(const Call& call, const Task& task, Range heads,
                                         const AngleTile& tile) noexcept {
  const Spec& spec = call.plan->spec;
  const Heads<std::byte>& source = task.source.heads;
  const Index count = tile.rows.end - tile.rows.begin;
  const bool copies = tile.pairs.begin == 0 && spec.rotary_dim < spec.head_dim &&
                      (task.converts || !task.overwrites_source());

  // Head-major data is walked a few heads at a time, so that few streams are open at once.
  const bool head_major = count > 1 && source.head_stride > source.token_stride;
  const Index at_once =
      smaller(heads.end - heads.begin, head_major ? heads_per_group : source.heads);
  const Index tokens_ahead =
      count == 1 ? 0 : (prefetch_bytes - 1) / task.source.bytes(at_once * source.head_dim) + 1;
  const bool one_pass = !copies && (spec.rotary_dim & (spec.rotary_dim - 1)) == 0;
  const Index slice = one_pass || count == 1 ? count : tokens_ahead;

  TokenRow tokens[max_tile_tokens];
  Rows rows{tokens, 0, 0, steps_of(task, tokens_ahead)};
  for (Index head = heads.begin; head < heads.end; head += at_once) {
    Cell cell = call.grid.cell(tile.rows.begin);
    for (Index t = 0; t < count; ++t, cell = call.grid.next(cell)) {
      tokens[t] = {address(task.source, cell, head), address(task.destination, cell, head),
                   tile.cos + t * tile.row_bytes, tile.sin + t * tile.row_bytes};
    }
    rows.heads = smaller(at_once, heads.end - head);
    for (Index t = 0; t < count; t += slice) {
      rows.tokens = tokens + t;
      rows.token_count = smaller(slice, count - t);
      run_stages(spec, task, tile.pairs, copies, rows);
    }
  }
}

/// `heads` counts across all operands, in order.
static FASTROPE_INLINE void rotate_tile(const Call& call, Range heads, Index head_set,
                                        AngleTile& tile) noexcept {
  const Index head_sets = call.plan->head_sets;
  Index angle_bytes = 0;  // Of the angles in the tile, which operands of one precision share.
  for (const Task& task : call.tasks) {
    const Index count = task.source.heads.heads;
    const Index per_set = head_sets == 1 ? count : count / head_sets;
    const Range own{larger(heads.begin, head_set * per_set),
                    smaller(heads.end, (head_set + 1) * per_set)};
    heads = {heads.begin - count, heads.end - count};
    if (own.begin >= own.end) continue;
    if (angle_bytes != task.kernels->angle_bytes)
      compute_angles(call, *task.kernels, head_set, tile);
    angle_bytes = task.kernels->angle_bytes;
    rotate_heads(call, task, own, tile);
  }
}

static inline void rotate_block(const Call& call, Range rows, Range heads) noexcept {
  const Index pairs = call.plan->spec.rotary_dim / 2;
  Index angle_bytes = 0;
  for (const Task& task : call.tasks) angle_bytes = larger(angle_bytes, task.kernels->angle_bytes);
  const Index row_bytes =
      groups_for(smaller(pairs, max_tile_pairs)) * pairs_per_group * angle_bytes;
  const Index tile_tokens = row_bytes * max_tile_tokens <= tile_angle_bytes
                                ? max_tile_tokens
                                : tile_angle_bytes / row_bytes;

  AngleTile tile;
  for (Index row = rows.begin; row < rows.end; row += tile_tokens) {
    tile.rows = {row, smaller(row + tile_tokens, rows.end)};
    read_positions(*call.positions, call.grid, tile.rows, tile.coordinates);
    for (Index head_set = 0; head_set < call.plan->head_sets; ++head_set) {
      for (Index pair = 0; pair < pairs; pair += max_tile_pairs) {
        tile.pairs = {pair, smaller(pair + max_tile_pairs, pairs)};
        rotate_tile(call, heads, head_set, tile);
      }
    }
  }
}

/// A part is a run of all the call's heads, token by token: the end of one token, whole tokens,
/// and the start of another.
static FASTROPE_INLINE void rotate_part(const Call& call, Part part) noexcept {
  Index heads = 0;
  for (const Task& task : call.tasks) heads += task.source.heads.heads;
  const Index rows = call.grid.rows();
  if (part.count == 1) return rotate_block(call, {0, rows}, {0, heads});

  const Index share = rows * heads / part.count;
  const Index left_over = rows * heads % part.count;
  const Index end = (part.index + 1) * share + smaller(part.index + 1, left_over);
  for (Index next = part.index * share + smaller(part.index, left_over); next < end;) {
    const Index row = next / heads;
    const Index head = next % heads;
    const Index width = smaller(heads - head, end - next);
    const Index height = width == heads ? (end - next) / heads : 1;
    rotate_block(call, {row, row + height}, {head, head + width});
    next += width * height;
  }
}

}  // namespace fastrope::detail
