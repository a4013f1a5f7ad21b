#pragma once

#include <cstdint>

#include "fastrope/core/fixed_point.hpp"
#include "fastrope/core/positions.hpp"
#include "fastrope/core/status.hpp"
#include "fastrope/kernels/jobs.hpp"
#include "fastrope/ops/grid.hpp"

namespace fastrope::detail {

/// Reads no position, so it also serves arrays that the host cannot see.
static FASTROPE_INLINE Status check_position_shape(const PositionSource& positions,
                                                   Grid grid) noexcept {
  using Kind = PositionSource::Kind;
  if (positions.kind == Kind::list && positions.count != grid.rows() &&
      positions.count != grid.tokens) {
    return {Code::bad_positions, "the number of positions is neither tokens nor batches * tokens"};
  }
  if (positions.kind == Kind::batch_offsets && positions.count != grid.batches) {
    return {Code::bad_positions, "the number of position offsets differs from that of batches"};
  }
  if (positions.count < 0) return {Code::bad_positions, "the number of sequences is negative"};
  if (grid.rows() != 0 && positions.kind != Kind::consecutive &&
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
    for (Index i = 0; i < positions.count; ++i) {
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

/// Writes the position of each of `rows` to `out`.
static FASTROPE_INLINE void read_positions(const PositionSource& positions, Grid grid, Range rows,
                                           Fixed* out) noexcept {
  using Kind = PositionSource::Kind;
  if (positions.kind == Kind::ragged) return read_ragged(positions, rows, out);
  const bool shared = positions.count == grid.tokens;
  Cell cell = grid.cell(rows.begin);
  for (Index row = rows.begin; row < rows.end; ++row, cell = grid.next(cell)) {
    if (positions.kind == Kind::list) {
      *out++ = positions.values.fixed(shared ? cell.token : row);
    } else {
      const Fixed first = positions.kind == Kind::consecutive ? whole_number(positions.first)
                                                              : positions.values.fixed(cell.batch);
      *out++ = first + whole_number(cell.token);
    }
  }
}

}  // namespace fastrope::detail
