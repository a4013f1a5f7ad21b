#pragma once

#include "fastrope/plan/frequencies.hpp"
#include "fastrope/plan/scaling/ntk_aware.hpp"

namespace fastrope {

/// Dynamic NTK, as in transformers: unscaled up to `trained_length`, then NTK-aware with a factor
/// that grows with the sequence. Keys cached under another length's plan are stale.
struct DynamicNtk {
  double factor = 0;
  Index trained_length = 0;

  Result<Frequencies> frequencies(const Spec& spec, Index seq_len) const {
    if (auto error = detail::check_positive(
            "DynamicNtk", {{"factor", factor}, {"trained_length", trained_length}}))
      return *error;
    if (auto error = detail::check_seq_len("DynamicNtk", seq_len)) return *error;
    const auto excess = static_cast<double>(detail::larger(seq_len - trained_length, 0));
    return NtkAware{1 + factor * excess / static_cast<double>(trained_length)}.frequencies(spec);
  }
};

}  // namespace fastrope
