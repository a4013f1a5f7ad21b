// The walk over a job's rows that every stage shares.
#ifdef FASTROPE_TARGET

namespace fastrope::detail::FASTROPE_TARGET {

/// A few heads of one token. A stage loads what they share once, then visits each of them.
template <class Source, class Destination>
struct HeadGroup {
  const std::byte* source;
  std::byte* destination;
  Index heads;
  Steps steps;
};

/// Prefetches the cache lines of N channels. Doing so for destinations too gained nothing.
template <int N, class T>
static FASTROPE_INLINE void prefetch_block(const T* block, Index lookahead) {
  constexpr int per_line = 64 / sizeof(T);
  if constexpr (N > per_line) {
    prefetch_block<N / 2>(block, lookahead);
    prefetch_block<N / 2>(block + N / 2, lookahead);
  } else {
    prefetch(reinterpret_cast<std::uintptr_t>(block) + static_cast<std::uintptr_t>(lookahead));
  }
}

/// Calls `visit(source, destination)` with the address of `channel` in each head.
template <class Source, class Destination, class Visit>
static FASTROPE_INLINE void for_each_head(const HeadGroup<Source, Destination>& group,
                                          Index channel, const Visit& visit) {
  const std::byte* source = group.source + channel * size_of<Source>;
  std::byte* destination = group.destination + channel * size_of<Destination>;
  for (Index left = group.heads;;
       source += group.steps.source, destination += group.steps.destination) {
    visit(reinterpret_cast<const Source*>(source), reinterpret_cast<Destination*>(destination));
    if (--left == 0) break;
  }
}

/// Calls `visit(group, token)` on groups of up to `size` heads that cover `rows`.
template <class Source, class Destination, class Visit>
static FASTROPE_INLINE void for_each_group(const Rows& rows, Index size, const Visit& visit) {
  for (Index t = 0; t < rows.token_count; ++t) {
    const TokenRow& token = rows.tokens[t];
    for (Index head = 0; head < rows.heads; head += size) {
      visit(HeadGroup<Source, Destination>{token.source + head * rows.steps.source,
                                           token.destination + head * rows.steps.destination,
                                           smaller(size, rows.heads - head), rows.steps},
            token);
    }
  }
}

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
