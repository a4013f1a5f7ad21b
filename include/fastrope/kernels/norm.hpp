// RMSNorm and scaling: y = x * (weight + weight_offset) * factor / sqrt(mean(x^2) + epsilon).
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
template <int N, class Real, class Source, class Destination, class Register>
static FASTROPE_NOINLINE void add_squares(const HeadGroup<Source, Destination>& shared, Index first,
                                          Register* sums) {
  const HeadGroup<Source, Destination> group = shared;
  for_each_head(group, first, [&](const Source* x, Destination* /*unused*/) FASTROPE_INLINE_LAMBDA {
    prefetch_block<N>(x, group.steps.lookahead);
    const auto own = squares<Register>(InOrder<Real>::template load<N>(x));
    *sums = first == 0 ? own : *sums + own;
    ++sums;
  });
}

/// Leaves head h's sum of squares in lane h of `sums`, counted across its registers.
template <class Real, class Source, class Destination, class Register>
static FASTROPE_INLINE void sum_each_head(const HeadGroup<Source, Destination>& group,
                                          Index channels, Register* sums) {
  for_each_block<2 * widest_block<Real>>(
      channels, [&](auto length, Index first) FASTROPE_INLINE_LAMBDA {
        add_squares<decltype(length)::value, Real>(group, first, sums);
      });
  // Each round halves the lanes of every head, and so packs two registers into one.
  Index count = group.heads;
  for (int width = lanes<Real>; width > 1; width /= 2, count = (count + 1) / 2) {
    for (Index i = 0; i < count; i += 2) {
      const auto halves = unzip(twin(sums[i], sums[smaller(i + 1, count - 1)]));
      sums[i / 2] = halves.low + halves.high;
    }
  }
}

/// The sum of squares of all the sources in `rows`.
template <class Source>
static double sum_of_squares(const Rows& rows, Index channels) {
  using Real = Arithmetic<Source>;
  double total = 0;
  for_each_group<Source, Source>(
      rows, max_staged_heads, [&](auto group, const TokenRow& /*token*/) FASTROPE_INLINE_LAMBDA {
        decltype(splat(Real{})) sums[max_staged_heads];
        sum_each_head<Real>(group, channels, sums);
        for (Index head = 0; head < group.heads; ++head)
          total += static_cast<double>(read<Real>(reinterpret_cast<const Real*>(sums) + head));
      });
  return total;
}

template <class Real, class Source, class Destination>
static FASTROPE_INLINE void norm_factors(const GainJob& job,
                                         const HeadGroup<Source, Destination>& group,
                                         Real* factors) {
  const Index channels = job.channels.end;
  const auto share = splat(1 / static_cast<Real>(channels));
  decltype(splat(Real{})) sums[max_staged_heads];
  sum_each_head<Real>(group, channels, sums);
  for (Index head = 0; head < group.heads; head += lanes<Real>) {
    const auto mean =
        mul_add(sums[head / lanes<Real>], share, splat(static_cast<Real>(job.epsilon)));
    store_lanes<lanes<Real>>(factors + head, over_root(splat(static_cast<Real>(job.factor)), mean));
  }
}

template <int N, class Real, class Source, class Destination>
static FASTROPE_NOINLINE void scale_block(const GainJob& job,
                                          const HeadGroup<Source, Destination>& shared, Index first,
                                          const Real* factors) {
  using Order = InOrder<Real>;
  const HeadGroup<Source, Destination> group = shared;
  const auto offset = splat_block<N>(static_cast<Real>(job.weight_offset));
  const Index weight_step = job.weight_step;
  const float* weights = job.weights + first;
  auto gain = Order::template load<N>(weights) + offset;
  for_each_head(group, first, [&](const Source* x, Destination* y) FASTROPE_INLINE_LAMBDA {
    if (weight_step != 0) {
      gain = Order::template load<N>(weights) + offset;
      weights += weight_step;
    }
    prefetch_block<N>(x, group.steps.lookahead);
    Order::template store<N>(y, Order::template load<N>(x) * (gain * splat_block<N>(*factors++)));
  });
}

template <class Source, class Destination>
static void apply_gain(const GainJob& job, const Rows& rows) {
  using Real = Arithmetic<Source, Destination>;
  for_each_group<Source, Destination>(
      rows, max_staged_heads, [&](auto group, const TokenRow& /*token*/) FASTROPE_INLINE_LAMBDA {
        Real factors[max_staged_heads];
        if (job.normalises) {
          norm_factors(job, group, factors);
        } else {
          for (Index head = 0; head < group.heads; ++head)
            factors[head] = static_cast<Real>(job.factor);
        }
        for_each_block<2 * widest_block<Real>>(
            job.channels.end, [&](auto length, Index first) FASTROPE_INLINE_LAMBDA {
              scale_block<decltype(length)::value>(job, group, first, factors);
            });
      });
}

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
