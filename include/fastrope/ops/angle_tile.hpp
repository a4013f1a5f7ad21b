#pragma once

// A few tokens' cos and sin, and where they come from.

#include <cstddef>

#include "fastrope/core/positions.hpp"
#include "fastrope/kernels/jobs.hpp"
#include "fastrope/ops/grid.hpp"
#include "fastrope/ops/read_positions.hpp"
#include "fastrope/plan/plan.hpp"

namespace fastrope {

/// What the angles at position p do to a pair, where R is the rotation and a the magnitude.
enum class Action {
  rotate,    ///< a R(p)
  shift,     ///< R(p)
  unrotate,  ///< R(-p) / a
  backward,  ///< a R(-p)
};

namespace detail {

constexpr Index max_tile_tokens = 32;

/// Wider rotary ranges are walked in chunks of this many pairs.
constexpr Index max_tile_pairs = tile_angle_bytes / size_of<double>;

struct AngleTile {
  Range rows;
  Range pairs;
  Index head_set;
  AngleRow angles[max_tile_tokens];  // From `pairs.begin` on: in the buffers below, or in a table.
  Fixed coordinates[max_tile_tokens * max_axes];
  alignas(64) std::byte cos[tile_angle_bytes];
  alignas(64) std::byte sin[tile_angle_bytes];

  FASTROPE_INLINE Index tokens() const noexcept { return rows.end - rows.begin; }
  FASTROPE_INLINE Index groups() const noexcept { return groups_for(pairs.end - pairs.begin); }
  FASTROPE_INLINE Index row_bytes(Index angle_bytes) const noexcept {
    return groups() * pairs_per_group * angle_bytes;
  }

  FASTROPE_INLINE void use_buffers(Index angle_bytes) noexcept {
    const Index step = row_bytes(angle_bytes);
    for (Index t = 0, count = tokens(); t < count; ++t)
      angles[t] = {cos + t * step, sin + t * step};
  }
};

struct TableView;

/// A plan or a table, with the positions to take from it.
struct AngleSource {
  const Spec* spec;
  Index head_sets;
  const PositionSource* positions;
  Action action;
  const PlanView* plan;
  const TableView* table;
  /// Above 0 if one visit covers all head sets, whose angles are this many bytes apart.
  Index set_bytes;
  /// Null if any position will do.
  Status (*check_positions)(const AngleSource&, Grid) noexcept;
  /// Sets `tile.angles`, in the precision of `kernel`.
  void (*produce)(const AngleSource&, const AngleKernel& kernel, AngleTile& tile) noexcept;

  FASTROPE_INLINE Index visits() const noexcept { return set_bytes > 0 ? 1 : head_sets; }
};

/// Writes the tile's angles, in whole groups, to rows that start at `first`.
static FASTROPE_INLINE void compute_into(const AngleSource& source, const AngleKernel& kernel,
                                         const AngleTile& tile, AngleRow first,
                                         Index row_stride) noexcept {
  const PlanView& plan = *source.plan;
  const Action action = source.action;
  double scale = action == Action::shift ? 1 : plan.magnitude;
  if (action == Action::unrotate) scale = 1 / scale;
  const bool reverses = action == Action::unrotate || action == Action::backward;
  const Index groups_per_axis = groups_for(plan.spec.rotary_dim / 2);
  const TurnGroup* turns =
      plan.turns + tile.head_set * plan.axes * groups_per_axis + groups_for(tile.pairs.begin);
  kernel.compute({turns, tile.groups(), plan.axes, groups_per_axis, tile.coordinates, tile.tokens(),
                  source.positions->axes, scale, reverses ? -scale : scale, first.cos, first.sin,
                  row_stride});
}

static inline void angles_from_plan(const AngleSource& source, const AngleKernel& kernel,
                                    AngleTile& tile) noexcept {
  compute_into(source, kernel, tile, {tile.cos, tile.sin}, tile.groups() * pairs_per_group);
  tile.use_buffers(kernel.bytes);
}

static FASTROPE_INLINE AngleSource angle_source(const PlanView& plan,
                                                const PositionSource& positions,
                                                Action action) noexcept {
  return {&plan.spec, plan.head_sets, &positions,      action, &plan, nullptr,
          0,          nullptr,        angles_from_plan};
}

/// Calls `visit(tile)` for each run of tokens, head set and chunk of pairs, with the coordinates
/// read and room for angles of up to `angle_bytes`.
template <class Visit>
static FASTROPE_INLINE void for_each_tile(const AngleSource& source, Grid grid, Range rows,
                                          Index angle_bytes, const Visit& visit) noexcept {
  const Index pairs = source.spec->rotary_dim / 2;
  const Index row_bytes =
      groups_for(smaller(pairs, max_tile_pairs)) * pairs_per_group * angle_bytes;
  const Index tokens = row_bytes * max_tile_tokens <= tile_angle_bytes
                           ? max_tile_tokens
                           : tile_angle_bytes / row_bytes;
  AngleTile tile;
  for (Index row = rows.begin; row < rows.end; row += tokens) {
    tile.rows = {row, smaller(row + tokens, rows.end)};
    read_positions(*source.positions, grid, tile.rows, tile.coordinates);
    for (tile.head_set = 0; tile.head_set < source.visits(); ++tile.head_set) {
      for (Index pair = 0; pair < pairs; pair += max_tile_pairs) {
        tile.pairs = {pair, smaller(pair + max_tile_pairs, pairs)};
        visit(tile);
      }
    }
  }
}

}  // namespace detail
}  // namespace fastrope
