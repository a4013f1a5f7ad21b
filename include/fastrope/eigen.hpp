#pragma once

// Views of Eigen's matrices, arrays, maps, blocks and tensors, with no copy. Needs Eigen 3.4 or 5.
// `Eigen::half` and `Eigen::bfloat16` count as f16 and bf16. Storage that does not keep a head's
// channels together gives a view that every call refuses, with a message that says what to do.

#include <Eigen/Core>

#include <type_traits>

#include "fastrope/fastrope.hpp"

namespace fastrope {

/// Which dimension of a tensor holds the channels. It must be the contiguous one: the last of a
/// `RowMajor` tensor, or the first of a `ColMajor` one, whose dimensions are then all reversed.
enum class Channels { last, first };

namespace detail {

template <class Scalar>
auto* eigen_elements(Scalar* data) noexcept {
  if constexpr (std::is_same_v<const Scalar, const Eigen::half>) {
    return as_f16(data);
  } else if constexpr (std::is_same_v<const Scalar, const Eigen::bfloat16>) {
    return as_bf16(data);
  } else {
    return data;
  }
}

template <class Matrix>
constexpr void require_storage() noexcept {
  static_assert((std::decay_t<Matrix>::Flags & Eigen::DirectAccessBit) != 0,
                "this Eigen expression has no storage to rotate: assign it to a matrix first");
}

template <class Scalar>
auto matrix_heads(Scalar* data, Axis tokens, Axis columns, Index head_dim,
                  const char* not_contiguous) noexcept {
  const bool divides = head_dim > 0 && columns.count % head_dim == 0;
  auto view = token_major(eigen_elements(data), tokens.count,
                          divides ? columns.count / head_dim : 1, head_dim);
  view.token_stride = tokens.stride;
  if (columns.stride != 1 && columns.count > 1 && tokens.count > 0) view.fault = not_contiguous;
  if (!divides)
    view.fault = "head_dim does not divide the number of channels in the matrix's tokens";
  return view;
}

/// `make(data, batches, a, b, channels)` on a tensor's dimensions, from the outermost in.
template <class Tensor, class Make>
auto tensor_heads(Tensor& tensor, Channels channels, const Make& make) noexcept {
  constexpr int rank = Tensor::NumIndices;
  static_assert(rank == 3 || rank == 4, "a tensor of heads has rank 3, or 4 with a batch");
  const auto size = [&](int from_channels) -> Index {
    if (from_channels == rank) return 1;
    return tensor.dimensions()[static_cast<unsigned>(
        channels == Channels::first ? from_channels : rank - 1 - from_channels)];
  };
  auto view = make(eigen_elements(tensor.data()), size(3), size(2), size(1), size(0));
  if ((static_cast<int>(Tensor::Layout) == Eigen::RowMajor) != (channels == Channels::last)) {
    view.fault =
        "the tensor's channels are not contiguous: use RowMajor with the channels last, or "
        "ColMajor with its dimensions reversed and Channels::first";
  }
  return view;
}

}  // namespace detail

/// A token in each row, as `heads * head_dim` columns. Rows must be contiguous: `Eigen::RowMajor`.
template <class Matrix>
auto token_rows(Matrix&& matrix, Index head_dim) noexcept {
  detail::require_storage<Matrix>();
  return detail::matrix_heads(
      matrix.data(), {matrix.rows(), matrix.rowStride()}, {matrix.cols(), matrix.colStride()},
      head_dim,
      "the matrix's rows are not contiguous: store it as Eigen::RowMajor with an inner stride of "
      "1, or keep a token in each column and use token_columns");
}

/// A token in each column, which must be contiguous, as it is in Eigen's default order.
template <class Matrix>
auto token_columns(Matrix&& matrix, Index head_dim) noexcept {
  detail::require_storage<Matrix>();
  return detail::matrix_heads(
      matrix.data(), {matrix.cols(), matrix.colStride()}, {matrix.rows(), matrix.rowStride()},
      head_dim,
      "the matrix's columns are not contiguous: store it as Eigen::ColMajor with an inner stride "
      "of 1, or keep a token in each row and use token_rows");
}

/// A `Tensor`, `TensorMap` or `TensorFixedSize` of `([batches,] tokens, heads, head_dim)`.
template <class Tensor, int = std::decay_t<Tensor>::NumIndices>
auto token_major(Tensor&& tensor, Channels channels = Channels::last) noexcept {
  return detail::tensor_heads(
      tensor, channels, [](auto* data, auto... sizes) { return token_major(data, sizes...); });
}

/// The same, of `([batches,] heads, tokens, head_dim)`.
template <class Tensor, int = std::decay_t<Tensor>::NumIndices>
auto head_major(Tensor&& tensor, Channels channels = Channels::last) noexcept {
  return detail::tensor_heads(tensor, channels,
                              [](auto* data, auto... sizes) { return head_major(data, sizes...); });
}

}  // namespace fastrope
