// Times fastrope beside the memory floor, a plain table loop and every peer that is installed.
// A benchmark is named suite/workload/contender, and report.py makes tables of the JSON output.

#include <benchmark/benchmark.h>

#include <chrono>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <memory>
#include <random>
#include <stdexcept>
#include <utility>

#include "../examples/output.hpp"
#include "contender.hpp"

namespace bench {
namespace {

std::vector<Contender>& contenders() {
  static std::vector<Contender> all;
  return all;
}

void evict_caches() {
  static std::vector<std::uint64_t> other_data(std::size_t{16} << 20);
  for (std::uint64_t& word : other_data) ++word;
}

/// One contender on one workload. It is prepared and checked when its first repetition comes up.
class Trial {
 public:
  Trial(const Contender& contender, const Workload& workload, std::shared_ptr<Data> data)
      : contender_(contender), workload_(workload), data_(std::move(data)) {}

  void operator()(benchmark::State& state) try {
    if (!run_) run_ = checked_run();
    data_->reset();
    run_();
    if (workload_.condition == Condition::cold) return time_from_cold(state);
    while (state.KeepRunningBatch(repeats())) run_();
  } catch (const std::exception& error) {
    state.SkipWithError(error.what());
  }

 private:
  int repeats() const {
    const bool is_small = workload_.elements() < 1 << 18;
    return contender_.chains && is_small && workload_.condition != Condition::cold ? 16 : 1;
  }

  Run checked_run() const {
    Run once = contender_.prepare(workload_, *data_, 1);
    if (contender_.rotates && workload_.rotates()) {
      data_->reset();
      std::memset(data_->output.data(), 0, data_->output.bytes());
      once();
      if (!is_right(workload_, *data_)) throw std::runtime_error("the result is wrong");
    }
    return repeats() == 1 ? once : contender_.prepare(workload_, *data_, repeats());
  }

  /// By a clock of its own, as pausing the benchmark's takes longer than the call.
  void time_from_cold(benchmark::State& state) const {
    using Clock = std::chrono::steady_clock;
    while (state.KeepRunning()) {
      evict_caches();
      benchmark::DoNotOptimize(Clock::now());
      const auto start = Clock::now();
      run_();
      state.SetIterationTime(std::chrono::duration<double>(Clock::now() - start).count());
    }
  }

  const Contender& contender_;
  const Workload& workload_;
  std::shared_ptr<Data> data_;
  Run run_;
};

void register_trials(const std::string& suite, const Workload& workload) {
  const auto data = std::make_shared<Data>(workload);
  for (const Contender& contender : contenders()) {
    if (!contender.can(workload)) continue;
    const std::string name = suite + "/" + workload.name() + "/" + contender.name;
    auto* const trial =
        benchmark::RegisterBenchmark(name.c_str(), Trial(contender, workload, data));
    trial->Unit(benchmark::kMicrosecond);
    if (workload.condition == Condition::cold) {
      trial->Iterations(1)->UseManualTime();
    } else {
      trial->MinTime(0.002)->UseRealTime();
    }
  }
}

}  // namespace

bool enter(Contender contender) {
  contenders().push_back(std::move(contender));
  return true;
}

}  // namespace bench

int main(int argc, char** argv) {
  // The command line comes after these, and so overrides them.
  std::string defaults[] = {"--benchmark_repetitions=15", "--benchmark_enable_random_interleaving",
                            "--benchmark_report_aggregates_only"};
  std::vector<char*> arguments(argv, argv + argc);
  for (std::string& flag : defaults) arguments.insert(arguments.begin() + 1, flag.data());
  int count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data());
  if (benchmark::ReportUnrecognizedArguments(count, arguments.data())) return 1;

  const char* const given = std::getenv("FASTROPE_SEED");
  const auto seed =
      given != nullptr ? static_cast<unsigned>(std::stoul(given)) : std::random_device()();
  benchmark::AddCustomContext("seed", std::to_string(seed));

  const std::vector<bench::Suite> suites = bench::suites(seed);
  for (const bench::Suite& suite : suites) {
    for (const bench::Workload& workload : suite.workloads)
      bench::register_trials(suite.name, workload);
  }
  const std::size_t matched = benchmark::RunSpecifiedBenchmarks();
  benchmark::ClearRegisteredBenchmarks();
  return example::finish(matched > 0 ? 0 : 1);
}
