#pragma once

// The vector layer with one lane to a register. Every instruction set provides these same names;
// their contracts are stated here.

#include <cmath>
#include <cstdint>
#include <cstring>

#include "fastrope/core/compiler.hpp"
#include "fastrope/core/elements.hpp"
#include "fastrope/core/numbers.hpp"
#include "fastrope/simd/twin.hpp"

namespace fastrope::detail::portable {

struct F32 {
  float raw;
};
struct F64 {
  double raw;
};
struct U32 {
  std::uint32_t raw;
};

template <class Real>
constexpr int lanes = 1;

/// How many registers of cosines a kernel holds, with as many sines, while it walks over heads.
constexpr int held_registers = 4;

/// Reads the first N lanes, N being a power of two, and no byte beyond. Other lanes are zero.
template <int N>
static FASTROPE_SHARED F32 load_lanes(const float* p) {
  return {read<float>(p)};
}
template <int N>
static FASTROPE_SHARED F64 load_lanes(const double* p) {
  return {read<double>(p)};
}
template <int N>
static FASTROPE_SHARED U32 load_lanes(const std::uint32_t* p) {
  return {read<std::uint32_t>(p)};
}
template <int N, class Format>
static FASTROPE_INLINE F32 load_lanes(const Float16<Format>* p) {
  return {static_cast<float>(read<Float16<Format>>(p))};
}

template <int N>
static FASTROPE_INLINE U32 load_lanes(const std::int8_t* p) {
  return {static_cast<std::uint32_t>(read<std::int8_t>(p))};
}

/// Writes the first N lanes and no byte beyond. 16-bit floats round to nearest even. Bytes are
/// sign-extended when read, and are the lowest of each lane when written.
template <int N, class T, class Register>
static FASTROPE_INLINE void store_lanes(T* p, Register x) {
  const auto value = static_cast<T>(x.raw);
  std::memcpy(p, &value, sizeof value);
}

static FASTROPE_SHARED F32 splat(float x) { return {x}; }
static FASTROPE_SHARED F64 splat(double x) { return {x}; }
static FASTROPE_SHARED U32 splat(std::uint32_t x) { return {x}; }

/// Conversions keep the lanes that both types have, from the first. Integers count as signed.
static FASTROPE_SHARED F32 to_f32(U32 x) {
  return {static_cast<float>(bit_cast<std::int32_t>(x.raw))};
}
static FASTROPE_SHARED F64 to_f64(U32 x) {
  return {static_cast<double>(bit_cast<std::int32_t>(x.raw))};
}
static FASTROPE_SHARED F32 to_f32(F64 x) { return {static_cast<float>(x.raw)}; }
static FASTROPE_SHARED F64 to_f64(F32 x) { return {static_cast<double>(x.raw)}; }

/// Towards zero.
static FASTROPE_SHARED U32 to_integer(F32 x) {
  return {static_cast<std::uint32_t>(static_cast<std::int32_t>(x.raw))};
}

static FASTROPE_SHARED U32 bits_of(F32 x) { return {bit_cast<std::uint32_t>(x.raw)}; }
static FASTROPE_SHARED F32 from_bits(U32 x) { return {bit_cast<float>(x.raw)}; }

static FASTROPE_SHARED U32 operator+(U32 a, U32 b) { return {a.raw + b.raw}; }
template <int Bits>
static FASTROPE_SHARED U32 shift_left(U32 x) {
  return {x.raw << Bits};
}
template <int Bits>
static FASTROPE_SHARED U32 shift_right(U32 x) {
  return {x.raw >> Bits};
}

static FASTROPE_SHARED U32 operator&(U32 a, U32 b) { return {a.raw & b.raw}; }
static FASTROPE_SHARED U32 min_unsigned(U32 a, U32 b) { return a.raw < b.raw ? a : b; }
static FASTROPE_SHARED U32 max_unsigned(U32 a, U32 b) { return a.raw < b.raw ? b : a; }

/// The halves of the unsigned 64-bit product.
static FASTROPE_SHARED U32 mul_low(U32 x, std::uint32_t factor) { return {x.raw * factor}; }
static FASTROPE_SHARED U32 mul_high(U32 x, std::uint32_t factor) {
  return {static_cast<std::uint32_t>(std::uint64_t{x.raw} * factor >> 32)};
}

static FASTROPE_SHARED F32 operator-(F32 x) { return {-x.raw}; }
static FASTROPE_SHARED F64 operator-(F64 x) { return {-x.raw}; }
static FASTROPE_SHARED F32 operator*(F32 a, F32 b) { return {a.raw * b.raw}; }
static FASTROPE_SHARED F64 operator*(F64 a, F64 b) { return {a.raw * b.raw}; }

static FASTROPE_SHARED F32 operator+(F32 a, F32 b) { return {a.raw + b.raw}; }
static FASTROPE_SHARED F64 operator+(F64 a, F64 b) { return {a.raw + b.raw}; }

/// a / sqrt(b)
static FASTROPE_SHARED F32 over_root(F32 a, F32 b) { return {a.raw / sqrtf(b.raw)}; }
static FASTROPE_SHARED F64 over_root(F64 a, F64 b) { return {a.raw / std::sqrt(b.raw)}; }

static FASTROPE_SHARED float first_lane(F32 x) { return x.raw; }
static FASTROPE_SHARED std::uint32_t max_of_lanes(U32 x) { return x.raw; }

/// a * b + c, fused wherever the hardware can. A library `fma` would be several times slower.
#if defined(FP_FAST_FMAF) || defined(__FMA__) || defined(__ARM_FEATURE_FMA) || \
    defined(__CUDA_ARCH__)
static FASTROPE_SHARED F32 mul_add(F32 a, F32 b, F32 c) { return {std::fmaf(a.raw, b.raw, c.raw)}; }
static FASTROPE_SHARED F64 mul_add(F64 a, F64 b, F64 c) { return {std::fma(a.raw, b.raw, c.raw)}; }
#else
static FASTROPE_SHARED F32 mul_add(F32 a, F32 b, F32 c) { return {a.raw * b.raw + c.raw}; }
static FASTROPE_SHARED F64 mul_add(F64 a, F64 b, F64 c) { return {a.raw * b.raw + c.raw}; }
#endif

/// Lanes of `set` where the top bit of `flags` is set, of `clear` elsewhere.
template <class Register>
static FASTROPE_SHARED Register select(U32 flags, Register set, Register clear) {
#ifdef __CUDA_ARCH__
  return flags.raw >> 31 != 0 ? set : clear;
#else
  const Register options[] = {clear, set};  // A branch on a phase would be unpredictable.
  return options[flags.raw >> 31];
#endif
}

/// Negates the lanes where the top bit of `flags` is set.
template <class Register>
static FASTROPE_SHARED Register negate_if(U32 flags, Register x) {
  return select(flags, -x, x);
}

/// a0 b0 a1 b1 ...
static FASTROPE_INLINE Twin<F32> zip(F32 a, F32 b) { return {a, b}; }
static FASTROPE_INLINE Twin<F64> zip(F64 a, F64 b) { return {a, b}; }

/// x1 x0 x3 x2 ...
static FASTROPE_INLINE Twin<F32> swap_neighbours(Twin<F32> x) { return {x.high, x.low}; }
static FASTROPE_INLINE Twin<F64> swap_neighbours(Twin<F64> x) { return {x.high, x.low}; }

/// The even lanes of `x`, then the odd ones.
static FASTROPE_INLINE Twin<F32> unzip(Twin<F32> x) { return x; }
static FASTROPE_INLINE Twin<F64> unzip(Twin<F64> x) { return x; }

/// Two registers of bf16 channels, as the even ones and the odd ones. That takes no shuffle.
static FASTROPE_INLINE Twin<F32> load_even_odd(const bf16* p) {
  return {load_lanes<1>(p), load_lanes<1>(p + 1)};
}

/// The reverse. Any NaN in `x` must be quiet, as the results of arithmetic are.
static FASTROPE_INLINE void store_even_odd(bf16* p, Twin<F32> x) {
  store_lanes<1>(p, x.low);
  store_lanes<1>(p + 1, x.high);
}

/// As `store_lanes` of each, for values whose NaNs are quiet.
template <int N>
static FASTROPE_INLINE void store_apart(bf16* p, F32 x, bf16* q, F32 y) {
  store_lanes<N>(p, x);
  store_lanes<N>(q, y);
}

/// Hints that the cache line at this address, which may be invalid, will soon be used.
static FASTROPE_INLINE void prefetch(std::uintptr_t /*address*/) {}

}  // namespace fastrope::detail::portable
