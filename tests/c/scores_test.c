#include <math.h>
#include <string.h>

#include "support.h"

enum { key_tokens = 20, key_heads = 2, query_heads = 4, head_dim = 32, first_position = 70 };

static fastrope_spec spec = {head_dim, 1000, FASTROPE_HALF, 0, 0, 0};
static float q[query_heads * head_dim];
static float k[key_tokens * key_heads * head_dim];
static float scores[query_heads][key_tokens];

static fastrope_view queries_of(fastrope_type type) {
  randomise(q, type, LENGTH(q));
  return fastrope_token_major(q, type, 1, 1, query_heads, head_dim);
}

static fastrope_operand keys_of(fastrope_type type) {
  randomise(k, type, LENGTH(k));
  const int elements = type == FASTROPE_Q8_0 ? 1 : head_dim;
  return (fastrope_operand){.source =
                                fastrope_token_major(k, type, 1, key_tokens, key_heads, elements)};
}

static fastrope_view out_for(int tokens) {
  memset(scores, 0, sizeof scores);
  fastrope_view out = fastrope_token_major(scores, FASTROPE_F32, 1, 1, query_heads, key_tokens);
  out.head_dim = tokens;
  return out;
}

/// Whether a token's scores are those of the cache's `row`, to 1e-6 of the vectors' lengths.
static bool is_scored(int token, int row, fastrope_type query_type, fastrope_type key_type,
                      double scale) {
  bool all = true;
  for (int head = 0; head < query_heads; ++head) {
    long double key[head_dim];
    for (int c = 0; c < head_dim; ++c)
      key[c] = channel_of(k, key_type, (row * key_heads + head / 2) * head_dim + c);
    turn(key, spec, first_position + token, 1);
    long double dot = 0, query_squares = 0, key_squares = 0;
    for (int c = 0; c < head_dim; ++c) {
      const long double query = channel_of(q, query_type, head * head_dim + c);
      dot += query * key[c];
      query_squares += query * query;
      key_squares += key[c] * key[c];
    }
    all =
        all && fabsl(scores[head][token] / scale - dot) < 1e-6 * sqrtl(query_squares * key_squares);
  }
  return all;
}

static void each_pair_of_types_is_scored_or_refused(const fastrope_plan* plan) {
  const long before = allocations;
  for (fastrope_type query = FASTROPE_F32; query <= FASTROPE_Q8_0; ++query) {
    for (fastrope_type key = FASTROPE_F32; key <= FASTROPE_Q8_0; ++key) {
      const bool is_taken = query != FASTROPE_F64 && query <= FASTROPE_BF16 && key != FASTROPE_F64;
      fastrope_view queries = queries_of(is_taken ? query : FASTROPE_F32);
      fastrope_operand keys = keys_of(is_taken ? key : FASTROPE_F32);
      queries.type = query;
      keys.source.type = key;
      const fastrope_view out = out_for(key_tokens);
      const fastrope_status status = fastrope_scores(plan, fastrope_starting_at(first_position),
                                                     &queries, &keys, &out, 0.25, NULL);
      if (!is_taken) {
        CHECK_REFUSED(status, FASTROPE_BAD_VIEW, "queries must be");
      } else if (CHECK_OK(status)) {
        for (int token = 0; token < key_tokens; ++token)
          CHECK(is_scored(token, token, query, key, 0.25));
      }
    }
  }
  CHECK(allocations == before);
}

static void a_call_is_split_and_follows_a_paged_cache(const fastrope_plan* plan) {
  const fastrope_positions positions = fastrope_starting_at(first_position);
  const fastrope_view queries = queries_of(FASTROPE_F32);
  fastrope_operand keys = keys_of(FASTROPE_F16);
  fastrope_view out = out_for(key_tokens);
  fastrope_scores_call* call = fastrope_make_scores_call(plan, &queries, &keys, &out, 0.5, NULL);
  CHECK_OK(fastrope_run_scores(call, positions, &(fastrope_part){1, 2}));
  CHECK(scores[0][0] == 0 && is_scored(19, 19, FASTROPE_F32, FASTROPE_F16, 0.5));

  const int32_t slots[] = {17, 4};
  keys.source.slots = LIST(I32, slots);
  keys.scale = 3;
  out = out_for(LENGTH(slots));
  CHECK_OK(fastrope_rebind_scores(call, &queries, &keys, &out));
  out.type = FASTROPE_F16;
  CHECK_REFUSED(fastrope_rebind_scores(call, &queries, &keys, &out), FASTROPE_BAD_VIEW,
                "out must be F32");
  CHECK_OK(fastrope_run_scores(call, positions, NULL));
  CHECK(is_scored(1, 4, FASTROPE_F32, FASTROPE_F16, 1.5));

  const fastrope_code null = FASTROPE_NULL_ARGUMENT;
  fastrope_error error;
  CHECK_REFUSED(fastrope_scores(NULL, positions, &queries, &keys, &out, 1, NULL), null, "plan");
  CHECK_REFUSED(fastrope_scores(plan, positions, NULL, &keys, &out, 1, NULL), null, "queries");
  CHECK_FAILS(fastrope_make_scores_call(NULL, &queries, &keys, &out, 1, &error), null, "plan");
  CHECK_FAILS(fastrope_make_scores_call(plan, &queries, NULL, &out, 1, &error), null, "keys");
  CHECK_REFUSED(fastrope_rebind_scores(call, &queries, &keys, NULL), null, "out");
  CHECK_REFUSED(fastrope_rebind_scores(NULL, &queries, &keys, &out), null, "call");
  CHECK_REFUSED(fastrope_run_scores(NULL, positions, NULL), null, "call");
  fastrope_free_scores_call(call);
}

void test_scores(void) {
  for (spec.pairing = FASTROPE_HALF; spec.pairing <= FASTROPE_INTERLEAVED; ++spec.pairing) {
    fastrope_plan* plan = fastrope_make_plan(&spec, NULL, 0, NULL);
    each_pair_of_types_is_scored_or_refused(plan);
    a_call_is_split_and_follows_a_paged_cache(plan);
    fastrope_free_plan(plan);
  }
}
