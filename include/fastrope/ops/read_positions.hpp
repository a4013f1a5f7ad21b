#pragma once

#include <cstdint>

#include "fastrope/core/fixed_point.hpp"
#include "fastrope/core/positions.hpp"
#include "fastrope/core/status.hpp"
#include "fastrope/kernels/jobs.hpp"
#include "fastrope/ops/grid.hpp"

namespace fastrope::detail {

/// Reads no position, so it also serves arrays that the host cannot see.
static FASTROPE_INLINE Status check_position_shape(const PositionSource& positions, Grid grid,
                                                   Index axes) noexcept {
  using Kind = PositionSource::Kind;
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
  if (grid.rows() != 0 && positions.kind >= Kind::batch_offsets &&
      (positions.values.data == nullptr ||
       (positions.kind == Kind::ragged && positions.starts.data == nullptr))) {
    return {Code::bad_positions, "an array of positions, offsets or starts is null"};
  }
  return {};
}

static inline Status check_sequence_starts(NumberList starts, Index sequences,
                                           Index rows) noexcept {
  if (starts.integer(0) != 0 || starts.integer(sequences) != rows) {
    return {Code::bad_positions, "ragged starts must run from 0 to the number of tokens"};
  }
  for (Index s = 0; s < sequences; ++s) {
    if (starts.integer(s) > starts.integer(s + 1))
      return {Code::bad_positions, "ragged starts must not decrease"};
  }
  return {};
}

static FASTROPE_INLINE Status check_position_values(const PositionSource& positions,
                                                    Grid grid) noexcept {
  if (positions.values.is_fractional()) {
    for (Index i = 0; i < positions.count * positions.axes; ++i) {
      if (!is_within(positions.values.real(i), 0x1p63)) {
        return {Code::bad_positions, "a position is NaN, infinite or not under 2^63 in size"};
      }
    }
  }
  if (positions.kind != PositionSource::Kind::ragged) return {};
  return check_sequence_starts(positions.starts, positions.count, grid.rows());
}

static FASTROPE_INLINE Fixed whole_number(Index value) noexcept {
  return {static_cast<std::uint64_t>(value), 0};
}

static inline void read_ragged(const PositionSource& positions, Range rows, Fixed* out) noexcept {
  Index sequence = 0;
  for (Index end = positions.count; end - sequence > 1;) {
    const Index middle = sequence + (end - sequence) / 2;
    (positions.starts.integer(middle) <= rows.begin ? sequence : end) = middle;
  }
  for (Index row = rows.begin; row < rows.end; ++row) {
    while (positions.starts.integer(sequence + 1) <= row) ++sequence;
    *out++ =
        positions.values.fixed(sequence) + whole_number(row - positions.starts.integer(sequence));
  }
}

static FASTROPE_INLINE void read_list(const PositionSource& positions, Range rows,
                                      Fixed* out) noexcept {
  const Index axes = positions.axes;
  const Index token_step = positions.axis_major ? 1 : axes;
  const Index axis_step = positions.axis_major ? positions.count : 1;
  const NumberList values = positions.values;
  // A list that batch entries share starts again with each.
  Index token = rows.begin < positions.count ? rows.begin : rows.begin % positions.count;
  for (Index row = rows.begin; row < rows.end; ++row) {
    for (Index axis = 0; axis < axes; ++axis)
      *out++ = values.fixed(token * token_step + axis * axis_step);
    if (++token == positions.count) token = 0;
  }
}

/// Writes the coordinates of `rows` to `out`, as `[rows][positions.axes]`.
static FASTROPE_INLINE void read_positions(const PositionSource& positions, Grid grid, Range rows,
                                           Fixed* out) noexcept {
  using Kind = PositionSource::Kind;
  if (positions.kind == Kind::ragged) return read_ragged(positions, rows, out);
  if (positions.kind == Kind::list) return read_list(positions, rows, out);
  const Fixed first = whole_number(positions.first);
  const Kind kind = positions.kind;
  if (kind == Kind::constant || kind == Kind::in_order ||
      (kind == Kind::consecutive && grid.batches == 1)) {
    const Index step = kind == Kind::constant ? 0 : 1;
    for (Index row = rows.begin; row < rows.end; ++row) *out++ = first + whole_number(row * step);
    return;
  }
  Cell cell = grid.cell(rows.begin);
  for (Index row = rows.begin; row < rows.end; ++row, cell = grid.next(cell)) {
    *out++ = (kind == Kind::consecutive ? first : positions.values.fixed(cell.batch)) +
             whole_number(cell.token);
  }
}

}  // namespace fastrope::detail
