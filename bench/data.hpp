#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include <fastrope/core/elements.hpp>

#include "workload.hpp"

namespace bench {

/// Calls `visit` with a value of the C++ type that `type` names, which is not a quantised one.
template <class Visit>
auto with_type(Type type, const Visit& visit) {
  if (type == Type::f16) return visit(fr::f16{});
  if (type == Type::bf16) return visit(fr::bf16{});
  if (type == Type::f64) return visit(double{});
  return visit(float{});
}

std::size_t bytes_of(Type type, Index size);

/// Values of one type, from the start of a cache line or one element past it.
class Array {
 public:
  Array(Type type, Index size, bool unaligned = false);

  Index size() const { return size_; }
  std::size_t bytes() const { return bytes_of(type_, size_); }
  template <class T = void>
  T* data() {
    return reinterpret_cast<T*>(lines_.front().bytes + skipped_);
  }

  double get(Index i);
  void set(Index i, double value);

 private:
  struct alignas(64) Line {
    std::byte bytes[64];
  };

  Type type_;
  Index size_;
  std::size_t skipped_;
  std::vector<Line> lines_;
};

/// cos and sin as `[table_rows, pairs]`, from libm in double. Rows that no token uses are zero.
struct Tables {
  Array cos;
  Array sin;
};

/// What a workload works on. All its contenders share the same memory.
class Data {
 public:
  explicit Data(const Workload& workload);

  /// Puts the initial values, which are within [-1, 1], back into `rows`.
  void reset();
  double initial(Index i) { return pattern_.get(i % pattern_.size()); }
  Tables& tables(Type type);

  Array rows;
  Array output;                         ///< Laid out as `rows`; only K's heads for `fused`.
  Array weights;                        ///< Of the norm.
  std::vector<std::int32_t> positions;  ///< Four equal planes.
  std::vector<std::int64_t> wide_positions;
  std::vector<std::int64_t> slots;  ///< 0, 1, 2, ...

 private:
  Workload workload_;
  Array pattern_;
  std::map<Type, Tables> tables_;
};

}  // namespace bench
