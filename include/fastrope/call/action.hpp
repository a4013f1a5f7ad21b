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

static FASTROPE_INLINE double scale_of(Action action, double magnitude) noexcept {
  if (action == Action::shift) return 1;
  return action == Action::unrotate ? 1 / magnitude : magnitude;
}

static FASTROPE_INLINE bool turns_back(Action action) noexcept {
  return action == Action::unrotate || action == Action::backward;
}

}  // namespace detail
}  // namespace fastrope
