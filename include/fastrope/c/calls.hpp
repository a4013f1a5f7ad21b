#pragma once

// The C functions that rotate, and those that describe their arguments.

#include <memory>
#include <optional>

#include "fastrope/c/arguments.hpp"
#include "fastrope/c/kernels.hpp"
#include "fastrope/cpu/fill.hpp"

struct fastrope_call {  // NOLINT(readability-identifier-naming)
  fastrope::detail::Setup setup;
  fastrope::detail::c::Tasks tasks;
  std::optional<fastrope::Plan> plan;
};

namespace fastrope::detail::c {

static_assert(agree<Action>({{FASTROPE_ROTATE, Action::rotate},
                             {FASTROPE_SHIFT, Action::shift},
                             {FASTROPE_UNROTATE, Action::unrotate},
                             {FASTROPE_BACKWARD, Action::backward}}));

static inline Status read_angles(Angles& angles, AngleKernels& kernels, Action action,
                                 const fastrope_plan* plan) noexcept {
  if (plan == nullptr) return null_plan;
  kernels = angle_kernels<void>;
  return describe(angles, action, plan->plan);
}

static FASTROPE_NOINLINE Status read_angles(Angles& angles, AngleKernels& kernels, Action action,
                                            const fastrope_table* given) noexcept {
  return with_table(given, [&](const auto& table) FASTROPE_INLINE_LAMBDA {
    kernels = angle_kernels<TableElement<decltype(table)>>;
    return describe(angles, action, table);
  });
}

template <class PlanOrTable>
static Status read_and_settle(Setup& setup, Tasks& tasks, fastrope_action action,
                              const PlanOrTable* angles, const fastrope_operand* operands,
                              int count) noexcept {
  AngleKernels kernels{};
  FASTROPE_TRY(read_angles(setup.angles, kernels, static_cast<Action>(action), angles));
  FASTROPE_TRY(check_count(operands, count));
  for (int i = 0; i < count; ++i) {
    FASTROPE_TRY(read_operand(tasks.each[i], operands[i]));
    tasks.choose_kernels(i, path_of(setup.angles.plan.isa), kernels);
  }
  return settle(setup, tasks.each, count);
}

static inline Status read_and_run(const Setup& setup, const Tasks& tasks,
                                  const fastrope_positions& given,
                                  const fastrope_part* part) noexcept {
  Positions positions = Positions::in_order();
  FASTROPE_TRY(read_positions(positions, given));
  return run(setup, tasks.each, part_of(part), positions);
}

template <class PlanOrTable>
static Status apply(fastrope_action action, const PlanOrTable* angles,
                    const fastrope_positions& positions, const fastrope_operand* operands,
                    int count, const fastrope_part* part) noexcept {
  Setup setup;
  Tasks tasks;
  FASTROPE_TRY(read_and_settle(setup, tasks, action, angles, operands, count));
  return read_and_run(setup, tasks, positions, part);
}

template <class PlanOrTable>
static fastrope_call* new_call(fastrope_action action, const PlanOrTable* angles,
                               const fastrope_operand* operands, int count,
                               fastrope_error* error) noexcept {
  return allocating(error, [&] {
    auto call = std::make_unique<fastrope_call>();
    const Status status =
        read_and_settle(call->setup, call->tasks, action, angles, operands, count);
    report(error, status);
    return status.ok() ? call.release() : nullptr;
  });
}

static inline Status read_and_rebind(fastrope_call* call, const fastrope_operand* operands,
                                     int count) noexcept {
  if (call == nullptr) return null_call;
  FASTROPE_TRY(check_count(operands, count));
  if (count != call->setup.operands)
    return {Code::bad_operand, "pass as many operands as the call has"};
  AnyOperand described[FASTROPE_MAX_OPERANDS];
  for (int i = 0; i < count; ++i) FASTROPE_TRY(read_operand(described[i], operands[i]));
  return rebind(call->setup, {call->tasks.each, count}, described);
}

static inline Status read_and_fill(fastrope_action action, const fastrope_plan* plan,
                                   const fastrope_positions& given,
                                   const fastrope_table* table) noexcept {
  if (plan == nullptr) return null_plan;
  Positions positions = Positions::in_order();
  FASTROPE_TRY(read_positions(positions, given));
  Angles from{};
  Angles to;
  AngleKernels kernels{};
  FASTROPE_TRY(describe(from, static_cast<Action>(action), plan->plan));
  FASTROPE_TRY(read_angles(to, kernels, Action::rotate, table));
  const int path = path_of(from.plan.isa);
  const bool in_doubles = to.cos.type == ChannelType::f64;
  return fill_table(
      to, from, interpret(positions, from), in_doubles ? 8 : 4,
      (in_doubles ? angle_kernels<void>.for_doubles : angle_kernels<void>.for_floats)[path],
      kernels.write[path]);
}

static inline Status prepare(const fastrope_plan* plan, Index batches, Index tokens,
                             fastrope_table& table) noexcept {
  if (plan == nullptr) return null_plan;
  const Table<float> shape = prepared_table<float>(plan->plan, nullptr, batches, tokens);
  if (shape.rows < 0 || shape.rows > PTRDIFF_MAX / size_of<double> / shape.row_stride)
    return {Code::bad_table, "the batches and tokens are negative, or too many"};
  table.spec = to_c(shape.spec);
  table.layout = FASTROPE_TABLE_PACKED;
  table.rows = shape.rows;
  table.columns = shape.spec.rotary_dim;
  table.row_stride = shape.row_stride;
  table.head_sets = shape.head_sets;
  table.head_set_stride = shape.head_set_stride;
  table.tokens = shape.entry_rows;
  table.isa = static_cast<fastrope_isa>(shape.isa);
  return {};
}

static inline fastrope_view to_c(const Heads<void>& heads, fastrope_type type) noexcept {
  return {heads.data,         type,
          heads.batches,      heads.tokens,
          heads.heads,        heads.head_dim,
          heads.batch_stride, heads.token_stride,
          heads.head_stride,  {}};
}

// NOLINTBEGIN(misc-definitions-in-headers)
extern "C" {

fastrope_view fastrope_token_major(void* data, fastrope_type type, int64_t batches, int64_t tokens,
                                   int64_t heads, int64_t head_dim) {
  return to_c(token_major(data, batches, tokens, heads, head_dim), type);
}

fastrope_view fastrope_head_major(void* data, fastrope_type type, int64_t batches, int64_t heads,
                                  int64_t tokens, int64_t head_dim) {
  return to_c(head_major(data, batches, heads, tokens, head_dim), type);
}

fastrope_positions fastrope_starting_at(int64_t first) {
  return {FASTROPE_STARTING_AT, first, {}, {}, 0};
}

fastrope_positions fastrope_all_at(int64_t position) {
  return {FASTROPE_ALL_AT, position, {}, {}, 0};
}

fastrope_positions fastrope_in_order() { return {FASTROPE_IN_ORDER, 0, {}, {}, 0}; }

fastrope_positions fastrope_listed(const void* positions, fastrope_type type, int64_t count) {
  return {FASTROPE_LISTED, 0, {positions, type, count}, {}, 0};
}

fastrope_status fastrope_rotate(const fastrope_plan* plan, fastrope_positions positions,
                                const fastrope_operand* operands, int count) {
  return to_c(c::apply(FASTROPE_ROTATE, plan, positions, operands, count, nullptr));
}

fastrope_status fastrope_apply(fastrope_action action, const fastrope_plan* plan,
                               fastrope_positions positions, const fastrope_operand* operands,
                               int count, const fastrope_part* part) {
  return to_c(c::apply(action, plan, positions, operands, count, part));
}

int64_t fastrope_prepared_size(const fastrope_plan* plan, int64_t batches, int64_t tokens) {
  fastrope_table table{};
  return prepare(plan, batches, tokens, table).ok() ? table.rows * table.row_stride : 0;
}

fastrope_status fastrope_prepared_table(const fastrope_plan* plan, void* buffer, fastrope_type type,
                                        int64_t batches, int64_t tokens, fastrope_table* table) {
  if (table == nullptr) return to_c(null_result);
  fastrope_table prepared{};
  prepared.data = buffer;
  prepared.type = type;
  Angles angles;
  AngleKernels kernels{};
  Status status = prepare(plan, batches, tokens, prepared);
  if (status.ok()) status = read_angles(angles, kernels, Action::rotate, &prepared);
  if (status.ok()) *table = prepared;
  return to_c(status);
}

fastrope_status fastrope_fill(fastrope_action action, const fastrope_plan* plan,
                              fastrope_positions positions, const fastrope_table* table) {
  return to_c(read_and_fill(action, plan, positions, table));
}

fastrope_status fastrope_apply_table(fastrope_action action, const fastrope_table* table,
                                     fastrope_positions positions, const fastrope_operand* operands,
                                     int count, const fastrope_part* part) {
  return to_c(c::apply(action, table, positions, operands, count, part));
}

fastrope_call* fastrope_make_call(fastrope_action action, const fastrope_plan* plan,
                                  const fastrope_operand* operands, int count,
                                  fastrope_error* error) {
  fastrope_call* const call = new_call(action, plan, operands, count, error);
  if (call != nullptr) call->plan = plan->plan;
  return call;
}

fastrope_call* fastrope_make_table_call(fastrope_action action, const fastrope_table* table,
                                        const fastrope_operand* operands, int count,
                                        fastrope_error* error) {
  return new_call(action, table, operands, count, error);
}

fastrope_status fastrope_run(const fastrope_call* call, fastrope_positions positions,
                             const fastrope_part* part) {
  return to_c(call == nullptr ? null_call
                              : read_and_run(call->setup, call->tasks, positions, part));
}

fastrope_status fastrope_rebind(fastrope_call* call, const fastrope_operand* operands, int count) {
  return to_c(read_and_rebind(call, operands, count));
}

void fastrope_free_call(fastrope_call* call) { delete call; }

}  // extern "C"
// NOLINTEND(misc-definitions-in-headers)

}  // namespace fastrope::detail::c
