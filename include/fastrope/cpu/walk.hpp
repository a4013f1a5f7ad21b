#pragma once

// Walks a call, or a part of it, in tiles of rows. All the operands share a tile's angles.

#include "fastrope/call/part.hpp"
#include "fastrope/cpu/slices.hpp"

namespace fastrope::detail {

/// `first_head` and `end_head` count across all operands, in order.
static FASTROPE_STEP void walk_tasks(const Setup& setup, const Task* task,
                                     const Positions& positions, const Range& rows,
                                     Index first_head, Index end_head) noexcept {
  Walk walk(setup, positions, rows);
  for (; end_head > 0; first_head -= task->heads, end_head -= task++->heads) {
    const Range heads{larger(first_head, 0), smaller(end_head, task->heads)};
    if (heads.begin < heads.end) walk_task(walk, *task, heads);
  }
}

/// The same for whole rows where each task is one slice that only rotates, in fewer steps.
static FASTROPE_STEP void walk_plain_tasks(const Setup& setup, const Task* task,
                                           const Positions& positions, const Range& rows) noexcept {
  Walk walk(setup, positions, rows);
  Slice& slice = walk.slice;
  slice.tokens = rows.size();
  const bool is_by_plan = setup.by_plan != nullptr && are_plain(positions, setup.angles.grid);
  if (is_by_plan) {
    slice.cos = slice.sin = nullptr;
    slice.row_step = 0;
    slice.angles = &setup.angles;
    slice.positions = &positions;
    slice.first_row = rows.begin;
  } else {
    aim_at_tile(walk, *task, /*is_made=*/false);
  }
  for (Index left = setup.heads; left > 0; left -= task++->heads) {
    const Pass& pass = task->route.passes[0];
    if ((slice.heads = task->heads) == 0) continue;
    slice.lookahead = task->route.lookahead;
    (is_by_plan ? setup.by_plan : pass.kernel)(
        pass, slice, task->source.data + rows.begin * pass.from.token + pass.from.start,
        task->destination().data + rows.begin * pass.to.token + pass.to.start);
  }
}

static FASTROPE_INLINE void walk_tile(const Setup& setup, const Task* tasks,
                                      const Positions& positions, const Range& rows,
                                      Index first_head, Index end_head) noexcept {
  if (setup.is_plain && end_head - first_head == setup.heads)
    return walk_plain_tasks(setup, tasks, positions, rows);
  walk_tasks(setup, tasks, positions, rows, first_head, end_head);
}

/// A part is a run of all the call's heads, token by token: the end of one token, whole tokens,
/// and the start of another. A norm over whole rows keeps each token in one part.
static FASTROPE_STEP void walk_part(const Setup& setup, const Task* tasks, const Part& part,
                                    const Positions& positions) noexcept {
  const Index heads = setup.heads;
  Range rows{0, setup.rows};
  Index first_head = 0;
  Index last_heads = 0;  // Of the row after `rows`.
  if (part.count > 1 && setup.normalises_rows) {
    rows = share_of(part, rows.end);
  } else if (part.count > 1) {
    const Range share = share_of(part, rows.end * heads);
    rows = {share.begin / heads, share.end / heads};
    first_head = share.begin % heads;
    last_heads = share.end % heads;
  }
  const bool fills_tile =
      positions.kind != Positions::Kind::constant && !setup.points_into_table(positions);
  const Index tile_rows = fills_tile ? setup.tile_rows : max_unfilled_tile_rows;
  for (Index row = rows.begin; row < rows.end + (last_heads > 0 ? 1 : 0); first_head = 0) {
    const Index end =
        row < rows.end && first_head == 0 ? smaller(row + tile_rows, rows.end) : row + 1;
    walk_tile(setup, tasks, positions, {row, end}, first_head,
              row == rows.end ? last_heads : heads);
    row = end;
  }
}

static FASTROPE_INLINE void walk(const Setup& setup, const Task* tasks, const Part& part,
                                 const Positions& positions) noexcept {
  [[maybe_unused]] const RoundToNearest in_conversions;
  if (part.count > 1 || setup.rows > setup.tile_rows)
    return walk_part(setup, tasks, part, positions);
  walk_tile(setup, tasks, positions, {0, setup.rows}, 0, setup.heads);
}

}  // namespace fastrope::detail
