#pragma once

// ggml's RoPE operators on its own tensors. `Tensor` is `ggml_tensor`; it is a template parameter
// so that this header needs no ggml.

#include <cstddef>
#include <cstdint>

#include "fastrope/compat/ggml_args.hpp"
#include "fastrope/cpu/run.hpp"

namespace fastrope {
namespace detail {

/// The values of `ggml_type`, which GGUF files fix.
enum class GgmlType { f32 = 0, f16 = 1, q8_0 = 8, i32 = 26, bf16 = 30 };

template <class Tensor>
static FASTROPE_INLINE GgmlType type_of(const Tensor& tensor) noexcept {
  return static_cast<GgmlType>(tensor.type);
}

template <class T, class Tensor>
static FASTROPE_INLINE Status heads_of(const Tensor& tensor, Heads<T>& view) noexcept {
  constexpr Index channels = Element<T>::channels;
  if (tensor.nb[0] != sizeof(T) || tensor.ne[0] % channels != 0 || tensor.nb[1] % sizeof(T) != 0 ||
      tensor.nb[2] % sizeof(T) != 0 || tensor.nb[3] % sizeof(T) != 0) {
    return {Code::bad_view,
            "a ggml tensor's rows must be contiguous, with strides of whole elements"};
  }
  const auto stride = [&](std::size_t axis) FASTROPE_INLINE_LAMBDA {
    return static_cast<Index>(tensor.nb[axis] / sizeof(T));
  };
  view = {static_cast<T*>(tensor.data), tensor.ne[3], tensor.ne[2], tensor.ne[1],
          tensor.ne[0] / channels,      stride(3),    stride(2),    stride(1)};
  return {};
}

template <class T, class Tensor>
static inline Status apply_to_tensors(Action action, Part part, const Plan& plan,
                                      const Positions& positions, const Tensor& from,
                                      const Tensor& to) noexcept {
  Heads<const T> source{};
  Heads<T> destination{};
  FASTROPE_TRY(heads_of(from, source));
  FASTROPE_TRY(heads_of(to, destination));
  return run_once(action, part, plan, positions, operand(source).into(destination));
}

}  // namespace detail

namespace ggml {

/// Computes what `ggml_rope_ext` or `ggml_rope_multi` would, with the signature of a custom op.
///
/// @param plan    From `ggml::make_plan`, once per graph.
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
  if (type_of(*b) != GgmlType::i32 || b->nb[0] != sizeof(std::int32_t) ||
      b->ne[0] != stride_over(tokens, axes)) {
    return {Code::bad_positions, "ggml positions must be contiguous int32, one per token and axis"};
  }
  const Positions positions =
      Positions::axis_major(static_cast<const std::int32_t*>(b->data), axes, tokens);
  const Part part{ith, nth};
  if (type_of(*dst) == type_of(*a)) {
    if (type_of(*a) == GgmlType::f32)
      return apply_to_tensors<float>(action, part, plan, positions, *a, *dst);
    if (type_of(*a) == GgmlType::f16)
      return apply_to_tensors<f16>(action, part, plan, positions, *a, *dst);
    if (type_of(*a) == GgmlType::bf16)
      return apply_to_tensors<bf16>(action, part, plan, positions, *a, *dst);
    if (type_of(*a) == GgmlType::q8_0)
      return apply_to_tensors<q8_0>(action, part, plan, positions, *a, *dst);
  }
  return {Code::bad_view, "the ggml tensors must both be f32, f16, bf16 or q8_0"};
}

}  // namespace ggml
}  // namespace fastrope
