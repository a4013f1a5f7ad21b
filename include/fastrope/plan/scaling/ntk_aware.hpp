#pragma once

#include <cmath>

#include "fastrope/plan/frequencies.hpp"

namespace fastrope {

/// NTK-aware scaling: raises the base so that the first pair keeps its frequency and the last is
/// divided by `factor`.
struct NtkAware {
  double factor = 0;

  Result<Frequencies> frequencies(Spec spec) const {
    if (auto error = detail::check_positive("NtkAware", {{"factor", factor}})) return *error;
    if (spec.rotary_dim == 2) {
      return detail::bad_parameter("NTK scaling", {"rotary_dim", spec.rotary_dim}, "at least 4");
    }
    const auto width = static_cast<double>(spec.rotary_dim);
    spec.base *= std::pow(factor, width / (width - 2));
    if (auto error = detail::check_positive("NTK scaling", {{"the scaled base", spec.base}}))
      return *error;
    return base_frequencies(spec);
  }
};

}  // namespace fastrope
