#pragma once

#include <Eigen/Core>
#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

#include "fastrope/testing/reference.hpp"

namespace fastrope {

/// Someone's RoPE, to be tested from outside. Make one with `subject`.
struct Subject {
  std::function<Eigen::VectorXd(const Eigen::VectorXd& head, Index position)> rotate;
  /// The error that its element type explains, relative to the length of a result.
  double tolerance;
  /// It is called only with positions from 0 to this. Lower it for a table that ends sooner.
  Index max_position;
};

/// @tparam T      float, double, f16 or bf16.
/// @param rotate  Called as `rotate(T* head, std::int64_t position)`, to rotate one head in place.
template <class T = float, class Rotate>
Subject subject(Rotate rotate, Index max_position = 131071) {
  using Real = detail::Arithmetic<T>;
  const auto in_doubles = [rotate = std::move(rotate)](const Eigen::VectorXd& head,
                                                       Index position) mutable {
    std::vector<T> elements(static_cast<std::size_t>(head.size()));
    T* const data = elements.data();
    for (Index i = 0; i < head.size(); ++i) data[i] = T(static_cast<Real>(head[i]));
    rotate(data, position);
    Eigen::VectorXd result(head.size());
    for (Index i = 0; i < head.size(); ++i) result[i] = static_cast<Real>(data[i]);
    return result;
  };
  // Room for an implementation that rounds its table, its products and its sum, twice over.
  const Precision precision = precision_of<T>;
  const Index reach = detail::larger(max_position, 1);
  return {in_doubles,
          4 * (precision.arithmetic + precision.rounding + 4e-16 * static_cast<double>(reach)),
          reach};
}

}  // namespace fastrope
