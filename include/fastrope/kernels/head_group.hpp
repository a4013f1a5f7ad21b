// The walk over a job's rows that every stage shares.
#ifdef FASTROPE_TARGET

namespace fastrope::detail::FASTROPE_TARGET {

/// A few heads of one token. A stage loads what they share once, then visits each of them.
template <class Source, class Destination>
struct HeadGroup {
  const std::byte* source;
  std::byte* destination;
  Index source_stride;
  Index destination_stride;
  Index heads;
};

/// Calls `visit(source, destination)` with the address of `channel` in each head.
template <class Source, class Destination, class Visit>
static FASTROPE_INLINE void for_each_head(const HeadGroup<Source, Destination>& group,
                                          Index channel, const Visit& visit) {
  const std::byte* source = group.source + channel * size_of<Source>;
  std::byte* destination = group.destination + channel * size_of<Destination>;
  for (Index head = 0; head < group.heads; ++head) {
    visit(reinterpret_cast<const Source*>(source + head * group.source_stride),
          reinterpret_cast<Destination*>(destination + head * group.destination_stride));
  }
}

/// Calls `visit(group, token)` on groups that cover `rows`.
template <class Source, class Destination, class Visit>
static FASTROPE_INLINE void for_each_group(const Rows& rows, const Visit& visit) {
  for (Index t = 0; t < rows.token_count; ++t) {
    const TokenRow token = rows.tokens[t];
    for (Index head = 0; head < rows.heads; head += heads_per_group) {
      visit(HeadGroup<Source, Destination>{token.source + head * rows.source_head_stride,
                                           token.destination + head * rows.destination_head_stride,
                                           rows.source_head_stride, rows.destination_head_stride,
                                           smaller(heads_per_group, rows.heads - head)},
            token);
    }
  }
}

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
