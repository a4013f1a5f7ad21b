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

/// One token's first head, and its angles.
struct TokenRow {
  const std::byte* source;
  std::byte* destination;
  const std::byte* cos;
  const std::byte* sin;
};

struct Range {
  Index begin;
  Index end;
};

/// How many heads share one load of their angles. Eight strided heads fit the ways of an L1 set.
constexpr Index heads_per_group = 8;

/// Distances in bytes.
struct Steps {
  Index source;  // From head to head.
  Index destination;
  Index lookahead;  // To the same head of a later source token, which is prefetched.
};

/// The same heads of several tokens.
struct Rows {
  const TokenRow* tokens;
  Index token_count;
  Index heads;
  Steps steps;
  Index first_head;  // Its index in the operand.
};

struct RotationJob {
  Index first_channel;  // Of the first pair.
  Index pairs;
  Index partner_distance;  // In half pairing.
  // Where a token's angles are those of several head sets, this far apart; otherwise both 0.
  Index heads_per_set;
  Index set_bytes;
};

/// The most heads that go through the tile on the stack at once.
constexpr Index max_staged_heads = 32;

struct GainJob {
  Range channels;
  const float* weights;  // Of the first head.
  Index weight_step;     // From head to head.
  double weight_offset;
  double factor;
  bool normalises;
  double epsilon;
};

struct AngleKernel {
  void (*compute)(const AngleJob&);
  Index bytes;  // Of one angle, and of one channel in the tile on the stack.
};

/// An operand's kernels on one instruction set, in the order they run. Stages that it lacks are
/// null, and those that it has meet in a tile on the stack.
struct Kernels {
  AngleKernel angles;
  double (*sum_of_squares)(const Rows&, Index channels);
  void (*before)(const GainJob&, const Rows&);  // Norm, scale or dequantise.
  void (*rotate_half)(const RotationJob&, const Rows&);
  void (*rotate_interleaved)(const RotationJob&, const Rows&);
  void (*copy)(const Rows&, Range channels);
  void (*after)(const GainJob&, const Rows&);
  void (*quantise)(const Rows&, Range channels);
};

struct HeadKernels {
  void (*rotate_half)(const RotationJob&, const TokenRow&);
  void (*rotate_interleaved)(const RotationJob&, const TokenRow&);
  void (*copy)(const Rows&, Range channels);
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
