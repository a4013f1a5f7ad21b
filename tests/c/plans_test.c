// Each field reaches its policy. The policies themselves have their own tests.

#include <stdio.h>

#include "support.h"

static const fastrope_spec spec = {20, 500, FASTROPE_INTERLEAVED, 16, 2, 0};
static const float floats[] = {1, 2, 3, 4, 5, 6, 7, 8};
static const double doubles[] = {9, 8, 7, 6, 5, 4, 3, 2};

static void matches_cpp(const char* name, fastrope_scaling scaling) {
  fastrope_error error;
  fastrope_plan* plan = fastrope_make_plan(&spec, &scaling, 1000, &error);
  if (!CHECK_OK(status_of(&error)) || !CHECK(is_plan_of_cpp(plan, name))) puts(name);
  fastrope_free_plan(plan);
}

#define MATCHES_CPP(name, ...) matches_cpp(name, (fastrope_scaling){.policy = __VA_ARGS__})

static void every_policy_matches_cpp(void) {
  const int32_t sections[] = {4, 2, 2};
  const int64_t axis_of_pair[] = {1, 0, 0, 1, 1, 1, 0, 1};
  const int32_t channels[] = {4, 12};
  const double bases[] = {10, 30};
  MATCHES_CPP("unscaled", FASTROPE_UNSCALED);
  MATCHES_CPP("linear", FASTROPE_LINEAR, .factor = 3);
  MATCHES_CPP("ntk", FASTROPE_NTK_AWARE, .factor = 3);
  MATCHES_CPP("dynamic", FASTROPE_DYNAMIC_NTK, .factor = 3, .trained_length = 300);
  MATCHES_CPP("abf", FASTROPE_ABF, .base = 9000);
  MATCHES_CPP("yarn", FASTROPE_YARN, .factor = 3, .trained_length = 300);
  MATCHES_CPP("yarn, tuned", FASTROPE_YARN, .factor = 3, .trained_length = 300, .beta_fast = 16,
              .beta_slow = 2, .untruncated = true, .mscale = 0.5, .mscale_all_dim = 0.75);
  MATCHES_CPP("long", FASTROPE_LONG_ROPE, .factor = 3, .trained_length = 300,
              .short_factors = LIST(F32, floats), .long_factors = LIST(F64, doubles),
              .magnitude = 2, .long_magnitude = 4);
  MATCHES_CPP("short", FASTROPE_LONG_ROPE, .factor = 3, .trained_length = 3000,
              .short_factors = LIST(F32, floats), .long_factors = LIST(F64, doubles),
              .magnitude = 2, .long_magnitude = 4);
  MATCHES_CPP("llama3", FASTROPE_LLAMA3, .factor = 3, .trained_length = 300, .low_freq_factor = 2,
              .high_freq_factor = 9);
  MATCHES_CPP("proportional", FASTROPE_PROPORTIONAL, .fraction = 0.5, .factor = 3);
  MATCHES_CPP("axial", FASTROPE_AXIAL, .axes = 2, .channels = LIST(I32, channels),
              .bases = LIST(F64, bases));
  MATCHES_CPP("explicit", FASTROPE_EXPLICIT, .frequencies = LIST(F32, floats), .magnitude = 2);
  MATCHES_CPP("mrope", FASTROPE_LINEAR, .factor = 3, .sections = LIST(I32, sections),
              .section_order = FASTROPE_SECTIONS_INTERLEAVED);
  MATCHES_CPP("on axes", FASTROPE_EXPLICIT, .frequencies = LIST(F32, floats), .axes = 2,
              .axis_of_pair = LIST(I64, axis_of_pair));
}

static void a_plan_gives_back_what_it_was_made_of(void) {
  const fastrope_spec no_base = {.head_dim = 6, .pairing = FASTROPE_HALF, .rotary_offset = 2};
  const fastrope_scaling mixed = {.policy = FASTROPE_EXPLICIT,
                                  .frequencies = LIST(F64, doubles),
                                  .magnitude = 3,
                                  .head_sets = 2,
                                  .axes = 2};
  fastrope_plan* plan = fastrope_make_plan(&no_base, &mixed, 0, NULL);
  fastrope_plan_info info = {.axes = 0};
  CHECK_OK(fastrope_get_plan_info(plan, &info));
  CHECK(info.spec.head_dim == 6 && info.spec.rotary_dim == 4 && info.spec.rotary_offset == 2);
  CHECK(info.head_sets == 2 && info.axes == 2 && info.magnitude == 3);
  double values[8] = {0};
  CHECK_REFUSED(fastrope_get_frequencies(plan, values, 4), FASTROPE_BAD_SCALING, "count");
  CHECK_OK(fastrope_get_frequencies(plan, values, 8));
  for (int i = 0; i < 8; ++i) CHECK(values[i] == doubles[i]);
  fastrope_free_plan(plan);
}

static void plans_are_compared_and_bridged(void) {
  fastrope_scaling scaling = {.policy = FASTROPE_EXPLICIT, .frequencies = LIST(F32, floats)};
  fastrope_plan* from = fastrope_make_plan(&spec, &scaling, 0, NULL);
  scaling.frequencies = LIST(F64, doubles);
  fastrope_plan* to = fastrope_make_plan(&spec, &scaling, 0, NULL);
  fastrope_plan* portable = fastrope_plan_with_isa(to, FASTROPE_ISA_PORTABLE, NULL);
  CHECK(fastrope_plans_equal(to, portable) && !fastrope_plans_equal(from, to));
  fastrope_plan* between = fastrope_plan_between(from, to, NULL);
  double values[8] = {0};
  CHECK_OK(fastrope_get_frequencies(between, values, 8));
  CHECK(values[0] == 8 && values[7] == -6);
  fastrope_free_plan(between);
  fastrope_free_plan(portable);
  fastrope_free_plan(to);
  fastrope_free_plan(from);
}

static void running_out_of_memory_is_an_error(void) {
  fastrope_plan* plan = NULL;
  int attempts = 0;
  while (plan == NULL && attempts < 100) {
    fastrope_error error;
    failing_allocation = allocations + ++attempts;
    plan = fastrope_make_plan(&spec, NULL, 0, &error);
    CHECK(error.code == (plan == NULL ? FASTROPE_NO_MEMORY : FASTROPE_OK));
  }
  failing_allocation = 0;
  CHECK(plan != NULL && attempts > 1);
  fastrope_free_plan(plan);
}

void test_plans(void) {
  every_policy_matches_cpp();
  a_plan_gives_back_what_it_was_made_of();
  plans_are_compared_and_bridged();
  running_out_of_memory_is_an_error();
}
