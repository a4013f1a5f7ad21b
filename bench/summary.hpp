#pragma once

#include <benchmark/benchmark.h>

#include <map>
#include <string>
#include <vector>

#include "contender.hpp"

namespace bench {

/// Google Benchmark's usual output, then a Markdown table of median times and their ratios.
class Summary : public benchmark::ConsoleReporter {
 public:
  explicit Summary(std::vector<Workload> workloads)
      : ConsoleReporter(OO_None), workloads_(std::move(workloads)) {}

  void ReportRuns(const std::vector<Run>& runs) override;
  void Finalize() override;

 private:
  /// Microseconds for one application of the workload, or 0 if it was not timed.
  double median(const Workload& workload, const Contender& contender) const;
  void print_row(const Workload& workload, const std::vector<Contender>& columns) const;

  std::vector<Workload> workloads_;
  std::map<std::string, std::vector<double>> seconds_;
};

inline std::string benchmark_name(const Workload& workload, const Contender& contender) {
  return workload.name() + "/" + contender.name;
}

}  // namespace bench
