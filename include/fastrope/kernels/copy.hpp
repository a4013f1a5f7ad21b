// Channels that do not rotate, on their way to another destination.
#ifdef FASTROPE_TARGET

namespace fastrope::detail::FASTROPE_TARGET {

/// Between equal types the bits are kept, NaN payloads included.
template <class Source, class Destination>
static void copy_channels(HeadGroup<Source, Destination> group, Range channels) {
  using Order = InOrder<Arithmetic<Source, Destination>>;
  constexpr bool same = std::is_same_v<Source, Destination>;
  constexpr int widest = same ? 64 / sizeof(Source) : lanes<Arithmetic<Source, Destination>>;
  for_each_block<widest>(
      channels.end - channels.begin, [&](auto length, Index first) FASTROPE_INLINE_LAMBDA {
        constexpr int n = decltype(length)::value;
        for_each_head(group, channels.begin + first,
                      [&](const Source* x, Destination* y) FASTROPE_INLINE_LAMBDA {
                        if constexpr (same) {
                          std::memcpy(y, x, n * sizeof(Source));
                        } else {
                          Order::template store<n>(y, Order::template load<n>(x));
                        }
                      });
      });
}

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
