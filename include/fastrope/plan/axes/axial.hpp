#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "fastrope/plan/axes/mrope.hpp"
#include "fastrope/plan/frequencies.hpp"
#include "fastrope/plan/scaling/explicit.hpp"

namespace fastrope {

/// Axial RoPE for images and video: each axis owns a run of the pairs, and has the frequencies of
/// a head as wide as that run. FLUX is `Axial{3, {16, 56, 56}}`.
struct Axial {
  Index axes = 2;
  std::vector<Index> channels{};  ///< Per axis, even and `rotary_dim` in all. Empty: equal runs.
  std::vector<double> bases{};    ///< Per axis. Empty: the spec's for all.

  Result<Frequencies> frequencies(const Spec& spec) const {
    if (auto error = detail::check_axes("Axial", axes)) return *error;
    const Index pairs = spec.rotary_dim / 2;
    if (channels.empty() && pairs % axes != 0) {
      return refuse({"axes", axes}, "a divisor of the " + detail::text(pairs) + " pairs");
    }
    const auto count = static_cast<std::size_t>(axes);
    if (!channels.empty() && channels.size() != count)
      return refuse({"the length of channels", static_cast<Index>(channels.size())}, "axes");
    if (!bases.empty() && bases.size() != count)
      return refuse({"the length of bases", static_cast<Index>(bases.size())}, "axes");

    MRope<Explicit> sections{{}, Sections::contiguous};
    std::vector<double>& values = sections.policy.values;
    for (std::size_t axis = 0; axis < count; ++axis) {
      const Index width = channels.empty() ? spec.rotary_dim / axes : channels[axis];
      const double base = bases.empty() ? spec.base : bases[axis];
      if (width < 0 || width > spec.rotary_dim || width % 2 != 0)
        return refuse({"each axis's channels", width}, "even and from 0 to rotary_dim");
      if (!detail::is_finite(base) || base <= 1)
        return refuse({"each base", base}, "finite and above 1");
      const std::vector<double> ladder =
          base_frequencies({width, base, spec.pairing, width}).values;
      sections.sizes.push_back(width / 2);
      values.insert(values.end(), ladder.begin(), ladder.end());
    }
    if (const auto sum = 2 * static_cast<Index>(values.size()); sum != spec.rotary_dim)
      return refuse({"the sum of channels", sum}, "rotary_dim, " + detail::text(spec.rotary_dim));
    return sections.frequencies(spec, 0);
  }

 private:
  static Error refuse(const detail::Parameter& parameter, const std::string& rule) {
    return detail::bad_parameter("Axial", parameter, rule);
  }
};

}  // namespace fastrope
