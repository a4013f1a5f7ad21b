#pragma once

// Cuts an operand's share of a tile into `Rows`: tokens that are evenly spaced in both its source
// and its destination, in slices that suit the caches.

#include <cstddef>

#include "fastrope/kernels/jobs.hpp"
#include "fastrope/ops/angle_tile.hpp"
#include "fastrope/ops/task.hpp"

namespace fastrope::detail {

/// How far kernels prefetch. On Zen 5, 8 KiB matched the memory floor and 4 KiB was 15% slower.
constexpr Index prefetch_bytes = 8192;

/// The same within a token, where heads run on into the next. A whole wide token would push the
/// prefetched lines out of L1 again, which took 20 to 40% longer.
constexpr Index wide_prefetch_bytes = 12288;

struct Work {
  const AngleSource* angles;
  const AngleTile* tile;
  Range heads;
};

/// Evenly spaced tokens of a view. A negative slot is a run of one, with a null address.
struct Run {
  std::byte* address;
  Index tokens;
};

static inline Index consecutive_slots(NumberList slots, Range rows) noexcept {
  const Index first = slots.integer(rows.begin);
  Index count = 1;
  while (count < rows.size() && slots.integer(rows.begin + count) == first + count) ++count;
  return count;
}

/// The longest run at the start of `rows`.
static FASTROPE_INLINE Run first_run(const View& view, const Slots& slots, Range rows,
                                     Index head) noexcept {
  Index row = rows.begin;
  Index tokens = rows.size();
  if (slots.count != no_slots) {
    row = slots.list.integer(row);
    if (row < 0) return {nullptr, 1};
    tokens = consecutive_slots(slots.list, rows);
  }
  const Cell cell = view.grid().cell(row);
  if (cell.token + tokens > view.tokens && !view.has_even_rows()) tokens = view.tokens - cell.token;
  return {view.address(cell, head), tokens};
}

static FASTROPE_INLINE Rows rows_at(const Task& task, const std::byte* source,
                                    std::byte* destination, Index tokens, Index heads) noexcept {
  const View& from = task.source;
  const View& to = task.destination;
  return {source,
          destination,
          tokens,
          heads,
          {from.row_step(), to.row_step()},
          {from.bytes(from.head_stride), to.bytes(to.head_stride)},
          0};
}

/// Where a slice starts: its token in the tile, and its head in the operand.
struct Corner {
  Index token;
  Index head;
};

/// Calls `visit(rows, corner)` on runs that cover the work, less tokens with a negative slot.
template <class Visit>
static FASTROPE_INLINE void for_each_run(const Task& task, const Work& work,
                                         const Visit& visit) noexcept {
  const OperandOptions& options = *task.options;
  Range rows = work.tile->rows;
  do {
    const Run from = first_run(task.source, options.source_slots, rows, work.heads.begin);
    const Run to = !options.has_destination
                       ? from
                       : first_run(task.destination, options.destination_slots,
                                   {rows.begin, rows.begin + from.tokens}, work.heads.begin);
    if (from.address != nullptr && to.address != nullptr) {
      visit(rows_at(task, from.address, to.address, to.tokens, work.heads.size()),
            Corner{rows.begin - work.tile->rows.begin, work.heads.begin});
    }
    rows.begin += to.tokens;
  } while (rows.begin < rows.end);
}

struct SliceShape {
  Index tokens;
  Index heads;
  Index tokens_ahead;  // That are prefetched.
  bool head_major;     // Whether to finish some heads before starting others.
};

/// Where one visit covers all head sets, how many heads each has; otherwise 0.
static FASTROPE_INLINE Index heads_per_set(const Task& task, const AngleSource& angles) noexcept {
  return angles.set_bytes > 0 && task.rotates() ? task.source.heads / angles.head_sets : 0;
}

/// About `prefetch_bytes` of the source, in at most `most_heads` heads of all its tokens.
static FASTROPE_INLINE SliceShape slice_shape(const Task& task, const Work& work,
                                              Index most_heads) noexcept {
  const View& source = task.source;
  if (work.tile->rows.size() == 1) return {1, most_heads, 0, false};
  const bool by_token = task.normalises_rows() || heads_per_set(task, *work.angles) != 0;
  const bool head_major =
      source.bytes(source.head_stride) > source.row_step() && !task.normalises_rows();
  const Index heads = head_major ? smaller(work.heads.size(), heads_per_group) : work.heads.size();
  const Index ahead = (prefetch_bytes - 1) / source.bytes(heads * source.head_dim) + 1;
  return {by_token || heads >= most_heads ? 1 : smaller(ahead, most_heads / heads),
          smaller(heads, most_heads), task.options->source_slots.count == no_slots ? ahead : 0,
          head_major};
}

/// How many of `count` heads from `first` on are whole sets, or else within one.
static FASTROPE_INLINE Index fit_to_sets(Index count, Index first, Index per_set) noexcept {
  if (per_set == 0) return count;
  const Index into_set = first == 0 ? 0 : first % per_set;
  return into_set != 0 || count < per_set ? smaller(count, per_set - into_set)
                                          : count - count % per_set;
}

static FASTROPE_INLINE Index lookahead_for(const Rows& run, Index tokens_ahead) noexcept {
  const Index whole_tokens = stride_over(tokens_ahead, run.token_steps.source);
  const Index head_step = run.head_steps.source;
  if (run.heads == 1 || whole_tokens <= wide_prefetch_bytes ||
      run.token_steps.source != stride_over(run.heads, head_step))
    return whole_tokens;
  return smaller(whole_tokens, (wide_prefetch_bytes / head_step + 1) * head_step);
}

/// Heads, with their angles.
struct Slice {
  Rows rows;
  AngleRows angles;
};

/// Kernels change angles and weights only from token to token. So where those differ within a
/// token, each `size` of its heads pose as a token.
static FASTROPE_INLINE void regroup(Slice& slice, Index size, Index angle_step) noexcept {
  Rows& rows = slice.rows;
  if (rows.heads <= size) return;
  rows.tokens = rows.heads / size;
  rows.heads = size;
  rows.token_steps = {size * rows.head_steps.source, size * rows.head_steps.destination};
  slice.angles.step = angle_step;
}

/// Calls `visit(slice, corner)` on slices that cover `run`.
template <class Visit>
static FASTROPE_INLINE void for_each_slice(const Task& task, const Work& work, Rows run,
                                           Corner start, SliceShape shape,
                                           const Visit& visit) noexcept {
  const Index per_set = heads_per_set(task, *work.angles);
  const Index set_bytes = work.angles->set_bytes;
  const AngleRows angles = task.rotates() ? work.tile->angles : AngleRows{};
  run.lookahead = lookahead_for(run, shape.tokens_ahead);
  for (Index token = 0, head = 0; token < run.tokens && head < run.heads;) {
    const Corner corner{start.token + token, start.head + head};
    const Index tokens_end = smaller(token + shape.tokens, run.tokens);
    const Index heads_end =
        head + fit_to_sets(smaller(shape.heads, run.heads - head), corner.head, per_set);
    const Index skipped =
        corner.token * angles.step +
        (per_set == 0 || corner.head == 0 ? 0 : corner.head / per_set * set_bytes);
    Slice slice{run.slice({token, tokens_end}, {head, heads_end}),
                {angles.cos + skipped, angles.sin + skipped, angles.step}};
    if (per_set != 0) regroup(slice, per_set, set_bytes);
    visit(slice, corner);
    if (shape.head_major ? tokens_end == run.tokens : heads_end < run.heads) {
      head = heads_end;
      token = shape.head_major ? 0 : token;
    } else {
      token = tokens_end;
      head = shape.head_major ? head : 0;
    }
  }
}

}  // namespace fastrope::detail
