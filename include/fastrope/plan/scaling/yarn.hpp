#pragma once

#include <cmath>
#include <cstddef>
#include <optional>

#include "fastrope/plan/frequencies.hpp"

namespace fastrope {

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

  /// What MLA models, such as DeepSeek, also multiply their softmax scale by. It is not part of
  /// the plan, since it applies to unrotated channels too.
  double softmax_multiplier() const { return gain(mscale_all_dim) * gain(mscale_all_dim); }

  Result<Frequencies> frequencies(const Spec& spec) const {
    if (auto error = check()) return *error;
    double first = pair_that_turns(beta_fast, spec);
    double last = pair_that_turns(beta_slow, spec);
    if (truncate) {
      first = std::floor(first);
      last = std::ceil(last);
    }
    first = std::fmax(first, 0.0);
    last =
        std::fmin(last, static_cast<double>(spec.rotary_dim - 1));  // Not pairs - 1: as released.
    if (last < first) {
      return Error(Code::bad_scaling, "Yarn: the blend would run backwards, from pair " +
                                          detail::text(first) + " to " + detail::text(last) +
                                          "; check beta_fast, beta_slow and trained_length");
    }
    const double width = last > first ? last - first : 0.001;

    Frequencies result = base_frequencies(spec);
    for (std::size_t i = 0; i < result.values.size(); ++i) {
      result.values[i] =
          detail::blend(result.values[i], factor, (static_cast<double>(i) - first) / width);
    }
    result.magnitude = attention_factor.value_or(
        mscale != 0 && mscale_all_dim != 0 ? gain(mscale) / gain(mscale_all_dim) : gain(1));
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

  /// The fractional index of the pair that makes this many turns in `trained_length`.
  double pair_that_turns(double turns, const Spec& spec) const {
    const double inverse_frequency = static_cast<double>(trained_length) / (turns * detail::two_pi);
    return static_cast<double>(spec.rotary_dim) * std::log(inverse_frequency) /
           (2 * std::log(spec.base));
  }
};

}  // namespace fastrope
