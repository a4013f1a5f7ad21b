#pragma once

// ggml's RoPE operators on its own tensors. `Tensor` is `ggml_tensor`; it is a template parameter
// so that this header needs no ggml.

#include "fastrope/compat/ggml/args.hpp"
#include "fastrope/compat/ggml/run.hpp"

namespace fastrope::ggml {

/// Computes thread `ith`'s share of a `GGML_OP_ROPE` or `GGML_OP_ROPE_BACK` node, from the node's
/// own parameters and sources. Never allocates or locks.
///
/// @return  A refusal for a node with a parameter that this version does not know, or one for which
///          ggml would abort or give NaN. All threads then get it, and nothing was written, so the
///          engine can run its own op.
template <class Tensor>
static inline Status compute(const Tensor* node, int ith = 0, int nth = 1) noexcept {
  using Op = detail::OpOf<Tensor>;
  if (node == nullptr || (node->op != Op::GGML_OP_ROPE && node->op != Op::GGML_OP_ROPE_BACK))
    return {Code::unsupported, "the ggml node is neither ROPE nor ROPE_BACK"};
  return detail::run_chain<false, Tensor>({node->src[0], node, node}, {ith, nth});
}

/// As `compute`, in one pass over `count` successive nodes of a graph: RMS_NORM, MUL, ROPE, VIEW
/// and SET_ROWS, or the first three or the last three of those. Only the last node is written, so
/// the caller must know that nothing else reads the others, as from `ggml_can_fuse_subgraph`.
///
/// @return  Whether it applied. If not, the status says why, and nothing was written.
template <class Tensor>
static inline Status compute_fused(const Tensor* const* nodes, int count, int ith = 0,
                                   int nth = 1) noexcept {
  detail::GgmlChain<Tensor> chain{};
  FASTROPE_TRY(detail::read_chain(nodes, count, chain));
  return detail::run_chain<true>(chain, {ith, nth});
}

/// Computes what `ggml_rope_ext` or `ggml_rope_multi` would, with the signature of a custom op and
/// with any plan.
///
/// @param plan    From `ggml::make_plan` or a model's file, once per graph.
/// @param dst, a  `[batch, token, head, channel]`, both f32, f16, bf16 or q8_0. They may be one.
/// @param b       int32 positions: one per token, or four planes of them for the multi-axis modes.
/// @param action  `backward` for the `_back` operators. `shift` for a K-shift that, unlike
///                llama.cpp's, does not apply the magnitude again.
template <class Tensor>
static inline Status rope(const Plan& plan, Tensor* dst, const Tensor* a, const Tensor* b,
                          int ith = 0, int nth = 1, Action action = Action::rotate) noexcept {
  using namespace detail;
  if (dst == nullptr || a == nullptr || b == nullptr)
    return {Code::bad_view, "a ggml tensor is null"};
  const Index tokens = a->ne[2];
  const Index axes = b->ne[0] == tokens ? 1 : plan.axes();
  FASTROPE_TRY(check_ggml_positions(*b, axes, tokens));
  const char* const refusal = "the ggml tensors must both be f32, f16, bf16 or q8_0";
  if (dst->type != a->type) return {Code::bad_view, refusal};
  return visit_type<float, f16, bf16, q8_0>(*a, refusal, [&](auto element) FASTROPE_INLINE_LAMBDA {
    using T = decltype(element);
    return run_once(action, {ith, nth}, plan, positions_of(*b, axes, tokens),
                    operand(heads_of<const T>(*a)).into(heads_of<T>(*dst)));
  });
}

}  // namespace fastrope::ggml
