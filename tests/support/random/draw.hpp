#pragma once

#include <cstdint>
#include <cstdlib>
#include <random>

#include <fastrope/fastrope.hpp>

namespace fastrope::test {

/// Seeded choices that are the same with every standard library.
class Draw {
 public:
  explicit Draw(std::uint64_t seed) : generator_(seed) {}

  Index between(Index low, Index high) {
    return low + static_cast<Index>(generator_() % static_cast<std::uint64_t>(high - low + 1));
  }
  bool one_in(Index odds) { return between(1, odds) == 1; }
  /// In [-1, 1).
  double real() { return static_cast<double>(generator_() >> 11) * 0x1p-52 - 1; }

 private:
  std::mt19937_64 generator_;
};

/// The seeds of a random test are 0, 1, 2, ... The variable FASTROPE_RANDOM_CASES sets how many.
inline std::uint64_t random_cases(std::uint64_t by_default) {
  const char* const text = std::getenv("FASTROPE_RANDOM_CASES");
  return text != nullptr ? std::strtoull(text, nullptr, 10) : by_default;
}

}  // namespace fastrope::test
