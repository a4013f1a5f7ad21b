// Rotates Q and K for Llama 3.1 8B from C, and shows that their score depends only on how far apart
// the tokens are, however far into the sequence they stand.

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <fastrope/fastrope.h>

enum { tokens = 8, q_heads = 32, k_heads = 8, head_dim = 128 };

static float q[tokens * q_heads * head_dim];
static float k[tokens * k_heads * head_dim];

static void fail(const char* cause) {
  fprintf(stderr, "%s\n", cause);
  exit(1);
}

static fastrope_view made_up_heads(float* values, int heads) {
  for (int i = 0; i < tokens * heads * head_dim; ++i) values[i] = sinf((float)i);
  return fastrope_token_major(values, FASTROPE_F32, 1, tokens, heads, head_dim);
}

/// The last token's first query head against the first token's first key head.
static double score(const fastrope_plan* plan, int64_t offset) {
  const fastrope_operand operands[] = {{.source = made_up_heads(q, q_heads)},
                                       {.source = made_up_heads(k, k_heads)}};
  const fastrope_status status = fastrope_rotate(plan, fastrope_starting_at(offset), operands, 2);
  if (status.code != FASTROPE_OK) fail(status.message);

  double sum = 0;
  for (int i = 0; i < head_dim; ++i) sum += q[(tokens - 1) * q_heads * head_dim + i] * k[i];
  return sum;
}

int main(void) {
  const fastrope_spec spec = {.head_dim = head_dim, .base = 500000, .pairing = FASTROPE_HALF};
  const fastrope_scaling llama3 = {.policy = FASTROPE_LLAMA3, .factor = 8, .trained_length = 8192};
  fastrope_error error;
  fastrope_plan* plan = fastrope_make_plan(&spec, &llama3, 0, &error);
  if (plan == NULL) fail(error.message);

  printf("q.k at offset 0:     %.4f\n", score(plan, 0));
  printf("q.k at offset 10^18: %.4f\n", score(plan, 1000000000000000000));
  fastrope_free_plan(plan);
  if (fflush(stdout) != 0 || ferror(stdout)) fail("cannot write the output");
  return 0;
}
