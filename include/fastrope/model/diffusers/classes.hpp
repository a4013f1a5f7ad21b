#pragma once

// The classes of diffusers, with their keys and defaults, as recorded in tests/data/diffusers.

#include <string_view>

#include "fastrope/model/prompt/latent_layout.hpp"

namespace fastrope::detail::diffusers {

/// What a class needs beyond a list of widths and a base.
enum class Rule {
  listed,
  hunyuan_image,  // Two axes or three.
  qwen_image,     // May be layered.
  wan,            // Rows and columns each take a third of the pairs, and time the rest.
  cosmos,         // The same, with a base for each axis.
  cogvideo,       // A quarter and twice three eighths; off by default.
  halves,         // Rows and columns alike.
  cogview,        // The same, stretched.
  ltx,            // Frequencies run across the heads.
  ltx2,
};

/// A key, if the class has one, and the value without it.
struct Setting {
  const char* key = nullptr;
  Index usual = 0;
};

struct Class {
  std::string_view name;
  Rule rule;
  Setting layers;
  Setting single_layers;
  Setting head_dim;
  Setting heads;  // If the head's size is a width divided by these, or frequencies depend on them.
  Setting base;
  const char* widths_key;
  std::string_view widths;  // As JSON.
  LatentLayout layout;
  Pairing pairing = Pairing::interleaved;

