#pragma once

#include <cstdint>

#include "fastrope/core/compiler.hpp"
#include "fastrope/core/heads.hpp"
#include "fastrope/core/number_list.hpp"
#include "fastrope/kernels/jobs.hpp"

namespace fastrope {

/// The forms of RMSNorm that come before a rotation. N(x) is x / sqrt(mean(x^2) + epsilon).
enum class Norm {
  per_head,           ///< weight * N(head), with `head_dim` weights: Qwen3.
  per_head_plus_one,  ///< (1 + weight) * N(head): Gemma 3 from safetensors.
  whole_row,  ///< weight * N(all heads of a token), with `heads * head_dim` weights: OLMo 2.
};

namespace detail {

/// Rows of a cache, chosen by index. `count` is `no_slots` for a view that is walked in order.
struct Slots {
  NumberList list;
  Index count;
};

constexpr Index no_slots = INT64_MIN;

enum class RotaryRange { as_planned, own_offset, none };

struct OperandOptions {
  Slots source_slots{{}, no_slots};
  Slots destination_slots{{}, no_slots};
  bool has_destination = false;
  int norms = 0;
  Norm norm = Norm::per_head;
  RotaryRange range = RotaryRange::as_planned;
  Index rotary_offset = 0;
  const float* weights = nullptr;
  double epsilon = 0;
  double scale = 1;
};

}  // namespace detail

/// A view with more said about it. Make one with `operand`, and chain these calls in any order.
/// Nothing is copied: weights and slots must outlive the calls that use them.
///
/// With a norm, a scale or q8_0, a head has at most 2,048 channels.
template <class Source, class Destination = Source, detail::Gain When = detail::Gain::none>
struct [[nodiscard]] Operand {
  Heads<Source> source;
  Heads<Destination> destination;
  detail::OperandOptions options;

  /// Writes the result to `view` and leaves the source as it is. `view` has the same shape, in
  /// any layout and element type.
  template <class T>
  FASTROPE_INLINE Operand<Source, T, When> into(const Heads<T>& view) const noexcept {
    Operand<Source, T, When> result{source, view, options};
    result.options.has_destination = true;
    result.options.destination_slots = {{}, detail::no_slots};
    return result;
  }

  /// Writes the call's n-th token to row `slots[n]` of a paged cache, whose batch entries are its
  /// blocks: slot s is token `s % cache.tokens` of block `s / cache.tokens`. A negative slot is
  /// skipped and one past the end is refused. No two tokens may have the same slot.
  template <class T, class Integer>
  FASTROPE_INLINE Operand<Source, T, When> into(const Heads<T>& cache, const Integer* slots,
                                                Index count) const noexcept {
    Operand<Source, T, When> result = into(cache);
    result.options.destination_slots = {detail::integer_list(slots), count};
    return result;
  }

  /// Normalises before rotating. Null `weights` stand for none.
  FASTROPE_INLINE auto rms_norm(const float* weights, double epsilon,
                                Norm norm = Norm::per_head) const noexcept {
    return with_norm<detail::Gain::before>(weights, epsilon, norm);
  }

  /// Normalises each head after rotating it: Llama 4, Hunyuan.
  FASTROPE_INLINE auto rms_norm_after(const float* weights, double epsilon) const noexcept {
    return with_norm<detail::Gain::after>(weights, epsilon, Norm::per_head);
  }

  /// Multiplies all channels of the result: the softmax scale of Q, or `1 / k_scale` for fp8.
  FASTROPE_INLINE auto scale(double factor) const noexcept {
    constexpr detail::Gain when = When == detail::Gain::none ? detail::Gain::before : When;
    Operand<Source, Destination, when> result{source, destination, options};
    result.options.scale *= factor;
    return result;
  }

  /// Rotates from this channel on, in a head of the view's own size rather than the plan's: MLA.
  FASTROPE_INLINE Operand rotary_offset(Index channel) const noexcept {
    Operand result = *this;
    result.options.range = detail::RotaryRange::own_offset;
    result.options.rotary_offset = channel;
    return result;
  }

  /// Skips the rotation, in a head of any size: V on its way to the cache.
  FASTROPE_INLINE Operand unrotated() const noexcept {
    Operand result = *this;
    result.options.range = detail::RotaryRange::none;
    return result;
  }

 private:
  template <detail::Gain At>
  FASTROPE_INLINE auto with_norm(const float* weights, double epsilon, Norm norm) const noexcept {
    Operand<Source, Destination, At> result{source, destination, options};
    result.options.norms += 1;
    result.options.norm = norm;
    result.options.weights = weights;
    result.options.epsilon = epsilon;
    return result;
  }
};

/// `view`, rotated in place unless told otherwise.
template <class T>
FASTROPE_INLINE Operand<T> operand(const Heads<T>& view) noexcept {
  return {view, view, {}};
}

/// The rows of a paged cache that `slots` names, as for `Operand::into`: keys to `shift`.
template <class T, class Integer>
FASTROPE_INLINE Operand<T> operand(const Heads<T>& cache, const Integer* slots,
                                   Index count) noexcept {
  Operand<T> result = operand(cache);
  result.options.source_slots =
      result.options.destination_slots = {detail::integer_list(slots), count};
  return result;
}

}  // namespace fastrope
