#pragma once

#include <cstdint>
#include <type_traits>

#include "fastrope/core/compiler.hpp"
#include "fastrope/core/fixed_point.hpp"
#include "fastrope/core/numbers.hpp"

namespace fastrope::detail {

/// The caller's array of numbers, with its type erased.
struct NumberList {
  enum class Type : Index { int32, uint32, int64, float32, float64 };

  const void* data;
  Type type;

  FASTROPE_SHARED bool is_fractional() const noexcept { return type >= Type::float32; }

  FASTROPE_INLINE Index bytes(Index count) const noexcept {
    return count * (type == Type::int64 || type == Type::float64 ? 8 : 4);
  }

  FASTROPE_SHARED Index integer(Index i) const noexcept {
    if (type == Type::int32) return at<std::int32_t>(i);
    return type == Type::uint32 ? at<std::uint32_t>(i) : at<std::int64_t>(i);
  }

  FASTROPE_SHARED double real(Index i) const noexcept {
    return type == Type::float32 ? static_cast<double>(at<float>(i)) : at<double>(i);
  }

  FASTROPE_SHARED Fixed fixed(Index i) const noexcept {
    return is_fractional() ? to_fixed(real(i)) : Fixed{static_cast<std::uint64_t>(integer(i)), 0};
  }

 private:
  template <class T>
  FASTROPE_SHARED T at(Index i) const noexcept {
    return read<T>(static_cast<const T*>(data) + i);
  }
};

template <class T>
FASTROPE_INLINE NumberList number_list(const T* data) noexcept {
  static_assert(std::is_arithmetic_v<T> && (sizeof(T) == 4 || sizeof(T) == 8),
                "pass 32-bit or 64-bit integers, floats or doubles");
  using Type = NumberList::Type;
  if constexpr (std::is_floating_point_v<T>) {
    return {data, sizeof(T) == 4 ? Type::float32 : Type::float64};
  } else if constexpr (sizeof(T) == 4) {
    return {data, std::is_signed_v<T> ? Type::int32 : Type::uint32};
  } else {
    return {data, Type::int64};
  }
}

template <class T>
FASTROPE_INLINE NumberList integer_list(const T* data) noexcept {
  static_assert(std::is_integral_v<T>, "pass 32-bit or 64-bit integers");
  return number_list(data);
}

}  // namespace fastrope::detail
