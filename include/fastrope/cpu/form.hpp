// What the kernels over heads share: their types, their walk and their prefetching.
#ifdef FASTROPE_TARGET

namespace fastrope::detail::FASTROPE_TARGET {

template <class Source, class Destination, bool HasGain, bool Prefetches = true>
struct Form {
  using From = Source;
  using To = Destination;
  using Real = Arithmetic<From, To>;
  static constexpr bool has_gain = HasGain;
  static constexpr bool prefetches = Prefetches;

  /// The cheaper order for a block of N channels.
  template <int N>
  static constexpr Order order =
      std::is_same_v<From, To>&& splits_even_odd<From>&& N >= 2 * lanes<float> ? Order::even_odd
                                                                               : Order::memory;
};

template <Pairing Pairs>
using Paired = std::integral_constant<Pairing, Pairs>;

struct Steps {
  Index source;
  Index destination;
};

/// Heads of one token that share their angles and weights, from their first rotating channel on.
template <class Form>
struct Group {
  const typename Form::From* source;
  typename Form::To* destination;
  const typename Form::Real* cos;
  const typename Form::Real* sin;
  Index heads;
  Steps step;
  Steps partner;
  Index lookahead;
  std::conditional_t<Form::has_gain, Gains<typename Form::Real>, One> gain;
};

template <class T>
static FASTROPE_VECTOR T* moved(T* p, Index bytes) {
  using Byte = std::conditional_t<std::is_const_v<T>, const std::byte, std::byte>;
  return reinterpret_cast<T*>(reinterpret_cast<Byte*>(p) + bytes);
}

/// Prefetches the cache lines of N channels. Doing so for destinations too gained nothing.
/// Forced inline, since GCC 12 takes a function that only prefetches for one without effect.
template <int N, class T>
static FASTROPE_INLINE void prefetch_block(const T* block, Index lookahead) {
  if constexpr (N * sizeof(T) > 64) {
    prefetch_block<N / 2>(block, lookahead);
    prefetch_block<N / 2>(block + N / 2, lookahead);
  } else if constexpr (N * sizeof(T) >= 16) {
    prefetch(reinterpret_cast<std::uintptr_t>(block) + static_cast<std::uintptr_t>(lookahead));
  }
}

/// Calls `visit(x, y, n)` on the slice's n-th head, for each of them.
template <class From, class To, class Visit>
static FASTROPE_VECTOR void for_each_head(const Pass& pass, const Slice& slice,
                                          const std::byte* source, std::byte* destination,
                                          const Visit& visit) {
  const Steps step{pass.from.head, pass.to.head};
  const Index heads = slice.heads;
  for (Index token = 0, n = 0; token < slice.tokens; ++token) {
    const std::byte* x = source + token * pass.from.token;
    std::byte* y = destination + token * pass.to.token;
    for (const Index end = n + heads;; x += step.source, y += step.destination) {
      visit(reinterpret_cast<const From*>(x), reinterpret_cast<To*>(y), n);
      if (++n == end) break;
    }
  }
}

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
