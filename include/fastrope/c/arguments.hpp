#pragma once

// C's structs in the erased forms that calls check and run. Only what C++ leaves to its types is
// checked here.

#include <cstddef>
#include <type_traits>

#include "fastrope/c/handles.hpp"
#include "fastrope/call/operand.hpp"
#include "fastrope/call/part.hpp"
#include "fastrope/core/positions.hpp"
#include "fastrope/plan/table.hpp"

namespace fastrope::detail::c {

static_assert(agree<Pairing>({{FASTROPE_HALF, Pairing::half},
                              {FASTROPE_INTERLEAVED, Pairing::interleaved}}));
static_assert(agree<Isa>({{FASTROPE_ISA_PORTABLE, Isa::portable},
                          {FASTROPE_ISA_AVX2, Isa::avx2},
                          {FASTROPE_ISA_AVX512, Isa::avx512},
                          {FASTROPE_ISA_NEON, Isa::neon}}));

static inline Isa isa_of(fastrope_isa isa) noexcept {
  return isa == FASTROPE_ISA_BEST ? best_isa() : static_cast<Isa>(isa);
}

/// By its bits, so that -ffast-math does not take a NaN for a field that was left out.
template <class Number>
static bool is_zero(Number value) noexcept {
  return bit_cast<std::uint64_t>(value) == 0;
}

template <class Number, class Usual>
static auto zero_means(Usual usual, Number value) noexcept {
  if constexpr (std::is_arithmetic_v<Usual>) {
    return is_zero(value) ? static_cast<Number>(usual) : value;
  } else {
    return is_zero(value) ? usual : value;
  }
}

static inline Spec spec_of(const fastrope_spec& spec) noexcept {
  return {spec.head_dim,
          spec.base,
          static_cast<Pairing>(spec.pairing),
          zero_means(rest_of_head, spec.rotary_dim),
          spec.rotary_offset,
          zero_means(Index{1}, spec.runs)};
}

static inline fastrope_spec to_c(const Spec& spec) noexcept {
  return {spec.head_dim,   spec.base,          static_cast<fastrope_pairing>(spec.pairing),
          spec.rotary_dim, spec.rotary_offset, spec.runs};
}

static inline Part part_of(const fastrope_part* part) noexcept {
  return part == nullptr ? Part{} : Part{part->index, part->count};
}

static inline bool is_absent(const fastrope_list& list) noexcept {
  return list.data == nullptr && list.type == 0 && list.count == 0;
}

/// False unless the list has a type of numbers, and a count that an array of them could have.
static inline bool read_numbers(NumberList& numbers, const fastrope_list& list) noexcept {
  using Type = NumberList::Type;
  switch (list.type) {
    case FASTROPE_I32:
      numbers = {list.data, Type::int32};
      break;
    case FASTROPE_U32:
      numbers = {list.data, Type::uint32};
      break;
    case FASTROPE_I64:
      numbers = {list.data, Type::int64};
      break;
    case FASTROPE_F32:
      numbers = {list.data, Type::float32};
      break;
    case FASTROPE_F64:
      numbers = {list.data, Type::float64};
      break;
    default:
      return false;
  }
  return list.count >= 0 && list.count <= PTRDIFF_MAX / size_of<double>;
}

static inline bool read_integers(NumberList& integers, const fastrope_list& list) noexcept {
  return read_numbers(integers, list) && !integers.is_fractional();
}

static inline Status read_position_arrays(Positions& positions,
                                          const fastrope_positions& given) noexcept {
  using Kind = Positions::Kind;
  if (!read_numbers(positions.values, given.values)) {
    return {Code::bad_positions,
            "the positions' values need a count, and the type I32, U32, I64, F32 or F64"};
  }
  positions.count = given.values.count;
  positions.kind = given.kind == FASTROPE_BATCH_OFFSETS ? Kind::batch_offsets
                   : given.kind == FASTROPE_RAGGED      ? Kind::ragged
                                                        : Kind::list;
  if (positions.kind == Kind::ragged &&
      (!read_integers(positions.starts, given.starts) || given.starts.count != positions.count + 1))
    return {Code::bad_positions, "ragged starts must be integers, and one more than the values"};
  if (given.axes == 0 || given.axes == 1) return {};
  if (positions.kind != Kind::list || given.axes < 0 || positions.count % given.axes != 0)
    return {Code::bad_positions, "positions with axes must list so many values for each token"};
  positions.axes = given.axes;
  positions.count /= given.axes;
  positions.is_axis_major = given.kind == FASTROPE_LISTED;
  return {};
}

/// `positions` comes in as `Positions::in_order()`.
static FASTROPE_INLINE Status read_positions(Positions& positions,
                                             const fastrope_positions& given) noexcept {
  if (given.kind < FASTROPE_STARTING_AT || given.kind > FASTROPE_COORDINATES)
    return {Code::bad_positions, "the kind of the positions is not set, or unknown"};
  const bool has_values = given.kind >= FASTROPE_BATCH_OFFSETS;
  if ((given.kind >= FASTROPE_IN_ORDER && given.first != 0) ||
      (!has_values && !is_absent(given.values)) ||
      (given.kind != FASTROPE_RAGGED && !is_absent(given.starts)))
    return {Code::bad_positions, "the positions have a field set that their kind does not use"};
  if (has_values) return read_position_arrays(positions, given);
  if (given.kind == FASTROPE_STARTING_AT) positions = Positions::starting_at(given.first);
  if (given.kind == FASTROPE_ALL_AT) positions = Positions::all(given.first);
  return {};
}

/// Returns `visit(elements)`, with `data` as a pointer to one of the first `Count` types.
template <int Count, class Visit>
static FASTROPE_INLINE Status with_elements(void* data, fastrope_type type, Status otherwise,
                                            const Visit& visit) noexcept {
  if (type == FASTROPE_F32) return visit(static_cast<float*>(data));
  if (type == FASTROPE_F64) return visit(static_cast<double*>(data));
  if (type == FASTROPE_F16) return visit(static_cast<f16*>(data));
  if (type == FASTROPE_BF16) return visit(static_cast<bf16*>(data));
  if constexpr (Count == FASTROPE_Q8_0) {
    if (type == FASTROPE_FP8) return visit(static_cast<fp8*>(data));
    if (type == FASTROPE_Q8_0) return visit(static_cast<q8_0*>(data));
  }
  return otherwise;
}

static FASTROPE_NOINLINE Status read_view(View& view, const fastrope_view& given) noexcept {
  Slots slots{{}, no_slots};
  if (!is_absent(given.slots)) {
    if (!read_integers(slots.list, given.slots))
      return {Code::bad_slots, "slots need a count, and the type I32, U32 or I64"};
    slots.count = given.slots.count;
  }
  return with_elements<FASTROPE_Q8_0>(
      given.data, given.type,
      {Code::bad_view, "a view's type must be F32, F64, F16, BF16, FP8 or Q8_0"},
      [&](auto* data) FASTROPE_INLINE_LAMBDA {
        erase(view,
              Heads<std::remove_pointer_t<decltype(data)>>{
                  data, given.batches, given.tokens, given.heads, given.head_dim,
                  given.batch_stride, given.token_stride, given.head_stride},
              slots);
        return Status{};
      });
}

static inline Status read_norm(Options& options, const fastrope_operand& given) noexcept {
  static_assert(agree<Norm>({{FASTROPE_NORM_PER_HEAD - 1, Norm::per_head},
                             {FASTROPE_NORM_PER_HEAD_PLUS_ONE - 1, Norm::per_head_plus_one},
                             {FASTROPE_NORM_WHOLE_ROW - 1, Norm::whole_row}}));
  if (given.norm == FASTROPE_NO_NORM) {
    if (is_absent(given.weights) && is_zero(given.epsilon)) return {};
    return {Code::bad_operand, "an operand has weights or an epsilon, but no norm"};
  }
  if (given.norm < FASTROPE_NO_NORM || given.norm > FASTROPE_NORM_AFTER)
    return {Code::bad_operand, "an operand's norm is unknown"};
  const bool is_after = given.norm == FASTROPE_NORM_AFTER;
  options.gain = is_after ? Gain::after : Gain::before;
  options.norms = 1;
  options.norm = is_after ? Norm::per_head : static_cast<Norm>(given.norm - 1);
  options.epsilon = given.epsilon;
  if (is_absent(given.weights)) return {};
  if (given.weights.type != FASTROPE_F32 || given.weights.count < 0)
    return {Code::bad_operand, "a norm's weights need a count, and the type F32"};
  options.weights = static_cast<const float*>(given.weights.data);
  options.weight_count = given.weights.count;
  return {};
}

static FASTROPE_NOINLINE Status read_operand(AnyOperand& operand,
                                             const fastrope_operand& given) noexcept {
  static_assert(agree<RotaryRange>({{FASTROPE_AS_PLANNED, RotaryRange::as_planned},
                                    {FASTROPE_AT_OFFSET, RotaryRange::own_offset},
                                    {FASTROPE_UNROTATED, RotaryRange::none}}));
  assign(operand, no_options());
  if (given.range < FASTROPE_AS_PLANNED || given.range > FASTROPE_UNROTATED)
    return {Code::bad_operand, "an operand's range is unknown"};
  if (given.range != FASTROPE_AT_OFFSET && given.rotary_offset != 0)
    return {Code::bad_operand, "an operand's rotary_offset needs the range FASTROPE_AT_OFFSET"};
  operand.range = static_cast<RotaryRange>(given.range);
  operand.rotary_offset = given.rotary_offset;
  if (!is_zero(given.scale)) {
    operand.gain = Gain::before;
    operand.scale = given.scale;
  }
  FASTROPE_TRY(read_norm(operand, given));
  FASTROPE_TRY(read_view(operand.source, given.source));
  const fastrope_view& destination = given.destination;
  operand.has_destination = destination.data != nullptr || destination.type != 0 ||
                            destination.heads != 0 || !is_absent(destination.slots);
  return operand.has_destination ? read_view(operand.other, destination) : Status{};
}

static inline Status check_count(const fastrope_operand* operands, int count) noexcept {
  if (operands == nullptr) return {null_argument, "the array of operands is null"};
  if (count >= 1 && count <= FASTROPE_MAX_OPERANDS) return {};
  return {Code::bad_operand, "a call takes from 1 to 8 operands"};
}

template <class T>
static FASTROPE_INLINE Table<T> table_of(T* data, const fastrope_table& given) noexcept {
  Table<T> table = packed_table(spec_of(given.spec), data, given.rows, given.columns);
  if (given.layout == FASTROPE_TABLE_COMPLEX) {
    table.layout = TableLayout::complex;
    table.sin = data;
  } else if (given.layout != FASTROPE_TABLE_PACKED) {
    table.layout = static_cast<TableLayout>(given.layout - FASTROPE_TABLE_SEPARATE);
    table.sin = static_cast<T*>(given.sin);
    if (given.layout == FASTROPE_TABLE_SEPARATE) table.pairs = given.columns;
  }
  table.row_stride = zero_means(given.columns, given.row_stride);
  table.head_sets = zero_means(1, given.head_sets);
  table.head_set_stride = given.head_set_stride;
  table.isa = isa_of(given.isa);
  table.entry_rows = zero_means(rows_are_positions, given.tokens);
  return table;
}

/// Returns `visit(table)`, with the table in its own type.
template <class Visit>
static FASTROPE_INLINE Status with_table(const fastrope_table* given, const Visit& visit) noexcept {
  static_assert(agree<TableLayout>({{FASTROPE_TABLE_SEPARATE - 1, TableLayout::plain},
                                    {FASTROPE_TABLE_DOUBLED - 1, TableLayout::doubled},
                                    {FASTROPE_TABLE_REPEATED - 1, TableLayout::repeated}}));
  if (given == nullptr) return {null_argument, "the table is null"};
  if (given->layout < FASTROPE_TABLE_SEPARATE || given->layout > FASTROPE_TABLE_COMPLEX)
    return {Code::bad_table, "the table's layout is not set, or unknown"};
  if (given->layout >= FASTROPE_TABLE_PACKED && given->sin != nullptr)
    return {Code::bad_table, "a packed or complex table has its sines in data, and no sin"};
  if (given->tokens < 0) return {Code::bad_table, "the table's tokens are negative"};
  if (given->head_sets > 1 && given->head_set_stride == 0)
    return {Code::bad_table, "a table with head_sets needs a head_set_stride"};
  return with_elements<FASTROPE_BF16>(
      given->data, given->type, {Code::bad_table, "a table's type must be F32, F64, F16 or BF16"},
      [&](auto* data) FASTROPE_INLINE_LAMBDA { return visit(table_of(data, *given)); });
}

}  // namespace fastrope::detail::c
