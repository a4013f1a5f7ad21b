#pragma once

#include "fastrope/plan/frequencies.hpp"

namespace fastrope {

/// Llama 3.1's scaling: pairs that make under `low_freq_factor` turns in `trained_length` are
/// divided by `factor`, those over `high_freq_factor` are kept, and the rest are blended.
struct Llama3 {
  double factor = 0;
  Index trained_length = 0;
  double low_freq_factor = 1;
  double high_freq_factor = 4;

  Result<Frequencies> frequencies(const Spec& spec) const {
    if (auto error = detail::check_positive("Llama3", {{"factor", factor},
                                                       {"trained_length", trained_length},
                                                       {"low_freq_factor", low_freq_factor},
                                                       {"high_freq_factor", high_freq_factor}}))
      return *error;
    if (high_freq_factor < low_freq_factor) {
      return detail::bad_parameter("Llama3", {"high_freq_factor", high_freq_factor},
                                   "at least low_freq_factor");
    }
    Frequencies result = base_frequencies(spec);
    for (double& frequency : result.values) {
      const double turns = static_cast<double>(trained_length) * frequency / detail::two_pi;
      if (turns >= high_freq_factor) continue;
      const double share = turns < low_freq_factor
                               ? 1
                               : (high_freq_factor - turns) / (high_freq_factor - low_freq_factor);
      frequency = detail::blend(frequency, factor, share);
    }
    return result;
  }
};

}  // namespace fastrope
