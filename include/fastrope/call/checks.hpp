#pragma once

// Checks of shapes, strides, addresses and options. They read no element, position or slot.

#include "fastrope/call/any_operand.hpp"
#include "fastrope/call/overlap.hpp"
#include "fastrope/core/status.hpp"

namespace fastrope::detail {

/// The widest head that can have a norm, a scale or q8_0.
constexpr Index max_staged_channels = 2048;

static FASTROPE_NOINLINE Status check_unusual_view(const View& view) noexcept {
  if (view.fault != nullptr) return {Code::bad_view, view.fault};
  if ((view.batches | view.tokens | view.heads | view.head_dim) < 0)
    return {Code::bad_view, "a view has a negative number of batches, tokens, heads or channels"};
  if (view.is_empty()) return {};
  if ((view.batch_stride | view.token_stride | view.head_stride) < 0)
    return {Code::bad_view, "a view has a negative stride, or a shape whose size overflows"};
  // Doubles cannot overflow. The limit leaves room to add a few extents.
  const auto reach = [](Index count, Index stride) {
    return static_cast<double>(count - 1) * static_cast<double>(stride);
  };
  const double elements = reach(view.batches, view.batch_stride) +
                          reach(view.tokens, view.token_stride) +
                          reach(view.heads, view.head_stride) + static_cast<double>(view.head_dim);
  if (elements * view.element_bytes >= (sizeof(void*) == 4 ? 0x1p31 : 0x1p60))
    return {Code::bad_view, "a view's shape and strides overflow the address space"};
  if (view.data == nullptr) return {Code::bad_view, "a view that is not empty has null data"};
  return {};
}

/// Also measures the view's extent.
static FASTROPE_INLINE Status check_view(View& view) noexcept {
  const Index sizes = view.batches | view.tokens | view.heads | view.head_dim;
  const Index strides = view.batch_stride | view.token_stride | view.head_stride;
  const bool is_small = sizeof(void*) == 8 && (sizes >> 20 | strides >> 32) == 0;
  if (!is_small || view.data == nullptr || view.fault != nullptr)
    FASTROPE_TRY(check_unusual_view(view));
  view.extent = 0;
  if (view.is_empty()) return {};
  view.extent =
      view.bytes((view.batches - 1) * view.batch_stride + (view.tokens - 1) * view.token_stride +
                 (view.heads - 1) * view.head_stride + view.head_dim);
  return {};
}

/// Whether a view has the call's tokens, itself or through its slots.
static FASTROPE_INLINE Status check_tokens(const View& view, Grid grid,
                                           const char* mismatch) noexcept {
  if (!view.has_slots()) {
    if (view.batches == grid.batches && view.tokens == grid.tokens) return {};
    return {Code::bad_view, mismatch};
  }
  if (view.slot_count != grid.rows() || view.slot_count >> 56 != 0)
    return {Code::bad_slots, "the number of slots differs from that of tokens"};
  if (view.slot_count > 0 && view.slots.data == nullptr)
    return {Code::bad_slots, "the array of slots is null"};
  // A cache without rows is valid while every slot is padding, and has not been measured.
  if (view.is_empty() && (view.heads | view.head_dim) >> 20 != 0)
    return {Code::bad_view, "an empty cache has too many heads or channels"};
  return {};
}

static inline Status check_rotary_range(const AnyOperand& operand, const Spec& spec,
                                        Index head_sets) noexcept {
  const Index channels = operand.source.channels();
  if (operand.range == RotaryRange::as_planned && channels != spec.head_dim) {
    return {Code::bad_view,
            "a view's head_dim differs from the plan's (a complex element is 2 channels, a q8_0 "
            "block 32)"};
  }
  if (channels == 0) return {Code::bad_view, "a view's head_dim is 0"};
  if (!operand.rotates()) return {};
  if (operand.range == RotaryRange::own_offset &&
      (operand.rotary_offset < 0 || operand.rotary_offset > channels - spec.rotary_dim))
    return {Code::bad_operand, "an operand's rotary_offset puts the rotary range outside its head"};
  const bool is_complex =
      operand.source.channel_shift == 1 || operand.destination().channel_shift == 1;
  if (is_complex &&
      (spec.pairing != Pairing::interleaved || operand.rotary_range(spec).begin % 2 != 0))
    return {Code::bad_view, "complex data needs Pairing::interleaved and an even rotary_offset"};
  if (head_sets != 1 && operand.source.heads % head_sets != 0)
    return {Code::bad_view, "a view's head count is not a multiple of the plan's head_sets"};
  return {};
}

static FASTROPE_INLINE Index weights_needed(const AnyOperand& operand) noexcept {
  return stride_over(operand.normalises_rows() ? operand.source.heads : 1,
                     operand.source.channels());
}

constexpr const char* wrong_weight_count =
    "a norm needs head_dim weights, or heads * head_dim of them over a whole row";

static inline Status check_stages(const AnyOperand& operand) noexcept {
  if (operand.source.channels() > max_staged_channels)
    return {Code::bad_operand, "with a norm, a scale or q8_0, a head has at most 2048 channels"};
  if (operand.norms > 1) return {Code::bad_operand, "an operand has more than one norm"};
  if (operand.norm < Norm::per_head || operand.norm > Norm::whole_row)
    return {Code::bad_operand, "an operand's Norm is unknown"};
  if (!is_within(operand.epsilon, 1e38) || operand.epsilon < 0)
    return {Code::bad_operand, "a norm's epsilon must be finite and not negative"};
  if (!is_within(operand.scale, 1e38))
    return {Code::bad_operand, "an operand's scale must be finite"};
  if (operand.weight_count != uncounted &&
      (operand.weight_count != weights_needed(operand) || operand.weights == nullptr))
    return {Code::bad_operand, wrong_weight_count};
  return {};
}

static inline Status check_operand(AnyOperand& operand, const Spec& spec, Index head_sets,
                                   Grid grid) noexcept {
  View& source = operand.source;
  const View& destination = operand.destination();
  FASTROPE_TRY(check_view(source));
  FASTROPE_TRY(check_rotary_range(operand, spec, head_sets));
  FASTROPE_TRY(
      check_tokens(source, grid, "the operands differ in their numbers of batches or tokens"));
  if (operand.gain != Gain::none || source.type == ChannelType::q8_0 ||
      destination.type == ChannelType::q8_0)
    FASTROPE_TRY(check_stages(operand));
  if (operand.has_destination) {
    FASTROPE_TRY(check_view(operand.other));
    const char* const mismatch = "a destination's shape differs from its source's";
    if (destination.heads != source.heads || destination.channels() != source.channels())
      return {Code::bad_view, mismatch};
    FASTROPE_TRY(check_tokens(destination, grid, mismatch));
  }
  if (destination.extent == 0 || grid.rows() == 0 || keeps_heads_apart(destination)) return {};
  return {Code::overlap,
          "the heads of a written view overlap: each stride must step over all that the smaller "
          "strides cover"};
}

template <class Described>
static FASTROPE_INLINE bool are_absent(Span<Described> operands) noexcept {
  bool all = true;
  for (const AnyOperand& operand : operands) all = all && operand.is_absent();
  return all;
}

/// Checks each operand, and finds the tokens that all share. `Described` is an `AnyOperand`.
template <class Described>
static inline Status check_shapes(Span<Described> operands, const Spec& spec, Index head_sets,
                                  Grid& grid) noexcept {
  grid = {0, 0};
  bool is_first = true;
  for (AnyOperand& operand : operands) {
    operand.source.extent = operand.other.extent = 0;
    if (operand.is_absent()) continue;
    const View& source = operand.source;
    if (is_first) grid = source.has_slots() ? Grid{1, source.slot_count} : source.grid();
    is_first = false;
    FASTROPE_TRY(check_operand(operand, spec, head_sets, grid));
  }
  return {};
}

static FASTROPE_INLINE bool is_like(const View& a, const View& b) noexcept {
  const Index differences = (a.batches ^ b.batches) | (a.tokens ^ b.tokens) | (a.heads ^ b.heads) |
                            (a.head_dim ^ b.head_dim) | (a.batch_stride ^ b.batch_stride) |
                            (a.token_stride ^ b.token_stride) | (a.head_stride ^ b.head_stride) |
                            (a.slot_count ^ b.slot_count);
  return differences == 0 && a.fault == b.fault && a.type == b.type &&
         a.channel_shift == b.channel_shift && (a.data == nullptr) == (b.data == nullptr) &&
         (!a.has_slots() || (a.slots.data == nullptr) == (b.slots.data == nullptr));
}

/// Whether the two differ in nothing but addresses, so that they pass or fail `check_shapes` alike.
static FASTROPE_INLINE bool is_like(const AnyOperand& a, const AnyOperand& b) noexcept {
  return is_like(a.source, b.source) && a.has_destination == b.has_destination &&
         (!a.has_destination || is_like(a.destination(), b.destination())) && a.range == b.range &&
         a.rotary_offset == b.rotary_offset && a.gain == b.gain && a.norm == b.norm &&
         a.norms == b.norms && a.weight_count == b.weight_count &&
         (a.weights == nullptr) == (b.weights == nullptr) &&
         bit_cast<Index>(a.epsilon) == bit_cast<Index>(b.epsilon) &&
         bit_cast<Index>(a.scale) == bit_cast<Index>(b.scale);
}

/// Whether the operands write any of `extent` bytes at `data`, or any of the view `gaps` there.
template <class Described>
static FASTROPE_INLINE bool writes_to(Span<Described> operands, const void* data, Index extent,
                                      const View* gaps = nullptr) noexcept {
  bool writes = false;
  for (const AnyOperand& operand : operands)
    writes = overlap(operand.destination(), data, extent, gaps) || writes;
  return writes;
}

/// Of a call's few other inputs, which are seldom near what it writes.
template <class Described>
static FASTROPE_STEP bool writes_to_array(const Described* operands, Index count, const void* data,
                                          Index bytes) noexcept {
  return writes_to(Span<const Described>{operands, count}, data, bytes);
}

/// What depends on where the operands' memory lies, in a call that has tokens.
template <class Described>
static inline Status check_addresses(Span<Described> operands) noexcept {
  const Status shared{Code::overlap,
                      "one operand writes memory that another operand reads or writes"};
  const auto writes_slots = [&](const View& view) FASTROPE_INLINE_LAMBDA {
    return view.has_slots() && writes_to_array(operands.first, operands.count, view.slots.data,
                                               view.slots.bytes(view.slot_count));
  };
  for (Index i = 0; i < operands.count; ++i) {
    const AnyOperand& operand = operands.first[i];
    const View& source = operand.source;
    const View& destination = operand.destination();
    const Span<Described> earlier{operands.first, i};
    if (writes_to(earlier, destination.data, destination.extent, &destination)) return shared;
    if (operand.is_absent()) continue;
    if (!operand.overwrites_source() && writes_to(operands, source.data, source.extent, &source)) {
      if (!overlap(destination, source)) return shared;
      return {Code::overlap, "a destination overlaps its source without being the same view"};
    }
    if (writes_slots(source) || (operand.has_destination && writes_slots(destination)) ||
        (operand.weights != nullptr &&
         writes_to_array(operands.first, operands.count, operand.weights,
                         weights_needed(operand) * size_of<float>)))
      return {Code::overlap, "an operand writes over the call's slots or weights"};
  }
  return {};
}

}  // namespace fastrope::detail
