// Angles between a tile and a caller's table, in its element type and layout.
#ifdef FASTROPE_TARGET

namespace fastrope::detail::FASTROPE_TARGET {

/// Calls `visit(width, pair, table cos, table sin, tile cos, tile sin)` on blocks of the tile's
/// first `count` rows, which are the table's `rows`.
template <class T, class Real, class Visit>
static FASTROPE_VECTOR void for_each_angle_block(const Angles& table, const AngleTile& tile,
                                                 const Index* rows, Index count,
                                                 const Visit& visit) {
  const Range pairs = tile.pairs;
  for (Index set = 0; set < tile.sets.size(); ++set) {
    for (Index row = 0; row < count; ++row) {
      const Index in_table = table.offset_of(rows[row], tile.sets.begin + set);
      const Index in_tile = row * tile.row_step + set * tile.set_step;
      auto* const table_cos = reinterpret_cast<T*>(table.cos.data + in_table);
      auto* const table_sin = reinterpret_cast<T*>(table.sin + in_table);
      auto* const cos = reinterpret_cast<Real*>(tile.cos + in_tile);
      auto* const sin = reinterpret_cast<Real*>(tile.sin + in_tile);
      for_each_block<lanes<Arithmetic<std::remove_const_t<T>, Real>>, 4>(
          pairs.size(), [&](auto width, Index i) FASTROPE_LAMBDA {
            visit(width, pairs.begin + i, table_cos, table_sin, cos + i, sin + i);
          });
    }
  }
}

template <class T, class Real>
static FASTROPE_KERNEL FASTROPE_NOINLINE void copy_rows(const Angles& table, const AngleTile& tile,
                                                        const Index* rows, Index count) {
  using Wide = Arithmetic<T, Real>;
  const TableLayout layout = table.layout;
  const auto sign = splat(turns_back(table.action) ? Wide{-1} : Wide{1});
  for_each_angle_block<const T, Real>(
      table, tile, rows, count,
      [&](auto width, Index pair, const T* table_cos, const T* table_sin, Real* cos,
          Real* sin) FASTROPE_LAMBDA {
        constexpr int n = decltype(width)::value;
        if (is_planar(layout)) {
          store<n, Wide>(cos, load<n, Wide>(table_cos + pair));
          store<n, Wide>(sin, load<n, Wide>(table_sin + pair) * sign);
          return;
        }
        const bool is_complex = layout == TableLayout::complex;
        const auto sines = separate<2 * n, Wide>((is_complex ? table_cos : table_sin) + 2 * pair);
        store<n, Wide>(cos, separate<2 * n, Wide>(table_cos + 2 * pair).low);
        store<n, Wide>(sin, (is_complex ? sines.high : sines.low) * sign);
      });
}

/// Copies the rows into the tile, unless they follow one another and need no change.
template <class T, class Real>
static FASTROPE_KERNEL void read_table(const Angles& table, const Positions& positions,
                                       AngleTile& tile) {
  const Index count = tile.row_step == 0 ? 1 : tile.rows.size();
  const Index first = table_row(positions, table.grid, tile.rows.begin);
  Index rows[max_tile_rows];
  bool in_step = can_read_in_place(table, size_of<Real>);
  for (Index i = 0; i < count; ++i) {
    rows[i] = table_row(positions, table.grid, tile.rows.begin + i);
    in_step = in_step && rows[i] == first + i;
  }
  if (!in_step) return copy_rows<T, Real>(table, tile, rows, count);
  point_into_table(table, first, tile);
  if (count == 1) tile.row_step = 0;
}

/// Writes the tile's angles to the rows of the same numbers.
template <class T>
static FASTROPE_KERNEL void write_table(const Angles& table, const AngleTile& tile) {
  using Real = Arithmetic<T>;
  const TableLayout layout = table.layout;
  const Index pairs = table.pairs;
  Index rows[max_tile_rows];
  for (Index i = 0; i < tile.rows.size(); ++i) rows[i] = tile.rows.begin + i;
  for_each_angle_block<T, Real>(
      table, tile, rows, tile.rows.size(),
      [&](auto width, Index pair, T* table_cos, T* table_sin, const Real* cos, const Real* sin)
          FASTROPE_LAMBDA {
            constexpr int n = decltype(width)::value;
            const auto c = load<n, Real>(cos);
            const auto s = load<n, Real>(sin);
            if (layout == TableLayout::complex) {
              store<2 * n, Real>(table_cos + 2 * pair, alternate<2 * n, Real>(c, s));
            } else if (layout == TableLayout::repeated) {
              store<2 * n, Real>(table_cos + 2 * pair, alternate<2 * n, Real>(c, c));
              store<2 * n, Real>(table_sin + 2 * pair, alternate<2 * n, Real>(s, s));
            } else {
              for (int copy = layout == TableLayout::doubled ? 1 : 0; copy >= 0; --copy) {
                store<n, Real>(table_cos + copy * pairs + pair, c);
                store<n, Real>(table_sin + copy * pairs + pair, s);
              }
            }
          });
}

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
