#pragma once

// Walks a checked call in tiles of tokens: angles once per tile, then every operand's heads.

#include "fastrope/ops/angle_tile.hpp"
#include "fastrope/ops/overlap.hpp"
#include "fastrope/ops/part.hpp"
#include "fastrope/ops/run_direct.hpp"
#include "fastrope/ops/task.hpp"

namespace fastrope::detail {

/// Whether `b` is more heads of the view that `a` is, as K after Q in a fused projection.
static FASTROPE_INLINE bool continues(const Task& a, const Task& b) noexcept {
  const View& x = a.source;
  const View& y = b.source;
  return bytes_between(x.data, y.data) == x.bytes(stride_over(x.heads, x.head_stride)) &&
         a.options == &no_options && b.options == &no_options && a.kernels == b.kernels &&
         x.element_bytes == y.element_bytes && x.heads > 0 && x.head_stride == y.head_stride &&
         x.token_stride == y.token_stride && x.batch_stride == y.batch_stride;
}

/// One operand costs less to set up than two, and is read in the order of memory.
static FASTROPE_INLINE void join_adjacent_pair(Tasks& tasks) noexcept {
  Task& first = tasks.first[0];
  if (tasks.count != 2 || !continues(first, tasks.first[1])) return;
  first.source.heads += tasks.first[1].source.heads;
  first.heads.end = first.destination.heads = first.source.heads;
  tasks.count = 1;
}

/// Those of the task's heads that the tile's angles are for.
static FASTROPE_INLINE Range heads_for_tile(const Task& task, const AngleSource& angles,
                                            const AngleTile& tile) noexcept {
  if (!task.rotates()) return tile.pairs.begin == 0 && tile.head_set == 0 ? task.heads : Range{};
  if (angles.visits() == 1) return task.heads;
  const Index per_set = task.source.heads / angles.head_sets;
  return {larger(task.heads.begin, tile.head_set * per_set),
          smaller(task.heads.end, (tile.head_set + 1) * per_set)};
}

static FASTROPE_INLINE void rotate_tile(const AngleSource& angles, Tasks tasks,
                                        AngleTile& tile) noexcept {
  Index angle_bytes = 0;  // Of the angles in the tile, which operands of one precision share.
  for (const Task& task : tasks) {
    const Range heads = heads_for_tile(task, angles, tile);
    if (heads.begin >= heads.end) continue;
    if (angle_bytes != task.kernels->angles.bytes && task.rotates()) {
      angles.produce(angles, task.kernels->angles, tile);
      angle_bytes = task.kernels->angles.bytes;
    }
    task.run(task, {&angles, &tile, heads});
  }
}

static inline void rotate_block(const AngleSource& angles, Tasks tasks, Range rows) noexcept {
  Index angle_bytes = size_of<float>;
  if (rows.size() > 1) {
    for (const Task& task : tasks) angle_bytes = larger(angle_bytes, task.kernels->angles.bytes);
  }
  for_each_tile(angles, rows, angle_bytes,
                [&](AngleTile& tile) FASTROPE_INLINE_LAMBDA { rotate_tile(angles, tasks, tile); });
}

/// `heads` counts across all operands, in order.
static FASTROPE_INLINE void select_heads(Tasks tasks, Range heads) noexcept {
  for (Task& task : tasks) {
    task.heads = {larger(heads.begin, 0), smaller(heads.end, task.source.heads)};
    heads = {heads.begin - task.source.heads, heads.end - task.source.heads};
  }
}

/// A part is a run of all the call's heads, token by token: the end of one token, whole tokens,
/// and the start of another. A norm over whole rows keeps each token in one part.
static FASTROPE_NOINLINE void rotate_part(const AngleSource& angles, Tasks tasks,
                                          Part part) noexcept {
  Index heads = 0;
  bool by_token = false;
  for (const Task& task : tasks) {
    heads += task.source.heads;
    by_token = by_token || task.normalises_rows();
  }
  const Index unit = by_token ? heads : 1;
  const Range share = share_of(part, angles.grid.rows() * heads / unit);
  for (Index next = share.begin * unit, end = share.end * unit; next < end;) {
    const Index row = next / heads;
    const Index head = next % heads;
    const Index width = smaller(heads - head, end - next);
    const Index height = width == heads ? (end - next) / heads : 1;
    select_heads(tasks, {head, head + width});
    rotate_block(angles, tasks, {row, row + height});
    next += width * height;
  }
}

static FASTROPE_INLINE void rotate_checked(const AngleSource& angles, Tasks tasks,
                                           Part part) noexcept {
  if (angles.head_sets == 1) join_adjacent_pair(tasks);
  if (part.count > 1) return rotate_part(angles, tasks, part);
  rotate_block(angles, tasks, {0, angles.grid.rows()});
}

}  // namespace fastrope::detail
