// RMSNorm's pass over the data, which yields one factor for each head.
#ifdef FASTROPE_TARGET

namespace fastrope::detail::FASTROPE_TARGET {

/// The squares of a block's registers, added lane by lane in a tree.
template <class Register, class Block>
static FASTROPE_VECTOR Register squares(Block x) {
  if constexpr (std::is_same_v<Block, Register>) {
    return x * x;
  } else if constexpr (std::is_same_v<Block, Twin<Register>>) {
    return mul_add(x.low, x.low, x.high * x.high);
  } else {
    return squares<Register>(x.low) + squares<Register>(x.high);
  }
}

/// Leaves each head's sum of squares in the slice's factors.
template <class From, class Real>
static void sum_squares(const Pass& pass, const Slice& slice, const std::byte* source,
                        std::byte* destination) {
  using Register = decltype(splat(Real{}));
  const Index channels = pass.count;
  auto* const sums = static_cast<Real*>(slice.factors);
  for_each_head<From, std::byte>(
      pass, slice, source, destination,
      [&](const From* x, std::byte* /*unused*/, Index head) FASTROPE_LAMBDA {
        Register sum = splat(Real{});
        for_each_block<4 * lanes<Real>, 4>(channels, [&](auto width, Index first) FASTROPE_LAMBDA {
          sum = sum + squares<Register>(load<decltype(width)::value, Real>(x + first));
        });
        const Real total = sum_of_lanes(sum);
        std::memcpy(sums + head, &total, sizeof total);
      });
}

/// From the sums of `pass.count` squares, or if that is 0 from the scale alone.
template <class Real>
static void find_factors(const Pass& pass, const Slice& slice, const std::byte* /*source*/,
                         std::byte* /*destination*/) {
  const auto scale = splat(static_cast<Real>(slice.scale));
  const auto share = splat(1 / static_cast<Real>(larger(pass.count, 1)));
  const auto epsilon = splat(static_cast<Real>(slice.epsilon));
  const Index heads = slice.tokens * slice.heads;
  auto* const factors = static_cast<Real*>(slice.factors);
  // Whatever was left in the lanes past the last head could be slow to work on.
  if (pass.count > 0) store_lanes<lanes<Real>>(factors + heads, share);
  for (Index head = 0; head < heads; head += lanes<Real>) {
    store_lanes<lanes<Real>>(
        factors + head,
        pass.count == 0
            ? scale
            : over_root(scale, mul_add(load_lanes<lanes<Real>>(factors + head), share, epsilon)));
  }
}

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
