// The rules that no recorded graph covers. See also conformance/gguf_graphs_test.cpp.

#include <gtest/gtest.h>

#include <cmath>
#include <string>

#include <fastrope/gguf.hpp>

#include "support/gguf_keys.hpp"
#include "support/models.hpp"

namespace fastrope::test::gguf_test {

constexpr Pairing half = Pairing::half;
constexpr Pairing interleaved = Pairing::interleaved;

const char* const window = "attention.sliding_window";
const char* const pattern = "attention.sliding_window_pattern";

/// Eight layers with heads of 64, and `more` under the architecture's prefix.
Json keys_of(const std::string& architecture, const Json& more = Json::object()) {
  Json own{{"embedding_length", 512},
           {"attention.head_count", 8},
           {"block_count", 8},
           {"context_length", 4096}};
  own.update(more);
  Json keys{{"general.architecture", architecture}};
  for (const auto& [key, value] : own.items())
    keys[std::string(architecture).append(".").append(key)] = value;
  return keys;
}

Result<ModelRope> read(const std::string& architecture, const Json& more = Json::object(),
                       const Json& tensors = Json::object()) {
  return read_gguf(GgufKeys(keys_of(architecture, more), tensors));
}

Json yarn(const Json& more = Json::object()) {
  Json keys{{"rope.scaling.type", "yarn"}, {"rope.scaling.factor", 4}};
  keys.update(more);
  return keys;
}

TEST(Gguf, ReadsAnUnknownArchitectureLikeAKnownOne) {
  const GgufKeys file(keys_of("smol9", {{"rope.freq_base", 1e6}}));
  EXPECT_TRUE(refused(read_gguf(file), Code::bad_model, "fastrope::Like"));
  EXPECT_TRUE(refused(read_gguf(file, Like{"smol8"}), Code::bad_model, "\"smol8\""));
  const ModelRope model = *read_gguf(file, Like{"smollm3"});
  EXPECT_EQ(layer_letters(model), "fff-fff-");
  EXPECT_TRUE(same_plan(model.plan(), make_plan({64, 1e6, interleaved})));
  EXPECT_EQ(read_gguf(GgufKeys(keys_of("qwen3")), Like{"llama"})->plan()->spec().pairing, half);
}

TEST(Gguf, RefusesAnUnknownKeyOnlyIfItMayBearOnRope) {
  const auto with = [](const char* key) {
    Json keys = keys_of("llama");
    keys[key] = 2;
    return read_gguf(GgufKeys(keys));
  };
  for (const char* key :
       {"llama.rope.scaling.low_freq_factor", "llama.Rope-Theta", "rope.freq_base",
        "llama.no_rope_interval", "qwen2.rope.freq_base", "llama.rotary_pct"})
    EXPECT_TRUE(refused(with(key), Code::bad_model, key));
  for (const char* key : {"llama.vision.rope.freq_base", "general.rope_note", "llama.property",
                          "llama.rope.scaling.finetuned", "llama.rope.scaling.yarn_beta_fast"})
    EXPECT_TRUE(same_plan(with(key)->plan(), make_plan({64, 1e4, interleaved}))) << key;
}

TEST(Gguf, NeedsEveryShard) {
  Json keys = keys_of("llama");
  keys.update({{"split.no", 0}, {"split.count", 2}, {"split.tensors.count", 2}});
  EXPECT_TRUE(refused(read_gguf(GgufKeys(keys, {{"a", {1}}})), Code::bad_model, "every shard"));
  EXPECT_TRUE(read_gguf(GgufKeys(keys, {{"a", {1}}, {"b", {1}}})));
  EXPECT_TRUE(refused(read_gguf(GgufKeys(Json{{"split.no", 1}})), Code::bad_model, "first shard"));
}

TEST(Gguf, LeftoverInterleavedPairsFollowTheFirstAxis) {
  const Plan plan = *read("qwen3vl", {{"attention.key_length", 128},
                                      {"rope.dimension_sections", {24, 20, 20, 0}}})
                         ->plan();
  EXPECT_EQ(plan.axes(), 4);
  EXPECT_EQ(axis_digits(plan).substr(54), "0120120000");
}

TEST(Gguf, YarnsRampIsRoundedAsTheFileOrTheModelSays) {
  const Result<Plan> unrounded = make_plan({64, 1e4, half}, Yarn{4, 4096, 32, 1, false});
  EXPECT_TRUE(same_plan(read("gpt-oss", yarn())->plan(), unrounded));
  EXPECT_TRUE(
      same_plan(read("qwen2", yarn({{"rope.scaling.yarn_truncate", false}}))->plan(), unrounded));
}

TEST(Gguf, Llama4ScalesTheQueriesOfItsUnrotatedLayers) {
  const ModelRope model = *read("llama4");
  EXPECT_EQ(layer_letters(model), "ccc-ccc-");
  EXPECT_EQ(model.layers()[2].query_scale.at(100000), 1);
  EXPECT_EQ(model.layers()[3].query_scale.at(8190), 1);
  EXPECT_DOUBLE_EQ(model.layers()[3].query_scale.at(8191), 1 + 0.1 * std::log(2));
}

TEST(Gguf, IndexersHaveTheirOwnHeads) {
  const Json keys = yarn({{"attention.key_length_mla", 192},
                          {"rope.dimension_count", 64},
                          {"rope.scaling.yarn_log_multiplier", 0.1},
                          {"attention.indexer.key_length", 128}});
  const Yarn policy{4, 4096, 32, 1, true, 1.0};
  const std::pair<const char*, Spec> cases[] = {{"deepseek32", {128, 1e4, half, 64}},
                                                {"glm-dsa", {128, 1e4, interleaved, 64}},
                                                {"hy_v4", {128, 1e4, interleaved, 64, 64}}};
  for (const auto& [name, spec] : cases) {
    const ModelRope model = *read(name, keys);
    EXPECT_TRUE(same_plan(model.plan(), make_plan({192, 1e4, interleaved, 64, 128}, policy)));
    EXPECT_TRUE(same_plan(model.indexer_plan(), make_plan(spec, policy))) << name;
  }
}

TEST(Gguf, DeepSeekV4ScalesOnlyItsCompressedLayers) {
  const ModelRope model =
      *read("deepseek4", yarn({{"attention.compress_ratios", {0, 0, 4, 128, 4, 128, 4, 128, 0}},
                               {"attention.compress_rope_freq_base", 16e4},
                               {"attention.indexer.key_length", 32},
                               {"rope.dimension_count", 16}}));
  const Yarn policy{4, 4096, 32, 1, true, 1.0};
  EXPECT_EQ(layer_letters(model), "sschchch");
  EXPECT_TRUE(same_plan(model.layer_plan(0), make_plan({64, 1e4, interleaved, 16, 48})));
  EXPECT_TRUE(same_plan(model.layer_plan(3), make_plan({64, 16e4, interleaved, 16, 48}, policy)));
  EXPECT_TRUE(same_plan(model.indexer_plan(), make_plan({32, 16e4, interleaved, 16, 16}, policy)));
  EXPECT_FALSE(model.indexer_plan("heavily_compressed_attention"));
}

TEST(Gguf, KnowsWhichLayersRotate) {
  const Json alternating{1, 0, 1, 0, 1, 0, 1, 0};
  const std::pair<Result<ModelRope>, const char*> cases[] = {
      {read("afmoe"), "sss-sss-"},
      {read("cohere2moe", {{"leading_dense_block_count", 1}}), "fsss-sss"},
      {read("kolibri1", {{pattern, alternating}}), "s-s-s-s-"},
      {read("granite_swa",
            {{pattern, alternating}, {"attention.rope_pattern", {1, 1, 1, 1, 0, 0, 1, 1}}}),
       "sfsf--sf"},
      {read("laguna"), "ffffffff"},
      {read("laguna", {{window, 512}}), "fsssfsss"},
      {read("minimax-01"), "-------f"},
      {read("minimax-01", {{"attention.recurrent_layers", alternating}}), "-f-f-f-f"},
      {read("qwen3next", {{"attention.head_count_kv", alternating}}), "f-f-f-f-"},
      {read("mllama", {{"attention.cross_attention_layers", {3, 5}}}), "fff-f-ff"},
      {read("llama", {{"attention.head_count_kv", 0}}), "ffffffff"},
      {read("gemma4"), ""},
      {read("deepseek41", {{"attention.compress_ratios", {0, 0, 2, 2, 2, 1, 1, 1}},
                           {"attention.compress_rope_freq_base", 16e4}}),
       "sscccccc"},
      // Blocks for multi-token prediction are listed if their type is known.
      {read("qwen3next", {{"nextn_predict_layers", 2}}), "---f--ff"},
      {read("step35", {{pattern, alternating}, {"nextn_predict_layers", 2}}), "sfsfsfsf"},
      {read("exaone-moe", {{"nextn_predict_layers", 1}}), "sss-sss"},
  };
  for (const auto& [model, letters] : cases) {
    ASSERT_TRUE(model) << model.error().message();
    EXPECT_EQ(layer_letters(*model), letters);
  }
}

TEST(Gguf, ReadsOllamasGemma3WithTheScalingThatItLeavesOut) {
  const Json keys{{window, 1024},
                  {"context_length", 131072},
                  {"rope.global.freq_base", 2e6},
                  {"rope.local.freq_base", 2e4}};
  const ModelRope model = *read("gemma3", keys);
  EXPECT_TRUE(same_plan(model.layer_plan(0), make_plan({64, 2e4, half})));
  EXPECT_TRUE(same_plan(model.layer_plan(5), make_plan({64, 2e6, half}, Linear{8})));
  EXPECT_TRUE(
      same_plan(read("gemma3", {{window, 512}, {"mm.tokens_per_image", 256}})->layer_plan(5),
                make_plan({64, 1e6, half})));
}

TEST(Gguf, ReadsOllamasNamesAsLlamaCpps) {
  const Json sections{8, 12, 12};
  const Json mla{{"attention.key_length", 256}, {"rope.dimension_count", 64}};
  Json absorbed = mla;
  absorbed["attention.key_length_mla"] = 576;
  const std::pair<Result<ModelRope>, Result<ModelRope>> cases[] = {
      {read("gptoss", {{"rope.scaling.factor", 4}}), read("gpt-oss", yarn())},
      {read("qwen25vl", {{"rope.mrope_section", sections}}),
       read("qwen2vl", {{"rope.dimension_sections", sections}})},
      {read("glmocr", {{"rope.mrope_section", sections}, {"rope.partial_rotary_factor", 1}}),
       read("glm4", {{"rope.dimension_sections", sections}})},
      {read("qwen3vl", {{"head_dim", 128}, {"vision.block_count", 27}}),
       read("qwen3vl",
            {{"attention.key_length", 128}, {"rope.dimension_sections", {24, 20, 20, 0}}})},
      {read("glm4moelite", absorbed), read("deepseek2", mla)},
      {read("olmo3", yarn({{window, 4096}, {"rope.scaling.attn_factor", 1.1386294}})),
       read("olmo2", yarn({{window, 4096}}))},
      {read("laguna",
            {{window, 512}, {"rope.swa.freq_base", 100}, {"rope.swa.dimension_count", 32}}),
       read("laguna",
            {{window, 512}, {"rope.freq_base_swa", 100}, {"rope.dimension_count_swa", 32}})},
      {read("mistral3", {{"rope.scaling.type", ""}, {"rope.scaling.factor", 0}}), read("mistral3")},
      {read("mistral3", yarn({{"rope.scaling.beta_fast", 16}, {"rope.scaling.beta_slow", 0}})),
       read("mistral3", yarn({{"rope.scaling.yarn_beta_fast", 16}}))},
  };
  for (const auto& [ollama, llama_cpp] : cases) {
    ASSERT_TRUE(ollama) << ollama.error().message();
    for (const Index layer : {0, 3})
      EXPECT_TRUE(same_plan(ollama->layer_plan(layer), llama_cpp->layer_plan(layer)));
  }
}

TEST(Gguf, RefusesWhatItWouldHaveToGuess) {
  const std::pair<Result<ModelRope>, const char*> cases[] = {
      {read_gguf(GgufKeys(Json::object())), "general.architecture is missing"},
      {read("llama9"), "\"llama9\" is not supported"},
      {read("llama", {{"embedding_length", nullptr}}), "llama.embedding_length is missing"},
      {read("llama", {{"attention.head_count", 0}}), "head_count"},
      {read("llama", {{"attention.key_length", 65538}}), "65536"},
      {read("llama", {{"rope.dimension_count", 66}}), "rotary_dim 66"},
      {read("llama", {{"rope.dimension_count", 1e10}}), "under 2^31"},
      {read("llama", {{"block_count", 1e9}}), "block_count"},
      {read("llama", {{"rope.freq_base", std::nan("")}}), "freq_base must be finite"},
      {read("llama", {{"rope.freq_base", "10000"}}), "not a string"},
      {read("llama", {{"rope.scaling.factor", -2}}), "not negative"},
      {read("llama", {{"rope.scaling.type", "stretchy"}}), "stretchy"},
      {read("llama", Json::object(), {{"rope_freqs.weight", {1, 2}}}), "2 values for 32 pairs"},
      {read("llama", Json::object(), {{"rope_freqs.weight", Values(32)}}), "positive values"},
      {read("phi3", Json::object(), {{"rope_factors_long.weight", Values(32, 1)}}),
       "short_factors"},
      {read("qwen2vl"), "dimension_sections"},
      {read("qwen3", {{"rope.dimension_sections", {8, 12, 12}}}), "has one axis"},
      {read("glm4", {{"rope.dimension_sections", {32, 0, 0, 0}}}), "first two"},
      {read("qwen2vl", {{"rope.mrope_section", {8, 12, 12}}, {"rope.mrope_interleaved", true}}),
       "mrope_interleaved"},
      {read("qwen35", {{"mrope_sections", {8, 12, 12}}, {"rope.section_order", "zyxt"}}),
       "section_order"},
      {read("llama", {{"rope.dimension_count", 0}}), "rotary_dim must be positive"},
      {read("llama", {{"rope.partial_rotary_factor", 0.5}}), "partial_rotary_factor"},
      {read("llama", {{"rope.freq_scale", 0.25}}), "freq_scale"},
      {read("llama", {{"rope.freq_base_swa", 100}}), "one kind of RoPE"},
      {read("llama", {{"nextn_predict_layers", 9}}), "nextn_predict_layers"},
      {read("llama", {{"attention.key_length_mla", 192}}), "has no MLA"},
      {read("baichuan"), "must be 32, for RoPE, or 40"},
      {read("gemma3", {{"rope.freq_base", 1e6}, {"rope.global.freq_base", 1e5}}),
       "contradicts rope.global.freq_base"},
      {read("gemma3n", {{"rope.freq_base_local", -1}}), "gemma3n.rope.freq_base_local must be"},
      {read("gemma4", {{pattern, {1, 0}}}), "one entry for each block"},
      {read("gemma4", {{pattern, 4}}), "one entry for each block"},
      {read("cohere2", {{"attention.rope_pattern", Values(8, 1)}}), "rotates layer 3"},
      {read("qwen3next", {{"full_attention_interval", 0}}), "must be positive"},
      {read("deepseek4"), "compress_rope_freq_base is missing"},
      {read("deepseek32", {{"attention.indexer.key_length", 32}}), "indexer.key_length"},
      {read("qwen3", yarn({{"rope.scaling.yarn_ext_factor", 0.5}})), "yarn_ext_factor"},
      {read("qwen3", yarn({{"rope.scaling.yarn_log_multiplier", 0.1}})), "yarn_log_multiplier"},
      {read("qwen3", yarn({{"rope.scaling.yarn_attn_factor", 0.878}})), "replace or multiply"},
  };
  for (const auto& [model, cause] : cases)
    EXPECT_TRUE(refused(model, Code::bad_model, cause)) << cause;
}

}  // namespace fastrope::test::gguf_test
