// Channels on their way without turning: those outside the rotary range, and loads into the buffer
// and stores from it.
#ifdef FASTROPE_TARGET

namespace fastrope::detail::FASTROPE_TARGET {

/// In blocks of N bytes, or of fewer if a head has not that many. The last may overlap the others.
template <int N>
static FASTROPE_VECTOR void copy_in_blocks(const Pass& pass, const Slice& slice,
                                           const std::byte* source, std::byte* destination) {
  const Index last = pass.from.bytes(pass.count) - N;
  const Index lookahead = slice.lookahead;
  if constexpr (N > 1) {
    if (last < 0) return copy_in_blocks<(N > 16 ? 16 : 1)>(pass, slice, source, destination);
  }
  for_each_head<std::byte, std::byte>(pass, slice, source, destination,
                                      [&](const std::byte* x, std::byte* y, Index /*n*/)
                                          FASTROPE_LAMBDA {
                                            for (Index first = 0; first < last; first += N) {
                                              prefetch_block<N>(x + first, lookahead);
                                              copy_block<N>(x + first, y + first);
                                            }
                                            prefetch_block<N>(x + last, lookahead);
                                            copy_block<N>(x + last, y + last);
                                          });
}

/// Keeps every bit, NaN payloads included. Source and destination are apart.
static FASTROPE_KERNEL inline void copy_bytes(const Pass& pass, const Slice& slice,
                                              const std::byte* source, std::byte* destination) {
  copy_in_blocks<64>(pass, slice, source, destination);
}

template <class Form>
static FASTROPE_KERNEL void convert_channels(const Pass& pass, const Slice& slice,
                                             const std::byte* source, std::byte* destination) {
  using From = typename Form::From;
  using To = typename Form::To;
  using Real = typename Form::Real;
  const Index count = pass.count;
  const Index lookahead = slice.lookahead;
  for_each_head<From, To>(
      pass, slice, source, destination, [&](const From* x, To* y, Index head) FASTROPE_LAMBDA {
        // Where weights change, each token has one head.
        const auto gain = gain_of<Form>(pass, slice, head, head);
        for_each_block<2 * lanes<Real>, 8>(count, [&](auto width, Index first) FASTROPE_LAMBDA {
          constexpr int n = decltype(width)::value;
          prefetch_block<n>(x + first, lookahead);
          store<n, Real>(y + first, load<n, Real>(x + first) *
                                        load_weights<n, Real, Order::memory>(gain, first) *
                                        factor_of<n>(gain, 0));
        });
      });
}

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
