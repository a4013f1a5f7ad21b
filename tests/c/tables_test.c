#include <math.h>
#include <string.h>

#include "support.h"

enum { rows = 6, pairs = 20, head_dim = 2 * pairs };

static const fastrope_spec spec = {head_dim, 100, FASTROPE_INTERLEAVED, 0, 0, 0};

/// Pair 1's cos and sin within a row, by layout.
static const struct {
  int cos;
  int sin;
} columns[] = {{0, 0}, {1, 1}, {pairs + 1, pairs + 1}, {3, 3}, {1, pairs + 1}, {2, 3}};

static void a_table_is_filled_and_read(const fastrope_plan* plan, fastrope_table_layout layout,
                                       fastrope_type type) {
  const double precision = (double[]){0, 2e-7, 1e-14, 0x1p-11, 0x1p-8}[type];
  const bool is_one_array = layout >= FASTROPE_TABLE_PACKED;
  double first[rows * head_dim];
  double second[rows * head_dim];
  const int width = layout == FASTROPE_TABLE_SEPARATE ? pairs : head_dim;
  const fastrope_table table = {.spec = {.head_dim = head_dim, .pairing = spec.pairing},
                                .layout = layout,
                                .type = type,
                                .data = first,
                                .sin = is_one_array ? NULL : second,
                                .rows = rows,
                                .columns = width};
  CHECK_OK(fastrope_fill(FASTROPE_ROTATE, plan, fastrope_starting_at(0), &table));
  const double angle = 5 * pow(100, -1.0 / pairs);
  const void* sines = is_one_array ? first : second;
  CHECK(fabsl(channel_of(first, type, 5 * width + columns[layout].cos) - cos(angle)) < precision);
  CHECK(fabsl(channel_of(sines, type, 5 * width + columns[layout].sin) - sin(angle)) < precision);

  float floats[head_dim] = {0, 0, 1};
  double doubles[head_dim] = {0, 0, 1};
  const fastrope_operand operands[] = {
      {.source = fastrope_token_major(floats, FASTROPE_F32, 1, 1, 1, head_dim)},
      {.source = fastrope_token_major(doubles, FASTROPE_F64, 1, 1, 1, head_dim)}};
  CHECK_OK(fastrope_apply_table(FASTROPE_BACKWARD, &table, fastrope_all_at(5), operands, 2, NULL));
  CHECK(fabs(floats[3] + sin(angle)) < precision + 6e-8);
  CHECK(fabs(doubles[2] - cos(angle)) < precision && fabs(doubles[3] + sin(angle)) < precision);
  CHECK_REFUSED(
      fastrope_apply_table(FASTROPE_ROTATE, &table, fastrope_all_at(6), operands, 2, NULL),
      FASTROPE_BAD_POSITIONS, "not a row");
}

static void prepared_angles_give_the_plans_bits(fastrope_action action) {
  double frequencies[2 * pairs];
  randomise(frequencies, FASTROPE_F64, 2 * pairs);
  const fastrope_scaling per_head = {.policy = FASTROPE_EXPLICIT,
                                     .frequencies = LIST(F64, frequencies),
                                     .magnitude = 1.5,
                                     .head_sets = 2};
  fastrope_plan* plan = fastrope_make_plan(&spec, &per_head, 0, NULL);
  float x[rows * 4 * head_dim];
  float by_plan[LENGTH(x)];
  float by_table[LENGTH(x)];
  randomise(x, FASTROPE_F32, LENGTH(x));
  fastrope_operand operand = {.source = fastrope_token_major(x, FASTROPE_F32, 2, 3, 4, head_dim)};
  operand.destination = operand.source;
  operand.destination.data = by_plan;
  CHECK_OK(fastrope_apply(action, plan, fastrope_starting_at(1000), &operand, 1, NULL));

  float buffer[rows * 2 * head_dim];
  fastrope_table angles;
  CHECK(fastrope_prepared_size(plan, 2, 3) == LENGTH(buffer));
  CHECK_OK(fastrope_prepared_table(plan, buffer, FASTROPE_F32, 2, 3, &angles));
  operand.destination.data = by_table;
  fastrope_call* call = fastrope_make_table_call(FASTROPE_ROTATE, &angles, &operand, 1, NULL);
  CHECK_OK(fastrope_fill(action, plan, fastrope_starting_at(1000), &angles));
  CHECK_OK(fastrope_run(call, fastrope_in_order(), NULL));
  CHECK(memcmp(by_plan, by_table, sizeof x) == 0);
  fastrope_free_call(call);
  fastrope_free_plan(plan);
}

static void prepared_angles_keep_the_runs(void) {
  const fastrope_spec two_runs = {.head_dim = 4, .base = 4, .pairing = FASTROPE_HALF, .runs = 2};
  fastrope_plan* plan = fastrope_make_plan(&two_runs, NULL, 0, NULL);
  float x[] = {1, 0, 1, 0};
  const fastrope_operand operand = {.source = fastrope_token_major(x, FASTROPE_F32, 1, 1, 1, 4)};
  float buffer[4];
  fastrope_table angles;
  CHECK_OK(fastrope_prepared_table(plan, buffer, FASTROPE_F32, 1, 1, &angles));
  CHECK_OK(fastrope_fill(FASTROPE_ROTATE, plan, fastrope_starting_at(1), &angles));
  CHECK_OK(fastrope_apply_table(FASTROPE_ROTATE, &angles, fastrope_in_order(), &operand, 1, NULL));
  CHECK(fabs(x[1] - sin(1)) < 3e-7 && fabs(x[3] - sin(0.5)) < 3e-7);
  fastrope_free_plan(plan);
}

void test_tables(void) {
  prepared_angles_keep_the_runs();
  fastrope_plan* plan = fastrope_make_plan(&spec, NULL, 0, NULL);
  const long before = allocations;
  for (int layout = FASTROPE_TABLE_SEPARATE; layout <= FASTROPE_TABLE_COMPLEX; ++layout) {
    for (fastrope_type type = FASTROPE_F32; type <= FASTROPE_BF16; ++type)
      a_table_is_filled_and_read(plan, layout, type);
  }
  CHECK(allocations == before);
  fastrope_free_plan(plan);
  prepared_angles_give_the_plans_bits(FASTROPE_ROTATE);
  prepared_angles_give_the_plans_bits(FASTROPE_UNROTATE);
}
