// Google Benchmark's own `main` ends with success even if the results could not be written.

#include <benchmark/benchmark.h>

#include "../examples/output.hpp"

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return example::finish();
}
