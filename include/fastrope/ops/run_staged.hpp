#pragma once

// One operand's heads in one tile, where it has a norm, a scale or q8_0. A few heads at a time
// pass through a buffer in L1, so memory is still read once and written once.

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

static FASTROPE_INLINE GainJob gain_job(const Task& task, Range rotary) noexcept {
  const OperandOptions& options = *task.options;
  const Index channels = task.source.channels();
  const bool weighted = options.weights != nullptr;
  GainJob job{{0, channels},
              weighted ? options.weights : zero_weights,
              weighted && task.normalises_rows() ? channels : 0,
              !weighted || options.norm == Norm::per_head_plus_one ? 1.0 : 0.0,
              options.scale,
              options.norms > 0 && !task.normalises_rows(),
              options.epsilon};
  if (task.source.channels_per_element == q8_0::channels && task.overwrites_source()) {
    // Blocks that have no rotating channel keep their bits.
    constexpr Index block = q8_0::channels;
    job.channels = {rotary.begin / block * block, (rotary.end + block - 1) / block * block};
  }
  return job;
}

/// Runs the stages on `outer`, which fits in `buffer`.
static FASTROPE_INLINE void run_stages(const Task& task, const Work& work, const GainJob& gain,
                                       const Rows& outer, std::byte* buffer) noexcept {
  const Kernels& kernels = *task.kernels;
  const Index head_bytes = task.source.channels() * kernels.angles.bytes;
  TokenRow tokens[max_tile_tokens];
  const auto between = [&](bool from_buffer, bool to_buffer) FASTROPE_INLINE_LAMBDA {
    for (Index t = 0; t < outer.token_count; ++t) {
      const TokenRow& token = outer.tokens[t];
      std::byte* const buffered = buffer + t * outer.heads * head_bytes;
      tokens[t] = {from_buffer ? buffered : token.source, to_buffer ? buffered : token.destination,
                   token.cos, token.sin};
    }
    return Rows{
        tokens,
        outer.token_count,
        outer.heads,
        {from_buffer ? head_bytes : outer.steps.source,
         to_buffer ? head_bytes : outer.steps.destination, from_buffer ? 0 : outer.steps.lookahead},
        outer.first_head};
  };

  const bool has_before = kernels.before != nullptr;
  const bool quantises = kernels.quantise != nullptr;
  const bool has_more = kernels.after != nullptr || quantises;
  if (has_before) kernels.before(gain, between(false, true));
  const Range copied = has_before && has_more ? Range{} : gain.channels;
  rotate_and_copy(task, work, copied, between(has_before, has_more));
  if (kernels.after != nullptr) kernels.after(gain, between(true, quantises));
  if (quantises) kernels.quantise(between(true, false), gain.channels);
}

static inline void run_staged(const Task& task, const Work& work) noexcept {
  const Index heads = work.heads.end - work.heads.begin;
  const Index channels = task.source.channels();
  const Index room =
      smaller(staged_bytes / (channels * task.kernels->angles.bytes), max_staged_heads);
  const Index slice = heads >= room || task.normalises_rows() ? 1 : room / heads;
  const Steps steps = steps_of(task, tokens_ahead(task, work, heads));
  GainJob gain = gain_job(task, task.rotary_range(*work.angles->spec));
  const float* const weights = gain.weights;

  alignas(64) std::byte buffer[staged_bytes];
  TokenRow tokens[max_tile_tokens];
  const Index count = list_tokens(task, work, work.heads.begin, tokens);
  for (Index t = 0; t < count; t += slice) {
    if (task.normalises_rows()) {
      const double squares =
          task.kernels->sum_of_squares({tokens + t, 1, heads, steps, 0}, channels);
      gain.factor = task.options->scale /
                    std::sqrt(squares / static_cast<double>(heads * channels) + gain.epsilon);
    }
    for (Index head = 0; head < heads; head += room) {
      if (head > 0) {  // The slice is then a single token.
        tokens[t].source += room * steps.source;
        tokens[t].destination += room * steps.destination;
      }
      gain.weights = weights + head * gain.weight_step;
      run_stages(task, work, gain,
                 {tokens + t, smaller(slice, count - t), smaller(room, heads - head), steps,
                  work.heads.begin + head},
                 buffer);
    }
  }
}

}  // namespace fastrope::detail
