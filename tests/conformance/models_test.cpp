#include <gtest/gtest.h>

#include <fastrope/hf_config.hpp>

#include "support/every_isa.hpp"
#include "support/model_cases.hpp"
#include "support/models.hpp"

namespace fastrope::test::models_conformance {

void expect_both_precisions(const Plan& plan, const Json& file) {
  expect_outputs(file, [&](const Values& at, const Values& input) {
    return rotated<float>(plan, Positions::token_major(at.data(), 1, count(at)), input);
  });
  expect_outputs(file, [&](const Values& at, const Values& input) {
    return rotated<double>(plan, Positions::token_major(at.data(), 1, count(at)), input);
  });
}

TEST(Cases, AreFound) {
  bool found = std::filesystem::exists(cases_folder() / "angles.json");
  for (const char* folder :
       {"models", "vision", "transformers", "ggml", "gguf", "gguf_graphs", "onnx"})
    found = found || !case_files(folder).empty();
  EXPECT_TRUE(found) << "There is no case under " << cases_folder();
}

FASTROPE_ON_EVERY_ISA(Models);

TEST_P(Models, RotateAsInTransformersGivenItsFrequencies) {
  for_each_model_case(
      [](const Json& file) { expect_both_precisions(on_path(expected_plan(file)), file); });
}

TEST_P(Models, RotateAsInTransformersGivenOnlyTheirConfig) {
  for (const auto& path : case_files("models")) {
    SCOPED_TRACE(path.filename().string());
    const Json file = read_json(path);
    const Result<ModelRope> model = read_hf_config(file["config"].dump());
    ASSERT_TRUE(model) << model.error().message();
    const std::string layer_type =
        file["layer_type"].is_null() ? "" : file["layer_type"].get<std::string>();
    const Result<Plan> plan =
        model->plan(layer_type, file["seq_len"].is_null() ? 0 : file["seq_len"].get<Index>());
    ASSERT_TRUE(same_plan(plan, expected_plan(file)));
    const Json& expect = file["expect"];
    EXPECT_TRUE(close_to(Values{plan->magnitude(), model->settings(layer_type)->softmax_multiplier},
                         {expect["attention_factor"], expect["softmax_scale_factor"]}, 0, 1e-6));
    expect_both_precisions(on_path(plan), file);
  }
}

TEST(VisionTowers, AxialGivesTheirFrequencies) {
  for (const char* name :
       {"vision/qwen2_vl_vit.json", "vision/qwen3_vl_vit.json", "vision/llama4_vit.json"}) {
    const Result<Plan> expected = expected_plan(own_case(name));
    EXPECT_TRUE(same_plan(make_plan(expected->spec(), Axial{2}), expected)) << name;
  }
}

}  // namespace fastrope::test::models_conformance
