// The vector layer for AVX2, FMA and F16C. Contracts: portable.hpp.
#ifdef FASTROPE_TARGET

namespace fastrope::detail::avx2 {

struct F32 {
  __m256 raw;
};
struct F64 {
  __m256d raw;
};
struct U32 {
  __m256i raw;
};

template <class Real>
constexpr int lanes = 32 / sizeof(Real);

constexpr bool converts_cheaply = true;

template <class T>
constexpr bool splits_even_odd = std::is_same_v<T, bf16>;

template <int Bytes>
static FASTROPE_VECTOR __m128i load_xmm(const void* p) {
  if constexpr (Bytes == 16) {
    return _mm_loadu_si128(static_cast<const __m128i*>(p));
  } else {
    long long bits = 0;
    std::memcpy(&bits, p, Bytes);
    return _mm_cvtsi64_si128(bits);
  }
}

template <int Bytes>
static FASTROPE_VECTOR void store_xmm(void* p, __m128i x) {
  if constexpr (Bytes == 16) {
    _mm_storeu_si128(static_cast<__m128i*>(p), x);
  } else {
    const long long bits = _mm_cvtsi128_si64(x);
    std::memcpy(p, &bits, Bytes);
  }
}

template <int Bytes>
static FASTROPE_VECTOR __m256i load_ymm(const void* p) {
  if constexpr (Bytes == 32) {
    return _mm256_loadu_si256(static_cast<const __m256i*>(p));
  } else {
    return _mm256_zextsi128_si256(load_xmm<Bytes>(p));
  }
}

template <int Bytes>
static FASTROPE_VECTOR void store_ymm(void* p, __m256i x) {
  if constexpr (Bytes == 32) {
    _mm256_storeu_si256(static_cast<__m256i*>(p), x);
  } else {
    store_xmm<Bytes>(p, _mm256_castsi256_si128(x));
  }
}

/// The upper halves of the 32-bit lanes of `even` and `odd`, alternating, rounded to nearest even.
/// Working on 16-bit lanes rounds both registers at once.
static FASTROPE_VECTOR __m256i round_to_bf16(__m256i even, __m256i odd) {
  const __m256i kept = _mm256_blend_epi16(_mm256_srli_epi32(even, 16), odd, 0xAA);
  const __m256i dropped = _mm256_blend_epi16(even, _mm256_slli_epi32(odd, 16), 0xAA);
  const __m256i is_even = _mm256_andnot_si256(kept, _mm256_set1_epi16(1));
  const __m256i carry = _mm256_srli_epi16(_mm256_subs_epu16(dropped, is_even), 15);
  // Saturation, and the signed maximum, stop the carry from wrapping NaN 0xFFFF or 0x7FFF to zero.
  return _mm256_max_epi16(kept, _mm256_adds_epu16(kept, carry));
}

/// GCC 12 would load a vector again for each use of it.
template <class Register>
static FASTROPE_VECTOR Register in_register(Register x) {
  FASTROPE_HOLD_IN_REGISTER(x.raw);
  return x;
}

template <int N>
static FASTROPE_VECTOR F32 load_lanes(const float* p) {
  return in_register(F32{_mm256_castsi256_ps(load_ymm<4 * N>(p))});
}
template <int N>
static FASTROPE_VECTOR F64 load_lanes(const double* p) {
  return in_register(F64{_mm256_castsi256_pd(load_ymm<8 * N>(p))});
}
// Templates name the type that they return, since nvcc 13 would drop bare braces around a vector.
template <int N>
static FASTROPE_VECTOR U32 load_lanes(const std::uint32_t* p) {
  return U32{load_ymm<4 * N>(p)};
}
template <int N>
static FASTROPE_VECTOR F32 load_lanes(const f16* p) {
  return F32{_mm256_cvtph_ps(load_xmm<2 * N>(p))};
}
template <int N>
static FASTROPE_VECTOR F32 load_lanes(const bf16* p) {
  return F32{_mm256_castsi256_ps(_mm256_slli_epi32(_mm256_cvtepu16_epi32(load_xmm<2 * N>(p)), 16))};
}

template <int N>
static FASTROPE_VECTOR void store_lanes(float* p, F32 x) {
  store_ymm<4 * N>(p, _mm256_castps_si256(x.raw));
}
template <int N>
static FASTROPE_VECTOR void store_lanes(double* p, F64 x) {
  store_ymm<8 * N>(p, _mm256_castpd_si256(x.raw));
}
template <int N>
static FASTROPE_VECTOR void store_lanes(f16* p, F32 x) {
  __m128i halves = _mm256_cvtps_ph(x.raw, _MM_FROUND_TO_NEAREST_INT);
  FASTROPE_HOLD_IN_REGISTER(halves);  // Clang 14 would convert to memory: 40% slower on Zen 5.
  store_xmm<2 * N>(p, halves);
}
template <int N>
static FASTROPE_VECTOR void store_lanes(bf16* p, F32 x) {
  const __m256i bits = _mm256_castps_si256(x.raw);
  const __m256i upper = _mm256_srli_epi32(bits, 16);
  const __m256i bias =
      _mm256_add_epi32(_mm256_and_si256(upper, _mm256_set1_epi32(1)), _mm256_set1_epi32(0x7FFF));
  const __m256i is_nan = _mm256_cmpgt_epi32(_mm256_and_si256(bits, _mm256_set1_epi32(0x7FFFFFFF)),
                                            _mm256_set1_epi32(float_infinity));
  const __m256i rounded =
      _mm256_blendv_epi8(_mm256_srli_epi32(_mm256_add_epi32(bits, bias), 16),
                         _mm256_or_si256(upper, _mm256_set1_epi32(0x40)), is_nan);
  store_xmm<2 * N>(
      p, _mm_packus_epi32(_mm256_castsi256_si128(rounded), _mm256_extracti128_si256(rounded, 1)));
}

template <int N>
static FASTROPE_VECTOR U32 load_lanes(const std::int8_t* p) {
  return U32{_mm256_cvtepi8_epi32(load_xmm<N>(p))};
}
template <int N>
static FASTROPE_VECTOR void store_lanes(std::int8_t* p, U32 x) {
  const __m256i packed = _mm256_shuffle_epi8(x.raw, _mm256_set1_epi32(0x0C080400));
  store_xmm<N>(
      p, _mm_unpacklo_epi32(_mm256_castsi256_si128(packed), _mm256_extracti128_si256(packed, 1)));
}

static FASTROPE_VECTOR F32 splat(float x) { return {_mm256_set1_ps(x)}; }
static FASTROPE_VECTOR F64 splat(double x) { return {_mm256_set1_pd(x)}; }
static FASTROPE_VECTOR U32 splat(std::uint32_t x) {
  return {_mm256_set1_epi32(static_cast<int>(x))};
}

static FASTROPE_VECTOR F32 to_f32(U32 x) { return {_mm256_cvtepi32_ps(x.raw)}; }
static FASTROPE_VECTOR F64 to_f64(U32 x) {
  return {_mm256_cvtepi32_pd(_mm256_castsi256_si128(x.raw))};
}
static FASTROPE_VECTOR F32 to_f32(F64 x) {
  return {_mm256_zextps128_ps256(_mm256_cvtpd_ps(x.raw))};
}
static FASTROPE_VECTOR F64 to_f64(F32 x) {
  return {_mm256_cvtps_pd(_mm256_castps256_ps128(x.raw))};
}

static FASTROPE_VECTOR U32 to_integer(F32 x) { return {_mm256_cvttps_epi32(x.raw)}; }

static FASTROPE_VECTOR U32 nearest_integer(F32 x) {
  return to_integer({_mm256_round_ps(x.raw, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC)});
}
static FASTROPE_VECTOR F64 round_to_odd(F64 x) {
  const __m256i bits = _mm256_castpd_si256(x.raw);
  const __m256i folded = _mm256_set1_epi64x(folded_bits);
  const __m256i sticky = _mm256_add_epi64(_mm256_and_si256(bits, folded), folded);
  return {_mm256_castsi256_pd(_mm256_andnot_si256(folded, _mm256_or_si256(bits, sticky)))};
}

static FASTROPE_VECTOR U32 bits_of(F32 x) { return {_mm256_castps_si256(x.raw)}; }
static FASTROPE_VECTOR F32 from_bits(U32 x) { return {_mm256_castsi256_ps(x.raw)}; }

static FASTROPE_VECTOR U32 operator+(U32 a, U32 b) { return {_mm256_add_epi32(a.raw, b.raw)}; }
static FASTROPE_VECTOR U32 operator-(U32 a, U32 b) { return {_mm256_sub_epi32(a.raw, b.raw)}; }
template <int Bits>
static FASTROPE_VECTOR U32 shift_left(U32 x) {
  return U32{_mm256_slli_epi32(x.raw, Bits)};
}
template <int Bits>
static FASTROPE_VECTOR U32 shift_right(U32 x) {
  return U32{_mm256_srli_epi32(x.raw, Bits)};
}

static FASTROPE_VECTOR U32 operator&(U32 a, U32 b) { return {_mm256_and_si256(a.raw, b.raw)}; }
static FASTROPE_VECTOR U32 min_size(U32 a, U32 b) { return {_mm256_min_epu32(a.raw, b.raw)}; }
static FASTROPE_VECTOR U32 max_size(U32 a, U32 b) { return {_mm256_max_epu32(a.raw, b.raw)}; }

static FASTROPE_VECTOR U32 mul_low(U32 x, std::uint32_t factor) {
  return {_mm256_mullo_epi32(x.raw, splat(factor).raw)};
}
static FASTROPE_VECTOR U32 mul_high(U32 x, std::uint32_t factor) {
  const __m256i even = _mm256_mul_epu32(x.raw, splat(factor).raw);
  const __m256i odd = _mm256_mul_epu32(_mm256_srli_epi64(x.raw, 32), splat(factor).raw);
  return {_mm256_blend_epi32(_mm256_srli_epi64(even, 32), odd, 0xAA)};
}

static FASTROPE_VECTOR F32 operator-(F32 x) {
  return {_mm256_xor_ps(x.raw, _mm256_castsi256_ps(splat(float_sign).raw))};
}
static FASTROPE_VECTOR F64 operator-(F64 x) {
  return {_mm256_xor_pd(x.raw, _mm256_castsi256_pd(_mm256_set1_epi64x(INT64_MIN)))};
}
static FASTROPE_VECTOR F32 operator*(F32 a, F32 b) { return {_mm256_mul_ps(a.raw, b.raw)}; }
static FASTROPE_VECTOR F64 operator*(F64 a, F64 b) { return {_mm256_mul_pd(a.raw, b.raw)}; }
static FASTROPE_VECTOR F32 operator+(F32 a, F32 b) { return {_mm256_add_ps(a.raw, b.raw)}; }
static FASTROPE_VECTOR F64 operator+(F64 a, F64 b) { return {_mm256_add_pd(a.raw, b.raw)}; }
static FASTROPE_VECTOR F32 mul_add(F32 a, F32 b, F32 c) {
  return {_mm256_fmadd_ps(a.raw, b.raw, c.raw)};
}
static FASTROPE_VECTOR F64 mul_add(F64 a, F64 b, F64 c) {
  return {_mm256_fmadd_pd(a.raw, b.raw, c.raw)};
}
static FASTROPE_VECTOR F32 subtract_product(F32 a, F32 b, F32 c) {
  return {_mm256_fnmadd_ps(b.raw, c.raw, a.raw)};
}

static FASTROPE_VECTOR F32 over_root(F32 a, F32 b) {
  return {_mm256_div_ps(a.raw, _mm256_sqrt_ps(b.raw))};
}
static FASTROPE_VECTOR F64 over_root(F64 a, F64 b) {
  return {_mm256_div_pd(a.raw, _mm256_sqrt_pd(b.raw))};
}

static FASTROPE_VECTOR float sum_of_lanes(F32 x) {
  const __m128 four = _mm_add_ps(_mm256_castps256_ps128(x.raw), _mm256_extractf128_ps(x.raw, 1));
  const __m128 two = _mm_add_ps(four, _mm_movehl_ps(four, four));
  return _mm_cvtss_f32(_mm_add_ss(two, _mm_movehdup_ps(two)));
}
static FASTROPE_VECTOR double sum_of_lanes(F64 x) {
  const __m128d two = _mm_add_pd(_mm256_castpd256_pd128(x.raw), _mm256_extractf128_pd(x.raw, 1));
  return _mm_cvtsd_f64(_mm_add_sd(two, _mm_unpackhi_pd(two, two)));
}
static FASTROPE_VECTOR float first_lane(F32 x) { return _mm256_cvtss_f32(x.raw); }
static FASTROPE_VECTOR std::uint32_t max_of_lanes(U32 x) {
  __m128i most = _mm_max_epu32(_mm256_castsi256_si128(x.raw), _mm256_extracti128_si256(x.raw, 1));
  most = _mm_max_epu32(most, _mm_shuffle_epi32(most, 0x4E));
  return static_cast<std::uint32_t>(
      _mm_cvtsi128_si32(_mm_max_epu32(most, _mm_shuffle_epi32(most, 0xB1))));
}

static FASTROPE_VECTOR F32 select(U32 flags, F32 set, F32 clear) {
  return {_mm256_blendv_ps(clear.raw, set.raw, _mm256_castsi256_ps(flags.raw))};
}
static FASTROPE_VECTOR F64 select(U32 flags, F64 set, F64 clear) {
  const __m256i wide = _mm256_cvtepi32_epi64(_mm256_castsi256_si128(flags.raw));
  return {_mm256_blendv_pd(clear.raw, set.raw, _mm256_castsi256_pd(wide))};
}

static FASTROPE_VECTOR F32 negate_if(U32 flags, F32 x) {
  return {_mm256_xor_ps(x.raw,
                        _mm256_castsi256_ps(_mm256_and_si256(flags.raw, splat(float_sign).raw)))};
}
static FASTROPE_VECTOR F64 negate_if(U32 flags, F64 x) { return select(flags, -x, x); }

/// `scale` times those of every fourth of 32 `values` that `indices` name.
static FASTROPE_VECTOR F32 look_up(const float* values, F32 scale, U32 indices) {
  const __m256 points = _mm256_setr_ps(values[0], values[4], values[8], values[12], values[16],
                                       values[20], values[24], values[28]);
  return {_mm256_permutevar8x32_ps(_mm256_mul_ps(points, scale.raw), indices.raw)};
}

static FASTROPE_VECTOR Twin<F32> zip(F32 a, F32 b) {
  const __m256 low = _mm256_unpacklo_ps(a.raw, b.raw);
  const __m256 high = _mm256_unpackhi_ps(a.raw, b.raw);
  return {{_mm256_permute2f128_ps(low, high, 0x20)}, {_mm256_permute2f128_ps(low, high, 0x31)}};
}
static FASTROPE_VECTOR Twin<F64> zip(F64 a, F64 b) {
  const __m256d low = _mm256_unpacklo_pd(a.raw, b.raw);
  const __m256d high = _mm256_unpackhi_pd(a.raw, b.raw);
  return {{_mm256_permute2f128_pd(low, high, 0x20)}, {_mm256_permute2f128_pd(low, high, 0x31)}};
}

static FASTROPE_VECTOR F32 swap_neighbours(F32 x) { return {_mm256_permute_ps(x.raw, 0xB1)}; }
static FASTROPE_VECTOR F64 swap_neighbours(F64 x) { return {_mm256_permute_pd(x.raw, 0x5)}; }

static FASTROPE_VECTOR Twin<F32> unzip_within_fours(Twin<F32> x) {
  return {{_mm256_shuffle_ps(x.low.raw, x.high.raw, 0x88)},
          {_mm256_shuffle_ps(x.low.raw, x.high.raw, 0xDD)}};
}
static FASTROPE_VECTOR Twin<F32> unzip_fours(Twin<F32> x) {
  return {{_mm256_permute2f128_ps(x.low.raw, x.high.raw, 0x20)},
          {_mm256_permute2f128_ps(x.low.raw, x.high.raw, 0x31)}};
}
static FASTROPE_VECTOR Twin<F32> unzip(Twin<F32> x) { return unzip_within_fours(unzip_fours(x)); }

static FASTROPE_VECTOR Twin<F64> unzip(Twin<F64> x) {
  const __m256d first = _mm256_permute2f128_pd(x.low.raw, x.high.raw, 0x20);
  const __m256d second = _mm256_permute2f128_pd(x.low.raw, x.high.raw, 0x31);
  return {{_mm256_unpacklo_pd(first, second)}, {_mm256_unpackhi_pd(first, second)}};
}

static FASTROPE_VECTOR Twin<F32> load_even_odd(const bf16* p) {
  const __m256i both = load_ymm<32>(p);
  return {{_mm256_castsi256_ps(_mm256_slli_epi32(both, 16))},
          {_mm256_castsi256_ps(_mm256_and_si256(both, splat(0xFFFF0000U).raw))}};
}

static FASTROPE_VECTOR void store_even_odd(bf16* p, Twin<F32> x) {
  store_ymm<32>(p, round_to_bf16(_mm256_castps_si256(x.low.raw), _mm256_castps_si256(x.high.raw)));
}

template <int N>
static FASTROPE_VECTOR void store_apart(bf16* p, F32 x, bf16* q, F32 y) {
  constexpr long long even_words = 0x0D0C090805040100;
  constexpr long long odd_words = 0x0F0E0B0A07060302;
  const __m256i sorted =
      _mm256_shuffle_epi8(round_to_bf16(bits_of(x).raw, bits_of(y).raw),
                          _mm256_set_epi64x(odd_words, even_words, odd_words, even_words));
  const __m256i halves = _mm256_permute4x64_epi64(sorted, 0xD8);
  store_xmm<2 * N>(p, _mm256_castsi256_si128(halves));
  store_xmm<2 * N>(q, _mm256_extracti128_si256(halves, 1));
}

/// 2^-8 times an fp8 is an f16 with seven bits to spare. Rounding to odd two bits below the fp8's
/// last keeps what its own rounding needs, and makes this conversion exact.
static FASTROPE_VECTOR __m128i fp8_in_f16(F32 x) {
  const __m256i bits = bits_of(x * splat(0x1p-8F)).raw;
  const __m256i folded = splat(0x3FFFFU).raw;
  const __m256i sticky = _mm256_add_epi32(_mm256_and_si256(bits, folded), folded);
  return _mm256_cvtps_ph(
      from_bits({_mm256_andnot_si256(folded, _mm256_or_si256(bits, sticky))}).raw,
      _MM_FROUND_TO_NEAREST_INT);
}

/// As fp8.hpp stores each register, in fewer steps, since 16-bit lanes round both at once.
static FASTROPE_VECTOR void store_twin(fp8* p, Twin<F32> x) {
  const __m256i halves =
      _mm256_inserti128_si256(_mm256_castsi128_si256(fp8_in_f16(x.low)), fp8_in_f16(x.high), 1);
  const __m256i size = _mm256_and_si256(halves, _mm256_set1_epi16(0x7FFF));
  const __m256i is_nan = _mm256_cmpgt_epi16(size, _mm256_set1_epi16(0x7C00));
  const __m256i is_even = _mm256_andnot_si256(_mm256_srli_epi16(size, 7), _mm256_set1_epi16(1));
  const __m256i rounded =
      _mm256_mulhrs_epi16(_mm256_sub_epi16(size, is_even), _mm256_set1_epi16(256));
  const __m256i code = _mm256_sub_epi16(_mm256_min_epi16(rounded, _mm256_set1_epi16(0x7E)), is_nan);
  const __m256i bytes = _mm256_or_si256(code, _mm256_srli_epi16(_mm256_xor_si256(halves, size), 8));
  store_xmm<16>(
      p, _mm_packus_epi16(_mm256_castsi256_si128(bytes), _mm256_extracti128_si256(bytes, 1)));
}

static FASTROPE_INLINE void prefetch(std::uintptr_t address) {
  _mm_prefetch(bit_cast<const char*>(address), _MM_HINT_T0);
}

}  // namespace fastrope::detail::avx2

#endif
