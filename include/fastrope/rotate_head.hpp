#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "fastrope/cpu/targets.hpp"

namespace fastrope {
namespace detail {

template <class From, class To, Pairing Pairs>
static constexpr void (*head_kernel_by_path[])(const From*, To*, const Arithmetic<From, To>*,
                                               const Arithmetic<From, To>*, Index) =
    FASTROPE_ON_EACH_PATH(rotate_one<From, To, Pairs>);

template <class From, class To>
static constexpr Kernel head_copy_by_path[] = FASTROPE_ON_EACH_PATH(copy_or_convert<From, To>());

template <class From, class To>
static FASTROPE_NOINLINE void pass_through(int path, const From* source, To* destination,
                                           Index channels) noexcept {
  if (channels == 0) return;
  Pass pass{};
  Slice slice{};
  pass.count = channels;
  pass.from.size = 32 * size_of<From>;
  slice.tokens = slice.heads = 1;
  head_copy_by_path<From, To>[path](pass, slice, reinterpret_cast<const std::byte*>(source),
                                    reinterpret_cast<std::byte*>(destination));
}

template <class T>
static FASTROPE_NOINLINE Status check_unusual_table(const Table<T>& table) noexcept {
  Angles angles;
  return describe(angles, Action::rotate, table);
}

/// Whether `x` is from 0 to below `end`, which is not negative, in one comparison.
static FASTROPE_INLINE bool is_below(Index x, Index end) noexcept {
  return static_cast<std::uint64_t>(x) < static_cast<std::uint64_t>(end);
}

}  // namespace detail

/// Rotates one head by one row of a table, with few checks, for use inside an attention loop.
///
/// @param table        Of floats, or of doubles for double data, and not complex or repeated.
/// @param destination  `source` itself, or memory apart from it.
template <class T, class Source, class Destination>
static FASTROPE_INLINE Status rotate_head(const Table<T>& table, Index row, const Source* source,
                                          Destination* destination, Index head_set = 0) noexcept {
  using namespace detail;
  static_assert(is_floating<Source> && is_floating<Destination>,
                "heads must be float, double, f16 or bf16");
  static_assert(std::is_same_v<const T, const Arithmetic<Source, Destination>>,
                "the table must hold floats, or doubles for double data");
  Spec spec = table.spec;
  FASTROPE_TRY(resolve_geometry(spec));
  if (table.pairs < pairs_of(spec) || !is_planar(table.layout) || table.cos == nullptr ||
      table.sin == nullptr || !can_run(table.isa)) {
    return {Code::bad_table,
            "the table is null, too narrow, complex, repeated or for another processor"};
  }
  const Index strides = table.row_stride | table.head_set_stride;
  if ((table.rows | table.head_sets | table.pairs | strides) >> 28 != 0 || spec.runs != 1)
    FASTROPE_TRY(check_unusual_table(table));
  if (!is_below(row, table.rows) || !is_below(head_set, table.head_sets)) {
    return {Code::bad_positions, "the row or the head set is not in the table"};
  }
  if (source == nullptr || destination == nullptr) return {Code::bad_view, "a head is null"};
  const auto writes_over = [&](const void* data, Index bytes) FASTROPE_INLINE_LAMBDA {
    const Index last = spec.head_dim * size_of<Destination> - 1;
    return is_below(bytes_between(data, destination) + last, bytes + last);
  };
  const bool in_place =
      std::is_same_v<Source, Destination> && bytes_between(source, destination) == 0;
  if (!in_place && writes_over(source, spec.head_dim * size_of<Source>))
    return {Code::overlap, "a destination overlaps its source without being the same head"};

  const Index offset = row * table.row_stride + head_set * table.head_set_stride;
  const Index row_bytes = pairs_of(spec) * size_of<T>;
  if (writes_over(table.cos + offset, row_bytes) || writes_over(table.sin + offset, row_bytes))
    return {Code::overlap, "the destination overlaps the table's row"};

  [[maybe_unused]] const RoundToNearest in_conversions;
  const int path = path_of(table.isa);
  if (!in_place && spec.rotary_dim < spec.head_dim) {
    const Index end = spec.rotary_offset + spec.rotary_dim;
    pass_through(path, source, destination, spec.rotary_offset);
    pass_through(path, source + end, destination + end, spec.head_dim - end);
  }
  const auto kernel = (spec.pairing == Pairing::half
                           ? head_kernel_by_path<Source, Destination, Pairing::half>
                           : head_kernel_by_path<Source, Destination, Pairing::interleaved>)[path];
  const auto rotate_run = [&](Index pair, Index pairs) FASTROPE_INLINE_LAMBDA {
    const Index u = spec.rotary_offset + 2 * pair;
    kernel(source + u, destination + u, table.cos + offset + pair, table.sin + offset + pair,
           pairs);
  };
  if (!has_runs(spec)) {
    rotate_run(0, pairs_of(spec));
  } else {
    for (Index pair = 0; pair < pairs_of(spec); pair += pairs_in_run(spec))
      rotate_run(pair, pairs_in_run(spec));
  }
  return {};
}

}  // namespace fastrope
