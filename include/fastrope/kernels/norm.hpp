// RMSNorm's pass over the data, which yields one factor for each head.
#ifdef FASTROPE_TARGET

namespace fastrope::detail::FASTROPE_TARGET {

/// The squares of a block's registers, added lane by lane in a tree.
template <class Register, class Block>
static FASTROPE_INLINE Register squares(Block x) {
  if constexpr (std::is_same_v<Block, Register>) {
    return x * x;
  } else if constexpr (std::is_same_v<Block, Twin<Register>>) {
    return mul_add(x.low, x.low, x.high * x.high);
  } else {
    return squares<Register>(x.low) + squares<Register>(x.high);
  }
}

/// Adds the squares of N channels to each head's register in `sums`.
template <int N, class Real, class Source, class Register>
static FASTROPE_NOINLINE void add_squares(const Rows& rows, Index first, Register* sums) {
  for_each_token<Source, std::byte>(rows, [&](auto group, Index /*token*/) FASTROPE_INLINE_LAMBDA {
    for_each_head(
        group, 0,
        [&](const Source* x, std::byte* /*unused*/, Index /*head*/) FASTROPE_INLINE_LAMBDA {
          const auto own = squares<Register>(InOrder<Real>::template load<N>(x + first));
          *sums = first == 0 ? own : *sums + own;
          ++sums;
        });
  });
}

/// Leaves the n-th head's sum of squares in lane n of `sums`, counted across its registers.
template <class Real, class Source, class Register>
static FASTROPE_INLINE void sum_each_head(const Rows& rows, Index channels, Register* sums) {
  for_each_block<8 * lanes<Real>>(channels, [&](auto length, Index first) FASTROPE_INLINE_LAMBDA {
    add_squares<decltype(length)::value, Real, Source>(rows, first, sums);
  });
  // Each round halves the lanes of every head, and so packs two registers into one.
  Index count = rows.tokens * rows.heads;
  for (int width = lanes<Real>; width > 1; width /= 2, count = (count + 1) / 2) {
    for (Index i = 0; i < count; i += 2) {
      const auto halves = unzip(twin(sums[i], sums[smaller(i + 1, count - 1)]));
      sums[i / 2] = halves.low + halves.high;
    }
  }
}

/// Of all the source heads of the first token.
template <class Source, class Real>
static double sum_of_squares(const Rows& rows, Index channels) {
  double total = 0;
  for (Index first = 0; first < rows.heads; first += max_staged_heads) {
    const Rows some = rows.slice({0, 1}, {first, smaller(first + max_staged_heads, rows.heads)});
    decltype(splat(Real{})) sums[max_staged_heads];
    sum_each_head<Real, Source>(some, channels, sums);
    for (Index head = 0; head < some.heads; ++head)
      total += static_cast<double>(read<Real>(reinterpret_cast<const Real*>(sums) + head));
  }
  return total;
}

template <class Source, class Real>
static void compute_factors(const FactorJob& job, const Rows& rows, void* factors) {
  const auto scale = splat(static_cast<Real>(job.scale));
  const auto share = splat(1 / static_cast<Real>(job.channels));
  const auto epsilon = splat(static_cast<Real>(job.epsilon));
  decltype(splat(Real{})) sums[max_staged_heads];
  const bool normalises = job.normalises;
  if (normalises) sum_each_head<Real, Source>(rows, job.channels, sums);
  for (Index head = 0, count = rows.tokens * rows.heads; head < count; head += lanes<Real>) {
    store_lanes<lanes<Real>>(
        static_cast<Real*>(factors) + head,
        normalises ? over_root(scale, mul_add(sums[head / lanes<Real>], share, epsilon)) : scale);
  }
}

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
