#include <gtest/gtest.h>

#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include <fastrope/hf_config.hpp>

#include "support/models.hpp"

namespace fastrope::test::hf_config_test {

constexpr Pairing half = Pairing::half;

Result<ModelRope> read(const std::string& type, const std::string& keys) {
  return read_hf_config(R"({"model_type": ")" + type + "\"" + (keys.empty() ? "" : ", " + keys) +
                        "}");
}

Result<Plan> plan_of(const std::string& type, const std::string& keys, const char* layer_type = "",
                     Index seq_len = 0) {
  const Result<ModelRope> model = read(type, keys);
  return model ? model->plan(layer_type, seq_len) : model.error();
}

std::string letters_of(const std::string& type, const std::string& keys) {
  const Result<ModelRope> model = read(type, keys);
  return model ? layer_letters(*model) : model.error().message();
}

TEST(HfConfig, OldAndNewSpellingsAgree) {
  const Result<Plan> expected = make_plan({128, 1e6, half}, Linear{4});
  for (
      const char* keys : {
          R"("rope_theta": 1e6, "rope_scaling": {"type": "linear", "factor": 4})",
          R"("rope_theta": 1000000, "rope_scaling": {"rope_type": "linear", "factor": 4.0, "finetuned": true})",
          R"("rope_parameters": {"rope_type": "linear", "factor": 4, "rope_theta": 1e6}, "rope_scaling": null)",
          R"("rope_parameters": {"rope_theta": 1e6}, "rope_scaling": {"type": "linear", "factor": 4})",
          R"("rope_theta": 1e6, "rope_theta": 1000000, "head_dim": null, "rope_parameters": {"rope_theta": 1e6, "type": "linear", "rope_type": "linear", "factor": 4, "odd": null})",
      }) {
    EXPECT_TRUE(same_plan(plan_of("llama", keys), expected)) << keys;
  }
}

TEST(HfConfig, LoadsAsPeopleSaveIt) {
  for (
      const char* text : {
          "\xEF\xBB\xBF{\"model_type\": \"llama\", \"rope_theta\": 500000}",
          "{\r\n\t\"model_type\": \"llama\",\r\n\t\"rope_theta\": 5E+5\r\n}\r\n",
          "// it's \"so\n{\"model_type\": \"llama\", /* \" NaN */ \"rope_theta\": 5e5, \"x\": NaN}",
          R"({"a\"": "\\", "limit": [-Infinity, Infinity, NaN, -1], "model_type": "llama", "rope_theta": 5e5})",
          R"({"model_type": "llama", "rope_theta": 5e5, "name": "a", "name": "b", "property": 1, "head_dim": 128.0})",
      }) {
    const Result<ModelRope> model = read_hf_config(text);
    ASSERT_TRUE(model) << model.error().message();
    EXPECT_TRUE(same_plan(model->plan(), make_plan({128, 5e5, half}))) << text;
  }
}

TEST(HfConfig, RefusesBrokenTextAndNamesThePlace) {
  const std::string deep = std::string(64, '[') + std::string(64, ']');
  const std::pair<std::string, const char*> cases[] = {
      {"", "unexpected end of input"},
      {"{\n\"model_type\": \"llama\",\n}", "line 3, column 1"},
      {R"({"model_type": "llama", "x": /* open)", "comment"},
      {R"({"model_type": "llama)", "missing closing quote"},
      {std::string("\xFF\xFE{\0}\0", 6), "UTF-8"},
      {"[]", "JSON object"},
      {"{}", "model_type is missing"},
      {R"({"model_type": 3})", "model_type must be a string"},
      {R"({"model_type": "llava", "text_config": []})", "text_config must be an object"},
      {"{\"x\":" + deep + "}", "deeper than 64"},
      {std::string(1 << 20, '['), "deeper than 64"},
      {std::string((16 << 20) + 1, ' '), "16 MiB"},
  };
  for (const auto& [text, cause] : cases)
    EXPECT_TRUE(refused(read_hf_config(text), Code::bad_model, cause)) << cause;
  EXPECT_TRUE(read("llama", "\"x\":" + deep.substr(1, 126)));
}

