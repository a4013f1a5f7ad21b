#pragma once

// What the walk of `scores` hands to its kernels.

#include <cstddef>

#include "fastrope/core/numbers.hpp"

namespace fastrope::detail {

/// What `scores` settles for its kernels.
struct DotShape {
  Index first_channel;
  Index pairs;
  Index channels;
  Index group;         // So many queries share each load of a key.
  Index tokens_ahead;  // That are prefetched.
  float scale;
  bool straddles_blocks;  // Whether a register of channels could lie in two blocks of q8_0.
};

/// Queries of one key head, and where the scores of each go. A short group repeats its last.
struct QueryGroup {
  Index key_offset;
  std::byte* out[4];
};

/// Some key tokens of one batch entry, and their queries.
struct DotRows {
  const std::byte* const* keys;  // Each token's first head, and more after them to prefetch.
  Index tokens;
  Index column;             // Of the first, in the scores.
  const std::byte* angles;  // In an `AngleTile`'s room.
  Index angle_step;
  Span<const QueryGroup> groups;
  const float* packed;
};

struct DotKernel {
  void (*run)(const DotShape&, const DotRows&);
  Index group;
};

struct DotKernels {
  void (*pack)(const DotShape&, const std::byte* query, Index member, float* packed);
  void (*turn_back)(const DotShape&, const float* cos, const float* sin, Index groups,
                    const float* packed, float* turned);
  DotKernel by_group[3];  // For one query to a key head, two, and more.
};

}  // namespace fastrope::detail
