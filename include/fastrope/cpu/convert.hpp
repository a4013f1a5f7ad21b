// Channels on their way without turning: those outside the rotary range, and loads into the buffer
// and stores from it.
#ifdef FASTROPE_TARGET

namespace fastrope::detail::FASTROPE_TARGET {

/// Keeps every bit, NaN payloads included. Source and destination are apart.
static FASTROPE_KERNEL inline void copy_bytes(const Pass& pass, const Slice& slice,
                                              const std::byte* source, std::byte* destination) {
  const Index count = pass.count;
  const Index lookahead = slice.lookahead;
  for_each_head<std::byte, std::byte>(
      pass, slice, source, destination,
      [&](const std::byte* x, std::byte* y, Index /*n*/) FASTROPE_LAMBDA {
        for_each_block<128, 1>(count, [&](auto width, Index first) FASTROPE_LAMBDA {
          constexpr int n = decltype(width)::value;
          prefetch_block<n>(x + first, lookahead);
          copy_block<n>(x + first, y + first);
        });
      });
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
