#pragma once

// Where an M-RoPE language model puts a prompt's tokens: transformers' `get_rope_index`.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <vector>

#include "fastrope/model/prompt/segment.hpp"

namespace fastrope {

/// Text and audio count up on all three axes. A grid's tokens are at (time, row, column), counted
/// from where it starts, and what follows starts after its last token's highest coordinate.
struct PromptLayout {
  enum class Video {
    counted,     ///< Frame f is at time f: Qwen2-VL, ERNIE-VL.
    by_frame,    ///< Each frame is a grid of its own, with text between: Qwen3-VL, GLM-V.
    timed,       ///< At its seconds times `positions_per_second`, rounded down: Qwen2.5-VL.
    chunked,     ///< As `timed`; frames and sound take turns by the chunk: Qwen2.5-Omni.
    fractional,  ///< Not rounded; frames and sound are merged by their time: Qwen3-Omni.
    diagonal,    ///< Each row ends in one more token, and a frame starts past the last: HY-V4-VL.
  };

  Video video = Video::counted;
  Index merge = 2;        ///< A token stands for a square of patches with this side,
  Index frame_merge = 1;  ///< and in a video for this many frames.
  double positions_per_second = 1;
  double seconds_per_chunk = 2;

  Result<PromptPositions> positions(const std::vector<Segment>& segments) const;
};

namespace detail {

class PromptBuilder {
 public:
  explicit PromptBuilder(const PromptLayout& layout) : layout_(layout) {}

  /// Why the model cannot take this as the next segment, or null.
  const char* objection(const Segment& part) {
    const Index text_before = text_run_;
    text_run_ = part.kind == Segment::Kind::text ? text_run_ + part.tokens : 0;
    if (!part.is_grid()) return nullptr;
    if (part.rows % layout_.merge != 0 || part.columns % layout_.merge != 0)
      return "must count patches before merging: its sides are no multiples of the merge size";
    if (part.frames % frame_merge(part) != 0)
      return "must count frames before merging: they are no multiple of the temporal merge size";
    if (part.frames > 1 && is(Video::by_frame))
      return "has several frames, but this model takes a segment for each, with the text between";
    if (part.frames > 1 && is_timed() && part.seconds_per_frame == 0)
      return "needs seconds_per_frame, as this model places frames by their time";
    if (part.tokens > 0 && !is(Video::chunked) && !is(Video::fractional))
      return "has a sound track, which this model cannot take within a video";
    if (part.tokens > 0 && text_before < 2)
      return "has a sound track, so it must follow its two opening markers, as text";
    return nullptr;
  }

  void add(const Segment& part) {
    if (!part.is_grid()) return add_text(part.tokens);
    const bool shares_markers = part.tokens > 0 && is(Video::chunked);
    if (shares_markers) {
      tokens_.back() = tokens_[tokens_.size() - 2];
      next_ -= 1;
    }
    const std::size_t first = tokens_.size();
    add_grid(part);
    if (part.tokens > 0) add_sound(first, part.tokens);
    next_ = highest(tokens_.back()) + 1;
    next_is_shared_ = shares_markers;
  }

  PromptPositions result() const {
    PromptPositions prompt;
    prompt.coordinates.reserve(3 * tokens_.size());
    for (const Token& token : tokens_) {
      prompt.coordinates.insert(prompt.coordinates.end(), token.begin(), token.end());
      prompt.next = (std::max)(prompt.next, highest(token) + 1);
    }
    return prompt;
  }

 private:
  using Video = PromptLayout::Video;
  using Token = std::array<double, 3>;

  static double highest(const Token& token) { return (std::max)({token[0], token[1], token[2]}); }

  bool is(Video rule) const { return layout_.video == rule; }
  bool is_timed() const { return is(Video::timed) || is(Video::chunked) || is(Video::fractional); }
  Index frame_merge(const Segment& part) const {
    return part.kind == Segment::Kind::video ? layout_.frame_merge : 1;
  }

