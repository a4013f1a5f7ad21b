#pragma once

// Checks of shapes, strides and addresses. They read no element.

#include <cstddef>
#include <cstdint>

#include "fastrope/core/status.hpp"
#include "fastrope/ops/grid.hpp"
#include "fastrope/ops/overlap.hpp"
#include "fastrope/ops/task.hpp"
#include "fastrope/plan/plan.hpp"

namespace fastrope::detail {

/// An operand without heads is absent, whatever its other fields say.
static FASTROPE_INLINE bool is_absent(const Task& task) noexcept {
  return task.source.heads.heads == 0 && task.destination.heads.heads == 0;
}

static FASTROPE_INLINE Grid grid_of(const Task& task) noexcept {
  return {task.source.heads.batches, task.source.heads.tokens};
}

/// In doubles, which cannot overflow. The limit leaves room to add a few extents.
static FASTROPE_INLINE bool fits_in_memory(const View& view) noexcept {
  const auto reach = [](Index count, Index stride) FASTROPE_INLINE_LAMBDA {
    return static_cast<double>(count - 1) * static_cast<double>(stride);
  };
  const Heads<std::byte>& heads = view.heads;
  const double elements =
      reach(heads.batches, heads.batch_stride) + reach(heads.tokens, heads.token_stride) +
      reach(heads.heads, heads.head_stride) + static_cast<double>(heads.head_dim);
  return elements * static_cast<double>(view.element_bytes) <
         (sizeof(void*) == 4 ? 0x1p31 : 0x1p60);
}

static FASTROPE_INLINE Status check_view(const View& view, const Spec& spec) noexcept {
  const Heads<std::byte>& heads = view.heads;
  if ((heads.batches | heads.tokens | heads.heads | heads.head_dim) < 0) {
    return {Code::bad_view, "a view has a negative number of batches, tokens, heads or channels"};
  }
  if (view.channels_per_element == 2 && spec.pairing != Pairing::interleaved) {
    return {Code::bad_view, "complex data needs Pairing::interleaved"};
  }
  if (heads.batches == 0 || heads.tokens == 0) return {};
  if ((heads.batch_stride | heads.token_stride | heads.head_stride) < 0) {
    return {Code::bad_view, "a view has a negative stride, or a shape whose size overflows"};
  }
  if (!fits_in_memory(view)) {
    return {Code::bad_view, "a view's shape and strides overflow the address space"};
  }
  if (heads.data == nullptr) return {Code::bad_view, "a view that is not empty has null data"};
  return {};
}

static FASTROPE_INLINE Status check_task(const Task& task, const PlanView& plan,
                                         Grid grid) noexcept {
  const Heads<std::byte>& from = task.source.heads;
  const Heads<std::byte>& to = task.destination.heads;
  if (const Status status = check_view(task.source, plan.spec); !status.ok()) return status;
  if (task.source.channels() != plan.spec.head_dim) {
    return {Code::bad_view,
            "a view's head_dim differs from the plan's (a complex element counts as two channels)"};
  }
  if (from.batches != grid.batches || from.tokens != grid.tokens) {
    return {Code::bad_view, "the operands differ in their numbers of batches or tokens"};
  }
  if (plan.head_sets != 1 && from.heads % plan.head_sets != 0) {
    return {Code::bad_view, "a view's head count is not a multiple of the plan's head_sets"};
  }
  if (!task.has_destination) return {};
  if (to.batches != from.batches || to.tokens != from.tokens || to.heads != from.heads ||
      task.destination.channels() != task.source.channels()) {
    return {Code::bad_view, "a destination's shape differs from its source's"};
  }
  return check_view(task.destination, plan.spec);
}

static FASTROPE_INLINE Status check_overlap(const Task& writer, Tasks tasks) noexcept {
  if (!strides_nest(footprint(writer.destination))) {
    return {Code::overlap,
            "the heads of a written view overlap: each stride must step over all that the smaller "
            "strides cover"};
  }
  if (!writer.overwrites_source() && overlap(writer.destination, writer.source)) {
    return {Code::overlap, "a destination overlaps its source without being the same view"};
  }
  for (const Task& other : tasks) {
    if (&other == &writer || is_absent(other)) continue;
    if ((&other > &writer && overlap(writer.destination, other.destination)) ||
        (other.has_destination && overlap(writer.destination, other.source))) {
      return {Code::overlap, "one operand writes memory that another operand reads or writes"};
    }
  }
  return {};
}

static inline Status check_tasks(Tasks tasks, const PlanView& plan, Grid grid) noexcept {
  for (const Task& task : tasks) {
    if (is_absent(task)) continue;
    if (const Status status = check_task(task, plan, grid); !status.ok()) return status;
  }
  if (grid.batches == 0 || grid.tokens == 0) return {};
  for (const Task& task : tasks) {
    if (is_absent(task)) continue;
    if (const Status status = check_overlap(task, tasks); !status.ok()) return status;
  }
  return {};
}

}  // namespace fastrope::detail
