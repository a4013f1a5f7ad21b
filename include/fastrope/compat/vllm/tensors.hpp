#pragma once

// vLLM's tensors as views and a table.

#include "fastrope/compat/tensor.hpp"
#include "fastrope/plan/table.hpp"

namespace fastrope::detail {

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

/// The arguments that all the operators share.
template <class T, class Cache>
struct VllmRope {
  Heads<T> q;
  Heads<T> k;
  Table<Cache> table;
};

template <class Integer, class T, class Cache>
static FASTROPE_INLINE Status read_vllm(const Tensor<Integer>& positions, const Tensor<T>& query,
                                        const Tensor<T>& key, Index head_size,
                                        const Tensor<Cache>& cos_sin_cache, bool is_neox,
                                        VllmRope<T, Cache>& rope) noexcept {
  if (!is_dense(positions) || positions.rank > 2) {
    return {Code::bad_positions,
            "positions must be dense, of rank 1 or 2; mrotary_embedding takes [3, tokens]"};
  }
  if (!is_dense(cos_sin_cache) || cos_sin_cache.rank != 2)
    return {Code::bad_table, "cos_sin_cache must be dense, of rank 2"};
  FASTROPE_TRY(vllm_heads(query, positions, head_size, rope.q));
  if (key.rank != 0) FASTROPE_TRY(vllm_heads(key, positions, head_size, rope.k));
  const Index rotary_dim = cos_sin_cache.sizes[1];
  const Spec spec{head_size, 0, is_neox ? Pairing::half : Pairing::interleaved, rotary_dim, 0};
  rope.table = packed_table(spec, cos_sin_cache.data, cos_sin_cache.sizes[0], rotary_dim);
  return {};
}

template <class T>
static FASTROPE_INLINE Heads<T> some_tokens(Heads<T> view, Range tokens) noexcept {
  if (view.data != nullptr) view.data += tokens.begin * view.token_stride;
  view.tokens = tokens.size();
  return view;
}

template <class T>
static FASTROPE_INLINE Heads<T> flash_cache(const Tensor<T>& x) noexcept {
  return {x.data,
          x.sizes[0],
          x.sizes[1],
          x.sizes[2],
          x.sizes[3],
          x.strides[0],
          x.strides[1],
          x.strides[2],
          x.rank == 4 && x.strides[3] == 1
              ? nullptr
              : "a cache must be [blocks, block_size, heads, head_size], with contiguous heads"};
}

}  // namespace fastrope::detail
