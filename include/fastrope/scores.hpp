#pragma once

// Attention scores from a cache of keys that are not rotated, and stay so.

#include "fastrope/core/result.hpp"
#include "fastrope/cpu/scores.hpp"

namespace fastrope {

/// out[query token, query head, key token] = scale * q · rotated(key). Each key turns in registers,
/// by its own position, and is multiplied by all the query heads that share it. Arithmetic is in
/// float. Never allocates, locks or throws; a refused call writes nothing.
///
/// @param queries  Already rotated: float, f16 or bf16. Their heads are a multiple of the keys'.
/// @param keys     A view of those types, fp8 or q8_0; or an `operand` of one with slots, a `scale`
///                 or a `rotary_offset`. The scores of a negative slot are left as they are.
/// @param out      Has the queries' batches, tokens and heads, and the key tokens as `head_dim`.
/// @param part     Parts are runs of key tokens, and give the bits of the whole call.
template <class Queries, class Keys>
static inline Status scores(Part part, const Plan& plan, const Positions& key_positions,
                            const Queries& queries, const Keys& keys, const Heads<float>& out,
                            double scale = 1) noexcept {
  detail::Scores call;
  FASTROPE_TRY(detail::describe_scores(call, plan.view(), queries, keys, out, scale));
  return detail::run_scores(call, part, key_positions);
}

template <class Queries, class Keys>
static inline Status scores(const Plan& plan, const Positions& key_positions,
                            const Queries& queries, const Keys& keys, const Heads<float>& out,
                            double scale = 1) noexcept {
  return scores(Part{}, plan, key_positions, queries, keys, out, scale);
}

/// `scores` with its operands checked once. It is used as a `Call` is.
class ScoresCall {
 public:
  FASTROPE_INLINE Status run(const Positions& key_positions) const noexcept {
    return run(Part{}, key_positions);
  }

  FASTROPE_INLINE Status run(Part part, const Positions& key_positions) const noexcept {
    return run_(scores_, part, key_positions);
  }

  /// Gives the call other operands, which may have other shapes too, as a cache grows. Never
  /// allocates. A refusal leaves the call as it was.
  template <class Queries, class Keys>
  FASTROPE_INLINE Status rebind(const Queries& queries, const Keys& keys,
                                const Heads<float>& out) noexcept {
    detail::Scores other{};
    FASTROPE_TRY(detail::describe_scores(other, plan_.view(), queries, keys, out, scale_));
    scores_ = other;
    run_ = detail::run_scores;
    return {};
  }

  /// For `make_scores_call`, which then binds it.
  ScoresCall(const Plan& plan, double scale) : plan_(plan), scale_(scale) {}

 private:
  decltype(&detail::run_scores) run_ = nullptr;
  detail::Scores scores_{};
  Plan plan_;
  double scale_;
};

template <class Queries, class Keys>
static Result<ScoresCall> make_scores_call(const Plan& plan, const Queries& queries,
                                           const Keys& keys, const Heads<float>& out,
                                           double scale = 1) {
  ScoresCall call(plan, scale);
  const Status status = call.rebind(queries, keys, out);
  if (!status.ok()) return Error(status.code(), status.message());
  return call;
}

}  // namespace fastrope
