#pragma once

// One operand's heads in one tile, where it has a norm, a scale or q8_0. The stages take a few
// heads at a time, which stay in L1, so memory is still read once and written once.

#include <cmath>
#include <cstddef>

#include "fastrope/kernels/jobs.hpp"
#include "fastrope/ops/run_direct.hpp"

namespace fastrope::detail {

/// A head this wide has all its pairs in one tile.
constexpr Index max_staged_channels = 2 * max_tile_pairs;

constexpr Index staged_bytes = max_staged_channels * size_of<double>;

/// With an offset of 1, these stand for no weights.
inline constexpr float zero_weights[max_staged_channels]{};

static FASTROPE_INLINE Gains gains_of(const Task& task, Index first_head, void* factors) noexcept {
  const OperandOptions& options = *task.options;
  if (options.weights == nullptr) return {zero_weights, 0, 1, factors};
  const Index step = task.normalises_rows() ? task.source.channels() : 0;
  return {options.weights + first_head * step, step,
          options.norm == Norm::per_head_plus_one ? 1.0 : 0.0, factors};
}

/// All of them, except that q8_0 blocks with no rotating channel keep their bits in place.
static FASTROPE_INLINE Range written_channels(const Task& task, const Spec& spec) noexcept {
  constexpr Index block = q8_0::channels;
  if (task.source.channels_per_element != block || task.copies) return {0, task.source.channels()};
  const Range rotary = task.rotary_range(spec);
  return {rotary.begin / block * block, (rotary.end + block - 1) / block * block};
}

/// `slice` fits in the buffer.
static inline void run_stages(const Task& task, const Work& work, const FactorJob& norm,
                              const Slice& slice, Index first_head) noexcept {
  const Rows& rows = slice.rows;
  const Kernels& kernels = *task.kernels;
  alignas(64) std::byte buffer[staged_bytes];
  alignas(64) double factors[max_staged_heads];
  const Gains gains = gains_of(task, first_head, factors);
  const Range channels = written_channels(task, *work.angles->spec);
  const Index head_bytes = norm.channels * kernels.angles.bytes;
  const auto between = [&](bool from_buffer, bool to_buffer) FASTROPE_INLINE_LAMBDA {
    const Index token_bytes = rows.heads * head_bytes;
    return Rows{from_buffer ? buffer : rows.source,
                to_buffer ? buffer : rows.destination,
                rows.tokens,
                rows.heads,
                {from_buffer ? token_bytes : rows.token_steps.source,
                 to_buffer ? token_bytes : rows.token_steps.destination},
                {from_buffer ? head_bytes : rows.head_steps.source,
                 to_buffer ? head_bytes : rows.head_steps.destination},
                from_buffer ? 0 : rows.lookahead};
  };

  const bool dequantises = kernels.dequantise != nullptr;
  const bool quantises = kernels.quantise != nullptr;
  const bool has_more = kernels.scale_after != nullptr || quantises;
  if (dequantises) kernels.dequantise(between(false, true), channels, nullptr);
  if (kernels.factors_before != nullptr) kernels.factors_before(norm, rows, factors);
  rotate_and_copy(task, work, dequantises || has_more ? between(dequantises, has_more) : rows,
                  slice.angles, dequantises && has_more ? Range{} : channels, &gains);
  if (kernels.scale_after != nullptr) {
    const Rows rotated = between(true, quantises);
    kernels.factors_after(norm, rotated, factors);
    kernels.scale_after(rotated, channels, &gains);
  }
  if (quantises) kernels.quantise(between(true, false), channels, nullptr);
}

static inline void run_staged(const Task& task, const Work& work) noexcept {
  const OperandOptions& options = *task.options;
  const Index channels = task.source.channels();
  const Index head_bytes = channels * task.kernels->angles.bytes;
  const Index room =
      head_bytes * max_staged_heads <= staged_bytes ? max_staged_heads : staged_bytes / head_bytes;
  const SliceShape shape = slice_shape(task, work, room);
  FactorJob norm{channels, options.norms > 0 && !task.normalises_rows(), options.scale,
                 options.epsilon};

  for_each_run(task, work, [&](const Rows& run, Corner start) FASTROPE_INLINE_LAMBDA {
    for_each_slice(
        task, work, run, start, shape, [&](Slice& slice, Corner corner) FASTROPE_INLINE_LAMBDA {
          if (task.normalises_rows() && corner.head == 0) {
            const Index token = corner.token - start.token;
            const double squares = task.kernels->sum_of_squares(
                run.slice({token, token + 1}, {0, run.heads}), channels);
            norm.scale =
                options.scale /
                std::sqrt(squares / static_cast<double>(run.heads * channels) + norm.epsilon);
          }
          if (task.normalises_rows()) regroup(slice, 1, 0);
          run_stages(task, work, norm, slice, corner.head);
        });
  });
}

}  // namespace fastrope::detail
