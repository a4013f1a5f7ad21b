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

namespace detail {

/// The axes take turns while their sections last. The first takes whatever the others leave.
inline std::vector<Index> interleave_sections(const std::vector<Index>& sizes, Index pairs) {
  const auto axes = static_cast<Index>(sizes.size());
  std::vector<Index> axis_of_pair;
  for (Index pair = 0; pair < pairs; ++pair) {
    const bool has_room = pair / axes < sizes[static_cast<std::size_t>(pair % axes)];
    axis_of_pair.push_back(has_room ? pair % axes : 0);
  }
  return axis_of_pair;
}

/// The axis of each pair.
inline Result<std::vector<Index>> deal_sections(const std::vector<Index>& sizes, Sections order,
                                                Index pairs) {
  if (order != Sections::contiguous && order != Sections::interleaved) {
    return Error(Code::bad_scaling, "MRope: choose Sections::contiguous or Sections::interleaved");
  }
  const auto axes = static_cast<Index>(sizes.size());
  if (auto error = check_axes("MRope", axes)) return *error;
  std::vector<Index> axis_of_pair;
  Index axis = 0;
  for (const Index size : sizes) {
    if (size < 0 || size > pairs)
      return bad_parameter("MRope", {"each section", size}, "from 0 to " + text(pairs) + " pairs");
    axis_of_pair.insert(axis_of_pair.end(), static_cast<std::size_t>(size), axis++);
  }
  if (const auto sum = static_cast<Index>(axis_of_pair.size()); sum != pairs) {
    return bad_parameter("MRope", {"the sum of the sections", sum},
                         text(pairs) + ", the number of pairs");
  }
  if (order == Sections::interleaved) return interleave_sections(sizes, pairs);
  return axis_of_pair;
}

}  // namespace detail

/// Multimodal RoPE: each axis turns a section of the pairs, and the frequencies run on across the
/// sections. Equal coordinates give plain RoPE.
template <class Policy = Unscaled>
struct MRope {
  std::vector<Index> sizes{};  ///< Pairs per axis, as in `mrope_section`. They sum to all pairs.
  Sections order{};
  Policy policy{};

  Result<Frequencies> frequencies(const Spec& spec, Index seq_len) const {
    const auto axis_of_pair = detail::deal_sections(sizes, order, spec.rotary_dim / 2);
    if (!axis_of_pair) return axis_of_pair.error();
    return OnAxes<Policy>{static_cast<Index>(sizes.size()), *axis_of_pair, policy}.frequencies(
        spec, seq_len);
  }
};

MRope(std::vector<Index>, Sections)->MRope<>;
template <class Policy>
MRope(std::vector<Index>, Sections, Policy) -> MRope<Policy>;

}  // namespace fastrope
