#pragma once

// Walks a checked call in tiles of tokens: angles once per tile, then every operand's heads.

#include "fastrope/ops/angle_tile.hpp"
#include "fastrope/ops/part.hpp"
#include "fastrope/ops/run_direct.hpp"
#include "fastrope/ops/task.hpp"

namespace fastrope::detail {

struct Call {
  const AngleSource* angles;
  Tasks tasks;
  Grid grid;
};

/// `heads` counts across all operands, in order.
static FASTROPE_INLINE void rotate_tile(const Call& call, Range heads, AngleTile& tile) noexcept {
  const AngleSource& angles = *call.angles;
  Index angle_bytes = 0;  // Of the angles in the tile, which operands of one precision share.
  for (const Task& task : call.tasks) {
    const Index count = task.source.heads;
    const Index per_set =
        angles.visits() == 1 || !task.rotates() ? count : count / angles.head_sets;
    const Range own{larger(heads.begin, tile.head_set * per_set),
                    smaller(smaller(heads.end, count), (tile.head_set + 1) * per_set)};
    heads = {heads.begin - count, heads.end - count};
    if (own.begin >= own.end || (!task.rotates() && tile.pairs.begin > 0)) continue;
    if (task.rotates() && angle_bytes != task.kernels->angles.bytes) {
      angles.produce(angles, task.kernels->angles, tile);
      angle_bytes = task.kernels->angles.bytes;
    }
    task.run(task, {&angles, call.grid, &tile, own});
  }
}

static inline void rotate_block(const Call& call, Range rows, Range heads) noexcept {
  Index angle_bytes = 0;
  for (const Task& task : call.tasks) angle_bytes = larger(angle_bytes, task.kernels->angles.bytes);
  for_each_tile(*call.angles, call.grid, rows, angle_bytes,
                [&](AngleTile& tile) FASTROPE_INLINE_LAMBDA { rotate_tile(call, heads, tile); });
}

/// A part is a run of all the call's heads, token by token: the end of one token, whole tokens,
/// and the start of another. A norm over whole rows keeps each token in one part.
static FASTROPE_INLINE void rotate_part(const Call& call, Part part) noexcept {
  Index heads = 0;
  bool by_token = false;
  for (const Task& task : call.tasks) {
    heads += task.source.heads;
    by_token = by_token || task.normalises_rows();
  }
  const Index rows = call.grid.rows();
  if (part.count == 1) return rotate_block(call, {0, rows}, {0, heads});
  if (by_token) return rotate_block(call, share_of(part, rows), {0, heads});

  const Range share = share_of(part, rows * heads);
  for (Index next = share.begin; next < share.end;) {
    const Index row = next / heads;
    const Index head = next % heads;
    const Index width = smaller(heads - head, share.end - next);
    const Index height = width == heads ? (share.end - next) / heads : 1;
    rotate_block(call, {row, row + height}, {head, head + width});
    next += width * height;
  }
}

}  // namespace fastrope::detail
