#pragma once

// What each thread of a launch does. A `Team` stands for its team, so that tests can run the same
// code on a CPU:
//
//     team.each(work)  calls work(thread) for each of its threads;
//     team.sum(work)   also adds up the `PerHead` that they return, for all of them to see.

#include <cmath>
#include <cstddef>
#include <utility>

#include "fastrope/cuda/heads.cuh"

namespace fastrope::detail::gpu {

/// A token's first head. Null if its slot is negative, or else past the end, which is a fault.
static FASTROPE_SHARED std::byte* find_row(const View& view, Index row, Fault* fault) noexcept {
  if (view.has_slots()) {
    row = view.slots.integer(row);
    if (row >= view.grid().rows()) *fault = Fault::slot;
    if (row < 0 || row >= view.grid().rows()) return nullptr;
  }
  const Index batch = view.grid().batch_of(row);
  return view.address(batch, row - batch * view.tokens);
}

static FASTROPE_SHARED Fault position_fault(const Positions& positions, PositionEntry at,
                                            Index row) noexcept {
  if (positions.kind == Positions::Kind::ragged &&
      (at.steps < 0 || at.steps > row || row >= positions.starts.integer(at.entry + 1)))
    return Fault::ragged_starts;
  for (Index axis = 0; axis < positions.axes; ++axis) {
    if (!is_position(positions.values, at.entry + axis * at.axis_step)) return Fault::position;
  }
  return Fault::none;
}

static FASTROPE_SHARED float norm_factor(const GainJob& gain, float squares,
                                         int channels) noexcept {
  return gain.scale / sqrtf(squares / static_cast<float>(channels) + gain.epsilon);
}

template <class Held, class Team>
static FASTROPE_SHARED float whole_row_factor(Held held, const Team& team) noexcept {
  const int heads = held.job.heads_per_set;
  float squares = 0;
  for (held.first = 0; held.first < heads; held.first += held_heads) {
    held.count = heads - held.first;
    for (const float sum : team.sum([&](int thread) { return held.squares(thread, 1); }).of)
      squares += sum;
  }
  return norm_factor(held.job.gain, squares, heads * held.job.channels);
}

/// A rotation changes a pair's length by the magnitude alone, so a norm after it needs no second
/// pass.
template <Gain When, class Held, class Team>
static FASTROPE_SHARED PerHead head_factors(const CallJob& call, const Held& held, float row_factor,
                                            const Team& team) noexcept {
  const GainJob& gain = held.job.gain;
  PerHead factors{};
  for (float& factor : factors.of) factor = row_factor;
  if (When == Gain::none || !gain.normalises || gain.whole_row) return factors;
  const float rotary_weight = When == Gain::after ? call.scale * call.scale : 1;
  factors = team.sum([&](int thread) { return held.squares(thread, rotary_weight); });
  for (float& factor : factors.of) factor = norm_factor(gain, factor, held.job.channels);
  return factors;
}

/// Every thread of a team takes the same branches here.
template <int N, class Types, class Team>
static FASTROPE_SHARED void run_team(const CallJob& call, const OperandJob& job, unsigned index,
                                     const Team& team) noexcept {
  const Index row = index / job.teams_per_token;
  const auto head_set = static_cast<int>(index % job.teams_per_token / job.teams_per_set);
  const int first = head_set * job.heads_per_set +
                    static_cast<int>(index % job.teams_per_set) * job.heads_per_team;
  const auto end =
      static_cast<int>(smaller(first + job.heads_per_team, (head_set + 1) * job.heads_per_set));
  HeldHeads<N, Types> held{job, find_row(job.source, row, call.fault),
                           find_row(job.destination, row, call.fault), first, 0};
  if (held.source_row == nullptr || held.destination_row == nullptr) return;

  const PositionEntry at = find_position(call.positions, call.grid, row);
  if (const Fault fault = position_fault(call.positions, at, row); fault != Fault::none) {
    *call.fault = fault;
    return;
  }
  const auto turns = [&](int pair) {
    return turns_at<N>(call.plan, call.scale, call.turns_back, head_set, pair,
                       [&](Index axis) { return coordinate_at(call.positions, at, axis); });
  };

  const float row_factor = Types::when == Gain::before && job.gain.whole_row
                               ? whole_row_factor(held, team)
                               : job.gain.scale;
  for (; held.first < end; held.first += held_heads) {
    held.count = end - held.first;
    const PerHead factors = head_factors<Types::when>(call, held, row_factor, team);
    team.each([&](int thread) {
      if (call.plan.spec.pairing == Pairing::half) {
        held.template rotate<true>(thread, factors, turns);
      } else {
        held.template rotate<false>(thread, factors, turns);
      }
      if (job.copies) held.copy(thread, factors);
    });
  }
}

/// Counts `block` down past the operand's own blocks, and returns whether it was one of them.
template <class Team, class Types>
static FASTROPE_SHARED bool run_operand(const CallJob& call, const OperandJob& job, unsigned& block,
                                        int thread) noexcept {
  if (block >= job.blocks) {
    block -= job.blocks;
    return false;
  }
  const unsigned index = block * static_cast<unsigned>(block_threads / job.team_threads) +
                         static_cast<unsigned>(thread / job.team_threads);
  if (index >= job.teams) return true;
  const Team team{thread, job.team_threads};
  if (job.is_wide) {
    run_team<wide_chunk<typename Types::From>, Types>(call, job, index, team);
  } else {
    run_team<1, Types>(call, job, index, team);
  }
  return true;
}

template <class Team, class... Types, std::size_t... I>
static FASTROPE_SHARED void run_thread(const Launch<sizeof...(Types)>& launch,
                                       std::index_sequence<I...> /*operands*/, unsigned block,
                                       int thread) noexcept {
  static_cast<void>(
      (run_operand<Team, Types>(launch.call, launch.operands[I], block, thread) || ...));
}

}  // namespace fastrope::detail::gpu
