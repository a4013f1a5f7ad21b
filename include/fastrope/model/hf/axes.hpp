#pragma once

// The axis that turns each pair.

#include <cstddef>
#include <string>
#include <vector>

#include "fastrope/model/hf/block.hpp"
#include "fastrope/model/hf/patches.hpp"
#include "fastrope/model/layer_rope.hpp"
#include "fastrope/plan/axes/mrope.hpp"

namespace fastrope::detail::hf {

inline std::vector<Index> read_sections(const Value& stated, const ModelType& type) {
  if (!stated) return {type.sections.begin(), type.sections.end()};
  std::vector<Index> sizes;
  for (const Value& entry : stated.list()) sizes.push_back(entry.whole(0).value_or(0));
  if (sizes.size() != 3) stated.refuse("must have three entries: time, height and width");
  sizes.resize(3);
  return sizes;
}

/// M-RoPE's three axes.
inline void read_three_axes(const Block& block, LayerRope& layer) {
  const Axes order = block.config.type.axes;
  const Index pairs = layer.spec.rotary_dim / 2;
  const bool interleaves = order == Axes::interleaved;
  const Value flag = block["mrope_interleaved"] | block["interleaved"];
  if (flag.flag().value_or(interleaves) != interleaves)
    flag.must_be(interleaves ? "true for this model type" : "false for this model type");
  const Value stated = block["mrope_section"];
  const std::vector<Index> sizes = read_sections(stated, block.config.type);
  layer.axes = 3;
  if (interleaves) {  // Unlike `MRope`, transformers takes sections of any sum.
    layer.axis_of_pair = interleave_sections(sizes, pairs);
    return;
  }

  const auto dealt = deal_sections(sizes, Sections::contiguous, pairs);
  if (!dealt) return stated.refuse(std::string("does not fit: ") + dealt.error().message());
  layer.axis_of_pair = *dealt;
  if (order == Axes::space_first) {
    if (sizes[0] != sizes[1]) stated.refuse("must give height and width the same number of pairs");
    Index pair = 0;
    for (Index& axis : layer.axis_of_pair) axis = axis == 2 ? 0 : 1 + pair++ % 2;
  }
}

inline void read_axes(const Block& block, LayerRope& layer) {
  const Axes order = block.config.type.axes;
  if (order == Axes::one) return;
  if (order == Axes::grid) return read_patches(block.config, layer);
  if (order == Axes::alternating) {
    layer.axes = 2;
    for (Index pair = 0; pair < layer.spec.rotary_dim / 2; ++pair)
      layer.axis_of_pair.push_back(pair % 2);
    return;
  }
  if (order == Axes::by_channel) {
    const Value stated = block["mrope_section"] | block["xdrope_section"];
    if (stated.list().size() > 1) {
      stated.refuse(
          "gives the two channels of a pair different axes, which a plan cannot: remove it to "
          "get the plan for text alone");
    }
    return;
  }
  read_three_axes(block, layer);
}

}  // namespace fastrope::detail::hf
