// Channels that do not rotate, on their way to another destination.
#ifdef FASTROPE_TARGET

namespace fastrope::detail::FASTROPE_TARGET {

/// Between equal types the bits are kept, NaN payloads included.
template <class Source, class Destination>
static void copy_channels(const Rows& rows, Range channels) {
  using Real = Arithmetic<Source, Destination>;
  for_each_group<Source, Destination>(
      rows, heads_per_group, [&](auto group, const TokenRow& /*token*/) FASTROPE_INLINE_LAMBDA {
        for_each_block<2 * lanes<Real>>(
            channels.end - channels.begin, [&](auto length, Index first) FASTROPE_INLINE_LAMBDA {
              constexpr int n = decltype(length)::value;
              for_each_head(group, channels.begin + first,
                            [&](const Source* x, Destination* y) FASTROPE_INLINE_LAMBDA {
                              prefetch_block<n>(x, group.steps.lookahead);
                              if constexpr (std::is_same_v<Source, Destination>) {
                                std::memcpy(y, x, n * sizeof(Source));
                              } else {
                                InOrder<Real>::template store<n>(
                                    y, InOrder<Real>::template load<n>(x));
                              }
                            });
            });
      });
}

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
