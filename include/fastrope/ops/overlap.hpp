#pragma once

// Whether views share memory. Their extents are known to fit.

#include <cstddef>
#include <cstdint>

#include "fastrope/core/numbers.hpp"
#include "fastrope/ops/view.hpp"

namespace fastrope::detail {

struct Axis {
  Index count;
  Index stride;

  /// From the first entry's start to the last one's.
  FASTROPE_INLINE Index reach() const noexcept { return (count - 1) * stride; }
};

/// The bytes of a view: runs of `run` bytes, repeated along three axes.
struct Footprint {
  Index run;
  Axis axes[3];

  FASTROPE_INLINE Index extent() const noexcept {
    return run + axes[0].reach() + axes[1].reach() + axes[2].reach();
  }
};

static FASTROPE_INLINE Footprint footprint(const View& view) noexcept {
  return {view.bytes(view.head_dim),
          {{view.batches, view.bytes(view.batch_stride)},
           {view.tokens, view.bytes(view.token_stride)},
           {view.heads, view.bytes(view.head_stride)}}};
}

/// Whether each axis steps over all that the finer axes cover, which keeps all heads apart.
static FASTROPE_INLINE bool strides_nest(const Footprint& bytes) noexcept {
  const auto clears = [&](const Axis& axis, const Axis& a, const Axis& b) FASTROPE_INLINE_LAMBDA {
    return axis.count == 1 || axis.stride >= bytes.run + (a.stride <= axis.stride ? a.reach() : 0) +
                                                 (b.stride <= axis.stride ? b.reach() : 0);
  };
  const auto& [batches, tokens, heads] = bytes.axes;
  return clears(batches, tokens, heads) && clears(tokens, heads, batches) &&
         clears(heads, batches, tokens);
}

static inline Index coarsest_stride(const Footprint& bytes) noexcept {
  Index stride = 0;
  for (const Axis& axis : bytes.axes)
    stride = axis.count > 1 ? larger(stride, axis.stride) : stride;
  return stride;
}

/// Removes an axis with this stride, if there is one, and returns its count.
static inline Index peel(Footprint& bytes, Index stride) noexcept {
  for (Axis& axis : bytes.axes) {
    const Index count = axis.count;
    if (count > 1 && axis.stride == stride) {
      axis.count = 1;
      return count;
    }
  }
  return 1;
}

/// Whether `a` is found to meet a `b` that starts `distance` bytes after it. Slices both along
/// the coarsest stride and compares the first slices that could meet. That is exact for views
/// whose strides agree, such as those of one fused buffer, and never reports a false overlap.
// NOLINTNEXTLINE(misc-no-recursion): each level removes one of six axes.
static inline bool slices_meet(Footprint a, Footprint b, Index distance) noexcept {
  if (distance >= a.extent() || -distance >= b.extent()) return false;
  const Index stride = larger(coarsest_stride(a), coarsest_stride(b));
  if (stride == 0) return true;
  const Index slices_of_a = peel(a, stride);
  const Index slices_of_b = peel(b, stride);
  // `step` is the index of a's slice less that of b's.
  const Index first = larger(1 - slices_of_b, (distance - a.extent()) / stride);
  for (Index step = first; step < smaller(slices_of_a, first + 3); ++step) {
    if (slices_meet(a, b, distance - step * stride)) return true;
  }
  return false;
}

/// Through integers, since the two need not be in one array.
static FASTROPE_INLINE Index bytes_between(const void* from, const void* to) noexcept {
  return static_cast<Index>(std::uint64_t{reinterpret_cast<std::uintptr_t>(to)} -
                            reinterpret_cast<std::uintptr_t>(from));
}

static FASTROPE_INLINE bool overlap(const View& a, const View& b) noexcept {
  if (a.is_empty() || b.is_empty()) return false;
  const Index distance = bytes_between(a.data, b.data);
  const bool apart =
      distance >= 0 ? distance >= footprint(a).extent() : distance <= -footprint(b).extent();
  return !apart && slices_meet(footprint(a), footprint(b), distance);
}

}  // namespace fastrope::detail
