// What C's types let through and C++'s would not: nulls, unknown constants and fields set in vain.

#include <limits.h>
#include <math.h>

#include "support.h"

static const fastrope_spec spec = {4, 100, FASTROPE_HALF, 0, 0, 0};
static const int unknown[] = {-1, 10000, INT_MIN, INT_MAX};
static const int32_t integers[] = {0, 1, 1};
static const float floats[] = {1, 1, 1, 1};

static float head[4] = {1, 2, 3, 4};
static float angles[4];
static fastrope_plan* plan;
static fastrope_error error;

// A valid call, which each check spoils in one way.
static fastrope_operand operand;
static fastrope_positions positions;
static fastrope_table table;
static fastrope_scaling scaling;

static void reset(void) {
  operand = (fastrope_operand){.source = fastrope_token_major(head, FASTROPE_F32, 1, 1, 1, 4)};
  positions = fastrope_listed(integers + 1, FASTROPE_I32, 1);
  scaling = (fastrope_scaling){.policy = FASTROPE_LINEAR, .factor = 2};
  CHECK_OK(fastrope_prepared_table(plan, angles, FASTROPE_F32, 1, 1, &table));
}

#define ROTATE_REFUSES(change, code, words) \
  (reset(), (change),                       \
   CHECK_REFUSED(fastrope_rotate(plan, positions, &operand, 1), FASTROPE_##code, words))
#define FILL_REFUSES(change, code, words) \
  (reset(), (change),                     \
   CHECK_REFUSED(fastrope_fill(FASTROPE_ROTATE, plan, positions, &table), FASTROPE_##code, words))
#define PLAN_REFUSES(change, words) \
  (reset(), (change),               \
   CHECK_FAILS(fastrope_make_plan(&spec, &scaling, 0, &error), FASTROPE_BAD_SCALING, words))

static void nulls_are_refused(void) {
  const fastrope_code null = FASTROPE_NULL_ARGUMENT;
  fastrope_plan_info info;
  fastrope_layer layer;
  reset();
  CHECK_FAILS(fastrope_make_plan(NULL, NULL, 0, &error), null, "spec");
  CHECK_FAILS(fastrope_plan_between(plan, NULL, &error), null, "plan");
  CHECK_FAILS(fastrope_plan_between(NULL, plan, &error), null, "plan");
  CHECK_FAILS(fastrope_plan_with_isa(NULL, FASTROPE_ISA_BEST, &error), null, "plan");
  CHECK_FAILS(fastrope_read_gguf(NULL, NULL, &error), null, "lookup");
  CHECK_FAILS(fastrope_layer_plan(NULL, 0, 0, &error), null, "model");
  CHECK_FAILS(fastrope_model_plan(NULL, NULL, 0, &error), null, "model");
  CHECK_FAILS(fastrope_indexer_plan(NULL, NULL, 0, &error), null, "model");
  CHECK_FAILS(fastrope_softmax_multiplier(NULL, NULL, &error) != 0, null, "model");
  CHECK_FAILS(fastrope_make_call(FASTROPE_ROTATE, NULL, &operand, 1, &error), null, "plan");
  CHECK_FAILS(fastrope_make_call(FASTROPE_ROTATE, plan, NULL, 1, &error), null, "operands");
  CHECK_FAILS(fastrope_make_table_call(FASTROPE_ROTATE, NULL, &operand, 1, &error), null, "table");
  CHECK_REFUSED(fastrope_get_plan_info(NULL, &info), null, "plan");
  CHECK_REFUSED(fastrope_get_plan_info(plan, NULL), null, "result");
  CHECK_REFUSED(fastrope_get_frequencies(NULL, &info.magnitude, 1), null, "plan");
  CHECK_REFUSED(fastrope_get_frequencies(plan, NULL, 2), null, "result");
  CHECK_REFUSED(fastrope_get_layer(NULL, 0, 0, &layer), null, "model");
  CHECK_REFUSED(fastrope_rotate(NULL, positions, &operand, 1), null, "plan");
  CHECK_REFUSED(fastrope_rotate(plan, positions, NULL, 1), null, "operands");
  CHECK_REFUSED(fastrope_prepared_table(NULL, angles, FASTROPE_F32, 1, 1, &table), null, "plan");
  CHECK_REFUSED(fastrope_prepared_table(plan, angles, FASTROPE_F32, 1, 1, NULL), null, "result");
  CHECK_REFUSED(fastrope_fill(FASTROPE_ROTATE, NULL, positions, &table), null, "plan");
  CHECK_REFUSED(fastrope_fill(FASTROPE_ROTATE, plan, positions, NULL), null, "table");
  CHECK_REFUSED(fastrope_run(NULL, positions, NULL), null, "call");
  CHECK_REFUSED(fastrope_rebind(NULL, &operand, 1), null, "call");
  CHECK(fastrope_make_plan(NULL, NULL, 0, NULL) == NULL && !fastrope_plans_equal(NULL, NULL));
  CHECK(fastrope_layer_count(NULL) == 0 && fastrope_prepared_size(NULL, 1, 1) == 0);
  fastrope_free_plan(NULL);
  fastrope_free_model(NULL);
  fastrope_free_call(NULL);

  ROTATE_REFUSES(operand.source.data = NULL, BAD_VIEW, "null");
  ROTATE_REFUSES(positions.values.data = NULL, BAD_POSITIONS, "null");
  ROTATE_REFUSES(operand.source.slots = ((fastrope_list){NULL, FASTROPE_I32, 1}), BAD_SLOTS,
                 "null");
  FILL_REFUSES(table.data = NULL, BAD_TABLE, "null");
  FILL_REFUSES(table.layout = FASTROPE_TABLE_DOUBLED, BAD_TABLE, "null");
  PLAN_REFUSES(scaling.sections = ((fastrope_list){NULL, FASTROPE_I32, 1}), "needs data");
}

static void an_unknown_constant_is_refused(int value) {
  ROTATE_REFUSES(operand.source.type = value, BAD_VIEW, "type");
  ROTATE_REFUSES(operand.destination.type = value, BAD_VIEW, "type");
  ROTATE_REFUSES(operand.source.slots.type = value, BAD_SLOTS, "type");
  ROTATE_REFUSES(operand.norm = value, BAD_OPERAND, "norm");
  ROTATE_REFUSES(operand.range = value, BAD_OPERAND, "range");
  ROTATE_REFUSES(positions.kind = value, BAD_POSITIONS, "kind");
  ROTATE_REFUSES(positions.values.type = value, BAD_POSITIONS, "type");
  FILL_REFUSES(table.layout = value, BAD_TABLE, "layout");
  FILL_REFUSES(table.type = value, BAD_TABLE, "type");
  FILL_REFUSES(table.isa = value, UNSUPPORTED, "instruction set");
  FILL_REFUSES(table.spec.pairing = value, BAD_SPEC, "pairing");
  PLAN_REFUSES(scaling.policy = value, "policy");
  PLAN_REFUSES((scaling.sections = LIST(I32, integers), scaling.section_order = value), "choose");
  reset();
  CHECK_REFUSED(fastrope_apply(value, plan, positions, &operand, 1, NULL), FASTROPE_BAD_OPERAND,
                "Action");
  CHECK_REFUSED(fastrope_fill(value, plan, positions, &table), FASTROPE_BAD_OPERAND, "Action");
  CHECK_REFUSED(fastrope_apply_table(value, &table, positions, &operand, 1, NULL),
                FASTROPE_BAD_TABLE, "Action");
  CHECK_REFUSED(fastrope_rotate(plan, positions, &operand, value), FASTROPE_BAD_OPERAND, "1 to 8");
  CHECK_FAILS(fastrope_plan_with_isa(plan, value, &error), FASTROPE_UNSUPPORTED, "unknown");
  CHECK_FAILS(fastrope_make_plan(&(fastrope_spec){4, 100, value, 0, 0, 0}, NULL, 0, &error),
              FASTROPE_BAD_SPEC, "pairing");
}

static void what_has_no_default_must_be_set(void) {
  ROTATE_REFUSES(operand.source.type = 0, BAD_VIEW, "type");
  ROTATE_REFUSES(operand.destination.data = angles, BAD_VIEW, "type");
  ROTATE_REFUSES(positions.kind = 0, BAD_POSITIONS, "not set");
  FILL_REFUSES(table.layout = 0, BAD_TABLE, "not set");
  FILL_REFUSES((table.head_sets = 2, table.head_set_stride = 0), BAD_TABLE, "head_set_stride");
  PLAN_REFUSES(scaling.policy = 0, "not set");
  PLAN_REFUSES(scaling.factor = 0, "Linear: factor must be positive");
  CHECK_FAILS(fastrope_make_plan(&(fastrope_spec){4, 0, FASTROPE_HALF, 0, 0, 0}, NULL, 0, &error),
              FASTROPE_BAD_SPEC, "base");
}

static void a_field_that_would_not_be_read_is_refused(void) {
  ROTATE_REFUSES(operand.weights = LIST(F32, floats), BAD_OPERAND, "no norm");
  ROTATE_REFUSES(operand.rotary_offset = 2, BAD_OPERAND, "FASTROPE_AT_OFFSET");
  ROTATE_REFUSES(positions.first = 5, BAD_POSITIONS, "does not use");
  ROTATE_REFUSES(positions.kind = FASTROPE_STARTING_AT, BAD_POSITIONS, "does not use");
  FILL_REFUSES(table.sin = head, BAD_TABLE, "no sin");
  PLAN_REFUSES(scaling.policy = FASTROPE_UNSCALED, "does not read");
  PLAN_REFUSES(scaling.magnitude = 2, "does not read");
  PLAN_REFUSES(scaling.axes = 2, "does not read");
  PLAN_REFUSES(scaling.frequencies = LIST(F32, floats), "does not read");
}

static void a_type_or_a_count_that_does_not_fit_is_refused(void) {
  ROTATE_REFUSES(operand.source.type = FASTROPE_I32, BAD_VIEW, "type");
  ROTATE_REFUSES(operand.source.slots = LIST(F32, floats), BAD_SLOTS, "type");
  ROTATE_REFUSES(operand.scale = NAN, BAD_OPERAND, "finite");
  ROTATE_REFUSES((operand.norm = FASTROPE_NORM_PER_HEAD, operand.weights = LIST(I32, integers)),
                 BAD_OPERAND, "F32");
  ROTATE_REFUSES((operand.norm = FASTROPE_NORM_PER_HEAD, operand.weights = LIST(F32, integers)),
                 BAD_OPERAND, "head_dim weights");
  ROTATE_REFUSES(positions.values.count = INT64_MIN, BAD_POSITIONS, "count");
  ROTATE_REFUSES(positions.axes = 3, BAD_POSITIONS, "for each token");
  ROTATE_REFUSES((positions.kind = FASTROPE_RAGGED, positions.starts = LIST(I32, integers)),
                 BAD_POSITIONS, "one more");
  FILL_REFUSES(table.type = FASTROPE_FP8, BAD_TABLE, "type");
  FILL_REFUSES(table.tokens = -3, BAD_TABLE, "negative");
  PLAN_REFUSES(scaling.sections = LIST(F32, floats), "integers");
  PLAN_REFUSES(scaling.sections = scaling.axis_of_pair = LIST(I32, integers), "not both");
  PLAN_REFUSES((scaling.axis_of_pair = LIST(I32, integers), scaling.axes = 1), "2 or more");
  reset();
  CHECK_REFUSED(
      fastrope_apply(FASTROPE_ROTATE, plan, positions, &operand, 1, &(fastrope_part){0, 0}),
      FASTROPE_BAD_PART, "index");
  CHECK_REFUSED(fastrope_prepared_table(plan, angles, FASTROPE_F32, INT64_MAX, 1, &table),
                FASTROPE_BAD_TABLE, "too many");
  const fastrope_operand twice[] = {operand, operand};
  CHECK_FAILS(fastrope_make_call(FASTROPE_ROTATE, plan, twice, 2, &error), FASTROPE_OVERLAP,
              "writes");
  fastrope_call* call = fastrope_make_call(FASTROPE_ROTATE, plan, twice, 1, NULL);
  CHECK_REFUSED(fastrope_rebind(call, twice, 2), FASTROPE_BAD_OPERAND, "as many");
  fastrope_free_call(call);
}

void test_refusals(void) {
  plan = fastrope_make_plan(&spec, NULL, 0, NULL);
  nulls_are_refused();
  for (int i = 0; i < LENGTH(unknown); ++i) an_unknown_constant_is_refused(unknown[i]);
  what_has_no_default_must_be_set();
  a_field_that_would_not_be_read_is_refused();
  a_type_or_a_count_that_does_not_fit_is_refused();
  for (int c = 0; c < 4; ++c) CHECK(head[c] == (float)c + 1 && angles[c] == 0);
  fastrope_free_plan(plan);
}