TEST(HfConfig, RefusesWhatItWouldHaveToGuess) {
  struct Case {
    const char* type;
    const char* keys;
    const char* cause;
  };
  const Case cases[] = {
      {"llama9", "", "\"llama9\" is not supported"},
      {"llama", R"("rope_theta": "1e4")", "rope_theta must be a finite number"},
      {"llama", R"("rope_theta": NaN)", "rope_theta must be a finite number, but is NaN"},
      {"llama", R"("rope_theta": -1)", "rope_theta must be above 1"},
      {"llama", R"("rope_theta": 1e4, "rope_parameters": {"rope_theta": 5e5})",
       "but rope_parameters.rope_theta is"},
      {"llama", R"("rope_scaling": {"type": "linear", "factor": 2}, "rope_scaling": null)",
       "rope_scaling appears twice"},
      {"llama", R"("rope_scaling": "yarn")", "rope_scaling must be an object"},
      {"llama", R"("rope_scaling": {"type": "stretchy"})", "stretchy"},
      {"llama", R"("rope_scaling": {"type": "linear", "rope_type": "yarn", "factor": 2})",
       "but rope_scaling.type is"},
      {"llama", R"("rope_scaling": {"type": "linear"})", "rope_scaling.factor is missing"},
      {"llama", R"("rope_scaling": {"type": "linear", "factor": 0})", "factor must be above 0"},
      {"llama", R"("rope_scaling": {"factor": 4})", "rope_scaling.factor is not understood"},
      {"llama", R"("rope_scaling": {"type": "linear", "factor": 4, "alpha": 2})",
       "alpha is not understood"},
      {"llama", R"("rope_scaling": {"mrope_section": [16, 24, 24]})",
       "mrope_section is not understood"},
      {"llama", R"("rope_scaling": {"type": "dynamic", "factor": 2})",
       "max_position_embeddings is missing"},
      {"llama",
       R"("max_position_embeddings": 8, "rope_scaling": {"type": "dynamic", "factor": 2, "original_max_position_embeddings": 4})",
       "original_max_position_embeddings must be"},
      {"llama", R"("max_position_embeddings": 4096, "rope_scaling": {"type": "yarn"})",
       "factor is missing"},
      {"llama",
       R"("max_position_embeddings": 4096, "rope_scaling": {"type": "yarn", "factor": 2, "truncate": null})",
       "truncate is null"},
      {"llama", R"("rope_ratio": 50)", "rope_ratio is not understood"},
      {"llama", R"("use_rotary_embedding": false)", "use_rotary_embedding is not understood"},
      {"llama", R"("partial_rotary_factor": 0.5)", "rotates whole heads"},
      {"llama", R"("rotary_dim": 64)", "rotary_dim must be 128"},
      {"llama", R"("rope_interleaved": true)", "rope_interleaved must be false"},
      {"llama", R"("head_dim": 65538)", "head_dim must be a whole number from 2 to 65536"},
      {"llama", R"("head_dim": 64.5)", "head_dim must be a whole number"},
      {"llama", R"("head_dim": 63)", "even"},
      {"internlm2", R"("hidden_size": 4096)", "num_attention_heads is missing"},
      {"llama", R"("hidden_size": 4096, "num_attention_heads": 0)", "num_attention_heads must be"},
      {"llama", R"("hidden_size": 1e12, "num_attention_heads": 1)", "at most 65536"},
      {"llama", R"("num_hidden_layers": 1e9)", "num_hidden_layers"},
      {"llama", R"("num_hidden_layers": 2, "layer_types": ["full_attention"])",
       "one entry for each"},
      {"llama", R"("layer_types": ["wormhole"])", "layer_types[0] must be a known type"},
      {"phi", R"("partial_rotary_factor": 0.001)", "leaves no channel"},
      {"phi", R"("partial_rotary_factor": null)", "partial_rotary_factor is null"},
      {"phi", R"("partial_rotary_factor": 1e300)", "from 0 to 1"},
      {"phi3",
       R"("rope_scaling": {"type": "su", "factor": 2, "short_factor": [1], "long_factor": [1]})",
       "short_factors must be 48 long"},
      {"phi3", R"("rope_scaling": {"type": "su", "factor": 2, "short_factor": [1, null]})",
       "short_factor[1] is missing"},
      {"gpt_oss", R"("rope_scaling": null)", "scaled by default"},
      {"ministral3", R"("rope_parameters": {"rope_type": "default"})", "rope_theta is missing"},
      {"gemma4_text", R"("rope_parameters": {"rope_theta": 1e4})", "one block for each layer type"},
      {"gemma4_text", R"("rope_theta": 1e4)", "which layer type"},
      {"gemma4_text",
       R"("num_hidden_layers": 6, "global_head_dim": 512, "per_layer_config": {"05": {"head_dim": 384}})",
       "per_layer_config gives a layer a head_dim of 384"},
      {"gemma4_text", R"("num_hidden_layers": 6, "per_layer_config": {"last": {}})",
       "does not name a layer"},
      {"laguna", R"("rope_parameters": {"full_attention": {"rope_theta": 5e5}})",
       "partial_rotary_factor is missing"},
      {"mellum",
       R"("layer_types": ["sliding_attention"], "rope_parameters": {"full_attention": {"rope_theta": 1e4}})",
       "sliding_attention is missing"},
      {"modernbert", R"("rope_theta": 10000)", "rope_theta must be equal to global_rope_theta"},
      {"deepseek_v2", R"("rope_interleave": false)", "rope_interleave must be true"},
      {"deepseek_v3", R"("partial_rotary_factor": 0.5)", "share of the head"},
      {"qwen2_vl", R"("rope_scaling": {"type": "mrope", "mrope_section": [16, 24, 20]})",
       "mrope_section does not fit"},
      {"qwen2_vl", R"("rope_scaling": {"mrope_section": [32, 32]})", "three entries"},
      {"qwen3_vl", R"("rope_scaling": {"mrope_interleaved": false})",
       "mrope_interleaved must be true"},
      {"muse_glimmer_text", R"("num_hidden_layers": 2, "layer_rope_theta": [1e4, 5e5])",
       "layer_rope_theta[1] must be 0 or the base"},
      {"smollm3", R"("num_hidden_layers": 3, "no_rope_layers": [1, 0])", "2 entries for 3 layers"},
      {"zamba2", R"("use_mem_rope": true, "attention_head_dim": 80)", "must be 160"},
      {"llama", R"("ropeTheta": 5e5)", "ropeTheta is not understood"},
      {"llama", R"("rpoe_scaling": {"type": "linear", "factor": 2})", "rpoe_scaling is not"},
      {"llama", R"("use_dynamic_ntk": true)", "use_dynamic_ntk is not understood"},
      {"qwen2", R"("use_mrope": true)", "use_mrope is not understood"},
      {"gptj", R"("rope_theta": 5e5)", "always uses"},
      {"gemma3_text", R"("rope_parameters": {"rope_theta": 5e5})", "one block for each layer type"},
      {"deepseek_v32", R"("indexer_rope_interleave": true)", "must be false"},
      {"nemotron_h", R"("hybrid_override_pattern": "M?")", "made of M, E, * and -"},
      {"mistral_large4", "", "learns its frequencies"},
      {"hunyuan_vl", R"("rope_scaling": {"xdrope_section": [16, 16, 16, 16]})", "text alone"},
      {"chatglm", R"("kv_channels": 128, "rope_ratio": 16)", "ChatGLM2"},
      {"chatglm", R"("kv_channels": 128, "position_encoding_2d": true)", "position_encoding_2d"},
  };
  for (const auto& [type, keys, cause] : cases)
    EXPECT_TRUE(refused(read(type, keys), Code::bad_model, cause)) << keys;
}

