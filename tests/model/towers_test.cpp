#include <gtest/gtest.h>

#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include <fastrope/hf_config.hpp>

#include "support/models.hpp"

namespace fastrope::test::towers_test {

using Names = std::vector<std::string>;

template <class T>
testing::AssertionResult is_refused(const Result<T>& result, const std::string& cause) {
  if (result) return testing::AssertionFailure() << "it is accepted";
  const std::string message = result.error().message();
  return testing::AssertionResult(message.find(cause) != std::string::npos) << message;
}

Result<Plan> vision_plan(const std::string& config) {
  const Result<ModelRope> tower = read_hf_config(config)->tower("vision");
  return tower ? tower->plan() : tower.error();
}

TEST(Towers, AreFoundBesideTheTextModelAtAnyDepth) {
  const std::string omni = R"({"model_type": "qwen2_5_omni", "thinker_config": {"text_config": {},
      "vision_config": {"hidden_size": 1280}, "audio_config": {"model_type": "whisper"}}})";
  EXPECT_EQ(read_hf_config(omni)->towers(), (Names{"audio", "vision"}));
  EXPECT_TRUE(same_plan(vision_plan(omni), make_plan({80, 1e4, Pairing::half}, Axial{2})));
  EXPECT_TRUE(is_refused(read_hf_config(omni)->tower("audio"), "\"whisper\", for which no RoPE"));
  EXPECT_TRUE(is_refused(read_hf_config(omni)->tower("video"), "it has audio, vision"));
  EXPECT_TRUE(is_refused(read_hf_config(omni)->patch_layout(), "ask its vision tower"));
  EXPECT_EQ(read_hf_config(R"({"model_type": "qwen3_vl", "vision_config": null})")->towers(),
            Names{});
}

TEST(Towers, AreKnownByTheirOwnTypeInAnyModel) {
  EXPECT_TRUE(same_plan(
      vision_plan(R"({"model_type": "llava", "vision_config": {"model_type": "pixtral"}})"),
      read_hf_config(R"({"model_type": "pixtral"})")->plan()));
  EXPECT_TRUE(is_refused(
      vision_plan(R"({"model_type": "mistral3", "vision_config": {"model_type": "siglip"}})"),
      "siglip"));
}

TEST(Towers, AreNotTakenForTheModelWhoseTypeOlderFilesGiveThem) {
  const std::string own = R"({"model_type": "qwen3_vl", "depth": 24, "hidden_size": 1024})";
  const Result<Plan> expected = make_plan({64, 1e4, Pairing::half}, Axial{2});
  EXPECT_TRUE(same_plan(read_hf_config(own)->plan(), expected));
  const std::string rest = R"(, "vision_config": )" + own + "}";
  EXPECT_TRUE(same_plan(vision_plan(R"({"model_type": "qwen3_vl")" + rest), expected));
  EXPECT_TRUE(same_plan(vision_plan(R"({"model_type": "llava")" + rest), expected));
}

TEST(Towers, KeepTheirFaultsAndTheirPairingToThemselves) {
  for (const auto& [keys, cause] : {
           std::pair{R"("rope_mode": "3d")", "vision_config.rope_mode is not understood"},
           std::pair{R"("rope_scaling": {"type": "linear", "factor": 2})", "has no scaling"},
           std::pair{R"("hidden_size": 672)", "heads of 42 channels"},
           std::pair{R"("window_size": 20)", "window_size must be at least one block"},
           std::pair{R"("spatial_merge_size": 0)", "spatial_merge_size must be a whole number"},
           std::pair{R"("num_heads": 8, "num_attention_heads": 16)", "num_heads is 8"},
       }) {
    EXPECT_TRUE(
        is_refused(vision_plan(std::string(R"({"model_type": "qwen2_5_vl", "vision_config": {)") +
                               keys + "}}"),
                   cause));
  }
  const Result<ModelRope> model =
      read_hf_config(R"({"model_type": "qwen2_vl", "vision_config": {}})", Pairing::interleaved);
  EXPECT_EQ(model->tower("vision")->plan()->spec().pairing, Pairing::half);
}

TEST(Towers, OfKimiVlRotateAsThoseOfKimiK25sRelease) {
  EXPECT_TRUE(same_plan(vision_plan(R"({"model_type": "kimi_vl", "vision_config": {
                            "model_type": "moonvit", "hidden_size": 1152, "num_attention_heads": 16}})"),
                        vision_plan(R"({"model_type": "kimi_k25", "vision_config": {
                            "vt_hidden_size": 1152, "vt_num_attention_heads": 16}})")));
}

TEST(Towers, ThatNoPlanDescribesAreRefusedWithTheReason) {
  EXPECT_TRUE(is_refused(read_hf_config(R"({"model_type": "vjepa2"})"), "different angles"));
  EXPECT_TRUE(is_refused(read_hf_config(R"({"model_type": "xcodec2"})"), "its own index"));
  EXPECT_TRUE(is_refused(read_hf_config(R"({"model_type": "roformer", "rotary_value": true})"),
                         "rotary_value"));
  EXPECT_EQ(read_hf_config(R"({"model_type": "wav2vec2-bert"})")->plan().error().code(),
            Code::no_rope);
}

TEST(PatchLayout, RefusesWhatItCannotLayOut) {
  PatchLayout layout = *read_hf_config(R"({"model_type": "video_llama_3_vision"})")->patch_layout();
  EXPECT_TRUE(is_refused(layout.positions(4, 6), "merge_size"));
  layout.block = 2;
  EXPECT_TRUE(is_refused(layout.positions(4, 5), "must divide"));
  EXPECT_TRUE(is_refused(layout.positions(4, 6, 0), "positive"));
  layout.tokens_before = -1;
  EXPECT_TRUE(is_refused(layout.positions(4, 6), "tokens"));
}

}  // namespace fastrope::test::towers_test
