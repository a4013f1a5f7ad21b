#pragma once

#include "fastrope/plan/frequencies.hpp"

namespace fastrope {

/// Adjusted base frequency (ABF): replaces the base with the one a model was trained further with.
struct Abf {
  double base = 0;

  Result<Frequencies> frequencies(Spec spec) const {
    if (!detail::is_finite(base) || base <= 1) {
      return detail::bad_parameter("Abf", {"base", base}, "finite and above 1");
    }
    spec.base = base;
    return base_frequencies(spec);
  }
};

}  // namespace fastrope
