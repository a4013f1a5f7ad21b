#pragma once

// Settles and walks `scores`: tiles of key tokens share their angles, as in a rotation.

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "fastrope/call/operand.hpp"
#include "fastrope/call/scores.hpp"
#include "fastrope/call/slots.hpp"
#include "fastrope/cpu/targets.hpp"
#include "fastrope/cpu/walk.hpp"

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
  scores.make_angles = angle_kernel_by_path<void, float>[path];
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
  const Index rows = smaller(count, scores.angles.grid.rows() - first);
  for (Index row = 0; row < rows;) {
    Index run = rows - row;
    const std::byte* const start = locate(view, first + row, run);
    const Index step = start == nullptr ? 0 : view.row_step();
    for (Index i = 0; i < run; ++i) keys[row++] = start + i * step;
  }
  for (Index row = rows; row < count; ++row) keys[row] = nullptr;
}

/// Whether the positions of a tile's rows count up in steps of one.
static inline bool is_consecutive(const Angles& angles, const Positions& positions,
                                  const Range& rows) noexcept {
  std::uint32_t at[max_tile_rows];
  if (!read_small_positions(positions, angles.grid, rows, at)) return false;
  std::uint64_t gaps = 0;
  for (Index row = 1; row < rows.size(); ++row) gaps |= std::uint64_t{at[row]} - at[row - 1] - 1;
  return gaps == 0;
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

/// Turns the queries back by the position of `row`, into the free half of `packed`.
static inline const float* turn_queries_back(const Scores& scores, const Positions& positions,
                                             Index row, PackedQueries& packed,
                                             AngleTile& tile) noexcept {
  alignas(64) float cos[most_stepped_pairs];
  alignas(64) float sin[most_stepped_pairs];
  tile.rows = {row, row + 1};
  tile.cos = reinterpret_cast<std::byte*>(cos);
  tile.sin = reinterpret_cast<std::byte*>(sin);
  scores.make_angles(scores.angles, positions, tile);
  tile.use_room(size_of<float>);  // Which still holds what it did.
  float* const turned = packed.floats + PackedQueries::most_floats / 2;
  scores.turn_back(scores.shape, cos, sin, packed.count, packed.floats, turned);
  return turned;
}

/// Scores the `rows` of a batch `entry`. A tile of consecutive positions is stepped: the queries
/// turn back by the first, and the keys only by their distances from it, whose angles all such
/// tiles share. Tiles are counted from the entry's start, so that a score does not depend on its
/// `Part`.
static inline void score_rows(const Scores& scores, const Positions& positions,
                              PackedQueries& packed, Range rows, Range entry) noexcept {
  const Index tile_rows = smaller(sets_in_tile(scores.angles.plan, size_of<float>), max_tile_rows);
  const bool may_step = positions.axes == 1 && stepping_pays(scores, packed);
  AngleTile tile;
  tile.pairs = {0, scores.shape.pairs};
  tile.sets = {packed.head_set, packed.head_set + 1};
  tile.use_room(size_of<float>);
  bool holds_distances = false;
  for (Index first = rows.begin, count = 0; first < rows.end; first += count) {
    const Index skipped = (first - entry.begin) % tile_rows;
    const Range whole{first - skipped, smaller(first - skipped + tile_rows, entry.end)};
    count = smaller(whole.end, rows.end) - first;
    const std::byte* keys[2 * max_tile_rows];
    find_keys(scores, first, count + scores.shape.tokens_ahead, keys);

    const float* queries = packed.floats;
    const bool steps = may_step && is_consecutive(scores.angles, positions, whole);
    if (steps) {
      if (!holds_distances) make_distances(scores, tile_rows, tile);
      queries = turn_queries_back(scores, positions, whole.begin, packed, tile);
    } else if (scores.keys.rotates()) {
      tile.rows = whole;
      scores.make_angles(scores.angles, positions, tile);
    }
    holds_distances = steps;

    for (Index row = 0, end = 0; row < count; row = end + 1) {
      end = scores.keys.source.has_slots() ? row : count;
      while (end < count && keys[end] != nullptr) ++end;
      scores.kernel(scores.shape, {keys + row,
                                   end - row,
                                   first - entry.begin + row,
                                   tile.cos + (skipped + row) * tile.row_step,
                                   tile.row_step,
                                   {packed.groups, packed.count},
                                   queries});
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
