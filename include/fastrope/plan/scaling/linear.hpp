#pragma once

#include "fastrope/plan/frequencies.hpp"

namespace fastrope {

/// Position interpolation (PI): every frequency is divided by `factor`.
struct Linear {
  double factor = 0;  ///< Target length over trained length.

  Result<Frequencies> frequencies(const Spec& spec) const {
    if (auto error = detail::check_positive("Linear", {{"factor", factor}})) return *error;
    Frequencies result = base_frequencies(spec);
    for (double& frequency : result.values) frequency /= factor;
    return result;
  }
};

}  // namespace fastrope
