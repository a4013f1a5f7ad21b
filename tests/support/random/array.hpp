#pragma once

// Heads of any element type in a random layout, and what a call should leave in them.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "support/guarded_buffer.hpp"
#include "support/random/draw.hpp"
#include "support/values.hpp"

namespace fastrope::test {

template <class T>
double channel_of(const T& element, Index /*channel*/) {
  return to_double(element);
}
inline double channel_of(const q8_0& block, Index channel) {
  return to_double(block.scale) * block.values[channel % q8_0::channels];
}
inline double channel_of(const fp8& element, Index /*channel*/) {
  return decode_e4m3(element.bits);
}

template <class T>
T random_element(Draw& draw) {
  if constexpr (std::is_same_v<T, q8_0>) {
    q8_0 block{from_double<f16>(draw.real() / 127), {}};
    for (std::int8_t& value : block.values)
      value = static_cast<std::int8_t>(draw.between(-127, 127));
    return block;
  } else if constexpr (std::is_same_v<T, fp8>) {
    return {static_cast<std::uint8_t>(draw.between(0, 0x40) | draw.between(0, 1) << 7)};
  } else {
    return from_double<T>(draw.real());
  }
}

/// The most that storing moves `value`. `largest` is the largest size in its run of 32 channels.
template <class T>
double rounding_error(double value, double largest) {
  const double size = std::fabs(value);
  if constexpr (std::is_same_v<T, q8_0>) {
    return largest * (0.5001 / 127 + 0x1p-11) + 127 * 0x1p-25;  // The scale is an f16.
  } else if constexpr (std::is_same_v<T, fp8>) {
    return std::max(size * 0x1p-4, 0x1p-10);
  } else if constexpr (std::is_same_v<T, f16>) {
    return std::max(size * 0x1p-11, 0x1p-25);
  } else {
    return 2.4e-38 + size * (std::is_same_v<T, bf16>    ? 0x1p-8
                             : std::is_same_v<T, float> ? 0x1p-24
                                                        : 0);
  }
}

/// A head's channels, each with a bound on the error of its arithmetic.
struct Bounded {
  Values values;
  Values bounds;
};

/// Three axes in any order, with or without gaps, from the first element of an array to its last.
template <class T>
Heads<T> random_layout(Draw& draw, Index batches, Index tokens, Index heads, Index channels) {
  Heads<T> view{nullptr, batches, tokens, heads, channels / detail::Element<T>::channels, 0, 0, 0};
  std::array<std::pair<Index, Index*>, 3> axes{
      {{heads, &view.head_stride}, {tokens, &view.token_stride}, {batches, &view.batch_stride}}};
  if (draw.one_in(2)) std::swap(axes[0], axes[static_cast<std::size_t>(draw.between(1, 2))]);
  if (draw.one_in(8)) std::swap(axes[1], axes[2]);
  const Index gap = draw.one_in(2) ? 1 : 16;
  Index covered = view.head_dim;
  for (const auto& [size, stride] : axes) {
    *stride = covered + (draw.one_in(3) ? draw.between(1, 9) * gap : 0);
    covered = *stride * size;
  }
  return view;
}

/// What the formula needs of an array.
class AnyArray {
 public:
  virtual Values initial_head(Index row, Index head) const = 0;
  virtual void expect(Index row, Index head, Bounded result) = 0;

 protected:
  ~AnyArray() = default;
};

/// `Buffer` is a `GuardedBuffer`, or the like in other memory.
template <class T, template <class> class Buffer>
class RandomArray final : public AnyArray {
 public:
  RandomArray(Draw& draw, Index batches, Index tokens, Index heads, Index channels)
      : view_(random_layout<T>(draw, batches, tokens, heads, channels)),
        initial_(random_elements(draw, start(rows() - 1, heads - 1) + view_.head_dim)),
        buffer_(initial_, draw.one_in(2) ? Guard::before : Guard::after) {
    view_.data = buffer_.data();
  }

  const Heads<T>& view() const { return view_; }
  Index rows() const { return view_.batches * view_.tokens; }
  void reset() { std::copy(initial_.begin(), initial_.end(), view_.data); }

  Values initial_head(Index row, Index head) const override {
    Values values;
    const T* const first = initial_.data() + start(row, head);
    for (Index c = 0; c < view_.head_dim * per_element; ++c)
      values.push_back(channel_of(first[c / per_element], c));
    return values;
  }

  void expect(Index row, Index head, Bounded result) override {
    expected_.emplace_back(start(row, head), std::move(result));
  }

  /// Empty if every expected head is right, and every other element has kept its bits.
  std::string mismatch() const {
    std::vector<T> rest(view_.data, view_.data + initial_.size());
    for (const auto& [first, result] : expected_) {
      if (std::string text = head_mismatch(first, result); !text.empty()) return text;
      std::copy_n(initial_.data() + first, view_.head_dim, rest.data() + first);
    }
    return same_bits(rest, initial_) ? "" : "an element outside the operands was written";
  }

 private:
  static constexpr Index per_element = detail::Element<T>::channels;

  static std::vector<T> random_elements(Draw& draw, Index size) {
    std::vector<T> values(static_cast<std::size_t>(size));
    for (T& value : values) value = random_element<T>(draw);
    return values;
  }

  Index start(Index row, Index head) const {
    return row / view_.tokens * view_.batch_stride + row % view_.tokens * view_.token_stride +
           head * view_.head_stride;
  }

  std::string head_mismatch(Index first, const Bounded& result) const {
    const double* const values = result.values.data();
    const double* const bounds = result.bounds.data();
    double largest = 0;
    for (Index c = 0; c < count(result.values); ++c) {
      if (c % per_element == 0) {
        largest = 0;
        for (Index i = c; i < c + per_element; ++i)
          largest = std::max(largest, std::fabs(values[i]) + bounds[i]);
      }
      const double actual = channel_of(view_.data[first + c / per_element], c);
      const double bound = bounds[c] + rounding_error<T>(std::fabs(values[c]) + bounds[c], largest);
      if (detail::is_finite(actual) && std::fabs(actual - values[c]) <= bound) continue;
      std::ostringstream text;
      text << "channel " << c << " of the head at " << first << " is " << actual << ", off by "
           << actual - values[c] << " where " << bound << " is allowed";
      return text.str();
    }
    return {};
  }

  Heads<T> view_;
  std::vector<T> initial_;
  Buffer<T> buffer_;
  std::vector<std::pair<Index, Bounded>> expected_;
};

}  // namespace fastrope::test
