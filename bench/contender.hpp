#pragma once

#include <functional>
#include <string>
#include <vector>

#include "workload.hpp"

namespace bench {

/// Applies the workload, `repeats` times over, to the data it was prepared with.
using Run = std::function<void()>;

enum class Role { ours, floor, baseline, peer };

struct Contender {
  std::string name;
  Role role;
  /// Runtimes chain this many nodes in a timed run, to leave their cost per call out.
  int repeats;
  std::function<bool(const Workload&)> supports;
  std::function<Run(const Workload&, Data& data, int repeats)> prepare;
};

/// Each contender's file adds to this list at start-up, so a peer is present if it was linked.
inline std::vector<Contender>& contenders() {
  static std::vector<Contender> all;
  return all;
}

inline bool enter(Contender contender) {
  contenders().push_back(std::move(contender));
  return true;
}

/// Whether the job is a forward rotation that a table of cos and sin can do, into the same type.
inline bool is_plain(const Workload& workload) {
  return workload.rotates() && !workload.turns_back() && workload.output == workload.type &&
         workload.call != Call::fused && workload.call != Call::mrope &&
         workload.call != Call::mixed;
}

inline bool is_f32_or_f16(const Workload& workload) {
  return workload.type == Type::f32 || workload.type == Type::f16;
}

}  // namespace bench
