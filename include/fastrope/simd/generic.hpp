#pragma once

// portable.hpp's registers as GCC's and Clang's own vectors. Contracts: scalar.hpp.

#include <cstdint>
#include <cstring>

#include "fastrope/core/elements.hpp"
#include "fastrope/simd/region.hpp"
#include "fastrope/simd/twin.hpp"

namespace fastrope::detail::portable {

using Floats = float __attribute__((vector_size(16)));
using Doubles = double __attribute__((vector_size(16)));
using Longs = std::uint64_t __attribute__((vector_size(16)));
using Words = std::uint32_t __attribute__((vector_size(16)));
using Ints = std::int32_t __attribute__((vector_size(16)));
using Halves = std::uint16_t __attribute__((vector_size(16)));
using Shorts = std::int16_t __attribute__((vector_size(16)));

struct F32 {
  Floats raw;
};
struct F64 {
  Doubles raw;
};
struct U32 {
  Words raw;
};

template <class Real>
constexpr int lanes = 16 / sizeof(Real);

template <int Bytes, class Raw>
static FASTROPE_VECTOR Raw load_bytes(const void* p) {
  if constexpr (Bytes == 16) {
    return read<Raw>(p);
  } else {
    std::uint64_t bits = 0;  // A part of a vector would be written to memory and stall its load.
    std::memcpy(&bits, p, Bytes);
    return Raw(Longs{bits, 0});
  }
}

static FASTROPE_VECTOR F32 splat(float x) { return {Floats{x, x, x, x}}; }
static FASTROPE_VECTOR F64 splat(double x) { return {Doubles{x, x}}; }
static FASTROPE_VECTOR U32 splat(std::uint32_t x) { return {Words{x, x, x, x}}; }

static FASTROPE_VECTOR F32 to_f32(U32 x) { return {__builtin_convertvector(Ints(x.raw), Floats)}; }
static FASTROPE_VECTOR F64 to_f64(U32 x) {
  return {Doubles{static_cast<double>(Ints(x.raw)[0]), static_cast<double>(Ints(x.raw)[1])}};
}
static FASTROPE_VECTOR F32 to_f32(F64 x) {
  return {Floats{static_cast<float>(x.raw[0]), static_cast<float>(x.raw[1]), 0, 0}};
}
static FASTROPE_VECTOR F64 to_f64(F32 x) { return {Doubles{x.raw[0], x.raw[1]}}; }
static FASTROPE_VECTOR U32 to_integer(F32 x) {
  return {Words(__builtin_convertvector(x.raw, Ints))};
}
static FASTROPE_VECTOR F64 round_to_odd(F64 x) {
  return {Doubles((Longs(x.raw) | ((Longs(x.raw) & folded_bits) + folded_bits)) & ~folded_bits)};
}

static FASTROPE_VECTOR U32 min_size(U32 a, U32 b) {
  return {Ints(a.raw) < Ints(b.raw) ? a.raw : b.raw};
}
static FASTROPE_VECTOR U32 max_size(U32 a, U32 b) {
  return {Ints(a.raw) < Ints(b.raw) ? b.raw : a.raw};
}
static FASTROPE_VECTOR std::uint32_t max_of_lanes(U32 x) {
  const Words two = max_size(x, {Words{x.raw[2], x.raw[3], x.raw[0], x.raw[1]}}).raw;
  return two[0] < two[1] ? two[1] : two[0];
}
static FASTROPE_VECTOR float sum_of_lanes(F32 x) {
  return (x.raw[0] + x.raw[2]) + (x.raw[1] + x.raw[3]);
}
static FASTROPE_VECTOR double sum_of_lanes(F64 x) { return x.raw[0] + x.raw[1]; }
static FASTROPE_VECTOR float first_lane(F32 x) { return x.raw[0]; }

static FASTROPE_VECTOR U32 mul_high(U32 x, std::uint32_t factor) {
  const auto high = [&](int lane) FASTROPE_VECTOR_LAMBDA {
    return static_cast<std::uint32_t>(std::uint64_t{x.raw[lane]} * factor >> 32);
  };
  return {Words{high(0), high(1), high(2), high(3)}};
}

static FASTROPE_VECTOR F32 fused(F32 a, F32 b, F32 c) {
  const auto lane = [&](int i) FASTROPE_VECTOR_LAMBDA {
    return __builtin_fmaf(a.raw[i], b.raw[i], c.raw[i]);
  };
  return {Floats{lane(0), lane(1), lane(2), lane(3)}};
}
static FASTROPE_VECTOR F64 fused(F64 a, F64 b, F64 c) {
  return {Doubles{__builtin_fma(a.raw[0], b.raw[0], c.raw[0]),
                  __builtin_fma(a.raw[1], b.raw[1], c.raw[1])}};
}

static FASTROPE_VECTOR F32 over_root(F32 a, F32 b) {
  for (int i = 0; i < 4; ++i) b.raw[i] = __builtin_sqrtf(b.raw[i]);
  return {a.raw / b.raw};
}
static FASTROPE_VECTOR F64 over_root(F64 a, F64 b) {
  return {a.raw / Doubles{__builtin_sqrt(b.raw[0]), __builtin_sqrt(b.raw[1])}};
}

static FASTROPE_VECTOR F32 select(U32 flags, F32 set, F32 clear) {
  return {Ints(flags.raw) < 0 ? set.raw : clear.raw};
}
static FASTROPE_VECTOR F64 select(U32 flags, F64 set, F64 clear) {
  const U32 both{Words{flags.raw[0], flags.raw[0], flags.raw[1], flags.raw[1]}};
  return {Doubles(select(both, F32{Floats(set.raw)}, F32{Floats(clear.raw)}).raw)};
}

static FASTROPE_VECTOR Twin<F32> zip(F32 a, F32 b) {
  return {{Floats{a.raw[0], b.raw[0], a.raw[1], b.raw[1]}},
          {Floats{a.raw[2], b.raw[2], a.raw[3], b.raw[3]}}};
}
static FASTROPE_VECTOR Twin<F64> zip(F64 a, F64 b) {
  return {{Doubles{a.raw[0], b.raw[0]}}, {Doubles{a.raw[1], b.raw[1]}}};
}
static FASTROPE_VECTOR Twin<F32> unzip(Twin<F32> x) {
  const Floats a = x.low.raw;
  const Floats b = x.high.raw;
  return {{Floats{a[0], a[2], b[0], b[2]}}, {Floats{a[1], a[3], b[1], b[3]}}};
}
static FASTROPE_VECTOR Twin<F64> unzip(Twin<F64> x) { return zip(x.low, x.high); }

/// x1 x0 x3 x2 ...
static FASTROPE_VECTOR F32 swap_neighbours(F32 x) {
  return {Floats{x.raw[1], x.raw[0], x.raw[3], x.raw[2]}};
}
static FASTROPE_VECTOR F64 swap_neighbours(F64 x) { return {Doubles{x.raw[1], x.raw[0]}}; }

// 16-bit floats convert eight at a time, as the upper and the lower halves of their floats. The few
// f16 values that are subnormal or not finite take the scalar conversions.

static FASTROPE_VECTOR bool any(Shorts flags) { return (Longs(flags)[0] | Longs(flags)[1]) != 0; }

static FASTROPE_VECTOR Twin<F32> join_halves(Halves upper, Halves lower) {
  return {{Floats(Words(upper) << 16 | (Words(lower) & 0xFFFF))},
          {Floats((Words(upper) & 0xFFFF0000) | Words(lower) >> 16)}};
}

static FASTROPE_VECTOR Twin<Halves> split_halves(Twin<F32> x) {
  const auto even = Words(x.low.raw);
  const auto odd = Words(x.high.raw);
  return {Halves((even & 0xFFFF) | odd << 16), Halves(even >> 16 | (odd & 0xFFFF0000))};
}

static __attribute__((cold)) FASTROPE_NOINLINE Floats widen_slowly(Words bits) {
  Floats values{};
  for (int i = 0; i < 4; ++i)
    values[i] = static_cast<float>(bit_cast<f16>(static_cast<std::uint16_t>(bits[i])));
  return values;
}

static __attribute__((cold)) FASTROPE_NOINLINE Halves narrow_slowly(Floats even, Floats odd) {
  Halves bits{};
  for (int i = 0; i < 8; ++i) bits[i] = f16(i % 2 == 0 ? even[i / 2] : odd[i / 2]).bits;
  return bits;
}

static FASTROPE_VECTOR Twin<F32> widen(const bf16* /*type*/, Halves bits) {
  return join_halves(bits, Halves{});
}

static FASTROPE_VECTOR Twin<F32> widen(const f16* /*type*/, Halves bits) {
  const Halves size = bits & 0x7FFF;
  const Shorts is_zero = size == 0;
  if (any(~is_zero & (Shorts(size + 0x400) < 0x800)))
    return {{widen_slowly(Words(bits))}, {widen_slowly(Words(bits) >> 16)}};
  return join_halves(((size >> 3) + (~Halves(is_zero) & 0x3800)) | (bits ^ size), bits << 13);
}

static FASTROPE_VECTOR Halves narrow(const bf16* /*type*/, Twin<F32> x) {
  const auto [lower, upper] = split_halves(x);
  const Shorts carry = Shorts((lower | (upper & 1)) ^ 0x8000) > 0;
  return upper - Halves(carry & (Shorts(upper & 0x7FFF) < 0x7F80));
}

static FASTROPE_VECTOR Halves narrow(const f16* /*type*/, Twin<F32> x) {
  const auto [lower, upper] = split_halves(x);
  const Halves size = upper & 0x7FFF;
  const Shorts shows = Shorts(size) > 0x32FF;  // From half the smallest subnormal on.
  if (any(shows & (Shorts(size + 0x3880) < 0x7100))) return narrow_slowly(x.low.raw, x.high.raw);
  const Halves kept = ((size - 0x3800) << 3) | lower >> 13;
  const Shorts carry = Shorts((lower & 0x1FFF) | (kept & 1)) > 0x1000;
  return ((kept - Halves(carry)) & Halves(shows)) | (upper ^ size);
}

/// Two registers of channels, as the even ones and the odd ones. Any NaN to be stored is quiet.
template <int Bits>
static FASTROPE_VECTOR Twin<F32> load_even_odd(const Float16<Bits>* p) {
  return widen(p, read<Halves>(p));
}
template <int Bits>
static FASTROPE_VECTOR void store_even_odd(Float16<Bits>* p, Twin<F32> x) {
  const Halves bits = narrow(p, x);
  std::memcpy(static_cast<void*>(p), &bits, sizeof bits);
}

template <int N, int Bits>
static FASTROPE_KERNEL FASTROPE_NOINLINE F32 load_lanes(const Float16<Bits>* p) {
  const Twin<F32> x = widen(p, load_bytes<2 * N, Halves>(p));
  return zip(x.low, x.high).low;
}
template <int N, int Bits>
static FASTROPE_KERNEL FASTROPE_NOINLINE void store_lanes(Float16<Bits>* p, F32 x) {
  const Words quiet =
      Words(x.raw) | (Words(Ints(Words(x.raw) & ~float_sign) > 0x7F800000) & 0x400000);
  const Halves bits = narrow(p, unzip(Twin<F32>{{Floats(quiet)}, {}}));
  std::memcpy(static_cast<void*>(p), &bits, 2 * N);
}

template <int N>
static FASTROPE_VECTOR U32 load_lanes(const std::int8_t* p) {
  std::int8_t bytes[4]{};
  std::memcpy(bytes, p, N);
  return U32{Words(Ints{bytes[0], bytes[1], bytes[2], bytes[3]})};
}
template <int N>
static FASTROPE_VECTOR void store_lanes(std::int8_t* p, U32 x) {
  const Longs pairs = Longs(x.raw & 0xFF) | Longs(x.raw & 0xFF) >> 24;
  const std::uint64_t bytes = (pairs[0] & 0xFFFF) | pairs[1] << 16;
  std::memcpy(p, &bytes, N);
}

}  // namespace fastrope::detail::portable
