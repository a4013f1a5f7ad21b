// The vector layer for AVX-512 F, DQ, BW and VL, on top of avx2.hpp. Contracts: portable.hpp.
#ifdef FASTROPE_TARGET

namespace fastrope::detail::avx512 {

struct F32 {
  __m512 raw;
};
struct F64 {
  __m512d raw;
};
struct U32 {
  __m512i raw;
};

template <class Real>
constexpr int lanes = 64 / sizeof(Real);

constexpr bool converts_cheaply = true;

template <class T>
constexpr bool splits_even_odd = std::is_same_v<T, bf16>;

// GCC 12 warns of the undefined values in its own unmasked intrinsics (bug 105593), and a
// precompiled header forgets any pragma against that. A full mask compiles to the same instruction.
constexpr __mmask8 all_8 = 0xFF;
constexpr __mmask16 all_16 = 0xFFFF;

using avx2::load_ymm;
using avx2::prefetch;
using avx2::store_ymm;

template <int Which>
static FASTROPE_VECTOR __m256i half(__m512i x) {
  return _mm512_maskz_extracti64x4_epi64(all_8, x, Which);
}

static FASTROPE_VECTOR __m512i zero_extended(__m256i x) {
  return _mm512_maskz_inserti64x4(all_8, _mm512_setzero_si512(), x, 0);
}

template <int Bytes>
static FASTROPE_VECTOR __m512i load_zmm(const void* p) {
  if constexpr (Bytes == 64) {
    return _mm512_loadu_si512(p);
  } else {
    return zero_extended(load_ymm<Bytes>(p));
  }
}

template <int Bytes>
static FASTROPE_VECTOR void store_zmm(void* p, __m512i x) {
  if constexpr (Bytes == 64) {
    _mm512_storeu_si512(p, x);
  } else {
    store_ymm<Bytes>(p, half<0>(x));
  }
}

/// As avx2::round_to_bf16. The BF16 extension's own conversion would flush subnormals.
/// Without `NanMayCarry`, no NaN has bits among those that are dropped.
template <bool NanMayCarry>
static FASTROPE_VECTOR __m512i round_to_bf16(__m512i even, __m512i odd) {
  const __m512i one = _mm512_set1_epi16(1);
  const __m512i swap_words = _mm512_set4_epi32(0x0D0C0F0E, 0x09080B0A, 0x05040706, 0x01000302);
  const __m512i kept = _mm512_mask_shuffle_epi8(odd, 0x3333333333333333, even, swap_words);
  const __m512i dropped = _mm512_mask_shuffle_epi8(even, 0xCCCCCCCCCCCCCCCC, odd, swap_words);
  const __m512i untied = _mm512_ternarylogic_epi32(dropped, kept, one, 0xF8);  // a | (b & c)
  const __mmask32 carry = _mm512_cmpgt_epu16_mask(untied, _mm512_set1_epi16(-0x8000));
  if constexpr (!NanMayCarry) return _mm512_mask_add_epi16(kept, carry, kept, one);
  return _mm512_mask_max_epi16(kept, carry, kept, _mm512_adds_epu16(kept, one));
}

/// GCC 12 would load a vector again for each use of it.
template <class Register>
static FASTROPE_VECTOR Register in_register(Register x) {
  FASTROPE_HOLD_IN_REGISTER(x.raw);
  return x;
}

template <int N>
static FASTROPE_VECTOR F32 load_lanes(const float* p) {
  // GCC 12 may pass a whole register through the stack to change its type.
  if constexpr (N == 16) {
    return in_register(F32{_mm512_loadu_ps(p)});
  } else {
    return in_register(F32{_mm512_castsi512_ps(load_zmm<4 * N>(p))});
  }
}
template <int N>
static FASTROPE_VECTOR F64 load_lanes(const double* p) {
  return in_register(F64{_mm512_castsi512_pd(load_zmm<8 * N>(p))});
}
template <int N>
static FASTROPE_VECTOR U32 load_lanes(const std::uint32_t* p) {
  return U32{load_zmm<4 * N>(p)};
}
template <int N>
static FASTROPE_VECTOR F32 load_lanes(const f16* p) {
  return F32{_mm512_maskz_cvtph_ps(all_16, load_ymm<2 * N>(p))};
}
template <int N>
static FASTROPE_VECTOR F32 load_lanes(const bf16* p) {
  return F32{_mm512_castsi512_ps(_mm512_maskz_slli_epi32(
      all_16, _mm512_maskz_cvtepu16_epi32(all_16, load_ymm<2 * N>(p)), 16))};
}

template <int N>
static FASTROPE_VECTOR void store_lanes(float* p, F32 x) {
  store_zmm<4 * N>(p, _mm512_castps_si512(x.raw));
}
template <int N>
static FASTROPE_VECTOR void store_lanes(double* p, F64 x) {
  store_zmm<8 * N>(p, _mm512_castpd_si512(x.raw));
}
template <int N>
static FASTROPE_VECTOR void store_lanes(f16* p, F32 x) {
  store_ymm<2 * N>(p, _mm512_maskz_cvtps_ph(all_16, x.raw, _MM_FROUND_TO_NEAREST_INT));
}
template <int N>
static FASTROPE_VECTOR void store_lanes(bf16* p, F32 x) {
  const __m512i bits = _mm512_castps_si512(x.raw);
  const __m512i lowest_kept =
      _mm512_and_si512(_mm512_maskz_srli_epi32(all_16, bits, 16), _mm512_set1_epi32(1));
  const __m512i biased =
      _mm512_add_epi32(_mm512_add_epi32(bits, lowest_kept), _mm512_set1_epi32(0x7FFF));
  const __mmask16 is_nan = _mm512_fpclass_ps_mask(x.raw, 0x81);
  const __m512i rounded = _mm512_mask_or_epi32(biased, is_nan, bits, _mm512_set1_epi32(0x400000));
  store_ymm<2 * N>(
      p, _mm512_maskz_cvtepi32_epi16(all_16, _mm512_maskz_srli_epi32(all_16, rounded, 16)));
}

template <int N>
static FASTROPE_VECTOR U32 load_lanes(const std::int8_t* p) {
  return U32{_mm512_maskz_cvtepi8_epi32(all_16, avx2::load_xmm<N>(p))};
}
template <int N>
static FASTROPE_VECTOR void store_lanes(std::int8_t* p, U32 x) {
  avx2::store_xmm<N>(p, _mm512_maskz_cvtepi32_epi8(all_16, x.raw));
}

static FASTROPE_VECTOR F32 splat(float x) { return {_mm512_set1_ps(x)}; }
static FASTROPE_VECTOR F64 splat(double x) { return {_mm512_set1_pd(x)}; }
static FASTROPE_VECTOR U32 splat(std::uint32_t x) {
  return {_mm512_set1_epi32(static_cast<int>(x))};
}

static FASTROPE_VECTOR F32 to_f32(U32 x) { return {_mm512_maskz_cvtepi32_ps(all_16, x.raw)}; }
static FASTROPE_VECTOR F64 to_f64(U32 x) {
  return {_mm512_maskz_cvtepi32_pd(all_8, half<0>(x.raw))};
}
static FASTROPE_VECTOR F32 to_f32(F64 x) {
  return {
      _mm512_castsi512_ps(zero_extended(_mm256_castps_si256(_mm512_maskz_cvtpd_ps(all_8, x.raw))))};
}
static FASTROPE_VECTOR F64 to_f64(F32 x) {
  return {_mm512_maskz_cvtps_pd(all_8, _mm256_castsi256_ps(half<0>(_mm512_castps_si512(x.raw))))};
}

static FASTROPE_VECTOR U32 to_integer(F32 x) { return {_mm512_maskz_cvttps_epi32(all_16, x.raw)}; }

static FASTROPE_VECTOR U32 nearest_integer(F32 x) {
  constexpr int mode = _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC;
#ifdef __OPTIMIZE__
  return {_mm512_maskz_cvt_roundps_epi32(_cvtu32_mask16(all_16), x.raw, mode)};
#else
  return {_mm512_cvt_roundps_epi32(x.raw, mode)};  // GCC's macro would give the mask a sign.
#endif
}
static FASTROPE_VECTOR F64 round_to_odd(F64 x) {
  const __m512i bits = _mm512_castpd_si512(x.raw);
  const __m512i folded = _mm512_set1_epi64(folded_bits);
  const __m512i sticky = _mm512_add_epi64(_mm512_and_si512(bits, folded), folded);
  return {
      _mm512_castsi512_pd(_mm512_ternarylogic_epi64(bits, sticky, folded, 0x54))};  // (a | b) & ~c
}

static FASTROPE_VECTOR U32 bits_of(F32 x) { return {_mm512_castps_si512(x.raw)}; }
static FASTROPE_VECTOR F32 from_bits(U32 x) { return {_mm512_castsi512_ps(x.raw)}; }

static FASTROPE_VECTOR U32 operator+(U32 a, U32 b) { return {_mm512_add_epi32(a.raw, b.raw)}; }
static FASTROPE_VECTOR U32 operator-(U32 a, U32 b) { return {_mm512_sub_epi32(a.raw, b.raw)}; }
template <int Bits>
static FASTROPE_VECTOR U32 shift_left(U32 x) {
  return U32{_mm512_maskz_slli_epi32(all_16, x.raw, Bits)};
}
template <int Bits>
static FASTROPE_VECTOR U32 shift_right(U32 x) {
  return U32{_mm512_maskz_srli_epi32(all_16, x.raw, Bits)};
}

static FASTROPE_VECTOR U32 operator&(U32 a, U32 b) { return {_mm512_and_si512(a.raw, b.raw)}; }
static FASTROPE_VECTOR U32 min_size(U32 a, U32 b) {
  return {_mm512_maskz_min_epu32(all_16, a.raw, b.raw)};
}
static FASTROPE_VECTOR U32 max_size(U32 a, U32 b) {
  return {_mm512_maskz_max_epu32(all_16, a.raw, b.raw)};
}

static FASTROPE_VECTOR U32 mul_low(U32 x, std::uint32_t factor) {
  return {_mm512_mullo_epi32(x.raw, splat(factor).raw)};
}
static FASTROPE_VECTOR U32 mul_high(U32 x, std::uint32_t factor) {
  const __m512i even = _mm512_maskz_mul_epu32(all_8, x.raw, splat(factor).raw);
  const __m512i odd =
      _mm512_maskz_mul_epu32(all_8, _mm512_maskz_srli_epi64(all_8, x.raw, 32), splat(factor).raw);
  return {_mm512_mask_shuffle_epi32(odd, 0x5555, even, _MM_PERM_CDAB)};
}

static FASTROPE_VECTOR F32 operator-(F32 x) {
  return {_mm512_xor_ps(x.raw, _mm512_castsi512_ps(splat(float_sign).raw))};
}
static FASTROPE_VECTOR F64 operator-(F64 x) {
  return {_mm512_xor_pd(x.raw, _mm512_castsi512_pd(_mm512_set1_epi64(INT64_MIN)))};
}
static FASTROPE_VECTOR F32 operator*(F32 a, F32 b) { return {_mm512_mul_ps(a.raw, b.raw)}; }
static FASTROPE_VECTOR F64 operator*(F64 a, F64 b) { return {_mm512_mul_pd(a.raw, b.raw)}; }
static FASTROPE_VECTOR F32 operator+(F32 a, F32 b) { return {_mm512_add_ps(a.raw, b.raw)}; }
static FASTROPE_VECTOR F64 operator+(F64 a, F64 b) { return {_mm512_add_pd(a.raw, b.raw)}; }
static FASTROPE_VECTOR F32 mul_add(F32 a, F32 b, F32 c) {
  return {_mm512_fmadd_ps(a.raw, b.raw, c.raw)};
}
static FASTROPE_VECTOR F64 mul_add(F64 a, F64 b, F64 c) {
  return {_mm512_fmadd_pd(a.raw, b.raw, c.raw)};
}
static FASTROPE_VECTOR F32 subtract_product(F32 a, F32 b, F32 c) {
  return {_mm512_fnmadd_ps(b.raw, c.raw, a.raw)};
}

static FASTROPE_VECTOR F32 over_root(F32 a, F32 b) {
  return {_mm512_div_ps(a.raw, _mm512_maskz_sqrt_ps(all_16, b.raw))};
}
static FASTROPE_VECTOR F64 over_root(F64 a, F64 b) {
  return {_mm512_div_pd(a.raw, _mm512_maskz_sqrt_pd(all_8, b.raw))};
}

static FASTROPE_VECTOR float sum_of_lanes(F32 x) {
  const __m512i bits = _mm512_castps_si512(x.raw);
  return sum_of_lanes(avx2::from_bits({half<0>(bits)}) + avx2::from_bits({half<1>(bits)}));
}
static FASTROPE_VECTOR double sum_of_lanes(F64 x) {
  const __m512i bits = _mm512_castpd_si512(x.raw);
  return sum_of_lanes(avx2::F64{_mm256_castsi256_pd(half<0>(bits))} +
                      avx2::F64{_mm256_castsi256_pd(half<1>(bits))});
}
static FASTROPE_VECTOR float first_lane(F32 x) { return _mm512_cvtss_f32(x.raw); }
static FASTROPE_VECTOR std::uint32_t max_of_lanes(U32 x) {
  return avx2::max_of_lanes({_mm256_max_epu32(half<0>(x.raw), half<1>(x.raw))});
}

static FASTROPE_VECTOR F32 select(U32 flags, F32 set, F32 clear) {
  return {_mm512_mask_blend_ps(_mm512_movepi32_mask(flags.raw), clear.raw, set.raw)};
}
static FASTROPE_VECTOR F64 select(U32 flags, F64 set, F64 clear) {
  return {_mm512_mask_blend_pd(static_cast<__mmask8>(_mm512_movepi32_mask(flags.raw)), clear.raw,
                               set.raw)};
}

static FASTROPE_VECTOR F32 negate_if(U32 flags, F32 x) {
  return {_mm512_castsi512_ps(_mm512_xor_epi32(
      _mm512_castps_si512(x.raw), _mm512_and_epi32(flags.raw, splat(float_sign).raw)))};
}
static FASTROPE_VECTOR F64 negate_if(U32 flags, F64 x) { return select(flags, -x, x); }

/// `scale` times those of 32 `values` that `indices` name.
static FASTROPE_VECTOR F32 look_up(const float* values, F32 scale, U32 indices) {
  return {_mm512_permutex2var_ps(_mm512_mul_ps(_mm512_loadu_ps(values), scale.raw), indices.raw,
                                 _mm512_mul_ps(_mm512_loadu_ps(values + 16), scale.raw))};
}

static FASTROPE_VECTOR Twin<F32> zip(F32 a, F32 b) {
  const __m512i low = _mm512_set_epi32(23, 7, 22, 6, 21, 5, 20, 4, 19, 3, 18, 2, 17, 1, 16, 0);
  const __m512i high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
  return {{_mm512_permutex2var_ps(a.raw, low, b.raw)},
          {_mm512_permutex2var_ps(a.raw, high, b.raw)}};
}
static FASTROPE_VECTOR Twin<F64> zip(F64 a, F64 b) {
  const __m512i low = _mm512_set_epi64(11, 3, 10, 2, 9, 1, 8, 0);
  const __m512i high = _mm512_add_epi64(low, _mm512_set1_epi64(4));
  return {{_mm512_permutex2var_pd(a.raw, low, b.raw)},
          {_mm512_permutex2var_pd(a.raw, high, b.raw)}};
}

static FASTROPE_VECTOR F32 swap_neighbours(F32 x) {
  return {_mm512_maskz_permute_ps(all_16, x.raw, 0xB1)};
}
static FASTROPE_VECTOR F64 swap_neighbours(F64 x) {
  return {_mm512_maskz_permute_pd(all_8, x.raw, 0x55)};
}

static FASTROPE_VECTOR Twin<F32> unzip(Twin<F32> x) {
  const __m512i even = _mm512_set_epi32(30, 28, 26, 24, 22, 20, 18, 16, 14, 12, 10, 8, 6, 4, 2, 0);
  const __m512i odd = _mm512_add_epi32(even, _mm512_set1_epi32(1));
  return {{_mm512_permutex2var_ps(x.low.raw, even, x.high.raw)},
          {_mm512_permutex2var_ps(x.low.raw, odd, x.high.raw)}};
}

static FASTROPE_VECTOR Twin<F64> unzip(Twin<F64> x) {
  const __m512i even = _mm512_set_epi64(14, 12, 10, 8, 6, 4, 2, 0);
  const __m512i odd = _mm512_add_epi64(even, _mm512_set1_epi64(1));
  return {{_mm512_permutex2var_pd(x.low.raw, even, x.high.raw)},
          {_mm512_permutex2var_pd(x.low.raw, odd, x.high.raw)}};
}

static FASTROPE_VECTOR Twin<F32> unzip_within_fours(Twin<F32> x) {
  return {{_mm512_maskz_shuffle_ps(all_16, x.low.raw, x.high.raw, 0x88)},
          {_mm512_maskz_shuffle_ps(all_16, x.low.raw, x.high.raw, 0xDD)}};
}
static FASTROPE_VECTOR Twin<F32> unzip_fours(Twin<F32> x) {
  return {{_mm512_maskz_shuffle_f32x4(all_16, x.low.raw, x.high.raw, 0x88)},
          {_mm512_maskz_shuffle_f32x4(all_16, x.low.raw, x.high.raw, 0xDD)}};
}

static FASTROPE_VECTOR Twin<F32> load_even_odd(const bf16* p) {
  const __m512i both = in_register(U32{load_zmm<64>(p)}).raw;
  return {{_mm512_castsi512_ps(_mm512_maskz_slli_epi32(all_16, both, 16))},
          {_mm512_castsi512_ps(_mm512_and_si512(both, splat(0xFFFF0000U).raw))}};
}

/// Gives any NaN the default payload, which spares each `store_even_odd` a step.
static FASTROPE_VECTOR F32 for_even_odd(F32 x) {
#ifdef __OPTIMIZE__
  return {_mm512_maskz_fixupimm_ps(all_16, x.raw, x.raw, _mm512_set1_epi32(0x33), 0)};
#else  // As in `nearest_integer`.
  return {_mm512_mask_blend_ps(_mm512_fpclass_ps_mask(x.raw, 0x81), x.raw,
                               from_bits(splat(0xFFC00000U)).raw)};
#endif
}

static FASTROPE_VECTOR void store_even_odd(bf16* p, Twin<F32> x) {
  store_zmm<64>(p, round_to_bf16<false>(bits_of(x.low).raw, bits_of(x.high).raw));
}

template <int N>
static FASTROPE_VECTOR void store_apart(bf16* p, F32 x, bf16* q, F32 y) {
  const __m512i even_then_odd =
      _mm512_set_epi16(31, 29, 27, 25, 23, 21, 19, 17, 15, 13, 11, 9, 7, 5, 3, 1, 30, 28, 26, 24,
                       22, 20, 18, 16, 14, 12, 10, 8, 6, 4, 2, 0);
  const __m512i halves =
      _mm512_permutexvar_epi16(even_then_odd, round_to_bf16<true>(bits_of(x).raw, bits_of(y).raw));
  store_ymm<2 * N>(p, half<0>(halves));
  store_ymm<2 * N>(q, half<1>(halves));
}

/// These two are as in avx2.hpp.
static FASTROPE_VECTOR __m256i fp8_in_f16(F32 x) {
  const __m512i bits = bits_of(x * splat(0x1p-8F)).raw;
  const __m512i folded = splat(0x3FFFFU).raw;
  const __m512i sticky = _mm512_add_epi32(_mm512_and_si512(bits, folded), folded);
  return _mm512_maskz_cvtps_ph(
      all_16, from_bits({_mm512_ternarylogic_epi32(bits, sticky, folded, 0x54)}).raw,
      _MM_FROUND_TO_NEAREST_INT);
}

static FASTROPE_VECTOR void store_twin(fp8* p, Twin<F32> x) {
  const __m512i halves = _mm512_maskz_inserti64x4(all_8, _mm512_castsi256_si512(fp8_in_f16(x.low)),
                                                  fp8_in_f16(x.high), 1);
  const __m512i size = _mm512_and_si512(halves, _mm512_set1_epi16(0x7FFF));
  const __mmask32 is_number = _mm512_cmple_epi16_mask(size, _mm512_set1_epi16(0x7C00));
  const __mmask32 is_even = _mm512_testn_epi16_mask(size, _mm512_set1_epi16(0x80));
  const __m512i rounded = _mm512_mulhrs_epi16(
      _mm512_mask_sub_epi16(size, is_even, size, _mm512_set1_epi16(1)), _mm512_set1_epi16(256));
  const __m512i code =
      _mm512_mask_min_epi16(_mm512_set1_epi16(0x7F), is_number, rounded, _mm512_set1_epi16(0x7E));
  const __m512i bytes = _mm512_ternarylogic_epi32(code, _mm512_srli_epi16(halves, 8),
                                                  _mm512_set1_epi16(0x80), 0xF8);  // a | (b & c)
  store_ymm<32>(p, _mm512_maskz_cvtepi16_epi8(~__mmask32{0}, bytes));
}

}  // namespace fastrope::detail::avx512

#endif
