#pragma once

// Checks of the values of a cache's slots.

#include <cstdint>

#include "fastrope/call/any_operand.hpp"
#include "fastrope/core/status.hpp"

namespace fastrope::detail {

constexpr const char* slot_past_the_end = "a slot is past the end of its cache";

/// Marks slots in a bitmap on the stack, one window of the cache at a time. It clears only the
/// words that it will use, so a short list costs little in a large cache.
static FASTROPE_NOINLINE bool repeats_a_slot(NumberList slots, Index count) noexcept {
  constexpr std::uint64_t window = 1 << 18;
  std::uint64_t seen[window / 64];
  for (Index first = 0, next = 0; next != INT64_MAX; first = next) {
    const auto place = [&](Index i) {
      return static_cast<std::uint64_t>(slots.integer(i)) - static_cast<std::uint64_t>(first);
    };
    next = INT64_MAX;
    for (Index i = 0; i < count; ++i) {
      if (place(i) < window) {
        seen[place(i) / 64] = 0;
      } else if (slots.integer(i) > first) {
        next = smaller(next, slots.integer(i));
      }
    }
    for (Index i = 0; i < count; ++i) {
      if (place(i) >= window) continue;
      const std::uint64_t bit = std::uint64_t{1} << place(i) % 64;
      if ((seen[place(i) / 64] & bit) != 0) return true;
      seen[place(i) / 64] |= bit;
    }
  }
  return false;
}

static FASTROPE_NOINLINE Status check_slots(const View& cache, bool in_place) noexcept {
  Index highest = -1;
  bool rises = true;
  for (Index i = 0; i < cache.slot_count; ++i) {
    const Index slot = cache.slots.integer(i);
    rises = rises && (slot > highest || slot < 0);
    highest = larger(highest, slot);
  }
  if (highest >= cache.grid().rows()) return {Code::bad_slots, slot_past_the_end};
  if (in_place && !rises && repeats_a_slot(cache.slots, cache.slot_count))
    return {Code::bad_slots, "a slot is listed twice, and would be rotated twice in place"};
  return {};
}

static FASTROPE_INLINE Status check_slots(const AnyOperand& operand) noexcept {
  if (operand.is_absent()) return {};
  if (operand.source.has_slots())
    FASTROPE_TRY(check_slots(operand.source, !operand.has_destination));
  if (!operand.has_destination || !operand.destination().has_slots()) return {};
  return check_slots(operand.destination(), false);
}

}  // namespace fastrope::detail
