#pragma once

// The C functions for attention scores.

#include "fastrope/c/arguments.hpp"
#include "fastrope/cpu/scores.hpp"

struct fastrope_scores_call {  // NOLINT(readability-identifier-naming)
  fastrope::Plan plan;
  double scale;
  fastrope::detail::Scores scores;
};

namespace fastrope::detail::c {

/// These two are in the order of `ChannelType`, and null for types that `scores` does not take.
template <class Query, Pairing Pairs>
static constexpr const DotKernels* dot_kernels_by_key[] = {
    dot_kernels_by_path<Query, float, Pairs>, nullptr,
    dot_kernels_by_path<Query, f16, Pairs>,   dot_kernels_by_path<Query, bf16, Pairs>,
    dot_kernels_by_path<Query, fp8, Pairs>,   dot_kernels_by_path<Query, q8_0, Pairs>};

template <Pairing Pairs>
static constexpr const DotKernels* const* dot_kernels_by_query[] = {
    dot_kernels_by_key<float, Pairs>, nullptr, dot_kernels_by_key<f16, Pairs>,
    dot_kernels_by_key<bf16, Pairs>,  nullptr, nullptr};

static inline Status read_scores(Scores& scores, const Plan& plan, const fastrope_view* queries,
                                 const fastrope_operand* keys, const fastrope_view* out,
                                 double scale) noexcept {
  if (queries == nullptr || keys == nullptr || out == nullptr)
    return {null_argument, "the queries, the keys or out are null"};
  FASTROPE_TRY(describe(scores.angles, Action::rotate, plan));
  assign(scores.queries, no_options());
  FASTROPE_TRY(read_view(scores.queries.source, *queries));
  FASTROPE_TRY(read_operand(scores.keys, *keys));
  FASTROPE_TRY(read_view(scores.out, *out));
  scores.scale = scale;
  if (out->type != FASTROPE_F32 || scores.out.has_slots())
    return {Code::bad_view, "out must be F32, and have no slots"};
  const auto* const by_query = plan.spec().pairing == Pairing::half
                                   ? dot_kernels_by_query<Pairing::half>
                                   : dot_kernels_by_query<Pairing::interleaved>;
  const auto* const by_key = by_query[static_cast<int>(scores.queries.source.type)];
  const DotKernels* const kernels =
      by_key == nullptr ? nullptr : by_key[static_cast<int>(scores.keys.source.type)];
  if (kernels == nullptr)
    return {Code::bad_view, "queries must be F32, F16 or BF16, and keys one of those, FP8 or Q8_0"};
  return settle_scores(scores, kernels);
}

static inline Status read_and_run(const Scores& scores, const fastrope_positions& given,
                                  const fastrope_part* part) noexcept {
  Positions positions = Positions::in_order();
  FASTROPE_TRY(read_positions(positions, given));
  return run_scores(scores, part_of(part), positions);
}

// NOLINTBEGIN(misc-definitions-in-headers)
extern "C" {

fastrope_status fastrope_scores(const fastrope_plan* plan, fastrope_positions key_positions,
                                const fastrope_view* queries, const fastrope_operand* keys,
                                const fastrope_view* out, double scale, const fastrope_part* part) {
  if (plan == nullptr) return to_c(null_plan);
  Scores scores;
  const Status status = read_scores(scores, plan->plan, queries, keys, out, scale);
  return to_c(status.ok() ? read_and_run(scores, key_positions, part) : status);
}

fastrope_scores_call* fastrope_make_scores_call(const fastrope_plan* plan,
                                                const fastrope_view* queries,
                                                const fastrope_operand* keys,
                                                const fastrope_view* out, double scale,
                                                fastrope_error* error) {
  if (plan == nullptr) return report(error, null_plan);
  Scores scores{};
  const Status status = read_scores(scores, plan->plan, queries, keys, out, scale);
  report(error, status);
  if (!status.ok()) return nullptr;
  return allocating(error, [&] { return new fastrope_scores_call{plan->plan, scale, scores}; });
}

fastrope_status fastrope_run_scores(const fastrope_scores_call* call,
                                    fastrope_positions key_positions, const fastrope_part* part) {
  return to_c(call == nullptr ? null_call : read_and_run(call->scores, key_positions, part));
}

fastrope_status fastrope_rebind_scores(fastrope_scores_call* call, const fastrope_view* queries,
                                       const fastrope_operand* keys, const fastrope_view* out) {
  if (call == nullptr) return to_c(null_call);
  Scores scores{};
  const Status status = read_scores(scores, call->plan, queries, keys, out, call->scale);
  if (status.ok()) call->scores = scores;
  return to_c(status);
}

void fastrope_free_scores_call(fastrope_scores_call* call) { delete call; }

}  // extern "C"
// NOLINTEND(misc-definitions-in-headers)

}  // namespace fastrope::detail::c
