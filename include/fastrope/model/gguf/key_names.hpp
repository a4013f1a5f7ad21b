#pragma once

// The keys that bear on RoPE, without the architecture's prefix, and how to spot a new one.

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <string>
#include <string_view>

namespace fastrope::detail::gguf {

/// The keys that `speaks_of_rope` and that the reader honours, or knows when to pass over.
inline constexpr std::string_view known_keys[] = {
    "attention.compress_rope_freq_base",
    "attention.rope_pattern",
    "attention.temperature_length",
    "attention.temperature_scale",
    "rope.dimension_count",
    "rope.dimension_count_swa",
    "rope.dimension_sections",
    "rope.freq_base",
    "rope.freq_base_swa",
    "rope.freq_scale",
    "rope.mrope_interleaved",
    "rope.partial_rotary_factor",
    "rope.scale_linear",
    "rope.scaling.alpha",
    "rope.scaling.attn_factor",
    "rope.scaling.factor",
    "rope.scaling.finetuned",
    "rope.scaling.mscale",
    "rope.scaling.mscale_all_dim",
    "rope.scaling.original_context_length",
    "rope.scaling.type",
    "rope.scaling.yarn_attn_factor",
    "rope.scaling.yarn_beta_fast",
    "rope.scaling.yarn_beta_slow",
    "rope.scaling.yarn_ext_factor",
    "rope.scaling.yarn_log_multiplier",
    "rope.scaling.yarn_truncate",
    "rope.section_order",
    "rope.swa.partial_rotary_factor",
    "rope.swa.scaling.factor",
    "rope.swa.scaling.type",
};

struct Spelling {
  std::string_view key;
  std::string_view other;
};

/// Ollama's names for llama.cpp's keys.
inline constexpr Spelling spellings[] = {
    {"attention.key_length", "attention.head_dim"},
    {"attention.key_length", "head_dim"},
    {"attention.temperature_length", "attention.floor_scale"},
    {"attention.temperature_scale", "rope.scaling_beta"},
    {"rope.dimension_count_swa", "rope.swa.dimension_count"},
    {"rope.dimension_sections", "mrope_sections"},
    {"rope.dimension_sections", "rope.mrope_section"},
    {"rope.freq_base", "rope.global.freq_base"},
    {"rope.freq_base_swa", "rope.freq_base_local"},
    {"rope.freq_base_swa", "rope.local.freq_base"},
    {"rope.freq_base_swa", "rope.swa.freq_base"},
    {"rope.mrope_interleaved", "mrope_interleaved"},
    {"rope.scaling.yarn_beta_fast", "rope.scaling.beta_fast"},
    {"rope.scaling.yarn_beta_slow", "rope.scaling.beta_slow"},
    {"rope.scaling.yarn_ext_factor", "rope.scaling.extrapolation_factor"},
};

inline bool is_known(std::string_view key) {
  return std::find(std::begin(known_keys), std::end(known_keys), key) != std::end(known_keys) ||
         std::any_of(std::begin(spellings), std::end(spellings),
                     [&](const Spelling& spelling) { return spelling.other == key; });
}

/// Whether one of `words` stands in `key` between characters that are not letters, in any case.
inline bool has_word(std::string_view key, std::initializer_list<std::string_view> words) {
  std::string word;
  for (std::size_t i = 0; i <= key.size(); ++i) {
    const auto letter = static_cast<char>(i < key.size() ? key[i] | 0x20 : 0);
    if (letter >= 'a' && letter <= 'z') {
      word += letter;
      continue;
    }
    if (std::find(words.begin(), words.end(), word) != words.end()) return true;
    word.clear();
  }
  return false;
}

/// For a key that may be the text model's: not a tower's, and not a description of the file.
inline bool speaks_of_rope(std::string_view key) {
  return has_word(key, {"rope", "mrope", "longrope", "nope", "rotary", "yarn", "temperature"}) &&
         !has_word(key, {"vision", "audio", "clip", "general", "tokenizer"});
}

}  // namespace fastrope::detail::gguf
