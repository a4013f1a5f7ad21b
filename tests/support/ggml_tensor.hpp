#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include <fastrope/fastrope.hpp>

namespace fastrope::test {

/// In an order that no version of ggml has.
enum GgmlOp {
  GGML_OP_NONE,
  GGML_OP_ROPE_BACK,
  GGML_OP_ROPE,
  GGML_OP_SET_ROWS,
  GGML_OP_RESHAPE,
  GGML_OP_VIEW,
  GGML_OP_MUL,
  GGML_OP_RMS_NORM
};

/// The members of `ggml_tensor` that the drop-in calls read, for tests that run without ggml. It
/// has more `op_params` than ggml has today.
struct GgmlTensor {
  int type;
  std::array<std::int64_t, 4> ne;
  std::array<std::size_t, 4> nb;
  void* data;
  GgmlOp op = GGML_OP_NONE;
  std::int32_t op_params[20]{};
  const GgmlTensor* src[10]{};
};

template <class T>
GgmlTensor ggml_tensor_of(int type, T* data, std::array<std::int64_t, 4> ne) {
  GgmlTensor tensor{type, ne, {sizeof(T)}, data};
  for (std::size_t i = 1; i < 4; ++i)
    tensor.nb[i] = tensor.nb[i - 1] * static_cast<std::size_t>(ne[i - 1]);
  return tensor;
}

/// What `ggml_rope_multi` makes in ggml 1.0, in place.
inline GgmlTensor ggml_rope_node(const GgmlTensor* a, const GgmlTensor* b,
                                 const GgmlTensor* factors, const ggml::RopeArgs& args) {
  const auto bits = [](double value) {
    return detail::bit_cast<std::int32_t>(static_cast<float>(value));
  };
  const auto [t, h, w, extra] = args.sections;
  return {a->type,
          a->ne,
          a->nb,
          a->data,
          GGML_OP_ROPE,
          {0, args.n_dims, args.mode, args.truncate ? 0 : 1, args.n_ctx_orig, bits(args.freq_base),
           bits(args.freq_scale), bits(args.ext_factor), bits(args.attn_factor),
           bits(args.beta_fast), bits(args.beta_slow), t, h, w, extra, args.n_offs},
          {a, b, factors}};
}

}  // namespace fastrope::test
