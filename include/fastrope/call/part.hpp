#pragma once

#include "fastrope/core/numbers.hpp"
#include "fastrope/core/status.hpp"

namespace fastrope {

/// One of `count` equal shares of a call, for an engine's own threads. Each thread makes the same
/// call with its own `index`, from 0. Shares are runs of heads, so even one token divides.
struct Part {
  Index index = 0;
  Index count = 1;
};

namespace detail {

static FASTROPE_INLINE Status check_part(const Part& part) noexcept {
  if (part.index >= 0 && part.index < part.count) return {};
  return {Code::bad_part, "a Part's index must be at least 0 and less than its count"};
}

static FASTROPE_INLINE Range share_of(const Part& part, Index total) noexcept {
  const Index each = total / part.count;
  const Index left_over = total % part.count;
  return {part.index * each + smaller(part.index, left_over),
          (part.index + 1) * each + smaller(part.index + 1, left_over)};
}

}  // namespace detail
}  // namespace fastrope
