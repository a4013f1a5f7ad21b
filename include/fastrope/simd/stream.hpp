#pragma once

// Stores that go past the caches, and so need not read a line before they write it. They have been
// measured only on x86, and are ordinary stores elsewhere.

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "fastrope/core/numbers.hpp"
#include "fastrope/simd/isa.hpp"

namespace fastrope::detail {

#ifdef FASTROPE_X86

constexpr bool can_stream = true;

static FASTROPE_INLINE void stream(const std::byte* from, std::byte* to, Index bytes) noexcept {
  if (((reinterpret_cast<std::uintptr_t>(to) | static_cast<std::uintptr_t>(bytes)) & 15) != 0) {
    std::memcpy(to, from, static_cast<std::size_t>(bytes));
    return;
  }
  for (Index i = 0; i < bytes; i += 16)
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + i),
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + i)));
}

/// Orders the streamed stores before any that follow, such as a signal to another thread.
static FASTROPE_INLINE void end_streams() noexcept { _mm_sfence(); }

#else

constexpr bool can_stream = false;

static FASTROPE_INLINE void stream(const std::byte* from, std::byte* to, Index bytes) noexcept {
  std::memcpy(to, from, static_cast<std::size_t>(bytes));
}

static FASTROPE_INLINE void end_streams() noexcept {}

#endif

}  // namespace fastrope::detail
