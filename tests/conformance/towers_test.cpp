// What transformers does to the tokens of each tower and audio model: data/towers/FORMAT.md.

#include <gtest/gtest.h>

#include <cmath>
#include <cstddef>
#include <filesystem>
#include <numeric>
#include <set>
#include <string>

#include <fastrope/hf_config.hpp>

#include "support/cases.hpp"
#include "support/values.hpp"

namespace fastrope::test::towers_conformance {

/// `reordered` puts entries i and i + channels / 2 side by side.
Values pattern(std::size_t channels, double step, double offset, bool reordered) {
  Values values(channels);
  for (std::size_t i = 0; i < channels; ++i) {
    const std::size_t entry = reordered ? i / 2 + i % 2 * channels / 2 : i;
    values[i] = offset + std::fmod(step * static_cast<double>(entry + 1), 1.0) / 2;
  }
  return values;
}

Values coordinates_of(const LayerRope& rope, const Json& rotation) {
  if (!rope.patches) {
    Values positions(rotation["sums"].size());
    std::iota(positions.begin(), positions.end(), 0.0);
    return positions;
  }
  PatchLayout layout = *rope.patches;
  if (layout.block == 0) layout.block = 2;
  const Json& grid = rotation["grid"];
  return *layout.positions(grid[1], grid[2], grid[0]);
}

void expect_rotation(const LayerRope& rope, const Json& rotation) {
  ASSERT_EQ(rope.patches.has_value(), rotation.contains("grid"));
  const Plan plan = *rope.plan(1);
  const Index head_dim = plan.spec().head_dim;
  ASSERT_EQ(head_dim, rotation["head_dim"]);
  const Values coordinates = coordinates_of(rope, rotation);
  const Index tokens = count(coordinates) / plan.axes();
  ASSERT_EQ(tokens, rotation.value("tokens", tokens));

  const auto channels = static_cast<std::size_t>(head_dim);
  const bool reordered = rotation.contains("reordered");
  const Values query = pattern(channels, 0.6180339887, 0.5, reordered);
  const Values key = pattern(channels, 0.4142135624, -0.25, reordered);
  Values sums;
  for (Index token = 0; token < tokens; token += rotation.value("step", 1)) {
    Values head = query;
    const auto position =
        Positions::token_major(coordinates.data() + token * plan.axes(), 1, plan.axes());
    ASSERT_TRUE(rotate(plan, position, token_major(head.data(), 1, 1, head_dim)).ok());
    sums.push_back(std::inner_product(head.begin(), head.end(), key.begin(), 0.0));
  }
  // Half of this is the recording's rounding, and half its float32 angles.
  EXPECT_TRUE(close_to(sums, rotation["sums"].get<Values>(), 1e-5));
}

void expect_model(const ModelRope& model, const Json& record, const Json& rotations) {
  const std::string letters = record["layers"];
  ASSERT_EQ(model.layers().size(), letters.size());
  std::set<std::string> compared;
  for (std::size_t i = 0; i < letters.size(); ++i) {
    const Layer& layer = model.layers()[i];
    ASSERT_EQ(layer.rotates, letters[i] != '-') << "layer " << i;
    if (!layer.rotates || !compared.insert(layer.type + letters[i]).second) continue;
    const std::size_t index = record["rotations"][static_cast<std::size_t>(letters[i] - 'a')];
    const LayerRope settings = *model.settings(layer.type);
    expect_rotation(settings, rotations[index]);
    EXPECT_EQ(settings.context_length, record.value("length", settings.context_length));
  }
}

TEST(Towers, RotateEachTokenAsInTransformers) {
  const std::filesystem::path folder = cases_folder() / "towers";
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << "There is no " << folder;
  const Json rotations = read_json(folder / "rotations.json");
  for (const Json& record : read_json(folder / "cases.json")) {
    SCOPED_TRACE(record["name"].get<std::string>());
    Result<ModelRope> model = read_hf_config(record["config"].dump());
    if (model && record.contains("tower")) model = model->tower(record["tower"].get<std::string>());
    if (model) {
      expect_model(*model, record, rotations);
    } else {
      EXPECT_TRUE(record.contains("may_refuse")) << model.error().message();
    }
  }
}

TEST(Towers, AreEachRecorded) {
  std::set<std::string> names;
  for (const Json& record : own_case("towers/cases.json")) names.insert(record["name"]);
  const auto expect_case = [&](std::string_view type, std::string_view change) {
    EXPECT_EQ(names.count(std::string(type) + '/' + std::string(change)), 1U)
        << type << '/' << change;
  };
  for (const char* change : {"default", "other sizes"}) {
    for (const auto& row : detail::hf::tower_types) expect_case(row.name, change);
    for (const auto& row : detail::hf::tower_wrappers) expect_case(row.name, change);
  }
  for (const auto& row : detail::hf::held_towers) {
    if (detail::hf::find_named(detail::hf::own_code_types, row.type) == nullptr)
      expect_case(row.holder, row.name);
  }
}

}  // namespace fastrope::test::towers_conformance
