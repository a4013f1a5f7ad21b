// The analyses that scan long inputs, at a usual size and at several times that.

#include <benchmark/benchmark.h>

#include <fastrope/analysis.hpp>

namespace {

namespace fr = fastrope;

fr::Plan llama_plan() { return *fr::make_plan({128, 500000, fr::Pairing::half}); }

void decay_curve(benchmark::State& state) {
  const fr::Plan plan = llama_plan();
  for ([[maybe_unused]] const auto iteration : state)
    benchmark::DoNotOptimize(fr::analysis::decay_curve(plan, state.range(0))->sum());
}
BENCHMARK(decay_curve)->Arg(1'000'000)->Arg(10'000'000)->Unit(benchmark::kMillisecond);

void frequency_entropy(benchmark::State& state) {
  const fr::Plan plan = llama_plan();
  const Eigen::MatrixXf weights =
      Eigen::MatrixXf::Random(state.range(0), state.range(0)).cwiseAbs();
  for ([[maybe_unused]] const auto iteration : state)
    benchmark::DoNotOptimize(fr::analysis::frequency_entropy(plan, weights)->entropy + 0);
}
BENCHMARK(frequency_entropy)->Arg(4096)->Arg(8192)->Unit(benchmark::kMillisecond);

}  // namespace
