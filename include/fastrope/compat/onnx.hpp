#pragma once

// ONNX's two RotaryEmbedding operators. All tensors are dense.

#include <cstdint>
#include <type_traits>

#include "fastrope/compat/tensor.hpp"
#include "fastrope/cpu/run.hpp"

namespace fastrope {
namespace onnx {

/// 0 stands for an attribute that is not set.
struct Attributes {
  Index interleaved = 0;
  Index rotary_embedding_dim = 0;
  Index num_heads = 0;
};

using PositionIds = Tensor<const std::int64_t>;

}  // namespace onnx

namespace detail {

/// `[batch, heads, tokens, head]`, or `[batch, tokens, heads * head]`.
template <class T>
static FASTROPE_INLINE Status onnx_heads(const Tensor<T>& x, Index heads, Heads<T>& view) noexcept {
  if (!is_dense(x) || x.rank < 3) return {Code::bad_view, "X must be dense, of rank 3 or 4"};
  if (x.rank == 4) {
    view = head_major(x.data, x.sizes[0], x.sizes[1], x.sizes[2], x.sizes[3]);
    return {};
  }
  if (heads < 1 || x.sizes[2] % heads != 0)
    return {Code::bad_view, "X of rank 3 needs a num_heads that divides its last size"};
  view = token_major(x.data, x.sizes[0], x.sizes[1], heads, x.sizes[2] / heads);
  return {};
}

template <class T, class Cache>
static FASTROPE_INLINE Status onnx_rotate(Part part, const onnx::Attributes& attributes,
                                          const Heads<T>& x, const Tensor<Cache>& cos,
                                          const Tensor<Cache>& sin, const Positions& positions,
                                          std::remove_const_t<T>* y) noexcept {
  bool alike = is_dense(cos) && is_dense(sin) && cos.rank == sin.rank;
  for (int axis = 0; alike && axis < cos.rank; ++axis) alike = cos.sizes[axis] == sin.sizes[axis];
  if (!alike) return {Code::bad_table, "cos_cache and sin_cache must be dense and of one shape"};
  if (attributes.interleaved != 0 && attributes.interleaved != 1)
    return {Code::bad_spec, "interleaved must be 0 or 1"};
  const Spec spec{
      x.head_dim, 0, attributes.interleaved != 0 ? Pairing::interleaved : Pairing::half,
      attributes.rotary_embedding_dim != 0 ? attributes.rotary_embedding_dim : x.head_dim, 0};
  // Given such a cache, ONNX Runtime refuses it or steps through it by the wrong width.
  if (spec.rotary_dim > 0 && cos.sizes[cos.rank - 1] > spec.rotary_dim / 2)
    return {Code::bad_table,
            "the caches are wider than half of rotary_embedding_dim, or of the head"};
  const Heads<std::remove_const_t<T>> output{
      y, x.batches, x.tokens, x.heads, x.head_dim, x.batch_stride, x.token_stride, x.head_stride};
  return detail::run_once(Action::rotate, part,
                          separate_table(spec, cos.data, sin.data, leading_size(cos, cos.rank - 1),
                                         cos.sizes[cos.rank - 1]),
                          positions, operand(x).into(output));
}

template <class Any, class T>
static FASTROPE_INLINE bool has_a_row_per_token(const Tensor<Any>& tensor, int rank,
                                                const Heads<T>& x) noexcept {
  return tensor.rank == rank && is_dense(tensor) && tensor.sizes[0] == x.batches &&
         tensor.sizes[1] == x.tokens;
}

}  // namespace detail

namespace onnx {

/// `RotaryEmbedding` of opset 23. With `position_ids` of `[batch, tokens]` the caches are
/// `[rows, pairs]`; with `{}` they are `[batch, tokens, pairs]`. `y` has the shape of `x`, and may
/// be its data.
template <class T, class Cache>
static inline Status rotary_embedding(const Attributes& attributes, const Tensor<T>& x,
                                      const Tensor<Cache>& cos_cache,
                                      const Tensor<Cache>& sin_cache,
                                      const PositionIds& position_ids, std::remove_const_t<T>* y,
                                      Part part = {}) noexcept {
  Heads<T> heads{};
  FASTROPE_TRY(detail::onnx_heads(x, attributes.num_heads, heads));
  const bool has_ids = position_ids.rank != 0;
  if (has_ids && !detail::has_a_row_per_token(position_ids, 2, heads)) {
    return {Code::bad_positions, "position_ids must be [batch, tokens]"};
  }
  if (has_ids ? cos_cache.rank != 2 : !detail::has_a_row_per_token(cos_cache, 3, heads)) {
    return {Code::bad_table,
            "the caches must be [rows, pairs], or [batch, tokens, pairs] without position_ids"};
  }
  const Positions positions =
      has_ids ? Positions::list(position_ids.data, detail::leading_size(position_ids, 2))
              : Positions::in_order();
  return detail::onnx_rotate(part, attributes, heads, cos_cache, sin_cache, positions, y);
}

/// `com.microsoft.RotaryEmbedding`. `position_ids` is `[batch, tokens]`, or one element that is the
/// first position of every batch entry. `is_packed_batching` is not covered.
template <class T, class Cache>
static inline Status microsoft_rotary_embedding(const Attributes& attributes, const Tensor<T>& x,
                                                const PositionIds& position_ids,
                                                const Tensor<Cache>& cos_cache,
                                                const Tensor<Cache>& sin_cache,
                                                std::remove_const_t<T>* y,
                                                Part part = {}) noexcept {
  if (cos_cache.rank != 2 || cos_cache.sizes[1] < 1)
    return {Code::bad_table, "the caches must be [rows, pairs]"};
  Index num_heads = attributes.num_heads;
  if (num_heads == 0 && x.rank == 3) {
    if (attributes.rotary_embedding_dim != 0)
      return {Code::bad_view, "rotary_embedding_dim needs num_heads"};
    if (x.sizes[2] % cos_cache.sizes[1] == 0 && x.sizes[2] / cos_cache.sizes[1] % 2 == 0)
      num_heads = x.sizes[2] / cos_cache.sizes[1] / 2;
  }
  Heads<T> heads{};
  FASTROPE_TRY(detail::onnx_heads(x, num_heads, heads));
  const bool is_offset = position_ids.data != nullptr && position_ids.rank >= 0 &&
                         detail::leading_size(position_ids, position_ids.rank) == 1;
  if (!is_offset && !detail::has_a_row_per_token(position_ids, 2, heads)) {
    return {Code::bad_positions, "position_ids must be [batch, tokens] or one element"};
  }
  const Positions positions =
      is_offset ? Positions::starting_at(*position_ids.data)
                : Positions::list(position_ids.data, detail::leading_size(position_ids, 2));
  return detail::onnx_rotate(part, attributes, heads, cos_cache, sin_cache, positions, y);
}

}  // namespace onnx
}  // namespace fastrope
