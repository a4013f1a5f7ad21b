// Half pairing: u and v are half the rotary range apart.
//
//     u' = u cos - v sin
//     v' = v cos + u sin
#ifdef FASTROPE_TARGET

namespace fastrope::detail::FASTROPE_TARGET {

/// What N pairs are multiplied by, for all the heads that share their angles and weights.
template <int N, class Form, class Real>
static FASTROPE_VECTOR auto half_coefficients(const Real* cos, const Real* sin, const Slice& slice,
                                              const float* weights, Index partner) {
  constexpr Order order = Form::template order<N>;
  const auto c = load<N, Real, order>(cos);
  const auto s = load<N, Real, order>(sin);
  if constexpr (Form::has_gain) {
    const auto u = load_weights<N, Real, order>(slice, weights);
    const auto v = load_weights<N, Real, order>(slice, weights + partner);
    return twin(twin(c * u, c * v), twin(-s * v, s * u));
  } else {
    return twin(twin(c, c), twin(-s, s));
  }
}

template <int N, class Form, class Coefficients, class Factor>
static FASTROPE_VECTOR void rotate_half(const typename Form::From* x, typename Form::To* y,
                                        Steps partner, Index lookahead, const Coefficients& by,
                                        Factor factor) {
  using Real = typename Form::Real;
  constexpr Order order = Form::template order<N>;
  prefetch_block<N>(x, lookahead);
  prefetch_block<N>(moved(x, partner.source), lookahead);
  const auto u = load<N, Real, order>(x);
  const auto v = load<N, Real, order>(moved(x, partner.source));
  const auto& [straight, crossed] = by;
  store_results<N, Real, order>(y, times(mul_add(u, straight.low, v * crossed.low), factor),
                                moved(y, partner.destination),
                                times(mul_add(v, straight.high, u * crossed.high), factor));
}

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
