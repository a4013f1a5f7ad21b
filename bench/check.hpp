#pragma once

#include "contender.hpp"

namespace bench {

/// Throws unless one application agrees with the formula in double. The tolerance admits the
/// output type's rounding and the peers' float angles, but no wrong pairing, base or position.
void check_output(const Workload& workload, const Contender& contender);

}  // namespace bench
