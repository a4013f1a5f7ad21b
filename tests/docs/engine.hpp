#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <fastrope/fastrope.hpp>

namespace fr = fastrope;

/// The names that the documentation's code takes from the engine around it.
struct Docs : testing::Test {
  static void fail(const char* cause) { ADD_FAILURE() << cause; }

  static std::optional<std::string> my_text(const std::string& key) {
    return key == "general.architecture" ? std::optional("llama") : std::nullopt;
  }
  static std::vector<double> my_numbers(const std::string& key) {
    return key == "llama.attention.key_length" ? std::vector{128.0} : std::vector<double>();
  }
  static std::vector<float> my_tensor(const std::string& /*name*/) { return {}; }

  std::vector<float> floats = std::vector<float>(1 << 20, 0.5F);
  std::vector<std::uint16_t> halves = std::vector<std::uint16_t>(1 << 20);

  fr::Index tokens = 5;
  fr::Index n_past = 100;
  fr::Index seq_len = 5000;
  fr::Index n_ctx = 4096;
  fr::Index hidden_size = 64;
  fr::Index thread_index = 1;
  fr::Index thread_count = 4;
  float* q_data = floats.data();
  float* k_data = q_data + (1 << 16);
  float* qkv_data = q_data;
  float* k_weights = q_data;
  const char* json_text = R"({"model_type": "llama"})";
  std::uint16_t* cache_data = halves.data();

  fr::Spec spec{128, 500000.0, fr::Pairing::half};
  fr::Result<fr::Plan> plan = fr::make_plan(spec);
  fr::Positions positions = fr::Positions::starting_at(n_past);
  fr::Heads<float> q = fr::token_major(q_data, tokens, 32, 128);
  fr::Heads<float> k = fr::token_major(k_data, tokens, 8, 128);
  fr::Status status;
};
