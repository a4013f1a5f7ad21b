#pragma once

// What each thread remembers of the ggml nodes that it has run: their turns, and their settled
// calls. Matrix products evict everything between two nodes, and fetching the code that settles a
// call then takes longer than rotating one token.

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "fastrope/compat/ggml/node.hpp"
#include "fastrope/cpu/run.hpp"

namespace fastrope::detail {

/// All that settling reads of a chain, except its frequencies and its addresses.
struct GgmlLayout {
  Index source[8];  // `ne`, then `nb`.
  Index end[8];
  std::int32_t source_type;
  std::int32_t end_type;
  std::int32_t slot_type;
  std::int32_t op;
  float epsilon;
  bool has_norm;
  bool is_in_place;
  bool has_source_data;
  bool has_end_data;
};

struct GgmlKey {
  GgmlLayout layout;
  GgmlRope rope;
};

struct GgmlCall {
  Setup setup;
  Task task;
};

/// Not `memcmp`, whose code would be one more page to fetch.
template <class Word>
static FASTROPE_INLINE bool same_words(const void* a, const void* b, Index bytes) noexcept {
  for (Index at = 0; at < bytes; at += size_of<Word>) {
    if (read<Word>(static_cast<const std::byte*>(a) + at) !=
        read<Word>(static_cast<const std::byte*>(b) + at))
      return false;
  }
  return true;
}

static FASTROPE_INLINE bool is_same_rope(const GgmlRope& a, const GgmlRope& b) noexcept {
  if (!same_words<Index>(&a.params, &b.params, size_of<GgmlParams>) || a.head_dim != b.head_dim)
    return false;
  if (a.factors == nullptr || b.factors == nullptr) return a.factors == b.factors;
  return same_words<std::int32_t>(a.factors, b.factors, a.pairs() * size_of<float>);
}

/// Starts as zeros. A model has a few sets of frequencies, each with a call for Q and one for K.
/// Sets are added until one does not fit, and then all is forgotten. A call replaces the oldest.
struct GgmlMemo {
  static constexpr Index max_calls = 8;
  static constexpr Index max_sets = 8;
  static constexpr Index max_groups = 64;

  struct Set {
    GgmlRope rope;  // Its factors are a copy.
    PlanView plan;
  };

  Index calls_made;
  Index set_count;
  Index group_count;
  GgmlKey keys[max_calls];
  GgmlCall calls[max_calls];
  Set sets[max_sets];
  TurnGroup turns[max_groups];
  float factors[max_groups * pairs_per_group];
};

static FASTROPE_INLINE GgmlMemo& memo_of_this_thread() noexcept {
  // Bytes, since a `Spec` has defaults that would need a guard and an image to copy.
  alignas(GgmlMemo) static thread_local std::byte storage[sizeof(GgmlMemo)];
  return *reinterpret_cast<GgmlMemo*>(storage);
}

static FASTROPE_INLINE bool fits_memo(const GgmlRope& rope) noexcept {
  return rope.pairs() > 0 && rope.axes() * groups_for(rope.pairs()) <= GgmlMemo::max_groups;
}

static FASTROPE_INLINE GgmlCall* find_call(GgmlMemo& memo, const GgmlKey& key) noexcept {
  for (Index i = 0; i < smaller(memo.calls_made, GgmlMemo::max_calls); ++i) {
    if (same_words<Index>(&memo.keys[i].layout, &key.layout, size_of<GgmlLayout>) &&
        is_same_rope(memo.keys[i].rope, key.rope))
      return memo.calls + i;
  }
  return nullptr;
}

static FASTROPE_INLINE GgmlCall* add_call(GgmlMemo& memo, const GgmlKey& key,
                                          const GgmlCall& call) noexcept {
  const Index i = memo.calls_made++ % GgmlMemo::max_calls;
  memo.keys[i] = key;
  std::memcpy(static_cast<void*>(memo.calls + i), &call, sizeof call);
  return memo.calls + i;
}

static inline Status find_or_add_set(GgmlMemo& memo, const GgmlRope& rope,
                                     GgmlMemo::Set*& set) noexcept {
  for (set = memo.sets; set != memo.sets + memo.set_count; ++set) {
    if (is_same_rope(set->rope, rope)) return {};
  }
  GgmlScheme scheme{};
  FASTROPE_TRY(translate(rope, scheme));
  if (!fits_memo(rope))
    return {Code::unsupported, "a fused chain must turn 1 to 1024 pairs, or 256 with sections"};
  const Index groups = rope.axes() * groups_for(rope.pairs());
  if (memo.set_count == GgmlMemo::max_sets || memo.group_count + groups > GgmlMemo::max_groups)
    memo.calls_made = memo.set_count = memo.group_count = 0;
  TurnGroup* const turns = memo.turns + memo.group_count;
  FASTROPE_TRY(derive_turns(scheme, {0, rope.pairs()}, turns));

  set = memo.sets + memo.set_count++;
  *set = {rope, {scheme.spec, best_isa(), 1, scheme.axes, scheme.magnitude, turns}};
  if (rope.factors != nullptr) {
    float* const copy = memo.factors + memo.group_count * pairs_per_group;
    std::memcpy(copy, rope.factors, static_cast<std::size_t>(rope.pairs()) * sizeof(float));
    set->rope.factors = copy;
  }
  memo.group_count += groups;
  return {};
}

}  // namespace fastrope::detail
