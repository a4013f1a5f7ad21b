#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <fastrope/fastrope.hpp>

namespace bench {

namespace fr = fastrope;
using fr::Index;

enum class Type { f32, f16, bf16, f64 };

/// Calls `visit` with a value of the C++ type that `type` names.
template <class Visit>
auto with_type(Type type, const Visit& visit) {
  if (type == Type::f16) return visit(fr::f16{});
  if (type == Type::bf16) return visit(fr::bf16{});
  if (type == Type::f64) return visit(double{});
  return visit(float{});
}

inline Index size_of(Type type) {
  return with_type(type, [](auto element) { return Index{sizeof element}; });
}

/// Q and K as the rows `[tokens, q_heads + k_heads, head_dim]`, at consecutive positions. Peers
/// that take one tensor get all the heads at once, which is their best case.
struct Workload {
  Type type = Type::f32;
  fr::Pairing pairing = fr::Pairing::half;
  Index tokens = 1;
  Index q_heads = 32;
  Index k_heads = 8;
  Index head_dim = 128;

  static constexpr double base = 500000;
  static constexpr Index first_position = 100;

  Index heads() const { return q_heads + k_heads; }
  Index pairs() const { return head_dim / 2; }
  Index elements() const { return tokens * heads() * head_dim; }
  std::string name() const;
};

/// Elements of one type, aligned to a cache line.
class Array {
 public:
  Array(Type type, Index size);

  Type type() const { return type_; }
  Index size() const { return size_; }
  std::size_t bytes() const { return static_cast<std::size_t>(size_ * size_of(type_)); }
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

/// The same values within [-1, 1] on every call.
Array make_input(const Workload& workload);

/// cos and sin as `[first_position + tokens, pairs]`, from libm in double.
struct Tables {
  Array cos;
  Array sin;
};
Tables make_tables(const Workload& workload, Type type);

}  // namespace bench
