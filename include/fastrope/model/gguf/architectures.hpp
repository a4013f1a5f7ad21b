#pragma once

// What llama.cpp assumes for each architecture and a GGUF file does not say.

#include <string_view>

#include "fastrope/compat/ggml_args.hpp"

namespace fastrope::detail::gguf {

enum Quirk : unsigned {
  sections_switch = 1U << 0,       // M-RoPE if the file has sections.
  mla = 1U << 1,                   // The tail of the head rotates.
  ignores_yarn_keys = 1U << 2,     // `rope.scaling.yarn_*` have no effect.
  mistral_yarn = 1U << 3,          // The log multiplier divides the magnitude.
  deepseek_yarn = 1U << 4,         // It is stored times 0.1, and goes into the softmax scale.
  own_sliding_base = 1U << 5,      // Sliding layers are unscaled, with base 10000 by default.
  unscaled_sliding = 1U << 6,      // They are unscaled, with the same base.
  needs_window = 1U << 7,          // Without `attention.sliding_window`, no layer slides...
  window_at_64_layers = 1U << 8,   // ...or without exactly 64 layers.
  full_layer_first = 1U << 9,      // A period starts with its full layer, rather than ends.
  full_layers_still = 1U << 10,    // If any layer slides, only those rotate.
  fourth_layers_still = 1U << 11,  // Every fourth layer does not rotate, unless the window is 0.
  linear_layers = 1U << 12,        // Only every `full_attention_interval`-th layer is attention.
  finetuned_switch = 1U << 13,     // `rope.scaling.finetuned` = false turns RoPE off.
  alibi_at_40_layers = 1U << 14,   // Baichuan 13B.
  irregular = 1U << 15,            // Needs code of its own, and is refused.
};

constexpr int no_rope = -1;

struct Architecture {
  std::string_view name;
  int mode;
  unsigned quirks = 0;
  Index sliding_period = 1;  // One layer in this many is full. 0 if the file has to say.

