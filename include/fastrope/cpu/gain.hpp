// What a kernel multiplies by on its way: a weight for each channel and a factor for each head.
// Without a norm or a scale both are `One`, which compiles to nothing.
#ifdef FASTROPE_TARGET

namespace fastrope::detail::FASTROPE_TARGET {

struct One {};

template <class Block>
static FASTROPE_VECTOR Block operator*(Block x, One /*one*/) {
  return x;
}

template <Order>
static FASTROPE_VECTOR One swap_channels(One one) {
  return one;
}

template <class Real>
struct Gains {
  const float* weights;
  Real weight_offset;
  const Real* factors;
};

/// From the slice's n-th head on, which is in this token.
template <class Form>
static FASTROPE_VECTOR auto gain_of(const Pass& pass, const Slice& slice, Index token, Index n) {
  using Real = typename Form::Real;
  if constexpr (Form::has_gain) {
    return Gains<Real>{slice.weights + pass.channel + token * slice.weight_step,
                       static_cast<Real>(slice.weight_offset),
                       static_cast<const Real*>(slice.factors) + n};
  } else {
    return One{};
  }
}

template <int N, class Real, Order InOrder>
static FASTROPE_VECTOR auto load_weights(const Gains<Real>& gain, Index channel) {
  return load<N, Real, InOrder>(gain.weights + channel) + splat_block<N>(gain.weight_offset);
}

template <int, class, Order>
static FASTROPE_VECTOR One load_weights(One one, Index /*channel*/) {
  return one;
}

template <int N, class Real>
static FASTROPE_VECTOR auto factor_of(const Gains<Real>& gain, Index head) {
  return splat_block<N>(read<Real>(gain.factors + head));
}

template <int>
static FASTROPE_VECTOR One factor_of(One one, Index /*head*/) {
  return one;
}

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
