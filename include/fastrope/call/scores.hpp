#pragma once

// The operands of `scores`, and their checks.

#include "fastrope/call/angles.hpp"
#include "fastrope/call/checks.hpp"

namespace fastrope::detail {

struct ScoreOperands {
  AnyOperand queries;
  AnyOperand keys;
  View out;  // Its channels are key tokens.
  double scale;
};

static inline Status check_score_shapes(const ScoreOperands& operands, const PlanView& plan,
                                        Grid keys_grid) noexcept {
  const AnyOperand& keys = operands.keys;
  const View& q = operands.queries.source;
  const View& out = operands.out;
  if (keys.has_destination || keys.norms > 0 || operands.queries.has_destination ||
      operands.queries.norms > 0 || q.has_slots() ||
      operands.queries.range != RotaryRange::as_planned)
    return {Code::bad_operand,
            "in scores, keys take no norm or destination, and queries only a scale"};
  if (!is_within(operands.scale, 1e38)) return {Code::bad_operand, "the scale must be finite"};
  if (out.batches != q.batches || out.tokens != q.tokens || out.heads != q.heads)
    return {Code::bad_view, "out must be [batches, query tokens, query heads, key tokens]"};
  FASTROPE_TRY(check_tokens(keys.source, keys_grid,
                            "the keys' batches and tokens differ from those of out"));
  if (q.heads == 0) return {};
  if (keys.source.heads == 0 || q.heads % keys.source.heads != 0)
    return {Code::bad_view, "the number of query heads is not a multiple of that of key heads"};
  FASTROPE_TRY(check_rotary_range(keys, plan.spec, plan.head_sets));
  if (q.channels() != keys.source.channels())
    return {Code::bad_view, "the queries and the keys differ in their numbers of channels"};
  if (q.channels() > max_staged_channels)
    return {Code::bad_view, "in scores, a head has at most 2048 channels"};
  return {};
}

/// Also sets the grid of `angles` to that of the keys.
static inline Status check_scores(ScoreOperands& operands, Angles& angles) noexcept {
  View& keys = operands.keys.source;
  View& out = operands.out;
  if (has_runs(angles.plan.spec))
    return {Code::unsupported, "scores cannot take half pairing in several runs: use rotate"};
  FASTROPE_TRY(check_view(operands.queries.source));
  FASTROPE_TRY(check_view(keys));
  // Without key tokens, `out` may be null.
  out.extent = 0;
  if (out.head_dim != 0 || (out.batches | out.tokens | out.heads) < 0)
    FASTROPE_TRY(check_view(out));
  angles.grid = {out.batches, out.head_dim};
  FASTROPE_TRY(check_score_shapes(operands, angles.plan, angles.grid));
  if (out.extent == 0) return {};
  if (!keeps_heads_apart(out)) return {Code::overlap, "the rows of out overlap"};
  if (overlap(out, operands.queries.source) || overlap(out, keys) ||
      (keys.has_slots() && overlap(out, keys.slots.data, keys.slots.bytes(keys.slot_count))))
    return {Code::overlap, "out overlaps the queries, the keys or their slots"};
  return {};
}

}  // namespace fastrope::detail
