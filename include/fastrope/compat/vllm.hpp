#pragma once

// vLLM's RoPE operators. Unlike them, these refuse a position outside the cache.

#include <initializer_list>
#include <type_traits>

#include "fastrope/compat/tensor.hpp"
#include "fastrope/compat/vllm/mrope_rows.hpp"
#include "fastrope/compat/vllm/tensors.hpp"
#include "fastrope/cpu/run.hpp"

namespace fastrope::vllm {

/// vLLM's `rotary_embedding`, in place.
///
/// @param positions        `[tokens]` or `[batch, tokens]`.
/// @param query, key       Those sizes, then `[heads * head_size]` or `[heads, head_size]`,
///                         with any strides. `key` is `{}` if absent.
/// @param cos_sin_cache    `[max_position, rotary_dim]`.
/// @param rope_dim_offset  The first channel that rotates.
/// @param inverse          Negates the sines.
template <class Integer, class T, class Cache>
static inline Status rotary_embedding(const Tensor<Integer>& positions, const Tensor<T>& query,
                                      const Tensor<std::remove_const_t<T>>& key, Index head_size,
                                      const Tensor<Cache>& cos_sin_cache, bool is_neox,
                                      Index rope_dim_offset, bool inverse,
                                      Part part = {}) noexcept {
  detail::VllmRope<T, Cache> rope{};
  FASTROPE_TRY(detail::read_vllm(positions, query, key, head_size, cos_sin_cache, is_neox, rope));
  rope.table.spec.rotary_offset = rope_dim_offset;
  return detail::run_once(
      inverse ? Action::backward : Action::rotate, part, rope.table,
      Positions::list(positions.data, detail::leading_size(positions, positions.rank)), rope.q,
      rope.k);
}

template <class Integer, class T, class Cache>
static inline Status rotary_embedding(const Tensor<Integer>& positions, const Tensor<T>& query,
                                      const Tensor<std::remove_const_t<T>>& key, Index head_size,
                                      const Tensor<Cache>& cos_sin_cache, bool is_neox,
                                      Part part = {}) noexcept {
  return rotary_embedding(positions, query, key, head_size, cos_sin_cache, is_neox, 0, false, part);
}

/// vLLM's `MRotaryEmbedding`, in place, for a `rotary_dim` of up to 2,048.
///
/// @param positions      `[3, tokens]`, with any stride between its rows; or `[tokens]` for text.
/// @param mrope_section  Pairs per axis: a braced list or any range of three integers.
template <class Integer, class T, class Cache, class Sizes = std::initializer_list<Index>>
static inline Status mrotary_embedding(const Tensor<Integer>& positions, const Tensor<T>& query,
                                       const Tensor<std::remove_const_t<T>>& key, Index head_size,
                                       const Tensor<Cache>& cos_sin_cache, bool is_neox,
                                       const Sizes& mrope_section, bool mrope_interleaved,
                                       Part part = {}) noexcept {
  using namespace detail;
  static_assert(std::is_integral_v<Integer>, "positions are rows of the cache");
  if (positions.rank == 1)
    return rotary_embedding(positions, query, key, head_size, cos_sin_cache, is_neox, part);
  const Index tokens = positions.sizes[1];
  if (positions.rank != 2 || positions.sizes[0] != 3 || positions.strides[0] < 0 ||
      (tokens > 1 && positions.strides[1] != 1) || (tokens > 0 && positions.data == nullptr))
    return {Code::bad_positions, "positions must be [tokens], or [3, tokens] with dense rows"};
  VllmRope<T, Cache> rope{};
  FASTROPE_TRY(read_vllm(tensor(positions.data, {tokens}), query, key, head_size, cos_sin_cache,
                         is_neox, rope));

  // The whole call is checked before its first tokens are written.
  Setup setup;
  Task tasks[2];
  FASTROPE_TRY(describe_and_settle(setup, tasks, Action::rotate, rope.table, rope.q, rope.k));
  const MRopeRows<Integer, Cache> rows{
      positions, rope.table, tensor<const Index>(nullptr, mrope_section), mrope_interleaved};
  FASTROPE_TRY(rows.check());
  FASTROPE_TRY(check_part(part));
  if (setup.heads == 0) return {};
  if (writes_to(Span<Task>{tasks, 2}, positions.data,
                (2 * positions.strides[0] + tokens) * size_of<Integer>))
    return {Code::overlap, "the call writes over its own positions"};
  constexpr Index room = 2048;
  const Index width = rope.table.spec.rotary_dim;
  if (width > room) return {Code::bad_table, "M-RoPE's rotary_dim is at most 2048"};

  const bool shares_tokens = tokens >= part.count;
  const Range own = shares_tokens ? share_of(part, tokens) : Range{0, tokens};
  alignas(64) std::remove_const_t<Cache> angles[room];
  for (Index first = own.begin; first < own.end; first += room / width) {
    const Range some{first, smaller(first + room / width, own.end)};
    for (Index i = 0; i < some.size(); ++i) rows.write(first + i, angles + i * width);
    FASTROPE_TRY(run_once(Action::rotate, shares_tokens ? Part{} : part,
                          packed_table<Cache>(rope.table.spec, angles, some.size(), width),
                          Positions::in_order(), some_tokens(rope.q, some),
                          some_tokens(rope.k, some)));
  }
  return {};
}

/// `rotary_embedding` and then `reshape_and_cache_flash`, in one pass. The query is rotated in
/// place, and the key only on its way to the cache.
///
/// @param positions               `[tokens]`.
/// @param key_cache, value_cache  `[blocks, block_size, heads, head_size]`, with any strides.
/// @param slot_mapping            `[tokens]`, or shorter for a padded batch, whose other tokens are
///                                then left as they are.
/// @param k_scale, v_scale        Divide what goes into an fp8 cache, and only that.
template <class Integer, class T, class Cache, class Stored, class Slot>
static inline Status rotate_and_cache(const Tensor<Integer>& positions, const Tensor<T>& query,
                                      const Tensor<T>& key, const Tensor<T>& value, Index head_size,
                                      const Tensor<Cache>& cos_sin_cache, bool is_neox,
                                      const Tensor<Stored>& key_cache,
                                      const Tensor<Stored>& value_cache,
                                      const Tensor<Slot>& slot_mapping, double k_scale = 1,
                                      double v_scale = 1, Part part = {}) noexcept {
  using namespace detail;
  if (positions.rank != 1) return {Code::bad_positions, "positions must be [tokens]"};
  const Index count = slot_mapping.sizes[0];
  if (slot_mapping.rank != 1 || !is_dense(slot_mapping) || count > positions.sizes[0])
    return {Code::bad_slots, "slot_mapping must be dense, with at most one slot per token"};
  VllmRope<T, Cache> rope{};
  Heads<T> v{};
  FASTROPE_TRY(read_vllm(positions, query, key, head_size, cos_sin_cache, is_neox, rope));
  FASTROPE_TRY(
      vllm_heads(value, positions, value_cache.rank == 4 ? value_cache.sizes[3] : head_size, v));
  const auto stored = [&](const Heads<T>& view, const Tensor<Stored>& cache,
                          [[maybe_unused]] double scale) FASTROPE_INLINE_LAMBDA {
    const auto plain =
        operand(some_tokens(view, {0, count})).into(flash_cache(cache), slot_mapping.data, count);
    if constexpr (std::is_same_v<Stored, fp8>) {
      return plain.scale(1 / scale);
    } else {
      return plain;
    }
  };
  return run_once(Action::rotate, part, rope.table, Positions::list(positions.data, count),
                  some_tokens(rope.q, {0, count}), stored(rope.k, key_cache, k_scale),
                  stored(v, value_cache, v_scale).unrotated());
}

}  // namespace fastrope::vllm
