#pragma once

#include <map>
#include <string>

#include "contender.hpp"

namespace bench {

/// A figure for each contender that can do the workload, by name.
using Figures = std::map<std::string, double>;

/// Checks each contender's output, then times them in turns on the same memory, so that all see
/// the same pages and the same state of the machine. Microseconds, the median of the turns.
Figures measure_times(const Workload& workload);

Figures measure_errors(const Workload& workload);

}  // namespace bench
