#pragma once

#include <cstddef>
#include <vector>

#include "fastrope/plan/axes/on_axes.hpp"
#include "fastrope/plan/frequencies.hpp"

namespace fastrope {

/// How M-RoPE deals its pairs out to the axes. Like the pairing, it has no default.
enum class Sections {
  contiguous = 1,  ///< TTTHHW: Qwen2-VL.
  interleaved,     ///< THWTHT: Qwen3-VL. Pairs that are left over go to the first axis.
};

/// Multimodal RoPE: each axis turns a section of the pairs, and the frequencies run on across the
/// sections. Equal coordinates give plain RoPE.
template <class Policy = Unscaled>
struct MRope {
  std::vector<Index> sizes{};  ///< Pairs per axis, as in `mrope_section`. They sum to all pairs.
  Sections order{};
  Policy policy{};

  Result<Frequencies> frequencies(const Spec& spec, Index seq_len) const {
    if (order != Sections::contiguous && order != Sections::interleaved) {
      return Error(Code::bad_scaling,
                   "MRope: choose Sections::contiguous or Sections::interleaved");
    }
    const Index pairs = spec.rotary_dim / 2;
    const auto axes = static_cast<Index>(sizes.size());
    if (auto error = detail::check_axes("MRope", axes)) return *error;
    std::vector<Index> axis_of_pair;
    for (Index axis = 0; axis < axes; ++axis) {
      if (size(axis) < 0 || size(axis) > pairs) {
        return detail::bad_parameter("MRope", {"each section", size(axis)},
                                     "from 0 to " + detail::text(pairs) + " pairs");
      }
      axis_of_pair.insert(axis_of_pair.end(), static_cast<std::size_t>(size(axis)), axis);
    }
    if (const auto sum = static_cast<Index>(axis_of_pair.size()); sum != pairs) {
      return detail::bad_parameter("MRope", {"the sum of the sections", sum},
                                   detail::text(pairs) + ", the number of pairs");
    }
    if (order == Sections::interleaved) {
      for (Index i = 0; i < pairs; ++i)
        axis_of_pair[static_cast<std::size_t>(i)] = i < axes * size(i % axes) ? i % axes : 0;
    }
    return OnAxes<Policy>{axes, axis_of_pair, policy}.frequencies(spec, seq_len);
  }

 private:
  Index size(Index axis) const { return sizes[static_cast<std::size_t>(axis)]; }
};

MRope(std::vector<Index>, Sections)->MRope<>;
template <class Policy>
MRope(std::vector<Index>, Sections, Policy) -> MRope<Policy>;

}  // namespace fastrope
