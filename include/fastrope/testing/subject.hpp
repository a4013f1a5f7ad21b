#pragma once

#include <Eigen/Core>
#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

#include "fastrope/testing/precision.hpp"

namespace fastrope {
namespace detail::checking {

/// Room for an implementation that rounds its table, its products and its sum, twice over.
inline double tolerance_for(Precision own) { return 4 * (own.arithmetic + own.rounding); }

}  // namespace detail::checking

/// Someone's RoPE, to be tested from outside. Make one with `subject`.
struct Subject {
  std::function<Eigen::VectorXd(const Eigen::VectorXd& head, Index position)> rotate;
  /// The error that its element type explains, relative to the length of a result.
  double tolerance;
  /// It is called only with positions from 0 to this. Lower it for a table that ends sooner.
  Index max_position;
  Strictness strictness = Strictness::lenient;
  /// Positions to try, with their neighbours, besides the round numbers.
  std::vector<Index> edges{};
  Precision precision = precision_of<float>;  ///< Of its element type.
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
  Subject made{in_doubles, detail::checking::tolerance_for(precision_of<T>),
               detail::larger(max_position, 1)};
  made.precision = precision_of<T>;
  return made;
}

}  // namespace fastrope
