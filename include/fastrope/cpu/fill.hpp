#pragma once

#include "fastrope/cpu/targets.hpp"

namespace fastrope::detail {

using TableWriter = void (*)(const Angles& table, const AngleTile&);

template <class T>
static constexpr TableWriter table_writer_by_path[] = FASTROPE_ON_EACH_PATH(write_table<T>);

/// The table's rows as tokens: in the batch that it was prepared for, or else that the positions
/// imply. Notes in `entry_rows` what rotating a batch by it will have to mind.
static inline Grid grid_to_fill(Angles& table, const Positions& positions) noexcept {
  const Index rows = table.cos.tokens;
  const Index given = table.entry_rows;
  if (given > 0 && rows % given == 0) return {rows / given, given};
  if (given <= rows_await_fill) {
    table.entry_rows =
        positions.kind == Positions::Kind::consecutive ? rows_are_one_sequence : rows_are_tokens;
  }
  const bool has_batches = positions.kind == Positions::Kind::batch_offsets &&
                           positions.count > 0 && rows % positions.count == 0;
  return has_batches ? Grid{positions.count, rows / positions.count} : Grid{1, rows};
}

static inline Status fill_table(Angles& table, Angles& angles, const Positions& positions,
                                Index real_bytes, AngleKernel compute, TableWriter write) noexcept {
  const Index pairs = table.pairs;
  if (pairs != pairs_of(angles.plan.spec) || table.cos.heads != angles.plan.head_sets)
    return {Code::bad_table,
            "the table and the plan differ in their numbers of pairs or head sets"};
  table.grid = angles.grid = grid_to_fill(table, positions);
  const Index rows = table.cos.tokens;
  View sin = table.cos;
  if (table.layout != TableLayout::complex) sin.data = table.sin;
  FASTROPE_TRY(check_position_arrays(positions, angles, [&](const void* data, Index bytes) {
    return overlap(table.cos, data, bytes) || overlap(sin, data, bytes);
  }));
  if (rows == 0) return {};
  if (!keeps_heads_apart(table.cos) ||
      (table.layout != TableLayout::complex && overlap(table.cos, sin)))
    return {Code::overlap, "the table's rows, or its cosines and sines, overlap"};

  [[maybe_unused]] const RoundToNearest in_conversions;
  const bool needs_no_copy = table.layout == TableLayout::plain &&
                             table.cos.element_bytes == real_bytes && pairs % pairs_per_group == 0;
  const Index tile_rows = smaller(sets_in_tile(angles.plan, real_bytes), max_tile_rows);
  AngleTile tile;
  for (Index row = 0; row < rows; row += tile_rows) {
    tile.rows = {row, smaller(row + tile_rows, rows)};
    for (Index set = 0; set < table.cos.heads; ++set) {
      tile.sets = {set, set + 1};
      for (Index pair = 0; pair < pairs; pair += max_tile_pairs) {
        tile.pairs = {pair, smaller(pair + max_tile_pairs, pairs)};
        tile.use_room(real_bytes);
        if (needs_no_copy) point_into_table(table, row, tile);
        compute(angles, positions, tile);
        if (!needs_no_copy) write(table, tile);
      }
    }
  }
  return {};
}

}  // namespace fastrope::detail
