#pragma once

#include <type_traits>

#include "fastrope/core/compiler.hpp"
#include "fastrope/core/number_list.hpp"
#include "fastrope/core/numbers.hpp"

namespace fastrope {
namespace detail {

struct PositionSource {
  // From `batch_offsets` on, they read arrays.
  enum class Kind { consecutive, constant, in_order, batch_offsets, ragged, list };

  Kind kind;
  Index first;        // consecutive and constant
  NumberList values;  // A list's positions, or each sequence's offset.
  Index count;        // Of tokens in a list, or of sequences.
  NumberList starts;  // ragged
  Index axes = 1;     // Coordinates to a token of a list.
  bool axis_major = false;
};

}  // namespace detail

/// Where each token of a call stands. Any 64-bit position is valid, negative ones included.
/// Arrays are not copied: they must outlive the calls that use them. Where a plan has several axes,
/// a single position stands for all its coordinates, as for text.
class Positions {
 public:
  /// Token `t` of every batch entry is at `first + t`.
  template <class Integer>
  static FASTROPE_INLINE Positions starting_at(Integer first) noexcept {
    static_assert(std::is_integral_v<Integer>, "give fractional positions as a list");
    return Positions({Kind::consecutive, static_cast<Index>(first), {}, 0, {}});
  }

  /// Every token is at `position`: the one distance of a `shift`.
  template <class Integer>
  static FASTROPE_INLINE Positions all(Integer position) noexcept {
    static_assert(std::is_integral_v<Integer>, "give fractional positions as a list");
    return Positions({Kind::constant, static_cast<Index>(position), {}, 0, {}});
  }

  /// The call's n-th token, counted across batch entries, is at `n`: its row of prepared angles.
  static FASTROPE_INLINE Positions in_order() noexcept {
    return Positions({Kind::in_order, 0, {}, 0, {}});
  }

  /// Token `t` of batch entry `b` is at `offsets[b] + t`.
  template <class Number>
  static FASTROPE_INLINE Positions starting_at(const Number* offsets, Index batches) noexcept {
    return Positions({Kind::batch_offsets, 0, detail::number_list(offsets), batches, {}});
  }

  /// One position per token, in any order: 32-bit or 64-bit integers, floats or doubles. `count`
  /// is `batches * tokens`, or `tokens` for a list that all batch entries share.
  template <class Number>
  static FASTROPE_INLINE Positions list(const Number* positions, Index count) noexcept {
    return Positions({Kind::list, 0, detail::number_list(positions), count, {}});
  }

  /// As `list`, with several coordinates to a token, stored as `[axes][count]`.
  template <class Number>
  static FASTROPE_INLINE Positions axis_major(const Number* coordinates, Index axes,
                                              Index count) noexcept {
    return Positions({Kind::list, 0, detail::number_list(coordinates), count, {}, axes, true});
  }

  /// The same, stored as `[count][axes]`.
  template <class Number>
  static FASTROPE_INLINE Positions token_major(const Number* coordinates, Index count,
                                               Index axes) noexcept {
    return Positions({Kind::list, 0, detail::number_list(coordinates), count, {}, axes, false});
  }

  /// Sequences packed end to end. Sequence `s` holds the tokens from `starts[s]` up to
  /// `starts[s + 1]`, and its first is at `offsets[s]`. `starts` has `sequences + 1` entries.
  template <class Integer, class Number>
  static FASTROPE_INLINE Positions ragged(const Integer* starts, const Number* offsets,
                                          Index sequences) noexcept {
    return Positions(
        {Kind::ragged, 0, detail::number_list(offsets), sequences, detail::integer_list(starts)});
  }

  /// For the library's own use.
  FASTROPE_INLINE const detail::PositionSource& source() const noexcept { return source_; }

 private:
  using Kind = detail::PositionSource::Kind;

  FASTROPE_INLINE explicit Positions(const detail::PositionSource& source) noexcept
      : source_(source) {}

  detail::PositionSource source_;
};

}  // namespace fastrope
