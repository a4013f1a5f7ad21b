// Interleaved pairing: u and v are neighbours, like the parts of a complex number. The products
// are those of rotate_half.hpp, in the same order, so the two pairings round alike.
//
//     (u', v') = (u, v) (cos, cos) + (v, u) (-sin, sin)
#ifdef FASTROPE_TARGET

namespace fastrope::detail::FASTROPE_TARGET {

struct InterleavedPairing {
  /// As `HalfPairing::rotate`.
  template <int N, class Source, class Destination, class Real, class AnyGain>
  static FASTROPE_INLINE void rotate(const HeadGroup<Source, Destination> group,
                                     const RotationJob& job, Index pair, const Real* cos,
                                     const Real* sin, const AnyGain gain) {
    using Order = OrderFor<2 * N, Source, Destination>;
    const Index channel = job.first_channel + 2 * pair;
    const auto c = InOrder<Real>::template load<N>(cos);
    const auto s = InOrder<Real>::template load<N>(sin);
    const auto straight =
        Order::template alternate<2 * N>(c, c) * gain.template weights<Order, 2 * N>(channel);
    const auto crossed = Order::template alternate<2 * N>(-s, s) *
                         gain.template weights<Order, 2 * N, true>(channel);

    for_each_head(
        group, channel, [&](const Source* x, Destination* y, Index head) FASTROPE_INLINE_LAMBDA {
          prefetch_block<2 * N>(x, group.lookahead);
          const auto uv = Order::template load<2 * N>(x);
          Order::template store<2 * N>(y, mul_add(uv, straight, Order::swap(uv) * crossed) *
                                              gain.template factor<2 * N>(head));
        });
  }
};

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
