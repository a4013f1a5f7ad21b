#pragma once

// Where a diffusion transformer, with its pipeline, puts the tokens of text and latents.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include "fastrope/model/prompt/segment.hpp"

namespace fastrope::detail {

/// LTX-2's time: the middle of the span that a latent frame covers. The first is cut short, as the
/// encoder is causal.
struct LatentClock {
  double lag = 0;   // In latent frames.
  double unit = 1;  // The coordinate is `unit * frames - 1`.

  double at(double frame) const {
    return (std::fmax(frame - lag, 0) + std::fmax(frame + 1 - lag, 0)) / 2 * unit - 1;
  }
};

struct LatentLayout {
  /// With n the token's number among those of text.
  enum class Text {
    still,       // At the origin, which is no rotation.
    last_axis,   // (0, 0, 0, n).
    diagonal,    // (0, n, n).
    first_axis,  // (n, 0, 0), with the grid after it.
    padded,      // The same from 1, and the grid after the next multiple of 32.
    past_grids,  // On all axes, from half the longest side.
    in_line,     // On all axes, and each grid moves the count on by its longer side.
  };
  enum class Grid {
    counted,
    centred,    // Rows and columns run from minus half their number.
    cropped,    // They are spread over the middle of `extent`.
    stretched,  // They are spread over all of `extent`, and rounded down.
    paced,      // Frames step by 24 times their seconds, if those are given.
    corners,    // From -1 to 1 over `extent`, at the start of each cell,
    middles,    // or at its middle.
  };

  Text text = Text::still;
  Grid grid = Grid::counted;
  Index axes = 3;  // With two, there is no time.
  bool takes_video = false;
  Index most_grids = 1;
  double grid_step = 0;            // In time, from one grid to the next.
  std::array<double, 3> origin{};  // Of the first grid.
  std::array<double, 3> extent{};  // In seconds, rows and columns.
  bool is_layered = false;         // The last grid, which is the condition, is at time -1.
  double frame_lag = 0;
  LatentClock audio{};

  Result<PromptPositions> operator()(const std::vector<Segment>& segments) const;
};

class LatentBuilder {
 public:
  LatentBuilder(const LatentLayout& layout, const std::vector<Segment>& segments)
      : layout_(layout), segments_(segments) {}

  Result<PromptPositions> build() && {
    if (auto error = check_segments(segments_, [&](const Segment& part) { return survey(part); }))
      return *error;
    prompt_.axes = layout_.axes;
    for (const Segment& part : segments_) {
      if (part.is_grid()) add_grid(part);
      for (Index i = 0; i < part.tokens; ++i) {
        add(part.kind == Segment::Kind::text ? text_at(count_++)
                                             : Point{layout_.audio.at(real(i)), 0, 0});
      }
    }
    return std::move(prompt_);
  }

 private:
  using Text = LatentLayout::Text;
  using Grid = LatentLayout::Grid;
  using Point = std::array<double, 4>;

  static double real(Index value) { return static_cast<double>(value); }

  /// Notes what the other segments' places depend on. Gives why the model cannot take it, or null.
  const char* survey(const Segment& part) {
    if (part.kind == Segment::Kind::text) text_tokens_ += part.tokens;
    if (part.kind == Segment::Kind::audio && layout_.grid != Grid::middles)
      return "is audio, which this model does not take";
    if (!part.is_grid()) return nullptr;
    half_side_ = (std::max)({half_side_, part.rows / 2, part.columns / 2});
    if (++grids_ > layout_.most_grids) return "is one grid more than is known for this model";
    if (part.tokens > 0) return "has a sound track, which this model cannot take within a video";
    if (part.frames > 1 && !layout_.takes_video) return "is a video, but the model takes images";
    const bool is_timed =
        layout_.grid == Grid::middles || (layout_.grid == Grid::corners && part.frames > 1);
    if (is_timed && part.seconds_per_frame == 0)
      return "needs seconds_per_frame, as this model places frames by their time";
    return nullptr;
  }

  void add(const Point& point) {
    const double* const first = point.data() + (layout_.axes == 2 ? 1 : 0);
    prompt_.coordinates.insert(prompt_.coordinates.end(), first, first + layout_.axes);
  }

  Point text_at(Index number) const {
    const double n = real(number);
    const double past = n + real((std::max)(half_side_, layout_.is_layered ? grids_ - 1 : 0));
    switch (layout_.text) {
      case Text::last_axis:
        return {0, 0, 0, n};
      case Text::diagonal:
        return {0, n, n};
      case Text::first_axis:
        return {n, 0, 0};
      case Text::padded:
        return {n + 1, 0, 0};
      case Text::past_grids:
        return {past, past, past};
      case Text::in_line:
        return {n, n, n};
      default:
        return {};
    }
  }

  double start_of_grid() const {
    if (layout_.text == Text::first_axis) return real(text_tokens_);
    if (layout_.text == Text::padded) return real(text_tokens_ + (-text_tokens_ & 31) + 1);
    if (layout_.text == Text::in_line) return real(count_);
    if (layout_.is_layered && grid_ == grids_ - 1) return -1;
    return layout_.origin[0] + real(grid_) * layout_.grid_step;
  }

  double time_of(double frame, double seconds) const {
    if (layout_.grid == Grid::corners) return frame * seconds * 2 / layout_.extent[0] - 1;
    if (layout_.grid == Grid::middles)
      return LatentClock{layout_.frame_lag, seconds * 2 / layout_.extent[0]}.at(frame);
    if (layout_.grid == Grid::paced && seconds > 0) return frame * seconds * 24;
    return start_of_grid() + frame;
  }

  /// Along one side, which has `cells`, when the other has `others`.
  double place_of(double cell, double cells, double others, std::size_t axis) const {
    const double extent = layout_.extent[axis];
    switch (layout_.grid) {
      case Grid::centred:
        return cell - std::ceil(cells / 2);
      case Grid::stretched:
        return std::floor(cell * extent / cells);
      case Grid::corners:
        return cell * 2 / extent - 1;
      case Grid::middles:
        return (cell * 2 + 1) / extent - 1;
      case Grid::cropped: {
        // The grid is scaled to fit. Python rounds ties to even.
        const double size =
            std::fmin(extent, std::nearbyint(layout_.extent[3 - axis] / others * cells));
        const double first = std::nearbyint((extent - size) / 2);
        const double last = (first + size) * (cells - 1) / cells;
        return cell == 0 ? first : first + (last - first) * cell / (cells - 1);
      }
      default:
        return layout_.origin[axis] + cell;
    }
  }

  void add_grid(const Segment& part) {
    const double rows = real(part.rows);
    const double columns = real(part.columns);
    for_each_cell(part.frames, part.rows, part.columns,
                  [&](double frame, double row, double column) {
                    add({time_of(frame, part.seconds_per_frame), place_of(row, rows, columns, 1),
                         place_of(column, columns, rows, 2)});
                  });
    if (layout_.text == Text::in_line) count_ += (std::max)(part.rows, part.columns);
    ++grid_;
  }

  const LatentLayout& layout_;
  const std::vector<Segment>& segments_;
  PromptPositions prompt_;
  Index text_tokens_ = 0;
  Index half_side_ = 0;
  Index grids_ = 0;
  Index grid_ = 0;
  Index count_ = 0;
};

inline Result<PromptPositions> LatentLayout::operator()(
    const std::vector<Segment>& segments) const {
  return LatentBuilder(*this, segments).build();
}

}  // namespace fastrope::detail
