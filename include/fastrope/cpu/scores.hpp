#pragma once

// Settles and walks `scores`: tiles of key tokens share their angles, as in a rotation.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "fastrope/call/operand.hpp"
#include "fastrope/call/part.hpp"
#include "fastrope/call/scores.hpp"
#include "fastrope/call/slots.hpp"
#include "fastrope/cpu/slices.hpp"
#include "fastrope/cpu/targets.hpp"

namespace fastrope::detail {

template <class Query, class Key, Pairing Pairs>
static constexpr DotKernels dot_kernels_by_path[] =
    FASTROPE_ON_EACH_PATH(dot_kernels<Query, Key, Pairs>());

struct Scores : ScoreOperands {
  FASTROPE_INLINE Scores() = default;

  Angles angles;
  DotShape shape;
  Index queries_per_key;  // Of all query tokens.
  decltype(DotKernels::pack) pack;
  decltype(DotKernels::turn_back) turn_back;
  decltype(DotKernel::run) kernel;
  AngleKernel make_angles;
};

/// As many queries as stay in L1 beside the angles, in the order that the kernel reads them.
struct PackedQueries {
  static constexpr Index most_groups = 32;
  static constexpr Index most_floats = 4 * max_staged_channels;

  Index count;
  Index head_set;
  QueryGroup groups[most_groups];
  alignas(64) float floats[most_floats];
};

/// `kernels` are those of the first path.
static inline Status settle_scores(Scores& scores, const DotKernels* kernels) noexcept {
  scores.scale *= scores.queries.scale * scores.keys.scale;
  FASTROPE_TRY(check_scores(scores, scores.angles));
  if (scores.out.extent == 0) return {};
  const PlanView& plan = scores.angles.plan;
  const View& q = scores.queries.source;
  const View& keys = scores.keys.source;
  const int path = path_of(plan.isa);
  scores.queries_per_key = q.heads / keys.heads * q.tokens;
  const DotKernel kernel = kernels[path].by_group[smaller(scores.queries_per_key, 3) - 1];
  const Range rotary = scores.keys.rotary_range(plan.spec);
  scores.shape = {
      rotary.begin,
      rotary.size() / 2,
      keys.channels(),
      kernel.group,
      larger(smaller(prefetch_bytes / keys.bytes(keys.head_dim) / keys.heads, max_tile_rows), 4),
      static_cast<float>(scores.scale),
      keys.type == ChannelType::q8_0 && (rotary.begin | rotary.size() / 2) % pairs_per_group != 0};
  scores.pack = kernels[path].pack;
  scores.turn_back = kernels[path].turn_back;
  scores.kernel = kernel.run;
  constexpr decltype(&portable::dot_angle_kernel<float>) choose_angle_kernel[] =
      FASTROPE_ON_EACH_PATH(dot_angle_kernel<float>);
  scores.make_angles = choose_angle_kernel[path](scores.shape, keys.type, plan.spec.pairing);
  return {};
}

/// Packs a batch entry's queries from the `first` on, counted key head by key head, as far as there
/// is room and they share a head set. Returns the next.
static inline Index pack_queries(const Scores& scores, Index batch, Index first,
                                 PackedQueries& packed) noexcept {
  const DotShape& shape = scores.shape;
  const View& q = scores.queries.source;
  const View& keys = scores.keys.source;
  const Index per_set =
      scores.keys.rotates() ? keys.heads / scores.angles.plan.head_sets : keys.heads;
  const Index heads_per_key = q.heads / keys.heads;
  const Index floats = shape.group * shape.channels;
  const Index room = smaller(PackedQueries::most_floats / floats, PackedQueries::most_groups);
  Index key_head = first / scores.queries_per_key;
  Index next = first % scores.queries_per_key;
  packed.head_set = key_head / per_set;
  for (packed.count = 0; packed.count < room && key_head < (packed.head_set + 1) * per_set;
       ++packed.count) {
    QueryGroup& group = packed.groups[packed.count];
    group.key_offset = keys.bytes(key_head * keys.head_stride);
    for (Index member = 0; member < shape.group; ++member) {
      const Index query = smaller(next + member, scores.queries_per_key - 1);
      const Index token = query < heads_per_key ? 0 : query / heads_per_key;
      const Index head = (key_head - token) * heads_per_key + query;
      scores.pack(shape, q.address(batch, token) + q.bytes(head * q.head_stride), member,
                  packed.floats + packed.count * floats);
      group.out[member] =
          scores.out.address(batch, token) + scores.out.bytes(head * scores.out.head_stride);
    }
    if ((next += shape.group) >= scores.queries_per_key) next = 0, ++key_head;
  }
  return key_head * scores.queries_per_key + next;
}

/// The keys of `count` rows from `first` on. They are null past the last row, and for padding.
static inline void find_keys(const Scores& scores, Index first, Index count,
                             const std::byte** keys) noexcept {
  const View& view = scores.keys.source;
  const Index rows = larger(smaller(count, scores.angles.grid.rows() - first), 0);
  for (Index row = 0; row < rows;) {
    Index run = rows - row;
    const std::byte* const start = locate(view, first + row, run);
    const Index step = start == nullptr ? 0 : view.row_step();
    for (Index i = 0; i < run; ++i) keys[row++] = start + i * step;
  }
  for (Index row = rows; row < count; ++row) keys[row] = nullptr;
}

/// Whether the positions of some rows of one batch entry count up in steps of one.
static inline bool is_consecutive(const Positions& positions, Grid grid, Range rows) noexcept {
  using Kind = Positions::Kind;
  if (positions.kind != Kind::list)
    return positions.kind != Kind::constant && positions.kind != Kind::ragged;
  const NumberList list = positions.values;
  if (list.is_fractional()) return false;
  const Index first = find_position(positions, grid, rows.begin).entry;
  std::uint64_t expected = whole_number(list.integer(first)).whole;
  for (Index i = first + 1; i < first + rows.size(); ++i) {
    if (whole_number(list.integer(i)).whole != ++expected) return false;
  }
  return true;
}

constexpr Index most_stepped_pairs = 128;

/// It needs a few tiles of many rows, and room for a second copy of the queries. With more queries
/// than that, the angles take little of the time.
static inline bool stepping_pays(const Scores& scores, const PackedQueries& packed) noexcept {
  const DotShape& shape = scores.shape;
  return scores.keys.rotates() && shape.pairs <= most_stepped_pairs &&
         scores.angles.grid.tokens >= 2 * max_tile_rows &&
         packed.count * shape.group * shape.channels <= PackedQueries::most_floats / 2;
}

/// Fills `tile` with the angles of the distances from 0 on. The plan's magnitude is left out.
static inline void make_distances(const Scores& scores, Index count, AngleTile& tile) noexcept {
  Angles unit = scores.angles;
  unit.scale = 1;
  tile.rows = {0, count};
  scores.make_angles(unit, Positions::in_order(), tile);
}

struct RowAngles {
  Index row = -1;
  alignas(64) float cos[most_stepped_pairs];
  alignas(64) float sin[most_stepped_pairs];
};

/// Borrows `tile`, whose room keeps what it holds.
static inline void make_row_angles(const Scores& scores, const Positions& positions, Index row,
                                   AngleTile& tile, RowAngles& out) noexcept {
  out.row = row;
  tile.rows = {row, row + 1};
  tile.cos = reinterpret_cast<std::byte*>(out.cos);
  tile.sin = reinterpret_cast<std::byte*>(out.sin);
  scores.make_angles(scores.angles, positions, tile);
  tile.use_room(size_of<float>);
}

/// Runs the kernel on each run of `rows` between the padding.
static inline void score_between_padding(const Scores& scores, const DotRows& rows) noexcept {
  for (Index first = 0, end = 0; first < rows.tokens; first = ++end) {
    while (end < rows.tokens && rows.keys[end] != nullptr) ++end;
    if (end == first) continue;
    scores.kernel(scores.shape, {rows.keys + first, end - first, rows.column + first,
                                 rows.angles + first * rows.angle_step, rows.angle_step,
                                 rows.groups, rows.packed});
  }
}

/// Scores the `rows` of a batch `entry`. A tile of consecutive positions is stepped: the queries
/// turn back by the first, and the keys only by their distances from it, whose angles all such
/// tiles share. Tiles are counted from the entry's start, so that a score does not depend on its
/// `Part`.
static inline void score_rows(const Scores& scores, const Positions& positions,
                              PackedQueries& packed, Range rows, Range entry) noexcept {
  const View& view = scores.keys.source;
  const Index tile_rows = smaller(sets_in_tile(scores.angles.plan, size_of<float>), max_tile_rows);
  const bool may_step = positions.axes == 1 && stepping_pays(scores, packed);
  AngleTile tile;
  tile.pairs = {0, scores.shape.pairs};
  tile.sets = {packed.head_set, packed.head_set + 1};
  tile.use_room(size_of<float>);
  bool holds_distances = false;
  RowAngles base;
  const std::byte* keys[2 * max_tile_rows];  // Of a tile, and of the tokens that it prefetches.
  const Index listed = tile_rows + scores.shape.tokens_ahead;
  find_keys(scores, rows.begin, listed, keys);
  for (Index start = rows.begin - (rows.begin - entry.begin) % tile_rows; start < rows.end;
       start += tile_rows) {
    const Range whole{start, smaller(start + tile_rows, entry.end)};
    float* queries = packed.floats;
    const bool steps = may_step && is_consecutive(positions, scores.angles.grid, whole);
    if (steps) {
      if (!holds_distances) make_distances(scores, tile_rows, tile);
      if (base.row != start) make_row_angles(scores, positions, start, tile, base);
      queries += PackedQueries::most_floats / 2;
      scores.turn_back(scores.shape, base.cos, base.sin, packed.count, packed.floats, queries);
      // The next tile's, so that nothing waits for them.
      if (whole.end < rows.end) make_row_angles(scores, positions, whole.end, tile, base);
    } else if (scores.keys.rotates()) {
      tile.rows = whole;
      scores.make_angles(scores.angles, positions, tile);
    }
    holds_distances = steps;

    const Index first = larger(start, rows.begin);
    const DotRows some{keys,
                       smaller(whole.end, rows.end) - first,
                       first - entry.begin,
                       tile.cos + (first - start) * tile.row_step,
                       tile.row_step,
                       {packed.groups, packed.count},
                       queries};
    if (view.has_slots()) {
      score_between_padding(scores, some);
      const Index kept = listed - some.tokens;
      std::memmove(keys, keys + some.tokens, static_cast<std::size_t>(kept) * sizeof *keys);
      find_keys(scores, first + listed, some.tokens, keys + kept);
    } else {
      scores.kernel(scores.shape, some);
      // Each tile's keys lie as the first tile's do, only further on.
      for (Index i = 0; i < packed.count; ++i)
        packed.groups[i].key_offset += some.tokens * view.row_step();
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
  PackedQueries packed;
  for (Range rows{share.begin * unit, 0}; rows.begin < end; rows.begin = rows.end) {
    const Index batch = angles.grid.batch_of(rows.begin);
    const Range entry{batch * angles.grid.tokens, (batch + 1) * angles.grid.tokens};
    rows.end = smaller(end, entry.end);
    for (Index query = 0; query < scores.queries_per_key * scores.keys.source.heads;) {
      query = pack_queries(scores, batch, query, packed);
      score_rows(scores, positions, packed, rows, entry);
    }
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
  return settle_scores(scores, plan.spec.pairing == Pairing::half
                                   ? dot_kernels_by_path<Query, Key, Pairing::half>
                                   : dot_kernels_by_path<Query, Key, Pairing::interleaved>);
}

}  // namespace fastrope::detail
