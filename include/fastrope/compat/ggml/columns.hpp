#pragma once

// A ggml node with more frequencies than the memo holds, which no model has, or with none.

#include <cstddef>
#include <cstring>

#include "fastrope/compat/ggml/node.hpp"
#include "fastrope/cpu/run.hpp"

namespace fastrope::detail {

/// Copies the part's heads, then turns some of their pairs at a time, as a small head of their own.
template <class T>
static FASTROPE_NOINLINE Status rotate_in_columns(Action action, Part part, const GgmlRope& rope,
                                                  const Positions& positions,
                                                  const Heads<const T>& from,
                                                  const Heads<T>& to) noexcept {
  constexpr Index width = 4 * pairs_per_group;
  const Index pairs = rope.pairs();
  GgmlScheme scheme{};
  FASTROPE_TRY(translate(rope, scheme));
  for (Index pair = 0; pair < pairs; ++pair) FASTROPE_TRY(check_frequency(scheme.pair_at(pair)));
  const Pairing pairing = scheme.spec.pairing;
  TurnGroup turns[4 * width / pairs_per_group];
  PlanView plan{{2, 2, pairing, 2, 0}, best_isa(), 1, scheme.axes, scheme.magnitude, turns};
  FASTROPE_TRY(run_once(action, part, plan, positions, operand(from).into(to).unrotated()));

  const Range share = share_of(part, to.batches * to.tokens * to.heads);
  const auto copy = [](T* target, const T* source, Index count) FASTROPE_INLINE_LAMBDA {
    std::memcpy(target, source, static_cast<std::size_t>(count) * sizeof(T));
  };
  for (Index first = 0; first < pairs; first += width) {
    const Index count = smaller(width, pairs - first);
    FASTROPE_TRY(derive_turns(scheme, {first, first + count}, turns));
    plan.spec.head_dim = plan.spec.rotary_dim = 2 * count;
    // In either pairing, a column is two runs of `count` channels.
    const Index u = scheme.spec.rotary_offset + (pairing == Pairing::half ? first : 2 * first);
    const Index v = u + (pairing == Pairing::half ? pairs : count);
    for (Index n = share.begin; n < share.end; ++n) {
      const Index token = n / to.heads % to.tokens;
      T* const head = to.data + n / to.heads / to.tokens * to.batch_stride +
                      token * to.token_stride + n % to.heads * to.head_stride;
      Index coordinates[4];
      for (Index axis = 0; axis < scheme.axes; ++axis)
        coordinates[axis] = positions.values.integer(axis * to.tokens + token);
      T column[2 * width];
      copy(column, head + u, count);
      copy(column + count, head + v, count);
      FASTROPE_TRY(run_once(action, Part{}, plan,
                            Positions::axis_major(coordinates, scheme.axes, 1),
                            token_major(column, 1, 1, 2 * count)));
      copy(head + u, column, count);
      copy(head + v, column + count, count);
    }
  }
  return {};
}

}  // namespace fastrope::detail
