// Actions, positions, layouts, caches, parts and calls that are made once.

#include <math.h>
#include <string.h>

#include "support.h"

enum { batches = 2, tokens = 3, rows = batches * tokens, heads = 2, head_dim = 8 };

static const fastrope_spec spec = {head_dim, 100, FASTROPE_HALF, 0, 0, 0};
static const fastrope_scaling doubling = {
    .policy = FASTROPE_YARN, .factor = 1, .trained_length = 64, .magnitude = 2};

static float x[rows][heads][head_dim];
static float y[rows][heads][head_dim];

static fastrope_view view_of(void* data) {
  return fastrope_token_major(data, FASTROPE_F32, batches, tokens, heads, head_dim);
}

/// y, as a copy of x.
static fastrope_operand in_place(void) {
  memcpy(y, x, sizeof x);
  return (fastrope_operand){.source = view_of(y)};
}

static bool are_at(const double positions[rows], double magnitude) {
  bool all = true;
  for (int i = 0; i < rows * heads; ++i) {
    all = all && is_turned(y[i / heads][i % heads], x[i / heads][i % heads], spec,
                           positions[i / heads], magnitude);
  }
  return all;
}

static bool gives(const fastrope_plan* plan, fastrope_action action, fastrope_positions positions,
                  const double expected[rows], double magnitude) {
  const fastrope_operand operand = in_place();
  return CHECK_OK(fastrope_apply(action, plan, positions, &operand, 1, NULL)) &&
         are_at(expected, magnitude);
}

static void each_action_turns_and_scales_its_way(const fastrope_plan* plan) {
  const double forth[] = {5, 6, 7, 5, 6, 7};
  const double back[] = {-5, -6, -7, -5, -6, -7};
  CHECK(gives(plan, FASTROPE_ROTATE, fastrope_starting_at(5), forth, 2));
  CHECK(gives(plan, FASTROPE_SHIFT, fastrope_starting_at(5), forth, 1));
  CHECK(gives(plan, FASTROPE_UNROTATE, fastrope_starting_at(5), back, 0.5));
  CHECK(gives(plan, FASTROPE_BACKWARD, fastrope_starting_at(5), back, 2));
}

static void each_kind_of_positions_is_read(const fastrope_plan* plan) {
  const double whole[] = {9, 10, 11, 2, 3, 4};
  const int32_t i32[] = {9, 10, 11, 2, 3, 4};
  const uint32_t u32[] = {9, 10, 11, 2, 3, 4};
  const int64_t offsets[] = {9, 2};
  const float f32[] = {0.5F, -1.25F, 3};
  const double shared[] = {0.5, -1.25, 3, 0.5, -1.25, 3};
  const int32_t starts[] = {0, 1, 6};
  const fastrope_action shift = FASTROPE_SHIFT;
  CHECK(gives(plan, shift, fastrope_all_at(-3), (double[]){-3, -3, -3, -3, -3, -3}, 1));
  CHECK(gives(plan, shift, fastrope_in_order(), (double[]){0, 1, 2, 3, 4, 5}, 1));
  CHECK(gives(plan, shift, fastrope_listed(i32, FASTROPE_I32, rows), whole, 1));
  CHECK(gives(plan, shift, fastrope_listed(u32, FASTROPE_U32, rows), whole, 1));
  CHECK(gives(plan, shift, fastrope_listed(f32, FASTROPE_F32, tokens), shared, 1));
  CHECK(gives(plan, shift, fastrope_listed(shared, FASTROPE_F64, rows), shared, 1));
  fastrope_positions positions = {.kind = FASTROPE_BATCH_OFFSETS, .values = LIST(I64, offsets)};
  CHECK(gives(plan, shift, positions, whole, 1));
  positions.kind = FASTROPE_RAGGED;
  positions.starts = LIST(I32, starts);
  CHECK(gives(plan, shift, positions, (double[]){9, 2, 3, 4, 5, 6}, 1));
}

static void coordinates_are_read_in_either_order(void) {
  const int32_t all_on_the_second[] = {0, 4};
  const fastrope_scaling mrope = {.policy = FASTROPE_UNSCALED,
                                  .sections = LIST(I32, all_on_the_second),
                                  .section_order = FASTROPE_SECTIONS_CONTIGUOUS};
  fastrope_plan* plan = fastrope_make_plan(&spec, &mrope, 0, NULL);
  const int32_t values[] = {1, 2, 3, 4, 5, 6};
  fastrope_positions positions = {.kind = FASTROPE_LISTED, .values = LIST(I32, values), .axes = 2};
  CHECK(gives(plan, FASTROPE_ROTATE, positions, (double[]){4, 5, 6, 4, 5, 6}, 1));
  positions.kind = FASTROPE_COORDINATES;
  CHECK(gives(plan, FASTROPE_ROTATE, positions, (double[]){2, 4, 6, 2, 4, 6}, 1));
  fastrope_free_plan(plan);
}

