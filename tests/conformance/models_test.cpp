// Real models' queries before and after transformers rotated them: data/models/FORMAT.md.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include <fastrope/hf_config.hpp>

#include "support/cases.hpp"
#include "support/every_isa.hpp"
#include "support/models.hpp"

namespace fastrope::test::models_conformance {

Values coordinates(const Json& position) {
  return position.is_array() ? position.get<Values>() : Values{position.get<double>()};
}

Result<Plan> expected_plan(const Json& file) {
  const Json& expect = file["expect"];
  const Pairing pairing = expect["pairing"] == "half" ? Pairing::half : Pairing::interleaved;
  const Spec spec{expect["head_dim"], 10000, pairing, expect["rotary_dim"],
                  expect["rotary_offset"]};
  const Explicit policy{expect["inv_freq"].get<Values>(), expect["attention_factor"]};
  if (expect["axis_of_pair"].is_null()) return make_plan(spec, policy);
  return make_plan(spec, OnAxes{count(coordinates(file["positions"][0])),
                                expect["axis_of_pair"].get<std::vector<Index>>(), policy});
}

void expect_outputs(const Plan& plan, const Json& file) {
  for (std::size_t t = 0; t < file["positions"].size(); ++t) {
    const Values position = coordinates(file["positions"][t]);
    double tolerance = 0;
    for (const double coordinate : position)
      tolerance = std::max(tolerance, 2e-6 + 4e-7 * std::fabs(coordinate));
    const Positions positions = Positions::token_major(position.data(), 1, count(position));
    EXPECT_TRUE(
        close_to(rotated<float>(plan, positions, file["input"][t]), file["output"][t], tolerance))
        << "token " << t;
    EXPECT_TRUE(
        close_to(rotated<double>(plan, positions, file["input"][t]), file["output"][t], tolerance))
        << "token " << t;
  }
}

TEST(Cases, AreFound) {
  bool found = std::filesystem::exists(cases_folder() / "angles.json");
  for (const char* folder : {"models", "vision", "ggml", "gguf", "onnx"})
    found = found || !case_files(folder).empty();
  EXPECT_TRUE(found) << "There is no case under " << cases_folder();
}

FASTROPE_ON_EVERY_ISA(Models);

TEST_P(Models, RotateAsInTransformersGivenItsFrequencies) {
  for (const char* folder : {"models", "vision"}) {
    for (const auto& path : case_files(folder)) {
      SCOPED_TRACE(path.filename().string());
      const Json file = read_json(path);
      expect_outputs(on_path(expected_plan(file)), file);
    }
  }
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
    expect_outputs(on_path(plan), file);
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
