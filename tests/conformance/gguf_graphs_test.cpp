// What llama.cpp's own graphs do, layer by layer: data/gguf_graphs/FORMAT.md.

#include <gtest/gtest.h>

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <fastrope/gguf.hpp>

#include "support/cases.hpp"
#include "support/gguf_keys.hpp"
#include "support/model_cases.hpp"
#include "support/models.hpp"

namespace fastrope::test::gguf_graphs {

/// @param record  Has `layers` and `ropes`.
testing::AssertionResult rotates_as(const Result<ModelRope>& model, const Json& record,
                                    Index seq_len) {
  if (!model) return testing::AssertionFailure() << model.error().message();
  if (model->layers().size() < record["layers"].size())
    return testing::AssertionFailure() << "only " << model->layers().size() << " layers";
  std::set<std::pair<std::string, std::size_t>> compared;
  for (std::size_t i = 0; i < record["layers"].size(); ++i) {
    const Layer& layer = model->layers()[i];
    const Json& index = record["layers"][i];
    if (layer.rotates == index.is_null())
      return testing::AssertionFailure() << "layer " << i << " rotates: " << layer.rotates;
    if (!layer.rotates || !compared.emplace(layer.type, index.get<std::size_t>()).second) continue;
    const Json& rope = record["ropes"][index.get<std::size_t>()];
    auto result = same_plan(model->layer_plan(static_cast<Index>(i), seq_len), recorded_plan(rope));
    if (!result) return result << " in layer " << i;
    result = close_to(Values{model->settings(layer.type)->softmax_multiplier},
                      {rope["softmax_multiplier"].get<double>()}, 0, 2e-6);
    if (!result) return result << ", as the softmax multiplier of layer " << i;
  }
  return testing::AssertionSuccess();
}

template <class Visit>
void for_each_case(const Visit& visit) {
  const auto files = case_files("gguf_graphs");
  if (files.empty()) GTEST_SKIP() << "There is no gguf_graphs in " << cases_folder();
  for (const auto& path : files) {
    for (const Json& entry : read_json(path)) {
      SCOPED_TRACE(entry["name"].get<std::string>());
      visit(entry, read_gguf(GgufKeys(entry["keys"], entry["tensors"])));
    }
  }
}

TEST(GgufGraphs, RotateAsInLlamaCpp) {
  for_each_case([](const Json& entry, const Result<ModelRope>& model) {
    if (entry.contains("quirk")) return;
    EXPECT_TRUE(rotates_as(model, entry, entry["n_ctx"]));
  });
}

TEST(GgufGraphs, FollowTheModelWhereLlamaCppDoesNot) {
  for_each_case([](const Json& entry, const Result<ModelRope>& model) {
    if (!entry.contains("quirk")) return;
    EXPECT_FALSE(rotates_as(model, entry, entry["n_ctx"])) << entry["quirk"];
    if (!entry.contains("model")) return;
    EXPECT_TRUE(rotates_as(model, entry["model"], entry["n_ctx"]));
  });
}

TEST(GgufGraphs, AreListedInTheDocsApartFromThoseNotRecorded) {
  const std::filesystem::path data = FASTROPE_TEST_DATA;
  std::ifstream page(data / "../../docs/gguf.md");
  const std::string text(std::istreambuf_iterator<char>(page), {});
  const std::size_t compared = text.find("### Compared");
  const std::size_t others = text.find("### Not compared");
  ASSERT_LT(compared, others);
  for (const detail::gguf::Architecture& architecture : detail::gguf::architectures) {
    const std::string name(architecture.name);
    const std::string list = std::filesystem::exists(data / "gguf_graphs" / (name + ".json"))
                                 ? text.substr(compared, others - compared)
                                 : text.substr(others);
    const auto has = [&](char end) { return list.find(' ' + name + end) != std::string::npos; };
    EXPECT_TRUE(has(',') || has('.')) << name;
  }
}

}  // namespace fastrope::test::gguf_graphs
