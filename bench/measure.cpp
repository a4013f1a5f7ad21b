#include "measure.hpp"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <ctime>
#include <thread>

#include "check.hpp"

namespace bench {
namespace {

constexpr int turns = 9;
constexpr double turn_microseconds = 1500;

double microseconds_per_run(const Run& run, int count) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < count; ++i) run();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
             .count() /
         count;
}

void evict_caches() {
  static std::vector<std::uint64_t> other_data(std::size_t{128} << 20 >> 3);
  for (std::uint64_t& word : other_data) ++word;
}

/// The last contender's threads spin for a while, and the system is slow to spread the next one's.
void hand_over_the_cores(const Run& run) {
  for (std::clock_t used = CLOCKS_PER_SEC; used > CLOCKS_PER_SEC / 500;) {
    const std::clock_t before = std::clock();
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    used = std::clock() - before;
  }
  for (double spent = 0; spent < 60'000;) spent += microseconds_per_run(run, 1);
}

double time_turn(const Workload& workload, const Run& run) {
  if (!run) return 0;
  if (workload.threads > 1) hand_over_the_cores(run);
  run();
  if (workload.cold) evict_caches();
  const double once = microseconds_per_run(run, 1);
  if (workload.cold || once > turn_microseconds) return once;
  return microseconds_per_run(run, static_cast<int>(turn_microseconds / (once + 0.01)) + 1);
}

/// Enough nodes to hide a runtime's cost per call. Only a chain's first would be cold.
int chain_length(const Workload& workload) {
  if (workload.cold) return 1;
  return workload.elements() > Index{1} << 22 ? 2 : 16;
}

}  // namespace

Figures measure_times(const Workload& workload) {
  Data data(workload);
  std::map<std::string, Job> jobs;
  for (const Contender& contender : contenders()) {
    Job job = contender.prepare(workload, data, chain_length(workload));
    if (!job.run) continue;
    if (contender.role != Role::floor && workload.rotates())
      checked_error(workload, data, contender);
    jobs.emplace(contender.name, std::move(job));
  }

  std::map<std::string, std::vector<double>> times;
  for (int turn = 0; turn < turns; ++turn) {
    for (const auto& [name, job] : jobs)
      times[name].push_back((time_turn(workload, job.run) - time_turn(workload, job.idle)) /
                            job.repeats);
  }
  Figures medians;
  for (auto& [name, own] : times) {
    std::sort(own.begin(), own.end());
    medians[name] = own[turns / 2];
  }
  return medians;
}

Figures measure_errors(const Workload& workload) {
  Data data(workload);
  Figures errors;
  for (const Contender& contender : contenders()) {
    if (contender.role != Role::floor && contender.prepare(workload, data, 1).run)
      errors[contender.name] = checked_error(workload, data, contender);
  }
  return errors;
}

}  // namespace bench
