#pragma once

// Names nothing of fastrope's, so that two checkouts of it can share one program.

#include <cstdint>
#include <string>
#include <vector>

namespace bench {

using Index = std::int64_t;

enum class Type { f32, f16, bf16, f64, fp8, q8_0 };
enum class Pairing { half, interleaved };

const char* name_of(Type type);

/// Which of fastrope's calls is timed. The others do the same job in their own way.
enum class Op {
  rotate,
  into,      ///< Out of place, to `Workload::output`.
  prepared,  ///< With angles that were filled in beforehand.
  fused,     ///< RMSNorm and rotation, of Q in place and of K into a paged cache of that type.
  shift,     ///< By one distance.
  unrotate,
  backward,
  table,  ///< With a table of the data's own type.
  mrope,  ///< Three axes.
  mixed,  ///< Two axes and frequencies for each KV head, with prepared angles.
  // The rest have no `Call`.
  one_head,  ///< `rotate_head` on each head in turn.
  ggml,
  onnx,
  vllm,
  fill,  ///< A table with a row for each token.
  plan,  ///< `make_plan` with dynamic NTK.
};

enum class Layout {
  rows,        ///< `[tokens, q_heads + k_heads, head_dim]`
  qkv,         ///< The same, with V's heads after K's.
  separate,    ///< Q and K, each dense and token-major.
  head_major,  ///< `[q_heads + k_heads, tokens, head_dim]`
};

enum class Condition {
  usual,
  unaligned,  ///< Arrays start one element past a cache line.
  scattered,  ///< Each token is a sequence of its own, at its own position.
  cold,       ///< Other data has pushed everything out of the caches.
  two_threads,
  avx2,  ///< fastrope is held to this path.
  portable,
};

/// Where a view starts in its array, and its strides, in elements.
struct Placement {
  Index start;
  Index heads;
  Index token_stride;
  Index head_stride;
};

struct Shape {
  Index heads = 40;  ///< Of Q and K together.
  Index head_dim = 128;
  Index rotary_dim = head_dim;
  Index rotary_offset = 0;
};

struct Workload : Shape {
  Op op = Op::rotate;
  Type type = Type::f32;
  Pairing pairing = Pairing::half;
  Layout layout = Layout::rows;
  Condition condition = Condition::usual;
  Type output = type;
  Index tokens = 1;

  static constexpr double base = 500000;
  static constexpr float epsilon = 1e-6F;

  Index k_heads() const { return (heads + 3) / 5; }
  Index q_heads() const { return heads - k_heads(); }
  Index row_heads() const { return heads + (layout == Layout::qkv ? k_heads() : 0); }
  Index pairs() const { return rotary_dim / 2; }
  Index elements() const { return tokens * row_heads() * head_dim; }
  Index position(Index token) const;
  double frequency(Index pair) const;

  Placement q() const;
  Placement k() const;
  /// Q and K as one view, which is how peers get them: their best case. Not for `separate`.
  Placement both() const;
  /// Of a head's first channel. Heads count across Q and K.
  Index offset(Index token, Index head) const;

  bool is_half() const { return pairing == Pairing::half; }
  bool is_dense() const { return layout == Layout::rows || layout == Layout::head_major; }
  bool rotates() const { return op != Op::fill && op != Op::plan; }
  bool turns_back() const { return op == Op::unrotate || op == Op::backward; }
  /// Whether it is a forward rotation that a table of cos and sin can do, into the same type.
  bool is_plain() const;
  /// Whether the condition is one that only fastrope can be put under.
  bool is_ours_alone() const { return condition >= Condition::two_threads; }

  /// The call, types, pairing, `tokens x heads x head_dim`, and whatever else is not the default.
  std::string name() const;
};

struct Suite {
  std::string name;
  std::vector<Workload> workloads = {};
};

/// Everything that is timed. The last suite's shapes are drawn from `seed`.
std::vector<Suite> suites(unsigned seed);

}  // namespace bench