TEST(HfConfig, ReadsAnUnknownTypeOnlyByAKnownOne) {
  const char* const unknown = R"({"model_type": "coherent", "num_hidden_layers": 4})";
  EXPECT_TRUE(refused(read_hf_config(unknown, half), Code::bad_model, "Like"));
  EXPECT_TRUE(refused(read_hf_config(unknown, Like{"cohere9"}), Code::bad_model, "cohere9"));
  const ModelRope model = *read_hf_config(unknown, Like{"cohere2"});
  EXPECT_EQ(layer_letters(model), "sss-");
  EXPECT_TRUE(same_plan(model.plan(), make_plan({128, 1e4, Pairing::interleaved})));
  EXPECT_EQ(read_hf_config(unknown, Like{"cohere2"}, half)->plan()->spec().pairing, half);

  const char* const nested =
      R"({"model_type": "x", "text_config": {"model_type": "x_text", "num_hidden_layers": 6}})";
  for (const char* like : {"gemma3", "gemma3_text"})
    EXPECT_EQ(layer_letters(*read_hf_config(nested, Like{like})), "sssssf");
  EXPECT_EQ(read_hf_config(R"({"model_type": "llama"})", Like{"cohere2"})->plan()->spec().pairing,
            half);
}

TEST(HfConfig, FindsTheTextModel) {
  const Result<Plan> expected = make_plan({128, 5e5, half});
  for (const std::string key : {"text_config", "llm_config", "language_config", "decoder_config"}) {
    const std::string nested = '"' + key + R"(": {"model_type": "qwen2", "rope_theta": 5e5})";
    EXPECT_TRUE(same_plan(plan_of("chat", nested), expected)) << key;
    EXPECT_TRUE(same_plan(plan_of("omni", R"("thinker_config": {)" + nested + "}"), expected));
  }
  EXPECT_TRUE(same_plan(
      read_hf_config(R"({"architectures": ["Qwen2ForCausalLM"], "rope_theta": 5e5})")->plan(),
      expected));
}

