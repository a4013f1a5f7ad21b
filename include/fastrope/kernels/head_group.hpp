// The walk over a job's rows that every stage shares.
#ifdef FASTROPE_TARGET

namespace fastrope::detail::FASTROPE_TARGET {

/// The heads of one token. A stage loads what they share once, then visits each of them.
template <class Source, class Destination>
struct HeadGroup {
  const std::byte* source;
  std::byte* destination;
  Index heads;
  Steps steps;
  Index lookahead;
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

/// Calls `visit(source, destination, head)` with the address of `channel` in each head.
template <class Source, class Destination, class Visit>
static FASTROPE_INLINE void for_each_head(const HeadGroup<Source, Destination>& group,
                                          Index channel, const Visit& visit) {
  const std::byte* source = group.source + channel * size_of<Source>;
  std::byte* destination = group.destination + channel * size_of<Destination>;
  for (Index head = 0;; source += group.steps.source, destination += group.steps.destination) {
    visit(reinterpret_cast<const Source*>(source), reinterpret_cast<Destination*>(destination),
          head);
    if (++head == group.heads) break;
  }
}

/// Calls `visit(group, token)` on each token. `rows` is read anew each time, which costs less than
/// the spills that holding it in registers brings.
template <class Source, class Destination, class Visit>
static FASTROPE_INLINE void for_each_token(const Rows& rows, const Visit& visit) {
  HeadGroup<Source, Destination> group{rows.source, rows.destination, rows.heads, rows.head_steps,
                                       rows.lookahead};
  for (Index token = 0;;
       group.source += rows.token_steps.source, group.destination += rows.token_steps.destination) {
    visit(group, token);
    if (++token == rows.tokens) break;
  }
}

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
