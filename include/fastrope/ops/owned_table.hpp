#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "fastrope/core/result.hpp"
#include "fastrope/ops/fill.hpp"
#include "fastrope/plan/table.hpp"

namespace fastrope {

/// A plan's table for positions from 0, in memory of its own, laid out as a `packed_table`.
///
/// Copies share their rows, which never change: growing one leaves the others, and their views,
/// as they were. So give each thread a copy, and any of them may grow its own.
template <class T = float>
class OwnedTable {
 public:
  /// With no rows yet.
  explicit OwnedTable(const Plan& plan) : plan_(plan) {}

  Index rows() const noexcept { return rows_; }

  /// Valid until this object and all its copies have grown or gone.
  Table<const T> view() const noexcept {
    return prepared_table(plan_, storage_ ? storage_->data() : nullptr, rows_);
  }

  /// Makes room for at least `rows` positions. It at least doubles, up to 2^31 elements in all.
  Status grow(Index rows) {
    const Index limit = (Index{1} << 31) / prepared_size(plan_, 1);
    if (rows < 0 || rows > limit)
      return {Code::bad_table, "an owned table holds from 0 to 2^31 elements"};
    if (rows <= rows_) return {};
    rows = std::clamp(2 * rows_, rows, limit);
    std::vector<T> values(static_cast<std::size_t>(prepared_size(plan_, rows)));
    T* const first_new =
        storage_ ? std::copy(storage_->begin(), storage_->end(), values.data()) : values.data();
    FASTROPE_TRY(
        fill(prepared_table(plan_, first_new, rows - rows_), plan_, Positions::starting_at(rows_)));
    storage_ = std::make_shared<const std::vector<T>>(std::move(values));
    rows_ = rows;
    return {};
  }

  // No move: it would leave rows without storage.
  OwnedTable(const OwnedTable&) = default;
  OwnedTable& operator=(const OwnedTable&) = default;
  ~OwnedTable() = default;

 private:
  Plan plan_;
  std::shared_ptr<const std::vector<T>> storage_;
  Index rows_ = 0;
};

}  // namespace fastrope
