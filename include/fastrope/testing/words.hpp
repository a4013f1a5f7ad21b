#pragma once

// The wording that the checks of a subject and of a tensor share.

#include <cmath>
#include <cstddef>
#include <set>
#include <string>

#include "fastrope/plan/spec.hpp"
#include "fastrope/testing/report.hpp"

namespace fastrope::detail::checking {

inline double to_digits(double value, int digits) {
  const double unit = std::pow(10, std::floor(std::log10(std::fabs(value) + 1e-290)) + 1 - digits);
  return std::round(value / unit) * unit;
}

/// To the digits that a measurement supports.
inline std::string roughly(double value) { return text(to_digits(value, 4)); }

/// As in "head 4" or "heads 0, 2, 8 to 31".
inline std::string listed(const char* one, const char* many, const std::set<Index>& numbers) {
  std::string words = numbers.size() == 1 ? one : many;
  int runs = 0;
  for (auto next = numbers.begin(); next != numbers.end(); ++runs) {
    if (runs == 6) return words + " and others, " + std::to_string(numbers.size()) + " in all";
    const Index first = *next;
    Index last = first;
    while (++next != numbers.end() && *next == last + 1) ++last;
    words += (runs == 0 ? " " : ", ") + text(first) + (last == first ? "" : " to " + text(last));
  }
  return words;
}

inline Mistake cannot_tell(const std::string& why) {
  return {MistakeKind::cannot_tell, "cannot tell right from wrong: " + why};
}

inline Mistake wrong_pairing(Pairing found, Pairing wanted) {
  return {MistakeKind::wrong_pairing,
          "wrong pairing: it is " + text(found) + ", and the plan's is " + text(wanted)};
}

inline Mistake mixed_pairings(Pairing partners) {
  return {MistakeKind::mixed_pairings, "the two pairings are mixed: partners are " +
                                           text(partners) +
                                           ", but cos and sin are laid out for the other pairing"};
}

inline Mistake wrong_range(const Spec& found, const Spec& wanted) {
  const auto range = [](const Spec& spec) {
    return text(spec.rotary_offset) + " to " + text(spec.rotary_offset + spec.rotary_dim - 1);
  };
  return {MistakeKind::wrong_range, "wrong rotary range: channels " + range(found) +
                                        " rotate, and the plan's are " + range(wanted)};
}

/// `tolerance` is how well `found` is known, relative to it.
inline Mistake wrong_magnitude(double found, double wanted, double tolerance) {
  const auto is = [&](double value) { return std::fabs(found / value - 1) <= tolerance; };
  const std::string values = ": it is " + roughly(found) + ", and the plan's is " + roughly(wanted);
  if (is(1)) return {MistakeKind::magnitude_missing, "the magnitude is missing" + values};
  if (is(wanted * wanted))
    return {MistakeKind::magnitude_twice, "the magnitude is applied twice" + values};
  return {MistakeKind::wrong_magnitude, "wrong magnitude" + values};
}

inline Mistake wrong_base(double found, double wanted) {
  return {MistakeKind::wrong_base,
          "wrong base: it is " + text(found) + ", and the plan's is " + text(wanted)};
}

inline Mistake not_a_rotation() {
  return {MistakeKind::not_a_rotation,
          "not a rotation: check the signs, and that neither result overwrites an input of the "
          "other"};
}

inline Mistake other_channels_changed() {
  return {MistakeKind::other_channels_changed,
          "channels outside the rotary range are scaled or dropped"};
}

inline Mistake wrong_direction() {
  return {MistakeKind::wrong_direction, "wrong direction: it turns the other way"};
}

inline Mistake scaling_missing() {
  return {MistakeKind::scaling_missing, "the scaling is missing: these are the base frequencies"};
}

inline Mistake scaling_inverted() {
  return {MistakeKind::scaling_inverted,
          "the scaling is inverted: frequencies are multiplied by the factor, not divided"};
}

}  // namespace fastrope::detail::checking
