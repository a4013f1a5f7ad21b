// Half pairing: u and v are half the rotary range apart.
//
//     u' = u cos - v sin
//     v' = v cos + u sin
#ifdef FASTROPE_TARGET

namespace fastrope::detail::FASTROPE_TARGET {

template <class Block>
static FASTROPE_VECTOR Twin<Block> turn(Block u, Block v, Block u_to_u, Block v_to_u, Block u_to_v,
                                        Block v_to_v) {
  return {subtract_product(u * u_to_u, v, v_to_u), mul_add(u, u_to_v, v * v_to_v)};
}

/// Returns `rotate(x, y, head, meanwhile)`, for N pairs of any of the group's heads. It holds their
/// angles in registers, with the weights in them, and calls `meanwhile` before it stores.
template <int N, class Form>
static FASTROPE_VECTOR auto rotor(const Group<Form>& group, Paired<Pairing::half> /*pairing*/) {
  using Real = typename Form::Real;
  constexpr Order order = Form::template order<N>;
  const auto c = load<N, Real, order>(group.cos);
  const auto s = load<N, Real, order>(group.sin);
  const auto u_weights = load_weights<N, Real, order>(group.gain, 0);
  const auto v_weights =
      load_weights<N, Real, order>(group.gain, group.partner.source / size_of<typename Form::From>);

  return [&group, u_to_u = c * u_weights, u_to_v = s * u_weights, v_to_u = s * v_weights,
          v_to_v = c * v_weights](const typename Form::From* x, typename Form::To* y, Index head,
                                  const auto& meanwhile) FASTROPE_LAMBDA {
    if constexpr (Form::prefetches) {
      prefetch_block<N>(x, group.lookahead);
      prefetch_block<N>(x, group.lookahead + group.partner.source);
    }
    const auto u = load<N, Real, order>(x);
    const auto v = load<N, Real, order>(moved(x, group.partner.source));
    meanwhile(x, y, head);
    const auto factor = factor_of<N>(group.gain, head);
    const auto turned = turn(u, v, u_to_u, v_to_u, u_to_v, v_to_v);
    store_results<N, Real, order>(y, turned.low * factor, moved(y, group.partner.destination),
                                  turned.high * factor);
  };
}

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
