#pragma once

// What an architecture implies and its GGUF files do not say.

#include <cstdint>
#include <string_view>

#include "fastrope/plan/spec.hpp"

namespace fastrope::detail::gguf {

/// How the converter leaves the rows of Q and K. Sections go with half pairing.
enum Layout : std::uint8_t { no_rope, interleaved, half, sections, interleaved_sections };

enum Rule : std::uint32_t {
  // The head.
  optional_sections = 1U << 0,  // Contiguous sections, if the file has them.
  tail = 1U << 1,               // The end of the head rotates, as in MLA.
  absorbed_mla_key = 1U << 2,   // `key_length_mla` is not the head's size; `key_length` is.
  zero_is_whole = 1U << 3,      // `dimension_count` is 0 for the whole head.
  halved_when_full = 1U << 4,   // Full layers rotate half of `dimension_count`.
  indexer = 1U << 5,            // An indexer's heads rotate at their start, paired like the rest...
  indexer_half = 1U << 6,       // ...or with half pairing...
  indexer_tail = 1U << 7,       // ...or at their end.

  // YaRN.
  mistral_yarn = 1U << 8,       // `yarn_log_multiplier` is `mscale_all_dim`.
  deepseek_yarn = 1U << 9,      // It is a tenth of that, and the gain moves into the softmax.
  grok_yarn = 1U << 10,         // `yarn_attn_factor` multiplies the gain; `beta_fast` is 8.
  stated_gain = 1U << 11,       // Either `attn_factor` key is the whole magnitude.
  unrounded_ramp = 1U << 12,    // The ramp is not widened to whole pairs.
  yarn_unless_said = 1U << 13,  // A factor without a type is YaRN's.

  // Sliding layers, which otherwise rotate like full ones.
  local_base = 1U << 14,           // Their base is 10000 by default. Only `attn_factor` applies.
  unscaled_sliding = 1U << 15,     // No scaling key applies.
  only_sliding = 1U << 16,         // If any layer slides, the full ones do not rotate...
  dense_layers_rotate = 1U << 17,  // ...except the first `leading_dense_block_count`.
  needs_window = 1U << 18,         // None slides if `sliding_window` is absent or 0...
  slides_at_64_layers = 1U << 19,  // ...but with 64 layers a 0 is enough.
  full_layer_first = 1U << 20,     // A period starts with its full layer, rather than ends.
  chunked = 1U << 21,              // Llama 4: chunks unless the window is 0; full layers scale Q.
  compressed = 1U << 22,           // DeepSeek V4: layers that do not compress their keys slide.

  // Other layers without RoPE.
  recurrent = 1U << 23,            // The period counts recurrent layers rather than sliding ones.
  fourth_layers_still = 1U << 24,  // Every fourth layer.
  finetuned_switch = 1U << 25,     // All, if `rope.scaling.finetuned` is false.
  alibi_at_40_layers = 1U << 26,   // All, in Baichuan 13B.
};

/// In place of a period, where the file must list the sliding layers.
constexpr int listed = 0;

struct Architecture {
  std::string_view name;
  Layout layout;
  std::uint32_t rules = 0;
  int period = 1;  // One layer in this many is full, unless the file says otherwise.

  constexpr bool has(std::uint32_t any_of) const { return (rules & any_of) != 0; }
};

}  // namespace fastrope::detail::gguf
