#pragma once

// Checks of shapes, strides, addresses and options. They read no element, position or slot.

#include "fastrope/core/status.hpp"
#include "fastrope/ops/overlap.hpp"
#include "fastrope/ops/run_staged.hpp"
#include "fastrope/ops/task.hpp"

namespace fastrope::detail {

/// Measures in doubles, which cannot overflow. The limit leaves room to add a few extents.
static inline bool fits_in_memory(const View& view) noexcept {
  const auto reach = [](Index count, Index stride) FASTROPE_INLINE_LAMBDA {
    return static_cast<double>(count - 1) * static_cast<double>(stride);
  };
  const double elements = reach(view.batches, view.batch_stride) +
                          reach(view.tokens, view.token_stride) +
                          reach(view.heads, view.head_stride) + static_cast<double>(view.head_dim);
  return elements * static_cast<double>(view.element_bytes) <
         (sizeof(void*) == 4 ? 0x1p31 : 0x1p60);
}

static FASTROPE_NOINLINE Status check_unusual_view(const View& view) noexcept {
  if (view.fault != nullptr) return {Code::bad_view, view.fault};
  if ((view.batches | view.tokens | view.heads | view.head_dim) < 0) {
    return {Code::bad_view, "a view has a negative number of batches, tokens, heads or channels"};
  }
  if (view.is_empty()) return {};
  if ((view.batch_stride | view.token_stride | view.head_stride) < 0) {
    return {Code::bad_view, "a view has a negative stride, or a shape whose size overflows"};
  }
  if (!fits_in_memory(view))
    return {Code::bad_view, "a view's shape and strides overflow the address space"};
  if (view.data == nullptr) return {Code::bad_view, "a view that is not empty has null data"};
  return {};
}

static FASTROPE_INLINE Status check_view(const View& view) noexcept {
  const Index sizes = view.batches | view.tokens | view.heads | view.head_dim;
  const Index strides = view.batch_stride | view.token_stride | view.head_stride;
  const bool is_small = sizeof(void*) == 8 && (sizes >> 20 | strides >> 32) == 0;
  return is_small && view.data != nullptr && view.fault == nullptr ? Status{}
                                                                   : check_unusual_view(view);
}

/// Whether a view has the call's tokens, itself or through its slots.
static FASTROPE_INLINE Status check_tokens(const View& view, const Slots& slots, Grid grid,
                                           const char* mismatch) noexcept {
  if (slots.count == no_slots) {
    return view.batches == grid.batches && view.tokens == grid.tokens
               ? Status{}
               : Status{Code::bad_view, mismatch};
  }
  if (slots.count != grid.rows() || slots.count < 0)
    return {Code::bad_slots, "the number of slots differs from that of tokens"};
  if (slots.count > 0 && slots.list.data == nullptr)
    return {Code::bad_slots, "the array of slots is null"};
  // A cache without rows is valid while every slot is padding, and `check_view` has not measured
  // it.
  if (view.is_empty() && (view.heads | view.head_dim) >> 20 != 0)
    return {Code::bad_view, "an empty cache has too many heads or channels"};
  return {};
}

static FASTROPE_INLINE Status check_rotary_range(const Task& task, const Spec& spec,
                                                 Index head_sets) noexcept {
  const Index channels = task.source.channels();
  const OperandOptions& options = *task.options;
  if (options.range == RotaryRange::as_planned && channels != spec.head_dim) {
    return {Code::bad_view,
            "a view's head_dim differs from the plan's (a complex element is 2 channels, a q8_0 "
            "block 32)"};
  }
  if (channels == 0) return {Code::bad_view, "a view's head_dim is 0"};
  if (!task.rotates()) return {};
  if (options.range == RotaryRange::own_offset &&
      (options.rotary_offset < 0 || options.rotary_offset > channels - spec.rotary_dim)) {
    return {Code::bad_operand, "an operand's rotary_offset puts the rotary range outside its head"};
  }
  const bool is_complex =
      task.source.channels_per_element == 2 || task.destination.channels_per_element == 2;
  if (is_complex &&
      (spec.pairing != Pairing::interleaved || task.rotary_range(spec).begin % 2 != 0)) {
    return {Code::bad_view, "complex data needs Pairing::interleaved and an even rotary_offset"};
  }
  if (head_sets != 1 && task.source.heads % head_sets != 0) {
    return {Code::bad_view, "a view's head count is not a multiple of the plan's head_sets"};
  }
  return {};
}

static FASTROPE_NOINLINE Status check_stages(const Task& task, Index head_sets) noexcept {
  const OperandOptions& options = *task.options;
  if (task.source.channels() > max_staged_channels) {
    return {Code::bad_operand, "with a norm, a scale or q8_0, a head has at most 2048 channels"};
  }
  if (options.norms > 1) return {Code::bad_operand, "an operand has more than one norm"};
  if (options.norm < Norm::per_head || options.norm > Norm::whole_row)
    return {Code::bad_operand, "an operand's Norm is unknown"};
  if (!is_within(options.epsilon, 1e38) || options.epsilon < 0) {
    return {Code::bad_operand, "a norm's epsilon must be finite and not negative"};
  }
  if (!is_within(options.scale, 1e38))
    return {Code::bad_operand, "an operand's scale must be finite"};
  if (task.normalises_rows() && task.rotates() && head_sets != 1) {
    return {Code::bad_operand,
            "a norm over whole rows cannot be combined with frequencies per head"};
  }
  return {};
}

static FASTROPE_INLINE Status check_task(const Task& task, const Spec& spec, Index head_sets,
                                         Grid grid) noexcept {
  const OperandOptions& options = *task.options;
  FASTROPE_TRY(check_view(task.source));

  FASTROPE_TRY(check_rotary_range(task, spec, head_sets));
  FASTROPE_TRY(check_tokens(task.source, options.source_slots, grid,
                            "the operands differ in their numbers of batches or tokens"));
  if (task.is_staged) FASTROPE_TRY(check_stages(task, head_sets));
  if (!options.has_destination) return {};
  FASTROPE_TRY(check_view(task.destination));
  const char* const mismatch = "a destination's shape differs from its source's";
  if (task.destination.heads != task.source.heads ||
      task.destination.channels() != task.source.channels())
    return {Code::bad_view, mismatch};
  return check_tokens(task.destination, options.destination_slots, grid, mismatch);
}

static FASTROPE_INLINE Status check_overlap(const Task& writer, Tasks tasks) noexcept {
  if (!strides_nest(footprint(writer.destination))) {
    return {Code::overlap,
            "the heads of a written view overlap: each stride must step over all that the smaller "
            "strides cover"};
  }
  if (writer.copies && !writer.overwrites_source() && overlap(writer.destination, writer.source)) {
    return {Code::overlap, "a destination overlaps its source without being the same view"};
  }
  for (const Task& other : tasks) {
    if (&other == &writer) continue;
    if ((&other > &writer && overlap(writer.destination, other.destination)) ||
        (other.options->has_destination && overlap(writer.destination, other.source))) {
      return {Code::overlap, "one operand writes memory that another operand reads or writes"};
    }
  }
  return {};
}

static FASTROPE_INLINE Status check_tasks(Tasks tasks, const Spec& spec, Index head_sets,
                                          Grid grid) noexcept {
  for (const Task& task : tasks) {
    if (!task.is_absent()) FASTROPE_TRY(check_task(task, spec, head_sets, grid));
  }
  if (grid.batches == 0 || grid.tokens == 0) return {};
  for (const Task& task : tasks) {
    if (!task.destination.is_empty()) FASTROPE_TRY(check_overlap(task, tasks));
  }
  return {};
}

}  // namespace fastrope::detail
