#pragma once

// The one form that an operand has, from the builder in operand.hpp to the walk.

#include "fastrope/call/view.hpp"
#include "fastrope/plan/spec.hpp"

namespace fastrope {

/// The forms of RMSNorm that come before a rotation. N(x) is x / sqrt(mean(x^2) + epsilon).
enum class Norm {
  per_head,           ///< weight * N(head), with `head_dim` weights: Qwen3.
  per_head_plus_one,  ///< (1 + weight) * N(head): Gemma 3 from safetensors.
  whole_row,  ///< weight * N(all heads of a token), with `heads * head_dim` weights: OLMo 2.
};

/// Whether an operand has a norm or a scale, and on which side of its rotation.
enum class Gain : std::uint8_t { none, before, after };

namespace detail {

enum class RotaryRange : std::uint8_t { as_planned, own_offset, none };

/// The `weight_count` of weights that were given as a bare pointer.
constexpr Index uncounted = INT64_MIN;

struct Options {
  const float* weights;
  Index weight_count;
  double epsilon;
  double scale;
  Index rotary_offset;
  RotaryRange range;
  Gain gain;
  std::uint8_t norms;
  bool has_destination;
  Norm norm;
};

static FASTROPE_INLINE Options no_options() noexcept {
  return {nullptr, uncounted,     0, 1, 0, RotaryRange::as_planned, Gain::none, 0,
          false,   Norm::per_head};
}

/// Field by field, which lets GCC fold a chain of copies into one store of each.
static FASTROPE_INLINE void assign(Options& to, const Options& from) noexcept {
  to.weights = from.weights;
  to.weight_count = from.weight_count;
  to.epsilon = from.epsilon;
  to.scale = from.scale;
  to.rotary_offset = from.rotary_offset;
  to.range = from.range;
  to.gain = from.gain;
  to.norms = from.norms;
  to.has_destination = from.has_destination;
  to.norm = from.norm;
}

struct AnyOperand : Options {
  View source;
  View other;  // Unset unless `has_destination`.

  FASTROPE_INLINE const View& destination() const noexcept {
    return has_destination ? other : source;
  }

  /// An operand without heads is absent, whatever its other fields say.
  FASTROPE_INLINE bool is_absent() const noexcept {
    return source.heads == 0 && destination().heads == 0;
  }
  FASTROPE_INLINE bool rotates() const noexcept { return range != RotaryRange::none; }
  FASTROPE_INLINE bool normalises_rows() const noexcept { return norm == Norm::whole_row; }
  FASTROPE_INLINE bool has_slots() const noexcept {
    return source.has_slots() || destination().has_slots();
  }

  /// Whether each channel is written to the address that it is read from.
  FASTROPE_INLINE bool overwrites_source() const noexcept {
    if (!has_destination) return true;
    const View& from = source;
    const View& to = other;
    return from.data == to.data && from.element_bytes == to.element_bytes &&
           from.head_dim == to.head_dim && !has_slots() &&
           (from.batches == 1 || from.batch_stride == to.batch_stride) &&
           (from.tokens == 1 || from.token_stride == to.token_stride) &&
           (from.heads == 1 || from.head_stride == to.head_stride);
  }

  /// The channels that rotate.
  FASTROPE_INLINE Range rotary_range(const Spec& spec) const noexcept {
    if (!rotates()) return {0, 0};
    const Index first = range == RotaryRange::own_offset ? rotary_offset : spec.rotary_offset;
    return {first, first + spec.rotary_dim};
  }
};

}  // namespace detail
}  // namespace fastrope
