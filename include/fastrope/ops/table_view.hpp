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
  View sin;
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
  return {table.spec,      table.layout, table.pairs, view(table.cos),
          view(table.sin), table.isa,    nullptr};
}

/// Also fills in the spec's `rotary_dim`.
static FASTROPE_INLINE Status check_table(TableView& table) noexcept {
  FASTROPE_TRY(resolve_geometry(table.spec));
  if (!is_supported(table.isa))
    return {Code::unsupported, "this processor cannot run the table's instruction set"};
  if (table.pairs < table.spec.rotary_dim / 2)
    return {Code::bad_table, "the table has fewer pairs to a row than the heads rotate"};
  if (table.cos.heads < 1 || !check_view(table.cos).ok() ||
      (table.sin.data == nullptr && table.cos.tokens > 0)) {
    return {Code::bad_table,
            "the table has null data, or a size or stride that is negative or overflows"};
  }
  return {};
}

static inline Status check_table_positions(const AngleSource& source, Grid grid) noexcept {
  const TableView& table = *source.table;
  const PositionSource& positions = *source.positions;
  const auto is_row = [&](Fixed position) FASTROPE_INLINE_LAMBDA {
    return position.whole < static_cast<std::uint64_t>(table.cos.tokens) && position.fraction == 0;
  };
  const Status outside{Code::bad_positions, "a position is not a row of the table"};
  const Index rows = grid.rows();
  Fixed some[max_tile_tokens];
  if (positions.kind < PositionSource::Kind::batch_offsets) {  // The ends are the extremes.
    read_positions(positions, grid, {0, 1}, some);
    read_positions(positions, grid, {rows - 1, rows}, some + 1);
    return is_row(some[0]) && is_row(some[1]) ? Status{} : outside;
  }
  for (Index row = 0; row < rows; row += max_tile_tokens) {
    const Index count = smaller(max_tile_tokens, rows - row);
    read_positions(positions, grid, {row, row + count}, some);
    for (Index i = 0; i < count; ++i) {
      if (!is_row(some[i])) return outside;
    }
  }
  return {};
}

static FASTROPE_INLINE AngleRow table_row(const TableView& table, Index row,
                                          Index head_set) noexcept {
  std::byte* const cos = table.cos.address({0, row}, head_set);
  return {cos, table.sin.data + (cos - table.cos.data)};
}

static FASTROPE_INLINE TableJob table_job(const TableView& table, AngleTile& tile,
                                          Index angle_bytes, bool negates_sin) noexcept {
  return {table.layout, table.pairs, tile.angles, tile.tokens(),
          tile.pairs,   tile.cos,    tile.sin,    tile.row_bytes(angle_bytes),
          negates_sin};
}

/// Whether kernels can read the table's rows where they are.
static FASTROPE_INLINE bool is_planar(TableLayout layout) noexcept {
  return layout == TableLayout::plain || layout == TableLayout::doubled;
}

static FASTROPE_INLINE bool is_read_in_place(const TableView& table, Index angle_bytes,
                                             Action action) noexcept {
  return is_planar(table.layout) && table.cos.element_bytes == angle_bytes &&
         action != Action::backward;
}

static inline void angles_from_table(const AngleSource& source, const AngleKernel& kernel,
                                     AngleTile& tile) noexcept {
  const TableView& table = *source.table;
  const bool direct = is_read_in_place(table, kernel.bytes, source.action);
  const Index skipped = direct ? tile.pairs.begin * kernel.bytes : 0;
  const AngleRow first = table_row(table, 0, tile.head_set);
  const Index row_bytes = table.cos.bytes(table.cos.token_stride);
  for (Index t = 0, count = tile.tokens(); t < count; ++t) {
    const Index offset = static_cast<Index>(tile.coordinates[t].whole) * row_bytes + skipped;
    tile.angles[t] = {first.cos + offset, first.sin + offset};
  }
  if (direct) return;
  (kernel.bytes == size_of<float> ? table.reader->into_floats : table.reader->into_doubles)(
      table_job(table, tile, kernel.bytes, source.action == Action::backward));
  tile.use_buffers(kernel.bytes);
}

}  // namespace fastrope::detail
