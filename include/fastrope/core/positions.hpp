#pragma once

#include <type_traits>

#include "fastrope/core/compiler.hpp"
#include "fastrope/core/number_list.hpp"
#include "fastrope/core/numbers.hpp"

namespace fastrope {

/// Where each token of a call stands. Any 64-bit position is valid, negative ones included.
/// Arrays are not copied: they must outlive the calls that use them. Where a plan has several axes,
/// a single position stands for all its coordinates, as for text.
class Positions {
 public:
  /// Token `t` of every batch entry is at `first + t`.
  template <class Integer>
  static FASTROPE_INLINE Positions starting_at(Integer first) noexcept {
    static_assert(std::is_integral_v<Integer>, "give fractional positions as a list");
    using Type = detail::NumberList::Type;
    constexpr Type type = is_uint32<Integer> ? Type::uint32 : Type::int64;
    return {Kind::consecutive, static_cast<Index>(first), {nullptr, type}};
  }

  /// Every token is at `position`: the one distance of a `shift`.
  template <class Integer>
  static FASTROPE_INLINE Positions all(Integer position) noexcept {
    static_assert(std::is_integral_v<Integer>, "give fractional positions as a list");
    static_assert(!is_uint32<Integer>,
                  "-n of a 32-bit unsigned n is near 2^32: convert n to fastrope::Index first");
    return {Kind::constant, static_cast<Index>(position)};
  }

  /// The call's n-th token, counted across batch entries, is at `n`: its row of prepared angles.
  static FASTROPE_INLINE Positions in_order() noexcept { return {Kind::in_order, 0}; }

  /// Token `t` of batch entry `b` is at `offsets[b] + t`.
  template <class Number>
  static FASTROPE_INLINE Positions starting_at(const Number* offsets, Index batches) noexcept {
    return {Kind::batch_offsets, 0, detail::number_list(offsets), batches};
  }

  /// One position per token, in any order: 32-bit or 64-bit integers, floats or doubles. `count`
  /// is `batches * tokens`, or `tokens` for a list that all batch entries share.
  template <class Number>
  static FASTROPE_INLINE Positions list(const Number* positions, Index count) noexcept {
    return {Kind::list, 0, detail::number_list(positions), count};
  }

  /// As `list`, with several coordinates to a token, stored as `[axes][count]`.
  template <class Number>
  static FASTROPE_INLINE Positions axis_major(const Number* coordinates, Index axes,
                                              Index count) noexcept {
    return {Kind::list, 0, detail::number_list(coordinates), count, {}, axes, true};
  }

  /// The same, stored as `[count][axes]`.
  template <class Number>
  static FASTROPE_INLINE Positions token_major(const Number* coordinates, Index count,
                                               Index axes) noexcept {
    return {Kind::list, 0, detail::number_list(coordinates), count, {}, axes, false};
  }

  /// Sequences packed end to end. Sequence `s` holds the tokens from `starts[s]` up to
  /// `starts[s + 1]`, and its first is at `offsets[s]`. `starts` has `sequences + 1` entries.
  template <class Integer, class Number>
  static FASTROPE_INLINE Positions ragged(const Integer* starts, const Number* offsets,
                                          Index sequences) noexcept {
    return {Kind::ragged, 0, detail::number_list(offsets), sequences, detail::integer_list(starts)};
  }

  // The rest is for the library's own use.

  /// From `batch_offsets` on, they read arrays.
  enum class Kind { consecutive, constant, in_order, batch_offsets, ragged, list };

  Kind kind;
  bool is_axis_major;
  Index first;                // consecutive and constant
  detail::NumberList values;  // A list's positions, or each sequence's offset.
  Index count;                // Of tokens in a list, or of sequences.
  detail::NumberList starts;  // ragged
  Index axes;                 // Coordinates to a token of a list.

 private:
  template <class Integer>
  static constexpr bool is_uint32 = std::is_unsigned_v<Integer> && sizeof(Integer) == 4;

  FASTROPE_INLINE Positions(Kind its_kind, Index its_first, detail::NumberList its_values = {},
                            Index its_count = 0, detail::NumberList its_starts = {},
                            Index its_axes = 1, bool axes_first = false) noexcept
      : kind(its_kind),
        is_axis_major(axes_first),
        first(its_first),
        values(its_values),
        count(its_count),
        starts(its_starts),
        axes(its_axes) {}
};

}  // namespace fastrope
