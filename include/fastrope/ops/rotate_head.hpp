#pragma once

#include <cstddef>

#include <type_traits>

#include "fastrope/core/status.hpp"
#include "fastrope/ops/overlap.hpp"
#include "fastrope/ops/table_view.hpp"

namespace fastrope {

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
      table.sin == nullptr || !is_supported(table.isa)) {
    return {Code::bad_table,
            "the table is null, too narrow, complex, repeated or for another processor"};
  }
  const Index strides = table.row_stride | table.head_set_stride;
  if ((table.rows | table.head_sets | table.pairs | strides) >> 28 != 0) {
    TableView unusual = erase(table);
    FASTROPE_TRY(check_table(unusual));
  }
  if (row < 0 || row >= table.rows || head_set < 0 || head_set >= table.head_sets) {
    return {Code::bad_positions, "the row or the head set is not in the table"};
  }
  if (source == nullptr || destination == nullptr) return {Code::bad_view, "a head is null"};
  const Index distance = bytes_between(source, destination);
  const bool in_place = distance == 0 && std::is_same_v<Source, Destination>;
  if (!in_place && distance < spec.head_dim * size_of<Source> &&
      distance > -spec.head_dim * size_of<Destination>) {
    return {Code::overlap, "a destination overlaps its source without being the same head"};
  }

  const Index offset = row * table.row_stride + head_set * table.head_set_stride;
  const HeadKernels& kernels = *FASTROPE_ON_ISA(table.isa, head_kernels<Source, Destination>);
  if (!in_place && spec.rotary_dim < spec.head_dim) {
    const Rows head{reinterpret_cast<const std::byte*>(source),
                    reinterpret_cast<std::byte*>(destination),
                    1,
                    1,
                    {},
                    {},
                    0};
    kernels.copy(head, {0, spec.rotary_offset}, nullptr);
    kernels.copy(head, {spec.rotary_offset + spec.rotary_dim, spec.head_dim}, nullptr);
  }
  (spec.pairing == Pairing::half ? kernels.rotate_half : kernels.rotate_interleaved)(
      source + spec.rotary_offset, destination + spec.rotary_offset, table.cos + offset,
      table.sin + offset, pairs_of(spec));
  return {};
}

}  // namespace fastrope
