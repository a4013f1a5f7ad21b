#pragma once

// What each thread of a block does: `share_angles`, and after a barrier `run_heads`. A `Team`
// stands for its team, so that tests can run the same code on a CPU:
//
//     team.each(work)  calls work(thread) for each of its threads;
//     team.sum(work)   also adds up the floats that they return, for all of them to see.

#include <cmath>
#include <cstddef>
#include <utility>

#include "fastrope/cuda/head.cuh"

namespace fastrope::detail::gpu {

struct Place {
  int row;
  int head_set;
  int part;
  int thread;  // In its block.
};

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
  if (call.plan.turns != nullptr) return Fault::none;
  const Fixed position = coordinate_at(positions, at, 0);
  return position.fraction == 0 && position.whole < static_cast<std::uint64_t>(call.table.rows)
             ? Fault::none
             : Fault::table_row;
}

static FASTROPE_SHARED cuda::Turn find_turn(const CallJob& call, PositionEntry at, int head_set,
                                            int pair) noexcept {
  const auto coordinate = [&](Index axis) { return coordinate_at(call.positions, at, axis); };
  if (call.plan.turns != nullptr)
    return compute_turn(call.plan, call.scale, call.turns_back, head_set, pair, coordinate);
  const TableJob& table = call.table;
  const Index i = static_cast<Index>(coordinate(0).whole) * table.row_stride +
                  head_set * table.set_stride + pair * table.pair_stride;
  const float sin = load_floats<1>(table.sin, i).at[0];
  return {load_floats<1>(table.cos, i).at[0], call.turns_back ? -sin : sin};
}

/// Writes this thread's share of the block's cosines and sines. If the token's position is bad, it
/// returns false in every thread of the block.
static FASTROPE_SHARED bool share_angles(const CallJob& call, Place place, float* angles) noexcept {
  const PositionEntry at = find_position(call.positions, call.grid, place.row);
  if (const Fault fault = position_fault(call, at, place.row); fault != Fault::none) {
    if (place.thread == 0) report(call, fault);
    return false;
  }
  FASTROPE_ROLLED
  for (int pair = place.thread; pair < call.pairs; pair += block_threads) {
    const cuda::Turn turn = find_turn(call, at, place.head_set, pair);
    angles[pair] = turn.cos;
    angles[call.pairs + pair] = turn.sin;
  }
  return true;
}

/// A token's first head. Null if its slot is negative, or else past the end, which is a fault.
static FASTROPE_SHARED std::byte* find_row(const CallJob& call, const ViewJob& job,
                                           Place place) noexcept {
  const View& view = job.view;
  int row = place.row;
  if (view.has_slots()) {
    const Index slot = view.slots.integer(row);
    if (slot >= view.grid().rows() && place.thread == 0) report(call, Fault::slot);
    if (slot < 0 || slot >= view.grid().rows()) return nullptr;
    row = static_cast<int>(slot);
  }
  const Index batch = job.by_tokens.quotient(row);
  return view.address(batch, row - batch * view.tokens);
}

static FASTROPE_SHARED float norm_factor(const GainJob& gain, float squares) noexcept {
  return gain.scale / sqrtf(squares * gain.per_square + gain.epsilon);
}

/// Every thread of a team takes the same branches here.
template <class Team, int N, class Types>
static FASTROPE_SHARED void run_operand(const CallJob& call, const OperandJob& job, Place place,
                                        const float* angles) noexcept {
  if (place.head_set >= job.head_sets) return;
  const int teams = block_threads >> job.team_shift;
  const int round = place.part - job.first_part + (place.part < job.first_part ? call.parts : 0);
  const int first = round * teams + (place.thread >> job.team_shift);
  // In place, no head of a whole row may be written until all have been read: one team takes them.
  const bool whole_row = Types::when == Gain::before && job.gain.whole_row;
  if (first >= (whole_row ? 1 : job.heads_per_set)) return;
  const std::byte* const source = find_row(call, job.source, place);
  std::byte* const destination = find_row(call, job.destination, place);
  if (source == nullptr || destination == nullptr) return;

  const Team team{place.thread, 1 << job.team_shift};
  const auto head_at = [&](int in_set) {
    const int index = place.head_set * job.heads_per_set + in_set;
    const View& from = job.source.view;
    const View& to = job.destination.view;
    return Head<N, Types>{
        job,
        angles,
        call.plan.spec.pairing == Pairing::half,
        reinterpret_cast<const typename Types::From*>(source +
                                                      index * from.bytes(from.head_stride)),
        reinterpret_cast<typename Types::To*>(destination + index * to.bytes(to.head_stride)),
        index * job.gain.weight_step};
  };

  const int together = whole_row ? job.heads_per_set : 1;  // The heads under one norm.
  const int step = whole_row ? together : call.parts * teams;
  FASTROPE_ROLLED
  for (int begin = first; begin < job.heads_per_set; begin += step) {
    float factor = job.gain.scale;
    if (Types::when != Gain::none && job.gain.normalises) {
      float squares = 0;
      FASTROPE_ROLLED
      for (int i = begin; i < begin + together; ++i)
        squares += team.sum([&](int thread) { return head_at(i).squares(thread); });
      factor = norm_factor(job.gain, squares);
    }
    FASTROPE_ROLLED
    for (int i = begin; i < begin + together; ++i)
      team.each([&](int thread) { head_at(i).write(thread, factor); });
  }
}

template <class Team, bool Wide, class... Types, std::size_t... I>
static FASTROPE_SHARED void run_heads(const Launch<sizeof...(Types)>& launch,
                                      std::index_sequence<I...> /*operands*/, Place place,
                                      const float* angles) noexcept {
  (run_operand<Team, (Wide ? wide_chunk<typename Types::From> : 1), Types>(
       launch.call, launch.operands[I], place, angles),
   ...);
}

}  // namespace fastrope::detail::gpu