  constexpr bool has(Quirk quirk) const { return (quirks & quirk) != 0; }
};

inline constexpr Architecture architectures[] = {
    {"afmoe", ggml::neox, full_layers_still | fourth_layers_still | needs_window, 4},
    {"apertus", ggml::neox},
    {"arcee", ggml::normal},
    {"arctic", ggml::normal},
    {"arwkv7", no_rope},
    {"baichuan", ggml::normal, alibi_at_40_layers},
    {"bailingmoe", ggml::normal},
    {"bailingmoe2", ggml::neox},
    {"bert", no_rope},
    {"bitnet", ggml::neox},
    {"bloom", no_rope},
    {"chameleon", ggml::normal},
    {"chatglm", ggml::normal},
    {"codeshell", ggml::neox},
    {"cogvlm", ggml::neox},
    {"cohere2", ggml::normal, full_layers_still, 4},
    {"command-r", ggml::normal},
    {"dbrx", ggml::neox},
    {"deci", ggml::normal},
    {"deepseek", ggml::normal},
    {"deepseek2", ggml::normal, mla | deepseek_yarn},
    {"deepseek2-ocr", ggml::normal},
    {"deepseek32", ggml::normal, mla},
    {"dots1", ggml::neox},
    {"dream", ggml::neox},
    {"ernie4_5", ggml::normal},
    {"ernie4_5-moe", ggml::normal},
    {"eurobert", ggml::neox},
    {"exaone", ggml::neox},
    {"exaone-moe", ggml::neox, full_layers_still, 4},
    {"exaone4", ggml::neox, full_layers_still | window_at_64_layers, 4},
    {"falcon", ggml::neox},
    {"falcon-h1", ggml::neox},
    {"gemma", ggml::neox},
    {"gemma-embedding", ggml::neox, own_sliding_base, 6},
    {"gemma2", ggml::neox, 0, 2},
    {"gemma3", ggml::neox, own_sliding_base, 6},
    {"gemma3n", ggml::neox, own_sliding_base, 5},
    {"gemma4", ggml::neox, own_sliding_base, 0},
    {"glm-dsa", ggml::normal, mla},
    {"glm4", ggml::normal, sections_switch},
    {"glm4moe", ggml::neox, sections_switch},
    {"gpt-oss", ggml::neox, 0, 2},
    {"gpt2", no_rope},
    {"gptj", no_rope},
    {"gptneox", ggml::neox},
    {"granite", ggml::normal, finetuned_switch},
    {"granitehybrid", ggml::normal, finetuned_switch},
    {"granitemoe", ggml::normal, finetuned_switch},
    {"grok", ggml::neox},
    {"grovemoe", ggml::neox},
    {"hunyuan-dense", ggml::neox},
    {"hunyuan-moe", ggml::neox},
    {"hunyuan_vl", ggml::neox, sections_switch},
    {"internlm2", ggml::normal},
    {"jais", no_rope},
    {"jais2", ggml::neox},
    {"jamba", no_rope},
    {"jina-bert-v2", no_rope},
    {"jina-bert-v3", ggml::neox},
    {"kimi-linear", no_rope},
    {"lfm2", ggml::neox},
    {"lfm2moe", ggml::neox},
    {"llada", ggml::normal},
    {"llada-moe", ggml::neox},
    {"llama", ggml::normal, ignores_yarn_keys},
    {"llama-embed", ggml::normal},
    {"llama4", ggml::normal, fourth_layers_still},
    {"maincoder", ggml::normal},
    {"mamba", no_rope},
    {"mamba2", no_rope},
    {"mimo2", ggml::neox, own_sliding_base, 0},
    {"minicpm", ggml::normal},
    {"minicpm3", ggml::neox, mla},
    {"minimax-m2", ggml::neox},
    {"mistral3", ggml::normal, mistral_yarn},
    {"mistral4", ggml::normal, mla},
    {"modern-bert", ggml::neox, own_sliding_base | full_layer_first, 3},
    {"mpt", no_rope},
    {"nemotron", ggml::neox},
    {"nemotron_h", no_rope},
    {"nemotron_h_moe", no_rope},
    {"neo-bert", ggml::normal},
    {"nomic-bert", ggml::neox},
    {"nomic-bert-moe", ggml::neox},
    {"olmo", ggml::normal},
    {"olmo2", ggml::neox, unscaled_sliding | needs_window, 4},
    {"olmoe", ggml::neox},
    {"openelm", ggml::neox},
    {"orion", ggml::neox},
    {"paddleocr", ggml::mrope},
    {"pangu-embedded", ggml::neox},
    {"phi2", ggml::neox},
    {"phi3", ggml::neox},
    {"phimoe", ggml::neox},
    {"plamo", ggml::neox},
    {"plamo2", ggml::neox},
    {"plamo3", ggml::neox, own_sliding_base, 8},
    {"plm", ggml::normal, mla},
    {"qwen", ggml::neox},
    {"qwen2", ggml::neox, ignores_yarn_keys},
    {"qwen2moe", ggml::neox},
    {"qwen2vl", ggml::mrope},
    {"qwen3", ggml::neox},
    {"qwen35", ggml::imrope, linear_layers},
    {"qwen35moe", ggml::imrope, linear_layers},
    {"qwen3moe", ggml::neox},
    {"qwen3next", ggml::neox, linear_layers},
    {"qwen3vl", ggml::imrope},
    {"qwen3vlmoe", ggml::imrope},
    {"refact", no_rope},
    {"rnd1", ggml::neox},
    {"rwkv6", no_rope},
    {"rwkv6qwen2", no_rope},
    {"rwkv7", no_rope},
    {"seed_oss", ggml::neox},
    {"smallthinker", ggml::neox, full_layers_still | full_layer_first | needs_window, 4},
    {"smollm3", ggml::normal, fourth_layers_still},
    {"stablelm", ggml::neox},
    {"starcoder", no_rope},
    {"starcoder2", ggml::neox},
    {"step35", ggml::neox, own_sliding_base | irregular},
    {"t5", no_rope},
    {"t5encoder", no_rope},
    {"wavtokenizer-dec", no_rope},
    {"xverse", ggml::normal},
};

}  // namespace fastrope::detail::gguf
