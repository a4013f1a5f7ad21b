#pragma once

#include <initializer_list>

#include "fastrope/core/compiler.hpp"
#include "fastrope/core/heads.hpp"

namespace fastrope {

/// A pointer with a shape, as ONNX Runtime and PyTorch have them. Strides count elements. A tensor
/// of rank 0, such as `{}`, is an absent input.
template <class T>
struct Tensor {
  static constexpr int max_rank = 4;

  T* data;
  int rank;  ///< -1 if the sizes and strides did not fit or did not match.
  Index sizes[max_rank];
  Index strides[max_rank];
};

/// A dense tensor in C order. `sizes` is a braced list or any range of integers.
template <class T, class Sizes = std::initializer_list<Index>>
FASTROPE_INLINE Tensor<T> tensor(T* data, const Sizes& sizes) noexcept {
  Tensor<T> result{data, 0, {}, {}};
  for (const auto size : sizes) {
    if (result.rank == Tensor<T>::max_rank) return {data, -1, {}, {}};
    result.sizes[result.rank++] = static_cast<Index>(size);
  }
  Index stride = 1;
  for (int axis = result.rank - 1; axis >= 0; --axis) {
    result.strides[axis] = stride;
    stride = detail::stride_over(result.sizes[axis], stride);
  }
  return result;
}

template <class T, class Sizes = std::initializer_list<Index>,
          class Strides = std::initializer_list<Index>>
FASTROPE_INLINE Tensor<T> tensor(T* data, const Sizes& sizes, const Strides& strides) noexcept {
  Tensor<T> result = tensor(data, sizes);
  int axis = 0;
  for (const auto stride : strides) {
    if (axis >= result.rank) return {data, -1, {}, {}};
    result.strides[axis++] = static_cast<Index>(stride);
  }
  if (axis != result.rank) result.rank = -1;
  return result;
}

namespace detail {

template <class T>
FASTROPE_INLINE bool is_dense(const Tensor<T>& tensor) noexcept {
  Index stride = 1;
  for (int axis = tensor.rank - 1; axis >= 0; --axis) {
    if (tensor.sizes[axis] < 0 || (tensor.sizes[axis] > 1 && tensor.strides[axis] != stride))
      return false;
    stride = stride_over(tensor.sizes[axis], stride);
  }
  return tensor.rank > 0;
}

/// The product of the first `axes` sizes.
template <class T>
FASTROPE_INLINE Index leading_size(const Tensor<T>& tensor, int axes) noexcept {
  Index product = 1;
  for (int axis = 0; axis < axes; ++axis) product = stride_over(product, tensor.sizes[axis]);
  return product;
}

}  // namespace detail
}  // namespace fastrope
