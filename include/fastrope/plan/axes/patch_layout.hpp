#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <numeric>
#include <vector>

#include "fastrope/plan/axes/grid_positions.hpp"

namespace fastrope {

/// How a vision tower puts a grid of patches in a row, and which coordinates it gives them.
struct PatchLayout {
  /// A token's coordinates, in the order of the model's own position ids.
  enum class Order { row_column, column_row, frame_row_column };

  Order order = Order::row_column;
  Index patch_size = 0;  ///< The side of a patch in pixels; 0 if the config has no such number.
  Index block = 1;       ///< Patches come in squares of this side; 0 if the config does not say.
  Index window = 0;      ///< If set, the blocks come in squares of this many to a side.

  Index first = 0;       ///< The coordinate of the first row and of the first column.
  bool centred = false;  ///< Coordinates are the patches' centres, in an image from -1 to 1.
  Index span = 0;        ///< If set, coordinates are scaled to make the grid this wide.

  /// Class and register tokens, which stand at 0 and so do not turn.
  Index tokens_before = 0;
  Index tokens_after = 0;

  Index axes() const noexcept { return order == Order::frame_row_column ? 3 : 2; }

  /// The coordinates of one image's or video's tokens, for `Positions::token_major`. Sizes count
  /// patches, before any merging.
  Result<std::vector<double>> positions(Index rows, Index columns, Index frames = 1) const {
    if (block == 0) {
      return Error(Code::bad_positions,
                   "the config does not say how patches are merged: set the layout's block to the "
                   "processor's merge_size");
    }
    constexpr Index max_extra = 65536;
    if ((std::min)({window, tokens_before, tokens_after}) < 0 ||
        (std::max)(tokens_before, tokens_after) > max_extra) {
      return Error(Code::bad_positions,
                   "a layout's window must not be negative, and it may have from 0 to 65536 tokens "
                   "before and after its patches");
    }
    const Result<std::vector<double>> cells = grid_positions({{frames}, {rows}, {columns}}, block);
    if (!cells) return cells.error();

    std::vector<double> coordinates(static_cast<std::size_t>(tokens_before * axes()));
    for (const std::size_t patch : window_order(*cells)) {
      const double* const cell = &(*cells)[3 * patch];
      const double row = coordinate(cell[1], rows, columns);
      const double column = coordinate(cell[2], columns, columns);
      if (order == Order::frame_row_column) coordinates.push_back(cell[0]);
      coordinates.push_back(order == Order::column_row ? column : row);
      coordinates.push_back(order == Order::column_row ? row : column);
    }
    coordinates.resize(coordinates.size() + static_cast<std::size_t>(tokens_after * axes()));
    return coordinates;
  }

 private:
  double coordinate(double cell, Index size, Index columns) const {
    if (centred) return (2 * cell + 1) / static_cast<double>(size) - 1;
    const double step = span > 0 ? static_cast<double>(span) / static_cast<double>(columns) : 1;
    return static_cast<double>(first) + cell * step;
  }

  /// `cells` has each patch's frame, row and column.
  std::vector<std::size_t> window_order(const std::vector<double>& cells) const {
    std::vector<std::size_t> patches(cells.size() / 3);
    std::iota(patches.begin(), patches.end(), std::size_t{0});
    if (window == 0) return patches;
    const auto window_of = [&](std::size_t patch) {
      const auto at = [&](std::size_t axis) { return static_cast<Index>(cells[3 * patch + axis]); };
      return std::array<Index, 3>{at(0), at(1) / block / window, at(2) / block / window};
    };
    std::stable_sort(patches.begin(), patches.end(),
                     [&](std::size_t a, std::size_t b) { return window_of(a) < window_of(b); });
    return patches;
  }
};

}  // namespace fastrope
