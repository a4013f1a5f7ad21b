#pragma once

#include <cmath>
#include <cstddef>
#include <optional>

#include "fastrope/plan/frequencies.hpp"

namespace fastrope {
namespace detail {

/// The pairs over which YaRN goes from keeping frequencies to dividing them.
struct Ramp {
  double first;
  double last;

  /// From 0 at `first` to 1 at `last`.
  double share(Index pair) const {
    const double width = last > first ? last - first : 0.001;
    return std::fmin(std::fmax((static_cast<double>(pair) - first) / width, 0.0), 1.0);
  }
};

inline Ramp yarn_ramp(const Spec& spec, Index trained_length, double beta_fast, double beta_slow,
                      bool truncate) {
  const auto width = static_cast<double>(spec.rotary_dim);
  const auto pair_that_makes = [&](double turns) {
    return width * std::log(static_cast<double>(trained_length) / (turns * two_pi)) /
           (2 * std::log(spec.base));
  };
  const double first = pair_that_makes(beta_fast);
  const double last = pair_that_makes(beta_slow);
  // The cap counts channels rather than pairs in the released code, and so in every model.
  return {std::fmax(truncate ? std::floor(first) : first, 0.0),
          std::fmin(truncate ? std::ceil(last) : last, width - 1)};
}

}  // namespace detail

/// YaRN: keeps the fast pairs, divides the slow ones by `factor`, blends those in between, and
/// scales the result. The parameters are those of transformers.
struct Yarn {
  double factor = 0;
  Index trained_length = 0;
  double beta_fast = 32;  ///< Pairs that make more turns than this in training are kept.
  double beta_slow = 1;   ///< Pairs that make fewer are divided in full.
  bool truncate = true;   ///< Widens the blend to whole pairs.
  std::optional<double> attention_factor{};  ///< The magnitude, if not derived from the rest.
  double mscale = 0;  ///< With `mscale_all_dim`, sets the magnitude; 0 is absent.
  double mscale_all_dim = 0;

  /// What the plan multiplies rotated channels by.
  double magnitude() const {
    return attention_factor.value_or(
        mscale != 0 && mscale_all_dim != 0 ? gain(mscale) / gain(mscale_all_dim) : gain(1));
  }

  /// What MLA models, such as DeepSeek, also multiply their softmax scale by. It is not part of
  /// the plan, since it applies to unrotated channels too.
  double softmax_multiplier() const { return gain(mscale_all_dim) * gain(mscale_all_dim); }

  Result<Frequencies> frequencies(const Spec& spec) const {
    if (auto error = check()) return *error;
    const detail::Ramp ramp =
        detail::yarn_ramp(spec, trained_length, beta_fast, beta_slow, truncate);
    if (ramp.last < ramp.first) {
      return Error(Code::bad_scaling, "Yarn: the blend would run backwards, from pair " +
                                          detail::text(ramp.first) + " to " +
                                          detail::text(ramp.last) +
                                          "; check beta_fast, beta_slow and trained_length");
    }

    Frequencies result = base_frequencies(spec);
    for (std::size_t i = 0; i < result.values.size(); ++i) {
      result.values[i] = detail::blend(result.values[i], factor, ramp.share(static_cast<Index>(i)));
    }
    result.magnitude = magnitude();
    return result;
  }

 private:
  std::optional<Error> check() const {
    for (const detail::Parameter& weight :
         {detail::Parameter{"mscale", mscale}, {"mscale_all_dim", mscale_all_dim}}) {
      if (!detail::is_finite(weight.value)) return detail::bad_parameter("Yarn", weight, "finite");
    }
    return detail::check_positive("Yarn", {{"factor", factor},
                                           {"trained_length", trained_length},
                                           {"beta_fast", beta_fast},
                                           {"beta_slow", beta_slow},
                                           {"attention_factor", attention_factor.value_or(1)}});
  }

  double gain(double weight) const { return factor > 1 ? 1 + 0.1 * weight * std::log(factor) : 1; }
};

}  // namespace fastrope
