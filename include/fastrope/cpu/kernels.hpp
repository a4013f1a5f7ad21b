#pragma once

// What the walk hands to kernels. Only pointers and scalars cross into an instruction set.

#include <cstddef>
#include <cstdint>

#include "fastrope/call/angles.hpp"
#include "fastrope/call/any_operand.hpp"

namespace fastrope::detail {

/// The most bytes of cosines that are computed at once; the sines take as many.
constexpr Index tile_angle_bytes = 8192;
constexpr Index max_tile_rows = 32;
constexpr Index max_tile_pairs = tile_angle_bytes / size_of<double>;

/// The most heads, of all tokens, that pass through the buffer in L1 or through a norm at once.
constexpr Index max_staged_heads = 32;

/// The cos and sin of some rows, head sets and pairs: in `room`, or where a table has them.
struct AngleTile {
  Range rows;
  Range sets;
  Range pairs;
  std::byte* cos;
  std::byte* sin;
  Index row_step;  // In bytes, as are all steps. 0 where all rows have one position.
  Index set_step;
  alignas(64) std::byte room[2][tile_angle_bytes];

  FASTROPE_INLINE void use_room(Index real_bytes) noexcept {
    cos = room[0];
    sin = room[1];
    set_step = groups_for(pairs.size()) * pairs_per_group * real_bytes;
    row_step = sets.size() * set_step;
  }
};

/// How many head sets' angles fit a tile, be they of one row or of several.
static FASTROPE_INLINE Index sets_in_tile(const PlanView& plan, Index real_bytes) noexcept {
  const Index groups = groups_for(smaller(pairs_of(plan.spec), max_tile_pairs));
  return tile_angle_bytes / (groups * pairs_per_group * real_bytes);
}

static FASTROPE_INLINE bool can_read_in_place(const Angles& table, Index real_bytes) noexcept {
  return is_planar(table.layout) && table.cos.element_bytes == real_bytes &&
         table.action == Action::rotate;
}

static FASTROPE_INLINE void point_into_table(const Angles& table, Index first_row,
                                             AngleTile& tile) noexcept {
  const Index offset =
      table.offset_of(first_row, tile.sets.begin) + table.cos.bytes(tile.pairs.begin);
  tile.cos = table.cos.data + offset;
  tile.sin = table.sin + offset;
  tile.row_step = table.cos.bytes(table.cos.token_stride);
  tile.set_step = table.cos.bytes(table.cos.head_stride);
}

/// Writes the tile's angles where it points, in whole registers, or points it into a table.
using AngleKernel = void (*)(const Angles&, const Positions&, AngleTile&);

/// Some heads of evenly spaced tokens: what changes from one call of a kernel to the next.
struct Slice {
  Index tokens;
  Index heads;
  Index lookahead;  // From a source head to the one that is prefetched meanwhile.
  const std::byte* cos;
  const std::byte* sin;
  Index row_step;

  // In place of those three, for a kernel that makes its own angles.
  const Angles* angles;
  const Positions* positions;
  Index first_row;

  // With a norm or a scale, channel c is multiplied by `weights[c] + weight_offset` and by its
  // head's factor: `scale`, or `scale / sqrt(mean(x^2) + epsilon)`.
  const float* weights;
  Index weight_step;  // From token to token, in floats.
  double weight_offset;
  double scale;
  double epsilon;
  bool only_measures;  // Then a factor is only the sum of the head's squares.
  void* factors;       // [tokens][heads], in the kernel's precision.
};

/// Where a pass reads or writes, in bytes.
struct Place {
  Index start;  // From a head's first channel.
  Index token;
  Index head;
  Index partner;  // From u to v, in half pairing.
  Index size;     // Of 32 channels.
  bool is_buffer;

  FASTROPE_INLINE Index bytes(Index channels) const noexcept { return channels * size >> 5; }
  FASTROPE_INLINE Place at(Index channel) const noexcept {
    return {start + bytes(channel), token, head, partner, size, is_buffer};
  }
};

struct Pass;
using Kernel = void (*)(const Pass&, const Slice&, const std::byte* source, std::byte* destination);

/// One kernel's walk over some channels of each head: what is settled when a call is made.
struct Pass {
  Kernel kernel;
  Place from;
  Place to;
  Index count;         // Of channels or pairs.
  Index channel;       // The first, among the weights.
  std::int32_t group;  // So many heads are finished before the next are started.

  // Only for `rotate_runs`, where `count` is the pairs of one run.
  std::int16_t runs;
  std::int16_t run_angle_bytes;
  Kernel of_run;
};

/// All but `any` may be null.
struct Rotations {
  Kernel any;
  Kernel lone_heads;
  Kernel whole[3];   // For 16, 32 and 64 pairs.
  Kernel uneven[3];  // For 33 to 40 pairs, to 48, and to 63.
  Kernel by_plan;

  FASTROPE_INLINE Kernel best(Index pairs, Index heads) const noexcept {
    Kernel kernel = nullptr;
    if (pairs == 16 || pairs == 32 || pairs == 64) kernel = whole[pairs >> 5];
    if (pairs > 32 && pairs < 64) kernel = uneven[smaller((pairs - 33) >> 3, 2)];
    if (kernel == nullptr && heads == 1 && pairs % 8 == 0) kernel = lone_heads;
    return kernel != nullptr ? kernel : any;
  }
};

/// An operand's kernels on one instruction set, in the order they run. Those that it lacks are
/// null. Between `load` and `store`, or `scale_after`, channels are in a buffer in L1.
struct Kernels {
  Index real_bytes;  // Of an angle, and of a channel in the buffer.
  bool keeps_bits;   // Of channels that do not turn.
  bool is_staged;    // With a gain or through the buffer, and so a few heads at a time.
  Kernel load;
  Kernel find_factors;
  Kernel pass_through;
  const Rotations* half;
  const Rotations* interleaved;
  Kernel scale_after;
  Kernel store;

  FASTROPE_INLINE const Rotations& rotations(Pairing pairing) const noexcept {
    return *(pairing == Pairing::half ? half : interleaved);
  }
};

}  // namespace fastrope::detail
