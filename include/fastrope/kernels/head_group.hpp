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

/// Where a group is in its rows.
struct Place {
  Index token;
  Index group;
  Index head;
};

/// Calls `visit(group, place)` on groups of up to `size` heads that cover `shared`.
template <class Source, class Destination, class Visit>
static FASTROPE_INLINE void for_each_group(const Rows& shared, Index size, const Visit& visit) {
  const Rows rows = shared;  // A copy that the visitor's stores cannot alias.
  const std::byte* source = rows.source;
  std::byte* destination = rows.destination;
  for (Index token = 0;;
       source += rows.token_steps.source, destination += rows.token_steps.destination) {
    HeadGroup<Source, Destination> group{source, destination, 0, rows.head_steps, rows.lookahead};
    for (Place place{token, 0, 0};; ++place.group) {
      group.heads = smaller(size, rows.heads - place.head);
      visit(group, place);
      if ((place.head += size) >= rows.heads) break;
      group.source += size * group.steps.source;
      group.destination += size * group.steps.destination;
    }
    if (++token == rows.tokens) break;
  }
}

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
