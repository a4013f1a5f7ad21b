#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "fastrope/core/elements.hpp"
#include "fastrope/core/heads.hpp"
#include "fastrope/core/number_list.hpp"

namespace fastrope::detail {

/// The tokens of a call, which all its operands share. A row is a token of any batch entry.
struct Grid {
  Index batches;
  Index tokens;

  FASTROPE_SHARED Index rows() const noexcept { return stride_over(batches, tokens); }
  FASTROPE_SHARED Index batch_of(Index row) const noexcept {
    return row < tokens ? 0 : row / tokens;
  }
};

enum class ChannelType : std::uint16_t { f32, f64, f16, bf16, fp8, q8_0 };

template <class T>
constexpr ChannelType channel_type = std::is_same_v<T, float>    ? ChannelType::f32
                                     : std::is_same_v<T, double> ? ChannelType::f64
                                     : std::is_same_v<T, f16>    ? ChannelType::f16
                                     : std::is_same_v<T, bf16>   ? ChannelType::bf16
                                     : std::is_same_v<T, fp8>    ? ChannelType::fp8
                                                                 : ChannelType::q8_0;

/// The `slot_count` of a view whose rows are walked in order.
constexpr Index no_slots = INT64_MIN;

struct Slots {
  NumberList list;
  Index count;
};

/// `Heads` with its element type erased, and perhaps with slots that choose its rows.
struct View {
  std::byte* data;
  Index batches;
  Index tokens;
  Index heads;
  Index head_dim;  // It and the strides still count elements.
  Index batch_stride;
  Index token_stride;
  Index head_stride;
  const char* fault;
  int element_bytes;
  std::uint16_t channel_shift;  // An element has 2^channel_shift channels.
  ChannelType type;
  NumberList slots;  // Unset unless it has them.
  Index slot_count;
  Index extent;  // In bytes. Measured when the view is checked.

  FASTROPE_INLINE Index channels() const noexcept {
    return stride_over(head_dim, Index{1} << channel_shift);
  }
  FASTROPE_SHARED Index bytes(Index elements) const noexcept {
    return stride_over(elements, element_bytes);
  }
  FASTROPE_SHARED Grid grid() const noexcept { return {batches, tokens}; }
  FASTROPE_SHARED bool has_slots() const noexcept { return slot_count != no_slots; }
  FASTROPE_INLINE bool is_empty() const noexcept {
    return batches == 0 || tokens == 0 || heads == 0;
  }

  /// In bytes, from one token to the next in the same batch entry, or else in the next.
  FASTROPE_INLINE Index row_step() const noexcept {
    return bytes(tokens > 1 ? token_stride : batch_stride);
  }
  /// Whether that step also leads from one batch entry into the next.
  FASTROPE_INLINE bool has_even_rows() const noexcept {
    return batches == 1 || tokens == 1 || batch_stride == stride_over(tokens, token_stride);
  }

  /// In bytes, over so many evenly spaced rows and so many heads.
  FASTROPE_INLINE Index step(Index rows, Index further_heads) const noexcept {
    return rows * row_step() + bytes(further_heads * head_stride);
  }

  FASTROPE_SHARED std::byte* address(Index batch, Index token) const noexcept {
    return data + bytes(batch * batch_stride + token * token_stride);
  }
};

/// Field by field and in place: a copy of the whole would stall on the stores that had just made
/// it.
template <class T>
static FASTROPE_INLINE void erase(View& view, const Heads<T>& heads,
                                  const Slots& slots = {{}, no_slots}) noexcept {
  static_assert(is_channel<Channel<T>>,
                "elements must be float, double, f16, bf16, fp8, q8_0 or std::complex; pass an "
                "engine's own type through as_f16, as_bf16, as_fp8 or as_q8_0");
  view.data = reinterpret_cast<std::byte*>(const_cast<std::remove_const_t<T>*>(heads.data));
  view.batches = heads.batches;
  view.tokens = heads.tokens;
  view.heads = heads.heads;
  view.head_dim = heads.head_dim;
  view.batch_stride = heads.batch_stride;
  view.token_stride = heads.token_stride;
  view.head_stride = heads.head_stride;
  view.fault = heads.fault;
  view.element_bytes = sizeof(T);
  view.channel_shift = Element<T>::channels == 32 ? 5 : Element<T>::channels - 1;
  view.type = channel_type<Channel<T>>;
  view.slot_count = slots.count;
  if (slots.count != no_slots) view.slots = {slots.list.data, slots.list.type};
}

}  // namespace fastrope::detail
