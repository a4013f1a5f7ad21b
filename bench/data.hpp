#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "workload.hpp"

namespace bench {

struct alignas(64) CacheLine {
  std::byte bytes[64];
};

std::size_t bytes_of(Type type, Index size);

/// Values of one type. Copies share them.
class Array {
 public:
  /// In new memory, from the start of a cache line.
  Array(Type type, Index size);
  /// The same memory seen as other values, of which the first `skipped` are left out.
  Array reused_as(Type type, Index size, Index skipped) const;

  Index size() const { return size_; }
  std::size_t bytes() const { return bytes_of(type_, size_); }
  template <class T = void>
  T* data() const {
    return reinterpret_cast<T*>(first_);
  }

  double get(Index i) const;
  void set(Index i, double value) const;

 private:
  Type type_;
  Index size_;
  std::shared_ptr<CacheLine[]> lines_;
  std::byte* first_;
};

/// cos and sin as `[tokens, pairs]`, from libm in double.
struct Tables {
  Array cos;
  Array sin;
};

/// What a workload works on. All workloads and contenders share the memory of `rows` and `output`.
class Data {
 public:
  explicit Data(const Workload& workload);

  /// Puts the initial values, which are within [-1, 1], back into `rows`.
  void reset() const;
  double initial(Index i) const { return pattern_.get(i % pattern_.size()); }
  const Tables& tables(Type type);

  Array rows;
  Array output;                         ///< Laid out as `rows`; only K's heads for `fused`.
  Array weights;                        ///< Of the norm.
  std::vector<std::int32_t> positions;  ///< Four equal planes.
  std::vector<std::int64_t> in_order;   ///< 0, 1, 2, ...: slots, and rows of the tables.
  std::vector<Array> buffers;           ///< Whatever else a contender needs kept.

 private:
  Workload workload_;
  Array pattern_;
  std::map<Type, Tables> tables_;
};

/// Whether `data` holds what one run of the workload should leave, on a sample of its tokens.
bool is_right(const Workload& workload, Data& data);

}  // namespace bench
