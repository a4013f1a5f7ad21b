#pragma once

// What a model type assumes and its config.json does not say.

#include <array>
#include <cstdint>
#include <string_view>

#include "fastrope/model/model_rope.hpp"
#include "fastrope/plan/spec.hpp"

namespace fastrope::detail::hf {

enum Quirk : std::uint32_t {
  // Which layers rotate.
  only_sliding_rotate = 1U << 0,
  window_is_optional = 1U << 1,   // With a null `sliding_window`, all layers rotate.
  window_is_needed = 1U << 2,     // With a null `sliding_window`, none does.
  blocks_overrule = 1U << 3,      // A layer type that has a block of its own rotates.
  dense_prefix = 1U << 4,         // The first, dense layers have their own pattern, and rotate.
  no_rope_list = 1U << 5,         // `no_rope_layers` has 0 for the layers that do not rotate.
  null_base_is_off = 1U << 6,     // A null `rope_theta` means no RoPE.
  base_per_layer = 1U << 7,       // `layer_rope_theta` has each layer's base, or 0.
  base_or_none = 1U << 8,         // The same, but any other base than the model's is ignored.
  lists_per_layer = 1U << 9,      // `rope_theta` may be a list, as `partial_rotary_factors` is.
  scales_some_layers = 1U << 10,  // `rope_scaling_layers` names them.
  lists_mlp_layers = 1U << 11,    // `layer_types` has an "mlp" entry after each layer.

  // The head.
  head_is_width = 1U << 12,       // It is the width over the heads, whatever `head_dim` says.
  double_width = 1U << 13,        // Attention reads twice the width.
  rotates_tail = 1U << 14,        // The rotary range ends the head.
  may_be_mla = 1U << 15,          // It is MLA if there is a `qk_rope_head_dim`.
  may_change_pairing = 1U << 16,  // `rope_interleave` selects it.
  stale_rotary_dim = 1U << 17,    // transformers saves a `rotary_dim` that it never reads.
  reversed = 1U << 18,            // The sine is negated.

  // Scaling.
  fixed_base = 1U << 19,            // `rope_theta` is ignored.
  never_scaled = 1U << 20,          // So is a scaling block.
  block_drops_defaults = 1U << 21,  // A block must state the base, and a fraction under 1.
  phi3_rules = 1U << 22,            // "su" and "yarn" mean LongRoPE, trained at 4096 by default.
  mscale_per_list = 1U << 23,       // LongRoPE's magnitudes are `short_mscale` and `long_mscale`.
  ntk_alpha = 1U << 24,             // "dynamic" with `alpha` is NTK-aware.
  fixed_ntk = 1U << 25,             // Has the scaling type "ntk".
  plain_softmax = 1U << 26,         // MLA without the softmax multiplier.
  unit_yarn = 1U << 27,  // YaRN's magnitude is 1 unless stated, and no scaling is dynamic.

  // Keys that transformers ignores for this type.
  fixed_fraction = 1U << 28,  // `partial_rotary_factor` outside the block.
  ignores_rope_scaling = 1U << 29,
  ignores_rope_parameters = 1U << 30,

  // transformers reorders the weights of the release, whose config has other names for its sizes.
  released_interleaved = 1U << 31,
};

/// Keys outside any block with which a family scales its angles or its queries.
enum class OwnKeys { none, beam, chatglm, llama4, ministral3, nomic, params, qwen };

/// The sizes of a config that omits them; 0 where there is no default.
struct Sizes {
  Index width = 0;
  Index heads = 0;
  Index layers = 0;
  Index length = 0;    // `max_position_embeddings`.
  Index head_dim = 0;  // Otherwise, the width over the heads.
};

/// The key that decides whether the model has RoPE at all.
struct Switch {
  bool on_by_default = true;
  const char* key = nullptr;
  const char* on = nullptr;  // As JSON.
};

/// For types whose sliding layers have RoPE settings of their own. The `ModelType` has those of
/// the other layers.
struct Family {
  enum FlatBlock { refused, for_full_layers, for_all_layers };

  double sliding_base = 0;
  double sliding_fraction = 1;
  /// Where older configs keep the two bases. Without these, only blocks per layer type are valid.
  const char* full_base_key = nullptr;
  const char* sliding_base_key = nullptr;
  FlatBlock flat_block = refused;
  /// The names of the two blocks, where those are not the layer types.
  const char* full_block = nullptr;
  const char* sliding_block = nullptr;
};

/// A head size of their own for one type of layer, whose keys have a prefix.
struct OwnHead {
  std::string_view layer_type{};
  const char* prefix = "";
  Index head_dim = 0;  // 0 for that of the other layers.
};

/// The layers' types when a config has no `layer_types`, in the letters of `layer_letters`.
struct LayerPattern {
  /// What `key` holds. The first and the last letter of `kinds` are the two sides of a choice.
  enum Listing {
    period,    // The length of `cycle`, which has one full layer, at its start or its end.
    indices,   // The layers of the last kind.
    ordinals,  // The same, counted from 1.
    flags,     // For each layer, 0 for the first kind.
    ratios,    // For each layer, DeepSeek V4's compression.
    names,     // A cycle of layer types.
    letters,   // For each layer, a letter.
    blocks,    // For each layer, an object that says whether it has attention.
  };

  std::string_view cycle = "F";
  const char* key = nullptr;
  Listing listing = period;
  std::string_view kinds{};
  std::string_view lead{};  // The layers before the first cycle.
  enum End { open, ends_full, forced_full, full_if_none, counted_from_end } end = open;
  const char* count_key = nullptr;  // Overrules `num_hidden_layers`...
  Index attentions_per_layer = 1;   // ...which counts these.

