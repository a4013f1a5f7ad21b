#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "fastrope/core/compiler.hpp"
#include "fastrope/core/numbers.hpp"

namespace fastrope {
namespace detail {

constexpr std::uint32_t float_infinity = 0x7F800000;
constexpr std::uint32_t float_sign = 0x80000000;

/// bits / 2^shift, rounded to nearest even.
FASTROPE_INLINE std::uint32_t round_off(std::uint32_t bits, std::uint32_t shift) noexcept {
  return (bits + (1U << (shift - 1)) - 1 + (bits >> shift & 1)) >> shift;
}

/// A double's bits that `round_to_odd` folds into the one above them. The 13 that stay fit a float
/// even where bf16 is subnormal, and are enough for any narrower type to round as if from all 53.
constexpr std::uint64_t folded_bits = (std::uint64_t{1} << 40) - 1;

FASTROPE_INLINE float round_to_odd(double value) noexcept {
  const auto bits = bit_cast<std::uint64_t>(value);
  return static_cast<float>(
      bit_cast<double>((bits | ((bits & folded_bits) + folded_bits)) & ~folded_bits));
}

constexpr std::uint32_t f16_rebias = (127U - 15) << 23;

// These convert the bits below the sign.
FASTROPE_INLINE std::uint32_t narrow_to_f16(std::uint32_t size) noexcept {
  if (size > float_infinity) return 0x7E00 | (size >> 13 & 0x1FF);
  if (size >= 0x477FF000) return 0x7C00;  // 65520 and above round to infinity.
  if (size >= 0x38800000) return round_off(size - f16_rebias, 13);
  if (size < 0x33000000) return 0;  // Under half the smallest subnormal.
  return round_off((size & 0x7FFFFF) | 0x800000, 126 - (size >> 23));
}

FASTROPE_INLINE std::uint32_t widen_from_f16(std::uint32_t size) noexcept {
  if (size >= 0x7C00) return float_infinity | size << 13;
  if (size >= 0x400) return (size << 13) + f16_rebias;
  return bit_cast<std::uint32_t>(static_cast<float>(size) * 0x1p-24F);
}

FASTROPE_INLINE std::uint32_t narrow_to_bf16(std::uint32_t size) noexcept {
  return size > float_infinity ? size >> 16 | 0x40 : round_off(size, 16);
}

template <class To, class From>
FASTROPE_INLINE auto* reinterpret_elements(From* data) noexcept {
  static_assert(sizeof(From) == sizeof(To), "the engine's type must have the same size");
  return reinterpret_cast<std::conditional_t<std::is_const_v<From>, const To, To>*>(data);
}

}  // namespace detail

/// Storage for a 16-bit float.
template <int ExponentBits>
struct Float16 {
  std::uint16_t bits;

  Float16() = default;

  /// Rounds once, to nearest even. NaN stays NaN.
  FASTROPE_INLINE explicit Float16(float value) noexcept : bits(encode(value)) {}
  template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>
  FASTROPE_INLINE explicit Float16(Number value) noexcept
      : bits(encode(detail::round_to_odd(static_cast<double>(value)))) {}

  FASTROPE_INLINE explicit operator float() const noexcept {
    const std::uint32_t size = bits & 0x7FFFU;
    return detail::bit_cast<float>((bits & 0x8000U) << 16 |
                                   (ExponentBits == 5 ? detail::widen_from_f16(size) : size << 16));
  }

 private:
  static FASTROPE_INLINE std::uint16_t encode(float value) noexcept {
    const auto wide = detail::bit_cast<std::uint32_t>(value);
    const std::uint32_t size = wide & ~detail::float_sign;
    return static_cast<std::uint16_t>(
        (wide ^ size) >> 16 |
        (ExponentBits == 5 ? detail::narrow_to_f16(size) : detail::narrow_to_bf16(size)));
  }
};

using f16 = Float16<5>;   ///< IEEE 754 binary16.
using bf16 = Float16<8>;  ///< The upper half of a float.

/// OCP FP8 E4M3, as in vLLM's caches: no infinity, and 448 at most. Values round to nearest even
/// and saturate. Only the kernels convert it.
struct Fp8 {
  std::uint8_t bits;
};

/// One block of ggml's q8_0: 32 channels, each `scale * values[i]`.
struct Q8Block {
  static constexpr int channels = 32;

  f16 scale;
  std::int8_t values[channels];
};

using fp8 = Fp8;
using q8_0 = Q8Block;

/// Passes an engine's own 16-bit type (`uint16_t`, `_Float16`, `c10::Half`, ...) to a view. The
/// library touches elements only as bytes, so this does not break strict aliasing.
template <class T>
FASTROPE_INLINE auto* as_f16(T* data) noexcept {
  return detail::reinterpret_elements<f16>(data);
}

/// As `as_f16`, for bfloat16 data.
template <class T>
FASTROPE_INLINE auto* as_bf16(T* data) noexcept {
  return detail::reinterpret_elements<bf16>(data);
}

/// As `as_f16`, for bytes of E4M3.
template <class T>
FASTROPE_INLINE auto* as_fp8(T* data) noexcept {
  return detail::reinterpret_elements<fp8>(data);
}

/// As `as_f16`, for the 34-byte `block_q8_0`.
template <class T>
FASTROPE_INLINE auto* as_q8_0(T* data) noexcept {
  return detail::reinterpret_elements<q8_0>(data);
}

namespace detail {

/// What one element of a view holds: a channel, a quantised block, or a complex number's two.
template <class T, class = void>
struct Element {
  using Channel = std::remove_const_t<T>;
  static constexpr Index channels = std::is_same_v<Channel, q8_0> ? q8_0::channels : 1;
};

// Recognised by shape, which spares every user the cost of including <complex>.
template <class T>
struct Element<T, std::void_t<decltype(std::declval<T&>().imag())>> {
  using Channel = typename T::value_type;
  static constexpr Index channels = 2;
};

template <class T>
using Channel = typename Element<T>::Channel;

template <class T>
constexpr bool is_floating = std::is_same_v<T, float> || std::is_same_v<T, double> ||
                             std::is_same_v<T, f16> || std::is_same_v<T, bf16>;

template <class T>
constexpr bool is_channel = is_floating<T> || std::is_same_v<T, fp8> || std::is_same_v<T, q8_0>;

/// The type that arithmetic on these channel types is done in.
template <class... Channels>
using Arithmetic = std::conditional_t<(std::is_same_v<Channels, double> || ...), double, float>;

}  // namespace detail
}  // namespace fastrope
