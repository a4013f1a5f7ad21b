// The vector layer for little-endian 64-bit Arm. Contracts: portable.hpp.
#ifdef FASTROPE_TARGET

namespace fastrope::detail::neon {

struct F32 {
  float32x4_t raw;
};
struct F64 {
  float64x2_t raw;
};
struct U32 {
  uint32x4_t raw;
};

template <class Real>
constexpr int lanes = 16 / sizeof(Real);

constexpr bool converts_cheaply = true;

template <class T>
constexpr bool splits_even_odd = std::is_same_v<T, bf16>;

template <int Bytes, class Raw>
static FASTROPE_VECTOR Raw load_bytes(const void* p) {
  Raw raw{};
  std::memcpy(&raw, p, Bytes);
  return raw;
}

template <int Bytes, class Raw>
static FASTROPE_VECTOR void store_bytes(void* p, Raw raw) {
  std::memcpy(p, &raw, Bytes);
}

/// As avx2::round_to_bf16.
static FASTROPE_VECTOR uint16x8_t round_to_bf16(uint16x8_t even, uint16x8_t odd) {
  const uint16x8_t one = vdupq_n_u16(1);
  const uint16x8_t kept = vtrn2q_u16(even, odd);
  const uint16x8_t untied = vorrq_u16(vtrn1q_u16(even, odd), vandq_u16(kept, one));
  const uint16x8_t carry = vandq_u16(vcgtq_u16(untied, vdupq_n_u16(0x8000)), one);
  return vreinterpretq_u16_s16(
      vmaxq_s16(vreinterpretq_s16_u16(kept), vreinterpretq_s16_u16(vqaddq_u16(kept, carry))));
}

template <int N>
static FASTROPE_VECTOR F32 load_lanes(const float* p) {
  return F32{load_bytes<4 * N, float32x4_t>(p)};
}
template <int N>
static FASTROPE_VECTOR F64 load_lanes(const double* p) {
  return F64{load_bytes<8 * N, float64x2_t>(p)};
}
template <int N>
static FASTROPE_VECTOR U32 load_lanes(const std::uint32_t* p) {
  return U32{load_bytes<4 * N, uint32x4_t>(p)};
}
template <int N>
static FASTROPE_VECTOR F32 load_lanes(const f16* p) {
  return F32{vcvt_f32_f16(vreinterpret_f16_u16(load_bytes<2 * N, uint16x4_t>(p)))};
}
template <int N>
static FASTROPE_VECTOR F32 load_lanes(const bf16* p) {
  const auto bits = load_bytes<2 * N, uint16x4_t>(p);
  return F32{vreinterpretq_f32_u32(vshll_n_u16(bits, 16))};
}

template <int N>
static FASTROPE_VECTOR void store_lanes(float* p, F32 x) {
  store_bytes<4 * N>(p, x.raw);
}
template <int N>
static FASTROPE_VECTOR void store_lanes(double* p, F64 x) {
  store_bytes<8 * N>(p, x.raw);
}
template <int N>
static FASTROPE_VECTOR void store_lanes(f16* p, F32 x) {
  store_bytes<2 * N>(p, vreinterpret_u16_f16(vcvt_f16_f32(x.raw)));
}
template <int N>
static FASTROPE_VECTOR void store_lanes(bf16* p, F32 x) {
  const uint32x4_t bits = vreinterpretq_u32_f32(x.raw);
  const uint32x4_t bias =
      vaddq_u32(vandq_u32(vshrq_n_u32(bits, 16), vdupq_n_u32(1)), vdupq_n_u32(0x7FFF));
  const uint32x4_t is_nan = vcgtq_u32(vshlq_n_u32(bits, 1), vdupq_n_u32(float_infinity << 1));
  const uint32x4_t rounded =
      vbslq_u32(is_nan, vorrq_u32(bits, vdupq_n_u32(0x400000)), vaddq_u32(bits, bias));
  store_bytes<2 * N>(p, vshrn_n_u32(rounded, 16));
}

template <int N>
static FASTROPE_VECTOR U32 load_lanes(const std::int8_t* p) {
  return U32{vreinterpretq_u32_s32(vmovl_s16(vget_low_s16(vmovl_s8(load_bytes<N, int8x8_t>(p)))))};
}
template <int N>
static FASTROPE_VECTOR void store_lanes(std::int8_t* p, U32 x) {
  store_bytes<N>(p, vmovn_u16(vcombine_u16(vmovn_u32(x.raw), vdup_n_u16(0))));
}

static FASTROPE_VECTOR F32 splat(float x) { return {vdupq_n_f32(x)}; }
static FASTROPE_VECTOR F64 splat(double x) { return {vdupq_n_f64(x)}; }
static FASTROPE_VECTOR U32 splat(std::uint32_t x) { return {vdupq_n_u32(x)}; }

static FASTROPE_VECTOR int64x2_t sign_extend(U32 x) {
  return vmovl_s32(vget_low_s32(vreinterpretq_s32_u32(x.raw)));
}

static FASTROPE_VECTOR F32 to_f32(U32 x) { return {vcvtq_f32_s32(vreinterpretq_s32_u32(x.raw))}; }
static FASTROPE_VECTOR F64 to_f64(U32 x) { return {vcvtq_f64_s64(sign_extend(x))}; }
static FASTROPE_VECTOR F32 to_f32(F64 x) {
  return {vcombine_f32(vcvt_f32_f64(x.raw), vdup_n_f32(0))};
}
static FASTROPE_VECTOR F64 to_f64(F32 x) { return {vcvt_f64_f32(vget_low_f32(x.raw))}; }

static FASTROPE_VECTOR U32 to_integer(F32 x) {
  return {vreinterpretq_u32_s32(vcvtq_s32_f32(x.raw))};
}

static FASTROPE_VECTOR U32 nearest_integer(F32 x) { return {vcvtnq_u32_f32(x.raw)}; }
static FASTROPE_VECTOR F64 round_to_odd(F64 x) {
  const uint64x2_t bits = vreinterpretq_u64_f64(x.raw);
  const uint64x2_t folded = vdupq_n_u64(folded_bits);
  const uint64x2_t sticky = vaddq_u64(vandq_u64(bits, folded), folded);
  return {vreinterpretq_f64_u64(vbicq_u64(vorrq_u64(bits, sticky), folded))};
}

static FASTROPE_VECTOR U32 bits_of(F32 x) { return {vreinterpretq_u32_f32(x.raw)}; }
static FASTROPE_VECTOR F32 from_bits(U32 x) { return {vreinterpretq_f32_u32(x.raw)}; }

static FASTROPE_VECTOR U32 operator+(U32 a, U32 b) { return {vaddq_u32(a.raw, b.raw)}; }
static FASTROPE_VECTOR U32 operator-(U32 a, U32 b) { return {vsubq_u32(a.raw, b.raw)}; }
template <int Bits>
static FASTROPE_VECTOR U32 shift_left(U32 x) {
  return U32{vshlq_n_u32(x.raw, Bits)};
}
template <int Bits>
static FASTROPE_VECTOR U32 shift_right(U32 x) {
  return U32{vshrq_n_u32(x.raw, Bits)};
}

static FASTROPE_VECTOR U32 operator&(U32 a, U32 b) { return {vandq_u32(a.raw, b.raw)}; }
static FASTROPE_VECTOR U32 min_size(U32 a, U32 b) { return {vminq_u32(a.raw, b.raw)}; }
static FASTROPE_VECTOR U32 max_size(U32 a, U32 b) { return {vmaxq_u32(a.raw, b.raw)}; }

static FASTROPE_VECTOR U32 mul_low(U32 x, std::uint32_t factor) {
  return {vmulq_n_u32(x.raw, factor)};
}
static FASTROPE_VECTOR U32 mul_high(U32 x, std::uint32_t factor) {
  return {vuzp2q_u32(vreinterpretq_u32_u64(vmull_n_u32(vget_low_u32(x.raw), factor)),
                     vreinterpretq_u32_u64(vmull_high_n_u32(x.raw, factor)))};
}

static FASTROPE_VECTOR F32 operator-(F32 x) { return {vnegq_f32(x.raw)}; }
static FASTROPE_VECTOR F64 operator-(F64 x) { return {vnegq_f64(x.raw)}; }
static FASTROPE_VECTOR F32 operator*(F32 a, F32 b) { return {vmulq_f32(a.raw, b.raw)}; }
static FASTROPE_VECTOR F64 operator*(F64 a, F64 b) { return {vmulq_f64(a.raw, b.raw)}; }
static FASTROPE_VECTOR F32 operator+(F32 a, F32 b) { return {vaddq_f32(a.raw, b.raw)}; }
static FASTROPE_VECTOR F64 operator+(F64 a, F64 b) { return {vaddq_f64(a.raw, b.raw)}; }
static FASTROPE_VECTOR F32 mul_add(F32 a, F32 b, F32 c) { return {vfmaq_f32(c.raw, a.raw, b.raw)}; }
static FASTROPE_VECTOR F64 mul_add(F64 a, F64 b, F64 c) { return {vfmaq_f64(c.raw, a.raw, b.raw)}; }

static FASTROPE_VECTOR F32 over_root(F32 a, F32 b) { return {vdivq_f32(a.raw, vsqrtq_f32(b.raw))}; }
static FASTROPE_VECTOR F64 over_root(F64 a, F64 b) { return {vdivq_f64(a.raw, vsqrtq_f64(b.raw))}; }

static FASTROPE_VECTOR float sum_of_lanes(F32 x) { return vaddvq_f32(x.raw); }
static FASTROPE_VECTOR double sum_of_lanes(F64 x) { return vaddvq_f64(x.raw); }
static FASTROPE_VECTOR float first_lane(F32 x) { return vgetq_lane_f32(x.raw, 0); }
static FASTROPE_VECTOR std::uint32_t max_of_lanes(U32 x) { return vmaxvq_u32(x.raw); }

static FASTROPE_VECTOR F32 select(U32 flags, F32 set, F32 clear) {
  return {vbslq_f32(vcltzq_s32(vreinterpretq_s32_u32(flags.raw)), set.raw, clear.raw)};
}
static FASTROPE_VECTOR F64 select(U32 flags, F64 set, F64 clear) {
  return {vbslq_f64(vcltzq_s64(sign_extend(flags)), set.raw, clear.raw)};
}

static FASTROPE_VECTOR F32 negate_if(U32 flags, F32 x) {
  return {vreinterpretq_f32_u32(
      veorq_u32(vreinterpretq_u32_f32(x.raw), vandq_u32(flags.raw, vdupq_n_u32(float_sign))))};
}
static FASTROPE_VECTOR F64 negate_if(U32 flags, F64 x) { return select(flags, -x, x); }

static FASTROPE_VECTOR Twin<F32> zip(F32 a, F32 b) {
  return {{vzip1q_f32(a.raw, b.raw)}, {vzip2q_f32(a.raw, b.raw)}};
}
static FASTROPE_VECTOR Twin<F64> zip(F64 a, F64 b) {
  return {{vzip1q_f64(a.raw, b.raw)}, {vzip2q_f64(a.raw, b.raw)}};
}

static FASTROPE_VECTOR F32 swap_neighbours(F32 x) { return {vrev64q_f32(x.raw)}; }
static FASTROPE_VECTOR F64 swap_neighbours(F64 x) { return {vextq_f64(x.raw, x.raw, 1)}; }

static FASTROPE_VECTOR Twin<F32> unzip(Twin<F32> x) {
  return {{vuzp1q_f32(x.low.raw, x.high.raw)}, {vuzp2q_f32(x.low.raw, x.high.raw)}};
}

static FASTROPE_VECTOR Twin<F64> unzip(Twin<F64> x) {
  return {{vuzp1q_f64(x.low.raw, x.high.raw)}, {vuzp2q_f64(x.low.raw, x.high.raw)}};
}

static FASTROPE_VECTOR Twin<F32> load_even_odd(const bf16* p) {
  const auto both = load_bytes<16, uint32x4_t>(p);
  return {{vreinterpretq_f32_u32(vshlq_n_u32(both, 16))},
          {vreinterpretq_f32_u32(vandq_u32(both, vdupq_n_u32(0xFFFF0000)))}};
}

static FASTROPE_VECTOR void store_even_odd(bf16* p, Twin<F32> x) {
  store_bytes<16>(
      p, round_to_bf16(vreinterpretq_u16_f32(x.low.raw), vreinterpretq_u16_f32(x.high.raw)));
}

template <int N>
static FASTROPE_VECTOR void store_apart(bf16* p, F32 x, bf16* q, F32 y) {
  const uint16x8_t both = round_to_bf16(vreinterpretq_u16_f32(x.raw), vreinterpretq_u16_f32(y.raw));
  store_bytes<2 * N>(p, vuzp1q_u16(both, both));
  store_bytes<2 * N>(q, vuzp2q_u16(both, both));
}

// Left to the hardware: no distance has been measured on Arm.
using portable::prefetch;

}  // namespace fastrope::detail::neon

#endif
