#pragma once

#include "fastrope/plan/frequencies.hpp"

namespace fastrope {

/// RoPE as first published: the base frequencies.
struct Unscaled {
  static Result<Frequencies> frequencies(const Spec& spec) { return base_frequencies(spec); }
};

}  // namespace fastrope
