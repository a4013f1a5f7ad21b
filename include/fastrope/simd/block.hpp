// Vectors of any power-of-two length, from one lane to several registers. A row of any length is
// then a few such blocks, which needs no mask and touches no byte outside the row.
#ifdef FASTROPE_TARGET

namespace fastrope::detail::FASTROPE_TARGET {

/// `widths` has a bit for each block that is wanted.
template <int N, int Narrowest, class Visit>
static FASTROPE_VECTOR void for_each_tail_block(Index first, Index count, Index widths,
                                                const Visit& visit) {
  constexpr int narrowest =
      Narrowest < lanes<float> || lanes<float> == 1 ? Narrowest : lanes<float>;
  if constexpr (N >= narrowest) {
    if ((widths & N) != 0) visit(std::integral_constant<int, N>{}, first);
    for_each_tail_block<N / 2, Narrowest>(first + (widths & N), count, widths, visit);
  } else {
    for (; first < count; ++first) visit(std::integral_constant<int, 1>{}, first);
  }
}

/// Calls `visit(width, first)` on blocks that cover `count` from `start` on. `width` is a
/// compile-time value. What is left below `Narrowest` goes one by one, which is slower but less
/// code.
template <int Widest, int Narrowest, class Visit>
static FASTROPE_VECTOR void for_each_block(Index count, const Visit& visit,
                                           bool all_one_by_one = false, Index start = 0) {
  const Index widths = all_one_by_one ? 0 : count;
  const Index whole = start + (widths & -Widest);
  for (Index first = start; first != whole; first += Widest)
    visit(std::integral_constant<int, Widest>{}, first);
  if (whole != start + count)
    for_each_tail_block<Widest / 2, Narrowest>(whole, start + count, widths, visit);
}

template <class Half>
static FASTROPE_VECTOR Twin<Half> twin(Half low, Half high) {
  return {low, high};
}

template <class Half>
static FASTROPE_VECTOR Twin<Half> operator-(Twin<Half> x) {
  return {-x.low, -x.high};
}

template <class Half>
static FASTROPE_VECTOR Twin<Half> operator+(Twin<Half> a, Twin<Half> b) {
  return {a.low + b.low, a.high + b.high};
}

template <class Half>
static FASTROPE_VECTOR Twin<Half> operator*(Twin<Half> a, Twin<Half> b) {
  return {a.low * b.low, a.high * b.high};
}

template <class Half>
static FASTROPE_VECTOR Twin<Half> mul_add(Twin<Half> a, Twin<Half> b, Twin<Half> c) {
  return {mul_add(a.low, b.low, c.low), mul_add(a.high, b.high, c.high)};
}

/// a - b * c, rounded as `mul_add` is. An instruction set may have a faster one.
template <class Register>
static FASTROPE_VECTOR Register subtract_product(Register a, Register b, Register c) {
  return mul_add(b, -c, a);
}

template <class Half>
static FASTROPE_VECTOR Twin<Half> subtract_product(Twin<Half> a, Twin<Half> b, Twin<Half> c) {
  return {subtract_product(a.low, b.low, c.low), subtract_product(a.high, b.high, c.high)};
}

/// `x` in every lane of a block of N.
template <int N, class Real>
static FASTROPE_VECTOR auto splat_block(Real x) {
  if constexpr (N > lanes<Real>) {
    return twin(splat_block<N / 2>(x), splat_block<N / 2>(x));
  } else {
    return splat(x);
  }
}

template <class Real>
static FASTROPE_VECTOR auto widened(F32 x) {
  if constexpr (std::is_same_v<Real, double>) {
    return to_f64(x);
  } else {
    return x;
  }
}

/// Floats that are to multiply channels in even and odd order pass through this once. An
/// instruction set may have one that makes its stores faster.
template <class Register>
static FASTROPE_VECTOR Register for_even_odd(Register x) {
  return x;
}

/// A block of N channels, with `Real` in its lanes.
template <int N, class Real, Order InOrder = Order::memory, class T>
static FASTROPE_VECTOR auto load(const T* p) {
  if constexpr (InOrder == Order::even_odd && N == 2 * lanes<Real>) {
    if constexpr (std::is_same_v<T, float>) {
      const auto x = unzip(load<N, Real>(p));
      return twin(for_even_odd(x.low), for_even_odd(x.high));
    } else {
      return load_even_odd(p);
    }
  } else if constexpr (N > lanes<Real>) {
    return twin(load<N / 2, Real, InOrder>(p), load<N / 2, Real, InOrder>(p + N / 2));
  } else if constexpr (std::is_same_v<T, double>) {
    return load_lanes<N>(p);
  } else {
    return widened<Real>(load_lanes<N>(p));
  }
}

/// Rounds once. In even and odd order, `x` is arithmetic on such channels and `for_even_odd`
/// floats.
template <int N, class Real, Order InOrder = Order::memory, class T, class Block>
static FASTROPE_VECTOR void store(T* p, Block x) {
  if constexpr (InOrder == Order::even_odd && N == 2 * lanes<Real>) {
    store_even_odd(p, x);
  } else if constexpr (std::is_same_v<T, fp8> && std::is_same_v<Block, Twin<F32>> &&
                       lanes<float> >= 8) {
    store_twin(p, x);
  } else if constexpr (N > lanes<Real>) {
    store<N / 2, Real, InOrder>(p, x.low);
    store<N / 2, Real, InOrder>(p + N / 2, x.high);
  } else if constexpr (std::is_same_v<Arithmetic<T>, Real>) {
    store_lanes<N>(p, x);
  } else {
    store_lanes<N>(p, to_f32(std::is_same_v<T, float> ? x : round_to_odd(x)));
  }
}

/// Two blocks that come from arithmetic, so any NaN is quiet. bf16 rounds them together.
template <int N, class Real, Order InOrder, class T, class Block>
static FASTROPE_VECTOR void store_results(T* p, Block x, T* q, Block y) {
  if constexpr (!std::is_same_v<T, bf16> || !std::is_same_v<Real, float> ||
                InOrder == Order::even_odd) {
    store<N, Real, InOrder>(p, x);
    store<N, Real, InOrder>(q, y);
  } else if constexpr (N > lanes<Real>) {
    store_results<N / 2, Real, InOrder>(p, x.low, q, y.low);
    store_results<N / 2, Real, InOrder>(p + N / 2, x.high, q + N / 2, y.high);
  } else {
    store_apart<N>(p, x, q, y);
  }
}

template <int Bytes>
static FASTROPE_VECTOR void copy_block(const std::byte* from, std::byte* to) {
  if constexpr (Bytes > sizeof(U32)) {
    copy_block<Bytes / 2>(from, to);
    copy_block<Bytes / 2>(from + Bytes / 2, to + Bytes / 2);
  } else {
    U32 bits;  // GCC would copy 16 bytes at a time if they did not pass through a register's type.
    std::memcpy(&bits, from, Bytes);
    std::memcpy(to, &bits, Bytes);
  }
}

/// The block of N channels with `even` in its even channels and `odd` in the others.
template <int N, class Real, Order InOrder = Order::memory, class Block>
static FASTROPE_VECTOR auto alternate(Block even, Block odd) {
  if constexpr (N > 2 * lanes<Real>) {
    return twin(alternate<N / 2, Real, InOrder>(even.low, odd.low),
                alternate<N / 2, Real, InOrder>(even.high, odd.high));
  } else if constexpr (InOrder == Order::even_odd) {
    return twin(for_even_odd(even), for_even_odd(odd));
  } else if constexpr (N > lanes<Real>) {
    return zip(even, odd);
  } else {
    return zip(even, odd).low;
  }
}

/// The even and the odd channels among N in memory, which fill two registers at most.
template <int N, class Real, class T>
static FASTROPE_VECTOR auto separate(const T* p) {
  const auto x = load<N, Real>(p);
  if constexpr (N > lanes<Real>) {
    return unzip(x);
  } else {
    return unzip(twin(x, x));
  }
}

/// `unzip` within each four lanes, which costs less than across them. Registers of more than four
/// lanes have their own, and also `unzip_fours`, which moves four lanes as `unzip` moves one.
template <class Register>
static FASTROPE_VECTOR Twin<Register> unzip_within_fours(Twin<Register> x) {
  return unzip(x);
}

/// Exchanges channels 2i and 2i + 1.
template <Order InOrder, class Register>
static FASTROPE_VECTOR Register swap_channels(Register x) {
  return swap_neighbours(x);
}

template <Order InOrder, class Half>
static FASTROPE_VECTOR Twin<Half> swap_channels(Twin<Half> x) {
  constexpr bool are_registers = std::is_same_v<Half, F32> || std::is_same_v<Half, F64>;
  if constexpr (are_registers && (InOrder == Order::even_odd || lanes<float> == 1)) {
    return {x.high, x.low};
  } else {
    return {swap_channels<InOrder>(x.low), swap_channels<InOrder>(x.high)};
  }
}

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
