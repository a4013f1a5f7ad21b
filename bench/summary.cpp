#include "summary.hpp"

#include <algorithm>
#include <cstdio>

namespace bench {
namespace {

void print_time(double microseconds) {
  if (microseconds == 0) {
    std::printf(" |");
  } else {
    std::printf(microseconds < 100 ? " %.3g |" : " %.0f |", microseconds);
  }
}

void print_ratio(double numerator, double denominator) {
  if (numerator == 0 || denominator == 0) {
    std::printf(" |");
  } else {
    std::printf(" %.2f |", numerator / denominator);
  }
}

}  // namespace

void Summary::ReportRuns(const std::vector<Run>& runs) {
  ConsoleReporter::ReportRuns(runs);
  for (const Run& run : runs) {
    if (run.run_type != Run::RT_Iteration) continue;
    seconds_[run.benchmark_name()].push_back(run.real_accumulated_time /
                                             static_cast<double>(run.iterations));
  }
}

double Summary::median(const Workload& workload, const Contender& contender) const {
  const auto found = seconds_.find(benchmark_name(workload, contender));
  if (found == seconds_.end()) return 0;
  std::vector<double> times = found->second;
  std::sort(times.begin(), times.end());
  return times[times.size() / 2] * 1e6 / contender.repeats;
}

void Summary::print_row(const Workload& workload, const std::vector<Contender>& columns) const {
  std::map<Role, double> best;
  for (const Contender& contender : columns) {
    const double time = median(workload, contender);
    if (time == 0) continue;
    // Ours is the first path timed, which is the one a plan picks; others take their fastest.
    const auto [entry, is_first] = best.emplace(contender.role, time);
    if (contender.role != Role::ours) entry->second = std::min(entry->second, time);
  }
  if (best.empty()) return;

  std::printf("| %s |", workload.name().c_str());
  for (const Contender& contender : columns) print_time(median(workload, contender));
  print_ratio(best[Role::peer], best[Role::ours]);
  print_ratio(best[Role::baseline], best[Role::ours]);
  print_ratio(best[Role::ours], best[Role::floor]);
  std::printf("\n");
}

void Summary::Finalize() {
  std::vector<Contender> columns;
  std::copy_if(contenders().begin(), contenders().end(), std::back_inserter(columns),
               [&](const Contender& contender) {
                 return std::any_of(
                     workloads_.begin(), workloads_.end(),
                     [&](const Workload& workload) { return median(workload, contender) != 0; });
               });
  std::stable_sort(columns.begin(), columns.end(),
                   [](const Contender& a, const Contender& b) { return a.role < b.role; });

  std::printf("\n| Microseconds |");
  for (const Contender& contender : columns) std::printf(" %s |", contender.name.c_str());
  std::printf(" peer ÷ ours | loop ÷ ours | ours ÷ floor |\n|-|");
  for (std::size_t i = 0; i < columns.size() + 3; ++i) std::printf("-:|");
  std::printf("\n");
  for (const Workload& workload : workloads_) print_row(workload, columns);
}

}  // namespace bench