static void one_call_mixes_layouts_types_ranges_and_slots(const fastrope_plan* plan) {
  float by_head[batches][heads][tokens][head_dim];
  float cache[8][heads][head_dim] = {{{0}}};
  double wide[rows][2 * head_dim];
  float halves[rows][heads][head_dim];
  const int32_t slots[rows] = {7, 0, -1, 3, 4, 1};
  for (int i = 0; i < rows * 2 * head_dim; ++i)
    wide[i / 16][i % 16] = x[i / 16][i / head_dim % 2][i % head_dim];
  fastrope_operand operands[] = {
      {.source = view_of(x),
       .destination = fastrope_head_major(by_head, FASTROPE_F32, batches, heads, tokens, head_dim)},
      {.source = view_of(x),
       .destination = fastrope_token_major(cache, FASTROPE_F32, 2, 4, heads, head_dim)},
      {.source = fastrope_token_major(wide, FASTROPE_F64, batches, tokens, 1, 2 * head_dim),
       .range = FASTROPE_AT_OFFSET,
       .rotary_offset = head_dim},
      {.source = view_of(x),
       .destination = view_of(halves),
       .scale = 0.5,
       .range = FASTROPE_UNROTATED}};
  operands[1].destination.slots = LIST(I32, slots);
  CHECK_OK(fastrope_rotate(plan, fastrope_in_order(), operands, LENGTH(operands)));
  for (int row = 0; row < rows; ++row) {
    CHECK(is_turned(by_head[row / tokens][1][row % tokens], x[row][1], spec, row, 2));
    CHECK(slots[row] < 0 || is_turned(cache[slots[row]][1], x[row][1], spec, row, 2));
    float tail[head_dim];
    for (int c = 0; c < head_dim; ++c) tail[c] = (float)wide[row][head_dim + c];
    CHECK(wide[row][3] == x[row][0][3] && is_turned(tail, x[row][1], spec, row, 2));
    CHECK(halves[row][1][3] == x[row][1][3] / 2);
  }

  fastrope_operand keys = {.source = operands[1].destination};
  CHECK_OK(fastrope_apply(FASTROPE_UNROTATE, plan, fastrope_in_order(), &keys, 1, NULL));
  CHECK(fabsf(cache[1][1][3] - x[5][1][3]) < 1e-6F && cache[2][0][0] == 0);
}

static void parts_add_up_to_the_call(const fastrope_plan* plan) {
  const double expected[] = {0, 1, 2, 3, 4, 5};
  const fastrope_operand operand = in_place();
  for (fastrope_part part = {0, 5}; part.index < part.count; ++part.index) {
    CHECK(!are_at(expected, 2));
    CHECK_OK(fastrope_apply(FASTROPE_ROTATE, plan, fastrope_in_order(), &operand, 1, &part));
  }
  CHECK(are_at(expected, 2));
}

static void a_call_outlives_its_plan_and_is_rebound_without_allocating(void) {
  const double expected[] = {0, 1, 2, 3, 4, 5};
  float other[rows][heads][head_dim];
  memcpy(other, x, sizeof x);
  fastrope_plan* plan = fastrope_make_plan(&spec, &doubling, 0, NULL);
  fastrope_operand operand = {.source = view_of(other)};
  fastrope_call* call = fastrope_make_call(FASTROPE_SHIFT, plan, &operand, 1, NULL);
  fastrope_free_plan(plan);
  const fastrope_spec unlike = {head_dim, 7, FASTROPE_HALF, 0, 0, 0};
  plan = fastrope_make_plan(&unlike, NULL, 0, NULL);  // It would take over the freed memory.

  const long before = allocations;
  CHECK_OK(fastrope_run(call, fastrope_in_order(), NULL));
  operand = in_place();
  CHECK_OK(fastrope_rebind(call, &operand, 1));
  operand.source.type = FASTROPE_F16;
  CHECK_REFUSED(fastrope_rebind(call, &operand, 1), FASTROPE_BAD_OPERAND,
                "more than its addresses");
  CHECK_OK(fastrope_run(call, fastrope_in_order(), &(fastrope_part){0, 2}));
  CHECK_OK(fastrope_run(call, fastrope_in_order(), &(fastrope_part){1, 2}));
  CHECK(are_at(expected, 1) && memcmp(y, other, sizeof y) == 0);
  CHECK(allocations == before);
  fastrope_free_call(call);
  fastrope_free_plan(plan);
}

void test_calls(void) {
  randomise(x, FASTROPE_F32, rows * heads * head_dim);
  fastrope_plan* plan = fastrope_make_plan(&spec, &doubling, 0, NULL);
  each_action_turns_and_scales_its_way(plan);
  each_kind_of_positions_is_read(plan);
  coordinates_are_read_in_either_order();
  one_call_mixes_layouts_types_ranges_and_slots(plan);
  parts_add_up_to_the_call(plan);
  a_call_outlives_its_plan_and_is_rebound_without_allocating();
  fastrope_free_plan(plan);
}
