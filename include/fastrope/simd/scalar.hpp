#pragma once

// portable.hpp's registers with one lane, and what depends on their width.

#include <cmath>
#include <cstdint>
#include <cstring>

#include "fastrope/core/elements.hpp"
#include "fastrope/simd/region.hpp"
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

template <int Bytes, class Raw>
static FASTROPE_SHARED_VECTOR Raw load_bytes(const void* p) {
  return read<Raw>(p);
}

/// 16-bit floats round to nearest even. Bytes are sign-extended when read, and are the lowest of
/// each lane when written.
template <int N, int Bits>
static FASTROPE_VECTOR F32 load_lanes(const Float16<Bits>* p) {
  return {static_cast<float>(read<Float16<Bits>>(p))};
}
template <int N>
static FASTROPE_VECTOR U32 load_lanes(const std::int8_t* p) {
  return {static_cast<std::uint32_t>(read<std::int8_t>(p))};
}
template <int N, class T, class Register>
static FASTROPE_VECTOR void store_lanes(T* p, Register x) {
  const auto value = static_cast<T>(x.raw);
  std::memcpy(p, &value, sizeof value);
}

static FASTROPE_SHARED_VECTOR F32 splat(float x) { return {x}; }
static FASTROPE_SHARED_VECTOR F64 splat(double x) { return {x}; }
static FASTROPE_SHARED_VECTOR U32 splat(std::uint32_t x) { return {x}; }

/// Conversions keep the lanes that both types have, from the first. Integers count as signed, and
/// `to_integer` rounds towards zero.
static FASTROPE_SHARED_VECTOR F32 to_f32(U32 x) { return {static_cast<float>(bit_cast<int>(x))}; }
static FASTROPE_SHARED_VECTOR F64 to_f64(U32 x) { return {static_cast<double>(bit_cast<int>(x))}; }
static FASTROPE_VECTOR F32 to_f32(F64 x) { return {static_cast<float>(x.raw)}; }
static FASTROPE_VECTOR F64 to_f64(F32 x) { return {static_cast<double>(x.raw)}; }
static FASTROPE_SHARED_VECTOR U32 to_integer(F32 x) {
  return bit_cast<U32>(static_cast<int>(x.raw));
}
static FASTROPE_VECTOR F64 round_to_odd(F64 x) { return {detail::round_to_odd(x.raw)}; }

/// Of lanes under 2^31.
static FASTROPE_VECTOR U32 min_size(U32 a, U32 b) { return a.raw < b.raw ? a : b; }
static FASTROPE_VECTOR U32 max_size(U32 a, U32 b) { return a.raw < b.raw ? b : a; }
static FASTROPE_VECTOR std::uint32_t max_of_lanes(U32 x) { return x.raw; }
static FASTROPE_VECTOR float sum_of_lanes(F32 x) { return x.raw; }
static FASTROPE_VECTOR double sum_of_lanes(F64 x) { return x.raw; }
static FASTROPE_VECTOR float first_lane(F32 x) { return x.raw; }

/// The high half of the unsigned 64-bit product.
static FASTROPE_SHARED_VECTOR U32 mul_high(U32 x, std::uint32_t factor) {
  return {static_cast<std::uint32_t>(std::uint64_t{x.raw} * factor >> 32)};
}

static FASTROPE_SHARED_VECTOR F32 fused(F32 a, F32 b, F32 c) { return {fmaf(a.raw, b.raw, c.raw)}; }
static FASTROPE_SHARED_VECTOR F64 fused(F64 a, F64 b, F64 c) { return {fma(a.raw, b.raw, c.raw)}; }

/// a / sqrt(b)
static FASTROPE_VECTOR F32 over_root(F32 a, F32 b) { return {a.raw / sqrtf(b.raw)}; }
static FASTROPE_VECTOR F64 over_root(F64 a, F64 b) { return {a.raw / sqrt(b.raw)}; }

/// Lanes of `set` where the top bit of `flags` is set, of `clear` elsewhere.
template <class Register>
static FASTROPE_SHARED_VECTOR Register select(U32 flags, Register set, Register clear) {
#ifdef __CUDA_ARCH__
  return flags.raw >> 31 != 0 ? set : clear;
#else
  const Register options[] = {clear, set};  // A branch on a phase would be unpredictable.
  return options[flags.raw >> 31];
#endif
}

/// a0 b0 a1 b1 ...
template <class Register>
static FASTROPE_VECTOR Twin<Register> zip(Register a, Register b) {
  return {a, b};
}

/// The even lanes of `x`, then the odd ones.
template <class Register>
static FASTROPE_VECTOR Twin<Register> unzip(Twin<Register> x) {
  return x;
}

}  // namespace fastrope::detail::portable
