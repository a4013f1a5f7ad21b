// Times fastrope beside the memory floor, a plain table loop and every peer that is installed.
// Takes Google Benchmark's flags; names are call/type/pairing/tokens x heads x head_dim/contender.

#include <benchmark/benchmark.h>

#include <cstdio>
#include <exception>
#include <set>

#include "check.hpp"
#include "contender.hpp"
#include "summary.hpp"

namespace bench {
namespace {

std::vector<Workload> workloads() {
  constexpr fr::Pairing half = fr::Pairing::half;
  std::vector<Workload> all;
  for (const Type type : {Type::f32, Type::f16, Type::bf16, Type::f64}) {
    for (const fr::Pairing pairing : {half, fr::Pairing::interleaved}) {
      for (const Index tokens : {1, 16, 512, 4096})
        all.push_back({Call::rotate, type, pairing, tokens});
    }
  }
  const auto add = [&](Workload workload) {
    for (const Index tokens : {1, 512}) {
      workload.tokens = tokens;
      all.push_back(workload);
    }
  };
  for (const Type cache : {Type::f16, Type::bf16, Type::q8_0, Type::fp8})
    add({Call::fused, Type::f32, half, 0, cache});
  add({Call::fused, Type::f32, fr::Pairing::interleaved, 0, Type::f16});
  add({Call::fused, Type::bf16});
  add({Call::into, Type::f32, half, 0, Type::f16});
  for (const Call call : {Call::into, Call::shift, Call::replan, Call::unrotate, Call::backward,
                          Call::prepared, Call::table, Call::one_head, Call::mrope, Call::mixed,
                          Call::ggml, Call::onnx, Call::vllm, Call::fill})
    add({call});
  add({Call::table, Type::f16});
  for (const Call call : {Call::shift, Call::prepared, Call::mrope})
    add({call, Type::f16, half, 0, Type::f16, 0, 1});
  all.push_back({Call::plan});
  return all;
}

void time_contender(benchmark::State& state, const Workload& workload, const Contender& contender) {
  static std::set<std::string> checked;
  if (contender.role != Role::floor && workload.rotates() &&
      checked.insert(benchmark_name(workload, contender)).second) {
    check_output(workload, contender);
  }
  Data data(workload);
  const Run run = contender.prepare(workload, data, contender.repeats);
  for (int i = 0; i < 3; ++i) run();  // ONNX Runtime settles its memory on the second run.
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
