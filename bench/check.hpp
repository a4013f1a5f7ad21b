#pragma once

#include "contender.hpp"

namespace bench {

/// The largest error of one application against the formula in double, relative to a pair's
/// length, over a sample of the tokens. Throws if that is more than the output type's rounding and
/// the peers' float angles explain, as for a wrong pairing, base or position.
double checked_error(const Workload& workload, Data& data, const Contender& contender);

}  // namespace bench
