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

/// Rotates N pairs in each head of the group. Their angles stay in registers
/// meanwhile, with the weights in them.
template <int N, class Form>
static FASTROPE_VECTOR void rotate_half(const Group<Form>& group) {
  using Real = typename Form::Real;
  constexpr Order order = Form::template order<N>;
  const Steps partner = group.partner;
  const auto c = load<N, Real, order>(group.cos);
  const auto s = load<N, Real, order>(group.sin);
  const auto u_weights = load_weights<N, Real, order>(group.gain, 0);
  const auto v_weights =
      load_weights<N, Real, order>(group.gain, partner.source / size_of<typename Form::From>);
  const auto u_to_u = c * u_weights;
  const auto u_to_v = s * u_weights;
  const auto v_to_u = s * v_weights;
  const auto v_to_v = c * v_weights;

  const auto* x = group.source;
  auto* y = group.destination;
  for (Index head = 0;; x = moved(x, group.step.source), y = moved(y, group.step.destination)) {
    prefetch_block<N>(x, group.lookahead);
    prefetch_block<N>(x, group.lookahead + partner.source);
    const auto u = load<N, Real, order>(x);
    const auto v = load<N, Real, order>(moved(x, partner.source));
    const auto factor = factor_of<N>(group.gain, head);
    const auto turned = turn(u, v, u_to_u, v_to_u, u_to_v, v_to_v);
    store_results<N, Real, order>(y, turned.low * factor, moved(y, partner.destination),
                                  turned.high * factor);
    if (++head == group.heads) break;
  }
}

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
