#pragma once

#include <type_traits>

#include "fastrope/core/elements.hpp"

namespace fastrope {

/// The error allowed in results of one element type.
struct Precision {
  double arithmetic;  ///< Relative to the pair's length.
  double rounding;    ///< Half a step of the stored type, relative to the value's power of two.
  double subnormal;   ///< Half its smallest step.
};

/// fastrope's own bounds. A double's is that of its cos and sin, times sqrt(2), and three
/// roundings.
template <class T>
inline constexpr Precision precision_of{std::is_same_v<T, double> ? 1.8e-15 : 3e-7, 0, 2.4e-38};
template <>
inline constexpr Precision precision_of<f16>{3e-7, 0x1p-11, 0x1p-25};
template <>
inline constexpr Precision precision_of<bf16>{3e-7, 0x1p-8, 2.4e-38};

/// Which angles a check accepts.
enum class Strictness {
  lenient,  ///< Also those computed in float32, as most engines' are.
  strict,   ///< Only those as good as a double's.
};

}  // namespace fastrope