TEST(HfConfig, KeysOutsideTheTextModelMustChangeNothing) {
  const std::string inner = R"("text_config": {"rope_parameters": {"rope_theta": 5e5}}, )";
  EXPECT_TRUE(read("qwen2_vl", inner + R"("rope_theta": 5e5, "rope_scaling": {"type": "mrope"})"));
  EXPECT_TRUE(read("qwen2_vl", R"("rope_scaling": {"type": "default"},
                   "text_config": {"rope_scaling": {"rope_type": "linear", "factor": 2}})"));
  EXPECT_TRUE(read("llava", inner + R"("vision_rope_theta": 100, "rope_scaling": null)"));
  for (const char* outer : {R"("rope_theta": 1e6)", R"("rope-scaling": {})",
                            R"("rope_scaling": {"type": "linear", "factor": 2})"}) {
    EXPECT_TRUE(refused(read("llava", inner + outer), Code::bad_model, "is outside text_config"));
  }
}

TEST(HfConfig, HonoursWhatTheFilePlainlySays) {
  const std::string linear = R"("rope_scaling": {"type": "linear", "factor": 8})";
  EXPECT_TRUE(same_plan(plan_of("gemma3", linear, "full_attention"),
                        make_plan({256, 1e6, half}, Linear{8})));
  EXPECT_TRUE(
      same_plan(plan_of("gemma3", linear, "sliding_attention"), make_plan({256, 1e4, half})));
  EXPECT_TRUE(same_plan(plan_of("modernbert", linear, "sliding_attention"),
                        make_plan({64, 1e4, half}, Linear{8})));
  EXPECT_TRUE(same_plan(plan_of("olmo3", R"("rope_theta": 1000)"), make_plan({128, 1000, half})));
  EXPECT_TRUE(same_plan(plan_of("gpt_neox", R"("rope_theta": 5e4, "partial_rotary_factor": 0.5)"),
                        make_plan({96, 5e4, half, 48})));
  EXPECT_TRUE(same_plan(plan_of("apertus", R"("rope_theta": 5e4)"),
                        make_plan({128, 5e4, half}, Llama3{8, 8192})));
  EXPECT_TRUE(same_plan(plan_of("gpt_oss", R"("rope_scaling": {"type": "default"})"),
                        make_plan({64, 150000, half})));
  EXPECT_TRUE(same_plan(
      plan_of(
          "llama",
          R"("max_position_embeddings": 8192, "rope_scaling": {"type": "yarn", "original_max_position_embeddings": 2048})"),
      make_plan({128, 1e4, half}, Yarn{4, 2048})));
  EXPECT_TRUE(
      same_plan(plan_of("gemma4_text",
                        R"("num_hidden_layers": 6, "per_layer_config": {"05": {"head_dim": 384}})",
                        "full_attention"),
                make_plan({384, 1e6, half}, Proportional{0.25})));
  EXPECT_TRUE(same_plan(
      plan_of("qwen2_vl", R"("rope_scaling": {"type": "mrope", "mrope_section": [4, 40, 20]})"),
      make_plan({128, 1e6, half}, MRope{{4, 40, 20}, Sections::contiguous})));
}

TEST(HfConfig, LongRopeQuirks) {
  const std::string lists =
      R"("head_dim": 4, "max_position_embeddings": 64, "rope_scaling": {"original_max_position_embeddings": 16, "short_factor": [1, 2], "long_factor": [2, 8], )";
  const Spec spec{4, 1e4, half};
  EXPECT_TRUE(same_plan(plan_of("phi3", lists + R"("type": "yarn", "rope_type": "su"})", "", 17),
                        make_plan(spec, Explicit{{0.5, 0.00125}, 1.2247449})));
  const std::string moe =
      lists + R"("type": "longrope", "rope_theta": 1e4, "short_mscale": 1.1, "long_mscale": 1.3})";
  EXPECT_TRUE(
      same_plan(plan_of("phimoe", moe, "", 16), make_plan(spec, Explicit{{1, 0.005}, 1.1})));
  EXPECT_TRUE(
      same_plan(plan_of("phimoe", moe, "", 17), make_plan(spec, Explicit{{0.5, 0.00125}, 1.3})));
  EXPECT_TRUE(refused(plan_of("phimoe", moe), Code::bad_scaling, "seq_len"));
}

// The expected values in the next three tests are the formulas of each family's own code.

TEST(HfConfig, ReadsFamiliesThatShipTheirOwnCode) {
  const std::string sizes = R"("hidden_size": 512, "num_attention_heads": 8, )";
  const auto expect = [&](const char* type, const char* keys, const Result<Plan>& plan) {
    EXPECT_TRUE(same_plan(plan_of(type, sizes + keys, "", 3000), plan)) << type;
  };
  expect("chatglm", R"("kv_channels": 128, "rope_ratio": 500, "original_rope": true)",
         make_plan({128, 5e6, Pairing::interleaved, 64}));
  expect("phi-msft", R"("rotary_dim": 16, "flash_rotary": true)", make_plan({64, 1e4, half, 16}));
  expect("phi3small", R"("rope_embedding_base": 1e6, "rope_position_scale": 1.0)",
         make_plan({64, 1e6, half}));
  expect("deepseek_vl_v2", R"("language_config": {}, "use_mla": false, "qk_rope_head_dim": 0)",
         make_plan({64, 1e4, half}));
  expect(
      "new",
      R"("position_embedding_type": "rope", "rope_theta": 2e4, "rope_scaling": {"type": "ntk", "factor": 8})",
      make_plan({64, 16e4, half}, Linear{std::pow(8, 2.0 / 64)}));
  expect(
      "nomic_bert",
      R"("rotary_emb_fraction": 0.5, "rotary_emb_interleaved": true, "rotary_scaling_factor": 2, "max_trained_positions": 2000)",
      make_plan({64, 1000, Pairing::interleaved, 32}, NtkAware{2}));
  expect("dbrx", R"("attn_config": {"rope_theta": 5e5})", make_plan({64, 5e5, half}));

  const std::string two = R"("num_attention_heads": 32, "num_hidden_layers": 2, "hidden_size": )";
  EXPECT_EQ(letters_of("baichuan", two + "4096"), "ff");
  EXPECT_EQ(letters_of("baichuan", two + "5120"), "--");
  EXPECT_EQ(letters_of("nemotron-nas", two + R"(4096, "rope_theta": 5e5, "block_configs":
                       [{"attention": {"no_op": true}}, {"attention": {"no_op": false}}])"),
            "-f");
}

TEST(HfConfig, QwenOneScalesInStepsAndScalesQueries) {
  const ModelRope model = *read("qwen", R"("seq_length": 100, "num_hidden_layers": 1)");
  for (const auto& [length, alpha] : {std::pair{100, 1.0}, {101, 3.0}, {200, 3.0}, {201, 7.0}}) {
    EXPECT_TRUE(same_plan(model.plan("", length), make_plan({128, 1e4, half}, NtkAware{alpha})));
  }
  const QueryScale scale = model.layers()[0].query_scale;
  EXPECT_TRUE(close_to(Values{scale.at(0), scale.at(99), scale.at(9999)}, {1, 1, 2}, 1e-12));
}

TEST(HfConfig, ReadsParamsJson) {
  const auto params = [](const std::string& keys) {
    return read_hf_config(R"({"n_layers": 4, "n_heads": 32, )" + keys + "}");
  };
  const Spec spec{128, 5e5, Pairing::interleaved};
  const std::string scaled = R"("rope_theta": 5e5, "use_scaled_rope": true, "dim": )";
  EXPECT_TRUE(same_plan(params(R"("dim": 4096, "multiple_of": 256)")->plan(),
                        make_plan({128, 1e4, Pairing::interleaved})));
  EXPECT_TRUE(same_plan(params(scaled + "4096")->plan(), make_plan(spec, Llama3{8, 8192})));
  EXPECT_EQ(params(scaled + "4096")->settings()->context_length, 131072);
  EXPECT_TRUE(refused(params(scaled + "2048"), Code::bad_model, "state rope_scaling_factor"));
  EXPECT_TRUE(refused(params(R"("dim": 4096)"), Code::bad_model, "rope_theta is missing"));

  const ModelRope scout = *params(scaled + R"(4096, "nope_layer_interval": 4)");
  EXPECT_EQ(layer_letters(scout), "fff-");
  EXPECT_TRUE(same_plan(scout.plan(), make_plan(spec, Llama3{16, 8192, 1, 1})));

  const std::string yarn =
      R"("rope_theta": 5e5, "yarn": {"factor": 16, "original_max_position_embeddings": 8192, "beta": 16, "alpha": 2, "apply_scale": )";
  const std::string mla = R"("qk_nope_head_dim": 128, "qk_rope_head_dim": 64, )";
  EXPECT_TRUE(same_plan(params(R"("dim": 4096, )" + yarn + "true}")->plan(),
                        make_plan(spec, Yarn{16, 8192, 16, 2})));
  const ModelRope large = *params(
      mla + yarn +
      R"(false}, "llama_4_scaling": {"beta": 0.1, "original_max_position_embeddings": 8192})");
  EXPECT_TRUE(same_plan(large.plan(), make_plan({192, 5e5, Pairing::interleaved, 64, 128},
                                                Yarn{16, 8192, 16, 2, true, 1})));
  EXPECT_TRUE(
      close_to(Values{large.settings()->softmax_multiplier, large.settings()->query_scale.at(8192),
                      params(mla + yarn + "true}")->settings()->softmax_multiplier},
               {1, 1.0693147, 1.6313902}, 1e-7));
}

TEST(HfConfig, ReportsTheQueryScaleApart) {
  const QueryScale scale = read("ministral3", "")->settings()->query_scale;
  EXPECT_TRUE(close_to(Values{scale.at(16383), scale.at(16384), scale.at(49152)},
                       {1, 1.0693147, 1.1386294}, 1e-7));
  EXPECT_EQ(read("llama", "")->settings()->query_scale.at(1'000'000), 1);

  const std::vector<Layer> layers = read("llama4", "")->layers();
  EXPECT_TRUE(close_to(Values{layers[3].query_scale.at(8190), layers[3].query_scale.at(8191),
                              layers[2].query_scale.at(8191)},
                       {1, 1.0693147, 1}, 1e-7));
}

TEST(HfConfig, KnowsWhichLayersRotate) {
  const std::string eight = R"("num_hidden_layers": 8)";
  EXPECT_EQ(letters_of("smollm3", eight + R"(, "no_rope_layers": [], "no_rope_layer_interval": 3)"),
            "ff-ff-ff");
  EXPECT_EQ(letters_of("llama4", R"("num_hidden_layers": 3, "no_rope_layers": [0, 1, 1])"), "-cc");
  EXPECT_EQ(letters_of("cohere2", eight + R"(, "sliding_window_pattern": 2)"), "s-s-s-s-");
  EXPECT_EQ(letters_of("afmoe", eight + R"(, "global_attn_every_n_layers": 3)"), "ss-ss-ss");
  EXPECT_EQ(letters_of("exaone4", eight + R"(, "sliding_window_pattern": "LLLG")"), "sss-sss-");
  EXPECT_EQ(letters_of("exaone4", R"("sliding_window": null, "layer_types": ["full_attention"])"),
            "f");
  EXPECT_EQ(letters_of("gemma3", eight), "sssssfss");
  EXPECT_EQ(letters_of("gemma4", eight), "sssssfsf");
  EXPECT_EQ(letters_of("mimo_v2_flash", eight), "fssssfss");
  EXPECT_EQ(letters_of("modernbert", eight), "fssfssfs");
  EXPECT_EQ(letters_of("qwen3_next", eight), "---f---f");
  EXPECT_EQ(letters_of("minimax", eight), "f-f-f-f-");
  EXPECT_EQ(letters_of("bamba", eight + R"(, "attn_layer_indices": [1, 6])"), "-f----f-");
  EXPECT_EQ(letters_of("lfm2", eight + R"(, "full_attn_idxs": [2])"), "--f-----");
  EXPECT_EQ(letters_of("mllama", eight), "fff-ffff");
  EXPECT_EQ(letters_of("recurrent_gemma", eight + R"(, "block_types": ["recurrent", "attention"])"),
            "-a-a-a-a");
  EXPECT_EQ(letters_of("granite_swa", R"("num_hidden_layers": 2, "layer_rope_theta": [0, 1e4])"),
            "-f");
  EXPECT_EQ(letters_of("olmo_hybrid", eight + R"(, "rope_theta": null)"), "--------");
  EXPECT_EQ(
      letters_of(
          "mellum",
          R"("layer_types": ["full_attention", "sliding_attention"], "rope_parameters": {"full_attention": null, "sliding_attention": {"rope_theta": 1e4}})"),
      "-s");
  EXPECT_EQ(letters_of("falcon", eight + R"(, "alibi": true)"), "--------");
  EXPECT_EQ(
      letters_of("granitemoehybrid",
                 R"("layer_types": ["mamba", "attention"], "position_embedding_type": "nope")"),
      "--");
  EXPECT_TRUE(refused(plan_of("zamba2", ""), Code::no_rope, "no layer"));
}

TEST(ModelRope, AnswersByTypeAndByIndex) {
  const ModelRope gemma = *read("gemma3", R"("num_hidden_layers": 6)");
  EXPECT_TRUE(refused(gemma.plan(""), Code::bad_model, "full_attention, sliding_attention"));
  EXPECT_TRUE(refused(gemma.plan("global"), Code::bad_model, "no layer type \"global\""));
  EXPECT_TRUE(same_plan(gemma.layer_plan(4), make_plan({256, 1e4, half})));
  EXPECT_TRUE(same_plan(gemma.layer_plan(5), make_plan({256, 1e6, half})));
  EXPECT_TRUE(refused(gemma.layer_plan(6), Code::bad_model, "no layer 6"));
  EXPECT_TRUE(refused(gemma.layer_plan(-1), Code::bad_model, "no layer -1"));

  const ModelRope cohere = *read("cohere2", R"("num_hidden_layers": 4)");
  EXPECT_TRUE(cohere.plan(""));
  EXPECT_TRUE(refused(cohere.plan("full_attention"), Code::no_rope, "no RoPE"));
  EXPECT_TRUE(refused(cohere.layer_plan(3), Code::no_rope, "layer 3"));
  EXPECT_TRUE(refused(read("mimo", R"("head_dim": 64)")->layer_plan(0), Code::bad_model,
                      "number of layers"));
  EXPECT_TRUE(refused(cohere.indexer_plan(), Code::no_rope, "no indexer"));
  EXPECT_TRUE(refused(
      plan_of("olmo3",
              R"("max_position_embeddings": 64, "rope_scaling": {"type": "dynamic", "factor": 2})",
              "", 8),
      Code::bad_model, "differ"));
}

}  // namespace fastrope::test::hf_config_test
