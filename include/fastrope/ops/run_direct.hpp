#pragma once

// One operand's heads in one tile, straight from their source to their destination.

#include <cstdint>

#include "fastrope/kernels/jobs.hpp"
#include "fastrope/ops/slices.hpp"

namespace fastrope::detail {

/// The most that several passes work on before they move on: the smallest L1 in use.
constexpr Index slice_bytes = 32768;

/// Rotates the tile's pairs, and copies what `copied` has outside the rotary range.
static FASTROPE_INLINE void rotate_and_copy(const Task& task, const Work& work, const Rows& rows,
                                            const AngleRows& angles, Range copied,
                                            const Gains* gains) noexcept {
  const Spec& spec = *work.angles->spec;
  const Range rotary = task.rotary_range(spec);
  if (copied.begin < smaller(rotary.begin, copied.end))
    task.kernels->copy(rows, {copied.begin, rotary.begin}, gains);
  if (rotary.end < copied.end) task.kernels->copy(rows, {rotary.end, copied.end}, gains);
  if (!task.rotates()) return;

  const bool half = spec.pairing == Pairing::half;
  const Range pairs = work.tile->pairs;
  const RotationJob job{rotary.begin + (half ? 1 : 2) * pairs.begin,
                        pairs_of(spec),
                        {angles.cos, angles.sin, angles.step},
                        gains};
  const BlockKernel* block = half ? task.kernels->rotate_half : task.kernels->rotate_interleaved;
  for (Range left{0, pairs.size()}; left.size() > 0; ++block) {
    if (left.size() >= block->fewest_pairs) left.begin += block->rotate(job, rows, left);
  }
}

static FASTROPE_INLINE Range copied_channels(const Task& task, const Work& work) noexcept {
  return {0, task.copies && work.tile->pairs.begin == 0 ? task.source.channels() : 0};
}

static FASTROPE_NOINLINE void run_in_slices(const Task& task, const Work& work) noexcept {
  const Spec& spec = *work.angles->spec;
  const Range copied = copied_channels(task, work);
  const Index pairs = pairs_of(spec);
  // Only several passes over the same heads need them to stay in L1.
  const bool one_pass = (pairs & (pairs - 1)) == 0 && copied.end <= spec.rotary_dim;
  SliceShape shape = slice_shape(
      task, work,
      one_pass ? INT32_MAX : larger(slice_bytes / task.source.bytes(task.source.head_dim), 1));
  if (one_pass && work.angles->set_bytes == 0) shape.tokens = work.tile->rows.size();
  for_each_run(task, work, [&](const Rows& run, Corner start) FASTROPE_INLINE_LAMBDA {
    for_each_slice(task, work, run, start, shape,
                   [&](const Slice& slice, Corner /*corner*/) FASTROPE_INLINE_LAMBDA {
                     rotate_and_copy(task, work, slice.rows, slice.angles, copied, nullptr);
                   });
  });
}

static FASTROPE_INLINE bool is_one_slice(const Task& task, const Work& work) noexcept {
  if (task.has_slots() || work.angles->set_bytes > 0) return false;
  if (work.tile->rows.end == 1) return true;
  const View& source = task.source;
  return source.bytes(work.tile->rows.size() * work.heads.size() * source.head_dim) <=
             slice_bytes &&
         source.has_even_rows() && task.destination.has_even_rows();
}

static inline void run_direct(const Task& task, const Work& work) noexcept {
  if (!is_one_slice(task, work)) return run_in_slices(task, work);
  // Decoding makes such calls for every layer, and the search for slices would double their cost.
  Rows rows = rows_at(task, task.source.data, task.destination.data, 0, 0)
                  .slice(work.tile->rows, work.heads);
  if (rows.tokens > 1) {
    rows.lookahead = stride_over(rows.tokens, rows.token_steps.source);
  } else if (work.heads.end ==
             task.source.heads) {  // Otherwise the next heads are another thread's.
    rows.lookahead = stride_over(heads_per_group, rows.head_steps.source);
  }
  rotate_and_copy(task, work, rows, work.tile->angles, copied_channels(task, work), nullptr);
}

}  // namespace fastrope::detail
