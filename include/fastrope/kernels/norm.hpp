// RMSNorm and scaling: y = x * (weight + weight_offset) * factor / sqrt(mean(x^2) + epsilon).
#ifdef FASTROPE_TARGET

namespace fastrope::detail::FASTROPE_TARGET {

/// Adds the squares of a block's registers to `sum`, lane by lane.
template <class Register>
static FASTROPE_INLINE Register add_squares(Register x, Register sum) {
  return mul_add(x, x, sum);
}

template <class Half, class Register>
static FASTROPE_INLINE Register add_squares(Twin<Half> x, Register sum) {
  return add_squares(x.high, add_squares(x.low, sum));
}

template <class Real, class Source>
static FASTROPE_INLINE Real squares_of_head(const Source* head, Index channels, Index lookahead) {
  auto sum = splat(Real{0});
  for_each_block<2 * widest_block<Real>>(
      channels, [&](auto length, Index first) FASTROPE_INLINE_LAMBDA {
        constexpr int n = decltype(length)::value;
        prefetch_block<n>(head + first, lookahead);
        sum = add_squares(InOrder<Real>::template load<n>(head + first), sum);
      });
  return sum_of_lanes(sum);
}

/// The sum of squares of all the sources in `rows`.
template <class Source>
static double sum_of_squares(const Rows& rows, Index channels) {
  double sum = 0;
  for_each_group<Source, Source>(
      rows, rows.heads, [&](auto group, const TokenRow& /*token*/) FASTROPE_INLINE_LAMBDA {
        for_each_head(group, 0, [&](const Source* x, Source* /*unused*/) FASTROPE_INLINE_LAMBDA {
          sum += static_cast<double>(
              squares_of_head<Arithmetic<Source>>(x, channels, group.steps.lookahead));
        });
      });
  return sum;
}

static FASTROPE_INLINE float root(float x) { return sqrtf(x); }
static FASTROPE_INLINE double root(double x) { return sqrt(x); }

/// Each head's factor. A pass of its own, so that the heads' long chains of latency overlap.
template <class Real, class Source, class Destination>
static FASTROPE_NOINLINE void norm_factors(const GainJob& job, HeadGroup<Source, Destination> group,
                                           Real* factors) {
  const Index channels = job.channels.end;
  const Real share = 1 / static_cast<Real>(channels);
  const auto epsilon = static_cast<Real>(job.epsilon);
  const auto factor = static_cast<Real>(job.factor);
  for_each_head(group, 0, [&](const Source* x, Destination* /*unused*/) FASTROPE_INLINE_LAMBDA {
    *factors++ =
        factor / root(squares_of_head<Real>(x, channels, group.steps.lookahead) * share + epsilon);
  });
}

template <class Source, class Destination>
static void apply_gain(const GainJob& job, const Rows& rows) {
  using Real = Arithmetic<Source, Destination>;
  using Order = InOrder<Real>;
  for_each_group<Source, Destination>(
      rows, max_staged_heads, [&](auto group, const TokenRow& /*token*/) FASTROPE_INLINE_LAMBDA {
        Real factors[max_staged_heads];
        if (job.normalises) {
          norm_factors(job, group, factors);
        } else {
          for (Index head = 0; head < group.heads; ++head)
            factors[head] = static_cast<Real>(job.factor);
        }
        const auto offset = static_cast<Real>(job.weight_offset);
        const Index weight_step = job.weight_step;
        for_each_block<2 * widest_block<Real>>(
            job.channels.end, [&](auto length, Index first) FASTROPE_INLINE_LAMBDA {
              constexpr int n = decltype(length)::value;
              const float* const weights = job.weights + first;
              Index head = 0;
              for_each_head(
                  group, first, [&](const Source* x, Destination* y) FASTROPE_INLINE_LAMBDA {
                    prefetch_block<n>(x, group.steps.lookahead);
                    const auto gain = mul_add(Order::template load<n>(weights + head * weight_step),
                                              splat_block<n>(factors[head]),
                                              splat_block<n>(offset * factors[head]));
                    Order::template store<n>(y, Order::template load<n>(x) * gain);
                    ++head;
                  });
            });
      });
}

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
