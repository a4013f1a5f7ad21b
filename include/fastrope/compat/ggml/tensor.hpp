#pragma once

// ggml's tensors as views and positions. `Tensor` is `ggml_tensor`; it is a template parameter so
// that no ggml header is needed.

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "fastrope/core/elements.hpp"
#include "fastrope/core/heads.hpp"
#include "fastrope/core/positions.hpp"
#include "fastrope/core/status.hpp"

namespace fastrope::detail {

/// `ggml_op`, whose values differ between versions and so are taken by name.
template <class Tensor>
using OpOf = decltype(Tensor::op);

/// The value of `ggml_type` for `T`. GGUF files fix these.
template <class T>
constexpr int ggml_type_of = std::is_same_v<T, float>          ? 0
                             : std::is_same_v<T, f16>          ? 1
                             : std::is_same_v<T, q8_0>         ? 8
                             : std::is_same_v<T, std::int32_t> ? 26
                             : std::is_same_v<T, std::int64_t> ? 27
                             : std::is_same_v<T, bf16>         ? 30
                                                               : -1;

template <class T, class Tensor>
static FASTROPE_INLINE bool holds(const Tensor& tensor) noexcept {
  return static_cast<int>(tensor.type) == ggml_type_of<std::remove_const_t<T>>;
}

/// Whether the node has no more than so many parameters and sources.
template <class Tensor>
static FASTROPE_INLINE bool has_only(const Tensor& node, std::size_t params,
                                     std::size_t sources) noexcept {
  std::int32_t others = 0;
  for (std::size_t i = params; i < sizeof node.op_params / sizeof(std::int32_t); ++i)
    others |= node.op_params[i];
  return others == 0 && node.src[sources] == nullptr;
}

/// Whether the tensor's rows are dense arrays of `T`.
template <class T, class Tensor>
static FASTROPE_INLINE bool has_rows_of(const Tensor& tensor) noexcept {
  return holds<T>(tensor) && tensor.nb[0] == sizeof(T);
}

template <class T, class Tensor>
static FASTROPE_INLINE Heads<T> heads_of(const Tensor& tensor) noexcept {
  constexpr Index channels = Element<T>::channels;
  const bool is_whole = tensor.nb[0] == sizeof(T) && tensor.ne[0] % channels == 0 &&
                        tensor.nb[1] % sizeof(T) == 0 && tensor.nb[2] % sizeof(T) == 0 &&
                        tensor.nb[3] % sizeof(T) == 0;
  const auto stride = [&](std::size_t axis) FASTROPE_INLINE_LAMBDA {
    return static_cast<Index>(tensor.nb[axis] / sizeof(T));
  };
  return {static_cast<T*>(tensor.data),
          tensor.ne[3],
          tensor.ne[2],
          tensor.ne[1],
          tensor.ne[0] / channels,
          stride(3),
          stride(2),
          stride(1),
          is_whole ? nullptr
                   : "a ggml tensor's rows must be contiguous, with strides of whole elements"};
}

template <class Tensor>
static FASTROPE_INLINE Status check_ggml_positions(const Tensor& b, Index axes,
                                                   Index tokens) noexcept {
  if (has_rows_of<std::int32_t>(b) && b.ne[0] == stride_over(tokens, axes)) return {};
  return {Code::bad_positions, "ggml positions must be contiguous int32, one per token and axis"};
}

template <class Tensor>
static FASTROPE_INLINE Positions positions_of(const Tensor& b, Index axes, Index tokens) noexcept {
  return Positions::axis_major(static_cast<const std::int32_t*>(b.data), axes, tokens);
}

/// Returns `visit(T{})` for that one of the types which the tensor holds, or else refuses it.
template <class T, class... Others, class Tensor, class Visit>
static FASTROPE_INLINE Status visit_type(const Tensor& tensor, const char* refusal,
                                         const Visit& visit) noexcept {
  if (holds<T>(tensor)) return visit(T{});
  if constexpr (sizeof...(Others) > 0) {
    return visit_type<Others...>(tensor, refusal, visit);
  } else {
    return {Code::bad_view, refusal};
  }
}

}  // namespace fastrope::detail
