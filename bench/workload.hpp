#pragma once

#include <cstdint>
#include <string>

#include <fastrope/core/heads.hpp>
#include <fastrope/plan/spec.hpp>

namespace bench {

namespace fr = fastrope;
using fr::Index;

enum class Type { f32, f16, bf16, f64, fp8, q8_0 };

const char* name_of(Type type);

/// Which of fastrope's calls is timed. Peers do the same job in their own way.
enum class Call {
  rotate,
  into,    ///< Out of place, to `Workload::output`.
  fused,   ///< RMSNorm and rotation of Q in place and of K into a paged cache of that type.
  shift,   ///< By one distance.
  replan,  ///< From one plan to another.
  unrotate,
  backward,
  prepared,
  table,     ///< A packed table of the data's own type.
  one_head,  ///< `rotate_head` on each head in turn.
  mrope,     ///< Three axes.
  mixed,     ///< Two axes and frequencies for each KV head, with prepared angles.
  ggml,
  onnx,
  vllm,
  eigen,
  fill,  ///< A table with a row for each token.
  plan,  ///< `make_plan` with dynamic NTK.
};

enum class Layout {
  rows,        ///< `[tokens, q_heads + k_heads, head_dim]`
  qkv,         ///< The same, with V's heads after K's.
  separate,    ///< Q and K, each dense and token-major.
  head_major,  ///< `[q_heads + k_heads, tokens, head_dim]`
};

/// Where a view starts in its array, and its strides, in elements.
struct Placement {
  Index start;
  Index heads;
  Index token_stride;
  Index head_stride;
};

struct Workload {
  Call call = Call::rotate;
  Type type = Type::f32;
  fr::Pairing pairing = fr::Pairing::half;
  Index tokens = 1;
  Type output = type;
  Index q_heads = 32;
  Index k_heads = 8;
  Index head_dim = 128;
  Index rotary_dim = head_dim;
  Index rotary_offset = 0;
  Layout layout = Layout::rows;
  bool scattered = false;  ///< Each token is a sequence of its own, at its own position.
  bool unaligned = false;  ///< Arrays start one element past a cache line.
  bool cold = false;       ///< Other data has pushed everything out of the caches.
  int threads = 1;
  Index first_position = 100;

  static constexpr double base = 500000;
  static constexpr float epsilon = 1e-6F;
  static constexpr Index scattered_range = 8192;

  fr::Spec spec() const { return {head_dim, base, pairing, rotary_dim, rotary_offset}; }
  Index heads() const { return q_heads + k_heads; }
  Index pairs() const { return rotary_dim / 2; }
  Index row_heads() const { return heads() + (layout == Layout::qkv ? k_heads : 0); }
  Index elements() const { return tokens * row_heads() * head_dim; }
  Index table_rows() const { return first_position + (scattered ? scattered_range : tokens); }
  Index position(Index token) const;
  double frequency(Index pair) const;

  Placement q() const;
  Placement k() const;
  /// Q and K as one view, which is how peers get them: their best case. Not for `separate`.
  Placement both() const;
  /// Of a head's first channel. Heads count across Q and K.
  Index offset(Index token, Index head) const;

  bool is_half() const { return pairing == fr::Pairing::half; }
  bool rotates() const { return call != Call::fill && call != Call::plan; }
  bool turns_back() const { return call == Call::unrotate || call == Call::backward; }
  /// Whether the job is a forward rotation that a table of cos and sin can do, into the same type.
  bool is_plain() const;

  /// The call, types, pairing, `tokens x heads x head_dim`, and whatever else is not the default.
  std::string name() const;
};

}  // namespace bench
