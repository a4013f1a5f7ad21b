#pragma once

#include <vector>

#include "fastrope/plan/frequencies.hpp"

namespace fastrope {

/// Mixed frequencies, as learned by RoPE-ViT: every pair's angle is a sum over all the axes.
struct Mixed {
  Index axes = 2;
  /// Radians per unit of each coordinate: `[head_sets][axes][pairs]`.
  std::vector<double> values{};
  Index head_sets = 1;
  double magnitude = 1;

  Result<Frequencies> frequencies(const Spec& /*spec*/) const {
    return Frequencies{values, magnitude, head_sets, axes};
  }
};

}  // namespace fastrope
