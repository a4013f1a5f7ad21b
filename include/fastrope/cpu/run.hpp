#pragma once

// A call's two steps: `settle` what follows from shapes, types and addresses, then `run`.

#include <cstddef>
#include <type_traits>

#include "fastrope/call/operand.hpp"
#include "fastrope/call/slots.hpp"
#include "fastrope/cpu/targets.hpp"
#include "fastrope/cpu/walk.hpp"

namespace fastrope::detail {

/// The element type of a table, or void for a plan.
template <class T>
std::remove_const_t<T> element_of(const Table<T>&);
void element_of(const Plan&);
void element_of(const PlanView&);

template <class PlanOrTable>
using TableElement = decltype(element_of(std::declval<const PlanOrTable&>()));

template <class Element, class ViewOrOperand>
static FASTROPE_INLINE void describe_task(Task& task, const ViewOrOperand& operand) noexcept {
  using Types = TypesOf<ViewOrOperand>;
  using From = typename Types::From;
  using To = typename Types::To;
  describe(task, operand);
  task.kernels = kernels_by_path<From, To, Types::when>;
  task.make_angles = angle_kernel_by_path<Element, Arithmetic<From, To>>;
}

/// How many rows and head sets of angles fit a tile.
static inline void size_tiles(Setup& setup, Index real_bytes) noexcept {
  const PlanView& plan = setup.angles.plan;
  setup.tile_rows = setup.tile_sets = 1;
  if (setup.angles.grid.rows() == 1 && plan.head_sets == 1) return;
  const Index room = sets_in_tile(plan, real_bytes);
  setup.tile_sets = pairs_of(plan.spec) > max_tile_pairs ? 1 : smaller(room, plan.head_sets);
  setup.tile_rows = smaller(room / setup.tile_sets, max_tile_rows);
}

/// Whether the second operand is more heads of the view that the first is, as K after Q in a fused
/// projection. One operand costs less to walk than two, and is read in the order of memory.
static inline bool can_join(Span<Task> tasks, const Angles& angles) noexcept {
  if (tasks.count < 2) return false;
  const auto is_plain = [](const Task& task) FASTROPE_INLINE_LAMBDA {
    return !task.has_destination && !task.source.has_slots() && task.gain == Gain::none &&
           task.range == RotaryRange::as_planned && task.source.heads > 0;
  };
  const Task& a = tasks.first[0];
  const Task& b = tasks.first[1];
  const View& x = a.source;
  const View& y = b.source;
  return bytes_between(x.data, y.data) == x.bytes(stride_over(x.heads, x.head_stride)) &&
         angles.plan.head_sets == 1 && is_plain(a) && is_plain(b) && a.kernels == b.kernels &&
         x.element_bytes == y.element_bytes && x.head_stride == y.head_stride &&
         (x.tokens == 1 || x.token_stride == y.token_stride) &&
         (x.batches == 1 || x.batch_stride == y.batch_stride);
}

static inline Kernel kernel_by_plan(const Setup& setup, const Task& task) noexcept {
  const PlanView& plan = setup.angles.plan;
  // With conversions in it too, one chain of latency is too long to overlap over many tokens.
  const bool suits = setup.is_plain && task.heads == setup.heads && !setup.angles.is_table() &&
                     plan.axes == 1 && !has_runs(plan.spec) &&
                     pairs_of(plan.spec) % pairs_per_group == 0 &&
                     (task.source.element_bytes > 2 || (setup.heads == 1 && setup.rows <= 4));
  return suits ? task.kernels->rotations(plan.spec.pairing).by_plan : nullptr;
}

static FASTROPE_STEP void route_tasks(Setup& setup, Task* first) noexcept {
  const Span<Task> tasks{first, setup.operands};
  const Angles& angles = setup.angles;
  setup.heads = 0;
  Index real_sizes = 0;
  setup.checks_slots = false;
  setup.normalises_rows = false;
  for (Task& task : tasks) {
    task.heads = task.source.heads;
    setup.heads += task.heads;
    setup.checks_slots |= task.has_slots();
    setup.normalises_rows |= task.normalises_rows();
    real_sizes |= task.kernels->real_bytes;
  }
  setup.reads_table_in_place = angles.is_table() && can_read_in_place(angles, real_sizes);
  size_tiles(setup, real_sizes == size_of<float> ? size_of<float> : size_of<double>);
  if (can_join(tasks, angles)) {
    tasks.first[0].heads += tasks.first[1].heads;
    tasks.first[1].heads = 0;
  }
  const Index tile_rows = smaller(angles.grid.rows(), max_unfilled_tile_rows);
  setup.is_plain = first->heads > 0 && !setup.checks_slots;
  for (Task& task : tasks) {
    if (task.heads == 0) continue;
    route_task(task, angles, tile_rows);
    setup.is_plain &= task.in_one_slice && task.route.pass_count == 1 && task.rotates() &&
                      task.make_angles == first->make_angles;
  }
  setup.by_plan = setup.heads <= 2 ? kernel_by_plan(setup, *first) : nullptr;
}

static FASTROPE_STEP Status settle(Setup& setup, Task* first, Index count) noexcept {
  const Span<Task> tasks{first, count};
  Angles& angles = setup.angles;
  FASTROPE_TRY(check_shapes(tasks, angles.plan.spec, angles.plan.head_sets, angles.grid));
  for (Task& task : tasks) {
    task.kernels += path_of(angles.plan.isa);
    task.make_angles += path_of(angles.plan.isa);
  }
  setup.operands = count;
  setup.rows = angles.grid.rows();
  setup.heads = 0;
  setup.checks_slots = true;
  if (setup.rows == 0) return {};
  FASTROPE_TRY(check_addresses(tasks, angles));
  route_tasks(setup, tasks.first);
  return {};
}

static FASTROPE_INLINE void point_at(View& view, const View& other) noexcept {
  view.data = other.data;
  if (view.has_slots()) view.slots = {other.slots.data, other.slots.type};
}

/// Gives the tasks the addresses of `operands`, of which there are as many.
static inline Status rebind(Setup& setup, Span<Task> tasks, AnyOperand* operands) noexcept {
  for (Index i = 0; i < tasks.count; ++i) {
    if (!is_like(operands[i], tasks.first[i]))
      return {Code::bad_operand, "an operand differs from the call's in more than its addresses"};
    operands[i].source.extent = tasks.first[i].source.extent;
    operands[i].other.extent = tasks.first[i].destination().extent;
  }
  if (setup.heads == 0) return {};
  FASTROPE_TRY(check_addresses(Span<AnyOperand>{operands, tasks.count}, setup.angles));
  const bool was_joined = can_join(tasks, setup.angles);
  bool routes_hold = true;
  for (Task& task : tasks) {
    routes_hold = routes_hold && task.overwrites_source() == operands->overwrites_source();
    task.weights = operands->weights;
    point_at(task.source, operands->source);
    if (task.has_destination) point_at(task.other, operands->other);
    ++operands;
  }
  if (!routes_hold || was_joined != can_join(tasks, setup.angles)) route_tasks(setup, tasks.first);
  return {};
}

/// A run with arrays to mind: of slots, or of positions.
static FASTROPE_STEP Status check_and_walk(const Setup& setup, const Task* first, const Part& part,
                                           const Positions& positions) noexcept {
  const Span<const Task> tasks{first, setup.operands};
  FASTROPE_TRY(check_part(part));
  // Without any operand there are no tokens that the positions could fail to match.
  if (setup.heads == 0 && are_absent(tasks)) return {};
  if (positions.kind >= Positions::Kind::batch_offsets) {
    FASTROPE_TRY(check_position_arrays(positions, setup.angles,
                                       [&](const void* data, Index bytes) FASTROPE_INLINE_LAMBDA {
                                         return writes_to_array(first, tasks.count, data, bytes);
                                       }));
  }
  if (setup.heads == 0) return {};
  if (setup.angles.is_table()) FASTROPE_TRY(check_table_rows(setup.angles, positions));
  for (const Task& task : tasks) FASTROPE_TRY(check_slots(task));
  walk(setup, first, part, positions);
  return {};
}

static FASTROPE_STEP Status run_interpreted(const Setup& setup, const Task* tasks, const Part& part,
                                            const Positions& positions) noexcept {
  return check_and_walk(setup, tasks, part, interpret(positions, setup.angles));
}

static FASTROPE_STEP Status run(const Setup& setup, const Task* tasks, const Part& part,
                                const Positions& positions) noexcept {
  const Angles& angles = setup.angles;
  if (needs_interpreting(positions, angles)) return run_interpreted(setup, tasks, part, positions);
  if (setup.checks_slots || positions.kind >= Positions::Kind::batch_offsets ||
      !check_part(part).ok() || (angles.is_table() && !counts_up_in_table(angles, positions)))
    return check_and_walk(setup, tasks, part, positions);
  walk(setup, tasks, part, positions);
  return {};
}

/// Out of line, so that each call of `rotate` holds less code.
static FASTROPE_STEP Status settle_and_run(Setup& setup, Task* tasks, Index count, const Part& part,
                                           const Positions& positions) noexcept {
  FASTROPE_TRY(settle(setup, tasks, count));
  return run(setup, tasks, part, positions);
}

template <class PlanOrTable, class... Operands>
static FASTROPE_INLINE void describe_tasks(Task* next, const Operands&... operands) noexcept {
  static_assert(sizeof...(Operands) > 0, "a call needs an operand");
  (describe_task<TableElement<PlanOrTable>>(*next++, operands), ...);
}

template <class PlanOrTable, class... Operands>
static FASTROPE_INLINE Status describe_and_settle(Setup& setup, Task* tasks, Action action,
                                                  const PlanOrTable& angles,
                                                  const Operands&... operands) noexcept {
  FASTROPE_TRY(describe(setup.angles, action, angles));
  describe_tasks<PlanOrTable>(tasks, operands...);
  return settle(setup, tasks, sizeof...(Operands));
}

template <class PlanOrTable, class... Operands>
static FASTROPE_INLINE Status run_once(Action action, const Part& part, const PlanOrTable& angles,
                                       const Positions& positions,
                                       const Operands&... operands) noexcept {
  Setup setup;
  Task tasks[sizeof...(Operands)];
  FASTROPE_TRY(describe(setup.angles, action, angles));
  describe_tasks<PlanOrTable>(tasks, operands...);
  return settle_and_run(setup, tasks, sizeof...(Operands), part, positions);
}

}  // namespace fastrope::detail
