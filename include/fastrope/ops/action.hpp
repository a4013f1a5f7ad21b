#pragma once

#include "fastrope/core/compiler.hpp"

namespace fastrope {

/// What the angles at position p do to a pair, where R is the rotation and a the magnitude.
enum class Action {
  rotate,    ///< a R(p)
  shift,     ///< R(p)
  unrotate,  ///< R(-p) / a
  backward,  ///< a R(-p)
};

namespace detail {

struct Scales {
  double cos;
  double sin;
};

static FASTROPE_INLINE Scales scales_of(Action action, double magnitude) noexcept {
  if (action == Action::rotate) return {magnitude, magnitude};
  if (action == Action::shift) return {1, 1};
  const double scale = action == Action::unrotate ? 1 / magnitude : magnitude;
  return {scale, -scale};
}

}  // namespace detail
}  // namespace fastrope
