#pragma once

#include <type_traits>

#include "fastrope/core/positions.hpp"
#include "fastrope/core/status.hpp"
#include "fastrope/ops/table_view.hpp"

namespace fastrope {
namespace detail {

static inline Status check_and_fill(TableView table, const TableWriter& writer,
                                    const PlanView& plan, const PositionSource& positions,
                                    Action action) noexcept {
  FASTROPE_TRY(check_table(table));
  if (table.pairs != pairs_of(plan.spec) || table.cos.heads != plan.head_sets) {
    return {Code::bad_table,
            "the table and the plan differ in their numbers of pairs or head sets"};
  }

  const Index rows = table.cos.tokens;
  const bool has_batches = positions.kind == PositionSource::Kind::batch_offsets &&
                           positions.count > 0 && rows % positions.count == 0;
  const Grid grid = has_batches ? Grid{positions.count, rows / positions.count} : Grid{1, rows};
  if (positions.kind == PositionSource::Kind::list && positions.count != rows) {
    return {Code::bad_positions, "the number of positions differs from that of the table's rows"};
  }
  FASTROPE_TRY(check_position_shape(positions, grid, plan.axes));
  if (rows == 0) return {};
  FASTROPE_TRY(check_position_values(positions, grid));
  View sin = table.cos;
  sin.data = table.sin;
  if (!strides_nest(footprint(table.cos)) ||
      (table.layout != TableLayout::complex && overlap(table.cos, sin))) {
    return {Code::overlap, "the table's rows, or its cosines and sines, overlap"};
  }

  AngleSource angles = angle_source(plan, positions, grid, action);
  angles.fills_tile = true;
  const bool needs_no_copy = table.layout == TableLayout::plain &&
                             table.cos.element_bytes == writer.angles.bytes &&
                             table.pairs % pairs_per_group == 0;
  for_each_tile(angles, {0, rows}, writer.angles.bytes,
                [&](AngleTile& tile) FASTROPE_INLINE_LAMBDA {
                  if (needs_no_copy) {
                    const AngleRow row = table_row(table, tile.rows.begin, tile.head_set);
                    const Index skipped = table.cos.bytes(tile.pairs.begin);
                    return compute_into(angles, writer.angles, tile, tile.rows,
                                        {row.cos + skipped, row.sin + skipped},
                                        rows > 1 ? table.cos.token_stride : 0);
                  }
                  angles_from_plan(angles, writer.angles, tile);
                  AngleRow own[max_tile_tokens];
                  for (Index t = 0; t < tile.rows.size(); ++t)
                    own[t] = table_row(table, tile.rows.begin + t, tile.head_set);
                  writer.write(table_job(table, own, tile, false));
                });
  return {};
}

}  // namespace detail

/// Writes the angles of the n-th position to row n of `table`, the magnitude included.
///
/// @param positions  `Positions::starting_at(0)` for a whole table, or those of a step's tokens.
/// @param action     What `rotate` will do with this table.
///
/// Rotating float, f16 or bf16 data with a float table gives the same bits as with the plan.
/// Never allocates.
template <class T>
static inline Status fill(const Table<T>& table, const Plan& plan, const Positions& positions,
                          Action action = Action::rotate) noexcept {
  static_assert(!std::is_const_v<T>, "a const table cannot be filled");
  using namespace detail;
  return check_and_fill(erase(table), *FASTROPE_ON_ISA(plan.isa(), table_writer<T>), plan.view(),
                        positions.source(), action);
}

}  // namespace fastrope
