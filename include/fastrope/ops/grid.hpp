#pragma once

#include "fastrope/core/heads.hpp"
#include "fastrope/core/numbers.hpp"

namespace fastrope::detail {

struct Cell {
  Index batch;
  Index token;
};

/// The tokens of a call, which all its operands share. A row is a token of any batch entry.
struct Grid {
  Index batches;
  Index tokens;

  FASTROPE_SHARED Index rows() const noexcept { return stride_over(batches, tokens); }

  FASTROPE_SHARED Cell cell(Index row) const noexcept {
    return row < tokens ? Cell{0, row} : Cell{row / tokens, row % tokens};
  }
};

}  // namespace fastrope::detail
