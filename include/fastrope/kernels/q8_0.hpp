// ggml's q8_0, to and from floats. The results are those of its reference quantiser.
#ifdef FASTROPE_TARGET

namespace fastrope::detail::FASTROPE_TARGET {

/// Calls `visit(source, destination)` on each run of 32 in `channels`. One side is q8_0.
template <class Source, class Destination, class Visit>
static FASTROPE_INLINE void for_each_q8_block(const Rows& rows, Range channels,
                                              const Visit& visit) {
  for_each_token<Source, Destination>(rows, [&](auto group,
                                                Index /*token*/) FASTROPE_INLINE_LAMBDA {
    for_each_head(
        group, 0, [&](const Source* x, Destination* y, Index /*head*/) FASTROPE_INLINE_LAMBDA {
          for (Index channel = channels.begin; channel < channels.end; channel += q8_0::channels) {
            visit(x + channel / Element<Source>::channels,
                  y + channel / Element<Destination>::channels);
          }
        });
  });
}

template <class Real>
static void dequantise(const Rows& rows, Range channels, const Gains* /*none*/) {
  for_each_q8_block<q8_0, Real>(
      rows, channels, [&](const q8_0* block, Real* y) FASTROPE_INLINE_LAMBDA {
        prefetch_block<1>(block, rows.lookahead);
        const F32 scale = splat(first_lane(load_lanes<1>(&block->scale)));
        for (int i = 0; i < q8_0::channels; i += lanes<Real>) {
          const F32 values = to_f32(load_lanes<lanes<Real>>(block->values + i)) * scale;
          if constexpr (std::is_same_v<Real, double>) {
            store_lanes<lanes<Real>>(y + i, to_f64(values));
          } else {
            store_lanes<lanes<Real>>(y + i, values);
          }
        }
      });
}

template <class Real>
static FASTROPE_INLINE F32 load_as_floats(const Real* x) {
  if constexpr (std::is_same_v<Real, double>) {
    return to_f32(load_lanes<lanes<Real>>(x));
  } else {
    return load_lanes<lanes<Real>>(x);
  }
}

/// Rounds ties away from zero, and NaN to 127. Just under a half, since 0.49999997 + 0.5 is 1.
static FASTROPE_INLINE U32 round_to_int8(F32 x) {
  const F32 size = from_bits(min_unsigned(bits_of(x) & splat(~float_sign), bits_of(splat(127.0F))));
  return to_integer(negate_if(bits_of(x), size + splat(0.49999997F)));
}

template <class Real>
static void quantise(const Rows& rows, Range channels, const Gains* /*none*/) {
  for_each_q8_block<Real, q8_0>(
      rows, channels, [&](const Real* x, q8_0* block) FASTROPE_INLINE_LAMBDA {
        // Sizes compare as integers do, and a NaN wins: it spoils its block instead of vanishing.
        U32 largest = splat(0U);
        for (int i = 0; i < q8_0::channels; i += lanes<Real>) {
          largest = max_unsigned(largest, bits_of(load_as_floats(x + i)) & splat(~float_sign));
        }
        const float scale = bit_cast<float>(max_of_lanes(largest)) / 127;
        const F32 inverse = splat(scale >= 0x1p-126F ? 1 / scale : 0.0F);
        store_lanes<1>(&block->scale, splat(scale));
        for (int i = 0; i < q8_0::channels; i += lanes<Real>) {
          store_lanes<lanes<Real>>(block->values + i,
                                   round_to_int8(load_as_floats(x + i) * inverse));
        }
      });
}

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
