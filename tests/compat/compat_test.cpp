#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <utility>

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

TEST(Vllm, TakesAnOffsetAndAnInverse) {
  const std::vector<float> cache = cos_sin_cache();
  const std::int64_t position = 5;
  std::vector<float> query = elements<float>(joined({{8, 9}, worked::x}));
  const auto call = [&](Index offset, bool inverse) {
    return vllm::rotary_embedding(tensor(&position, {1}), tensor(query.data(), {1, 6}), {}, 6,
                                  tensor(cache.data(), {8, 4}), true, offset, inverse);
  };
  ASSERT_TRUE(succeeds(call(2, false)));
  EXPECT_TRUE(close_to(query, joined({{8, 9}, worked::at_5}), worked::tolerance));
  ASSERT_TRUE(succeeds(call(2, true)));
  EXPECT_TRUE(close_to(query, joined({{8, 9}, worked::x}), worked::tolerance));
  EXPECT_TRUE(refused(call(3, false), Code::bad_spec, "past the end"));
}

TEST(Vllm, MRopeTakesEachPairFromItsAxis) {
  constexpr Index pairs = 8;
  constexpr Index stride = 301;
  const std::vector<float> cache = random_elements(50 * 2 * pairs, 1);
  std::vector<std::int64_t> positions;
  for (Index i = 0; i < 3 * stride; ++i) positions.push_back(i * i % 47);
  const Index axes[2][pairs] = {{0, 0, 1, 1, 1, 1, 2, 2}, {0, 1, 2, 0, 1, 2, 0, 1}};
  for (const bool interleaved : {false, true}) {
    for (const Index tokens : {2, 300}) {
      // Each token has two heads of Q and one of K, each with two channels that do not rotate.
      std::vector<float> qk = random_elements(tokens * 54, 2);
      Values expected = doubles(qk);
      for (Index i = 0; i < tokens * 3 * pairs; ++i) {
        const Index pair = i % pairs;
        const Index row =
            element_at(positions, axes[interleaved ? 1 : 0][pair] * stride + i / pairs / 3);
        const double cos = element_at(cache, row * 2 * pairs + pair);
        const double sin = element_at(cache, row * 2 * pairs + pairs + pair);
        double& u = element_at(expected, i / pairs * 18 + pair);
        double& v = element_at(expected, i / pairs * 18 + pairs + pair);
        u = u * cos - std::exchange(v, u * sin + v * cos) * sin;
      }
      for (Index part = 0; part < 3; ++part) {
        ASSERT_TRUE(succeeds(vllm::mrotary_embedding(
            tensor(positions.data(), {3, tokens}, {stride, 1}),
            tensor(qk.data(), {tokens, 36}, {54, 1}), tensor(qk.data() + 36, {tokens, 18}, {54, 1}),
            18, tensor(cache.data(), {50, 2 * pairs}), true, {2, 4, 2}, interleaved, {part, 3})));
      }
      EXPECT_TRUE(close_to(qk, expected, 5e-7));
    }
  }
}

TEST(Vllm, MRopeTakesTextAndChecksEverythingFirst) {
  const std::vector<float> cache = cos_sin_cache();
  const std::int64_t positions[] = {1, 1, 1, 1, 1, 8};
  std::vector<float> query{1, 2, 3, 4, 1, 2, 3, 4};
  const auto call = [&](const Tensor<const std::int64_t>& at, const std::vector<int>& sections) {
    return vllm::mrotary_embedding(at, tensor(query.data(), {2, 4}), {}, 4,
                                   tensor(cache.data(), {8, 4}), true, sections, false);
  };
  EXPECT_TRUE(
      refused(call(tensor(positions, {3, 2}), {1, 1, 0}), Code::bad_positions, "not a row"));
  EXPECT_TRUE(
      refused(call(tensor(positions, {2, 2}), {1, 1, 0}), Code::bad_positions, "[3, tokens]"));
  for (const std::vector<int>& sections : {std::vector{1, 1, 1}, {1, 1}, {3, -1, 0}})
    EXPECT_TRUE(
        refused(call(tensor(positions, {3, 2}), sections), Code::bad_scaling, "mrope_section"));
  ASSERT_TRUE(succeeds(call(tensor(positions, {2}), {1, 1, 0})));
  EXPECT_TRUE(close_to(query, joined({worked::at_1, worked::at_1}), worked::tolerance));
}

