// Interleaved pairing: u and v are neighbours, like the parts of a complex number. The products
// are those of rotate_half.hpp, in the same order, so the two pairings round alike.
//
//     (u', v') = (u, v) (cos, cos) + (v, u) (-sin, sin)
#ifdef FASTROPE_TARGET

namespace fastrope::detail::FASTROPE_TARGET {

/// As `half_coefficients`.
template <int N, class Form, class Real>
static FASTROPE_VECTOR auto interleaved_coefficients(const Real* cos, const Real* sin,
                                                     const Slice& slice, const float* weights) {
  constexpr Order order = Form::template order<2 * N>;
  const auto c = load<N, Real>(cos);
  const auto s = load<N, Real>(sin);
  const auto straight = alternate<2 * N, Real, order>(c, c);
  const auto crossed = alternate<2 * N, Real, order>(-s, s);
  if constexpr (Form::has_gain) {
    const auto w = load_weights<2 * N, Real, order>(slice, weights);
    return twin(straight * w, crossed * swap_channels<order>(w));
  } else {
    return twin(straight, crossed);
  }
}

template <int N, class Form, class Coefficients, class Factor>
static FASTROPE_VECTOR void rotate_interleaved(const typename Form::From* x, typename Form::To* y,
                                               Index lookahead, const Coefficients& by,
                                               Factor factor) {
  using Real = typename Form::Real;
  constexpr Order order = Form::template order<2 * N>;
  prefetch_block<2 * N>(x, lookahead);
  const auto uv = load<2 * N, Real, order>(x);
  const auto& [straight, crossed] = by;
  store<2 * N, Real, order>(
      y, times(mul_add(uv, straight, swap_channels<order>(uv) * crossed), factor));
}

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
