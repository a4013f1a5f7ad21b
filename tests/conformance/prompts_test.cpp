#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>

#include <fastrope/hf_config.hpp>

#include "support/assertions.hpp"
#include "support/segments.hpp"

namespace fastrope::test::prompts_test {

/// From runs along each axis to `[tokens][3]`.
Values coordinates_of(const Json& axes) {
  Values coordinates;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto runs = axes[axis].get<Values>();
    std::size_t at = axis;
    for (std::size_t run = 0; run < runs.size(); run += 3) {
      for (int i = 0; i < static_cast<int>(runs[run + 2]); ++i, at += 3) {
        if (axis == 0) coordinates.resize(at + 3);
        coordinates.at(at) = runs[run] + i * runs[run + 1];
      }
    }
  }
  return coordinates;
}

TEST(Prompts, StandWhereTransformersPutsThem) {
  for (const auto& file : case_files("prompts")) {
    const Json recording = read_json(file);
    for (const Json& recorded : recording["cases"]) {
      SCOPED_TRACE(recorded["config"].dump() + recorded["segments"].dump());
      const auto model = read_hf_config(recorded["config"].dump());
      ASSERT_TRUE(model) << model.error().message();
      const auto prompt = model->prompt_positions(segments_of(recorded["segments"]));
      ASSERT_TRUE(prompt) << prompt.error().message();
      // Qwen3-Omni sums fractions in float, and they are recorded to five places.
      const bool whole = recorded["config"]["model_type"] != "qwen3_omni_moe";
      const double tolerance = whole ? 0 : 1e-5 + 5e-7 * prompt->next;
      EXPECT_TRUE(close_to(prompt->coordinates, coordinates_of(recorded["axes"]), tolerance));
      EXPECT_NEAR(prompt->next, recorded["next"].get<double>(), tolerance);
    }
  }
}

Result<PromptPositions> positions_in(const Json& config, const std::vector<Segment>& segments) {
  return read_hf_config(config.dump())->prompt_positions(segments);
}

TEST(Prompts, RefuseSegmentsThatTheModelCannotTake) {
  const auto refuses = [](const char* type, const Segment& part, const std::string& cause) {
    return refused(positions_in({{"model_type", type}}, {Segment::text(1), part}),
                   Code::bad_positions, "segment 1 " + cause);
  };
  EXPECT_TRUE(refuses("qwen2_vl", Segment::text(-1), "has a negative"));
  EXPECT_TRUE(refuses("qwen2_vl", Segment::image(0, 2), "has a size below 1"));
  EXPECT_TRUE(refuses("qwen2_vl", Segment::image(3, 2), "must count patches"));
  EXPECT_TRUE(refuses("qwen2_vl", Segment::text(INT64_MAX), "takes the prompt past"));
  EXPECT_TRUE(refuses("qwen2_vl", Segment::video(INT64_MAX, INT64_MAX, 2), "takes the prompt"));
  EXPECT_TRUE(refuses("qwen2_vl", Segment::video(2, 2, 2, 1, 5), "has a sound track, which"));
  EXPECT_TRUE(refuses("qwen2_5_omni", Segment::video(2, 2, 2, 1, 5), "has a sound track, so"));
  EXPECT_TRUE(refuses("qwen2_5_vl", Segment::video(2, 2, 2), "needs seconds_per_frame"));
  EXPECT_TRUE(refuses("qwen2_5_vl", Segment::video(2, 2, 2, std::nan("")), "must have a seconds"));
  EXPECT_TRUE(refuses("qwen3_vl", Segment::video(2, 2, 2), "has several frames"));
  EXPECT_TRUE(refuses("ernie4_5_vl_moe", Segment::video(3, 2, 2), "must count frames"));
}

TEST(Prompts, NeedAKnownLayout) {
  for (const char* type : {"llama", "qwen2_vl_text", "minicpmv4_7"})
    EXPECT_TRUE(refused(positions_in({{"model_type", type}}, {}), Code::bad_model, type));
  const Json bad{{"model_type", "qwen2_vl"}, {"vision_config", {{"spatial_merge_size", 0}}}};
  EXPECT_TRUE(refused(positions_in(bad, {}), Code::bad_model, "vision_config.spatial_merge_size"));
  EXPECT_TRUE(refused(PromptLayout{{}, 0}.positions({}), Code::bad_positions, "positive"));

  const auto like = read_hf_config(R"({"model_type": "novel"})", Like{"qwen2_vl"});
  EXPECT_EQ(like->prompt_positions({Segment::text(1), Segment::image(2, 4)})->coordinates,
            (Values{0, 0, 0, 1, 1, 1, 1, 1, 2}));
}

}  // namespace fastrope::test::prompts_test
