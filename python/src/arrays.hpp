#pragma once

// Python's arrays as the library's views and positions.

#include <nanobind/ndarray.h>

#include <cstddef>
#include <string_view>
#include <vector>

#include <fastrope/call/action.hpp>
#include <fastrope/call/view.hpp>
#include <fastrope/core/positions.hpp>

#include "module.hpp"

namespace fastrope::python {

enum class Access { read, write };

/// Heads in the caller's memory, which this keeps alive.
class HeadArray {
 public:
  /// @param name    The argument's, for messages.
  /// @param layout  A letter for each dimension, as in "bshd".
  HeadArray(const char* name, nb::handle object, std::string_view layout, Access access);

  const Heads<void>& shape() const { return heads_; }
  detail::ChannelType type() const { return type_; }
  void require_type_of(const HeadArray& other) const;

  template <class T>
  Heads<T> as() const {
    const Heads<void>& h = heads_;
    return {static_cast<T*>(h.data), h.batches,      h.tokens,     h.heads, h.head_dim,
            h.batch_stride,          h.token_stride, h.head_stride};
  }

  /// Calls `use` with a value of the element type.
  template <class Use>
  auto with_type(const Use& use) const {
    if (type_ == detail::ChannelType::f16) return use(f16{});
    if (type_ == detail::ChannelType::bf16) return use(bf16{});
    return type_ == detail::ChannelType::f32 ? use(float{}) : use(double{});
  }

 private:
  const char* name_;
  nb::ndarray<nb::ro> array_;
  detail::ChannelType type_;
  Heads<void> heads_{nullptr, 1, 1, 1, 0, 0, 0, 0};
};

/// The positions of the tokens of `heads`, for a plan with `axes` axes.
class PositionArray {
 public:
  /// A single integer is the first position, or the one distance of a shift.
  PositionArray(nb::handle object, const Heads<void>& heads, Index axes,
                Action action = Action::rotate);

  const Positions& operator*() const { return positions_; }

 private:
  nb::ndarray<nb::ro> array_;
  std::vector<std::byte> gathered_;  // Only for an array that is not dense.
  Positions positions_ = Positions::in_order();
};

}  // namespace fastrope::python
