#include <gtest/gtest.h>

#include <cmath>
#include <set>
#include <string>

#include <fastrope/hf_config.hpp>

#include "support/assertions.hpp"
#include "support/segments.hpp"

namespace fastrope::test::diffusers_test {

/// The recorder's known row of queries, rotated to one token's place, as one weighted sum.
double weighted_sum(const Plan& plan, const double* coordinates, const Json& probe) {
  const Index heads = probe.value("heads", Index{1});
  const Index head_dim = probe["head_dim"];
  std::vector<float> row(static_cast<std::size_t>(heads * head_dim));
  std::vector<float> weights(row.size());
  for (std::size_t i = 0; i < row.size(); ++i) {
    row[i] = static_cast<float>(std::sin(1 + 1.7 * static_cast<double>(i)));
    weights[i] = 1 + std::cos(static_cast<float>(i)) / 2;
  }
  const auto q = token_major(row.data(), 1, heads, head_dim);
  const auto at = Positions::token_major(coordinates, 1, plan.axes());
  const float epsilon = probe.value("epsilon", 0.0F);
  EXPECT_TRUE(succeeds(
      epsilon > 0 ? rotate(plan, at, operand(q).rms_norm(weights.data(), epsilon, Norm::whole_row))
                  : rotate(plan, at, q)));
  double sum = 0;
  for (std::size_t i = 0; i < row.size(); ++i)
    sum += static_cast<double>(row[i]) * std::cos(0.37 * static_cast<double>(i * i));
  return sum / std::sqrt(static_cast<double>(row.size()));
}

/// diffusers rounds a frequency, a coordinate and their product to float.
double tolerance(const Plan& plan, const double* coordinates) {
  double largest_angle = 0;
  for (Index axis = 0; axis < plan.axes(); ++axis) {
    for (Index pair = 0; pair < plan.pairs(); ++pair) {
      const double frequency = plan.axis_frequency(axis, pair, plan.head_sets() - 1);
      largest_angle = std::fmax(largest_angle, frequency * (1 + std::fabs(coordinates[axis])));
    }
  }
  return 2e-6 + 3 * 0x1p-24 * largest_angle;
}

void expect_as_probed(const ModelRope& model, const Json& probe) {
  const auto plan = model.plan(probe["type"].get<std::string>());
  ASSERT_TRUE(plan) << plan.error().message();
  const auto prompt = model.prompt_positions(segments_of(probe["segments"]));
  ASSERT_TRUE(prompt) << prompt.error().message();
  ASSERT_EQ(prompt->tokens(), probe["tokens"]);
  ASSERT_EQ(prompt->axes, plan->axes());
  for (const Json& sum : probe["sums"]) {
    const double* const at = prompt->coordinates.data() + sum[0].get<Index>() * prompt->axes;
    EXPECT_NEAR(weighted_sum(*plan, at, probe), sum[1].get<double>(), tolerance(*plan, at))
        << "token " << sum[0] << " of " << probe["segments"] << probe["type"];
  }
}

TEST(Diffusers, QueriesTurnAsInItsAttention) {
  for (const auto& file : case_files("diffusers")) {
    const Json recording = read_json(file);
    for (const Json& recorded : recording["cases"]) {
      SCOPED_TRACE(recorded["config"].dump());
      const auto model = read_hf_config(recorded["config"].dump());
      ASSERT_TRUE(model) << model.error().message();
      EXPECT_EQ(model->layers().size(), recorded["layers"]);
      if (recorded["probes"].empty()) {
        EXPECT_EQ(model->plan().error().code(), Code::no_rope);
      }
      for (const Json& probe : recorded["probes"]) expect_as_probed(*model, probe);
    }
  }
}

TEST(Diffusers, EveryClassIsRecorded) {
  const Json recording = own_case("diffusers/cases.json");
  std::set<std::string> recorded;
  for (const Json& one : recording["cases"])
    recorded.insert(one["config"]["_class_name"].get<std::string>());
  std::set<std::string> known;
  for (const auto& type : detail::diffusers::classes) known.emplace(type.name);
  for (const auto& name : detail::diffusers::classes_without_rope) known.emplace(name);
  EXPECT_EQ(known, recorded);
}

Result<ModelRope> read_class(const char* name, Json keys = Json::object()) {
  keys["_class_name"] = name;
  return read_hf_config(keys.dump());
}

TEST(Diffusers, RefusalsNameTheCause) {
  const auto refuses = [](const char* name, const char* keys, const char* cause) {
    return refused(read_class(name, Json::parse(keys)), Code::bad_model, cause);
  };
  const char* const flux = "FluxTransformer2DModel";
  const char* const ltx2 = "LTX2VideoTransformer3DModel";
  EXPECT_TRUE(refuses("MochiTransformer3DModel", "{}", "\"MochiTransformer3DModel\" is not"));
  EXPECT_TRUE(refuses("FluxPipeline", "{}", "transformer folder"));
  EXPECT_TRUE(refuses(flux, R"({"rope_theta": 500})", "rope_theta is not understood"));
  EXPECT_TRUE(refuses(flux, R"({"attention_head_dim": 64})", "axes_dims_rope must have 3"));
  EXPECT_TRUE(refuses(flux, R"({"axes_dims_rope": [64, 64]})", "axes_dims_rope must have 3"));
  EXPECT_TRUE(refuses(flux, R"({"axes_dims_rope": [15, 57, 56]})", "must be even"));
  EXPECT_TRUE(refuses(flux, R"({"axes_dims_rope": null})", "axes_dims_rope is null"));
  EXPECT_TRUE(refuses(flux, R"({"num_layers": 1e9})", "num_layers must be"));
  EXPECT_TRUE(refuses("ZImageTransformer2DModel", R"({"n_heads": 7})", "multiple of n_heads"));
  EXPECT_TRUE(refuses("CosmosTransformer3DModel", R"({"rope_scale": [1]})", "have 3 entries"));
  EXPECT_TRUE(refuses(ltx2, R"({"rope_type": "half"})", "rope_type must be"));
  EXPECT_TRUE(refuses(ltx2, R"({"attention_head_dim": 7})", "no valid plan"));
  EXPECT_TRUE(refuses(ltx2, R"({"num_attention_heads": 60000})", "num_attention_heads must"));
}

TEST(Diffusers, CogVideoXHasNoRopeUnlessItSaysSo) {
  const auto model = read_class("CogVideoXTransformer3DModel");
  EXPECT_EQ(model->plan().error().code(), Code::no_rope);
  EXPECT_EQ(model->layer_plan(0).error().code(), Code::no_rope);
}

TEST(Diffusers, TakeLikeAndAPairing) {
  const Like flux{"FluxTransformer2DModel"};
  const auto control =
      read_hf_config(R"({"_class_name": "FluxControlNetModel"})", flux, Pairing::half);
  EXPECT_EQ(*control->plan(), *make_plan({128, 10000, Pairing::half}, Axial{3, {16, 56, 56}}));
  const auto known = read_hf_config(R"({"_class_name": "Flux2Transformer2DModel"})", flux);
  EXPECT_EQ(known->plan()->axes(), 4);
  const auto text = read_hf_config(R"({"_class_name": "Encoder", "model_type": "llama"})");
  EXPECT_EQ(text->plan()->axes(), 1);
}

TEST(Diffusers, RefuseSegmentsThatTheModelCannotTake) {
  const auto refuses = [](const char* name, const std::vector<Segment>& parts, const char* cause) {
    return refused(read_class(name)->prompt_positions(parts), Code::bad_positions, cause);
  };
  const Segment video = Segment::video(2, 3, 4);
  EXPECT_TRUE(refuses("FluxTransformer2DModel", {video}, "takes images"));
  EXPECT_TRUE(refuses("WanTransformer3DModel", {video, video}, "segment 1 is one grid more"));
  EXPECT_TRUE(refuses("WanTransformer3DModel", {Segment::audio(3)}, "is audio"));
  EXPECT_TRUE(refuses("LTXVideoTransformer3DModel", {video}, "needs seconds_per_frame"));
}

}  // namespace fastrope::test::diffusers_test
