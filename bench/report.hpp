#pragma once

// Markdown tables, printed a row at a time.

#include <string>

#include "measure.hpp"

namespace bench {

void print_times_heading(const std::string& title);

/// The times, their ratios for the path that plans pick, and each target that it misses.
void print_times(const Workload& workload, const Figures& times);

void print_errors_heading(const std::string& title);
void print_errors(const Workload& workload, const Figures& errors);

}  // namespace bench
