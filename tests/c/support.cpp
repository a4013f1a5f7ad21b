// What the C tests need of C++.

#include "support.h"

#include <cstdlib>
#include <map>
#include <new>
#include <string>

#include <fastrope/c/handles.hpp>

// The optional parts that fastrope::c lacks, so that the rest of it is compiled only once.
#ifndef FASTROPE_WITH_JSON
#include <fastrope/c/hf_config.hpp>
#endif
#ifndef FASTROPE_WITH_SCORES
#include <fastrope/c/scores.hpp>
#endif

long allocations = 0;
long failing_allocation = 0;

void* operator new(std::size_t bytes) {
  if (++allocations == failing_allocation) throw std::bad_alloc();
  return std::malloc(bytes);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

bool is_plan_of_cpp(const fastrope_plan* plan, const char* name) {
  using namespace fastrope;
  const auto of = [](const auto& policy) {
    return *make_plan({20, 500, Pairing::interleaved, 16, 2}, policy, 1000);
  };
  const std::vector<double> rising{1, 2, 3, 4, 5, 6, 7, 8};
  const std::vector<double> falling{9, 8, 7, 6, 5, 4, 3, 2};
  const std::map<std::string, Scaling> scalings{
      {"unscaled", Unscaled{}},
      {"linear", Linear{3}},
      {"ntk", NtkAware{3}},
      {"dynamic", DynamicNtk{3, 300}},
      {"abf", Abf{9000}},
      {"yarn", Yarn{3, 300}},
      {"yarn, tuned", Yarn{3, 300, 16, 2, false, {}, 0.5, 0.75}},
      {"long", LongRope{3, 300, rising, falling, 2, 4}},
      {"short", LongRope{3, 3000, rising, falling, 2, 4}},
      {"llama3", Llama3{3, 300, 2, 9}},
      {"proportional", Proportional{0.5, 3}},
      {"axial", Axial{2, {4, 12}, {10, 30}}},
      {"explicit", Explicit{rising, 2}}};
  if (name == std::string("mrope"))
    return plan->plan == of(MRope{{4, 2, 2}, Sections::interleaved, Linear{3}});
  if (name == std::string("on axes"))
    return plan->plan == of(OnAxes{2, {1, 0, 0, 1, 1, 1, 0, 1}, Explicit{rising}});
  return plan->plan == of(scalings.at(name));
}
