// Times fastrope beside the memory floor, a plain table loop and every peer that is installed.
// Takes Google Benchmark's flags; names are type/pairing/tokens x heads x head_dim/contender.

#include <benchmark/benchmark.h>

#include <cmath>
#include <cstdio>
#include <exception>
#include <set>
#include <stdexcept>

#include "contender.hpp"
#include "summary.hpp"

namespace bench {
namespace {

std::vector<Workload> workloads() {
  std::vector<Workload> all;
  for (const Type type : {Type::f32, Type::f16, Type::bf16, Type::f64}) {
    for (const fr::Pairing pairing : {fr::Pairing::half, fr::Pairing::interleaved}) {
      for (const Index tokens : {1, 16, 512, 4096}) all.push_back({type, pairing, tokens});
    }
  }
  return all;
}

/// Compares one application with the formula in double. The tolerance admits 16-bit rounding
/// and the peers' float angles, but no wrong pairing, base or position.
void check_output(const Workload& workload, const Contender& contender) {
  Array input = make_input(workload);
  Array output = input;
  contender.prepare(workload, output, 1)();

  Tables tables = make_tables(workload, Type::f64);
  const bool half = workload.pairing == fr::Pairing::half;
  const double tolerance = size_of(workload.type) == 2 ? 1e-2 : 2e-3;
  for (Index head = 0; head < workload.tokens * workload.heads(); ++head) {
    for (Index pair = 0; pair < workload.pairs(); ++pair) {
      const Index angle =
          (Workload::first_position + head / workload.heads()) * workload.pairs() + pair;
      const Index u = head * workload.head_dim + (half ? pair : 2 * pair);
      const Index v = u + (half ? workload.pairs() : 1);
      const double cos = tables.cos.get(angle);
      const double sin = tables.sin.get(angle);
      const double error = std::hypot(input.get(u) * cos - input.get(v) * sin - output.get(u),
                                      input.get(u) * sin + input.get(v) * cos - output.get(v));
      if (!(error <= tolerance))
        throw std::runtime_error(benchmark_name(workload, contender) + " gives a wrong result");
    }
  }
}

void time_contender(benchmark::State& state, const Workload& workload, const Contender& contender) {
  static std::set<std::string> checked;
  if (contender.role != Role::floor && checked.insert(benchmark_name(workload, contender)).second) {
    check_output(workload, contender);
  }
  Array data = make_input(workload);
  const Run run = contender.prepare(workload, data, contender.repeats);
  run();
  for ([[maybe_unused]] const auto iteration : state) {
    run();
    benchmark::ClobberMemory();
  }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
  for (const bench::Workload& workload : bench::workloads()) {
    for (const bench::Contender& contender : bench::contenders()) {
      if (!contender.supports(workload)) continue;
      benchmark::RegisterBenchmark(bench::benchmark_name(workload, contender).c_str(),
                                   bench::time_contender, workload, contender);
    }
  }
  bench::Summary summary(bench::workloads());
  benchmark::RunSpecifiedBenchmarks(&summary);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
