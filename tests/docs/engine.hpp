#pragma once

#include <gtest/gtest.h>

#include <complex>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <fastrope/fastrope.hpp>

#include "support/ggml_tensor.hpp"

namespace fr = fastrope;

/// The names that the documentation's code takes from the engine around it.
struct Docs : testing::Test {
  static void fail(const char* cause) { ADD_FAILURE() << cause; }

  static std::vector<std::string> my_keys() {
    return {"general.architecture", "llama.attention.key_length"};
  }
  static std::optional<std::string> my_text(const std::string& key) {
    return key == "general.architecture" ? std::optional("llama") : std::nullopt;
  }
  static std::vector<double> my_numbers(const std::string& key) {
    return key == "llama.attention.key_length" ? std::vector{128.0} : std::vector<double>();
  }
  static std::int64_t my_tensor_count() { return 0; }
  static std::vector<float> my_tensor(const std::string& /*name*/) { return {}; }

  static double my_perplexity(const std::vector<double>& factors) { return factors.back(); }

  static void my_rope(float* head, std::int64_t position) {
    for (int i = 0; i < 64; ++i) {
      const auto turned =
          std::complex<double>(head[i], head[i + 64]) *
          std::polar(1.0, static_cast<double>(position) * std::pow(500000, -i / 64.0));
      head[i] = static_cast<float>(turned.real());
      head[i + 64] = static_cast<float>(turned.imag());
    }
  }

  std::vector<float> floats = std::vector<float>(1 << 20, 0.5F);
  std::vector<std::uint16_t> halves = std::vector<std::uint16_t>(1 << 20);

  fr::Index tokens = 5;
  fr::Index n_past = 100;
  fr::Index seq_len = 5000;
  fr::Index hidden_size = 64;
  fr::Index thread_index = 1;
  fr::Index thread_count = 4;
  float* q_data = floats.data();
  float* k_data = q_data + (1 << 16);
  float* qkv_data = q_data;
  float* k_weights = q_data;
  const char* json_text = R"({"model_type": "llama"})";
  std::uint16_t* cache_data = halves.data();

  std::uint16_t* value_cache_data = cache_data + (1 << 16);
  fr::q8_0* block_data = reinterpret_cast<fr::q8_0*>(cache_data);
  fr::Index blocks = 4;
  fr::Index block_size = 16;
  float softmax_scale = 0.088F;
  const float* q_weight = q_data + (3 << 16);
  const float* k_weight = q_weight;
  const float* cos_data = q_weight;
  const float* sin_data = q_weight;
  const std::int64_t slots[5] = {17, 3, -1, 63, 0};
  const std::int64_t position_ids[5] = {0, 1, 2, 3, 255};
  std::int32_t deltas[5] = {-1, -2, 0, 7, 7};

  int ith = 1;
  int nth = 2;
  fr::test::GgmlTensor heads_tensor = fr::test::ggml_tensor_of(0, q_data, {128, 32, tokens, 1});
  fr::test::GgmlTensor positions_tensor = fr::test::ggml_tensor_of(26, deltas, {tokens, 1, 1, 1});
  fr::test::GgmlTensor* dst = &heads_tensor;
  const fr::test::GgmlTensor* a = &heads_tensor;
  const fr::test::GgmlTensor* b = &positions_tensor;

  fr::Spec spec{128, 500000.0, fr::Pairing::half};
  fr::Result<fr::Plan> plan = fr::make_plan(spec);
  fr::Positions positions = fr::Positions::starting_at(n_past);
  fr::Heads<float> q = fr::token_major(q_data, tokens, 32, 128);
  fr::Heads<float> k = fr::token_major(k_data, tokens, 8, 128);
  fr::Heads<float> v = fr::token_major(q_data + (2 << 16), tokens, 8, 128);
  fr::Status status;
};
