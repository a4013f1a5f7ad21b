// Runs the code in docs/c.md, with the names that it takes from the engine around it.

#include "support.h"

enum { tokens = 2, n_past = 100, blocks = 2, block_size = 4, thread_index = 0, thread_count = 1 };

static float q[tokens * 32 * 128];
static float k[tokens * 8 * 128];
static float k_weights[128];
static uint16_t cache[blocks * block_size][8 * 128];
static const int32_t slots[tokens] = {5, -1};
static const int32_t position_ids[tokens] = {7, 8};

static void fail(const char* cause) { check(false, cause, __FILE__, __LINE__); }

void test_docs(void) {
  randomise(k, FASTROPE_F32, LENGTH(k));
  randomise(k_weights, FASTROPE_F32, LENGTH(k_weights));
#include "docs_blocks.inc"
  CHECK(cache[5][0] != 0 && cache[4][0] == 0);
}
