// ggml's q8_0, to and from the buffer. The results are those of its reference quantiser.
#ifdef FASTROPE_TARGET

namespace fastrope::detail::FASTROPE_TARGET {

static FASTROPE_VECTOR F32 block_scale(const q8_0* block) {
  return splat(first_lane(load_lanes<1>(&block->scale)));
}

template <class Real>
static FASTROPE_KERNEL void dequantise(const Pass& pass, const Slice& slice,
                                       const std::byte* source, std::byte* destination) {
  const Index channels = pass.count;
  for_each_head<q8_0, Real>(
      pass, slice, source, destination,
      [&](const q8_0* block, Real* y, Index /*n*/) FASTROPE_LAMBDA {
        for (const Real* const end = y + channels; y != end; ++block, y += q8_0::channels) {
          prefetch_block<1>(block, slice.lookahead);
          const F32 scale = block_scale(block);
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

/// In the lowest byte, from twice the value, whose whole part settles it in any rounding mode. Ties
/// go away from zero.
static FASTROPE_VECTOR U32 round_to_int8(F32 twice) {
  const U32 halves = to_integer(twice);
  return shift_right<1>(halves + splat(1U) - shift_right<31>(halves));
}

template <class Real>
static FASTROPE_KERNEL void quantise(const Pass& pass, const Slice& slice, const std::byte* source,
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
          const std::uint32_t most = max_of_lanes(largest);
          const float scale = bit_cast<float>(most) / 127;
          const F32 inverse = splat(scale >= 0x1p-126F ? 2 / scale : 0.0F);
          store_lanes<1>(&block->scale, splat(scale));
          if (most >= float_infinity) {
            std::memset(block->values, 0, q8_0::channels);
            continue;
          }
          for (int i = 0; i < q8_0::channels; i += lanes<Real>) {
            store_lanes<lanes<Real>>(block->values + i,
                                     round_to_int8(load_as_floats(x + i) * inverse));
          }
        }
      });
}

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
