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
      if (auto error = detail::check_one_per_pair("PerHead", "each set", set.size(), spec))
        return *error;
      result.values.insert(result.values.end(), set.begin(), set.end());
    }
    return result;
  }
};

}  // namespace fastrope
