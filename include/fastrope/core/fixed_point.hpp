#pragma once

#include <cstdint>

#include "fastrope/core/compiler.hpp"
#include "fastrope/core/numbers.hpp"

namespace fastrope::detail {

/// The number `whole + fraction / 2^64`, in 128-bit two's complement. Positions and frequencies
/// are both held this way, so that their product drops its whole turns exactly.
struct Fixed {
  std::uint64_t whole;
  std::uint64_t fraction;
};

FASTROPE_SHARED std::uint32_t low_word(std::uint64_t x) noexcept {
  return static_cast<std::uint32_t>(x);
}
FASTROPE_SHARED std::uint32_t high_word(std::uint64_t x) noexcept { return low_word(x >> 32); }

FASTROPE_SHARED Fixed operator+(Fixed a, Fixed b) noexcept {
  const std::uint64_t fraction = a.fraction + b.fraction;
  return {a.whole + b.whole + (fraction < a.fraction ? 1 : 0), fraction};
}

FASTROPE_SHARED Fixed operator-(Fixed a) noexcept {
  return Fixed{~a.whole, ~a.fraction} + Fixed{0, 1};
}

/// Needs |value| < 2^63. Drops what lies below 2^-64, towards zero.
FASTROPE_SHARED Fixed to_fixed(double value) noexcept {
  const double size = value < 0 ? -value : value;
  const auto whole = static_cast<Index>(size);
  const Fixed fixed{static_cast<std::uint64_t>(whole),
                    static_cast<std::uint64_t>((size - static_cast<double>(whole)) * 0x1p64)};
  return value < 0 ? -fixed : fixed;
}

}  // namespace fastrope::detail
