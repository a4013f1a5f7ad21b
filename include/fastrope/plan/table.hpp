#pragma once

// Views of cos and sin in the caller's memory: a model's own tables, or angles prepared once for
// all layers. Elements are float, double, f16 or bf16, and may be const if only read.

#include <type_traits>

#include "fastrope/core/elements.hpp"
#include "fastrope/core/heads.hpp"
#include "fastrope/plan/plan.hpp"
#include "fastrope/plan/spec.hpp"
#include "fastrope/simd/isa.hpp"

namespace fastrope {

/// Where pair i of P is, within a row.
enum class TableLayout {
  plain,     ///< cos[i] and sin[i].
  doubled,   ///< The same, and again at i + P.
  repeated,  ///< At 2i, and again at 2i + 1.
  complex,   ///< cos[2i] and cos[2i + 1].
};

namespace detail {

// Values of `Table::entry_rows` where no batch's shape was given. `fill` sets the last two.
constexpr Index rows_are_positions = -1;
constexpr Index rows_await_fill = -2;
constexpr Index rows_are_tokens = -3;
constexpr Index rows_are_one_sequence = -4;

}  // namespace detail

/// Row p holds the angles of position p, with any magnitude already in them. Values are used as
/// they are: cos^2 + sin^2 need not be 1.
template <class T>
struct Table {
  Spec spec;  ///< Of the heads that it rotates. The base has no effect.
  TableLayout layout;
  T* cos;
  T* sin;
  Index rows;
  Index pairs;       ///< In a row; at least `spec.rotary_dim / 2`.
  Index row_stride;  ///< In elements.
  Index head_sets = 1;
  Index head_set_stride = 0;
  Isa isa = best_isa();
  /// For the library's own use: in prepared angles, the rows of each batch entry.
  mutable Index entry_rows = detail::rows_are_positions;
};

/// cos and sin, each `[rows, columns]` with a column per pair: ONNX's `cos_cache` and `sin_cache`.
template <class T>
FASTROPE_INLINE Table<T> separate_table(const Spec& spec, T* cos, T* sin, Index rows,
                                        Index columns) noexcept {
  return {spec, TableLayout::plain, cos, sin, rows, columns, columns};
}

/// cos and sin, each `[rows, columns]` with all the pairs twice over: most of transformers.
template <class T>
FASTROPE_INLINE Table<T> doubled_table(const Spec& spec, T* cos, T* sin, Index rows,
                                       Index columns) noexcept {
  return {spec, TableLayout::doubled, cos, sin, rows, columns / 2, columns};
}

/// The same with each pair twice in succession: transformers' Cohere and GPT-J.
template <class T>
FASTROPE_INLINE Table<T> repeated_table(const Spec& spec, T* cos, T* sin, Index rows,
                                        Index columns) noexcept {
  return {spec, TableLayout::repeated, cos, sin, rows, columns / 2, columns};
}

/// `[rows, columns]`, the cosines and then the sines: vLLM's and SGLang's `cos_sin_cache`.
template <class T>
FASTROPE_INLINE Table<T> packed_table(const Spec& spec, T* data, Index rows,
                                      Index columns) noexcept {
  return {
      spec, TableLayout::plain, data,   data == nullptr || columns < 0 ? data : data + columns / 2,
      rows, columns / 2,        columns};
}

/// `[rows, columns]` of std::complex, one per pair: Llama's `freqs_cis`.
template <class Complex>
FASTROPE_INLINE auto complex_table(const Spec& spec, Complex* data, Index rows,
                                   Index columns) noexcept {
  static_assert(detail::Element<Complex>::channels == 2, "pass std::complex numbers");
  using T = std::conditional_t<std::is_const_v<Complex>, const detail::Channel<Complex>,
                               detail::Channel<Complex>>;
  auto* const parts = reinterpret_cast<T*>(data);
  return Table<T>{spec,    TableLayout::complex,           parts, parts, rows,
                  columns, detail::stride_over(columns, 2)};
}

/// The elements that `prepared_table` needs.
FASTROPE_INLINE Index prepared_size(const Plan& plan, Index batches, Index tokens) noexcept {
  return detail::stride_over(detail::stride_over(batches, tokens),
                             plan.head_sets() * plan.spec().rotary_dim);
}

FASTROPE_INLINE Index prepared_size(const Plan& plan, Index tokens) noexcept {
  return prepared_size(plan, 1, tokens);
}

/// A table for `plan` with a row for each token of a step, in a buffer of `prepared_size`
/// elements. `fill` it once, then rotate each layer with it and `Positions::in_order()`.
template <class T>
FASTROPE_INLINE Table<T> prepared_table(const Plan& plan, T* buffer, Index batches,
                                        Index tokens) noexcept {
  const bool fits = (batches | tokens) >= 0 && (batches <= 1 || tokens <= INT64_MAX / batches);
  Table<T> table =
      packed_table(plan.spec(), buffer, fits ? batches * tokens : -1, plan.spec().rotary_dim);
  table.head_sets = plan.head_sets();
  table.head_set_stride = table.row_stride;
  table.row_stride *= plan.head_sets();
  table.isa = plan.isa();
  table.entry_rows = tokens;
  return table;
}

/// The same without the batch's shape. To rotate several batch entries, pass the very object that
/// was filled, as it remembers what kind of positions it holds.
template <class T>
FASTROPE_INLINE Table<T> prepared_table(const Plan& plan, T* buffer, Index tokens) noexcept {
  Table<T> table = prepared_table(plan, buffer, 1, tokens);
  table.entry_rows = detail::rows_await_fill;
  return table;
}

}  // namespace fastrope
