#pragma once

// A prompt as runs of text, images, video and audio, and the coordinates that its tokens get.

#include <optional>
#include <string>
#include <vector>

#include "fastrope/core/positions.hpp"
#include "fastrope/core/result.hpp"
#include "fastrope/plan/spec.hpp"

namespace fastrope {

/// A run of tokens of one kind. Markers such as `<|vision_start|>` are text. Grids count patches
/// before any merging, as `image_grid_thw` and `video_grid_thw` do.
struct Segment {
  enum class Kind { text, image, video, audio };

  Kind kind = Kind::text;
  Index tokens = 0;  ///< Of text or audio; in a video, those of its sound track.
  Index frames = 1;
  Index rows = 1;
  Index columns = 1;
  double seconds_per_frame = 0;  ///< Between two frames of the grid; 0 if not known.

  static Segment text(Index count) { return {Kind::text, count}; }
  static Segment audio(Index count) { return {Kind::audio, count}; }
  static Segment image(Index height, Index width) { return {Kind::image, 0, 1, height, width}; }
  static Segment video(Index length, Index height, Index width, double seconds = 0,
                       Index audio_tokens = 0) {
    return {Kind::video, audio_tokens, length, height, width, seconds};
  }

  bool is_grid() const noexcept { return kind == Kind::image || kind == Kind::video; }
};

struct PromptPositions {
  Index axes = 3;
  std::vector<double> coordinates{};  ///< `[tokens][axes]`
  /// A language model's first generated token stands here on every axis, and the rest count on.
  /// It is a whole number, except after a video in Qwen3-Omni.
  double next = 0;

  Index tokens() const noexcept { return static_cast<Index>(coordinates.size()) / axes; }

  /// For `rotate`. It points into this object.
  Positions positions() const& noexcept {
    return Positions::token_major(coordinates.data(), tokens(), axes);
  }
  Positions positions() const&& = delete;
};

namespace detail {

constexpr Index max_prompt_tokens = Index{1} << 26;

/// The first segment that is invalid, or for which `objection` gives a cause.
template <class Objection>
std::optional<Error> check_segments(const std::vector<Segment>& segments,
                                    const Objection& objection) {
  Index index = 0;
  double total = 0;
  const auto real = [](Index size) { return static_cast<double>(size); };
  for (const Segment& part : segments) {
    total += real(part.tokens);
    if (part.is_grid()) total += real(part.frames) * real(part.rows) * real(part.columns);
    const char* const cause =
        part.tokens < 0                                        ? "has a negative number of tokens"
        : part.frames < 1 || part.rows < 1 || part.columns < 1 ? "has a size below 1"
        : !is_within(part.seconds_per_frame, 1e6) || part.seconds_per_frame < 0
            ? "must have a seconds_per_frame from 0 to 1e6"
        : total > real(max_prompt_tokens) ? "takes the prompt past 2^26 tokens and patches"
                                          : objection(part);
    if (cause != nullptr) return Error(Code::bad_positions, "segment " + text(index) + " " + cause);
    ++index;
  }
  return std::nullopt;
}

/// Calls `visit(frame, row, column)` for each cell of a grid, the columns fastest.
template <class Visit>
void for_each_cell(Index frames, Index rows, Index columns, const Visit& visit) {
  for (Index cell = 0; cell < frames * rows * columns; ++cell) {
    const Index line = cell / columns;
    const Index frame = line / rows;
    visit(static_cast<double>(frame), static_cast<double>(line % rows),
          static_cast<double>(cell % columns));
  }
}

}  // namespace detail
}  // namespace fastrope
