// What transformers does in each layer of each model type (data/transformers/FORMAT.md), and
// configs that readers have got wrong.

#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <set>
#include <string>

#include <fastrope/hf_config.hpp>

#include "support/cases.hpp"
#include "support/model_cases.hpp"
#include "support/models.hpp"

namespace fastrope::test::model_types_conformance {

constexpr Index seq_len = 100;

void expect_layer(const ModelRope& model, const Layer& layer, const Json& kind, const Json& ropes) {
  Values gains;
  for (Index position = 0; position <= 10; ++position)
    gains.push_back(layer.query_scale.at(position));
  EXPECT_TRUE(close_to(gains, kind.value("query_scale", Values(11, 1)), 0, 2e-6));
  ASSERT_EQ(layer.rotates, kind.contains("rope"));
  if (!layer.rotates) return;
  const Json& rope = ropes[kind["rope"].get<std::size_t>()];
  EXPECT_TRUE(same_plan(model.plan(layer.type, seq_len), recorded_plan(rope)));
  EXPECT_TRUE(close_to(Values{model.settings(layer.type)->softmax_multiplier},
                       {rope["softmax_multiplier"].get<double>()}, 0, 2e-6));
  if (!kind.contains("indexer")) return;
  EXPECT_TRUE(same_plan(model.indexer_plan(layer.type, seq_len),
                        recorded_plan(ropes[kind["indexer"].get<std::size_t>()])));
}

void expect_model(const ModelRope& model, const Json& record, const Json& ropes) {
  const std::string letters = record["layers"];
  ASSERT_EQ(model.layers().size(), letters.size());
  std::set<std::string> compared;
  std::set<std::string> indexed_types;
  for (std::size_t i = 0; i < letters.size(); ++i) {
    const Layer& layer = model.layers()[i];
    if (!compared.insert(layer.type + (layer.rotates ? '+' : '-') + letters[i]).second) continue;
    SCOPED_TRACE(i);
    const Json& kind = record["kinds"][static_cast<std::size_t>(letters[i] - 'a')];
    expect_layer(model, layer, kind, ropes);
    if (kind.contains("indexer")) indexed_types.insert(layer.type);
  }
  for (const std::string& type : model.rotating_types()) {
    const LayerRope settings = *model.settings(type);
    EXPECT_EQ(settings.indexer.has_value(), indexed_types.count(type) == 1) << type;
    EXPECT_EQ(settings.context_length, record.value("length", settings.context_length)) << type;
  }
}

TEST(ModelTypes, RotateAsInTransformersInEveryLayer) {
  const std::filesystem::path folder = cases_folder() / "transformers";
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << "There is no " << folder;
  const Json ropes = read_json(folder / "ropes.json");
  for (const Json& record : read_json(folder / "cases.json")) {
    SCOPED_TRACE(record["name"].get<std::string>());
    const Result<ModelRope> model = read_hf_config(record["config"].dump());
    if (model) {
      expect_model(*model, record, ropes);
    } else {
      EXPECT_TRUE(record.contains("may_refuse")) << model.error().message();
    }
  }
}

TEST(ModelTypes, AreEachRecordedAndListedOrListedApart) {
  std::set<std::string> recorded;
  for (const Json& record : own_case("transformers/cases.json")) {
    if (!record.contains("may_refuse")) recorded.insert(record["config"]["model_type"]);
  }
  std::ifstream file(std::filesystem::path(FASTROPE_TEST_DATA) / "../../docs/model_types.md");
  std::string page(std::istreambuf_iterator<char>(file), {});
  std::replace(page.begin(), page.end(), '\n', ' ');
  const std::size_t apart = page.find("## Not compared");
  const auto expect_rows = [&](const auto& table, bool is_compared) {
    for (const auto& row : table) {
      const std::string name(row.name);
      const std::size_t at = std::min(page.find(' ' + name + ',', page.find("**")),
                                      page.find(' ' + name + ". ", page.find("**")));
      EXPECT_EQ(recorded.count(name) == 1, is_compared) << name;
      EXPECT_TRUE(at != std::string::npos && (at < apart) == is_compared) << name;
    }
  };
  expect_rows(detail::hf::model_types, true);
  expect_rows(detail::hf::wrappers, true);
  expect_rows(detail::hf::own_code_types, false);
  expect_rows(detail::hf::own_code_wrappers, false);
}

void expect_reported_layer(const ModelRope& model, const Json& expected) {
  const Index layer = expected["layer"];
  const Result<Plan> plan = layer < 0 ? model.plan() : model.layer_plan(layer);
  ASSERT_TRUE(plan) << plan.error().message();
  Json rope = expected;
  rope.update({{"head_dim", plan->spec().head_dim},
               {"rotary_offset", plan->spec().rotary_offset},
               {"inv_freq", expected["frequencies"]}});
  rope.emplace("pairing", "half");
  rope.emplace("axis_of_pair", nullptr);
  EXPECT_TRUE(same_plan(plan, recorded_plan(rope)));
}

TEST(ConfigReports, AreReadRight) {
  for (const Json& report : own_case("config_reports.json")) {
    SCOPED_TRACE(report["name"].get<std::string>());
    const Result<ModelRope> model = read_hf_config(report["config"].dump());
    if (report.contains("must_refuse")) {
      EXPECT_FALSE(model);
    } else if (!model) {
      EXPECT_TRUE(report.contains("may_refuse")) << model.error().message();
    } else {
      for (const Json& layer : report["layers"]) expect_reported_layer(*model, layer);
    }
  }
}

}  // namespace fastrope::test::model_types_conformance
