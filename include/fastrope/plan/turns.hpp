#pragma once

// Frequencies in the form that kernels read: turns per position, in fixed point.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "fastrope/core/fixed_point.hpp"
#include "fastrope/core/numbers.hpp"

namespace fastrope::detail {

/// Pairs are stored, and their angles computed, in groups that fill the widest register.
constexpr Index pairs_per_group = 16;

FASTROPE_SHARED Index groups_for(Index pairs) noexcept {
  static_assert(pairs_per_group == 1 << 4);
  return (pairs + pairs_per_group - 1) >> 4;
}

/// The four 32-bit words of each pair's `Fixed`, since every instruction set multiplies those.
struct alignas(64) TurnGroup {
  std::uint32_t fraction_low[pairs_per_group];
  std::uint32_t fraction_high[pairs_per_group];
  float low_as_float[pairs_per_group];  // `fraction_low / 2^32`
  std::uint32_t whole_low[pairs_per_group];
  std::uint32_t whole_high[pairs_per_group];
};

/// sin(i / 32 turns). From the ninth on they are the cosines.
alignas(64) constexpr float sines_of_32nds[40] = {0,
                                                  0.195090324F,
                                                  0.382683426F,
                                                  0.555570245F,
                                                  0.707106769F,
                                                  0.831469595F,
                                                  0.923879504F,
                                                  0.980785251F,
                                                  1,
                                                  0.980785251F,
                                                  0.923879504F,
                                                  0.831469595F,
                                                  0.707106769F,
                                                  0.555570245F,
                                                  0.382683426F,
                                                  0.195090324F,
                                                  0,
                                                  -0.195090324F,
                                                  -0.382683426F,
                                                  -0.555570245F,
                                                  -0.707106769F,
                                                  -0.831469595F,
                                                  -0.923879504F,
                                                  -0.980785251F,
                                                  -1,
                                                  -0.980785251F,
                                                  -0.923879504F,
                                                  -0.831469595F,
                                                  -0.707106769F,
                                                  -0.555570245F,
                                                  -0.382683426F,
                                                  -0.195090324F,
                                                  0,
                                                  0.195090324F,
                                                  0.382683426F,
                                                  0.555570245F,
                                                  0.707106769F,
                                                  0.831469595F,
                                                  0.923879504F,
                                                  0.980785251F};

/// Divides by 2 pi in twice the precision of a double, so that the frequency a plan reports is
/// the one it turns at, to 2^-63 of a turn.
FASTROPE_INLINE Fixed to_turns(double radians) noexcept {
  constexpr double high = 0x1.45f306dc9c883p-3;
  constexpr double low = -0x1.6b01ec5417056p-57;
  const double product = radians * high;
  return to_fixed(product) + to_fixed(std::fma(radians, high, -product) + radians * low);
}

FASTROPE_INLINE void set_turns(TurnGroup* row, Index pair, Fixed turns) noexcept {
  TurnGroup& group = row[pair / pairs_per_group];
  const Index lane = pair % pairs_per_group;
  group.fraction_low[lane] = low_word(turns.fraction);
  group.fraction_high[lane] = high_word(turns.fraction);
  group.low_as_float[lane] = static_cast<float>(low_word(turns.fraction)) * 0x1p-32F;
  group.whole_low[lane] = low_word(turns.whole);
  group.whole_high[lane] = high_word(turns.whole);
}

/// Each row of `pairs` among `count` values of `turns_at(i)` becomes `groups_for(pairs)` groups,
/// padded with zeros.
template <class TurnsAt>
std::vector<TurnGroup> to_turn_groups(std::size_t count, Index pairs, const TurnsAt& turns_at) {
  const Index rows = static_cast<Index>(count) / pairs;
  std::vector<TurnGroup> groups(static_cast<std::size_t>(rows * groups_for(pairs)));

  for (Index row = 0; row < rows; ++row) {
    for (Index pair = 0; pair < pairs; ++pair) {
      set_turns(&groups[static_cast<std::size_t>(row * groups_for(pairs))], pair,
                turns_at(static_cast<std::size_t>(row * pairs + pair)));
    }
  }
  return groups;
}

}  // namespace fastrope::detail
