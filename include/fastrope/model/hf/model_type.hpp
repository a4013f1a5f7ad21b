#pragma once

// What a model type assumes and its config.json does not say.

#include <array>
#include <optional>
#include <string_view>

#include "fastrope/model/model_rope.hpp"
#include "fastrope/plan/axes/mrope.hpp"
#include "fastrope/plan/spec.hpp"

namespace fastrope::detail::hf {

enum Quirk : unsigned {
  full_layers_still = 1U << 0,      // Only sliding layers rotate...
  window_is_optional = 1U << 1,     // ...unless `sliding_window` is null.
  no_rope_list = 1U << 2,           // `no_rope_layers` has 0 for the layers that do not rotate.
  alibi_switch = 1U << 3,           // `alibi` turns RoPE off.
  embedding_type_switch = 1U << 4,  // `position_embedding_type` must turn it on.
  zamba2_rules = 1U << 5,           // `use_mem_rope` must, and the head is `attention_head_dim`.
  may_deinterleave = 1U << 6,       // `rope_interleave: false` selects half pairing.
  reversed = 1U << 7,               // The sine is negated.
  block_needs_base = 1U << 8,       // With a block, transformers drops the default base.
  phi3_rules = 1U << 9,             // "su" and "yarn" mean LongRoPE, trained at 4096 by default.
  mscale_per_list = 1U << 10,       // LongRoPE's magnitudes are `short_mscale` and `long_mscale`.
  ntk_alpha = 1U << 11,             // "dynamic" with `alpha` is NTK-aware.
  scales_queries = 1U << 12,        // Reads `llama_4_scaling_beta`.
};

/// For types whose sliding layers have RoPE settings of their own. The `ModelType` has those of
/// the full layers.
struct Family {
  double sliding_base;
  double sliding_fraction = 1;
  /// Where older configs keep the two bases. Without these, only blocks per layer type are valid.
  const char* full_base_key = nullptr;
  const char* sliding_base_key = nullptr;
  bool flat_block_reaches_sliding = false;
  Index full_head_dim = 0;  // The default of `global_head_dim`, for types that read it.
};

/// The layers' types when a config has no `layer_types`: one in every `period` is `marked`.
struct LayerPattern {
  const char* key = "layer_types";  // Holds the period, the marked indices, or a cycle of types.
  Index period = 1;                 // 0 if there is no default.
  Index phase = -1;                 // The marked layer of a period; negative from its end.
  std::string_view unmarked = sliding_attention;
  std::string_view marked = full_attention;
  std::optional<Index> also_marked{};  // One more layer; negative from the model's end.
};

struct ModelType {
  std::string_view name;
  Pairing pairing;
  double base;     // 0 if there is no default.
  Index head_dim;  // Used if a config has no sizes at all.
  bool head_is_fixed = false;
  bool may_be_partial = false;
  double fraction = 1;
  Index rotary_dim = 0;  // The default of that key, for types that read it.
  Index mla_rope_dim = 0;
  Sections section_order{};
  std::array<Index, 3> sections{};
  std::string_view default_block{};
  bool has_family = false;
  Family family{0};
  LayerPattern pattern{};
  unsigned quirks = 0;

  constexpr bool has(Quirk quirk) const { return (quirks & quirk) != 0; }

  // A table row is a chain of these.

  /// `head_dim` is the default of that key, rather than `hidden_size / num_attention_heads`.
  constexpr ModelType& fixed_head() { return head_is_fixed = true, *this; }
  /// Honours `partial_rotary_factor`, with this default.
  constexpr ModelType& partial(double share) {
    return may_be_partial = true, fraction = share, *this;
  }
  constexpr ModelType& rotary(Index channels) { return rotary_dim = channels, *this; }
  constexpr ModelType& mla(Index rotated_tail) { return mla_rope_dim = rotated_tail, *this; }
  constexpr ModelType& mrope(Sections order, Index time, Index height, Index width) {
    return section_order = order, sections = {time, height, width}, *this;
  }
  constexpr ModelType& scaled(std::string_view block) { return default_block = block, *this; }
  constexpr ModelType& per_type(const Family& its) {
    return has_family = true, family = its, *this;
  }
  constexpr ModelType& layers(const LayerPattern& its) { return pattern = its, *this; }
  constexpr ModelType& with(unsigned flags) { return quirks = flags, *this; }
};

constexpr ModelType half(std::string_view name, double base, Index head_dim) {
  return {name, Pairing::half, base, head_dim};
}

constexpr ModelType interleaved(std::string_view name, double base, Index head_dim) {
  return {name, Pairing::interleaved, base, head_dim};
}

}  // namespace fastrope::detail::hf
