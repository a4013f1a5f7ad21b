#pragma once

// Operands with their types erased. Everything past this point is compiled only once.

#include <cstddef>
#include <type_traits>

#include "fastrope/core/elements.hpp"
#include "fastrope/core/heads.hpp"
#include "fastrope/kernels/targets.hpp"
#include "fastrope/ops/operand.hpp"

namespace fastrope::detail {

struct View {
  Heads<std::byte> heads;  // Strides and head_dim still count elements.
  Index element_bytes;
  Index channels_per_element;

  FASTROPE_INLINE Index channels() const noexcept {
    return stride_over(heads.head_dim, channels_per_element);
  }
  FASTROPE_INLINE Index bytes(Index elements) const noexcept {
    return stride_over(elements, element_bytes);
  }
};

struct Task {
  View source;
  View destination;
  const Kernels* kernels;
  bool has_destination;  // Otherwise `destination` is `source`.
  bool converts;

  /// Whether each channel is written to the address that it is read from.
  FASTROPE_INLINE bool overwrites_source() const noexcept {
    if (!has_destination) return true;
    const Heads<std::byte>& from = source.heads;
    const Heads<std::byte>& to = destination.heads;
    return from.data == to.data && source.element_bytes == destination.element_bytes &&
           from.head_dim == to.head_dim &&
           (from.batches == 1 || from.batch_stride == to.batch_stride) &&
           (from.tokens == 1 || from.token_stride == to.token_stride) &&
           (from.heads == 1 || from.head_stride == to.head_stride);
  }
};

struct Tasks {
  const Task* first;
  Index count;

  FASTROPE_INLINE const Task* begin() const noexcept { return first; }
  FASTROPE_INLINE const Task* end() const noexcept { return first + count; }
};

template <class T>
static FASTROPE_INLINE View erase(const Heads<T>& view) noexcept {
  static_assert(is_floating<Channel<T>>,
                "elements must be float, double, f16, bf16 or std::complex; pass an engine's own "
                "16-bit type through as_f16 or as_bf16");
  auto* bytes = reinterpret_cast<std::byte*>(const_cast<std::remove_const_t<T>*>(view.data));
  return {{bytes, view.batches, view.tokens, view.heads, view.head_dim, view.batch_stride,
           view.token_stride, view.head_stride},
          size_of<T>,
          Element<T>::channels};
}

template <class Source, class Destination>
static FASTROPE_INLINE Task lower(const Operand<Source, Destination>& operand, Isa isa) noexcept {
  static_assert(!std::is_const_v<Destination>,
                "a const view needs a destination: operand(view).into(destination)");
  return {erase(operand.source), erase(operand.destination),
          kernels_for<Channel<Source>, Channel<Destination>>(isa), operand.has_destination,
          !std::is_same_v<Channel<Source>, Channel<Destination>>};
}

template <class T>
static FASTROPE_INLINE Task lower(const Heads<T>& view, Isa isa) noexcept {
  return lower(operand(view), isa);
}

}  // namespace fastrope::detail
