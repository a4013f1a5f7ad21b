#pragma once

// What the driver hands to kernels. Only pointers and scalars cross into an instruction set.

#include <cstddef>

#include "fastrope/core/fixed_point.hpp"
#include "fastrope/core/numbers.hpp"
#include "fastrope/plan/table.hpp"
#include "fastrope/plan/turns.hpp"

namespace fastrope::detail {

/// The most bytes of cosines that one job computes; the sines take as many.
constexpr Index tile_angle_bytes = 8192;

/// Fills `cos` and `sin`, `groups * pairs_per_group` to a token, in the kernel's precision.
struct AngleJob {
  const TurnGroup* turns;  // Of the first axis.
  Index groups;
  Index axes;
  Index groups_per_axis;
  const Fixed* coordinates;  // [tokens][coordinates_per_token]
  Index tokens;
  Index coordinates_per_token;  // `axes`, or 1 for all of them.
  double cos_scale;
  double sin_scale;
  void* cos;
  void* sin;
  Index row_stride;  // In angles.
};

struct Range {
  Index begin;
  Index end;

  FASTROPE_INLINE Index size() const noexcept { return end - begin; }
};

/// How many heads share one load of their angles, where a head has several blocks of them, and how
/// many of head-major data are streamed at once. Eight strided heads fit the ways of an L1 set.
constexpr Index heads_per_group = 8;

/// Distances in bytes.
struct Steps {
  Index source;
  Index destination;
};

/// The same heads of evenly spaced tokens.
struct Rows {
  const std::byte* source;
  std::byte* destination;
  Index tokens;
  Index heads;
  Steps token_steps;
  Steps head_steps;
  Index lookahead;  // From a source head to the one that is prefetched meanwhile.

  FASTROPE_INLINE Rows slice(Range own_tokens, Range own_heads) const noexcept {
    return {source + own_tokens.begin * token_steps.source + own_heads.begin * head_steps.source,
            destination + own_tokens.begin * token_steps.destination +
                own_heads.begin * head_steps.destination,
            own_tokens.size(),
            own_heads.size(),
            token_steps,
            head_steps,
            lookahead};
  }
};

/// The angles of successive tokens, `step` bytes apart.
struct AngleRows {
  const std::byte* cos;
  const std::byte* sin;
  Index step;
};

/// A norm or a scale: channel c of a head is multiplied by `(weights[c] + weight_offset)` and by
/// that head's factor.
struct Gains {
  const float* weights;
  Index weight_step;  // From token to token.
  double weight_offset;
  void* factors;  // [tokens][heads], in the kernel's precision.
};

struct RotationJob {
  Index first_channel;     // Of the first pair.
  Index partner_distance;  // In half pairing.
  AngleRows angles;
  const Gains* gains;  // For the kernels that have them.
};

/// The most heads, of all tokens, that the stages around a rotation work on at once.
constexpr Index max_staged_heads = 32;

/// Each head's factor is `scale`, or `scale / sqrt(mean(x^2) + epsilon)`.
struct FactorJob {
  Index channels;
  bool normalises;
  double scale;
  double epsilon;
};

struct AngleKernel {
  void (*compute)(const AngleJob&);
  Index bytes;  // Of one angle, and of one channel in the tile on the stack.
};

/// Rotates some of `pairs`, from the first on, in every head, and returns how many.
struct BlockKernel {
  Index fewest_pairs;
  Index (*rotate)(const RotationJob&, const Rows&, Range pairs);
};

/// One for several of the widest block, then one for each block from that down to a single pair.
struct BlockKernels {
  BlockKernel list[8];
};

using CopyKernel = void (*)(const Rows&, Range channels, const Gains*);
using FactorKernel = void (*)(const FactorJob&, const Rows&, void* factors);

/// An operand's kernels on one instruction set, in the order they run. Stages that it lacks are
/// null. A rotation that is not the first or the last to write works in a buffer on the stack.
struct Kernels {
  AngleKernel angles;
  CopyKernel dequantise;
  double (*sum_of_squares)(const Rows&, Index channels);
  FactorKernel factors_before;  // The next three then apply the gains.
  const BlockKernel* rotate_half;
  const BlockKernel* rotate_interleaved;
  CopyKernel copy;
  FactorKernel factors_after;
  CopyKernel scale_after;
  CopyKernel quantise;
};

/// For one head, from its first rotating channel. All the arguments travel in registers.
struct HeadKernels {
  using Rotate = void (*)(const void* source, void* destination, const void* cos, const void* sin,
                          Index pairs);

  Rotate rotate_half;
  Rotate rotate_interleaved;
  CopyKernel copy;
};

/// When an operand's norm or scale is applied.
enum class Gain { none, before, after };

struct AngleRow {
  std::byte* cos;
  std::byte* sin;
};

struct TableJob {
  TableLayout layout;
  Index table_pairs;
  const AngleRow* rows;
  Index tokens;
  Range pairs;
  std::byte* tile_cos;
  std::byte* tile_sin;
  Index tile_row_bytes;
  bool negates_sin;
};

struct TableReader {
  void (*into_floats)(const TableJob&);
  void (*into_doubles)(const TableJob&);
};

struct TableWriter {
  AngleKernel angles;
  void (*write)(const TableJob&);
};

}  // namespace fastrope::detail
