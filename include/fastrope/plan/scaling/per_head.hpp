#pragma once

#include <vector>

#include "fastrope/plan/frequencies.hpp"

namespace fastrope {

/// A set of frequencies for each KV head. Query heads use the set of the KV head that they read.
struct PerHead {
  std::vector<std::vector<double>> sets{};  ///< Each has radians per position, one per pair.
  double magnitude = 1;

  Result<Frequencies> frequencies(const Spec& spec) const {
    Frequencies result{{}, magnitude, static_cast<Index>(sets.size())};
    for (const std::vector<double>& set : sets) {
      const auto count = static_cast<Index>(set.size());
      if (count != spec.rotary_dim / 2) {
        return detail::bad_parameter("PerHead", {"each set", count},
                                     detail::text(spec.rotary_dim / 2) + " long, one per pair");
      }
      result.values.insert(result.values.end(), set.begin(), set.end());
    }
    return result;
  }
};

}  // namespace fastrope
