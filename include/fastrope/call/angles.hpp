#pragma once

// Where a call's angles come from: a plan, or a table with its element type erased.

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "fastrope/call/action.hpp"
#include "fastrope/call/checks.hpp"
#include "fastrope/call/coordinates.hpp"
#include "fastrope/plan/table.hpp"

namespace fastrope::detail {

struct Angles {
  FASTROPE_INLINE Angles() = default;

  PlanView plan{};  // Of a table: its spec, instruction set and head sets.
  Action action;
  double scale;  // Of cos and sin, from a plan.
  Grid grid;

  // The rest is set only for a table.
  View cos;  // Tokens are rows, and heads are head sets.
  std::byte* sin;
  TableLayout layout;
  Index pairs;
  Index entry_rows;

  FASTROPE_INLINE bool is_table() const noexcept { return plan.turns == nullptr; }

  /// The bytes from `cos` or `sin` to a row's angles for one head set.
  FASTROPE_INLINE Index offset_of(Index row, Index head_set) const noexcept {
    return cos.bytes(row * cos.token_stride + head_set * cos.head_stride);
  }
};

static FASTROPE_INLINE bool is_planar(TableLayout layout) noexcept {
  return layout == TableLayout::plain || layout == TableLayout::doubled;
}

/// Also fills in the spec's `rotary_dim`.
static inline Status check_table(Angles& table) noexcept {
  FASTROPE_TRY(resolve_geometry(table.plan.spec));
  if (!can_run(table.plan.isa))
    return {Code::unsupported, "this processor cannot run the table's instruction set"};
  if (table.pairs < pairs_of(table.plan.spec))
    return {Code::bad_table, "the table has fewer pairs to a row than the heads rotate"};
  if (table.cos.heads < 1 || !check_view(table.cos).ok() ||
      (table.sin == nullptr && table.cos.tokens > 0)) {
    return {Code::bad_table,
            "the table has null data, or a size or stride that is negative or overflows"};
  }
  if (table.layout < TableLayout::plain || table.layout > TableLayout::complex)
    return {Code::bad_table, "the table's layout is unknown"};
  // Such a table may repeat each run or the whole row.
  if (table.layout == TableLayout::doubled && has_runs(table.plan.spec))
    return {Code::bad_table, "a doubled table is ambiguous with runs: give each pair once"};
  if (table.action == Action::rotate || table.action == Action::backward) return {};
  return {Code::bad_table, "a table cannot shift or unrotate: fill it with that Action instead"};
}

static FASTROPE_STEP Status describe(Angles& angles, Action action, const PlanView& plan) noexcept {
  angles.plan = plan;
  angles.action = action;
  angles.scale = scale_of(action, plan.magnitude);
  if (action >= Action::rotate && action <= Action::backward) return {};
  return {Code::bad_operand, "the Action is unknown"};
}

static FASTROPE_INLINE Status describe(Angles& angles, Action action, const Plan& plan) noexcept {
  return describe(angles, action, plan.view());
}

template <class T>
static FASTROPE_INLINE Status describe(Angles& angles, Action action,
                                       const Table<T>& table) noexcept {
  static_assert(is_floating<std::remove_const_t<T>>, "a table holds float, double, f16 or bf16");
  const Index width = stride_over(table.pairs, table.layout == TableLayout::plain ? 1 : 2);
  angles.plan = {table.spec, table.isa, table.head_sets, 1, 1, nullptr};
  angles.action = action;
  erase(angles.cos, Heads<T>{table.cos, 1, table.rows, table.head_sets, width, 0, table.row_stride,
                             table.head_set_stride});
  angles.sin = reinterpret_cast<std::byte*>(const_cast<std::remove_const_t<T>*>(table.sin));
  angles.layout = table.layout;
  angles.pairs = table.pairs;
  angles.entry_rows = table.entry_rows;
  return check_table(angles);
}

/// The positions as this call means them.
static inline Positions interpret(const Positions& positions, const Angles& angles) noexcept {
  if (angles.action == Action::shift) return as_distances(positions);
  // `fill` wrote one long sequence where each batch entry was to start anew.
  const bool restarts = angles.is_table() && angles.entry_rows == rows_are_one_sequence &&
                        positions.kind == Positions::Kind::in_order;
  return restarts ? Positions::starting_at(0) : positions;
}

static FASTROPE_INLINE bool needs_interpreting(const Positions& positions,
                                               const Angles& angles) noexcept {
  return positions.values.type == NumberList::Type::uint32 ||
         (positions.kind == Positions::Kind::in_order && angles.grid.batches > 1);
}

constexpr const char* not_a_table_row = "a position is not a row of the table";

static FASTROPE_INLINE bool counts_up_in_table(const Angles& table,
                                               const Positions& positions) noexcept {
  return counts_up(positions, table.grid) && positions.first >= 0 &&
         positions.first <= table.cos.tokens - table.grid.rows();
}

static inline Status check_table_rows(const Angles& table, const Positions& positions) noexcept {
  const Grid grid = table.grid;
  if (grid.batches > 1 && positions.kind == Positions::Kind::in_order &&
      table.entry_rows != rows_are_positions && table.entry_rows != rows_are_tokens &&
      table.entry_rows != grid.tokens) {
    return {Code::bad_table,
            "the angles were not prepared for this batch: give prepared_table its batches and "
            "tokens"};
  }
  const Status outside{Code::bad_positions, not_a_table_row};
  if (counts_up(positions, grid)) return counts_up_in_table(table, positions) ? Status{} : outside;
  for (Index row = 0; row < grid.rows(); ++row) {
    const Index position = table_row(positions, grid, row);
    if (position < 0 || position >= table.cos.tokens) return outside;
  }
  return {};
}

template <class Described>
static inline Status check_addresses(Span<Described> operands, const Angles& angles) noexcept {
  FASTROPE_TRY(check_addresses(operands));
  if (angles.is_table() && (writes_to(operands, angles.cos.data, angles.cos.extent, &angles.cos) ||
                            (angles.layout != TableLayout::complex &&
                             writes_to(operands, angles.sin, angles.cos.extent, &angles.cos))))
    return {Code::overlap, "an operand writes over the call's table"};
  return {};
}

/// For positions with arrays. `writes(data, bytes)` says whether the call writes to such memory.
template <class Writes>
static inline Status check_positions_are_kept(const Positions& positions,
                                              const Writes& writes) noexcept {
  if (writes(positions.values.data, positions.values.bytes(positions.count * positions.axes)) ||
      (positions.kind == Positions::Kind::ragged &&
       writes(positions.starts.data, positions.starts.bytes(positions.count + 1))))
    return {Code::overlap, "the call writes over its own positions"};
  return {};
}

template <class Writes>
static inline Status check_position_arrays(const Positions& positions, const Angles& angles,
                                           const Writes& writes) noexcept {
  FASTROPE_TRY(check_position_shape(positions, angles.grid, angles.plan.axes));
  if (angles.grid.rows() == 0) return {};
  FASTROPE_TRY(check_position_values(positions, angles.grid));
  return check_positions_are_kept(positions, writes);
}

}  // namespace fastrope::detail
