#pragma once

#include <cstddef>

#include "fastrope/plan/frequencies.hpp"
#include "fastrope/plan/scaling/linear.hpp"

namespace fastrope {

/// p-RoPE ("proportional", Gemma 4): the fastest `fraction` of the pairs turn and the rest stand
/// still. Unlike a smaller `rotary_dim`, this keeps the frequencies and partners of the full width.
struct Proportional {
  double fraction = 1;
  double factor = 1;  ///< Divides the frequencies.

  Result<Frequencies> frequencies(const Spec& spec) const {
    if (auto error = detail::check_positive("Proportional", {{"factor", factor}})) return *error;
    if (!detail::is_finite(fraction) || fraction < 0 || fraction > 1) {
      return detail::bad_parameter("Proportional", {"fraction", fraction}, "from 0 to 1");
    }
    Result<Frequencies> result = Linear{factor}.frequencies(spec);
    std::vector<double>& values = result->values;
    const auto turning = static_cast<std::size_t>(fraction * static_cast<double>(values.size()));
    for (std::size_t i = turning; i < values.size(); ++i) values[i] = 0;
    return result;
  }
};

}  // namespace fastrope
