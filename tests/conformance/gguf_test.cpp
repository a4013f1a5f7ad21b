// What llama.cpp makes of four GGUF files: data/gguf/FORMAT.md.

#include <gtest/gtest.h>

#include <fastrope/gguf.hpp>

#include "support/cases.hpp"
#include "support/gguf_keys.hpp"
#include "support/models.hpp"

#ifdef FASTROPE_HAS_GGML
#include "../../examples/gguf_file.hpp"
#endif

namespace fastrope::test::gguf_conformance {

void expect_plan(const GgufLookup& file, const Json& expected) {
  SCOPED_TRACE(expected["file"].dump() + " at " + expected["n_ctx"].dump());
  const Result<ModelRope> model = read_gguf(file);
  ASSERT_TRUE(model) << model.error().message();
  const Plan plan = *model->plan("", expected["n_ctx"]);
  EXPECT_EQ(plan.spec().head_dim, expected["head_dim"]);
  EXPECT_EQ(plan.spec().rotary_dim, expected["rotary_dim"]);
  EXPECT_EQ(plan.spec().pairing,
            expected["pairing"] == "half" ? Pairing::half : Pairing::interleaved);
  EXPECT_TRUE(close_to(frequencies(plan), expected["inv_freq"], 0, 1e-6));
  EXPECT_TRUE(close_to(Values{plan.magnitude()}, {expected["magnitude"].get<double>()}, 0, 1e-6));
  const Json sections =
      expected["sections"].is_null() ? Json::array({plan.pairs()}) : expected["sections"];
  std::string digits;
  for (std::size_t axis = 0; axis < sections.size(); ++axis)
    digits.append(sections[axis].get<std::size_t>(), static_cast<char>('0' + axis));
  EXPECT_EQ(axis_digits(plan), digits);
}

TEST(GgufFiles, GiveTheirPlansFromKeysInMemory) {
  const Json contents = own_case("gguf/contents.json");
  const Json expected = own_case("gguf/expected.json");
  for (const Json& entry : expected["cases"]) {
    const Json& file = contents[entry["file"].get<std::string>()];
    expect_plan(GgufKeys(file["keys"], file["tensors"]), entry);
  }
}

TEST(GgufFiles, GiveTheirPlansThroughGgmlsReader) {
#ifdef FASTROPE_HAS_GGML
  const auto folder = cases_folder() / "gguf";
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << "There is no " << folder;
  const Json expected = read_json(folder / "expected.json");
  for (const Json& entry : expected["cases"])
    expect_plan(GgufFile(folder / entry["file"].get<std::string>()), entry);
#else
  GTEST_SKIP() << "ggml is not installed.";
#endif
}

}  // namespace fastrope::test::gguf_conformance
