#pragma once

// A checked call as a kernel's argument. A block takes one head set of one token, and computes its
// angles once. Teams of up to a warp then take a head each, with a chunk of pairs to a thread. With
// few tokens, the heads of each are dealt out to several blocks, its parts.

#include <cstddef>
#include <cstdint>

#include "fastrope/call/angles.hpp"
#include "fastrope/call/slots.hpp"
#include "fastrope/cuda/chunk.cuh"

namespace fastrope::detail::gpu {

constexpr int warp_threads = 32;
constexpr int block_threads = 128;

/// What only the threads can find out. They skip the token.
enum class Fault : int { none, slot, position, ragged_starts, table_row };

static inline Status status_of(Fault fault) noexcept {
  if (fault == Fault::none) return {};
  if (fault == Fault::slot) return {Code::bad_slots, slot_past_the_end};
  if (fault == Fault::position) return {Code::bad_positions, not_a_position};
  if (fault == Fault::table_row) return {Code::bad_positions, not_a_table_row};
  return {Code::bad_positions, "ragged starts leave a token outside every sequence"};
}

/// Divides numbers from 0 to 2^31 - 1 by multiplying, as a GPU has no integer division.
struct Divider {
  std::uint32_t multiplier;
  int shift;

  FASTROPE_SHARED int quotient(int number) const noexcept {
    return static_cast<int>(std::uint64_t{multiplier} * static_cast<std::uint32_t>(number) >>
                            shift);
  }
};

/// For a divisor from 1 to 2^31.
static inline Divider divider_for(Index divisor) noexcept {
  int shift = 31;
  while (Index{1} << (shift - 31) < divisor) ++shift;
  return {static_cast<std::uint32_t>(((Index{1} << shift) + divisor - 1) / divisor), shift};
}

struct GridJob : Grid {
  Divider by_tokens;

  FASTROPE_SHARED Index batch_of(Index row) const noexcept {
    return by_tokens.quotient(static_cast<int>(row));
  }
};

struct ViewJob {
  View view;
  Divider by_tokens;
};

struct GainJob {
  Numbers weights;  // Their data may be null.
  int weight_step;  // From head to head.
  float weight_offset;
  float scale;
  float epsilon;
  float per_square;  // 1 / the number of squares in a mean.
  bool normalises;
  bool whole_row;
};

struct OperandJob {
  ViewJob source;
  ViewJob destination;
  GainJob gain;
  int channels;
  int first_channel;  // Of the rotary range.
  int pairs;          // 0 if the operand does not rotate.
  bool copies;        // Whether the other channels are written too.
  int team_shift;     // A team has 2^team_shift threads.
  int head_sets;      // 0 if the operand is absent.
  int heads_per_set;
  int first_part;  // The one that takes its first heads.
};

/// Strides count elements.
struct TableJob {
  Numbers cos;
  Numbers sin;
  Index rows;
  Index row_stride;
  Index set_stride;
  int pair_stride;
};

struct CallJob {
  PlanView plan;  // Without turns, the angles are the table's.
  TableJob table;
  Positions positions = Positions::in_order();
  GridJob grid;
  int pairs;
  int parts;
  float scale;
  bool turns_back;
  Fault* fault;
};

/// The grid is rows by head sets by parts.
template <std::size_t Operands>
struct Launch {
  CallJob call;
  OperandJob operands[Operands];
  bool is_wide;  // Whether every operand moves in wide chunks.
};

/// All that a kernel's code depends on in an operand.
template <class Source, class Destination, Gain When>
struct Form {
  static_assert(is_gpu_channel<Source> && is_gpu_channel<Destination>,
                "a GPU rotates float, f16, bf16 and fp8");
  using From = Source;
  using To = Destination;
  static constexpr Gain when = When;
};

}  // namespace fastrope::detail::gpu
