#pragma once

// Whole rows of a direct call: one whose operands each need only a rotation, of one slice, by the
// same angles. Most calls are direct, and the search for slices would double a small one's cost.

#include <cstddef>
#include <cstdint>

#include "fastrope/cpu/route.hpp"

namespace fastrope::detail {

static FASTROPE_INLINE void make_angles(const Angles& angles, const Task& task,
                                        const Positions& positions, AngleTile& tile) noexcept {
  tile.use_room(task.kernels->real_bytes);
  if (positions.kind == Positions::Kind::constant) tile.row_step = 0;
  (*task.make_angles)(angles, positions, tile);
}

/// `slice` has the angles.
static FASTROPE_INLINE void rotate_rows(const Task& task, Kernel kernel, Slice& slice,
                                        const Range& rows) noexcept {
  const Pass& pass = task.route.passes[0];
  slice.tokens = rows.size();
  slice.heads = task.heads;
  slice.group = task.route.group;
  slice.lookahead = task.route.lookahead;
  kernel(pass, slice, task.source.data + rows.begin * pass.token.source + pass.start.source,
         task.destination().data + rows.begin * pass.token.destination + pass.start.destination);
}

static FASTROPE_INLINE void rotate_rows(const Setup& setup, const Task* task, const Range& rows,
                                        const std::byte* cos, const std::byte* sin,
                                        Index row_step) noexcept {
  Slice slice;
  slice.cos = cos;
  slice.sin = sin;
  slice.row_step = row_step;
  for (Index left = setup.heads; left > 0; left -= task++->heads) {
    if (task->heads > 0) rotate_rows(*task, task->route.passes[0].kernel, slice, rows);
  }
}

static FASTROPE_STEP void walk_by_tile(const Setup& setup, const Task* tasks,
                                       const Positions& positions, const Range& rows) noexcept {
  AngleTile tile;
  tile.rows = {rows.begin, rows.end};
  tile.sets = {0, 1};
  tile.pairs = {0, tasks->route.pairs.end};
  make_angles(setup.angles, *tasks, positions, tile);
  rotate_rows(setup, tasks, rows, tile.cos, tile.sin, tile.row_step);
}

/// For positions that count up, in a table that can be read where it is.
static FASTROPE_STEP void walk_by_table(const Setup& setup, const Task* tasks,
                                        const Positions& positions, const Range& rows) noexcept {
  const Angles& table = setup.angles;
  const Index first = table.offset_of(positions.first + rows.begin, 0);
  rotate_rows(setup, tasks, rows, table.cos.data + first, table.sin + first, table.offset_of(1, 0));
}

/// For a call of one or two heads. Returns false if the positions are not of the common kind.
static FASTROPE_STEP bool walk_by_plan(const Setup& setup, const Task* task,
                                       const Positions& positions, const Range& rows) noexcept {
  std::uint32_t small_positions[max_tile_rows];
  if (!read_small_positions(positions, setup.angles.grid, rows, small_positions)) return false;
  Slice slice;
  slice.cos = slice.sin = nullptr;
  slice.row_step = 0;
  slice.angles = &setup.angles;
  slice.positions = small_positions;
  rotate_rows(*task, setup.by_plan, slice, rows);
  return true;
}

}  // namespace fastrope::detail
