#include <math.h>
#include <string.h>

#include "support.h"

typedef struct {
  const char* name;
  double value;
} Key;

/// Llama 3.1's way: its scaling is a tensor of divisors.
typedef struct {
  const char* architecture;
  Key keys[4];
} File;

static const char* key_name(void* file, int64_t index) { return ((File*)file)->keys[index].name; }

static const char* text(void* file, const char* key) {
  return strcmp(key, "general.architecture") == 0 ? ((File*)file)->architecture : NULL;
}

static int64_t numbers(void* file, const char* key, double* values, int64_t room) {
  for (int i = 1; i < 4; ++i) {
    if (strcmp(key, key_name(file, i)) != 0) continue;
    if (room > 0) values[0] = ((File*)file)->keys[i].value;
    return 1;
  }
  return 0;
}

static int64_t tensor(void* file, const char* name, float* values, int64_t room) {
  (void)file;
  if (strcmp(name, "rope_freqs.weight") != 0) return 0;
  for (int i = 0; i < 2 && i < room; ++i) values[i] = i == 0 ? 1 : 8;
  return 2;
}

static int64_t broken_tensor(void* file, const char* name, float* values, int64_t room) {
  return tensor(file, name, values, room) - 1;
}

static bool has_second_frequency(fastrope_plan* plan, fastrope_pairing pairing, double expected) {
  fastrope_plan_info info;
  double values[2];
  const bool has = CHECK_OK(fastrope_get_plan_info(plan, &info)) &&
                   CHECK_OK(fastrope_get_frequencies(plan, values, 2)) &&
                   info.spec.pairing == pairing && fabs(values[1] - expected) < 1e-15;
  fastrope_free_plan(plan);
  return has;
}

static void gguf_keys_give_plans(void) {
  File file = {"newer",
               {{"general.architecture", 0},
                {"newer.block_count", 3},
                {"newer.attention.key_length", 4},
                {"newer.rope.freq_base", 100}}};
  fastrope_gguf_lookup lookup = {&file, 4, 1, key_name, text, numbers, tensor};
  fastrope_error error;
  CHECK_FAILS(fastrope_read_gguf(&lookup, NULL, &error), FASTROPE_BAD_MODEL, "\"newer\"");
  fastrope_model* model = fastrope_read_gguf(&lookup, "llama", &error);
  CHECK_OK(status_of(&error));
  CHECK(fastrope_layer_count(model) == 3);
  CHECK(
      has_second_frequency(fastrope_layer_plan(model, 2, 0, NULL), FASTROPE_INTERLEAVED, 0.1 / 8));
  CHECK(has_second_frequency(fastrope_model_plan(model, NULL, 0, NULL), FASTROPE_INTERLEAVED,
                             0.1 / 8));
  CHECK_FAILS(fastrope_layer_plan(model, 3, 0, &error), FASTROPE_BAD_MODEL, "no layer 3");
  CHECK_FAILS(fastrope_indexer_plan(model, NULL, 0, &error), FASTROPE_NO_ROPE, "indexer");
  fastrope_free_model(model);

  lookup.tensor = broken_tensor;
  CHECK_FAILS(fastrope_read_gguf(&lookup, "llama", &error), FASTROPE_BAD_MODEL, "negative");
  lookup.key_count = 0;
  CHECK_FAILS(fastrope_read_gguf(&lookup, "llama", &error), FASTROPE_BAD_MODEL, "key_count");
  lookup.tensor = NULL;
  CHECK_FAILS(fastrope_read_gguf(&lookup, "llama", &error), FASTROPE_NULL_ARGUMENT, "functions");
}

static fastrope_model* read_config(const char* json, const char* like, fastrope_pairing pairing,
                                   fastrope_error* error) {
  return fastrope_read_hf_config(json, strlen(json), like, pairing, error);
}

static void a_config_gives_plans(void) {
  const char* json = "{\"model_type\": \"newer\", \"head_dim\": 4, \"rope_theta\": 100}";
  fastrope_error error;
  CHECK_FAILS(read_config(json, NULL, 0, &error), FASTROPE_BAD_MODEL, "newer");
  CHECK_FAILS(read_config(json, "llama", 3, &error), FASTROPE_BAD_SPEC, "pairing");
  CHECK_FAILS(fastrope_read_hf_config(json, 9, "llama", 0, &error), FASTROPE_BAD_MODEL, "");
  CHECK_FAILS(fastrope_read_hf_config(NULL, 9, NULL, 0, &error), FASTROPE_NULL_ARGUMENT, "text");
  for (fastrope_pairing pairing = 0; pairing <= FASTROPE_INTERLEAVED; ++pairing) {
    fastrope_model* model = read_config(json, "llama", pairing, NULL);
    CHECK(has_second_frequency(fastrope_model_plan(model, "full_attention", 0, NULL),
                               pairing == 0 ? FASTROPE_HALF : pairing, 0.1));
    fastrope_free_model(model);
  }
}

static void what_is_not_in_a_plan_is_reported(void) {
  fastrope_error error;
  fastrope_model* model = read_config("{\"model_type\": \"llama4_text\"}", NULL, 0, NULL);
  fastrope_layer layer = {"", true, 0};
  CHECK_OK(fastrope_get_layer(model, 3, 8191, &layer));
  CHECK(!layer.rotates && strcmp(layer.type, "full_attention") == 0);
  CHECK(fabs(layer.query_scale - (1 + 0.1 * log(2))) < 1e-15);
  CHECK_FAILS(fastrope_layer_plan(model, 3, 0, &error), FASTROPE_NO_ROPE, "layer 3");
  CHECK_REFUSED(fastrope_get_layer(model, -1, 0, &layer), FASTROPE_BAD_MODEL, "index");
  CHECK_REFUSED(fastrope_get_layer(model, 0, -1, &layer), FASTROPE_BAD_POSITIONS, "0 or more");
  CHECK_REFUSED(fastrope_get_layer(model, 0, 0, NULL), FASTROPE_NULL_ARGUMENT, "result");
  fastrope_free_model(model);

  // The value is that of tests/data/models/deepseek_v3.json.
  model = read_config(
      "{\"model_type\": \"deepseek_v3\", \"max_position_embeddings\": 163840, \"rope_scaling\": {"
      "\"type\": \"yarn\", \"factor\": 40, \"original_max_position_embeddings\": 4096,"
      "\"mscale\": 1, \"mscale_all_dim\": 1}}",
      NULL, 0, NULL);
  CHECK(fabs(fastrope_softmax_multiplier(model, NULL, NULL) - 1.8738542) < 1e-7);
  CHECK_FAILS(fastrope_softmax_multiplier(model, "other", &error) != 0, FASTROPE_BAD_MODEL,
              "other");
  fastrope_free_model(model);
}

void test_models(void) {
  gguf_keys_give_plans();
  a_config_gives_plans();
  what_is_not_in_a_plan_is_reported();
}
