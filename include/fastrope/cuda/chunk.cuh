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

template <class T, int N>
struct alignas(N * sizeof(T) < widest_load ? N * sizeof(T) : widest_load) Chunk {
  T at[std::size_t{N}];
};

template <int N, class T>
static FASTROPE_SHARED Chunk<T, N> load_chunk(const T* first) noexcept {
#ifndef __CUDA_ARCH__
  assert(reinterpret_cast<std::uintptr_t>(first) % alignof(Chunk<T, N>) ==
         0);  // A GPU would fault.
#endif
  return read<Chunk<T, N>>(first);
}

template <int N, class T>
static FASTROPE_SHARED void store_chunk(T* first, const Chunk<T, N>& chunk) noexcept {
#ifdef __CUDA_ARCH__
  *reinterpret_cast<Chunk<T, N>*>(first) = chunk;
#else
  assert(reinterpret_cast<std::uintptr_t>(first) % alignof(Chunk<T, N>) == 0);
  std::memcpy(first, &chunk, sizeof chunk);
#endif
}

static FASTROPE_SHARED float widen(float x) noexcept { return x; }
static FASTROPE_SHARED float widen(f16 x) noexcept {
  return __half2float(__ushort_as_half(x.bits));
}
static FASTROPE_SHARED float widen(bf16 x) noexcept {
  return __bfloat162float(__ushort_as_bfloat16(x.bits));
}
static FASTROPE_SHARED float widen(fp8 x) noexcept {
  return __half2float(__nv_cvt_fp8_to_halfraw(x.bits, __NV_E4M3));
}

static FASTROPE_SHARED void narrow(float x, float& out) noexcept { out = x; }
static FASTROPE_SHARED void narrow(float x, f16& out) noexcept {
  out.bits = __half_as_ushort(__float2half_rn(x));
}
static FASTROPE_SHARED void narrow(float x, bf16& out) noexcept {
  out.bits = __bfloat16_as_ushort(__float2bfloat16_rn(x));
}
static FASTROPE_SHARED void narrow(float x, fp8& out) noexcept {
  out.bits = __nv_cvt_float_to_fp8(x, __NV_SATFINITE, __NV_E4M3);
}

template <class To, int N, class From>
static FASTROPE_SHARED Chunk<To, N> convert(const Chunk<From, N>& chunk) noexcept {
  Chunk<To, N> result;
  for (int i = 0; i < N; ++i) narrow(widen(chunk.at[i]), result.at[i]);
  return result;
}

/// An array of float, f16 or bf16. All threads branch alike on its type, so one kernel serves all.
struct Numbers {
  const void* data;
  ChannelType type;
};

template <int N>
static FASTROPE_SHARED Chunk<float, N> load_floats(Numbers numbers, Index first) noexcept {
  if (numbers.type == ChannelType::f32)
    return load_chunk<N>(static_cast<const float*>(numbers.data) + first);
  if (numbers.type == ChannelType::f16)
    return convert<float>(load_chunk<N>(static_cast<const f16*>(numbers.data) + first));
  return convert<float>(load_chunk<N>(static_cast<const bf16*>(numbers.data) + first));
}

}  // namespace fastrope::detail::gpu
