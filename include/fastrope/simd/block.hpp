// Vectors of any power-of-two length, from one lane to several registers. A row of any length is
// then a few such blocks, which needs no mask and touches no byte outside the row.
#ifdef FASTROPE_TARGET

namespace fastrope::detail::FASTROPE_TARGET {

/// The longest block that a kernel works on at once.
template <class Real>
constexpr int widest_block = held_registers* lanes<Real>;

template <int N, class Step>
static FASTROPE_INLINE void for_each_tail_block(Index count, const Step& step) {
  if constexpr (N > 0) {
    if ((count & N) != 0) step(std::integral_constant<int, N>{}, count & -Index{2 * N});
    for_each_tail_block<N / 2>(count, step);
  }
}

/// Calls `step(length, first)` on blocks that cover [0, count). `length` is a compile-time value.
template <int Widest, class Step>
static FASTROPE_INLINE void for_each_block(Index count, const Step& step) {
  for (Index first = 0; first + Widest <= count; first += Widest) {
    step(std::integral_constant<int, Widest>{}, first);
  }
  if ((count & (Widest - 1)) != 0) for_each_tail_block<Widest / 2>(count, step);
}

template <class Half>
static FASTROPE_INLINE Twin<Half> twin(Half low, Half high) {
  return {low, high};
}

template <class Half>
static FASTROPE_INLINE Twin<Half> operator-(Twin<Half> x) {
  return {-x.low, -x.high};
}

template <class Half>
static FASTROPE_INLINE Twin<Half> operator+(Twin<Half> a, Twin<Half> b) {
  return {a.low + b.low, a.high + b.high};
}

template <class Half>
static FASTROPE_INLINE Twin<Half> operator*(Twin<Half> a, Twin<Half> b) {
  return {a.low * b.low, a.high * b.high};
}

template <class Half>
static FASTROPE_INLINE Twin<Half> mul_add(Twin<Half> a, Twin<Half> b, Twin<Half> c) {
  return {mul_add(a.low, b.low, c.low), mul_add(a.high, b.high, c.high)};
}

template <class Half>
static FASTROPE_INLINE Twin<Half> swap_neighbours(Twin<Half> x) {
  return {swap_neighbours(x.low), swap_neighbours(x.high)};
}

template <class Half>
static FASTROPE_INLINE auto zip(Twin<Half> a, Twin<Half> b) {
  return twin(zip(a.low, b.low), zip(a.high, b.high));
}

template <class Half>
static FASTROPE_INLINE auto unzip(Twin<Twin<Half>> x) {
  const auto low = unzip(x.low);
  const auto high = unzip(x.high);
  return twin(twin(low.low, high.low), twin(low.high, high.high));
}

/// `x` in every lane of a block of N.
template <int N, class Real>
static FASTROPE_INLINE auto splat_block(Real x) {
  if constexpr (N > lanes<Real>) {
    return twin(splat_block<N / 2>(x), splat_block<N / 2>(x));
  } else {
    return splat(x);
  }
}

/// Blocks whose lanes hold channels in the order of memory.
template <class Real>
struct InOrder {
  template <int N, class T>
  static FASTROPE_INLINE auto load(const T* p) {
    if constexpr (N > lanes<Real>) {
      return twin(load<N / 2>(p), load<N / 2>(p + N / 2));
    } else if constexpr (std::is_same_v<Arithmetic<T>, Real>) {
      return load_lanes<N>(p);
    } else {
      return to_f64(load_lanes<N>(p));
    }
  }

  template <int N, class T, class Block>
  static FASTROPE_INLINE void store(T* p, Block x) {
    if constexpr (N > lanes<Real>) {
      store<N / 2>(p, x.low);
      store<N / 2>(p + N / 2, x.high);
    } else if constexpr (std::is_same_v<Arithmetic<T>, Real>) {
      store_lanes<N>(p, x);
    } else {
      store_lanes<N>(p, to_f32(x));
    }
  }

  /// Two blocks that come from arithmetic, so any NaN is quiet. bf16 rounds them together.
  template <int N, class T, class Block>
  static FASTROPE_INLINE void store_results(T* p, Block x, T* q, Block y) {
    if constexpr (!std::is_same_v<T, bf16> || !std::is_same_v<Real, float>) {
      store<N>(p, x);
      store<N>(q, y);
    } else if constexpr (N > lanes<Real>) {
      store_results<N / 2>(p, x.low, q, y.low);
      store_results<N / 2>(p + N / 2, x.high, q + N / 2, y.high);
    } else {
      store_apart<N>(p, x, q, y);
    }
  }

  /// The block of N channels with `even` in its even channels and `odd` in the others.
  template <int N, class Block>
  static FASTROPE_INLINE auto alternate(Block even, Block odd) {
    if constexpr (N > lanes<Real>) {
      return zip(even, odd);
    } else {
      return zip(even, odd).low;
    }
  }

  /// The reverse: the even channels and the odd channels of a block of N.
  template <int N, class Block>
  static FASTROPE_INLINE auto separate(Block x) {
    if constexpr (N > lanes<Real>) {
      return unzip(x);
    } else {
      return unzip(twin(x, x));
    }
  }

  /// Exchanges channels 2i and 2i + 1.
  template <class Block>
  static FASTROPE_INLINE Block swap(Block x) {
    return swap_neighbours(x);
  }
};

/// Blocks in which each two registers hold the even channels and the odd channels. bf16 converts
/// to and from this order with shifts and masks alone. Same members as `InOrder`.
struct EvenOdd {
  template <int N, class T>
  static FASTROPE_INLINE auto load(const T* p) {
    if constexpr (N > 2 * lanes<float>) {
      return twin(load<N / 2>(p), load<N / 2>(p + N / 2));
    } else if constexpr (std::is_same_v<T, bf16>) {
      return load_even_odd(p);
    } else {
      return unzip(InOrder<float>::load<N>(p));
    }
  }

  template <int N, class Block>
  static FASTROPE_INLINE void store(bf16* p, Block x) {
    if constexpr (N > 2 * lanes<float>) {
      store<N / 2>(p, x.low);
      store<N / 2>(p + N / 2, x.high);
    } else {
      store_even_odd(p, x);
    }
  }

  template <int N, class Block>
  static FASTROPE_INLINE void store_results(bf16* p, Block x, bf16* q, Block y) {
    store<N>(p, x);
    store<N>(q, y);
  }

  template <int N, class Block>
  static FASTROPE_INLINE auto alternate(Block even, Block odd) {
    if constexpr (N > 2 * lanes<float>) {
      return twin(alternate<N / 2>(even.low, odd.low), alternate<N / 2>(even.high, odd.high));
    } else {
      return twin(even, odd);
    }
  }

  template <class Half>
  static FASTROPE_INLINE Twin<Half> swap(Twin<Half> x) {
    if constexpr (std::is_same_v<Half, F32>) {
      return {x.high, x.low};
    } else {
      return {swap(x.low), swap(x.high)};
    }
  }
};

/// The cheaper order for a block of N channels on its way from `Source` to `Destination`.
template <int N, class Source, class Destination>
using OrderFor = std::conditional_t<std::is_same_v<Source, bf16> &&
                                        std::is_same_v<Destination, bf16> && N >= 2 * lanes<float>,
                                    EvenOdd, InOrder<Arithmetic<Source, Destination>>>;

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
