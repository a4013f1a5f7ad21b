#pragma once

#include <string>
#include <vector>

#include "workload.hpp"

namespace bench {

struct Suite {
  std::string title;
  std::vector<Workload> workloads;
};

/// `seed` draws the last suite, which keeps tuning from fitting the others alone.
std::vector<Suite> timed_suites(unsigned seed);

/// Near the end of a context of 128K.
Suite accuracy_suite();

}  // namespace bench
