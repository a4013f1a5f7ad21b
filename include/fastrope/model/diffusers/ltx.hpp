#pragma once

// LTX-Video and LTX-2, whose frequencies rise along a token's whole row of heads.

#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

#include "fastrope/model/diffusers/keys.hpp"
#include "fastrope/model/model_rope.hpp"

namespace fastrope::detail::diffusers {

/// From a quarter turn up to `base` times that. The first `used` of the three axes take turns, and
/// the pairs that are left over, at the start of the row, stay still.
inline LayerRope ltx_rope(const Spec& spec, Index heads, Index used) {
  const Index pairs = spec.head_dim / 2;
  const Index steps = heads * pairs / used;
  Mixed mixed{3, std::vector<double>(static_cast<std::size_t>(heads * 3 * pairs)), heads};
  for (Index i = 0; i < steps * used; ++i) {
    const Index pair = heads * pairs % used + i;
    const Index step = i / used;
    const double share = step == 0 ? 0 : static_cast<double>(step) / static_cast<double>(steps - 1);
    mixed.values[static_cast<std::size_t>((pair / pairs * 3 + i % used) * pairs + pair % pairs)] =
        std::pow(spec.base, share) * two_pi / 4;
  }
  return {spec, mixed, 3};
}

/// Few enough that a plan with frequencies for each stays small.
inline Index ltx_heads(const Value& config, const Setting& heads, Index head_dim) {
  return count(config, heads, 1, max_head_dim / head_dim);
}

/// The pipeline scales rows and columns by its autoencoder's 32.
inline void read_ltx_layout(const Value& config, LatentLayout& layout) {
  const double side = 2048 / (32 * amount(config, {"patch_size", 1}));
  layout.grid = LatentLayout::Grid::corners;
  layout.extent = {20, side, side};
}

inline Pairing ltx2_pairing(const Value& config) {
  const Value type = stated(config, "rope_type");
  if (type && !type.equals("interleaved") && !type.equals("split"))
    type.must_be(R"("interleaved" or "split")");
  return type.equals("split") ? Pairing::half : Pairing::interleaved;
}

/// Adds the layer types "audio" and "cross", given the spec and the heads of the video.
inline void read_ltx2(const Value& config, Spec spec, Index video_heads, ModelRope::Types& types,
                      LatentLayout& layout) {
  const std::vector<double> scales = amounts(config, "vae_scale_factors", {8, 32, 32});
  const double patch = amount(config, {"patch_size", 1});
  const auto offset = static_cast<double>(count(config, {"causal_offset", 1}, 0));
  layout.grid = LatentLayout::Grid::middles;
  layout.extent = {amount(config, {"pos_embed_max_pos", 20}),
                   amount(config, {"base_height", 2048}) / (scales[1] * patch),
                   amount(config, {"base_width", 2048}) / (scales[2] * patch)};
  layout.frame_lag = (scales[0] - offset) / (scales[0] * amount(config, {"patch_size_t", 1}));

  const double scale = amount(config, {"audio_scale_factor", 4});
  const double hops = scale * amount(config, {"audio_patch_size_t", 1});
  const double seconds = hops * amount(config, {"audio_hop_length", 160}) /
                         amount(config, {"audio_sampling_rate", 16000});
  const double longest = amount(config, {"audio_pos_embed_max_pos", 20});
  layout.audio = {(scale - offset) / hops, seconds * 2 / longest};

  spec.head_dim = spec.rotary_dim = count(config, {"audio_attention_head_dim", 64}, 2);
  const Index heads = ltx_heads(config, {"audio_num_attention_heads", 32}, spec.head_dim);
  types["audio"] = ltx_rope(spec, heads, 1);
  // Otherwise the attention between the two has coordinates or heads of its own.
  if (longest == layout.extent[0] && heads == video_heads &&
      count(config, {"audio_cross_attention_dim", 2048}) == heads * spec.head_dim)
    types["cross"] = types["audio"];
}

}  // namespace fastrope::detail::diffusers
