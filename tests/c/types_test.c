// Every pair of element types, with each norm, on each path.

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "support.h"

enum { tokens = 3, heads = 2, head_dim = 128, row = heads * head_dim, channels = tokens * row };
enum { first_position = 40, only_a_scale = FASTROPE_NORM_AFTER + 1 };

static double source[channels];
static double destination[channels];
static float weights[row];

static fastrope_view view_of(void* data, fastrope_type type) {
  return fastrope_token_major(data, type, 1, tokens, heads,
                              head_dim / (type == FASTROPE_Q8_0 ? 32 : 1));
}

static void normalise(long double* x, int count, double weight_offset) {
  long double sum = 0;
  for (int c = 0; c < count; ++c) sum += x[c] * x[c];
  for (int c = 0; c < count; ++c) x[c] *= (weights[c] + weight_offset) / sqrtl(sum / count + 0.25);
}

static void compute_row(long double* x, const fastrope_operand* operand, fastrope_spec spec,
                        int token) {
  const fastrope_norm norm = operand->norm;
  for (int c = 0; c < row; ++c) x[c] = channel_of(source, operand->source.type, token * row + c);
  if (norm == FASTROPE_NORM_WHOLE_ROW) normalise(x, row, 0);
  for (long double* head = x; head < x + row; head += head_dim) {
    if (norm == FASTROPE_NORM_PER_HEAD) normalise(head, head_dim, 0);
    if (norm == FASTROPE_NORM_PER_HEAD_PLUS_ONE) normalise(head, head_dim, 1);
    turn(head, spec, first_position + token, 1);
    if (norm == FASTROPE_NORM_AFTER) normalise(head, head_dim, 0);
  }
  for (int c = 0; c < row && operand->scale != 0; ++c) x[c] *= operand->scale;
}

/// The arithmetic's error, then one rounding: of the value, or for q8_0 of its block's step.
static long double tolerance(long double value, long double largest, fastrope_type from,
                             fastrope_type to) {
  const long double slack = largest * (from == FASTROPE_F64 || to == FASTROPE_F64 ? 1e-13 : 1e-6);
  if (to == FASTROPE_Q8_0) return slack + largest * (0.5 / 127 + 0x1p-11);
  const double half_ulps[] = {0, 0x1p-24, 0, 0x1p-11, 0x1p-8, 0x1p-4};
  const double half_subnormal = to == FASTROPE_FP8 ? 0x1p-10 : to == FASTROPE_F16 ? 0x1p-25 : 0;
  return slack + fabsl(value) * half_ulps[to] + half_subnormal;
}

static bool matches_the_formula(const fastrope_plan* plan, fastrope_spec spec, fastrope_type from,
                                fastrope_type to, int stage) {
  fastrope_operand operand = {.source = view_of(source, from),
                              .destination = view_of(destination, to)};
  if (stage != FASTROPE_NO_NORM && stage != FASTROPE_NORM_PER_HEAD) operand.scale = -0.75;
  if (stage != FASTROPE_NO_NORM && stage != only_a_scale) {
    operand.norm = stage;
    operand.weights =
        (fastrope_list){weights, FASTROPE_F32, stage == FASTROPE_NORM_WHOLE_ROW ? row : head_dim};
    operand.epsilon = 0.25;
  }
  randomise(source, from, channels);
  memset(destination, 0, sizeof destination);
  if (!CHECK_OK(fastrope_rotate(plan, fastrope_starting_at(first_position), &operand, 1)))
    return false;
  for (int token = 0; token < tokens; ++token) {
    long double x[row];
    compute_row(x, &operand, spec, token);
    long double largest = 0;
    for (int c = 0; c < row; ++c) largest = fmaxl(largest, fabsl(x[c]));
    for (int c = 0; c < row; ++c) {
      const long double error = fabsl(channel_of(destination, to, token * row + c) - x[c]);
      if (!(error <= tolerance(x[c], largest, from, to))) return false;
    }
  }
  return true;
}

static void check_all_types(fastrope_spec spec, fastrope_isa isa) {
  fastrope_plan* best = fastrope_make_plan(&spec, NULL, 0, NULL);
  fastrope_error error;
  fastrope_plan* plan = fastrope_plan_with_isa(best, isa, &error);
  CHECK(plan != NULL || (error.code == FASTROPE_UNSUPPORTED && isa != FASTROPE_ISA_PORTABLE));
  if (plan == NULL) printf("skipped: %s\n", error.message);
  const long before = allocations;
  for (fastrope_type from = FASTROPE_F32; plan != NULL && from <= FASTROPE_Q8_0; ++from) {
    for (fastrope_type to = FASTROPE_F32; to <= FASTROPE_Q8_0; ++to) {
      for (int stage = FASTROPE_NO_NORM; stage <= only_a_scale; ++stage) {
        if (!CHECK(matches_the_formula(plan, spec, from, to, stage)))
          printf("path %d, pairing %d, type %d to %d, stage %d\n", isa, spec.pairing, from, to,
                 stage);
      }
    }
  }
  CHECK(allocations == before);
  fastrope_free_plan(plan);
  fastrope_free_plan(best);
}

void test_types(void) {
  randomise(weights, FASTROPE_F32, row);
  for (fastrope_isa isa = FASTROPE_ISA_PORTABLE; isa <= FASTROPE_ISA_NEON; ++isa) {
    for (fastrope_pairing pairing = FASTROPE_HALF; pairing <= FASTROPE_INTERLEAVED; ++pairing) {
      check_all_types((fastrope_spec){head_dim, 10000, pairing, 0, 0, 0}, isa);
      check_all_types((fastrope_spec){head_dim, 10000, pairing, 46, 40, 0}, isa);
    }
  }
}
