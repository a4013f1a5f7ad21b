#pragma once

#include <cstddef>
#include <vector>

#include "fastrope/plan/axes/mrope.hpp"
#include "fastrope/plan/frequencies.hpp"
#include "fastrope/plan/scaling/explicit.hpp"

namespace fastrope {

/// Axial RoPE for images and video: each axis owns an equal run of the pairs, and starts the
/// ladder of base frequencies again.
struct Axial {
  Index axes = 2;

  Result<Frequencies> frequencies(const Spec& spec) const {
    if (auto error = detail::check_axes("Axial", axes)) return *error;
    const Index pairs = spec.rotary_dim / 2;
    if (pairs % axes != 0) {
      return detail::bad_parameter("Axial", {"axes", axes},
                                   "a divisor of the " + detail::text(pairs) + " pairs");
    }
    Spec one_axis = spec;
    one_axis.rotary_dim /= axes;
    const std::vector<double> ladder = base_frequencies(one_axis).values;
    MRope<Explicit> sections{{}, Sections::contiguous};
    for (Index axis = 0; axis < axes; ++axis) {
      sections.sizes.push_back(pairs / axes);
      sections.policy.values.insert(sections.policy.values.end(), ladder.begin(), ladder.end());
    }
    return sections.frequencies(spec, 0);
  }
};

}  // namespace fastrope
