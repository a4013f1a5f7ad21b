#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>

#include <fastrope/fastrope.hpp>

#include "support/ggml_tensor.hpp"
#include "support/values.hpp"

namespace fastrope::test::compat_test {

/// vLLM's cache for the worked spec, from libm.
std::vector<float> cos_sin_cache() {
  Values values;
  for (int p = 0; p < 8; ++p)
    values.insert(values.end(), {std::cos(p), std::cos(p * 0.01), std::sin(p), std::sin(p * 0.01)});
  return elements<float>(values);
}

TEST(Vllm, RotatesSlicesOfAFusedBufferInPlace) {
  using worked::x;
  const std::vector<float> cache = cos_sin_cache();
  const std::int64_t positions[] = {1, 5};
  const Values row = joined({x, times(2, x), times(3, x), {9}});
  std::vector<float> qkv = elements<float>(joined({row, row}));
  ASSERT_TRUE(succeeds(vllm::rotary_embedding(
      tensor(positions, {2}), tensor(qkv.data(), {2, 8}, {13, 1}),
      tensor(qkv.data() + 8, {2, 1, 4}, {13, 4, 1}), 4, tensor(cache.data(), {8, 4}), true)));
  const auto after = [](const Values& r) { return joined({r, times(2, r), times(3, r), {9}}); };
  EXPECT_TRUE(
      close_to(qkv, joined({after(worked::at_1), after(worked::at_5)}), 3 * worked::tolerance));
}

TEST(Vllm, TakesBatchesPartialRotationAndNoKey) {
  const std::vector<float> cache = cos_sin_cache();
  const std::int64_t positions[] = {0, 1};
  std::vector<float> query{1, 2, 3, 4, 5, 6, 1, 2, 3, 4, 5, 6};
  ASSERT_TRUE(
      succeeds(vllm::rotary_embedding(tensor(positions, {2, 1}), tensor(query.data(), {2, 1, 6}),
                                      {}, 6, tensor(cache.data(), {8, 4}), false)));
  EXPECT_TRUE(close_to(query, {1, 2, 3, 4, 5, 6, -1.1426397, 1.9220756, 2.9598507, 4.0297995, 5, 6},
                       worked::tolerance));
}

TEST(Vllm, RefusesMismatchedTensors) {
  const std::vector<float> cache = cos_sin_cache();
  const std::int64_t positions[] = {1, 8};
  std::vector<float> data(16, 1);
  const auto call = [&](Index tokens, const Tensor<float>& query, Index head_size) {
    return vllm::rotary_embedding(tensor(positions, {tokens}), query, {}, head_size,
                                  tensor(cache.data(), {8, 4}), true);
  };
  EXPECT_TRUE(refused(call(2, tensor(data.data(), {2, 4}), 4), Code::bad_positions, "not a row"));
  EXPECT_TRUE(
      refused(call(1, tensor(data.data(), {2, 4}), 4), Code::bad_view, "sizes of positions"));
  EXPECT_TRUE(refused(call(1, tensor(data.data(), {1, 1, 1, 1, 4}), 4), Code::bad_view,
                      "sizes of positions"));
  EXPECT_TRUE(refused(call(1, tensor(data.data(), {1, 6}), 4), Code::bad_view, "head_size"));
  EXPECT_TRUE(
      refused(call(1, tensor(data.data(), {1, 4}, {8, 2}), 4), Code::bad_view, "contiguous"));
  EXPECT_TRUE(refused(call(1, tensor(data.data(), {1, 4}), 2), Code::bad_spec, "past the end"));
  EXPECT_EQ(data, std::vector<float>(16, 1));
}

TEST(Onnx, RefusesMismatchedTensors) {
  std::vector<float> data(16, 1);
  const std::vector<float> table(8, 0.5F);
  const std::int64_t ids[] = {1, 4};
  const auto cache = tensor(table.data(), {4, 2});
  const auto x = tensor(data.data(), {1, 2, 8});
  const auto call = [&](const onnx::Attributes& attributes, const onnx::PositionIds& position_ids) {
    return onnx::rotary_embedding(attributes, x, cache, cache, position_ids, data.data());
  };
  EXPECT_TRUE(refused(call({0, 0, 2}, tensor(ids, {1, 2})), Code::bad_positions, "not a row"));
  EXPECT_TRUE(refused(call({0, 0, 0}, tensor(ids, {1, 2})), Code::bad_view, "num_heads"));
  EXPECT_TRUE(refused(call({0, 0, 1}, tensor(ids, {1, 2})), Code::bad_table, "fewer pairs"));
  EXPECT_TRUE(refused(call({2, 0, 2}, tensor(ids, {1, 2})), Code::bad_spec, "interleaved"));
  EXPECT_TRUE(
      refused(call({0, 0, 2}, tensor(ids, {2, 1})), Code::bad_positions, "[batch, tokens]"));
  EXPECT_TRUE(refused(call({0, 0, 2}, {}), Code::bad_table, "without position_ids"));
  EXPECT_TRUE(refused(
      onnx::microsoft_rotary_embedding({0, 4, 0}, x, tensor(ids, {1}), cache, cache, data.data()),
      Code::bad_view, "needs num_heads"));
  EXPECT_TRUE(refused(onnx::microsoft_rotary_embedding({}, x, {}, cache, cache, data.data()),
                      Code::bad_positions, "one element"));
  EXPECT_TRUE(refused(onnx::microsoft_rotary_embedding({}, x, tensor(ids, {1}), cache,
                                                       tensor(table.data(), {2, 4}), data.data()),
                      Code::bad_table, "one shape"));
  EXPECT_EQ(data, std::vector<float>(16, 1));
}

TEST(Ggml, RefusesBadArguments) {
  const std::pair<ggml::RopeArgs, const char*> cases[] = {
      {{nullptr, 8}, "mode"},
      {{nullptr, 8, ggml::vision}, "half the head"},
      {{nullptr, 8, ggml::mrope}, "sections"},
      {{nullptr, 8, ggml::neox, 0, 1e4, 0}, "freq_scale"},
      {{nullptr, 8, ggml::neox, 0, 1e4, 0.5, 1}, "n_ctx_orig"},
  };
  for (const auto& [args, cause] : cases)
    EXPECT_TRUE(refused(ggml::make_plan(8, args), Code::bad_scaling, cause)) << cause;
  EXPECT_TRUE(
      refused(ggml::make_plan(8, {nullptr, 10, ggml::neox}), Code::bad_spec, "past the end"));
}

TEST(Ggml, RefusesBadTensors) {
  const Plan plan = *ggml::make_plan(4, {nullptr, 4, ggml::neox});
  std::vector<float> data(16, 1);
  std::int32_t positions[] = {1, 2};
  const GgmlTensor a = ggml_tensor_of(0, data.data(), {4, 1, 2, 1});
  const GgmlTensor b = ggml_tensor_of(26, positions, {2, 1, 1, 1});
  const auto call = [&](GgmlTensor dst, const GgmlTensor& pos) {
    return ggml::rope(plan, &dst, &a, &pos);
  };
  GgmlTensor transposed = a;
  transposed.nb[0] = 8;
  EXPECT_TRUE(refused(call(transposed, b), Code::bad_view, "contiguous"));
  EXPECT_TRUE(
      refused(call(ggml_tensor_of(2, data.data(), a.ne), b), Code::bad_view, "must both be"));
  EXPECT_TRUE(refused(call(a, ggml_tensor_of(26, positions, {1, 1, 1, 1})), Code::bad_positions,
                      "one per token"));
  EXPECT_TRUE(refused(call(a, ggml_tensor_of(0, positions, b.ne)), Code::bad_positions, "int32"));
  EXPECT_EQ(data, std::vector<float>(16, 1));
}

}  // namespace fastrope::test::compat_test
