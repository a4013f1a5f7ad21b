#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <fastrope/fastrope.hpp>

namespace bench {

namespace fr = fastrope;
using fr::Index;

enum class Type { f32, f16, bf16, f64, fp8, q8_0 };

/// Calls `visit` with a value of the C++ type that `type` names, which is not a quantised one.
template <class Visit>
auto with_type(Type type, const Visit& visit) {
  if (type == Type::f16) return visit(fr::f16{});
  if (type == Type::bf16) return visit(fr::bf16{});
  if (type == Type::f64) return visit(double{});
  return visit(float{});
}

/// Which of fastrope's calls is timed. Peers do the same job in their own way.
enum class Call {
  rotate,
  into,   ///< Out of place, to `Workload::output`.
  fused,  ///< RMSNorm and rotation of Q in place and of K into a paged cache of that type.
  shift,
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
  fill,  ///< A table with a row for each token.
  plan,  ///< `make_plan` with dynamic NTK.
};

/// Q and K as the rows `[tokens, q_heads + k_heads, head_dim]`, at consecutive positions. Peers
/// that take one tensor get all the heads at once, which is their best case.
struct Workload {
  Call call = Call::rotate;
  Type type = Type::f32;
  fr::Pairing pairing = fr::Pairing::half;
  Index tokens = 1;
  Type output = type;
  Index q_heads = 32;
  Index k_heads = 8;
  Index head_dim = 128;

  static constexpr double base = 500000;
  static constexpr Index first_position = 100;
  static constexpr float epsilon = 1e-6F;

  Index heads() const { return q_heads + k_heads; }
  Index pairs() const { return head_dim / 2; }
  Index elements() const { return tokens * heads() * head_dim; }
  bool rotates() const { return call != Call::fill && call != Call::plan; }
  bool turns_back() const { return call == Call::unrotate || call == Call::backward; }
  std::string name() const;
};

/// Values of one type, aligned to a cache line.
class Array {
 public:
  Array(Type type, Index size);

  Index size() const { return size_; }
  std::size_t bytes() const;
  template <class T = void>
  T* data() {
    return static_cast<T*>(static_cast<void*>(lines_.data()));
  }

  double get(Index i);
  void set(Index i, double value);

 private:
  struct alignas(64) Line {
    std::byte bytes[64];
  };

  Type type_;
  Index size_;
  std::vector<Line> lines_;
};

/// What a workload works on. The same values, within [-1, 1], every time.
struct Data {
  explicit Data(const Workload& workload);

  Array rows;
  Array output;                         ///< All the heads for `into`; K's for `fused`.
  Array weights;                        ///< Of the norm.
  std::vector<std::int32_t> positions;  ///< Four equal planes.
  std::vector<std::int64_t> slots;      ///< 0, 1, 2, ...
};

/// cos and sin as `[first_position + tokens, pairs]`, from libm in double.
struct Tables {
  Array cos;
  Array sin;
};
Tables make_tables(const Workload& workload, Type type);

}  // namespace bench
