#pragma once

#include <cstddef>
#include <type_traits>

#include "fastrope/core/elements.hpp"
#include "fastrope/core/heads.hpp"
#include "fastrope/ops/grid.hpp"

namespace fastrope::detail {

/// `Heads` with its element type erased.
struct View : Heads<std::byte> {  // Strides and head_dim still count elements.
  Index element_bytes;
  Index channels_per_element;

  FASTROPE_INLINE Index channels() const noexcept {
    return stride_over(head_dim, channels_per_element);
  }
  FASTROPE_SHARED Index bytes(Index elements) const noexcept {
    return stride_over(elements, element_bytes);
  }
  FASTROPE_SHARED Grid grid() const noexcept { return {batches, tokens}; }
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

  FASTROPE_SHARED std::byte* address(Cell cell, Index head) const noexcept {
    return data + bytes(cell.batch * batch_stride + cell.token * token_stride + head * head_stride);
  }
};

template <class T>
static FASTROPE_INLINE View erase(const Heads<T>& view) noexcept {
  static_assert(is_channel<Channel<T>>,
                "elements must be float, double, f16, bf16, fp8, q8_0 or std::complex; pass an "
                "engine's own type through as_f16, as_bf16, as_fp8 or as_q8_0");
  auto* bytes = reinterpret_cast<std::byte*>(const_cast<std::remove_const_t<T>*>(view.data));
  return {{bytes, view.batches, view.tokens, view.heads, view.head_dim, view.batch_stride,
           view.token_stride, view.head_stride, view.fault},
          size_of<T>,
          Element<T>::channels};
}

}  // namespace fastrope::detail
