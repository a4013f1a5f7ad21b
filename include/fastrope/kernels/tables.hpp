// Angles between the driver's tile and a caller's table, in its element type and layout.
#ifdef FASTROPE_TARGET

namespace fastrope::detail::FASTROPE_TARGET {

/// Calls `visit(length, pair, table cos, table sin, tile cos, tile sin)` on blocks of each row.
template <class T, class Real, class Visit>
static FASTROPE_INLINE void for_each_angle_block(const TableJob& job, const Visit& visit) {
  for (Index token = 0; token < job.tokens; ++token) {
    auto* const table_cos = reinterpret_cast<T*>(job.rows[token].cos);
    auto* const table_sin = reinterpret_cast<T*>(job.rows[token].sin);
    auto* const cos = reinterpret_cast<Real*>(job.tile_cos + token * job.tile_row_bytes);
    auto* const sin = reinterpret_cast<Real*>(job.tile_sin + token * job.tile_row_bytes);
    for_each_block<lanes<Real>>(job.pairs.size(), [&](auto length, Index i) FASTROPE_INLINE_LAMBDA {
      visit(length, job.pairs.begin + i, table_cos, table_sin, cos + i, sin + i);
    });
  }
}

template <class T, class Real>
static void read_table(const TableJob& shared) {
  using Wide = Arithmetic<T, Real>;
  using Order = InOrder<Wide>;
  const TableJob job = shared;  // A copy that the stores below cannot alias.
  for_each_angle_block<T, Real>(job, [&](auto length, Index pair, const T* table_cos,
                                         const T* table_sin, Real* cos,
                                         Real* sin) FASTROPE_INLINE_LAMBDA {
    static constexpr int n = decltype(length)::value;
    const auto keep = [&](auto c, auto s) FASTROPE_INLINE_LAMBDA {
      Order::template store<n>(cos, c);
      Order::template store<n>(sin, job.negates_sin ? -s : s);
    };
    const auto neighbours = [&](const T* row) FASTROPE_INLINE_LAMBDA {
      return Order::template separate<2 * n>(Order::template load<2 * n>(row + 2 * pair));
    };
    if (job.layout == TableLayout::complex) {
      const auto parts = neighbours(table_cos);
      keep(parts.low, parts.high);
    } else if (job.layout == TableLayout::repeated) {
      keep(neighbours(table_cos).low, neighbours(table_sin).low);
    } else {
      keep(Order::template load<n>(table_cos + pair), Order::template load<n>(table_sin + pair));
    }
  });
}

template <class T>
static void write_table(const TableJob& shared) {
  using Real = Arithmetic<T>;
  using Order = InOrder<Real>;
  const TableJob job = shared;
  for_each_angle_block<T, Real>(job, [&](auto length, Index pair, T* table_cos, T* table_sin,
                                         const Real* cos, const Real* sin) FASTROPE_INLINE_LAMBDA {
    static constexpr int n = decltype(length)::value;
    const auto c = Order::template load<n>(cos);
    const auto s = Order::template load<n>(sin);
    if (job.layout == TableLayout::complex) {
      Order::template store<2 * n>(table_cos + 2 * pair, Order::template alternate<2 * n>(c, s));
    } else if (job.layout == TableLayout::repeated) {
      Order::template store<2 * n>(table_cos + 2 * pair, Order::template alternate<2 * n>(c, c));
      Order::template store<2 * n>(table_sin + 2 * pair, Order::template alternate<2 * n>(s, s));
    } else {
      Order::template store<n>(table_cos + pair, c);
      Order::template store<n>(table_sin + pair, s);
      if (job.layout != TableLayout::doubled) return;
      Order::template store<n>(table_cos + job.table_pairs + pair, c);
      Order::template store<n>(table_sin + job.table_pairs + pair, s);
    }
  });
}

template <class T>
static constexpr TableReader table_reader{read_table<T, float>, read_table<T, double>};

template <class T>
static constexpr TableWriter table_writer{angle_kernel<Arithmetic<T>>, write_table<T>};

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
