// Half pairing: u and v are `partner_distance` channels apart.
//
//     u' = u cos - v sin
//     v' = v cos + u sin
#ifdef FASTROPE_TARGET

namespace fastrope::detail::FASTROPE_TARGET {

struct HalfPairing {
  /// Rotates N pairs, from `pair` on, in each head of `group`. `cos` and `sin` point at theirs.
  /// Weights go into the angles, once for all the heads.
  template <int N, class Source, class Destination, class Real, class AnyGain>
  static FASTROPE_INLINE void rotate(const HeadGroup<Source, Destination> group,
                                     const RotationJob& job, Index pair, const Real* cos,
                                     const Real* sin, const AnyGain gain) {
    using Order = OrderFor<N, Source, Destination>;
    const Index channel = job.first_channel + pair;
    const Index partner = job.partner_distance;
    const auto c = Order::template load<N>(cos);
    const auto s = Order::template load<N>(sin);
    const auto u_weights = gain.template weights<Order, N>(channel);
    const auto v_weights = gain.template weights<Order, N>(channel + partner);
    const auto u_to_u = c * u_weights;
    const auto u_to_v = s * u_weights;
    const auto v_to_u = -s * v_weights;
    const auto v_to_v = c * v_weights;

    for_each_head(
        group, channel, [&](const Source* x, Destination* y, Index head) FASTROPE_INLINE_LAMBDA {
          prefetch_block<N>(x, group.lookahead);
          prefetch_block<N>(x + partner, group.lookahead);
          const auto u = Order::template load<N>(x);
          const auto v = Order::template load<N>(x + partner);
          const auto factor = gain.template factor<N>(head);
          Order::template store_results<N>(y, mul_add(u, u_to_u, v * v_to_u) * factor, y + partner,
                                           mul_add(v, v_to_v, u * u_to_v) * factor);
        });
  }
};

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
