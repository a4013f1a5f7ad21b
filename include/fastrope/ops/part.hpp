#pragma once

#include "fastrope/core/numbers.hpp"

namespace fastrope {

/// One of `count` equal shares of a call, for an engine's own threads. Each thread makes the same
/// call with its own `index`, from 0. Shares are runs of heads, so even one token divides.
struct Part {
  Index index = 0;
  Index count = 1;
};

}  // namespace fastrope
