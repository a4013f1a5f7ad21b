#pragma once

#include "fastrope/core/compiler.hpp"
#include "fastrope/core/numbers.hpp"

namespace fastrope {

/// A view of attention heads in the caller's memory. Element `c` of a head is at
///
///     data[batch * batch_stride + token * token_stride + head * head_stride + c]
///
/// `T` is float, double, f16, bf16, fp8, q8_0 or std::complex, and may be const where the view is
/// only read. `head_dim` and the strides count elements of `T`: a head of 128 channels is 64
/// complex numbers or 4 blocks of q8_0. Strides may be changed freely, but must not be negative.
template <class T>
struct Heads {
  T* data;
  Index batches;
  Index tokens;  ///< In each batch entry.
  Index heads;
  Index head_dim;
  Index batch_stride;
  Index token_stride;
  Index head_stride;
  /// Set by an adapter that could not describe its array. A call then fails with this message.
  const char* fault = nullptr;
};

namespace detail {

/// Wraps on overflow, which the call that receives the view then reports.
FASTROPE_SHARED Index stride_over(Index count, Index stride) noexcept {
  return static_cast<Index>(static_cast<std::uint64_t>(count) * static_cast<std::uint64_t>(stride));
}

}  // namespace detail

/// A dense `[batches, tokens, heads, head_dim]` array.
template <class T>
FASTROPE_INLINE Heads<T> token_major(T* data, Index batches, Index tokens, Index heads,
                                     Index head_dim) noexcept {
  const Index row = detail::stride_over(heads, head_dim);
  return {data, batches, tokens, heads, head_dim, detail::stride_over(tokens, row), row, head_dim};
}

/// A dense `[tokens, heads, head_dim]` array.
template <class T>
FASTROPE_INLINE Heads<T> token_major(T* data, Index tokens, Index heads, Index head_dim) noexcept {
  return token_major(data, 1, tokens, heads, head_dim);
}

/// A dense `[batches, heads, tokens, head_dim]` array.
template <class T>
FASTROPE_INLINE Heads<T> head_major(T* data, Index batches, Index heads, Index tokens,
                                    Index head_dim) noexcept {
  const Index plane = detail::stride_over(tokens, head_dim);
  const Index batch = detail::stride_over(heads, plane);
  return {data, batches, tokens, heads, head_dim, batch, head_dim, plane};
}

/// A dense `[heads, tokens, head_dim]` array.
template <class T>
FASTROPE_INLINE Heads<T> head_major(T* data, Index heads, Index tokens, Index head_dim) noexcept {
  return head_major(data, 1, heads, tokens, head_dim);
}

}  // namespace fastrope
