#pragma once

#include <cstddef>
#include <vector>

#include "fastrope/core/result.hpp"
#include "fastrope/plan/frequencies.hpp"

namespace fastrope {

/// Entry i along this axis has the coordinate `first + i * step`.
struct GridAxis {
  Index size = 0;
  double first = 0;
  double step = 1;
};

/// The coordinates of an image's or a video's patches, for `Positions::token_major`. The last axis
/// runs fastest.
///
/// @param block  Walks the last two axes in squares of this side, as vision towers that go on to
///               merge patches do: Qwen-VL's `spatial_merge_size`.
inline Result<std::vector<double>> grid_positions(const std::vector<GridAxis>& axes,
                                                  Index block = 1) {
  const auto refuse = [](const char* cause) { return Error(Code::bad_positions, cause); };
  constexpr Index max_patches = Index{1} << 26;
  if (axes.empty() || axes.size() > max_axes) return refuse("a grid needs from 1 to 8 axes");
  Index patches = 1;
  for (const GridAxis& axis : axes) {
    if (axis.size < 1) return refuse("each size of a grid must be positive");
    if (axis.size > max_patches / patches) return refuse("a grid may have at most 2^26 patches");
    patches *= axis.size;
  }
  const Index columns = axes.back().size;
  const Index rows = axes.size() > 1 ? axes[axes.size() - 2].size : 1;
  if (block < 1 || rows % block != 0 || columns % block != 0) {
    return refuse("a grid's block must divide its last two sizes");
  }

  std::vector<double> coordinates(static_cast<std::size_t>(patches) * axes.size());
  auto next = coordinates.rbegin();
  for (Index patch = patches - 1; patch >= 0; --patch) {
    // Within a band of `block` rows, from the order of squares back to that of rows.
    const Index in_band = patch % (block * columns);
    Index cell = patch - in_band + in_band / block % block * columns +
                 in_band / (block * block) * block + in_band % block;
    for (auto axis = axes.rbegin(); axis != axes.rend(); cell /= axis->size, ++axis) {
      *next++ = axis->first + static_cast<double>(cell % axis->size) * axis->step;
    }
  }
  return coordinates;
}

}  // namespace fastrope
