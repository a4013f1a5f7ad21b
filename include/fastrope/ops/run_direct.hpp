#pragma once

// One operand's heads in one tile, straight from their source to their destination.

#include <cstdint>

#include "fastrope/kernels/jobs.hpp"
#include "fastrope/ops/slices.hpp"

namespace fastrope::detail {

/// Rotates the tile's pairs, and copies what `copied` has outside the rotary range.
static FASTROPE_INLINE void rotate_and_copy(const Task& task, const Work& work, const Rows& rows,
                                            Corner corner, Range copied,
                                            const Gains* gains) noexcept {
  const Kernels& kernels = *task.kernels;
  const AngleSource& source = *work.angles;
  const Range rotary = task.rotary_range(*source.spec);
  if (copied.begin < smaller(rotary.begin, copied.end))
    kernels.copy(rows, {copied.begin, rotary.begin}, gains);
  if (task.rotates()) {
    const bool half = source.spec->pairing == Pairing::half;
    const Range pairs = work.tile->pairs;
    const AngleRows& angles = work.tile->angles;
    const Index per_set = heads_per_set(task, source);
    const Index skipped =
        corner.token * angles.step + (per_set == 0 ? 0 : corner.head / per_set * source.set_bytes);
    const RotationJob job{rotary.begin + (half ? 1 : 2) * pairs.begin,
                          pairs.size(),
                          pairs_of(*source.spec),
                          {angles.cos + skipped, angles.sin + skipped, angles.step},
                          per_set,
                          source.set_bytes,
                          gains};
    (half ? kernels.rotate_half : kernels.rotate_interleaved)(job, rows);
  }
  if (rotary.end < copied.end) kernels.copy(rows, {rotary.end, copied.end}, gains);
}

static inline void rotate_rows_directly(const Task& task, const Work& work, const Rows& rows,
                                        Corner corner) noexcept {
  const bool copies = task.copies && work.tile->pairs.begin == 0;
  rotate_and_copy(task, work, rows, corner, {0, copies ? task.source.channels() : 0}, nullptr);
}

static FASTROPE_NOINLINE void run_in_slices(const Task& task, const Work& work) noexcept {
  SliceShape shape = slice_shape(task, work, INT32_MAX);
  // Only several passes over the same heads need a slice to stay in L1.
  const Index rotary_dim = work.angles->spec->rotary_dim;
  if ((rotary_dim & (rotary_dim - 1)) == 0 &&
      (!task.copies || task.source.channels() == rotary_dim))
    shape.tokens = max_tile_tokens;
  for_each_run(task, work, [&](const Rows& run, Corner start) FASTROPE_INLINE_LAMBDA {
    for_each_slice(run, start, shape, heads_per_set(task, *work.angles),
                   [&](const Rows& rows, Corner corner)
                       FASTROPE_INLINE_LAMBDA { rotate_rows_directly(task, work, rows, corner); });
  });
}

static inline void run_direct(const Task& task, const Work& work) noexcept {
  const Range rows = work.tile->rows;
  if (rows.size() > 1 || work.angles->set_bytes > 0 || task.has_slots())
    return run_in_slices(task, work);
  // One token is one slice. Decoding makes this call for every layer, so it skips the search.
  const Cell cell = task.source.grid().cell(rows.begin);
  const View& from = task.source;
  const View& to = task.destination;
  rotate_rows_directly(task, work,
                       {from.address(cell, work.heads.begin),
                        to.address(cell, work.heads.begin),
                        1,
                        work.heads.size(),
                        {},
                        {from.bytes(from.head_stride), to.bytes(to.head_stride)},
                        0},
                       {0, work.heads.begin});
}

}  // namespace fastrope::detail
