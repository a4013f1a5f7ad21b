#pragma once

// Runs a chain of ggml nodes, or one node, as a call that this thread settles once.

#include <cstddef>
#include <cstdint>

#include "fastrope/compat/ggml/chain.hpp"
#include "fastrope/compat/ggml/columns.hpp"
#include "fastrope/compat/ggml/memo.hpp"

namespace fastrope::detail {

template <class Tensor>
static FASTROPE_INLINE void read_layout(const GgmlChain<Tensor>& chain,
                                        GgmlLayout& layout) noexcept {
  const Tensor& source = *chain.source;
  const Tensor& end = *chain.end;
  for (std::size_t i = 0; i < 4; ++i) {
    layout.source[i] = source.ne[i];
    layout.source[4 + i] = static_cast<Index>(source.nb[i]);
    layout.end[i] = end.ne[i];
    layout.end[4 + i] = static_cast<Index>(end.nb[i]);
  }
  layout.source_type = static_cast<std::int32_t>(source.type);
  layout.end_type = static_cast<std::int32_t>(end.type);
  layout.slot_type = chain.slots != nullptr ? static_cast<std::int32_t>(chain.slots->type) : 0;
  layout.op = static_cast<std::int32_t>(chain.rope->op);
  layout.epsilon = chain.epsilon;
  layout.has_norm = chain.weights != nullptr;
  layout.is_in_place = source.data == chain.end_data();
  layout.has_source_data = source.data != nullptr;
  layout.has_end_data = end.data != nullptr;
}

/// Returns `visit(action, from, to)` for a node's own tensors.
template <class Tensor, class Visit>
static FASTROPE_INLINE Status visit_node(const Tensor& node, const Visit& visit) noexcept {
  const Action action = node.op == OpOf<Tensor>::GGML_OP_ROPE ? Action::rotate : Action::backward;
  const char* const refusal = "the ggml tensors must both be f32 or f16";
  if (node.type != node.src[0]->type) return {Code::bad_view, refusal};
  return visit_type<float, f16>(node, refusal, [&](auto element) FASTROPE_INLINE_LAMBDA {
    using T = decltype(element);
    return visit(action, heads_of<const T>(*node.src[0]), heads_of<T>(node));
  });
}

template <class Tensor>
static FASTROPE_INLINE Status settle_node(GgmlCall& call, const PlanView& plan,
                                          const Tensor& node) noexcept {
  return visit_node(
      node, [&](Action action, const auto& from, const auto& to) FASTROPE_INLINE_LAMBDA {
        return describe_and_settle(call.setup, &call.task, action, plan, operand(from).into(to));
      });
}

template <class Tensor>
static FASTROPE_INLINE Status settle_fused(GgmlCall& call, const PlanView& plan,
                                           const GgmlChain<Tensor>& chain) noexcept {
  return visit_type<float, f16, bf16, q8_0>(
      *chain.end, "a fused store needs a cache of f32, f16, bf16 or q8_0",
      [&](auto element) FASTROPE_INLINE_LAMBDA {
        const auto stored = operand_of<decltype(element)>(chain);
        if (chain.weights == nullptr)
          return describe_and_settle(call.setup, &call.task, Action::rotate, plan, stored);
        const Weights weights(static_cast<const float*>(chain.weights->data), chain.weights->ne[0]);
        return describe_and_settle(call.setup, &call.task, Action::rotate, plan,
                                   stored.rms_norm(weights, static_cast<double>(chain.epsilon)));
      });
}

/// `IsFused` keeps the fused kernels out of a file that has no use for them.
template <bool IsFused, class Tensor>
static FASTROPE_NOINLINE Status settle_and_remember(GgmlMemo& memo, const GgmlKey& key,
                                                    const GgmlChain<Tensor>& chain,
                                                    GgmlCall*& remembered) noexcept {
  GgmlMemo::Set* set = nullptr;
  FASTROPE_TRY(find_or_add_set(memo, key.rope, set));
  GgmlCall call;
  if constexpr (IsFused) {
    FASTROPE_TRY(settle_fused(call, set->plan, chain));
  } else {
    FASTROPE_TRY(settle_node(call, set->plan, *chain.rope));
  }
  remembered = add_call(memo, {key.layout, set->rope}, call);
  return {};
}

template <class Tensor>
static FASTROPE_NOINLINE Status run_in_columns(const Tensor& node, const GgmlRope& rope,
                                               Part part) noexcept {
  const Positions positions = positions_of(*node.src[1], rope.axes(), node.src[0]->ne[2]);
  return visit_node(node,
                    [&](Action action, const auto& from, const auto& to) FASTROPE_INLINE_LAMBDA {
                      return rotate_in_columns(action, part, rope, positions, from, to);
                    });
}

template <bool IsFused, class Tensor>
static FASTROPE_INLINE Status run_chain(const GgmlChain<Tensor>& chain, Part part) noexcept {
  GgmlKey key;
  FASTROPE_TRY(read_node(*chain.rope, key.rope));
  if constexpr (!IsFused) {
    if (!fits_memo(key.rope)) return run_in_columns(*chain.rope, key.rope, part);
  }
  read_layout(chain, key.layout);
  GgmlMemo& memo = memo_of_this_thread();
  GgmlCall* call = find_call(memo, key);
  if (call == nullptr) FASTROPE_TRY(settle_and_remember<IsFused>(memo, key, chain, call));

  // The key has shown that only addresses differ, so this needs less code than `rebind`.
  Task& task = call->task;
  task.source.data = static_cast<std::byte*>(chain.source->data);
  task.other.data = chain.end_data();
  if (chain.weights != nullptr) task.weights = static_cast<const float*>(chain.weights->data);
  if (chain.slots != nullptr) task.other.slots.data = chain.slots->data;
  if (call->setup.heads != 0) FASTROPE_TRY(check_addresses(Span<Task>{&task, 1}));

  // A lone position, passed by value, needs none of the code for arrays.
  const Tensor& b = *chain.rope->src[1];
  return run(call->setup, &task, part,
             b.ne[0] == 1 && b.data != nullptr
                 ? Positions::starting_at(read<std::int32_t>(b.data))
                 : positions_of(b, key.rope.axes(), chain.source->ne[2]));
}

}  // namespace fastrope::detail
