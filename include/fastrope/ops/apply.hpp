#pragma once

// What all the rotation calls share: erase the operands' types, check, and run.

#include <type_traits>

#include "fastrope/core/positions.hpp"
#include "fastrope/core/status.hpp"
#include "fastrope/kernels/targets.hpp"
#include "fastrope/ops/check_views.hpp"
#include "fastrope/ops/driver.hpp"
#include "fastrope/ops/run_staged.hpp"
#include "fastrope/ops/table_view.hpp"

namespace fastrope::detail {

template <class AnyOperand>
static FASTROPE_INLINE Task lower(const AnyOperand& operand, Isa isa) noexcept {
  using Types = TypesOf<AnyOperand>;
  Task task = describe(operand);
  task.kernels =
      FASTROPE_ON_ISA(isa, kernels<typename Types::From, typename Types::To, Types::when>);
  constexpr auto run = Types::is_staged ? run_staged : run_direct;
  task.run = run;
  return task;
}

constexpr const char* slot_past_the_end = "a slot is past the end of its cache";

static FASTROPE_INLINE Status check_slot_values(const View& cache, const Slots& slots) noexcept {
  for (Index i = 0; i < slots.count; ++i) {
    if (slots.list.integer(i) >= cache.grid().rows()) return {Code::bad_slots, slot_past_the_end};
  }
  return {};
}

static inline Status check_and_rotate(Part part, const AngleSource& angles, Tasks tasks) noexcept {
  FASTROPE_TRY(check_part(part));
  if (tasks.first_present() == tasks.end()) return {};

  const Grid grid = angles.grid;
  const PositionSource& positions = *angles.positions;
  FASTROPE_TRY(check_tasks(tasks, *angles.spec, angles.head_sets, grid));
  FASTROPE_TRY(
      check_position_shape(positions, grid, angles.plan != nullptr ? angles.plan->axes : 1));
  if (grid.rows() == 0) return {};

  FASTROPE_TRY(check_position_values(positions, grid));
  if (angles.check_positions != nullptr) FASTROPE_TRY(angles.check_positions(angles));
  for (const Task& task : tasks) {
    if (!task.has_slots() || task.is_absent()) continue;
    FASTROPE_TRY(check_slot_values(task.source, task.options->source_slots));
    if (task.options->has_destination)
      FASTROPE_TRY(check_slot_values(task.destination, task.options->destination_slots));
  }
  rotate_checked(angles, tasks, part);
  return {};
}

static inline Status rotate_by_table(Part part, TableView& table, const PositionSource& positions,
                                     Action action, Tasks tasks) noexcept {
  FASTROPE_TRY(check_table(table));
  bool in_place = counts_up(positions, tasks.grid());
  Index head_sets = 1;  // Only the heads of an operand that rotates put a limit on the table's.
  for (const Task& task : tasks) {
    in_place = in_place && can_read_in_place(table, task.kernels->angles.bytes, action);
    if (task.rotates() && !task.is_absent()) head_sets = table.cos.heads;
  }
  const Index set_bytes = in_place && head_sets > 1 ? table.cos.bytes(table.cos.head_stride) : 0;
  return check_and_rotate(
      part,
      {&table.spec, head_sets, &positions, tasks.grid(), action, nullptr, &table, set_bytes,
       !in_place, check_table_positions, in_place ? point_at_rows : gather_rows},
      tasks);
}

template <class... Operands>
static FASTROPE_INLINE Status apply(Action action, Part part, const Plan& plan,
                                    const Positions& positions,
                                    const Operands&... operands) noexcept {
  Task tasks[] = {lower(operands, plan.isa())...};
  const Tasks all{tasks, sizeof...(Operands)};
  return check_and_rotate(part, angle_source(plan.view(), positions.source(), all.grid(), action),
                          all);
}

template <class T, class... Operands>
static FASTROPE_INLINE Status apply(Action action, Part part, const Table<T>& table,
                                    const Positions& positions,
                                    const Operands&... operands) noexcept {
  Task tasks[] = {lower(operands, table.isa)...};
  TableView view = erase(table);
  view.reader = FASTROPE_ON_ISA(table.isa, table_reader<std::remove_const_t<T>>);
  return rotate_by_table(part, view, positions.source(), action, {tasks, sizeof...(Operands)});
}

}  // namespace fastrope::detail
