#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "data.hpp"

namespace bench {

using Run = std::function<void()>;

/// A contender, ready to do a workload on the data that it was prepared with.
struct Job {
  Run run = {};  ///< Empty if it cannot.
  int repeats = 1;
  bool out_of_place =
      false;      ///< Whether it writes `Data::output` even when asked to work in place.
  Run idle = {};  ///< The same call on a single head. Its time is subtracted.
};

enum class Role { ours, floor, loop, peer };

struct Contender {
  std::string name;
  Role role;
  /// A runtime chains `repeats` nodes in one run, to leave its cost per call out.
  std::function<Job(const Workload&, Data& data, int repeats)> prepare;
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

/// Runs `work(thread)` on each of the workload's threads.
template <class Work>
Run on_threads(const Workload& workload, const Work& work) {
  if (workload.threads == 1) return [work] { work(0); };
  return [work, threads = workload.threads] {
#ifdef _OPENMP
#pragma omp parallel for num_threads(threads)
#endif
    for (int thread = 0; thread < threads; ++thread) work(thread);
  };
}

}  // namespace bench
