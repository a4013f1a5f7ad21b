#pragma once

// A RoPE node's parameters and sources, and the turns that they give.

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "fastrope/compat/ggml/args.hpp"
#include "fastrope/compat/ggml/tensor.hpp"

namespace fastrope::detail {

/// A RoPE node's `op_params`. Older versions leave zeros where they lack one.
struct GgmlParams {
  std::int32_t unused;
  std::int32_t n_dims;
  std::int32_t mode;
  std::int32_t no_truncate;
  std::int32_t n_ctx_orig;
  float freq_base, freq_scale, ext_factor, attn_factor, beta_fast, beta_slow;
  std::int32_t sections[4];
  std::int32_t n_offs;
};

/// All that a node's frequencies depend on.
struct GgmlRope {
  GgmlParams params;
  Index head_dim;
  const float* factors;

  FASTROPE_INLINE Index axes() const noexcept { return (params.mode & ggml::mrope) != 0 ? 4 : 1; }
  FASTROPE_INLINE Index pairs() const noexcept {
    return params.mode == ggml::vision ? params.n_dims : params.n_dims / 2;
  }
};

constexpr const char* unknown_to_ggml_compute =
    "the ggml node has a parameter or a source that this version of fastrope does not know";

template <class Tensor>
static FASTROPE_INLINE Status read_node(const Tensor& node, GgmlRope& rope) noexcept {
  constexpr std::size_t known = sizeof(GgmlParams) / sizeof(std::int32_t);
  static_assert(sizeof node.op_params >= sizeof(GgmlParams));
  if (!has_only(node, known, 3)) return {Code::unsupported, unknown_to_ggml_compute};
  if (node.src[0] == nullptr || node.src[1] == nullptr)
    return {Code::bad_view, "a ggml tensor is null"};

  rope = {read<GgmlParams>(node.op_params), node.src[0]->ne[0], nullptr};
  if (const Tensor* const factors = node.src[2]) {
    if (!has_rows_of<float>(*factors) || factors->ne[0] < rope.pairs() || factors->data == nullptr)
      return {Code::bad_scaling, "ggml: freq_factors must be contiguous f32, one per pair"};
    rope.factors = static_cast<const float*>(factors->data);
  }
  return check_ggml_positions(*node.src[1], rope.axes(), node.src[0]->ne[2]);
}

static inline Status translate(const GgmlRope& rope, GgmlScheme& scheme) noexcept {
  const GgmlParams& p = rope.params;
  const auto [t, h, w, extra] = p.sections;
  if (p.unused != 0 || (p.no_truncate & ~1) != 0 || (rope.axes() == 1 && (t | h | w | extra) != 0))
    return {Code::unsupported, unknown_to_ggml_compute};
  if (p.n_dims < 0 || p.n_dims % 2 != 0 || p.n_offs < 0 ||
      Index{p.n_offs} + p.n_dims > rope.head_dim)
    return {Code::bad_spec, "ggml: n_dims must be even, and lie inside the head after n_offs"};
  const auto wide = [](float value) FASTROPE_INLINE_LAMBDA { return static_cast<double>(value); };
  scheme.args = {rope.factors,
                 p.n_dims,
                 p.mode,
                 p.n_ctx_orig,
                 wide(p.freq_base),
                 wide(p.freq_scale),
                 wide(p.ext_factor),
                 wide(p.attn_factor),
                 wide(p.beta_fast),
                 wide(p.beta_slow),
                 {t, h, w, extra},
                 p.n_offs,
                 p.no_truncate == 0};
  return translate(scheme, rope.head_dim);
}

/// Writes `[axes][groups]` for these pairs alone.
static inline Status derive_turns(const GgmlScheme& scheme, Range pairs,
                                  TurnGroup* turns) noexcept {
  const Index groups = groups_for(pairs.size());
  std::memset(turns, 0, static_cast<std::size_t>(scheme.axes * groups) * sizeof(TurnGroup));
  for (Index i = 0; i < pairs.size(); ++i) {
    const GgmlPair pair = scheme.pair_at(pairs.begin + i);
    FASTROPE_TRY(check_frequency(pair));
    set_turns(turns + pair.axis * groups, i, to_turns(pair.frequency));
  }
  return {};
}

}  // namespace fastrope::detail
