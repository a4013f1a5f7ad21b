#pragma once

// Settles and walks `scores`: tiles of key tokens share their angles, as in a rotation.

#include <cstddef>
#include <type_traits>

#include "fastrope/call/operand.hpp"
#include "fastrope/call/scores.hpp"
#include "fastrope/call/slots.hpp"
#include "fastrope/cpu/targets.hpp"
#include "fastrope/cpu/walk.hpp"

namespace fastrope::detail {

template <class Query, class Key>
static constexpr DotKernels dot_kernels_by_path[] =
    FASTROPE_ON_EACH_PATH(dot_kernels<Query, Key>());

struct Scores : ScoreOperands {
  Angles angles;
  DotShape shape;
  DotKernel kernel;
  AngleKernel make_angles;
};

/// `kernels` are those of the first path.
static inline Status settle_scores(Scores& scores, const DotKernels* kernels) noexcept {
  scores.scale *= scores.queries.scale * scores.keys.scale;
  FASTROPE_TRY(check_scores(scores, scores.angles));
  if (scores.out.extent == 0) return {};
  const PlanView& plan = scores.angles.plan;
  const View& q = scores.queries.source;
  const View& keys = scores.keys.source;
  const View& out = scores.out;
  const Index group = q.heads / keys.heads;
  const DotAxis heads{group, {q.bytes(q.head_stride), out.bytes(out.head_stride)}};
  const DotAxis tokens{q.tokens, {q.bytes(q.token_stride), out.bytes(out.token_stride)}};
  const Index key_bytes = keys.bytes(keys.head_dim);
  const bool by_heads = group >= smaller(q.tokens, 4);
  scores.shape = {
      scores.keys.rotary_range(plan.spec),
      keys.channels(),
      key_bytes,
      keys.bytes(keys.head_stride),
      larger(smaller(prefetch_bytes / key_bytes / keys.heads, max_tile_rows), 4),
      {stride_over(group, heads.step.source), stride_over(group, heads.step.destination)},
      by_heads ? heads : tokens,
      by_heads ? tokens : heads,
      static_cast<float>(scores.scale)};
  const int path = path_of(plan.isa);
  scores.kernel =
      kernels[path]
          .of[plan.spec.pairing == Pairing::half ? 0 : 1][smaller(scores.shape.inner.count, 3) - 1];
  scores.make_angles = angle_kernel_by_path<void, float>[path];
  return {};
}

/// The keys of `count` rows from `first` on. They are null past the last row, and for padding.
static inline void find_keys(const Scores& scores, Index first, Index count,
                             const std::byte** keys) noexcept {
  const View& view = scores.keys.source;
  const Index rows = smaller(count, scores.angles.grid.rows() - first);
  for (Index row = 0; row < rows;) {
    Index run = rows - row;
    const std::byte* const start = locate(view, first + row, run);
    for (Index i = 0; i < run; ++i)
      keys[row++] = start == nullptr ? nullptr : start + i * view.row_step();
  }
  for (Index row = rows; row < count; ++row) keys[row] = nullptr;
}

/// The tile's rows are of one batch entry.
static inline void score_tile(const Scores& scores, const Positions& positions,
                              AngleTile& tile) noexcept {
  const Index batch = scores.angles.grid.batch_of(tile.rows.begin);
  const Index rows = tile.rows.size();
  const std::byte* keys[2 * max_tile_rows + 4];
  find_keys(scores, tile.rows.begin, rows + scores.shape.tokens_ahead + 4, keys);
  std::byte* const out = scores.out.address(batch, 0) +
                         (tile.rows.begin - batch * scores.out.head_dim) * size_of<float>;
  const Index sets = scores.keys.rotates() ? scores.angles.plan.head_sets : 1;
  const Index per_set = sets == 1 ? scores.keys.source.heads : scores.keys.source.heads / sets;
  for (Index set = 0; set < sets; ++set) {
    tile.sets = {set, set + 1};
    tile.use_room(size_of<float>);
    if (scores.keys.rotates()) scores.make_angles(scores.angles, positions, tile);
    for (Index row = 0, end = 0; row < rows; row = end + 1) {
      end = scores.keys.source.has_slots() ? row : rows;
      while (end < rows && keys[end] != nullptr) ++end;
      scores.kernel(scores.shape, {keys + row,
                                   end - row,
                                   {set * per_set, (set + 1) * per_set},
                                   tile.cos + row * tile.row_step,
                                   tile.row_step,
                                   scores.queries.source.address(batch, 0),
                                   out + row * size_of<float>});
    }
  }
}

static FASTROPE_NOINLINE Status run_scores(const Scores& scores, const Part& part,
                                           const Positions& positions) noexcept {
  const Angles& angles = scores.angles;
  FASTROPE_TRY(check_part(part));
  FASTROPE_TRY(check_position_arrays(positions, angles, [&](const void* data, Index bytes) {
    return overlap(scores.out, data, bytes);
  }));
  if (scores.out.extent == 0) return {};
  if (scores.keys.source.has_slots()) FASTROPE_TRY(check_slots(scores.keys.source, false));

  // Parts begin at multiples of a cache line of scores.
  constexpr Index unit = 16;
  const Range share = share_of(part, (angles.grid.rows() + unit - 1) / unit);
  const Index end = smaller(share.end * unit, angles.grid.rows());
  const Index tile_rows = smaller(sets_in_tile(angles.plan, size_of<float>), max_tile_rows);
  AngleTile tile;
  tile.pairs = {0, scores.shape.rotary.size() / 2};
  for (Index row = share.begin * unit; row < end; row = tile.rows.end) {
    const Index entry_end = (angles.grid.batch_of(row) + 1) * angles.grid.tokens;
    tile.rows = {row, smaller(row + tile_rows, smaller(end, entry_end))};
    score_tile(scores, positions, tile);
  }
  return {};
}

template <class T>
Channel<T> channel_of(const Heads<T>&);
template <class T, class Destination, Gain When>
Channel<T> channel_of(const Operand<T, Destination, When>&);

template <class Queries, class Keys>
static FASTROPE_INLINE Status describe_scores(Scores& scores, const PlanView& plan,
                                              const Queries& queries, const Keys& keys,
                                              const Heads<float>& out, double scale) noexcept {
  using Query = decltype(channel_of(queries));
  using Key = decltype(channel_of(keys));
  static_assert(is_floating<Query> && !std::is_same_v<Arithmetic<Query, Key>, double>,
                "queries must be float, f16 or bf16, and keys one of those, fp8 or q8_0");
  FASTROPE_TRY(describe(scores.angles, Action::rotate, plan));
  describe(scores.queries, queries);
  describe(scores.keys, keys);
  erase(scores.out, out);
  scores.scale = scale;
  return settle_scores(scores, dot_kernels_by_path<Query, Key>);
}

}  // namespace fastrope::detail
