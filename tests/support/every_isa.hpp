#pragma once

#include <gtest/gtest.h>

#include <ostream>
#include <vector>

#include <fastrope/fastrope.hpp>

namespace fastrope {

inline void PrintTo(Isa isa, std::ostream* out) { *out << isa_name(isa); }

namespace test {

inline const std::vector<Isa> all_isas{Isa::portable, Isa::avx2, Isa::avx512, Isa::neon};
inline const std::vector<Pairing> both_pairings{Pairing::half, Pairing::interleaved};

inline std::vector<Isa> supported_isas() {
  std::vector<Isa> isas;
  for (const Isa isa : all_isas) {
    if (is_supported(isa)) isas.push_back(isa);
  }
  return isas;
}

/// Runs a test once on each path that this processor has. `Paths.Tested` reports the others.
class EveryIsa : public testing::TestWithParam<Isa> {
 protected:
  static Plan on_path(const Result<Plan>& plan) { return *plan->with_isa(GetParam()); }

  static Plan plan_for(const Spec& spec, const Scaling& scaling = {}, Index seq_len = 0) {
    return on_path(make_plan(spec, scaling, seq_len));
  }
};

#define FASTROPE_RUN_ON_EVERY_ISA(suite)                                 \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::ValuesIn(supported_isas()), \
                           testing::PrintToStringParamName())

// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a class.
#define FASTROPE_ON_EVERY_ISA(suite) \
  class suite : public EveryIsa {};  \
  FASTROPE_RUN_ON_EVERY_ISA(suite)
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace test
}  // namespace fastrope