TEST(Vllm, CachesAPaddedBatchWithFewerSlotsThanTokens) {
  using worked::x;
  const std::vector<float> table = cos_sin_cache();
  const std::int64_t positions[] = {1, 5, 99};
  const std::int64_t slots[] = {1, -1, 0, 0};
  const Values row = joined({x, x, x});
  std::vector<float> qkv = elements<float>(joined({row, row, row}));
  const auto call = [&](auto* cache, Index slot_count) {
    const auto part = [&](Index i) { return tensor(qkv.data() + 4 * i, {3, 4}, {12, 1}); };
    return vllm::rotate_and_cache(tensor(positions, {3}), part(0), part(1), part(2), 4,
                                  tensor(table.data(), {8, 4}), true, tensor(cache, {1, 2, 1, 4}),
                                  tensor(cache + 8, {1, 2, 1, 4}), tensor(slots, {slot_count}), 2,
                                  4);
  };
  std::vector<float> floats(16);
  EXPECT_TRUE(refused(call(floats.data(), 4), Code::bad_slots, "at most one slot"));
  ASSERT_TRUE(succeeds(call(floats.data(), 2)));
  EXPECT_TRUE(
      close_to(qkv, joined({worked::at_1, x, x, worked::at_5, x, x, row}), worked::tolerance));
  EXPECT_TRUE(close_to(floats, joined({Values(4), worked::at_1, Values(4), x}), worked::tolerance));

  // In E4M3, K / 2 is -1, 1, 1.25 and 2, and V / 4 is 0.25, 0.5, 0.75 and 1.
  std::vector<std::uint8_t> bytes(16);
  ASSERT_TRUE(succeeds(call(as_fp8(bytes.data()), 2)));
  EXPECT_EQ(bytes, (std::vector<std::uint8_t>{0, 0, 0, 0, 0xB8, 0x38, 0x3A, 0x40, 0, 0, 0, 0, 0x28,
                                              0x30, 0x34, 0x38}));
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
  EXPECT_TRUE(refused(call({0, 2, 2}, tensor(ids, {1, 2})), Code::bad_table, "wider"));
  EXPECT_TRUE(refused(call({0, 0, 4}, tensor(ids, {1, 2})), Code::bad_table, "wider"));
  EXPECT_TRUE(refused(
      onnx::microsoft_rotary_embedding({0, 2, 2}, x, tensor(ids, {1}), cache, cache, data.data()),
      Code::bad_table, "wider"));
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
      {{nullptr, 8, ggml::neox, 0, 1e4, 0.5, 1, 1, 0, 0}, "n_ctx_orig"},
      {{nullptr, 8, ggml::neox, 0, -2}, "freq_base"},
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

/// The worked head at position 1, in place.
struct GgmlNode : testing::Test {
  std::vector<float> data{1, 2, 3, 4};
  std::int32_t position = 1;
  GgmlTensor a = ggml_tensor_of(0, data.data(), {4, 1, 1, 1});
  GgmlTensor b = ggml_tensor_of(26, &position, {1, 1, 1, 1});
  GgmlTensor node = ggml_rope_node(&a, &b, nullptr, {nullptr, 4, ggml::neox});
};

TEST_F(GgmlNode, IsRefusedWithAParameterOrSourceThatIsNotKnown) {
  ASSERT_TRUE(succeeds(ggml::compute(&node)));
  for (const int place : {0, 3, 11, 14, 16, 19}) {
    GgmlTensor newer = node;
    newer.op_params[place] = 2;
    EXPECT_TRUE(refused(ggml::compute(&newer), Code::unsupported, "does not know")) << place;
  }
  node.src[3] = &b;
  EXPECT_TRUE(refused(ggml::compute(&node), Code::unsupported, "does not know"));
  EXPECT_TRUE(close_to(data, worked::at_1, worked::tolerance));
}

TEST_F(GgmlNode, IsCheckedEvenIfOneLikeItHasRun) {
  ASSERT_TRUE(succeeds(ggml::compute(&node)));
  const auto with = [&](const auto& change) {
    GgmlTensor changed = node;
    change(changed);
    return ggml::compute(&changed);
  };
  const GgmlTensor factors = ggml_tensor_of(0, data.data(), {1, 1, 1, 1});
  EXPECT_TRUE(refused(with([](auto& n) { n.op = GGML_OP_MUL; }), Code::unsupported, "neither"));
  EXPECT_TRUE(refused(with([](auto& n) { n.op_params[1] = 6; }), Code::bad_spec, "n_dims"));
  EXPECT_TRUE(refused(with([](auto& n) { n.op_params[2] = 4; }), Code::bad_scaling, "mode"));
  EXPECT_TRUE(refused(with([](auto& n) { n.op_params[5] = 0; }), Code::bad_scaling, "freq_base"));
  EXPECT_TRUE(refused(with([](auto& n) { n.type = 1; }), Code::bad_view, "both be"));
  EXPECT_TRUE(refused(with([](auto& n) { n.data = nullptr; }), Code::bad_view, "null"));
  EXPECT_TRUE(refused(with([&](auto& n) { n.src[1] = &a; }), Code::bad_positions, "int32"));
  EXPECT_TRUE(
      refused(with([&](auto& n) { n.src[2] = &factors; }), Code::bad_scaling, "one per pair"));
  EXPECT_TRUE(refused(ggml::compute(&node, 2, 2), Code::bad_part, "index"));
  EXPECT_TRUE(close_to(data, worked::at_1, worked::tolerance));

  float other[4];
  EXPECT_TRUE(succeeds(with([&](auto& n) { n.data = other; })));
  EXPECT_TRUE(refused(with([&](auto& n) { n.data = data.data() + 1; }), Code::overlap, "overlaps"));
}

TEST(Ggml, WithoutTruncateTheRampIsThatOfTransformers) {
  ggml::RopeArgs args{nullptr, 64, ggml::neox, 4096, 150000, 1.0 / 32, 1};
  args.truncate = false;
  const Plan gpt_oss = *make_plan({64, 150000, Pairing::half}, Yarn{32, 4096, 32, 1, false});
  EXPECT_TRUE(close_to(frequencies(*ggml::make_plan(64, args)), frequencies(gpt_oss), 0, 1e-14));

  std::vector<float> head = random_elements(64, 1);
  const Values expected = rotated(gpt_oss, 100000, doubles(head));
  std::int32_t position = 100000;
  const GgmlTensor a = ggml_tensor_of(0, head.data(), {64, 1, 1, 1});
  const GgmlTensor b = ggml_tensor_of(26, &position, {1, 1, 1, 1});
  const GgmlTensor node = ggml_rope_node(&a, &b, nullptr, args);
  ASSERT_TRUE(succeeds(ggml::compute(&node)));
  EXPECT_TRUE(close_to(head, expected, 1e-6));
}

TEST_F(GgmlNode, WithNoDimsIsACopy) {
  std::vector<float> copy(4);
  node.op_params[1] = 0;
  node.data = copy.data();
  ASSERT_TRUE(succeeds(ggml::compute(&node)));
  EXPECT_EQ(copy, data);
}

}  // namespace fastrope::test::compat_test
