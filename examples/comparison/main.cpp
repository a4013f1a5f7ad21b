// Sets RoPE beside six other position encodings, on shift invariance and decay.

#include <cstdio>
#include <exception>

#include "../output.hpp"
#include "scores.hpp"

int main() try {
  std::printf(
      "| Encoding | Change when both positions move | Score at distance 0 | 1 | 10 | 100 | 1,000 "
      "|\n|-|-:|-:|-:|-:|-:|-:|\n");
  for (const encodings::Encoding& encoding : encodings::all_encodings()) {
    std::printf("| %s | %.2f |", encoding.name.c_str(), encoding.shift_error());
    for (const int distance : {0, 1, 10, 100, 1000})
      std::printf(" %.1f |", encoding.score(1000, 1000 - distance));
    std::printf("\n");
  }
  return example::finish();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
