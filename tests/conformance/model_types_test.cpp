// Each model type's defaults, as measured on transformers: the `fields` of data/model_types.json.

#include <gtest/gtest.h>

#include <set>

#include <fastrope/hf_config.hpp>

#include "support/cases.hpp"
#include "support/models.hpp"

namespace fastrope::test::model_types_conformance {

bool is_supported_type(const std::string& name, const Json& measured) {
  const std::set<std::string> need_own_rules{"deepseek_v4", "step3p5", "moonshine", "cohere2_moe",
                                             "muse_glimmer_text"};
  return !measured.contains("apply_function_only") && need_own_rules.count(name) == 0;
}

Result<ModelRope> read_default(const std::string& name, const Json& measured,
                               const Json& more = Json::object()) {
  Json config = measured.value("probed_with", Json::object());
  config["model_type"] = name;
  config.emplace("num_hidden_layers", 8);
  if (name == "zamba2") config["attention_head_dim"] = measured["head_dim"];
  config.update(more);
  return read_hf_config(config.dump());
}

Scaling scaling_of(const Json& block) {
  const std::string kind = block.value("rope_type", "default");
  if (kind == "proportional") return Proportional{block["partial_rotary_factor"]};
  if (kind == "default") return Unscaled{};
  const Index trained = block["original_max_position_embeddings"];
  if (kind == "llama3")
    return Llama3{block["factor"], trained, block["low_freq_factor"], block["high_freq_factor"]};
  return Yarn{block["factor"],
              trained,
              block["beta_fast"],
              block["beta_slow"],
              block.value("truncate", true),
              {},
              block.value("mscale", 0.0),
              block.value("mscale_all_dim", 0.0)};
}

Result<Plan> measured_plan(const Json& measured, const std::string& layer_type) {
  const bool per_type = measured["default_theta"].is_object();
  Spec spec{measured["head_dim"],
            per_type ? measured["default_theta"][layer_type] : measured["default_theta"],
            measured["pairing"] == "half" ? Pairing::half : Pairing::interleaved,
            measured["rotary_dim"], measured["rotary_offset"]};
  Json block = measured.value("default_rope_parameters", Json::object());
  if (per_type) block = block.value(layer_type, Json::object());
  if (measured.contains("head_and_rotary_dim_by_layer_type")) {
    spec.head_dim = measured["head_and_rotary_dim_by_layer_type"][layer_type][0];
    spec.rotary_dim = measured["head_and_rotary_dim_by_layer_type"][layer_type][1];
  }
  std::vector<Index> axes;
  for (const char digit : measured.value("axis_of_pair", "")) axes.push_back(digit - '0');
  if (!axes.empty()) return make_plan(spec, OnAxes{3, axes, scaling_of(block)});
  if (measured.contains("negated_sine"))
    return make_plan(spec, Explicit{times(-1, frequencies(*make_plan(spec)))});
  return make_plan(spec, scaling_of(block));
}

void expect_defaults(const std::string& name, const Json& measured) {
  SCOPED_TRACE(name);
  const Result<ModelRope> model = read_default(name, measured);
  ASSERT_TRUE(model) << model.error().message();
  ASSERT_FALSE(model->rotating_types().empty());
  for (const std::string& layer_type : model->rotating_types()) {
    EXPECT_TRUE(same_plan(model->plan(layer_type), measured_plan(measured, layer_type)));
  }
  std::vector<std::size_t> still;
  for (std::size_t i = 0; i < model->layers().size(); ++i) {
    const Layer& layer = model->layers()[i];
    if (!layer.rotates && layer.type == "full_attention") still.push_back(i);
  }
  EXPECT_EQ(still, measured.value("layers_without_rope", std::vector<std::size_t>()));
}

TEST(ModelTypes, HaveTheMeasuredDefaultsOrAreRefusedByName) {
  const Json table = own_case("model_types.json");
  for (const auto& [name, measured] : table["model_types"].items()) {
    if (is_supported_type(name, measured)) {
      expect_defaults(name, measured);
    } else {
      EXPECT_TRUE(
          refused(read_hf_config(Json{{"model_type", name}}.dump()), Code::bad_model, name));
    }
  }
}

TEST(ModelTypes, OfMultimodalModelsStandForTheirTextModels) {
  const Json table = own_case("model_types.json");
  for (const auto& [wrapper, text_model] : table["default_text_model_type"].items()) {
    const Json& measured = table["model_types"][text_model.get<std::string>()];
    if (is_supported_type(text_model, measured)) expect_defaults(wrapper, measured);
  }
}

TEST(ModelTypes, TakeTheirHeadFromTheWidthUnlessItIsFixed) {
  const Json table = own_case("model_types.json");
  for (const auto& [name, measured] : table["model_types"].items()) {
    const bool sized_otherwise = measured.contains("axis_of_pair") || name == "zamba2" ||
                                 measured.value("probed_with", Json::object()).contains("head_dim");
    if (!is_supported_type(name, measured) || sized_otherwise) continue;
    const Result<ModelRope> model =
        read_default(name, measured, {{"hidden_size", 1600}, {"num_attention_heads", 4}});
    ASSERT_TRUE(model) << name << ": " << model.error().message();
    const bool fixed = measured.contains("default_head_dim") || measured["rotary_offset"] > 0;
    EXPECT_EQ(model->plan(model->rotating_types().back())->spec().head_dim,
              fixed ? measured["head_dim"].get<Index>() : 400)
        << name;
  }
}

}  // namespace fastrope::test::model_types_conformance
