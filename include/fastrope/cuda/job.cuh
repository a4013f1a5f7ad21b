#pragma once

// A checked call as a kernel's argument.
//
// A twin is two chunks of a head, which hold whole pairs if they rotate. A thread takes the same
// twin of a few heads, and a team of threads takes all the twins of those heads. A line is one head
// set of one token, whose heads share their angles. Each operand has blocks of its own, which take
// its teams in order, and so a part of a line or several lines.

#include <cstddef>
#include <cstdint>

#include "fastrope/call/angles.hpp"
#include "fastrope/call/slots.hpp"
#include "fastrope/cuda/chunk.cuh"

namespace fastrope::detail::gpu {

constexpr int warp_threads = 32;
constexpr int block_threads = 128;

/// The most heads that a thread holds. It loads them all before it waits for any.
constexpr int most_heads(bool is_wide) noexcept { return is_wide ? 2 : 6; }

/// What only the threads can find out. They skip the token.
enum class Fault : int { none, slot, position, ragged_starts, table_row };

static inline Status status_of(Fault fault) noexcept {
  if (fault == Fault::none) return {};
  if (fault == Fault::slot) return {Code::bad_slots, slot_past_the_end};
  if (fault == Fault::position) return {Code::bad_positions, not_a_position};
  if (fault == Fault::table_row) return {Code::bad_positions, not_a_table_row};
  return {Code::bad_positions, "ragged starts leave a token outside every sequence"};
}

struct Division {
  int quotient;
  int remainder;
};

/// Divides numbers from 0 to 2^31 - 1 by multiplying, as a GPU has no integer division.
struct Divisor {
  int value;
  std::uint32_t multiplier;
  int shift;

  FASTROPE_SHARED Division divide(int number) const noexcept {
    const std::uint64_t product =
        std::uint64_t{multiplier} * (2 * static_cast<std::uint32_t>(number));
    const auto quotient = static_cast<int>(high_word(product) >> shift);
    return {quotient, number - quotient * value};
  }
};

/// For a value from 1 to 2^30.
static inline Divisor divisor(Index value) noexcept {
  int shift = 0;
  while (Index{1} << shift < value) ++shift;
  return {static_cast<int>(value),
          static_cast<std::uint32_t>(((Index{1} << (31 + shift)) + value - 1) / value), shift};
}

struct GridJob : Grid {
  Divisor by_tokens;

  FASTROPE_SHARED Index batch_of(Index row) const noexcept {
    return by_tokens.divide(static_cast<int>(row)).quotient;
  }
};

/// The offset of the `i`-th, in fewer instructions than a signed product takes.
static FASTROPE_SHARED Index times(int i, Index stride) noexcept {
  return static_cast<Index>(static_cast<std::uint32_t>(i)) * stride;
}

/// Strides count elements.
struct ViewJob {
  void* data;
  Index batch_stride;
  Index token_stride;
  Index head_stride;
  NumberList slots;  // Their data is null if rows are taken in order.
  Divisor tokens;
  int rows;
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

/// How an operand's work is spread over threads.
struct Spread {
  int first_block;
  int end_block;
  int teams;
  int teams_per_block;
  int heads_per_team;
  int lines_per_block;  // At most.
  Divisor team_threads;
  Divisor teams_per_line;
  Divisor threads_per_line;  // That compute its angles.
  bool fits_registers;       // Whether no thread has more to do than it can hold.
};

struct OperandJob {
  Spread spread;
  Divisor head_sets;
  int heads_per_set;
  int first_channel;  // Of the rotary range.
  int pairs;          // 0 if the operand does not rotate.
  int others;         // The channels outside that range, or 0 if they are left alone.
  int span;           // The channels of a head's twins' first chunks.
  ViewJob source;
  ViewJob destination;
  GainJob gain;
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
  const TurnGroup* turns;  // If null, the angles are the table's.
  int groups;              // To an axis.
  int axes;
  TableJob table;
  Positions positions = Positions::in_order();
  GridJob grid;
  float scale;
  bool turns_back;
  bool is_half;
  bool has_plain_positions;  // One whole number to a token: its own in a list, or counting up.
  Fault* fault;
};

template <std::size_t Operands>
struct Launch {
  CallJob call;
  OperandJob operands[Operands];
};

struct LaunchShape {
  int blocks;    // 0 if there is no work.
  int angles;    // The floats that a block needs for them.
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
