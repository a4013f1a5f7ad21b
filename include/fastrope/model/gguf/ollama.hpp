#pragma once

// Settings that Ollama leaves out of its files and supplies when it loads them.

#include "fastrope/model/gguf/architecture.hpp"
#include "fastrope/model/gguf/keys.hpp"

namespace fastrope::detail::gguf {

inline void assume_ollamas_defaults(Keys& keys, const Architecture& architecture) {
  // llama.cpp's converter writes none of these, and puts a vision tower in a file of its own.
  bool by_ollama = false;
  for (const char* start : {"vision.", "mm.", "rope.global.", "rope.local.",
                            "tokenizer.ggml.add_padding_token", "tokenizer.ggml.add_unknown_token"})
    by_ollama = by_ollama || keys.any_start_with(start);
  if (!by_ollama) return;

  if (architecture.name == "gemma3") {
    keys.assume("rope.freq_base", {1e6});
    if (keys.count("context_length") >= 131072) keys.assume("rope.scaling.factor", {8});
  }
  if (architecture.name == "qwen3vl" || architecture.name == "qwen3vlmoe")
    keys.assume("rope.dimension_sections", {24, 20, 20});
}

}  // namespace fastrope::detail::gguf
