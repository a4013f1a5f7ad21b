// Channels that do not rotate, on their way to another destination.
#ifdef FASTROPE_TARGET

namespace fastrope::detail::FASTROPE_TARGET {

/// Between equal types and without a gain the bits are kept, NaN payloads included.
template <class Source, class Destination, class AnyGain>
static void copy_channels(const Rows& rows, Range channels, const Gains* gains) {
  using Real = Arithmetic<Source, Destination>;
  using Order = InOrder<Real>;
  for_each_token<Source, Destination>(rows, [&](auto group, Index token) FASTROPE_INLINE_LAMBDA {
    const AnyGain gain = AnyGain::of(gains, token, group.heads, 0);
    for_each_block<2 * lanes<Real>>(
        channels.size(), [&](auto length, Index first) FASTROPE_INLINE_LAMBDA {
          static constexpr int n = decltype(length)::value;
          const auto weights = gain.template weights<Order, n>(channels.begin + first);
          for_each_head(group, channels.begin + first,
                        [&](const Source* x, Destination* y, Index head) FASTROPE_INLINE_LAMBDA {
                          prefetch_block<n>(x, group.lookahead);
                          if constexpr (std::is_same_v<Source, Destination> &&
                                        std::is_same_v<AnyGain, NoGain>) {
                            std::memcpy(y, x, n * sizeof(Source));
                          } else {
                            Order::template store<n>(y, Order::template load<n>(x) * weights *
                                                            gain.template factor<n>(head));
                          }
                        });
        });
  });
}

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
