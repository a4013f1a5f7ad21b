// ggml's q8_0, to and from the buffer. The results are those of its reference quantiser.
#ifdef FASTROPE_TARGET

namespace fastrope::detail::FASTROPE_TARGET {

template <class Real>
static void dequantise(const Pass& pass, const Slice& slice, const std::byte* source,
                       std::byte* destination) {
  const Index channels = pass.count;
  for_each_head<q8_0, Real>(
      pass, slice, source, destination,
      [&](const q8_0* block, Real* y, Index /*n*/) FASTROPE_LAMBDA {
        for (const Real* const end = y + channels; y != end; ++block, y += q8_0::channels) {
          prefetch_block<1>(block, slice.lookahead);
          const F32 scale = splat(first_lane(load_lanes<1>(&block->scale)));
          for (int i = 0; i < q8_0::channels; i += lanes<Real>) {
            const F32 values = to_f32(load_lanes<lanes<Real>>(block->values + i)) * scale;
            store_lanes<lanes<Real>>(y + i, widened<Real>(values));
          }
        }
      });
}

template <class Real>
static FASTROPE_VECTOR F32 load_as_floats(const Real* x) {
  if constexpr (std::is_same_v<Real, double>) {
    return to_f32(load_lanes<lanes<Real>>(x));
  } else {
    return load_lanes<lanes<Real>>(x);
  }
}

/// From twice the value, whose whole part settles it in any rounding mode. Ties go away from zero,
/// and NaN to 127.
static FASTROPE_VECTOR U32 round_to_int8(F32 twice) {
  const U32 size = min_size(bits_of(twice) & splat(~float_sign), bits_of(splat(254.0F)));
  const U32 rounded = shift_right<1>(to_integer(from_bits(size)) + splat(1U));
  return bits_of(select(bits_of(twice), from_bits(splat(0U) - rounded), from_bits(rounded)));
}

template <class Real>
static void quantise(const Pass& pass, const Slice& slice, const std::byte* source,
                     std::byte* destination) {
  const Index channels = pass.count;
  for_each_head<Real, q8_0>(
      pass, slice, source, destination,
      [&](const Real* x, q8_0* block, Index /*n*/) FASTROPE_LAMBDA {
        for (const Real* const end = x + channels; x != end; ++block, x += q8_0::channels) {
          // Sizes compare as integers do, and a NaN wins: it spoils its block instead of vanishing.
          U32 largest = splat(0U);
          for (int i = 0; i < q8_0::channels; i += lanes<Real>)
            largest = max_size(largest, bits_of(load_as_floats(x + i)) & splat(~float_sign));
          const float scale = bit_cast<float>(max_of_lanes(largest)) / 127;
          const F32 inverse = splat(scale >= 0x1p-126F ? 2 / scale : 0.0F);
          store_lanes<1>(&block->scale, splat(scale));
          for (int i = 0; i < q8_0::channels; i += lanes<Real>) {
            store_lanes<lanes<Real>>(block->values + i,
                                     round_to_int8(load_as_floats(x + i) * inverse));
          }
        }
      });
}

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
