#pragma once

#include <type_traits>

#include "fastrope/core/compiler.hpp"
#include "fastrope/core/heads.hpp"

namespace fastrope {

/// A view with more said about it. Make one with `operand`.
template <class Source, class Destination = Source>
struct Operand {
  Heads<Source> source;
  Heads<Destination> destination;
  bool has_destination;

  /// Writes the result to `view` and leaves the source as it is. `view` has the same shape, in
  /// any layout and element type.
  template <class T>
  [[nodiscard]] FASTROPE_INLINE Operand<Source, T> into(const Heads<T>& view) const noexcept {
    return {source, view, true};
  }
};

/// `view`, rotated in place unless told otherwise.
template <class T>
[[nodiscard]] FASTROPE_INLINE Operand<T> operand(const Heads<T>& view) noexcept {
  return {view, view, false};
}

}  // namespace fastrope
