#pragma once

// Recognises the nodes around a ggml RoPE node that can run in one pass with it.

#include <cstddef>
#include <cstdint>

#include "fastrope/call/operand.hpp"
#include "fastrope/compat/ggml/tensor.hpp"

namespace fastrope::detail {

/// A RoPE node with what is fused to it. What it lacks is null.
template <class Tensor>
struct GgmlChain {
  const Tensor* source;
  const Tensor* rope;
  const Tensor* end;
  const Tensor* slots = nullptr;
  const Tensor* weights = nullptr;
  float epsilon = 0;
  std::size_t end_offset = 0;  // In bytes. One token goes to its row without slots.

  FASTROPE_INLINE std::byte* end_data() const noexcept {
    return static_cast<std::byte*>(end->data) + end_offset;
  }
};

template <class T, class Tensor>
static FASTROPE_INLINE bool is_vector(const Tensor& tensor, Index size) noexcept {
  return has_rows_of<T>(tensor) && tensor.data != nullptr && tensor.ne[0] == size &&
         tensor.ne[1] == 1 && tensor.ne[2] == 1 && tensor.ne[3] == 1;
}

template <class Tensor>
static FASTROPE_INLINE Status read_norm(const Tensor& norm, const Tensor& mul,
                                        GgmlChain<Tensor>& chain) noexcept {
  using Op = OpOf<Tensor>;
  const Tensor* const weights = mul.src[mul.src[0] == &norm ? 1 : 0];
  if (norm.op != Op::GGML_OP_RMS_NORM || mul.op != Op::GGML_OP_MUL || chain.source != &mul ||
      (mul.src[0] != &norm && mul.src[1] != &norm) || !has_only(norm, 1, 1) || !has_only(mul, 0, 2))
    return {Code::unsupported, "only RMS_NORM and then MUL can be fused ahead of ROPE"};
  if (weights == &norm || !is_vector<float>(*weights, mul.ne[0]) || norm.ne[0] != mul.ne[0])
    return {Code::unsupported, "a fused norm needs one f32 weight for each channel of a head"};
  chain.source = norm.src[0];
  chain.epsilon = read<float>(norm.op_params);
  chain.weights = weights;
  return {};
}

template <class Tensor>
static FASTROPE_INLINE Status read_store(const Tensor& view, const Tensor& set_rows,
                                         GgmlChain<Tensor>& chain) noexcept {
  using Op = OpOf<Tensor>;
  const Tensor& rope = *chain.rope;
  if ((view.op != Op::GGML_OP_VIEW && view.op != Op::GGML_OP_RESHAPE) || view.src[0] != &rope ||
      set_rows.op != Op::GGML_OP_SET_ROWS || set_rows.src[0] != &view || !has_only(set_rows, 0, 3))
    return {Code::unsupported, "only VIEW and then SET_ROWS can be fused after ROPE"};
  const Index tokens = rope.ne[2];
  if (view.data != rope.data || view.ne[0] != rope.ne[0] * rope.ne[1] || view.ne[1] != tokens ||
      set_rows.ne[0] != view.ne[0] || (tokens > 1 && view.nb[1] != rope.nb[2]) ||
      view.ne[2] * view.ne[3] * rope.ne[3] != 1 ||
      static_cast<Index>(rope.nb[1]) != rope.ne[0] * size_of<float>)
    return {Code::unsupported, "a fused store needs a view with each token's heads as one row"};
  const Tensor& rows = *set_rows.src[1];
  if (!is_vector<std::int64_t>(rows, tokens) && !is_vector<std::int32_t>(rows, tokens))
    return {Code::bad_slots, "a fused store needs contiguous row numbers, one per token"};
  chain.end = &set_rows;
  if (tokens != 1 || set_rows.data == nullptr) {
    chain.slots = &rows;
    return {};
  }
  const Index row =
      holds<std::int32_t>(rows) ? read<std::int32_t>(rows.data) : read<Index>(rows.data);
  if (row < 0 || row >= set_rows.ne[1]) return {Code::bad_slots, "a row is outside its cache"};
  chain.end_offset = static_cast<std::size_t>(row) * set_rows.nb[1];
  return {};
}

template <class Tensor>
static FASTROPE_INLINE Status read_chain(const Tensor* const* nodes, int count,
                                         GgmlChain<Tensor>& chain) noexcept {
  using Op = OpOf<Tensor>;
  const Status no_chain{Code::unsupported,
                        "the nodes are not [RMS_NORM, MUL,] ROPE [, VIEW, SET_ROWS]"};
  if (nodes == nullptr || (count != 3 && count != 5)) return no_chain;
  const int at = nodes[0]->op == Op::GGML_OP_ROPE ? 0 : 2;
  if (nodes[at]->op != Op::GGML_OP_ROPE || count > at + 3) return no_chain;
  chain = {nodes[at]->src[0], nodes[at], nodes[at]};
  if (at > 0) FASTROPE_TRY(read_norm(*nodes[0], *nodes[1], chain));
  if (at + 1 < count) FASTROPE_TRY(read_store(*nodes[at + 1], *nodes[at + 2], chain));
  if (holds<float>(*chain.source) && holds<float>(*chain.rope)) return {};
  return {Code::unsupported, "a fused chain must start from f32"};
}

/// The chain's source, written to where it ends.
template <class T, class Tensor>
static FASTROPE_INLINE auto operand_of(const GgmlChain<Tensor>& chain) noexcept {
  const auto keys = operand(heads_of<const float>(*chain.source));
  if (chain.end == chain.rope) return keys.into(heads_of<T>(*chain.rope));
  const Heads<T> rows = heads_of<T>(*chain.end);
  const Index head_dim = chain.rope->ne[0] / Element<T>::channels;
  Heads<T> cache =
      token_major(reinterpret_cast<T*>(chain.end_data()), 1, chain.rope->ne[1], head_dim);
  cache.fault = rows.fault;
  if (chain.slots == nullptr) return keys.into(cache);
  cache.tokens = rows.heads;
  cache.token_stride = rows.head_stride;
  const Tensor& slots = *chain.slots;
  return holds<std::int32_t>(slots)
             ? keys.into(cache, static_cast<const std::int32_t*>(slots.data), slots.ne[0])
             : keys.into(cache, static_cast<const std::int64_t*>(slots.data), slots.ne[0]);
}

}  // namespace fastrope::detail
