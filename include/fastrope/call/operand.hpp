#pragma once

#include <type_traits>
#include <utility>

#include "fastrope/call/any_operand.hpp"

namespace fastrope {

/// A norm's weights, which are not copied: a container of floats, `{pointer, count}`, or null for
/// none. A call refuses a count that does not fit its norm. A bare pointer is taken on trust.
struct Weights {
  const float* data;
  Index count;

  FASTROPE_INLINE Weights(const float* pointer) noexcept
      : data(pointer), count(detail::uncounted) {}

  template <class Integer>
  FASTROPE_INLINE Weights(const float* pointer, Integer size) noexcept
      : data(pointer), count(static_cast<Index>(size)) {}

  template <class Container, class = decltype(std::declval<const Container&>().size())>
  FASTROPE_INLINE Weights(const Container& floats) noexcept
      : Weights(floats.data(), floats.size()) {}
};

/// A view with more said about it. Make one with `operand`, and chain these calls in any order.
/// Nothing is copied: weights and slots must outlive the calls that use them.
///
/// With a norm, a scale or q8_0, a head has at most 2,048 channels.
template <class Source, class Destination = Source, Gain When = Gain::none>
struct [[nodiscard]] Operand {
  /// Writes the result to `view` and leaves the source as it is. `view` has the same shape, in
  /// any layout and element type.
  template <class T>
  FASTROPE_INLINE Operand<Source, T, When> into(const Heads<T>& view) const noexcept {
    Operand<Source, T, When> result{source, view, options, source_slots, {{}, detail::no_slots}};
    result.options.has_destination = true;
    return result;
  }

  /// Writes the call's n-th token to row `slots[n]` of a paged cache, whose batch entries are its
  /// blocks: slot s is token `s % cache.tokens` of block `s / cache.tokens`. A negative slot is
  /// skipped and one past the end is refused. Padding may share a slot that nothing reads.
  template <class T, class Integer>
  FASTROPE_INLINE Operand<Source, T, When> into(const Heads<T>& cache, const Integer* slots,
                                                Index count) const noexcept {
    Operand<Source, T, When> result = into(cache);
    result.destination_slots = {detail::integer_list(slots), count};
    return result;
  }

  /// Normalises before rotating.
  FASTROPE_INLINE auto rms_norm(Weights weights, double epsilon,
                                Norm norm = Norm::per_head) const noexcept {
    return with_norm<Gain::before>(weights, epsilon, norm);
  }

  /// Normalises each head after rotating it: Llama 4, Hunyuan.
  FASTROPE_INLINE auto rms_norm_after(Weights weights, double epsilon) const noexcept {
    return with_norm<Gain::after>(weights, epsilon, Norm::per_head);
  }

  /// Multiplies all channels of the result: the softmax scale of Q, or `1 / k_scale` for fp8.
  FASTROPE_INLINE auto scale(double factor) const noexcept {
    constexpr Gain when = When == Gain::none ? Gain::before : When;
    Operand<Source, Destination, when> result{source, destination, options, source_slots,
                                              destination_slots};
    result.options.gain = when;
    result.options.scale *= factor;
    return result;
  }

  /// Rotates from this channel on, in a head of the view's own size rather than the plan's: MLA.
  FASTROPE_INLINE Operand rotary_offset(Index channel) const noexcept {
    Operand result{source, destination, options, source_slots, destination_slots};
    result.options.range = detail::RotaryRange::own_offset;
    result.options.rotary_offset = channel;
    return result;
  }

  /// Skips the rotation, in a head of any size: V on its way to the cache.
  FASTROPE_INLINE Operand unrotated() const noexcept {
    Operand result{source, destination, options, source_slots, destination_slots};
    result.options.range = detail::RotaryRange::none;
    return result;
  }

  // For the library's own use.
  Heads<Source> source;
  Heads<Destination> destination;
  detail::Options options;
  detail::Slots source_slots;
  detail::Slots destination_slots;

 private:
  template <Gain At>
  FASTROPE_INLINE auto with_norm(Weights weights, double epsilon, Norm norm) const noexcept {
    Operand<Source, Destination, At> result{source, destination, options, source_slots,
                                            destination_slots};
    result.options.gain = At;
    ++result.options.norms;
    result.options.norm = norm;
    result.options.weights = weights.data;
    result.options.weight_count = weights.count;
    result.options.epsilon = epsilon;
    return result;
  }
};

/// `view`, rotated in place unless told otherwise.
template <class T>
FASTROPE_INLINE Operand<T> operand(const Heads<T>& view) noexcept {
  return {view, view, detail::no_options(), {{}, detail::no_slots}, {{}, detail::no_slots}};
}

/// The rows of a paged cache that `slots` names, as for `Operand::into`: keys to `shift`. In place,
/// a slot that is listed twice is refused.
template <class T, class Integer>
FASTROPE_INLINE Operand<T> operand(const Heads<T>& cache, const Integer* slots,
                                   Index count) noexcept {
  Operand<T> result = operand(cache);
  result.source_slots = {detail::integer_list(slots), count};
  return result;
}

namespace detail {

/// What the type of a view or an `Operand` settles.
template <class ViewOrOperand>
struct TypesOf;

template <class Source, class Destination, Gain When>
struct TypesOf<Operand<Source, Destination, When>> {
  using From = Channel<Source>;
  using To = Channel<Destination>;
  static constexpr Gain when = When;

  static_assert(!std::is_const_v<Destination>,
                "a const view needs a destination: operand(view).into(destination)");
};

template <class T>
struct TypesOf<Heads<T>> : TypesOf<Operand<T>> {};

template <class Source, class Destination, Gain When>
static FASTROPE_INLINE void describe(AnyOperand& erased,
                                     const Operand<Source, Destination, When>& given) noexcept {
  assign(erased, given.options);
  erase(erased.source, given.source, given.source_slots);
  if (given.options.has_destination)
    erase(erased.other, given.destination, given.destination_slots);
}

template <class T>
static FASTROPE_INLINE void describe(AnyOperand& erased, const Heads<T>& view) noexcept {
  assign(erased, no_options());
  erase(erased.source, view);
}

/// Into `erased` and those after it.
template <class Described, class... Operands>
static FASTROPE_INLINE void describe_each(Described* erased, const Operands&... operands) noexcept {
  (describe(*erased++, operands), ...);
}

}  // namespace detail
}  // namespace fastrope
