#pragma once

// A table with its element type erased: its checks, and its rows as a source of angles.

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "fastrope/kernels/targets.hpp"
#include "fastrope/ops/angle_tile.hpp"
#include "fastrope/ops/check_views.hpp"
#include "fastrope/plan/table.hpp"

namespace fastrope::detail {

struct TableView {
  Spec spec;
  TableLayout layout;
  Index pairs;
  View cos;  // Tokens are rows, and heads are head sets.
  std::byte* sin;
  Isa isa;
  const TableReader* reader;
};

template <class T>
static FASTROPE_INLINE TableView erase(const Table<T>& table) noexcept {
  static_assert(is_floating<std::remove_const_t<T>>, "a table holds float, double, f16 or bf16");
  const Index width = stride_over(table.pairs, table.layout == TableLayout::plain ? 1 : 2);
  const auto view = [&](T* data) FASTROPE_INLINE_LAMBDA {
    return erase(Heads<T>{data, 1, table.rows, table.head_sets, width, 0, table.row_stride,
                          table.head_set_stride});
  };
  return {table.spec,           table.layout, table.pairs, view(table.cos),
          view(table.sin).data, table.isa,    nullptr};
}

/// Also fills in the spec's `rotary_dim`.
static FASTROPE_INLINE Status check_table(TableView& table) noexcept {
  FASTROPE_TRY(resolve_geometry(table.spec));
  if (!is_supported(table.isa))
    return {Code::unsupported, "this processor cannot run the table's instruction set"};
  if (table.pairs < pairs_of(table.spec))
    return {Code::bad_table, "the table has fewer pairs to a row than the heads rotate"};
  if (table.cos.heads < 1 || !check_view(table.cos).ok() ||
      (table.sin == nullptr && table.cos.tokens > 0)) {
    return {Code::bad_table,
            "the table has null data, or a size or stride that is negative or overflows"};
  }
  return {};
}

static FASTROPE_NOINLINE bool are_all_rows(const AngleSource& source, Index table_rows) noexcept {
  Fixed some[max_tile_tokens];
  for (Index row = 0, rows = source.grid.rows(); row < rows; row += max_tile_tokens) {
    const Index count = smaller(max_tile_tokens, rows - row);
    read_positions(*source.positions, source.grid, {row, row + count}, some);
    for (Index i = 0; i < count; ++i) {
      if (some[i].whole >= static_cast<std::uint64_t>(table_rows) || some[i].fraction != 0)
        return false;
    }
  }
  return true;
}

static inline Status check_table_positions(const AngleSource& source) noexcept {
  const Index table_rows = source.table->cos.tokens;
  const Index first = source.positions->first;
  if (counts_up(*source.positions, source.grid)
          ? first >= 0 && first <= table_rows - source.grid.rows()
          : are_all_rows(source, table_rows))
    return {};
  return {Code::bad_positions, "a position is not a row of the table"};
}

static FASTROPE_INLINE AngleRow table_row(const TableView& table, Index row,
                                          Index head_set) noexcept {
  std::byte* const cos = table.cos.address({0, row}, head_set);
  return {cos, table.sin + (cos - table.cos.data)};
}

static FASTROPE_INLINE TableJob table_job(const TableView& table, const AngleRow* rows,
                                          AngleTile& tile, bool negates_sin) noexcept {
  return {table.layout, table.pairs,      rows,       tile.rows.size(), tile.pairs, tile.cos,
          tile.sin,     tile.angles.step, negates_sin};
}

/// Whether kernels can read the table's rows where they are.
static FASTROPE_INLINE bool is_planar(TableLayout layout) noexcept {
  return layout == TableLayout::plain || layout == TableLayout::doubled;
}

static FASTROPE_INLINE bool can_read_in_place(const TableView& table, Index angle_bytes,
                                              Action action) noexcept {
  return is_planar(table.layout) && table.cos.element_bytes == angle_bytes &&
         action != Action::backward;
}

static FASTROPE_INLINE void point_into_table(const TableView& table, Index first_row,
                                             AngleTile& tile) noexcept {
  const AngleRow first = table_row(table, first_row, tile.head_set);
  const Index skipped = table.cos.bytes(tile.pairs.begin);
  tile.angles = {first.cos + skipped, first.sin + skipped, table.cos.bytes(table.cos.token_stride)};
}

/// Copies the rows into the tile, unless they turn out to follow one another and need no change.
static inline void gather_rows(const AngleSource& source, const AngleKernel& kernel,
                               AngleTile& tile) noexcept {
  const TableView& table = *source.table;
  Fixed positions[max_tile_tokens];
  read_positions(*source.positions, source.grid, tile.rows, positions);
  const auto position = [&](Index t) FASTROPE_INLINE_LAMBDA {
    return static_cast<Index>(positions[t].whole);
  };
  Index in_step = 1;
  while (in_step < tile.rows.size() && position(in_step) == position(0) + in_step) ++in_step;
  if (in_step == tile.rows.size() && can_read_in_place(table, kernel.bytes, source.action))
    return point_into_table(table, position(0), tile);

  AngleRow rows[max_tile_tokens];
  for (Index t = 0; t < tile.rows.size(); ++t)
    rows[t] = table_row(table, position(t), tile.head_set);
  tile.angles = {tile.cos, tile.sin, tile.row_bytes(kernel.bytes)};
  (kernel.bytes == size_of<float> ? table.reader->into_floats : table.reader->into_doubles)(
      table_job(table, rows, tile, source.action == Action::backward));
}

/// For positions that count up, in a table that kernels can read.
static inline void point_at_rows(const AngleSource& source, const AngleKernel& /*kernel*/,
                                 AngleTile& tile) noexcept {
  point_into_table(*source.table, source.positions->first + tile.rows.begin, tile);
}

}  // namespace fastrope::detail
