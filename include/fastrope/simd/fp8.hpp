// Loads and stores of E4M3, in integer arithmetic that every instruction set has.
#ifdef FASTROPE_TARGET

namespace fastrope::detail::FASTROPE_TARGET {

/// The top bit is set where x > limit. Both are under 2^31.
static FASTROPE_VECTOR U32 exceeds(U32 x, std::uint32_t limit) {
  return x + splat(0x7FFFFFFF - limit);
}

template <int N>
static FASTROPE_VECTOR F32 load_lanes(const fp8* p) {
  const U32 byte = load_lanes<N>(reinterpret_cast<const std::int8_t*>(p));
  const U32 size = byte & splat(0x7FU);
  const F32 normal = from_bits(shift_left<20>(size) + splat((127U - 7) << 23));
  const F32 finite = select(exceeds(size, 7), normal, to_f32(size) * splat(0x1p-9F));
  return negate_if(byte, select(exceeds(size, 0x7E), from_bits(splat(0x7FC00000U)), finite));
}

template <int N>
static FASTROPE_VECTOR void store_lanes(fp8* p, F32 x) {
  constexpr std::uint32_t largest = 0x43E00000;          // 448
  constexpr std::uint32_t smallest_normal = 121U << 23;  // 2^-6
  const U32 size = bits_of(x) & splat(~float_sign);
  const U32 saturated = min_size(size, splat(largest));
  const U32 binade = max_size(saturated & splat(float_infinity), splat(smallest_normal));
  const F32 eighths_per_unit = from_bits(splat(257U << 23) - binade);
  const U32 finite = nearest_integer(from_bits(saturated) * eighths_per_unit) +
                     shift_right<20>(binade - splat(smallest_normal));
  const F32 code =
      select(exceeds(size, float_infinity), from_bits(splat(0x7FU)), from_bits(finite));
  store_lanes<N>(reinterpret_cast<std::int8_t*>(p),
                 bits_of(code) + (shift_right<24>(bits_of(x)) & splat(0x80U)));
}

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
