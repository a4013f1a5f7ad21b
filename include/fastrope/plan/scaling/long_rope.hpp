#pragma once

#include <cmath>
#include <cstddef>
#include <optional>
#include <vector>

#include "fastrope/plan/frequencies.hpp"

namespace fastrope {

/// LongRoPE (Phi-3): divides each pair by its own factor, taken from the long list once the
/// sequence exceeds `trained_length`. Keys cached before that switch are stale after it.
struct LongRope {
  double factor = 0;  ///< Target length over trained length; sets the magnitude only.
  Index trained_length = 0;
  std::vector<double> short_factors{};  ///< One per pair.
  std::vector<double> long_factors{};
  std::optional<double> attention_factor{};       ///< The magnitude, if not derived from `factor`.
  std::optional<double> long_attention_factor{};  ///< Replaces it with the long list (PhiMoE).

  Result<Frequencies> frequencies(const Spec& spec, Index seq_len) const {
    if (auto error = detail::check_positive(
            "LongRope", {{"factor", factor},
                         {"trained_length", trained_length},
                         {"attention_factor", attention_factor.value_or(1)},
                         {"long_attention_factor", long_attention_factor.value_or(1)}}))
      return *error;
    if (auto error = check_list("short_factors", short_factors, spec)) return *error;
    if (auto error = check_list("long_factors", long_factors, spec)) return *error;
    if (auto error = detail::check_seq_len("LongRope", seq_len)) return *error;

    const bool is_long = seq_len > trained_length;
    const std::vector<double>& divisors = is_long ? long_factors : short_factors;
    Frequencies result = base_frequencies(spec);
    for (std::size_t i = 0; i < divisors.size(); ++i) result.values[i] /= divisors[i];
    const double stretch = std::log(factor) / std::log(static_cast<double>(trained_length));
    result.magnitude = attention_factor.value_or(factor > 1 ? std::sqrt(1 + stretch) : 1);
    if (is_long && long_attention_factor) result.magnitude = *long_attention_factor;
    return result;
  }

 private:
  static std::optional<Error> check_list(const char* name, const std::vector<double>& factors,
                                         const Spec& spec) {
    if (auto error = detail::check_one_per_pair("LongRope", name, factors.size(), spec))
      return error;
    for (const double value : factors) {
      if (auto error = detail::check_positive("LongRope", {{name, value}})) return error;
    }
    return std::nullopt;
  }
};

}  // namespace fastrope
