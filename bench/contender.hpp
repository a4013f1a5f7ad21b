#pragma once

#include <functional>
#include <string>

#include "data.hpp"

namespace bench {

using Run = std::function<void()>;

struct Contender {
  std::string name;
  std::function<bool(const Workload&)> can;
  /// What it returns does the workload `repeats` times. The workload and the data outlive it.
  std::function<Run(const Workload&, Data&, int repeats)> prepare;
  /// Whether to ask it for several repeats of a small workload, which hide its cost per call.
  bool chains = false;
  /// False for one that only moves bytes.
  bool rotates = true;
};

/// Each contender's file calls this at start-up, so a peer is present if it was linked.
bool enter(Contender contender);

}  // namespace bench
