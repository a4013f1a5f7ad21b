#pragma once

#include <cstdint>
#include <cstring>

#include "fastrope/core/compiler.hpp"

namespace fastrope {

/// The type of every count, index and stride.
using Index = std::int64_t;

namespace detail {

/// Reads a `T` from memory of any type and, except on a GPU, of any alignment.
template <class T>
FASTROPE_SHARED T read(const void* address) noexcept {
#ifdef __CUDA_ARCH__
  return *static_cast<const T*>(address);  // A copy would go byte by byte.
#else
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
#endif
}

template <class To, class From>
FASTROPE_SHARED To bit_cast(From value) noexcept {
  static_assert(sizeof(To) == sizeof(From));
  To result;
  std::memcpy(&result, &value, sizeof result);
  return result;
}

template <class T>
constexpr Index size_of = sizeof(T);

FASTROPE_SHARED Index smaller(Index a, Index b) noexcept { return a < b ? a : b; }
FASTROPE_SHARED Index larger(Index a, Index b) noexcept { return a < b ? b : a; }

struct Range {
  Index begin;
  Index end;

  FASTROPE_INLINE Index size() const noexcept { return end - begin; }
};

template <class T>
struct Span {
  T* first;
  Index count;

  FASTROPE_INLINE T* begin() const noexcept { return first; }
  FASTROPE_INLINE T* end() const noexcept { return first + count; }
};

/// |value| < limit, and false for NaN. Compares bits, since -ffast-math assumes NaN away.
FASTROPE_SHARED bool is_within(double value, double limit) noexcept {
  return bit_cast<std::uint64_t>(value) << 1 < bit_cast<std::uint64_t>(limit) << 1;
}

FASTROPE_SHARED bool is_finite(double value) noexcept {
  return bit_cast<std::uint64_t>(value) << 1 >> 53 != 0x7FF;
}

}  // namespace detail
}  // namespace fastrope