  constexpr Class based(const char* key, Index usual) const {
    Class changed = *this;
    changed.base = {key, usual};
    return changed;
  }
  constexpr Class sized(Setting size, Setting count = {}) const {
    Class changed = *this;
    changed.head_dim = size;
    changed.heads = count;
    return changed;
  }
  constexpr Class split(const char* key, std::string_view usual) const {
    Class changed = *this;
    changed.widths_key = key;
    changed.widths = usual;
    return changed;
  }
  constexpr Class half() const {
    Class changed = *this;
    changed.pairing = Pairing::half;
    return changed;
  }
};

constexpr Setting head(Index usual) { return {"attention_head_dim", usual}; }

constexpr Class model(std::string_view name, Rule rule, const LatentLayout& layout, Setting layers,
                      Index single_layers = 0) {
  const Setting singles{single_layers > 0 ? "num_single_layers" : nullptr, single_layers};
  return {name,         rule,  layers, singles, head(128), {}, {nullptr, 10000}, "axes_dims_rope",
          "[16,56,56]", layout};
}

constexpr Class model(std::string_view name, Rule rule, const LatentLayout& layout, Index layers,
                      Index single_layers = 0) {
  return model(name, rule, layout, {"num_layers", layers}, single_layers);
}

constexpr Class hunyuan(std::string_view name, Rule rule, const LatentLayout& layout, Index layers,
                        Index single_layers = 0) {
  return model(name, rule, layout, layers, single_layers)
      .based("rope_theta", 256)
      .split("rope_axes_dim", "[16,56,56]");
}

namespace layouts {
using Text = LatentLayout::Text;
using Grid = LatentLayout::Grid;
constexpr Index many = 4096;
constexpr LatentLayout image{};
constexpr LatentLayout plane{Text::still, Grid::counted, 2};
constexpr LatentLayout video{Text::still, Grid::counted, 3, true};
constexpr LatentLayout flux{Text::still, Grid::counted, 3, false, 2, 1};
constexpr LatentLayout flux2{Text::last_axis, Grid::counted, 4, false, many, 10};
constexpr LatentLayout ovis{Text::diagonal};
constexpr LatentLayout longcat{Text::diagonal, Grid::counted, 3, false, 1, 0, {1, 512, 512}};
constexpr LatentLayout lumina{Text::first_axis};
constexpr LatentLayout z_image{Text::padded, Grid::counted, 3, true};
constexpr LatentLayout qwen{Text::past_grids, Grid::centred, 3, false, many, 1};
constexpr LatentLayout qwen21{Text::in_line, Grid::centred, 3, false, many};
}  // namespace layouts

// clang-format off
inline constexpr Class classes[] = {
    model("BriaFiboTransformer2DModel", Rule::listed, layouts::image, 19, 38).based("rope_theta", 10000),
    model("BriaTransformer2DModel", Rule::listed, layouts::image, 19, 38).based("rope_theta", 10000),
    model("ChromaTransformer2DModel", Rule::listed, layouts::image, 19, 38),
    model("CogVideoXTransformer3DModel", Rule::cogvideo, layouts::video, 30).sized(head(64)),
    model("CogView4Transformer2DModel", Rule::cogview, layouts::plane, 30).sized(head(40)).half(),
    model("ConsisIDTransformer3DModel", Rule::cogvideo, layouts::video, 30).sized(head(64)),
    model("CosmosTransformer3DModel", Rule::cosmos, layouts::video, 28).half(),
    model("Flux2Transformer2DModel", Rule::listed, layouts::flux2, 8, 48).based("rope_theta", 2000).split("axes_dims_rope", "[32,32,32,32]"),
    model("FluxTransformer2DModel", Rule::listed, layouts::flux, 19, 38),
    model("GlmImageTransformer2DModel", Rule::halves, layouts::plane, 30).sized(head(40)).half(),
    model("HiDreamImageTransformer2DModel", Rule::listed, layouts::image, 16, 32).split("axes_dims_rope", "[32,32]"),
    hunyuan("HunyuanImageTransformer2DModel", Rule::hunyuan_image, layouts::plane, 20, 40).split("rope_axes_dim", "[64,64]"),
    hunyuan("HunyuanVideo15Transformer3DModel", Rule::listed, layouts::video, 54),
    hunyuan("HunyuanVideoTransformer3DModel", Rule::listed, layouts::video, 20, 40),
    model("Krea2Transformer2DModel", Rule::listed, layouts::image, 28).based("rope_theta", 1000).split("axes_dims_rope", "[32,48,48]"),
    model("LTX2VideoTransformer3DModel", Rule::ltx2, layouts::video, 48).based("rope_theta", 10000).sized(head(128), {"num_attention_heads", 32}),
    model("LTXVideoTransformer3DModel", Rule::ltx, layouts::video, 28).sized(head(64), {"num_attention_heads", 32}),
    model("LongCatImageTransformer2DModel", Rule::listed, layouts::longcat, 19, 38),
    model("Lumina2Transformer2DModel", Rule::listed, layouts::lumina, 26).sized({"hidden_size", 2304}, {"num_attention_heads", 24}).split("axes_dim_rope", "[32,32,32]"),
    hunyuan("MotifVideoTransformer3DModel", Rule::listed, layouts::video, 20, 40),
    model("OvisImageTransformer2DModel", Rule::listed, layouts::ovis, 6, 27),
    model("QwenImage21Transformer2DModel", Rule::listed, layouts::qwen21, 32),
    model("QwenImageTransformer2DModel", Rule::qwen_image, layouts::qwen, 60),
    model("SkyReelsV2Transformer3DModel", Rule::wan, layouts::video, 32),
    model("WanAnimateTransformer3DModel", Rule::wan, layouts::video, 40),
    model("WanTransformer3DModel", Rule::wan, layouts::video, 40),
    model("WanVACETransformer3DModel", Rule::wan, layouts::video, 40),
    model("ZImageTransformer2DModel", Rule::listed, layouts::z_image, Setting{"n_layers", 30}).based("rope_theta", 256).sized({"dim", 3840}, {"n_heads", 30}).split("axes_dims", "[32,48,48]"),
};

inline constexpr std::string_view classes_without_rope[] = {
    "AuraFlowTransformer2DModel", "AutoencoderKL", "CogView3PlusTransformer2DModel",
    "DiTTransformer2DModel", "LatteTransformer3DModel", "PixArtTransformer2DModel",
    "PriorTransformer", "SD3Transformer2DModel", "SanaTransformer2DModel", "Transformer2DModel",
    "UNet2DConditionModel", "UNet2DModel", "UNet3DConditionModel",
    "UNetSpatioTemporalConditionModel",
};
// clang-format on

}  // namespace fastrope::detail::diffusers
