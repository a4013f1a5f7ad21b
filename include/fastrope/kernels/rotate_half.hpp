// Half pairing: u and v are `partner_distance` channels apart.
//
//     u' = u cos - v sin
//     v' = v cos + u sin
#ifdef FASTROPE_TARGET

namespace fastrope::detail::FASTROPE_TARGET {

struct HalfPairing {
  /// Rotates N pairs, from `pair` on, in each head of `group`. `cos` and `sin` point at theirs.
  template <int N, class Source, class Destination, class Real>
  static FASTROPE_INLINE void rotate(const HeadGroup<Source, Destination> group,
                                     const RotationJob& job, Index pair, const Real* cos,
                                     const Real* sin) {
    using Order = OrderFor<N, Source, Destination>;
    const auto c = Order::template load<N>(cos);
    const auto s = Order::template load<N>(sin);
    const auto minus_s = -s;
    const Index partner = job.partner_distance;

    for_each_head(group, job.first_channel + pair,
                  [&](const Source* x, Destination* y) FASTROPE_INLINE_LAMBDA {
                    prefetch_block<N>(x, group.steps.lookahead);
                    prefetch_block<N>(x + partner, group.steps.lookahead);
                    const auto u = Order::template load<N>(x);
                    const auto v = Order::template load<N>(x + partner);
                    Order::template store<N>(y, mul_add(u, c, v * minus_s));
                    Order::template store<N>(y + partner, mul_add(v, c, u * s));
                  });
  }
};

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
