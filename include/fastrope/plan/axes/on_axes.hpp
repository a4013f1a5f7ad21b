#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "fastrope/plan/frequencies.hpp"
#include "fastrope/plan/policy.hpp"
#include "fastrope/plan/scaling/unscaled.hpp"

namespace fastrope {

/// Any one-axis policy, with each pair turned by the coordinate that `axis_of_pair` names.
template <class Policy = Unscaled>
struct OnAxes {
  Index axes = 0;
  std::vector<Index> axis_of_pair{};
  Policy policy{};

  Result<Frequencies> frequencies(const Spec& spec, Index seq_len) const {
    const Index pairs = spec.rotary_dim / 2;
    if (auto error = detail::check_axes("OnAxes", axes)) return *error;
    if (auto error =
            detail::check_one_per_pair("OnAxes", "axis_of_pair", axis_of_pair.size(), spec))
      return *error;
    for (const Index axis : axis_of_pair) {
      if (axis < 0 || axis >= axes)
        return detail::bad_parameter("OnAxes", {"each axis", axis}, "from 0 to axes - 1");
    }
    Result<Frequencies> result = detail::checked_frequencies(policy, spec, seq_len);
    if (!result) return result;
    if (result->axes != 1)
      return detail::bad_parameter("OnAxes", {"its policy's axes", result->axes}, "1");

    std::vector<double> spread(result->values.size() * static_cast<std::size_t>(axes));
    for (std::size_t i = 0; i < result->values.size(); ++i) {
      const Index head_set = static_cast<Index>(i) / pairs;
      const std::size_t pair = i % axis_of_pair.size();
      spread[static_cast<std::size_t>((head_set * axes + axis_of_pair[pair]) * pairs) + pair] =
          result->values[i];
    }
    return Frequencies{std::move(spread), result->magnitude, result->head_sets, axes};
  }
};

OnAxes(Index, std::vector<Index>)->OnAxes<>;
template <class Policy>
OnAxes(Index, std::vector<Index>, Policy) -> OnAxes<Policy>;

}  // namespace fastrope
