// What a kernel multiplies by on its way: a weight for each channel and a factor for each head.
// Without a norm or a scale both are `One`, which compiles to nothing.
#ifdef FASTROPE_TARGET

namespace fastrope::detail::FASTROPE_TARGET {

struct One {};

template <class Block>
static FASTROPE_INLINE Block operator*(Block x, One /*one*/) {
  return x;
}

struct NoGain {
  static FASTROPE_INLINE NoGain of(const Gains* /*gains*/, Index /*token*/, Index /*heads*/,
                                   Index /*first*/) {
    return {};
  }

  template <class Order, int N, bool Swapped = false>
  static FASTROPE_INLINE One weights(Index /*channel*/) {
    return {};
  }
  template <int N>
  static FASTROPE_INLINE One factor(Index /*head*/) {
    return {};
  }
};

template <class Real>
struct WithGain {
  const float* channel_weights;
  Real weight_offset;
  const Real* factors;

  /// For a group that starts at head `first` of a token's `heads`.
  static FASTROPE_INLINE WithGain of(const Gains* gains, Index token, Index heads, Index first) {
    return {gains->weights + token * gains->weight_step, static_cast<Real>(gains->weight_offset),
            static_cast<const Real*>(gains->factors) + token * heads + first};
  }

  /// Of N channels; if `Swapped`, of their neighbours.
  template <class Order, int N, bool Swapped = false>
  FASTROPE_INLINE auto weights(Index channel) const {
    const auto block =
        Order::template load<N>(channel_weights + channel) + splat_block<N>(weight_offset);
    if constexpr (Swapped) {
      return Order::swap(block);
    } else {
      return block;
    }
  }

  template <int N>
  FASTROPE_INLINE auto factor(Index head) const {
    return splat_block<N>(read<Real>(factors + head));
  }
};

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
