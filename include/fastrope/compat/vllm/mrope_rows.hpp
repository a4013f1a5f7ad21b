#pragma once

#include <cstddef>
#include <cstring>
#include <type_traits>

#include "fastrope/call/angles.hpp"
#include "fastrope/compat/tensor.hpp"
#include "fastrope/plan/table.hpp"

namespace fastrope::detail {

/// The rows of angles that M-RoPE puts together from three rows of a table.
template <class Integer, class Cache>
struct MRopeRows {
  Tensor<Integer> positions;
  Table<Cache> table;
  Tensor<const Index> sections;  // Only its sizes count.
  bool interleaved;

  FASTROPE_INLINE Index position(Index axis, Index token) const noexcept {
    return static_cast<Index>(positions.data[axis * positions.strides[0] + token]);
  }

  FASTROPE_INLINE Status check() const noexcept {
    const auto [t, h, w, unused] = sections.sizes;
    if (sections.rank != 3 || (t | h | w) >> 32 != 0 || t + h + w != table.pairs)
      return {Code::bad_scaling, "mrope_section must be three sizes that sum to rotary_dim / 2"};
    for (Index axis = 0; axis < 3; ++axis) {
      for (Index token = 0; token < positions.sizes[1]; ++token) {
        if (position(axis, token) < 0 || position(axis, token) >= table.rows)
          return {Code::bad_positions, not_a_table_row};
      }
    }
    return {};
  }

  FASTROPE_INLINE void write(Index token, std::remove_const_t<Cache>* row) const noexcept {
    const Index pairs = table.pairs;
    const auto row_of = [&](Index axis) FASTROPE_INLINE_LAMBDA {
      return table.cos + position(axis, token) * table.row_stride;
    };
    std::memcpy(row, row_of(0), static_cast<std::size_t>(2 * pairs) * sizeof(Cache));
    for (Index axis = 1, start = sections.sizes[0]; axis < 3; start += sections.sizes[axis++]) {
      const Cache* const from = row_of(axis);
      const Index size = sections.sizes[axis];
      const Index end = interleaved ? smaller(3 * size, pairs) : start + size;
      for (Index pair = interleaved ? axis : start; pair < end; pair += interleaved ? 3 : 1) {
        row[pair] = from[pair];
        row[pairs + pair] = from[pairs + pair];
      }
    }
  }
};

}  // namespace fastrope::detail
