#pragma once

// One operand's heads in one tile, straight from their source to their destination.

#include "fastrope/kernels/jobs.hpp"
#include "fastrope/ops/angle_tile.hpp"
#include "fastrope/ops/task.hpp"

namespace fastrope::detail {

/// How far kernels prefetch. On Zen 5, 8 KiB matched the memory floor and 4 KiB was 15% slower.
constexpr Index prefetch_bytes = 8192;

struct Work {
  const AngleSource* angles;
  Grid grid;
  const AngleTile* tile;
  Range heads;
};

/// Sets one pointer of each of the tile's tokens, to null for a negative slot.
template <class Pointer>
static FASTROPE_INLINE void locate(const View& view, const Slots& slots, const Work& work,
                                   Index head, TokenRow* tokens,
                                   Pointer TokenRow::*pointer) noexcept {
  const Range rows = work.tile->rows;
  if (slots.count != no_slots) {
    for (Index row = rows.begin; row < rows.end; ++row) {
      const Index slot = slots.list.integer(row);
      tokens++->*pointer = slot < 0 ? nullptr : view.address(view.grid().cell(slot), head);
    }
    return;
  }
  const Grid grid = work.grid;
  const Index to_next_token = view.bytes(view.token_stride);
  Cell cell = grid.cell(rows.begin);
  std::byte* address = view.address(cell, head);
  for (Index left = rows.end - rows.begin;;) {
    tokens++->*pointer = address;
    if (--left == 0) return;
    cell = grid.next(cell);
    address = cell.token == 0 ? view.address(cell, head) : address + to_next_token;
  }
}

/// Lists the tile's tokens from `head` on, less any with a negative slot, and returns how many.
static FASTROPE_INLINE Index list_tokens(const Task& task, const Work& work, Index head,
                                         TokenRow* tokens) noexcept {
  const OperandOptions& options = *task.options;
  const Index count = work.tile->tokens();
  locate(task.source, options.source_slots, work, head, tokens, &TokenRow::source);
  locate(task.destination, options.destination_slots, work, head, tokens, &TokenRow::destination);
  const AngleRow* const angles = task.rotates() ? work.tile->angles : nullptr;
  Index kept = 0;
  for (Index t = 0; t < count; ++t) {
    if (tokens[t].source == nullptr || tokens[t].destination == nullptr) continue;
    const AngleRow own = angles != nullptr ? angles[t] : AngleRow{};
    tokens[kept++] = {tokens[t].source, tokens[t].destination, own.cos, own.sin};
  }
  return kept;
}

/// How many tokens of `heads` heads make up the prefetch distance; 0 where it would miss.
static FASTROPE_INLINE Index tokens_ahead(const Task& task, const Work& work,
                                          Index heads) noexcept {
  if (work.tile->tokens() == 1 || task.options->source_slots.count != no_slots) return 0;
  return (prefetch_bytes - 1) / task.source.bytes(heads * task.source.head_dim) + 1;
}

static FASTROPE_INLINE Steps steps_of(const Task& task, Index tokens_ahead) noexcept {
  const View& source = task.source;
  const Index to_next_token = source.tokens > 1 ? source.token_stride : source.batch_stride;
  return {source.bytes(source.head_stride), task.destination.bytes(task.destination.head_stride),
          source.bytes(stride_over(tokens_ahead, to_next_token))};
}

/// Rotates the tile's pairs, and copies what `copied` has outside the rotary range.
static FASTROPE_INLINE void rotate_and_copy(const Task& task, const Work& work, Range copied,
                                            const Rows& rows) noexcept {
  const Kernels& kernels = *task.kernels;
  const AngleSource& angles = *work.angles;
  const Range rotary = task.rotary_range(*angles.spec);
  if (copied.begin < smaller(rotary.begin, copied.end))
    kernels.copy(rows, {copied.begin, rotary.begin});
  if (task.rotates()) {
    const bool half = angles.spec->pairing == Pairing::half;
    const Range pairs = work.tile->pairs;
    const RotationJob job{rotary.begin + (half ? 1 : 2) * pairs.begin, pairs.end - pairs.begin,
                          angles.spec->rotary_dim / 2,
                          angles.set_bytes > 0 ? task.source.heads / angles.head_sets : 0,
                          angles.set_bytes};
    (half ? kernels.rotate_half : kernels.rotate_interleaved)(job, rows);
  }
  if (rotary.end < copied.end) kernels.copy(rows, {rotary.end, copied.end});
}

static inline void run_direct(const Task& task, const Work& work) noexcept {
  const Spec& spec = *work.angles->spec;

  const bool copies = work.tile->pairs.begin == 0 && (task.converts || !task.overwrites_source());
  const Range copied{0, copies ? task.source.channels() : 0};

  // Head-major data is walked a few heads at a time, so that few streams are open at once.
  const bool head_major =
      work.tile->tokens() > 1 && task.source.head_stride > task.source.token_stride;
  const Index at_once =
      smaller(work.heads.end - work.heads.begin, head_major ? heads_per_group : task.source.heads);
  const Index ahead = tokens_ahead(task, work, at_once);
  // Several passes over the same heads take slices that stay in L1 meanwhile.
  const bool one_pass =
      copied.end <= spec.rotary_dim && (spec.rotary_dim & (spec.rotary_dim - 1)) == 0;
  const Index slice = one_pass ? max_tile_tokens : larger(ahead, 1);

  TokenRow tokens[max_tile_tokens];
  Rows rows{tokens, 0, 0, steps_of(task, ahead), 0};
  for (Index head = work.heads.begin; head < work.heads.end; head += at_once) {
    const Index count = list_tokens(task, work, head, tokens);
    rows.first_head = head;
    rows.heads = smaller(at_once, work.heads.end - head);
    for (Index t = 0; t < count; t += slice) {
      rows.tokens = tokens + t;
      rows.token_count = smaller(slice, count - t);
      rotate_and_copy(task, work, copied, rows);
    }
  }
}

}  // namespace fastrope::detail
