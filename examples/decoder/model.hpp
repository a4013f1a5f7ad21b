#pragma once

// A Llama model's sizes, weights and RoPE, from a Hugging Face folder.

#include <filesystem>
#include <fstream>
#include <iterator>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>
#include <vector>

#include <fastrope/hf_config.hpp>

#include "safetensors.hpp"

namespace example {

struct LayerWeights {
  Matrix attention_norm, q, k, v, output;
  Matrix mlp_norm, gate, up, down;
};

struct Model {
  fr::LayerRope rope;
  Index kv_heads = 0;
  float epsilon = 0;
  Matrix embedding;
  std::vector<LayerWeights> layers;
  Matrix final_norm;
  Matrix unembedding;  ///< Empty if tied to `embedding`.
};

/// The keys of config.json that are not RoPE's.
class Config {
 public:
  explicit Config(const std::string& text)
      : json_(nlohmann::json::parse(text, nullptr, true, /*ignore_comments=*/true)) {}

  template <class T>
  T get(const char* key, T otherwise) const try {
    return json_.contains(key) && !json_[key].is_null() ? json_[key].get<T>() : otherwise;
  } catch (const nlohmann::json::type_error&) {
    throw std::runtime_error(std::string("config.json: ") + key + " has the wrong type");
  }

  Index size(const char* key, Index otherwise = 0) const {
    const auto value = get(key, static_cast<double>(otherwise));
    if (value < 1 || value > 1 << 24)
      throw std::runtime_error(std::string("config.json needs a positive ") + key);
    return static_cast<Index>(value);
  }

 private:
  nlohmann::json json_;
};

inline Model load_model(const std::filesystem::path& folder) {
  std::ifstream file(folder / "config.json", std::ios::binary);
  if (!file) throw std::runtime_error("cannot open " + (folder / "config.json").string());
  const std::string text(std::istreambuf_iterator<char>(file), {});
  Model model;
  model.rope = value_of(value_of(fr::read_hf_config(text)).settings());

  const Config config(text);
  if (config.get<std::string>("model_type", "") != "llama" ||
      config.get<std::string>("hidden_act", "silu") != "silu" ||
      config.get("attention_bias", false) || config.get("mlp_bias", false)) {
    throw std::runtime_error(
        "this example runs only model_type llama, with hidden_act silu and no biases");
  }
  const Index width = config.size("hidden_size");
  const Index inner = config.size("intermediate_size");
  const Index heads = config.size("num_attention_heads");
  const Index head_dim = model.rope.spec.head_dim;
  model.kv_heads = config.size("num_key_value_heads", heads);
  model.epsilon = config.get("rms_norm_eps", 1e-6F);

  const Safetensors tensors(folder);
  model.embedding = tensors.load("model.embed_tokens.weight", {config.size("vocab_size"), width});
  model.final_norm = tensors.load("model.norm.weight", {width});
  if (!config.get("tie_word_embeddings", false))
    model.unembedding = tensors.load("lm_head.weight", {model.embedding.rows(), width});
  for (Index i = 0; i < config.size("num_hidden_layers"); ++i) {
    const auto load = [&](const char* name, const std::vector<Index>& shape) {
      return tensors.load("model.layers." + std::to_string(i) + "." + name + ".weight", shape);
    };
    model.layers.push_back(
        {load("input_layernorm", {width}), load("self_attn.q_proj", {heads * head_dim, width}),
         load("self_attn.k_proj", {model.kv_heads * head_dim, width}),
         load("self_attn.v_proj", {model.kv_heads * head_dim, width}),
         load("self_attn.o_proj", {width, heads * head_dim}),
         load("post_attention_layernorm", {width}), load("mlp.gate_proj", {inner, width}),
         load("mlp.up_proj", {inner, width}), load("mlp.down_proj", {width, inner})});
  }
  return model;
}

}  // namespace example
