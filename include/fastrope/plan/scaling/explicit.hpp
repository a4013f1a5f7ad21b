#pragma once

#include <vector>

#include "fastrope/plan/frequencies.hpp"

namespace fastrope {

/// The caller's own frequencies, such as a checkpoint's `inv_freq`. `Spec::base` has no effect.
struct Explicit {
  std::vector<double> values{};  ///< Radians per position, one per pair.
  double magnitude = 1;

  Result<Frequencies> frequencies(const Spec& /*spec*/) const {
    return Frequencies{values, magnitude};
  }
};

}  // namespace fastrope
