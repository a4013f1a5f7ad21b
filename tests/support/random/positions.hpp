#pragma once

#include <cmath>
#include <cstdint>
#include <memory>
#include <vector>

#include <fastrope/fastrope.hpp>

#include "support/guarded_buffer.hpp"
#include "support/random/draw.hpp"
#include "support/values.hpp"

namespace fastrope::test {

/// Arrays that live as long as it does, each ending at the edge of its memory.
template <template <class> class Buffer>
class Arrays {
 public:
  template <class T, class From>
  const T* hold(const std::vector<From>& values) {
    std::vector<T> converted(values.size());
    std::transform(values.begin(), values.end(), converted.begin(),
                   [](From value) { return static_cast<T>(value); });
    auto buffer = std::make_shared<Buffer<T>>(converted, Guard::after);
    held_.push_back(buffer);
    return buffer->data();
  }

 private:
  std::vector<std::shared_ptr<void>> held_;
};

/// Positions of any kind, with the coordinates that they stand for.
template <template <class> class Buffer>
class RandomPositions {
 public:
  /// With `small`, they are whole numbers from 0 to `small_limit + batches * tokens`.
  RandomPositions(Draw& draw, Index batches, Index tokens, Index axes, bool small)
      : draw_(draw),
        batches_(batches),
        tokens_(tokens),
        axes_(axes),
        small_(small),
        fractional_(!small && draw.one_in(4)),
        positions_(of_any_kind()) {}

  static constexpr Index small_limit = 50;

  const Positions& positions() const { return positions_; }
  double coordinate(Index row, Index axis) const {
    return element_at(coordinates_, given_axes_ == 1 ? row : row * axes_ + axis);
  }

 private:
  Index whole() {
    const Index limit = Index{1} << draw_.between(1, 30);
    return small_ ? draw_.between(0, small_limit) : draw_.between(-limit, limit);
  }

  Values numbers(Index size) {
    Values values;
    const bool in_step = draw_.one_in(3);
    while (count(values) < size) {
      const double fraction = fractional_ ? std::ldexp(std::floor(draw_.real() * 1024), -10) : 0;
      values.push_back(in_step && !values.empty() ? values.back() + 1
                                                  : static_cast<double>(whole()) + fraction);
    }
    return values;
  }

  template <class Make>
  Positions in_any_type(const Values& values, const Make& make) {
    if (fractional_) return make(arrays_.template hold<double>(values));
    return draw_.one_in(2) ? make(arrays_.template hold<std::int32_t>(values))
                           : make(arrays_.template hold<std::int64_t>(values));
  }

  template <class At>
  void set_coordinates(const At& at) {
    for (Index row = 0; row < batches_ * tokens_; ++row) {
      for (Index axis = 0; axis < given_axes_; ++axis)
        coordinates_.push_back(static_cast<double>(at(row, axis)));
    }
  }

  Positions listed() {
    const Index size = draw_.one_in(3) ? tokens_ : batches_ * tokens_;
    const bool axis_major = draw_.one_in(2);
    given_axes_ = draw_.one_in(4) ? 1 : axes_;
    const Values values = numbers(size * given_axes_);
    set_coordinates([&](Index row, Index axis) {
      return element_at(values,
                        axis_major ? axis * size + row % size : row % size * given_axes_ + axis);
    });
    return in_any_type(values, [&](const auto* data) {
      if (given_axes_ == 1) return Positions::list(data, size);
      return axis_major ? Positions::axis_major(data, axes_, size)
                        : Positions::token_major(data, size, axes_);
    });
  }

  Positions ragged() {
    std::vector<Index> starts{0};
    while (starts.back() < batches_ * tokens_)
      starts.push_back(std::min(starts.back() + draw_.between(0, 9), batches_ * tokens_));
    const Values offsets = numbers(count(starts) - 1);
    set_coordinates([&](Index row, Index /*axis*/) {
      const auto start = std::upper_bound(starts.begin(), starts.end(), row) - 1;
      return element_at(offsets, start - starts.begin()) + static_cast<double>(row - *start);
    });
    return in_any_type(offsets, [&](const auto* data) {
      return Positions::ragged(arrays_.template hold<std::int32_t>(starts), data, count(offsets));
    });
  }

  Positions offset_by_batch() {
    const Values offsets = numbers(batches_);
    set_coordinates([&](Index row, Index /*axis*/) {
      return element_at(offsets, row / tokens_) + static_cast<double>(row % tokens_);
    });
    return in_any_type(offsets,
                       [&](const auto* data) { return Positions::starting_at(data, batches_); });
  }

  Positions of_any_kind() {
    const Index first = whole();
    switch (draw_.between(0, 6)) {
      case 0:
        set_coordinates([&](Index row, Index /*axis*/) { return first + row % tokens_; });
        return Positions::starting_at(first);
      case 1:
        set_coordinates([&](Index /*row*/, Index /*axis*/) { return first; });
        return Positions::all(first);
      case 2:
        set_coordinates([](Index row, Index /*axis*/) { return row; });
        return Positions::in_order();
      case 3:
        return offset_by_batch();
      case 4:
        return ragged();
      default:
        return listed();
    }
  }

  Draw& draw_;
  Index batches_;
  Index tokens_;
  Index axes_;
  bool small_;
  bool fractional_;
  Index given_axes_ = 1;
  Values coordinates_;
  Arrays<Buffer> arrays_;
  Positions positions_;
};

}  // namespace fastrope::test
