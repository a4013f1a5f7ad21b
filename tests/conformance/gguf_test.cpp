// Whole GGUF files, and the keys of files that readers have got wrong: data/gguf/FORMAT.md.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>
#include <string>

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

void expect_layer(const ModelRope& model, const Json& expected) {
  const Index index = expected["layer"];
  SCOPED_TRACE(index);
  const Result<Plan> plan = model.layer_plan(index, 1);
  if (expected["rotates"] == false) {
    EXPECT_TRUE(refused(plan, Code::no_rope, "no RoPE"));
    return;
  }
  ASSERT_TRUE(plan) << plan.error().message();
  EXPECT_EQ(plan->spec().rotary_dim, expected["rotary_dim"]);
  EXPECT_EQ(plan->spec().pairing == Pairing::half, expected["pairing"] == "half");
  EXPECT_TRUE(close_to(frequencies(*plan), expected["frequencies"], 0, 2e-6));
  const Layer& layer = model.layers()[static_cast<std::size_t>(index)];
  const LayerRope settings = *model.settings(layer.type);
  EXPECT_EQ(settings.axis_of_pair, expected.value("axis_of_pair", std::vector<Index>()));
  EXPECT_TRUE(
      close_to(Values{plan->magnitude(), settings.softmax_multiplier, layer.query_scale.at(100000)},
               {expected["magnitude"].get<double>(), expected.value("softmax_multiplier", 1.0),
                expected.value("query_scale_at_100000", 1.0)},
               0, 2e-6));
}

TEST(GgufReports, AreReadRight) {
  for (const Json& report : own_case("gguf/reports.json")) {
    SCOPED_TRACE(report["name"].get<std::string>());
    const Result<ModelRope> model = read_gguf(GgufKeys(report["keys"]));
    if (report.contains("must_refuse")) {
      EXPECT_FALSE(model);
      continue;
    }
    ASSERT_TRUE(model) << model.error().message();
    for (const Json& layer : report["layers"]) expect_layer(*model, layer);
  }
}

#ifdef FASTROPE_HAS_GGML

/// One of two shards of a Llama with heads of 4, which holds the tensor {2, 4} under `name`.
void write_shard(const std::string& path, std::uint16_t number, const char* name) {
  gguf_context* const file = gguf_init_empty();
  if (number == 0) {
    gguf_set_val_str(file, "general.architecture", "llama");
    gguf_set_val_u32(file, "llama.attention.key_length", 4);
  }
  gguf_set_val_u16(file, "split.no", number);
  gguf_set_val_u16(file, "split.count", 2);
  gguf_set_val_i32(file, "split.tensors.count", 2);
  ggml_context* const context = ggml_init({4096, nullptr, false});
  ggml_tensor* const tensor = ggml_set_name(ggml_new_tensor_1d(context, GGML_TYPE_F32, 2), name);
  std::copy_n(std::array{2.0F, 4.0F}.data(), 2, static_cast<float*>(tensor->data));
  gguf_add_tensor(file, tensor);
  EXPECT_TRUE(gguf_write_to_file(file, path.c_str(), /*only_meta=*/false));
  ggml_free(context);
  gguf_free(file);
}

TEST(GgufFiles, AreReadWithAllTheirShards) {
  const std::string stem = testing::TempDir() + "llama" + std::to_string(std::random_device()());
  const std::string first = stem + "-00001-of-00002.gguf";
  const std::string second = stem + "-00002-of-00002.gguf";
  write_shard(first, 0, "output_norm.weight");
  write_shard(second, 1, "rope_freqs.weight");
  for (const std::string& path : {first, second}) {
    EXPECT_TRUE(same_plan(read_gguf(GgufFile(path))->plan(),
                          make_plan({4, 1e4, Pairing::interleaved}, Explicit{{0.5, 0.0025}})));
  }

  using testing::HasSubstr;
  using testing::ThrowsMessage;
  std::filesystem::remove(second);
  EXPECT_THAT([&] { return GgufFile(first); },
              ThrowsMessage<std::runtime_error>(HasSubstr(second)));
  std::filesystem::rename(first, stem);
  EXPECT_THAT([&] { return GgufFile(stem); },
              ThrowsMessage<std::runtime_error>(HasSubstr("-00001-of-00002.gguf")));
  std::filesystem::remove(stem);
}

#endif

}  // namespace fastrope::test::gguf_conformance
