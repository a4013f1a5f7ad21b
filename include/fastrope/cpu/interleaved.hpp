// Interleaved pairing: u and v are neighbours, like the parts of a complex number. The products
// are those of rotate_half.hpp, in the same order, so the two pairings round alike.
//
//     (u', v') = (u, v) (cos, cos) + (v, u) (-sin, sin)
#ifdef FASTROPE_TARGET

namespace fastrope::detail::FASTROPE_TARGET {

/// As in rotate_half.hpp.
template <int N, class Form>
static FASTROPE_VECTOR auto rotor(const Group<Form>& group,
                                  Paired<Pairing::interleaved> /*pairing*/) {
  using Real = typename Form::Real;
  constexpr Order order = Form::template order<2 * N>;
  const auto c = load<N, Real>(group.cos);
  const auto s = load<N, Real>(group.sin);
  const auto weights = load_weights<2 * N, Real, order>(group.gain, 0);

  return [&group, straight = alternate<2 * N, Real, order>(c, c) * weights,
          crossed = alternate<2 * N, Real, order>(-s, s) * swap_channels<order>(weights)](
             const typename Form::From* x, typename Form::To* y, Index head,
             const auto& meanwhile) FASTROPE_LAMBDA {
    if constexpr (Form::prefetches) prefetch_block<2 * N>(x, group.lookahead);
    const auto uv = load<2 * N, Real, order>(x);
    meanwhile(x, y, head);
    store<2 * N, Real, order>(y, mul_add(swap_channels<order>(uv), crossed, uv * straight) *
                                     factor_of<2 * N>(group.gain, head));
  };
}

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
