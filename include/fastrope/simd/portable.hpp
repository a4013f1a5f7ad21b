#pragma once

// The vector layer for any processor. Every instruction set provides these same names, and their
// contracts are stated here and in scalar.hpp. A register is one of the compiler's own 128-bit
// vectors, or one scalar where it has none.

#include <cmath>
#include <cstdint>
#include <cstring>

#include "fastrope/core/elements.hpp"
#include "fastrope/simd/region.hpp"
#include "fastrope/simd/twin.hpp"

#if (defined(__clang__) ? __clang_major__ >= 10 : __GNUC__ + 0 >= 9) &&                       \
    __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && (!defined(__i386__) || defined(__SSE2__)) && \
    !defined(__CUDACC__) && !defined(FASTROPE_SCALAR_LANES)
#include "fastrope/simd/generic.hpp"
#else
#include "fastrope/simd/scalar.hpp"
#endif

namespace fastrope::detail::portable {

/// Whether 16-bit floats convert so quickly that a pass through the buffer would show.
constexpr bool converts_cheaply = false;

/// Whether the type has `load_even_odd` and `store_even_odd`.
template <class T>
constexpr bool splits_even_odd = lanes<float> > 1 &&
                                 (std::is_same_v<T, f16> || std::is_same_v<T, bf16>);

/// Reads the first N lanes, N being a power of two, and no byte beyond. Other lanes are zero.
template <int N>
static FASTROPE_SHARED_VECTOR F32 load_lanes(const float* p) {
  return F32{load_bytes<4 * N, decltype(F32::raw)>(p)};
}
template <int N>
static FASTROPE_SHARED_VECTOR F64 load_lanes(const double* p) {
  return F64{load_bytes<8 * N, decltype(F64::raw)>(p)};
}
template <int N>
static FASTROPE_SHARED_VECTOR U32 load_lanes(const std::uint32_t* p) {
  return U32{load_bytes<4 * N, decltype(U32::raw)>(p)};
}

/// Writes the first N lanes and no byte beyond.
template <int N>
static FASTROPE_VECTOR void store_lanes(float* p, F32 x) {
  std::memcpy(p, &x.raw, 4 * N);
}
template <int N>
static FASTROPE_VECTOR void store_lanes(double* p, F64 x) {
  std::memcpy(p, &x.raw, 8 * N);
}

/// As `store_lanes` of each, for values whose NaNs are quiet.
template <int N>
static FASTROPE_VECTOR void store_apart(bf16* p, F32 x, bf16* q, F32 y) {
  store_lanes<N>(p, x);
  store_lanes<N>(q, y);
}

static FASTROPE_SHARED_VECTOR U32 bits_of(F32 x) { return bit_cast<U32>(x); }
static FASTROPE_SHARED_VECTOR F32 from_bits(U32 x) { return bit_cast<F32>(x); }

static FASTROPE_SHARED_VECTOR U32 operator+(U32 a, U32 b) { return {a.raw + b.raw}; }
static FASTROPE_SHARED_VECTOR U32 operator-(U32 a, U32 b) { return {a.raw - b.raw}; }
static FASTROPE_SHARED_VECTOR U32 operator&(U32 a, U32 b) { return {a.raw & b.raw}; }
template <int Bits>
static FASTROPE_SHARED_VECTOR U32 shift_left(U32 x) {
  return U32{x.raw << Bits};
}
template <int Bits>
static FASTROPE_SHARED_VECTOR U32 shift_right(U32 x) {
  return U32{x.raw >> Bits};
}
/// The low half of the product.
static FASTROPE_SHARED_VECTOR U32 mul_low(U32 x, std::uint32_t factor) { return {x.raw * factor}; }

static FASTROPE_SHARED_VECTOR F32 operator-(F32 x) { return {-x.raw}; }
static FASTROPE_SHARED_VECTOR F64 operator-(F64 x) { return {-x.raw}; }
static FASTROPE_SHARED_VECTOR F32 operator+(F32 a, F32 b) { return {a.raw + b.raw}; }
static FASTROPE_SHARED_VECTOR F64 operator+(F64 a, F64 b) { return {a.raw + b.raw}; }
static FASTROPE_SHARED_VECTOR F32 operator*(F32 a, F32 b) { return {a.raw * b.raw}; }
static FASTROPE_SHARED_VECTOR F64 operator*(F64 a, F64 b) { return {a.raw * b.raw}; }

/// a * b + c, fused wherever the hardware can. A library `fma` would be several times slower.
#if defined(FP_FAST_FMAF) || defined(__FMA__) || defined(__ARM_FEATURE_FMA) || \
    defined(__CUDA_ARCH__)
static FASTROPE_SHARED_VECTOR F32 mul_add(F32 a, F32 b, F32 c) { return fused(a, b, c); }
static FASTROPE_SHARED_VECTOR F64 mul_add(F64 a, F64 b, F64 c) { return fused(a, b, c); }
#else
static FASTROPE_SHARED_VECTOR F32 mul_add(F32 a, F32 b, F32 c) { return a * b + c; }
static FASTROPE_SHARED_VECTOR F64 mul_add(F64 a, F64 b, F64 c) { return a * b + c; }
#endif

/// Negates the lanes where the top bit of `flags` is set.
static FASTROPE_SHARED_VECTOR F32 negate_if(U32 flags, F32 x) {
  return from_bits({bits_of(x).raw ^ (flags.raw & float_sign)});
}
static FASTROPE_SHARED_VECTOR F64 negate_if(U32 flags, F64 x) { return select(flags, -x, x); }

/// The nearest integer to x in [0, 2^22), ties to even, in any rounding mode.
static FASTROPE_VECTOR U32 nearest_integer(F32 x) {
  const U32 whole = to_integer(x);
  const U32 rest = bits_of(x + -to_f32(whole)) + (whole & splat(1U));
  return whole + shift_right<31>(bits_of(splat(0.5F)) - (rest & splat(~float_sign)));
}

/// Hints that the cache line at this address, which may be invalid, will soon be used.
static FASTROPE_INLINE void prefetch(std::uintptr_t /*address*/) {}

}  // namespace fastrope::detail::portable
