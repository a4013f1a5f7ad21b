#pragma once

#include <type_traits>

#include "fastrope/cpu/fill.hpp"

namespace fastrope {

/// Writes the angles of the n-th token's position to row n of `table`, the magnitude included.
///
/// @param positions  `Positions::starting_at(0)` for a whole table, or those of a step's tokens.
/// @param action     What `rotate` will do with this table.
///
/// Rotating float, f16 or bf16 data with a float table gives the same bits as with the plan.
/// Never allocates.
template <class T>
static inline Status fill(const Table<T>& table, const Plan& plan, const Positions& positions,
                          Action action = Action::rotate) noexcept {
  static_assert(!std::is_const_v<T>, "a const table cannot be filled");
  using namespace detail;
  Angles from;
  Angles to;
  FASTROPE_TRY(describe(from, action, plan));
  FASTROPE_TRY(describe(to, Action::rotate, table));
  const int path = path_of(plan.isa());
  FASTROPE_TRY(fill_table(to, from, interpret(positions, from), size_of<Arithmetic<T>>,
                          angle_kernel_by_path<void, Arithmetic<T>>[path],
                          table_writer_by_path<T>[path]));
  if (to.entry_rows != table.entry_rows) table.entry_rows = to.entry_rows;
  return {};
}

}  // namespace fastrope
