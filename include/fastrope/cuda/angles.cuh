#pragma once

// A block's angles, which its threads compute once for each of its lines.

#include "fastrope/cuda/job.cuh"
#include "fastrope/cuda/turn.cuh"

namespace fastrope::detail::gpu {

/// In a block's shared memory.
struct BlockAngles {
  float* values;  // For each line, the cosines and then the sines.
  bool* is_good;  // For each line, whether its position is one.
};

struct Place {
  int block;  // Among its operand's.
  int thread;
};

static FASTROPE_SHARED int first_line(const Spread& spread, Place place) noexcept {
  return spread.teams_per_line.divide(place.block * spread.teams_per_block).quotient;
}

static FASTROPE_SHARED void report(const CallJob& call, Fault fault) noexcept {
#ifdef __CUDA_ARCH__
  atomicExch(reinterpret_cast<int*>(call.fault), static_cast<int>(fault));
#else
  *call.fault = fault;
#endif
}

static FASTROPE_SHARED Fault position_fault(const CallJob& call, PositionEntry at,
                                            Index row) noexcept {
  const Positions& positions = call.positions;
  if (positions.kind == Positions::Kind::ragged &&
      (at.steps < 0 || at.steps > row || row >= positions.starts.integer(at.entry + 1)))
    return Fault::ragged_starts;
  FASTROPE_ROLLED
  for (Index axis = 0; axis < positions.axes; ++axis) {
    if (!is_position(positions.values, at.entry + axis * at.axis_step)) return Fault::position;
  }
  return Fault::none;
}

/// One thread's share of a line's angles.
class AngleShare {
 public:
  FASTROPE_SHARED AngleShare(const CallJob& call, const OperandJob& job, Place place,
                             BlockAngles angles) noexcept
      : call_(call), job_(job), angles_(angles) {
    const Spread& spread = job.spread;
    const Division thread = spread.threads_per_line.divide(place.thread);
    const int line = first_line(spread, place) + thread.quotient;
    const auto [row, head_set] = job.head_sets.divide(line);
    row_ = row;
    head_set_ = head_set;
    line_in_block_ = thread.quotient;
    first_pair_ = thread.remainder;
    is_idle_ = line_in_block_ >= spread.lines_per_block || row >= call.grid.rows() ||
               (first_pair_ >= job.pairs && first_pair_ != 0);
  }

  /// If the call has plain positions. This takes few steps and few registers.
  FASTROPE_SHARED void write_plain() const noexcept {
    if (is_idle_) return;
    const Fixed position = whole_number(plain_position(call_.positions, row_));
    write(Fault::none, 1, [&](int /*axis*/) { return position; });
  }

  FASTROPE_SHARED void write_any() const noexcept {
    if (is_idle_) return;
    const PositionEntry at = find_position(call_.positions, call_.grid, row_);
    write(position_fault(call_, at, row_), call_.axes,
          [&](int axis) { return coordinate_at(call_.positions, at, axis); });
  }

 private:
  template <class Coordinate>
  FASTROPE_SHARED void write(Fault fault, int axes, const Coordinate& coordinate) const noexcept {
    if (fault == Fault::none && call_.turns != nullptr) {
      const TurnGroup* const turns = call_.turns + times(head_set_, axes * call_.groups);
      each_pair([&](int pair) {
        return compute_turn(turns, call_.groups, axes, call_.scale, call_.turns_back, pair,
                            coordinate);
      });
    } else if (fault == Fault::none) {
      fault = read_table(coordinate(0));
    }
    if (first_pair_ != 0) return;
    angles_.is_good[line_in_block_] = fault == Fault::none;
    if (fault != Fault::none) report(call_, fault);
  }

  FASTROPE_SHARED Fault read_table(Fixed position) const noexcept {
    const TableJob& table = call_.table;
    if (position.fraction != 0 || position.whole >= static_cast<std::uint64_t>(table.rows))
      return Fault::table_row;
    const Index first =
        static_cast<Index>(position.whole) * table.row_stride + times(head_set_, table.set_stride);
    each_pair([&](int pair) {
      const Index i = first + pair * table.pair_stride;
      const float cos = load_floats<1>(table.cos, i).at[0];
      const float sin = load_floats<1>(table.sin, i).at[0];
      return cuda::Turn{cos, call_.turns_back ? -sin : sin};
    });
    return Fault::none;
  }

  template <class TurnOf>
  FASTROPE_SHARED void each_pair(const TurnOf& turn_of) const noexcept {
    float* const cos = angles_.values + 2 * job_.pairs * line_in_block_;
    FASTROPE_ROLLED
    for (int pair = first_pair_; pair < job_.pairs; pair += job_.spread.threads_per_line.value) {
      const cuda::Turn turn = turn_of(pair);
      cos[pair] = turn.cos;
      cos[job_.pairs + pair] = turn.sin;
    }
  }

  const CallJob& call_;
  const OperandJob& job_;
  BlockAngles angles_;
  int row_;
  int head_set_;
  int line_in_block_;
  int first_pair_;
  bool is_idle_;
};

}  // namespace fastrope::detail::gpu
