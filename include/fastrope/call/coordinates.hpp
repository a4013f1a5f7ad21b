#pragma once

// Positions: their checks, and each token's coordinates.

#include <cstdint>

#include "fastrope/call/view.hpp"
#include "fastrope/core/fixed_point.hpp"
#include "fastrope/core/positions.hpp"
#include "fastrope/core/status.hpp"

namespace fastrope::detail {

constexpr const char* bad_ragged_ends = "ragged starts must run from 0 to the number of tokens";

/// Reads no position, so it also serves arrays that the host cannot see.
static inline Status check_position_shape(const Positions& positions, Grid grid,
                                          Index axes) noexcept {
  using Kind = Positions::Kind;
  if (positions.axes != 1 && positions.axes != axes) {
    return {Code::bad_positions, "the positions and the plan differ in their numbers of axes"};
  }
  if (positions.kind == Kind::list && positions.count != grid.rows() &&
      positions.count != grid.tokens) {
    return {Code::bad_positions, "the number of positions is neither tokens nor batches * tokens"};
  }
  if (positions.kind == Kind::batch_offsets && positions.count != grid.batches) {
    return {Code::bad_positions, "the number of position offsets differs from that of batches"};
  }
  if (positions.count < 0) return {Code::bad_positions, "the number of sequences is negative"};
  if (positions.kind == Kind::ragged && positions.count == 0 && grid.rows() != 0)
    return {Code::bad_positions, bad_ragged_ends};
  if (grid.rows() != 0 && positions.kind >= Kind::batch_offsets &&
      (positions.values.data == nullptr ||
       (positions.kind == Kind::ragged && positions.starts.data == nullptr))) {
    return {Code::bad_positions, "an array of positions, offsets or starts is null"};
  }
  return {};
}

/// Not NaN, and small enough for `to_fixed`.
static FASTROPE_SHARED bool is_position(NumberList values, Index i) noexcept {
  return !values.is_fractional() || is_within(values.real(i), 0x1p63);
}

constexpr const char* not_a_position = "a position is NaN, infinite or not under 2^63 in size";

static inline Status check_position_values(const Positions& positions, Grid grid) noexcept {
  for (Index i = 0; positions.values.is_fractional() && i < positions.count * positions.axes; ++i) {
    if (!is_position(positions.values, i)) return {Code::bad_positions, not_a_position};
  }
  if (positions.kind != Positions::Kind::ragged) return {};
  const NumberList starts = positions.starts;
  if (starts.integer(0) != 0 || starts.integer(positions.count) != grid.rows())
    return {Code::bad_positions, bad_ragged_ends};
  for (Index s = 0; s < positions.count; ++s) {
    if (starts.integer(s) > starts.integer(s + 1))
      return {Code::bad_positions, "ragged starts must not decrease"};
  }
  return {};
}

/// A distance is as often negative as not, so 32 unsigned bits are taken to hold one that wrapped.
static FASTROPE_INLINE Positions as_distances(Positions positions) noexcept {
  if (positions.values.type != NumberList::Type::uint32) return positions;
  positions.values.type = NumberList::Type::int32;
  positions.first = bit_cast<std::int32_t>(static_cast<std::uint32_t>(positions.first));
  return positions;
}

/// A token's coordinates are `steps` past `values[entry]`, `values[entry + axis_step]` and so on,
/// or past `first` for the kinds without arrays.
struct PositionEntry {
  Index entry;
  Index axis_step;
  Index steps;
};

static FASTROPE_SHARED Index sequence_of(NumberList starts, Index sequences, Index row) noexcept {
  Index sequence = 0;
  for (Index end = sequences; end - sequence > 1;) {
    const Index middle = sequence + (end - sequence) / 2;
    if (starts.integer(middle) <= row) {
      sequence = middle;
    } else {
      end = middle;
    }
  }
  return sequence;
}

/// `AnyGrid` is a `Grid`, or a GPU's with its own `batch_of`.
template <class AnyGrid>
static FASTROPE_SHARED PositionEntry find_position(const Positions& positions, const AnyGrid& grid,
                                                   Index row) noexcept {
  using Kind = Positions::Kind;
  if (positions.kind == Kind::list) {
    // A list that batch entries share starts again with each.
    const Index token = row < positions.count ? row : row - grid.batch_of(row) * grid.tokens;
    if (positions.axes == 1) return {token, 0, 0};
    return positions.is_axis_major ? PositionEntry{token, positions.count, 0}
                                   : PositionEntry{token * positions.axes, 1, 0};
  }
  if (positions.kind == Kind::ragged) {
    const Index sequence = sequence_of(positions.starts, positions.count, row);
    return {sequence, 0, row - positions.starts.integer(sequence)};
  }
  if (positions.kind == Kind::constant) return {0, 0, 0};
  if (positions.kind == Kind::in_order) return {0, 0, row};
  const Index batch = grid.batch_of(row);
  return {batch, 0, row - batch * grid.tokens};
}

static FASTROPE_SHARED Fixed whole_number(Index value) noexcept {
  return {static_cast<std::uint64_t>(value), 0};
}

static FASTROPE_SHARED Fixed coordinate_at(const Positions& positions, PositionEntry at,
                                           Index axis) noexcept {
  const bool has_array = positions.kind >= Positions::Kind::batch_offsets;
  return (has_array ? positions.values.fixed(at.entry + axis * at.axis_step)
                    : whole_number(positions.first)) +
         whole_number(at.steps);
}

/// Whether token n of the call is at `positions.first + n`.
static FASTROPE_INLINE bool counts_up(const Positions& positions, Grid grid) noexcept {
  using Kind = Positions::Kind;
  return positions.kind == Kind::in_order ||
         (positions.kind == Kind::consecutive && grid.batches == 1);
}

/// Whether `plain_position` applies: they count up, or each token has a whole number in a list.
static FASTROPE_INLINE bool are_plain(const Positions& positions, Grid grid) noexcept {
  if (positions.kind != Positions::Kind::list) return counts_up(positions, grid);
  return positions.count == grid.rows() && !positions.values.is_fractional();
}

static FASTROPE_SHARED Index plain_position(const Positions& positions, Index row) noexcept {
  if (positions.kind == Positions::Kind::list) return positions.values.integer(row);
  return static_cast<Index>((whole_number(positions.first) + whole_number(row)).whole);
}

/// Writes the coordinates of `count` rows to `out`, as `[count][axes]`.
static FASTROPE_NOINLINE void read_coordinates(const Positions& positions, const Grid& grid,
                                               Index first_row, Index count, Index axes,
                                               Fixed* __restrict out) noexcept {
  for (Index row = first_row; row < first_row + count; ++row) {
    const PositionEntry at = find_position(positions, grid, row);
    for (Index axis = 0; axis < axes; ++axis) *out++ = coordinate_at(positions, at, axis);
  }
}

/// The position of `row` as a table's row, which is negative if it has a fraction.
static FASTROPE_INLINE Index table_row(const Positions& positions, Grid grid, Index row) noexcept {
  if (are_plain(positions, grid)) return plain_position(positions, row);
  Fixed position;
  read_coordinates(positions, grid, row, 1, 1, &position);
  return position.fraction == 0 ? static_cast<Index>(position.whole) : -1;
}

}  // namespace fastrope::detail
