#pragma once

#include <atomic>
#include <cstddef>
#include <cstring>
#include <new>
#include <utility>

#include "fastrope/fill.hpp"

namespace fastrope {

/// A plan's table for positions from 0, in memory of its own, laid out as a `packed_table`.
///
/// Copies share their rows, which never change or move. So give each thread a copy, and any of them
/// may grow its own.
template <class T = float>
class OwnedTable {
 public:
  /// With no rows yet.
  explicit OwnedTable(const Plan& plan) : plan_(plan) {}

  OwnedTable(const OwnedTable& other) noexcept
      : plan_(other.plan_), storage_(other.storage_), rows_(other.rows_) {
    if (storage_ != nullptr) ++storage_->owners;
  }

  OwnedTable& operator=(OwnedTable other) noexcept {
    std::swap(plan_, other.plan_);
    std::swap(storage_, other.storage_);
    std::swap(rows_, other.rows_);
    return *this;
  }

  ~OwnedTable() {
    while (storage_ != nullptr && --storage_->owners == 0)
      ::operator delete (std::exchange(storage_, storage_->smaller),
                         std::align_val_t{alignof(Storage)});
  }

  Index rows() const noexcept { return rows_; }

  /// Of the rows so far. It stays valid, through any growth, while this object or a copy lives.
  Table<const T> view() const noexcept { return rows_of<const T>(storage_, 0, rows_); }

  /// Makes room for at least `rows` positions. It at least doubles, up to 2^31 elements in all. The
  /// smaller tables are kept for their views, and together take less room than the largest.
  Status grow(Index rows) noexcept {
    const Index limit = (Index{1} << 31) / prepared_size(plan_, 1);
    if (rows < 0 || rows > limit)
      return {Code::bad_table, "an owned table holds from 0 to 2^31 elements"};
    if (rows <= rows_) return {};
    rows = detail::smaller(detail::larger(2 * rows_, rows), limit);
    void* const memory =
        bytes_for(rows) > PTRDIFF_MAX / 2
            ? nullptr
            : ::operator new (sizeof(Storage) + static_cast<std::size_t>(bytes_for(rows)),
                              std::align_val_t{alignof(Storage)}, std::nothrow);
    if (memory == nullptr) return {Code::bad_table, "there is not enough memory to grow the table"};
    auto* const larger = new (memory) Storage{{1}, storage_};
    if (rows_ > 0)
      std::memcpy(static_cast<void*>(larger + 1), storage_ + 1,
                  static_cast<std::size_t>(bytes_for(rows_)));
    storage_ = larger;
    FASTROPE_TRY(
        fill(rows_of<T>(larger, rows_, rows - rows_), plan_, Positions::starting_at(rows_)));
    rows_ = rows;
    return {};
  }

 private:
  /// The rows follow it. It counts its own owners, as making a `std::shared_ptr` can throw.
  struct alignas(64) Storage {
    std::atomic<Index> owners;
    Storage* smaller;
  };

  Index bytes_for(Index rows) const noexcept {
    return prepared_size(plan_, rows) * detail::size_of<T>;
  }

  template <class Element>
  Table<Element> rows_of(Storage* storage, Index first, Index count) const noexcept {
    Element* const data = storage == nullptr
                              ? nullptr
                              : reinterpret_cast<T*>(storage + 1) + prepared_size(plan_, first);
    Table<Element> table = prepared_table(plan_, data, count);
    table.entry_rows = detail::rows_are_positions;
    return table;
  }

  Plan plan_;
  Storage* storage_ = nullptr;
  Index rows_ = 0;
};

}  // namespace fastrope
