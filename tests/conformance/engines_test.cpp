// Outputs of ggml and ONNX Runtime: data/ggml/FORMAT.md and data/onnx/FORMAT.md.

#include <gtest/gtest.h>

#include <map>

#include <fastrope/fastrope.hpp>

#include "support/cases.hpp"
#include "support/every_isa.hpp"
#include "support/ggml_tensor.hpp"
#include "support/values.hpp"

namespace fastrope::test::engines_conformance {

using Floats = std::vector<float>;

void expect_output(const Floats& input, const Floats& actual, const Json& expected,
                   double tolerance, const Spec& spec) {
  EXPECT_TRUE(close_to(actual, expected, tolerance));
  for (std::size_t i = 0; i < input.size(); ++i) {
    const Index channel = static_cast<Index>(i) % spec.head_dim - spec.rotary_offset;
    EXPECT_TRUE((channel >= 0 && channel < spec.rotary_dim) || actual[i] == input[i]) << i;
  }
}

FASTROPE_ON_EVERY_ISA(GgmlCases);

TEST_P(GgmlCases, Pass) {
  const std::map<std::string, int> modes{
      {"NORMAL", 0}, {"NEOX", 2}, {"MROPE", 8}, {"VISION", 24}, {"IMROPE", 40}};
  for (const auto& path : case_files("ggml")) {
    SCOPED_TRACE(path.filename().string());
    const Json file = read_json(path);
    const Json& given = file["args"];
    Floats factors = file["freq_factors"].is_null() ? Floats() : file["freq_factors"].get<Floats>();
    ggml::RopeArgs args{factors.empty() ? nullptr : factors.data(),
                        given["n_dims"],
                        modes.at(given["mode"]),
                        given["n_ctx_orig"],
                        given["freq_base"],
                        given["freq_scale"],
                        given["ext_factor"],
                        given["attn_factor"],
                        given["beta_fast"],
                        given["beta_slow"]};
    if (!given["sections"].is_null()) args.sections = given["sections"];
    args.n_offs = given["n_offs"];
    const Json& shape = file["shape"];
    const Plan plan = on_path(ggml::make_plan(shape[3], args));

    Floats input = file["input"];
    Floats output(input.size());
    std::vector<std::int32_t> positions = file["positions"];
    const GgmlTensor a = ggml_tensor_of(0, input.data(), {shape[3], shape[2], shape[1], shape[0]});
    const GgmlTensor b = ggml_tensor_of(26, positions.data(), {count(positions), 1, 1, 1});
    GgmlTensor dst = ggml_tensor_of(0, output.data(), a.ne);
    const bool back = file["op"].get<std::string>().find("_back") != std::string::npos;
    ASSERT_TRUE(
        succeeds(ggml::rope(plan, &dst, &a, &b, 0, 1, back ? Action::backward : Action::rotate)));
    expect_output(input, output, file["output"], file["atol"], plan.spec());

    Floats in_place = input;
    const GgmlTensor x = ggml_tensor_of(0, in_place.data(), a.ne);
    const GgmlTensor c = ggml_tensor_of(0, factors.data(), {count(factors), 1, 1, 1});
    if (plan.axes() == 1) args.sections = {};
    GgmlTensor node = ggml_rope_node(&x, &b, factors.empty() ? nullptr : &c, args);
    if (back) node.op = GGML_OP_ROPE_BACK;
    ASSERT_TRUE(succeeds(ggml::compute(&node)));
    expect_output(input, in_place, file["output"], file["atol"], plan.spec());
  }
}

TEST(OnnxCases, Pass) {
  using Sizes = std::vector<std::int64_t>;
  for (const auto& path : case_files("onnx")) {
    SCOPED_TRACE(path.filename().string());
    const Json file = read_json(path);
    const Json& given = file["attributes"];
    const onnx::Attributes attributes{given["interleaved"], given["rotary_embedding_dim"],
                                      given["num_heads"]};
    const Floats input = file["input"]["data"];
    const Floats cos_values = file["cos_cache"]["data"];
    const Floats sin_values = file["sin_cache"]["data"];
    const auto view = [&](const auto& values, const char* name) {
      return tensor(values.data(), file[name]["shape"].get<Sizes>());
    };
    const bool has_ids = !file["position_ids"].is_null();
    const Sizes id_values = has_ids ? file["position_ids"]["data"].get<Sizes>() : Sizes();
    const onnx::PositionIds ids = has_ids ? view(id_values, "position_ids") : onnx::PositionIds{};
    const auto x = view(input, "input");
    const auto cos = view(cos_values, "cos_cache");
    const auto sin = view(sin_values, "sin_cache");

    Floats y(input.size());
    ASSERT_TRUE(
        succeeds(file["domain"] == "com.microsoft"
                     ? onnx::microsoft_rotary_embedding(attributes, x, ids, cos, sin, y.data())
                     : onnx::rotary_embedding(attributes, x, cos, sin, ids, y.data())));
    const Index rotary_dim = 2 * cos.sizes[cos.rank - 1];
    const Index flat_head =
        attributes.num_heads > 0 ? x.sizes[2] / attributes.num_heads : rotary_dim;
    expect_output(input, y, file["output"]["data"], file["atol"],
                  {x.rank == 4 ? x.sizes[3] : flat_head, 0, {}, rotary_dim});
  }
}

}  // namespace fastrope::test::engines_conformance
