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

/// From the sum of `pass.count` squares of each head, or if that is 0 from the scale alone.
template <class From, class Real>
static FASTROPE_KERNEL void find_factors(const Pass& pass, const Slice& slice,
                                         const std::byte* source, std::byte* destination) {
  using Register = decltype(splat(Real{}));
  const Index channels = pass.count;
  const Index heads = slice.tokens * slice.heads;
  const Index lookahead = slice.lookahead;
  auto* const factors = static_cast<Real*>(slice.factors);
  const auto scale = splat(static_cast<Real>(slice.scale));
  if (channels == 0) {
    for (Index head = 0; head < heads; head += lanes<Real>)
      store_lanes<lanes<Real>>(factors + head, scale);
    return;
  }
  for_each_head<From, std::byte>(
      pass, slice, source, destination,
      [&](const From* x, std::byte* /*unused*/, Index head) FASTROPE_LAMBDA {
        Register sum = splat(Real{});
        for_each_block<4 * lanes<Real>, 8>(channels, [&](auto width, Index first) FASTROPE_LAMBDA {
          constexpr int n = decltype(width)::value;
          // The rotation prefetches too. Memory would idle during whichever pass did not.
          if constexpr (n == 4 * lanes<Real>) prefetch_block<n>(x + first, lookahead);
          sum = sum + squares<Register>(load<n, Real>(x + first));
        });
        const Real total = sum_of_lanes(sum);
        std::memcpy(factors + head, &total, sizeof total);
      });
  if (slice.only_measures) return;
  const auto share = splat(1 / static_cast<Real>(channels));
  const auto epsilon = splat(static_cast<Real>(slice.epsilon));
  store_lanes<lanes<Real>>(factors + heads, share);  // Leftovers in those lanes could be slow.
  for (Index head = 0; head < heads; head += lanes<Real>) {
    const auto mean = mul_add(load_lanes<lanes<Real>>(factors + head), share, epsilon);
    store_lanes<lanes<Real>>(factors + head, over_root(scale, mean));
  }
}

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
