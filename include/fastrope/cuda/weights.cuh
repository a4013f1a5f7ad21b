#pragma once

#include "fastrope/call/operand.hpp"
#include "fastrope/cuda/chunk.cuh"

namespace fastrope {
namespace cuda {

/// An operand with its norm's weights beside it. Make one with `with_weights`.
template <class Normalised>
struct [[nodiscard]] Weighted {
  Normalised operand;
  detail::gpu::Numbers weights;
  Index count;
};

/// Gives `count` weights of float, f16 or bf16 to a finished operand whose norm has null for them.
template <class Source, class Destination, Gain When, class T>
FASTROPE_INLINE Weighted<Operand<Source, Destination, When>> with_weights(
    const Operand<Source, Destination, When>& operand, const T* weights, Index count) noexcept {
  static_assert(detail::gpu::is_gpu_number<T>,
                "weights are float, f16 or bf16; pass CUDA's types through as_f16 or as_bf16");
  return {operand, {weights, detail::channel_type<T>}, count};
}

}  // namespace cuda

namespace detail {

template <class Normalised>
struct TypesOf<cuda::Weighted<Normalised>> : TypesOf<Normalised> {};

}  // namespace detail
}  // namespace fastrope
