#include <gtest/gtest.h>

#include <cmath>
#include <string>

#include <fastrope/gguf.hpp>

#include "support/gguf_keys.hpp"
#include "support/models.hpp"

namespace fastrope::test::gguf_test {

constexpr Pairing half = Pairing::half;
constexpr Pairing interleaved = Pairing::interleaved;

/// Eight layers with heads of 64, and `more` under the architecture's prefix.
Result<ModelRope> read(const std::string& architecture, const Json& more = Json::object(),
                       const Json& tensors = Json::object()) {
  Json own{{"embedding_length", 512},
           {"attention.head_count", 8},
           {"block_count", 8},
           {"context_length", 4096}};
  own.update(more);
  Json keys{{"general.architecture", architecture}};
  for (const auto& [key, value] : own.items())
    keys[std::string(architecture).append(".").append(key)] = value;
  return read_gguf(GgufKeys(keys, tensors));
}

Json yarn(const Json& more) {
  Json keys{{"rope.scaling.type", "yarn"}, {"rope.scaling.factor", 4}};
  keys.update(more);
  return keys;
}

TEST(Gguf, ThePairingFollowsFromTheArchitecture) {
  EXPECT_TRUE(same_plan(read("llama")->plan(), make_plan({64, 1e4, interleaved})));
  EXPECT_TRUE(same_plan(
      read("qwen3", {{"attention.key_length", 128}, {"rope.dimension_count", 32}})->plan(),
      make_plan({128, 1e4, half, 32})));
  EXPECT_TRUE(same_plan(read("glm4")->plan(), make_plan({64, 1e4, interleaved})));
  EXPECT_TRUE(same_plan(read("glm4", {{"rope.dimension_sections", {8, 12, 12, 0}}})->plan(),
                        make_plan({64, 1e4, half}, MRope{{8, 12, 12}, Sections::contiguous})));
  EXPECT_TRUE(refused(read("gpt2")->plan(), Code::no_rope, "no layer"));
  EXPECT_TRUE(refused(read("starcoder")->plan(), Code::no_rope, "no layer"));
  EXPECT_EQ(layer_letters(*read("afmoe")), "fff-fff-");
}

TEST(Gguf, LeftoverInterleavedPairsReadTheFourthAxis) {
  const Plan plan = *read("qwen3vl", {{"attention.key_length", 128},
                                      {"rope.dimension_sections", {24, 20, 20, 0}}})
                         ->plan();
  EXPECT_EQ(axis_digits(plan).substr(54), "0120120330");
}

TEST(Gguf, ScalingKeys) {
  const Spec spec{64, 1e4, interleaved};
  EXPECT_TRUE(
      same_plan(read("llama", {{"rope.scale_linear", 2}})->plan(), make_plan(spec, Linear{2})));
  EXPECT_TRUE(same_plan(read("llama", {{"rope.scaling.factor", 0}})->plan(), make_plan(spec)));
  EXPECT_TRUE(
      same_plan(read("llama", {{"rope.scaling.factor", 4}, {"rope.scaling.type", "none"}})->plan(),
                make_plan(spec)));

  const Json extras{{"rope.scaling.yarn_beta_fast", 16}, {"rope.scaling.yarn_log_multiplier", 0.5}};
  EXPECT_TRUE(same_plan(read("llama", yarn(extras))->plan(), make_plan(spec, Yarn{4, 4096})));
  EXPECT_TRUE(same_plan(read("mistral3", yarn(extras))->plan(),
                        make_plan(spec, Yarn{4, 4096, 16, 1, true, 1.0648216})));
}

TEST(Gguf, DeepSeekRotatesItsTailAndScalesTheSoftmax) {
  const ModelRope model = *read("deepseek2", yarn({{"attention.key_length", 576},
                                                   {"attention.key_length_mla", 192},
                                                   {"rope.dimension_count", 64},
                                                   {"rope.scaling.yarn_log_multiplier", 0.0707}}));
  EXPECT_TRUE(same_plan(
      model.plan(), make_plan({192, 1e4, interleaved, 64, 128}, Yarn{4, 4096, 32, 1, true, 1.0})));
  EXPECT_NEAR(model.settings()->softmax_multiplier, std::pow(1 + 0.0707 * std::log(4), 2), 1e-12);
}

TEST(Gguf, SlidingLayersMayHaveTheirOwnPlan) {
  const Json keys{{"rope.freq_base", 1e6}, {"rope.scaling.factor", 8}};
  const ModelRope gemma3 = *read("gemma3", keys);
  EXPECT_EQ(layer_letters(gemma3), "sssssfss");
  EXPECT_TRUE(same_plan(gemma3.layer_plan(4), make_plan({64, 1e4, half})));
  EXPECT_TRUE(same_plan(gemma3.layer_plan(5), make_plan({64, 1e6, half}, Linear{8})));
  EXPECT_TRUE(same_plan(read("gemma2", keys)->plan(), make_plan({64, 1e6, half}, Linear{8})));

  const ModelRope gemma4 = *read("gemma4",
                                 {{"rope.freq_base_swa", 2e4},
                                  {"attention.key_length_swa", 32},
                                  {"rope.dimension_count", 4},
                                  {"rope.dimension_count_swa", 16},
                                  {"attention.sliding_window_pattern", {1, 0, 1, 1, 1, 1, 1, 0}}},
                                 {{"rope_freqs.weight", {2, 4}}});
  EXPECT_EQ(layer_letters(gemma4), "sfsssssf");
  EXPECT_TRUE(same_plan(gemma4.layer_plan(0), make_plan({32, 2e4, half, 16})));
  EXPECT_TRUE(
      same_plan(gemma4.layer_plan(1), make_plan({64, 1e4, half, 4}, Explicit{{0.5, 0.0025}})));
}

TEST(Gguf, KnowsWhichLayersRotate) {
  EXPECT_EQ(layer_letters(*read("smollm3")), "fff-fff-");
  EXPECT_EQ(layer_letters(*read("cohere2")), "sss-sss-");
  EXPECT_EQ(layer_letters(*read("exaone4")), "ffffffff");
  EXPECT_EQ(layer_letters(*read("qwen3next")), "---f---f");
  EXPECT_EQ(layer_letters(*read("lfm2", {{"attention.head_count_kv", {0, 0, 8, 0, 0, 8, 0, 0}}})),
            "--f--f--");
  EXPECT_EQ(layer_letters(*read("granitehybrid", {{"rope.scaling.finetuned", 0}})), "--------");
}

TEST(Gguf, RefusesWhatItWouldHaveToGuess) {
  const std::pair<Result<ModelRope>, const char*> cases[] = {
      {read_gguf(GgufKeys(Json::object(), Json::object())), "general.architecture is missing"},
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
      {read("llama", Json::object(), {{"rope_freqs.weight", Values(32)}}), "freq_factors"},
      {read("phi3", Json::object(), {{"rope_factors_long.weight", Values(32, 1)}}),
       "short_factors"},
      {read("qwen2vl"), "dimension_sections"},
      {read("qwen3", yarn({{"rope.scaling.yarn_beta_fast", 16}})),
       "yarn_beta_fast is not understood"},
  };
  for (const auto& [model, cause] : cases)
    EXPECT_TRUE(refused(model, Code::bad_model, cause)) << cause;
}

}  // namespace fastrope::test::gguf_test