  void add_text(Index count) {
    for (Index i = 0; i < count; ++i) {
      tokens_.push_back({next_, next_, next_});
      if (!next_is_shared_) next_ += 1;
      next_is_shared_ = false;
    }
  }

  /// Each product is rounded to float, in the models' own order: that decides the whole number.
  double time_of(double frame, double seconds) const {
    if (!is_timed()) return frame;
    const double rate = layout_.positions_per_second;
    const double time = is(Video::timed) ? single(frame * single(rate * single(seconds)))
                                         : single(single(frame * single(seconds)) * rate);
    return is(Video::fractional) ? time : std::floor(time);
  }

  static double single(double value) {
    const volatile auto rounded = static_cast<float>(value);  // Even under -ffast-math.
    return static_cast<double>(rounded);
  }

  void add_grid(const Segment& part) {
    const Index rows = part.rows / layout_.merge;
    const Index columns = part.columns / layout_.merge + (is(Video::diagonal) ? 1 : 0);
    const auto side = static_cast<double>((std::max)(rows, columns));
    const auto add_cell = [&](double frame, double row, double column) {
      const double start = is(Video::diagonal) ? next_ + frame * side : next_;
      const double time = is(Video::diagonal) ? 0 : time_of(frame, part.seconds_per_frame);
      tokens_.push_back({start + time, start + row, start + column});
    };
    for_each_cell(part.frames / frame_merge(part), rows, columns, add_cell);
  }

  /// When each token from `first` on has its turn: its time, or its chunk. A token moves on by one
  /// chunk at most, however late it is.
  std::vector<double> turns_from(std::size_t first) const {
    const double length = std::floor(layout_.positions_per_second * layout_.seconds_per_chunk);
    std::vector<double> turns;
    double chunk = 0;
    for (std::size_t i = first; i < tokens_.size(); ++i) {
      if (tokens_[i][0] - next_ >= (chunk + 1) * length) chunk += 1;
      turns.push_back(is(Video::chunked) ? chunk : single(tokens_[i][0]));
    }
    return turns;
  }

  /// Merges a sound track into the video that starts at token `first`.
  void add_sound(std::size_t first, Index count) {
    const std::vector<double> frame_turns = turns_from(first);
    for (Index i = 0; i < count; ++i) {
      const double time = next_ + static_cast<double>(i);
      tokens_.push_back({time, time, time});
    }
    const std::vector<double> sound_turns = turns_from(first + frame_turns.size());
    const std::vector<Token> apart(tokens_.begin() + static_cast<std::ptrdiff_t>(first),
                                   tokens_.end());
    for (std::size_t seen = 0, heard = 0; seen + heard < apart.size();) {
      const bool frame_is_next =
          heard == sound_turns.size() ||
          (seen < frame_turns.size() && frame_turns[seen] <= sound_turns[heard]);
      Token& slot = tokens_[first + seen + heard];
      slot = apart[frame_is_next ? seen++ : frame_turns.size() + heard++];
    }
  }

  const PromptLayout& layout_;
  std::vector<Token> tokens_;
  double next_ = 0;
  // Qwen2.5-Omni gives the two markers on each side of a video with sound one position.
  bool next_is_shared_ = false;
  Index text_run_ = 0;
};

}  // namespace detail

inline Result<PromptPositions> PromptLayout::positions(const std::vector<Segment>& segments) const {
  const auto is_rate = [](double value) { return detail::is_within(value, 1e6) && value > 0; };
  if (merge < 1 || frame_merge < 1 || !is_rate(positions_per_second) || !is_rate(seconds_per_chunk))
    return Error(Code::bad_positions,
                 "a PromptLayout's numbers must be positive, and rates at most 1e6");
  detail::PromptBuilder builder(*this);
  const auto objection = [&](const Segment& part) { return builder.objection(part); };
  if (auto error = detail::check_segments(segments, objection)) return *error;
  for (const Segment& part : segments) builder.add(part);
  return builder.result();
}

}  // namespace fastrope
