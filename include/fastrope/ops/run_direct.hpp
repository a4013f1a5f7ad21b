#pragma once

// One operand's heads in one tile, straight from their source to their destination.

#include "fastrope/kernels/jobs.hpp"
#include "fastrope/ops/angle_tile.hpp"
#include "fastrope/ops/task.hpp"

namespace fastrope::detail {

/// How far kernels prefetch. On Zen 5, 8 KiB matched the memory floor and 4 KiB was 15% slower.
constexpr Index prefetch_bytes = 8192;

struct Work {
  const Spec* spec;
  Grid grid;
  const AngleTile* tile;
  Range heads;
};

/// Null for a negative slot.
static FASTROPE_INLINE std::byte* locate(const View& view, const Slots& slots, Index row, Cell cell,
                                         Index head) noexcept {
  if (slots.count == no_slots) return view.address(cell, head);
  const Index slot = slots.list.integer(row);
  return slot < 0 ? nullptr : view.address(view.grid().cell(slot), head);
}

/// Lists the tile's tokens from `head` on, less any with a negative slot, and returns how many.
static inline Index list_tokens(const Task& task, const Work& work, Index head,
                                TokenRow* tokens) noexcept {
  const AngleTile& tile = *work.tile;
  const bool rotates = task.rotates();
  Index count = 0;
  Cell cell = work.grid.cell(tile.rows.begin);
  for (Index row = tile.rows.begin; row < tile.rows.end; ++row, cell = work.grid.next(cell)) {
    std::byte* const source = locate(task.source, task.options->source_slots, row, cell, head);
    std::byte* const destination =
        task.options->has_destination
            ? locate(task.destination, task.options->destination_slots, row, cell, head)
            : source;
    if (source == nullptr || destination == nullptr) continue;
    const AngleRow angles = rotates ? tile.angles[row - tile.rows.begin] : AngleRow{};
    tokens[count++] = {source, destination, angles.cos, angles.sin};
  }
  return count;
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

/// Rotates `pairs` of the range `rotary`, and copies the rest of `copied` around it.
static FASTROPE_INLINE void rotate_and_copy(const Kernels& kernels, Pairing pairing, Range rotary,
                                            Range pairs, Range copied, const Rows& rows) noexcept {
  const bool half = pairing == Pairing::half;
  if (copied.begin < smaller(rotary.begin, copied.end))
    kernels.copy(rows, {copied.begin, rotary.begin});
  if (rotary.begin < rotary.end) {
    const RotationJob job{rotary.begin + (half ? 1 : 2) * pairs.begin, pairs.end - pairs.begin,
                          (rotary.end - rotary.begin) / 2};
    (half ? kernels.rotate_half : kernels.rotate_interleaved)(job, rows);
  }
  if (rotary.end < copied.end) kernels.copy(rows, {rotary.end, copied.end});
}

static inline void run_direct(const Task& task, const Work& work) noexcept {
  const Spec& spec = *work.spec;
  const Range rotary = task.rotary_range(spec);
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
  Rows rows{tokens, 0, 0, steps_of(task, ahead)};
  for (Index head = work.heads.begin; head < work.heads.end; head += at_once) {
    const Index count = list_tokens(task, work, head, tokens);
    rows.heads = smaller(at_once, work.heads.end - head);
    for (Index t = 0; t < count; t += slice) {
      rows.tokens = tokens + t;
      rows.token_count = smaller(slice, count - t);
      rotate_and_copy(*task.kernels, spec.pairing, rotary, work.tile->pairs, copied, rows);
    }
  }
}

}  // namespace fastrope::detail
