#pragma once

#include <string>
#include <vector>

#include "fastrope/core/status.hpp"

namespace fastrope {

enum class MistakeKind {
  not_a_rotation,
  wrong_pairing,
  mixed_pairings,
  tail_unrotated,  ///< Or any other pairs.
  wrong_range,
  other_channels_changed,
  wrong_direction,
  positions_off,
  wrong_base,
  scaling_missing,
  scaling_inverted,
  wrong_frequencies,
  magnitude_missing,
  magnitude_twice,
  wrong_magnitude,
  float32_angles,  ///< A mistake only under `Strictness::strict`.
  bf16_angles,     ///< Or f16.
  unexplained,
  not_rotated,  ///< Whole heads, tokens or batch entries.
  rotated_twice,
  another_entrys_positions,
  wrong_positions,
  wrong_axes,
  wrong_head_set,
  coarse_rounding,
  cannot_tell,  ///< A wrong RoPE could give the same result.
};

struct Mistake {
  MistakeKind kind;
  std::string words;
};

/// What a check of a tensor found.
struct Report {
  /// Why the arguments were refused, if they were. That is also a mistake, `cannot_tell`.
  Status status{};
  std::vector<Mistake> mistakes{};
  bool float32_angles = false;  ///< Whether it saw such angles, and accepted them.
  /// What it accepted, and what these data could not show.
  std::vector<std::string> notes{};

  bool ok() const { return mistakes.empty(); }

  /// "ok" or a line for each mistake, and then a line for each note.
  std::string describe() const {
    std::string lines = ok() ? "ok\n" : "";
    for (const Mistake& mistake : mistakes) lines += mistake.words + "\n";
    for (const std::string& note : notes) lines += "note: " + note + "\n";
    return lines;
  }
};

}  // namespace fastrope
