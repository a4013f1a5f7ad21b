#pragma once

// A tensor before and after a rotation, and its positions, all read as doubles.

#include <array>
#include <cstddef>
#include <functional>
#include <type_traits>
#include <vector>

#include "fastrope/call/coordinates.hpp"
#include "fastrope/core/elements.hpp"
#include "fastrope/core/heads.hpp"
#include "fastrope/core/positions.hpp"
#include "fastrope/plan/frequencies.hpp"

namespace fastrope::detail::checking {

/// Axes that a plan lacks are 0.
using Coordinates = std::array<double, max_axes>;

/// Appends the coordinates of each token of each batch entry to `out`.
static inline Status read_coordinates(const Positions& positions, Index batches, Index tokens,
                                      Index axes, std::vector<Coordinates>& out) {
  const Grid grid{batches, tokens};
  FASTROPE_TRY(check_position_shape(positions, grid, axes));
  FASTROPE_TRY(check_position_values(positions, grid));
  for (Index row = 0; row < grid.rows(); ++row) {
    double* const coordinates = out.emplace_back().data();
    for (Index axis = 0; axis < axes; ++axis) {
      const Fixed value = coordinate_at(positions, find_position(positions, grid, row),
                                        positions.axes == 1 ? 0 : axis);
      const bool is_negative = static_cast<Index>(value.whole) < 0;
      const Fixed size = is_negative ? -value : value;
      coordinates[axis] = (is_negative ? -1 : 1) * (static_cast<double>(size.whole) +
                                                    static_cast<double>(size.fraction) * 0x1p-64);
    }
  }
  return {};
}

/// A vector that takes the library's signed indices.
template <class T>
struct List : std::vector<T> {
  List() = default;
  explicit List(Index size, const T& value = {})
      : std::vector<T>(static_cast<std::size_t>(size), value) {}

  Index count() const { return static_cast<Index>(this->size()); }
  T& operator[](Index i) { return this->data()[i]; }
  const T& operator[](Index i) const { return this->data()[i]; }
};

struct Place {
  Index batch;
  Index token;
  Index head;
};

/// One head of one token.
struct Sample {
  Place place{};
  Coordinates at{};
  List<double> before{};
  List<double> after{};
};

using Test = std::function<bool(const Sample&)>;
using HeadReader = std::function<void(Place, List<double>&)>;

template <class T>
HeadReader reader_of(const Heads<T>& view) {
  using Stored = std::remove_const_t<T>;
  static_assert(is_floating<Stored>, "a check takes float, double, f16 or bf16");
  return [view](Place place, List<double>& out) {
    const T* const head = view.data + place.batch * view.batch_stride +
                          place.token * view.token_stride + place.head * view.head_stride;
    out.resize(static_cast<std::size_t>(view.head_dim));
    for (Index c = 0; c < view.head_dim; ++c)
      out[c] = static_cast<Arithmetic<Stored>>(read<Stored>(head + c));
  };
}

struct Evidence {
  Index batches;
  Index tokens;
  Index heads;
  HeadReader before;
  HeadReader after;
  List<Coordinates> coordinates{};  ///< `[batches][tokens]`
  bool names_tokens = true;         ///< Not if the check itself chose them.

  const Coordinates& at(Index batch, Index token) const {
    return coordinates[batch * tokens + token];
  }

  void load(Place place, Sample& sample) const {
    sample.place = place;
    sample.at = at(place.batch, place.token);
    before(place, sample.before);
    after(place, sample.after);
  }

  Sample sample(Place place) const {
    Sample result;
    load(place, result);
    return result;
  }

  /// Goes through the heads of each token in turn, until one fails.
  bool all_of(const Test& test) const {
    Sample each;
    for (Index row = 0; row < batches * tokens; ++row) {
      for (Index head = 0; head < heads; ++head) {
        load({row / tokens, row % tokens, head}, each);
        if (!test(each)) return false;
      }
    }
    return true;
  }
};

}  // namespace fastrope::detail::checking
