#pragma once

#include <fastrope/fastrope.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CHECK(condition) check((condition), #condition, __FILE__, __LINE__)
#define CHECK_OK(status) check_status((status), FASTROPE_OK, "ok", __FILE__, __LINE__)
/// The message must hold `words`.
#define CHECK_REFUSED(status, code, words) check_status((status), code, words, __FILE__, __LINE__)
/// For a call that was given `&error`.
#define CHECK_FAILS(call, code, words) \
  (CHECK(!(call)), CHECK_REFUSED(status_of(&error), code, words))

#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))
#define LIST(type, array) ((fastrope_list){array, FASTROPE_##type, LENGTH(array)})

// main.c
bool check(bool holds, const char* condition, const char* file, int line);
bool check_status(fastrope_status status, fastrope_code code, const char* words, const char* file,
                  int line);
fastrope_status status_of(const fastrope_error* error);

void test_calls(void);
void test_docs(void);
void test_models(void);
void test_plans(void);
void test_refusals(void);
void test_scores(void);
void test_tables(void);
void test_types(void);

// reference.c

/// Seeded values of about 1.
void randomise(void* data, fastrope_type type, int channels);
long double channel_of(const void* data, fastrope_type type, int channel);
/// Turns a head by `position` at the base's own frequencies.
void turn(long double* head, fastrope_spec spec, long double position, long double magnitude);
/// Whether a head of floats is `before` turned so, to float precision.
bool is_turned(const float* after, const float* before, fastrope_spec spec, long double position,
               long double magnitude);

// support.cpp

/// Whether the plan is the one that C++ makes for the case of this name in plans_test.c.
bool is_plan_of_cpp(const fastrope_plan* plan, const char* name);
/// How often `new` has run.
extern long allocations;
/// `new` throws when `allocations` reaches this.
extern long failing_allocation;

#ifdef __cplusplus
}
#endif
