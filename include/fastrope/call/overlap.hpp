#pragma once

// Whether checked views share memory.

#include <cstdint>

#include "fastrope/call/view.hpp"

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
static FASTROPE_NOINLINE bool strides_nest(const View& view) noexcept {
  const Footprint bytes = footprint(view);
  const auto clears = [&](const Axis& axis, const Axis& a, const Axis& b) {
    return axis.count == 1 || axis.stride >= bytes.run + (a.stride <= axis.stride ? a.reach() : 0) +
                                                 (b.stride <= axis.stride ? b.reach() : 0);
  };
  const auto& [batches, tokens, heads] = bytes.axes;
  return clears(batches, tokens, heads) && clears(tokens, heads, batches) &&
         clears(heads, batches, tokens);
}

static FASTROPE_INLINE bool keeps_heads_apart(const View& view) noexcept {
  const Index token = (view.heads - 1) * view.head_stride + view.head_dim;
  const Index entry = (view.tokens - 1) * view.token_stride + token;
  const bool is_token_major = view.head_stride >= view.head_dim && view.token_stride >= token &&
                              (view.batches == 1 || view.batch_stride >= entry);
  return is_token_major || strides_nest(view);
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

/// Whether `a` meets a `b` that starts `distance` bytes after it. Slices both along the coarsest
/// stride and compares the slices that could meet: a few where the strides agree, as in one fused
/// buffer, and otherwise a few for each token. Says yes once `patience` comparisons are spent.
// NOLINTNEXTLINE(misc-no-recursion): each level removes one of six axes.
static FASTROPE_NOINLINE bool slices_meet(Footprint a, Footprint b, Index distance,
                                          Index& patience) noexcept {
  Index stride = 0;
  for (int i = 0; i < 6; ++i) {
    const Axis& axis = (i < 3 ? a : b).axes[i % 3];
    if (axis.count > 1) stride = larger(stride, axis.stride);
  }
  if (stride == 0 || --patience < 0) return true;
  const Index slices_of_a = peel(a, stride);
  const Index slices_of_b = peel(b, stride);
  // `step` is the index of a's slice less that of b's.
  for (Index step = larger(1 - slices_of_b, (distance - a.extent()) / stride);
       step < slices_of_a && step * stride - distance < b.extent(); ++step) {
    const Index apart = distance - step * stride;
    if (apart < a.extent() && slices_meet(a, b, apart, patience)) return true;
  }
  return false;
}

/// Through integers, since the two need not be in one array.
static FASTROPE_INLINE Index bytes_between(const void* from, const void* to) noexcept {
  return static_cast<Index>(std::uint64_t{reinterpret_cast<std::uintptr_t>(to)} -
                            reinterpret_cast<std::uintptr_t>(from));
}

/// Whether `view` meets `extent` bytes at `data`, or those of them that are in the view `gaps`.
static FASTROPE_NOINLINE bool meets(const View& view, const void* data, Index extent,
                                    const View* gaps) noexcept {
  if (view.extent == 0 || extent == 0) return false;
  Index patience = Index{1} << 26;
  return slices_meet(
      footprint(view),
      gaps != nullptr ? footprint(*gaps) : Footprint{extent, {{1, 0}, {1, 0}, {1, 0}}},
      bytes_between(view.data, data), patience);
}

static FASTROPE_INLINE bool overlap(const View& view, const void* data, Index extent,
                                    const View* gaps = nullptr) noexcept {
  const Index distance = bytes_between(view.data, data);
  return distance < view.extent && distance > -extent && meets(view, data, extent, gaps);
}

static FASTROPE_INLINE bool overlap(const View& a, const View& b) noexcept {
  return overlap(a, b.data, b.extent, &b);
}

}  // namespace fastrope::detail
