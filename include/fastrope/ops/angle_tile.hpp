#pragma once

// A few tokens' cos and sin, and where they come from.

#include <cstddef>

#include "fastrope/core/positions.hpp"
#include "fastrope/kernels/jobs.hpp"
#include "fastrope/ops/action.hpp"
#include "fastrope/ops/grid.hpp"
#include "fastrope/ops/read_positions.hpp"
#include "fastrope/plan/plan.hpp"

namespace fastrope::detail {

constexpr Index max_tile_tokens = 32;

/// A table's rows for this many tokens stay in L2 from one operand to the next.
constexpr Index max_unfilled_tile_tokens = 256;

/// Wider rotary ranges are walked in chunks of this many pairs.
constexpr Index max_tile_pairs = tile_angle_bytes / size_of<double>;

struct AngleTile {
  Range rows;
  Range pairs;
  Index head_set;
  AngleRows angles;  // From `pairs.begin` on: in the buffers below, or in a table.
  alignas(64) std::byte cos[tile_angle_bytes];
  alignas(64) std::byte sin[tile_angle_bytes];

  FASTROPE_INLINE Index groups() const noexcept { return groups_for(pairs.size()); }
  FASTROPE_INLINE Index row_bytes(Index angle_bytes) const noexcept {
    return groups() * pairs_per_group * angle_bytes;
  }
};

struct TableView;

/// A plan or a table, with the positions to take from it.
struct AngleSource {
  const Spec* spec;
  Index head_sets;
  const PositionSource* positions;
  Grid grid;
  Action action;
  const PlanView* plan;
  const TableView* table;
  /// Above 0 if one visit covers all head sets, whose angles are this many bytes apart.
  Index set_bytes;
  /// Whether `produce` writes a row for each token, which limits how many a tile has.
  bool fills_tile;
  /// Null if any position will do.
  Status (*check_positions)(const AngleSource&) noexcept;
  /// Sets `tile.angles`, in the precision of `kernel`.
  void (*produce)(const AngleSource&, const AngleKernel& kernel, AngleTile& tile) noexcept;

  FASTROPE_INLINE Index visits() const noexcept { return set_bytes > 0 ? 1 : head_sets; }
};

/// Writes the angles of `rows`, in whole groups, to rows that start at `first`.
static FASTROPE_INLINE void compute_into(const AngleSource& source, const AngleKernel& kernel,
                                         const AngleTile& tile, Range rows, AngleRow first,
                                         Index row_stride) noexcept {
  Fixed coordinates[max_tile_tokens * max_axes];
  read_positions(*source.positions, source.grid, rows, coordinates);
  const PlanView& plan = *source.plan;
  const Scales scales = scales_of(source.action, plan.magnitude);
  const Index groups_per_axis = groups_for(pairs_of(plan.spec));
  const TurnGroup* turns =
      plan.turns + tile.head_set * plan.axes * groups_per_axis + groups_for(tile.pairs.begin);
  kernel.compute({turns, tile.groups(), plan.axes, groups_per_axis, coordinates, rows.size(),
                  source.positions->axes, scales.cos, scales.sin, first.cos, first.sin,
                  row_stride});
}

static inline void angles_from_plan(const AngleSource& source, const AngleKernel& kernel,
                                    AngleTile& tile) noexcept {
  const bool one_row = !source.fills_tile;
  const Range rows{tile.rows.begin, one_row ? tile.rows.begin + 1 : tile.rows.end};
  tile.angles = {tile.cos, tile.sin, one_row ? 0 : tile.row_bytes(kernel.bytes)};
  compute_into(source, kernel, tile, rows, {tile.cos, tile.sin}, tile.groups() * pairs_per_group);
}

static FASTROPE_INLINE AngleSource angle_source(const PlanView& plan,
                                                const PositionSource& positions, Grid grid,
                                                Action action) noexcept {
  return {&plan.spec,
          plan.head_sets,
          &positions,
          grid,
          action,
          &plan,
          nullptr,
          0,
          positions.kind != PositionSource::Kind::constant,
          nullptr,
          angles_from_plan};
}

/// Calls `visit(tile)` for each run of tokens, head set and chunk of pairs, with room for angles of
/// up to `angle_bytes`.
template <class Visit>
static FASTROPE_INLINE void for_each_tile(const AngleSource& source, Range rows, Index angle_bytes,
                                          const Visit& visit) noexcept {
  const Index pairs = pairs_of(*source.spec);
  const Index chunk = smaller(pairs, max_tile_pairs);
  Index tokens = source.set_bytes > 0 ? max_tile_tokens : max_unfilled_tile_tokens;
  if (rows.size() > 1 && source.fills_tile)
    tokens = smaller(max_tile_tokens,
                     tile_angle_bytes / (groups_for(chunk) * pairs_per_group * angle_bytes));
  AngleTile tile;
  tile.rows = {rows.begin, smaller(rows.begin + tokens, rows.end)};
  tile.pairs = {0, chunk};
  tile.head_set = 0;
  // One loop that counts like an odometer, so that a call of one tile sets up no others.
  for (;;) {
    visit(tile);
    if (tile.pairs.end < pairs) {
      tile.pairs = {tile.pairs.end, smaller(tile.pairs.end + chunk, pairs)};
      continue;
    }
    tile.pairs = {0, chunk};
    if (++tile.head_set < source.visits()) continue;
    tile.head_set = 0;
    if (tile.rows.end == rows.end) return;
    tile.rows = {tile.rows.end, smaller(tile.rows.end + tokens, rows.end)};
  }
}

}  // namespace fastrope::detail
