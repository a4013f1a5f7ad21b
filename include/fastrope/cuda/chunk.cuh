#pragma once

// A thread's few neighbouring channels, which move in loads and stores of up to 16 bytes.

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <cassert>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "fastrope/call/view.hpp"
#include "fastrope/core/elements.hpp"

// Arrays stay in registers only if every loop over them is unrolled. Loops over memory seldom run
// twice, and unrolling them would only cost registers.
#ifdef __CUDA_ARCH__
#define FASTROPE_UNROLL _Pragma("unroll")
#define FASTROPE_ROLLED _Pragma("unroll 1")
#else
#define FASTROPE_UNROLL
#define FASTROPE_ROLLED
#endif

namespace fastrope::detail::gpu {

template <class T>
constexpr bool is_gpu_channel =
    is_channel<T> && !std::is_same_v<T, double> && !std::is_same_v<T, q8_0>;

/// What weights and tables may hold.
template <class T>
constexpr bool is_gpu_number = is_gpu_channel<T> && !std::is_same_v<T, fp8>;

constexpr int widest_load = 16;  // In bytes.

/// The channels of a chunk where the views' alignment allows it. Otherwise a chunk has one.
template <class Source>
constexpr int wide_chunk = std::is_same_v<Source, float> ? 4 : 8;

/// N channels as they are stored. Whole words keep two 16-bit channels in one register.
template <class T, int N>
struct alignas(N * sizeof(T) < widest_load ? N * sizeof(T) : widest_load) Chunk {
  using Narrow = std::conditional_t<sizeof(T) == 1, std::uint8_t, std::uint16_t>;
  using Word = std::conditional_t<(N * sizeof(T) < 4), Narrow, std::uint32_t>;

  Word words[N * sizeof(T) / sizeof(Word)];
};

template <int N>
struct Floats {
  float at[std::size_t{N}];
};

template <int N, class T>
static FASTROPE_SHARED Chunk<T, N> load_chunk(const T* first) noexcept {
#ifndef __CUDA_ARCH__
  // A GPU would fault.
  assert(reinterpret_cast<std::uintptr_t>(first) % alignof(Chunk<T, N>) == 0);
#endif
  return read<Chunk<T, N>>(first);
}

template <int N, class T>
static FASTROPE_SHARED void store_chunk(T* first, const Chunk<T, N>& chunk) noexcept {
#ifdef __CUDA_ARCH__
  // The compiler would split a plain assignment into words.
  [[maybe_unused]] const auto* const words = chunk.words;
  [[maybe_unused]] auto* const address = reinterpret_cast<std::uint32_t*>(first);
  if constexpr (sizeof chunk >= sizeof(uint4)) {
    for (int i = 0; i < int{sizeof chunk / sizeof *words}; i += 4)
      asm volatile("st.global.v4.b32 [%0], {%1, %2, %3, %4};" ::"l"(address + i), "r"(words[i]),
                   "r"(words[i + 1]), "r"(words[i + 2]), "r"(words[i + 3]));
  } else if constexpr (sizeof chunk == sizeof(uint2)) {
    asm volatile("st.global.v2.b32 [%0], {%1, %2};" ::"l"(address), "r"(words[0]), "r"(words[1]));
  } else {
    *reinterpret_cast<Chunk<T, N>*>(first) = chunk;
  }
#else
  assert(reinterpret_cast<std::uintptr_t>(first) % alignof(Chunk<T, N>) == 0);
  std::memcpy(static_cast<void*>(first), &chunk, sizeof chunk);
#endif
}

// A GPU converts two channels in one instruction. They are the low bits of a word.

template <class T>
static FASTROPE_SHARED float2 widen_two(std::uint32_t bits) noexcept {
  if constexpr (std::is_same_v<T, bf16>) {
    return {bit_cast<float>(bits << 16), bit_cast<float>(bits & 0xFFFF0000U)};
  } else if constexpr (std::is_same_v<T, f16>) {
    return __half22float2(bit_cast<__half2_raw>(bits));
  } else {
    return __half22float2(__nv_cvt_fp8x2_to_halfraw2(static_cast<std::uint16_t>(bits), __NV_E4M3));
  }
}

template <class T>
static FASTROPE_SHARED std::uint32_t narrow_two(float2 two) noexcept {
  if constexpr (std::is_same_v<T, bf16>) {
    return bit_cast<std::uint32_t, __nv_bfloat162_raw>(__float22bfloat162_rn(two));
  } else if constexpr (std::is_same_v<T, f16>) {
    return bit_cast<std::uint32_t, __half2_raw>(__float22half2_rn(two));
  } else {
    return __nv_cvt_float2_to_fp8x2(two, __NV_SATFINITE, __NV_E4M3);
  }
}

template <class T, int N>
static FASTROPE_SHARED Floats<N> widen(const Chunk<T, N>& chunk) noexcept {
  if constexpr (std::is_same_v<T, float>) {
    return bit_cast<Floats<N>>(chunk);
  } else {
    Floats<N> x;
    for (int i = 0, bit = 0; i < N; i += 2, bit += 16 * int{sizeof(T)}) {
      const float2 two = widen_two<T>(std::uint32_t{chunk.words[bit / 32]} >> bit % 32);
      x.at[i] = two.x;
      if constexpr (N > 1) x.at[i + 1] = two.y;
    }
    return x;
  }
}

template <class T, int N>
static FASTROPE_SHARED Chunk<T, N> narrow(const Floats<N>& x) noexcept {
  if constexpr (std::is_same_v<T, float>) {
    return bit_cast<Chunk<T, N>>(x);
  } else {
    Chunk<T, N> chunk{};
    for (int i = 0, bit = 0; i < N; i += 2, bit += 16 * int{sizeof(T)}) {
      const std::uint32_t two = narrow_two<T>({x.at[i], x.at[(i + 1) % N]});
      chunk.words[bit / 32] |= static_cast<typename Chunk<T, N>::Word>(two << bit % 32);
    }
    return chunk;
  }
}

/// An array of float, f16 or bf16. All threads branch alike on its type, so one kernel serves all.
struct Numbers {
  const void* data;
  ChannelType type;
};

template <int N>
static FASTROPE_SHARED Floats<N> load_floats(Numbers numbers, Index first) noexcept {
  const bool is_f32 = numbers.type == ChannelType::f32;
  // One address for all types, as the compiler would keep each type's in registers.
  const void* const at = static_cast<const std::byte*>(numbers.data) + first * (is_f32 ? 4 : 2);
  if (is_f32) return widen(load_chunk<N>(static_cast<const float*>(at)));
  if (numbers.type == ChannelType::f16) return widen(load_chunk<N>(static_cast<const f16*>(at)));
  return widen(load_chunk<N>(static_cast<const bf16*>(at)));
}

}  // namespace fastrope::detail::gpu