  constexpr LayerPattern& after(std::string_view first) { return lead = first, *this; }
  constexpr LayerPattern& ending(End its) { return end = its, *this; }
  constexpr LayerPattern& counted_by(const char* its, Index attentions = 1) {
    return count_key = its, attentions_per_layer = attentions, *this;
  }
};

/// How the pairs are dealt out to the axes, from `mrope_section`.
enum class Axes {
  one,
  contiguous,   // TTTHHW.
  interleaved,  // THWTHT.
  space_first,  // HWHWTT, from sections of height, width and time.
  alternating,  // Two axes in turn, without sections.
  by_channel,   // The two channels of a pair may follow different axes.
  grid,         // A vision tower, without sections: see `Patches`.
};

/// A sparse-attention indexer, whose heads rotate as many channels as the layer's.
struct Indexer {
  enum Layers { all, if_sparse, by_use_dsa };

  Pairing pairing{};  // Not set if the model has none.
  Index head_dim = 0;
  Layers layers = all;
  bool rotates_tail = false;
};

/// How a vision tower turns. By default each axis has a run of the pairs and the frequencies of a
/// head as wide as that run, and the patches come row by row.
struct Patches {
  enum Rule : unsigned {
    // The pairs.
    last_axis_first = 1U << 0,
    alternating = 1U << 1,    // The axes take turns.
    shared_ladder = 1U << 2,  // They have the even and the odd frequencies of the whole head.
    downsampled = 1U << 3,    // The head shrinks by `memory_attention_downsample_rate`.
    half_per_axis = 1U << 4,  // Each axis pairs the halves of its own channels.
    // The order of the tokens.
    merged = 1U << 5,  // In squares of `spatial_merge_size`.
    merged_by_processor = 1U << 6,
    pixel_windows = 1U << 7,  // In windows of `window_size` pixels.
    table_windows = 1U << 8,  // In windows of `pos_emb_height` patches.
    class_first = 1U << 9,
    class_last = 1U << 10,
    // The coordinates.
    from_one = 1U << 11,
    centred = 1U << 12,       // From -1 to 1, with frequencies in turns, after the registers.
    spans_window = 1U << 13,  // Any grid is `window_size` wide.
  };

  Index size = 0;  // The default `patch_size`.
  unsigned rules = 0;
  Index usual = 0;  // The default of the window's key, or of `num_register_tokens`.
  PatchLayout::Order order = PatchLayout::Order::row_column;

  constexpr bool has(Rule rule) const { return (rules & rule) != 0; }
};

struct ModelType {
  std::string_view name;
  Pairing pairing;
  double base;  // 0 if there is no default.
  Sizes sizes;
  bool may_be_partial = false;
  double fraction = 1;
  bool reads_rotary_dim = false;
  Index rotary_dim = 0;  // The default of that key, or of `qk_rope_head_dim`.
  bool is_mla = false;
  Axes axes = Axes::one;
  std::array<Index, 3> sections{};
  std::string_view default_block{};
  Switch rope_switch{};
  Family family{};
  OwnHead own_head{};
  LayerPattern pattern{};
  Indexer indexer{};
  Patches patches{};
  OwnKeys own_keys = OwnKeys::none;
  std::uint32_t quirks = 0;

  constexpr bool has(Quirk quirk) const { return (quirks & quirk) != 0; }
  constexpr bool has_family() const { return family.sliding_base > 0; }

  // A table row is a chain of these.

  /// Honours `partial_rotary_factor`, with this default.
  constexpr ModelType& partial(double share) {
    return may_be_partial = true, fraction = share, *this;
  }
  /// Honours `rotary_dim`, with this default, or 0 for the fraction's share.
  constexpr ModelType& rotary(Index channels) {
    return reads_rotary_dim = true, rotary_dim = channels, *this;
  }
  constexpr ModelType& mla(Index still, Index rotated) {
    return is_mla = true, sizes.head_dim = still + rotated, rotary_dim = rotated, *this;
  }
  constexpr ModelType& on(Axes order, const std::array<Index, 3>& its = {}) {
    return axes = order, sections = its, *this;
  }
  constexpr ModelType& scaled(std::string_view block) { return default_block = block, *this; }
  constexpr ModelType& only_if(const Switch& its) { return rope_switch = its, *this; }
  constexpr ModelType& per_type(const Family& its) { return family = its, *this; }
  constexpr ModelType& heads(const OwnHead& its) { return own_head = its, *this; }
  constexpr ModelType& layers(const LayerPattern& its) { return pattern = its, *this; }
  constexpr ModelType& indexed(const Indexer& its) { return indexer = its, *this; }
  constexpr ModelType& reads(OwnKeys its) { return own_keys = its, *this; }
  constexpr ModelType& with(std::uint32_t flags) { return quirks |= flags, *this; }
  constexpr ModelType& sees(const Patches& its) {
    return patches = its,
           on(Axes::grid).with(never_scaled | (sizes.head_dim > 0 ? 0U : head_is_width));
  }
};

constexpr ModelType half(std::string_view name, double base, const Sizes& sizes = {}) {
  return {name, Pairing::half, base, sizes};
}

constexpr ModelType interleaved(std::string_view name, double base, const Sizes& sizes = {}) {
  return {name, Pairing::interleaved, base, sizes};
}

constexpr ModelType no_rope(std::string_view name, Index layers) {
  return half(name, 0, {0, 0, layers}).only_if({false});
}

constexpr LayerPattern cycle(std::string_view letters, const char* period_key = nullptr) {
  return {letters, period_key};
}

constexpr LayerPattern listed(const char* key, LayerPattern::Listing listing,
                              std::string_view kinds, std::string_view default_cycle) {
  return {default_cycle, key, listing, kinds};
}

}  // namespace fastrope::detail::hf
