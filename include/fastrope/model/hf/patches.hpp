#pragma once

// A vision tower's frequencies on each axis, and the layout of its patches.

#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

#include "fastrope/model/hf/config.hpp"
#include "fastrope/model/layer_rope.hpp"

namespace fastrope::detail::hf {

/// The side of a patch, which some configs give as a height and a width; 0 if those differ.
inline Index read_patch_size(const Config& config) {
  const Index usual = config.type.patches.size;
  const Value stated = config["patch_size"];
  if (!stated.is_list()) return stated.whole(1, 65536).value_or(usual);
  const std::vector<Value> sides = stated.list();
  const bool is_square = sides.size() == 2 && sides[0].equals(sides[1].json());
  return is_square ? sides[0].whole(1, 65536).value_or(0) : 0;
}

inline PatchLayout read_patch_layout(const Config& config) {
  const Patches& patches = config.type.patches;
  const auto count = [&](const char* key, Index lowest, Index usual) {
    return config[key].whole(lowest, 4096).value_or(usual);
  };
  PatchLayout layout;
  layout.order = patches.order;
  layout.patch_size = read_patch_size(config);
  layout.first = patches.has(Patches::from_one) ? 1 : 0;
  layout.centred = patches.has(Patches::centred);
  layout.tokens_before = patches.has(Patches::class_first) ? 1 : 0;
  layout.tokens_after = patches.has(Patches::class_last) ? 1 : 0;
  if (layout.centred) layout.tokens_before += count("num_register_tokens", 0, patches.usual);
  if (patches.has(Patches::merged)) layout.block = count("spatial_merge_size", 1, 2);
  if (patches.has(Patches::merged_by_processor)) layout.block = 0;
  if (patches.has(Patches::spans_window)) layout.span = count("window_size", 1, patches.usual);
  if (patches.has(Patches::table_windows))
    layout.window = count("pos_emb_height", 1, patches.usual);
  if (patches.has(Patches::pixel_windows)) {
    layout.window =
        count("window_size", 1, patches.usual) / layout.block / larger(layout.patch_size, 1);
    if (layout.window == 0 || layout.patch_size == 0)
      config["window_size"].must_be("at least one block of square patches");
  }
  return layout;
}

/// Deals the head of `layer` out to the axes.
inline void read_patches(const Config& config, LayerRope& layer) {
  const Patches& patches = config.type.patches;
  layer.patches = read_patch_layout(config);
  layer.axes = layer.patches->axes();
  Spec& spec = layer.spec;
  if (patches.has(Patches::downsampled))
    spec.head_dim /= config["memory_attention_downsample_rate"].whole().value_or(1);
  const Index run = spec.head_dim / layer.axes / 2;
  spec.rotary_dim = 2 * run * layer.axes;
  if (run == 0 || (layer.axes == 2 && spec.rotary_dim != spec.head_dim)) {
    return config["hidden_size"].refuse("gives heads of " + text(spec.head_dim) +
                                        " channels, whose pairs cannot be shared among the axes");
  }
  if (patches.has(Patches::half_per_axis)) spec.runs = layer.axes;

  const bool alternates = patches.has(Patches::alternating);
  Explicit frequencies;
  for (Index pair = 0; pair < run * layer.axes; ++pair) {
    const Index turn = alternates ? pair % layer.axes : pair / run;
    const Index axis = patches.has(Patches::last_axis_first) ? layer.axes - 1 - turn : turn;
    auto rung = static_cast<double>(alternates ? pair / layer.axes : pair % run);
    if (patches.has(Patches::shared_ladder)) rung += static_cast<double>(axis) / 2;
    layer.axis_of_pair.push_back(axis);
    frequencies.values.push_back((layer.patches->centred ? two_pi : 1) *
                                 std::pow(spec.base, -rung / static_cast<double>(run)));
  }
  layer.scaling = frequencies;
}

}  // namespace fastrope::detail::hf
