#pragma once

#include <type_traits>

#include "fastrope/compat/tensor.hpp"
#include "fastrope/cpu/run.hpp"

namespace fastrope {
namespace detail {

/// The sizes of `positions`, then `[heads * head_size]` or `[heads, head_size]`.
template <class T, class Integer>
static FASTROPE_INLINE Status vllm_heads(const Tensor<T>& x, const Tensor<Integer>& positions,
                                         Index head_size, Heads<T>& view) noexcept {
  const int token = positions.rank - 1;
  const int last = x.rank - 1;
  const bool flat = last == token + 1;
  if ((!flat && last != token + 2) || x.sizes[0] != positions.sizes[0] ||
      x.sizes[token] != positions.sizes[token]) {
    return {Code::bad_view, "query and key must have the sizes of positions, then one or two more"};
  }
  if (head_size < 1 || x.strides[last] != 1 ||
      (flat ? x.sizes[last] % head_size != 0 : x.sizes[last] != head_size)) {
    return {Code::bad_view, "query and key must end in contiguous heads of head_size"};
  }
  view = {x.data,           token == 1 ? x.sizes[0] : 1,
          x.sizes[token],   flat ? x.sizes[last] / head_size : x.sizes[last - 1],
          head_size,        x.strides[0],
          x.strides[token], flat ? head_size : x.strides[last - 1]};
  return {};
}

}  // namespace detail

namespace vllm {

/// vLLM's `rotary_embedding`, in place. Unlike it, this refuses a position outside the cache.
///
/// @param positions      `[tokens]` or `[batch, tokens]`.
/// @param query, key     Those sizes, then `[heads * head_size]` or `[heads, head_size]`, with any
///                       strides. `key` is `{}` if absent.
/// @param cos_sin_cache  `[max_position, rotary_dim]`.
template <class Integer, class T, class Cache>
static inline Status rotary_embedding(const Tensor<Integer>& positions, const Tensor<T>& query,
                                      const Tensor<std::remove_const_t<T>>& key, Index head_size,
                                      const Tensor<Cache>& cos_sin_cache, bool is_neox,
                                      Part part = {}) noexcept {
  if (!detail::is_dense(positions) || positions.rank > 2)
    return {Code::bad_positions, "positions must be dense, of rank 1 or 2"};
  if (!detail::is_dense(cos_sin_cache) || cos_sin_cache.rank != 2)
    return {Code::bad_table, "cos_sin_cache must be dense, of rank 2"};
  Heads<T> q{};
  Heads<T> k{};
  FASTROPE_TRY(detail::vllm_heads(query, positions, head_size, q));
  if (key.rank != 0) FASTROPE_TRY(detail::vllm_heads(key, positions, head_size, k));
  const Index rotary_dim = cos_sin_cache.sizes[1];
  const Spec spec{head_size, 0, is_neox ? Pairing::half : Pairing::interleaved, rotary_dim, 0};
  return detail::run_once(
      Action::rotate, part,
      packed_table(spec, cos_sin_cache.data, cos_sin_cache.sizes[0], rotary_dim),
      Positions::list(positions.data, detail::leading_size(positions, positions.rank)), q, k);
}

}  // namespace vllm
}  // namespace fastrope
