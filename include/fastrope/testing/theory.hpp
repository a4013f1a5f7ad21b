#pragma once

// Whether a head is what some RoPE would have made of it. Shares no code with the kernels.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <utility>

#include "fastrope/plan/plan.hpp"
#include "fastrope/testing/evidence.hpp"
#include "fastrope/testing/precision.hpp"

namespace fastrope::detail::checking {

/// How often the fastest pair's angle may have been rounded.
constexpr double fewest_roundings = 6;

inline double largest_of(const Coordinates& at) {
  double largest = 0;
  for (const double coordinate : at) largest = (std::max)(largest, std::fabs(coordinate));
  return largest;
}

/// The errors that a right implementation may make.
struct Allowance {
  Precision precision;
  bool converts = false;        ///< The input may have been rounded to the output's type.
  double angle_unit = 0x1p-53;  ///< One rounding of an angle, relative to it.
  double drift = 0;             ///< Any further error of an angle, relative to it.

  /// With room for cos and sin that are less exact than fastrope's.
  static Allowance of(Precision own) { return {{4 * own.arithmetic, own.rounding, own.subnormal}}; }

  /// With angles, cos and sin in float32, whatever the type of the data.
  Allowance in_float32() const {
    Allowance wider = *this;
    wider.angle_unit = 0x1p-24;
    wider.precision.arithmetic =
        (std::max)(precision.arithmetic, of(precision_of<float>).precision.arithmetic);
    return wider;
  }

  Allowance under(Strictness strictness) const {
    return strictness == Strictness::strict ? *this : in_float32();
  }

  /// Beyond this position, rounding an angle can hide that the position is off by one.
  double horizon() const { return 0.75 / (fewest_roundings * angle_unit); }

  /// Of a pair's length, relative to it.
  double length_error() const { return 2 * precision.arithmetic + 8 * precision.rounding; }
  double error_of(double length) const { return length_error() * length + 8 * precision.subnormal; }
};

/// A RoPE, right or wrong.
struct Theory {
  Spec spec;
  Frequencies frequencies;
  Allowance allowance;
  /// The coordinates that it uses for a head, if not the head's own.
  std::function<Coordinates(const Sample&)> locate{};
  /// The set of frequencies that it uses for a head, if not the head's own.
  std::function<Index(Index head)> head_set{};
  bool mixes_pairings = false;                ///< cos and sin are laid out for the other pairing.
  std::function<bool(Index pair)> ignores{};  ///< Pairs, of which it says nothing.

  static Theory of(const Plan& plan, Allowance allowance) {
    Frequencies frequencies{{}, plan.magnitude(), plan.head_sets(), plan.axes()};
    for (Index set = 0; set < plan.head_sets(); ++set) {
      for (Index axis = 0; axis < plan.axes(); ++axis) {
        for (Index pair = 0; pair < plan.pairs(); ++pair)
          frequencies.values.push_back(plan.axis_frequency(axis, pair, set));
      }
    }
    return {plan.spec(), std::move(frequencies), allowance};
  }

  Index pairs() const { return spec.rotary_dim / 2; }

  double frequency(Index set, Index axis, Index pair) const {
    return frequencies
        .values[static_cast<std::size_t>((set * frequencies.axes + axis) * pairs() + pair)];
  }

  /// When all coordinates advance together.
  double frequency(Index set, Index pair) const {
    double sum = 0;
    for (Index axis = 0; axis < frequencies.axes; ++axis) sum += frequency(set, axis, pair);
    return sum;
  }

  /// With each pair's frequencies multiplied by `factor(pair)`.
  Theory scaled(const std::function<double(Index)>& factor) const {
    Theory result = *this;
    Index i = 0;
    for (double& value : result.frequencies.values) value *= factor(i++ % pairs());
    return result;
  }
};

/// Holds heads to a theory. It keeps the last angles, which the heads of a token share.
class Judge {
 public:
  struct Turn {
    double angle;
    double cos;    ///< Times the magnitude.
    double sin;    ///< Likewise.
    double slack;  ///< The error allowed in the angle.
    double slack_cos;
    double slack_sin;
  };

  Judge(Theory theory, Index heads)
      : theory_(std::move(theory)),
        heads_per_set_(heads / theory_.frequencies.head_sets),
        turns_(theory_.pairs()) {
    // A frequency may come from one product per pair, as ggml's do, or from an exponential or a
    // blend, whose errors grow with its logarithm.
    double fastest = 0;
    for (const double value : theory_.frequencies.values)
      fastest = (std::max)(fastest, std::fabs(value));
    for (const double value : theory_.frequencies.values) {
      const auto pair = static_cast<double>(errors_.count() % theory_.pairs());
      const double size = std::fabs(value);
      const double roundings =
          fewest_roundings + 2 * pair + (size == 0 ? 0 : 8 * (std::log(fastest) - std::log(size)));
      const double fixed_point = size == 0 ? 0 : 0x1p-60;
      errors_.push_back(size * (roundings * allowance().angle_unit + allowance().drift) +
                        fixed_point);
    }
  }

  const Theory& theory() const { return theory_; }
  const Allowance& allowance() const { return theory_.allowance; }

  Index set_of(Index head) const {
    return theory_.head_set ? theory_.head_set(head) : head / heads_per_set_;
  }

  const List<Turn>& turns(const Sample& sample) {
    const Coordinates at = theory_.locate ? theory_.locate(sample) : sample.at;
    const Index set = set_of(sample.place.head);
    if (set == set_ && at == at_) return turns_;
    set_ = set;
    at_ = at;
    const Index axes = theory_.frequencies.axes;
    const double magnitude = theory_.frequencies.magnitude;
    for (Index pair = 0; pair < turns_.count(); ++pair) {
      double angle = 0;
      double slack = 0;
      for (Index axis = 0; axis < axes; ++axis) {
        const double coordinate = at[static_cast<std::size_t>(axis)];
        angle += coordinate * theory_.frequency(set, axis, pair);
        slack += std::fabs(coordinate) * errors_[(set * axes + axis) * turns_.count() + pair];
      }
      Turn& turn = turns_[pair] = {
          angle, magnitude * std::cos(angle), magnitude * std::sin(angle), slack, 1, 0};
      if (slack < wide_slack) continue;
      turn.slack_cos = std::cos((std::min)(slack, two_pi / 2));
      turn.slack_sin = std::sin((std::min)(slack, two_pi / 2));
    }
    return turns_;
  }

  bool accepts(const Sample& sample) {
    turns(sample);
    for (Index pair = 0; pair < turns_.count(); ++pair) {
      if (!accepts_pair(sample, pair) && !(theory_.ignores && theory_.ignores(pair))) return false;
    }
    return keeps_other_channels(sample);
  }

  /// At the angles that `turns` gave last.
  bool accepts_pair(const Sample& sample, Index pair) const {
    const auto [u, v] = channels_of(theory_.spec, pair);
    const double x = sample.before[u];
    const double y = sample.before[v];
    return is_near(sample.after[u], x, -y, turn_of(u, pair)) &&
           is_near(sample.after[v], y, x, turn_of(v, pair)) &&
           (theory_.mixes_pairings ||
            is_on_arc(x, y, sample.after[u], sample.after[v], turns_[pair]));
  }

  /// Whether it would refuse this pair, were it not turned at all. Likewise.
  bool shows_turning(const Sample& sample, Index pair) const {
    const auto [u, v] = channels_of(theory_.spec, pair);
    const double x = sample.before[u];
    const double y = sample.before[v];
    const double magnitude = theory_.frequencies.magnitude;
    return !is_near(magnitude * x, x, -y, turns_[pair]) ||
           !is_near(magnitude * y, y, x, turns_[pair]) ||
           !is_on_arc(x, y, magnitude * x, magnitude * y, turns_[pair]);
  }

  bool keeps_channel(const Sample& sample, Index c) const {
    const Precision& precision = allowance().precision;
    const double error = precision.arithmetic + 2 * precision.rounding;
    const double before = sample.before[c];
    if (!allowance().converts) return is_within(sample.after[c] - before, 1e-300);
    return is_within(sample.after[c] - before, error * std::fabs(before) + 2 * precision.subnormal);
  }

  bool keeps_other_channels(const Sample& sample) const {
    const Spec& spec = theory_.spec;
    for (Index i = 0; i < spec.head_dim - spec.rotary_dim; ++i) {
      if (!keeps_channel(sample, i < spec.rotary_offset ? i : i + spec.rotary_dim)) return false;
    }
    return true;
  }

 private:
  static constexpr double wide_slack = 0.02;

  const Turn& turn_of(Index channel, Index pair) const {
    if (!theory_.mixes_pairings) return turns_[pair];
    const Index column = channel - theory_.spec.rotary_offset;
    return turns_[theory_.spec.pairing == Pairing::half ? column / 2 : column % turns_.count()];
  }

  /// Whether `actual` can be `own * cos + partner * sin`, with cos, sin, both products and the sum
  /// each rounded to the stored type. Each term is bounded by its own size, so that a slow pair
  /// shows in whichever of its channels is the smaller.
  bool is_near(double actual, double own, double partner, const Turn& turn) const {
    const Precision& precision = allowance().precision;
    const double magnitude = theory_.frequencies.magnitude;
    const double expected = own * turn.cos + partner * turn.sin;
    const double across = partner * turn.cos - own * turn.sin;
    const double length = magnitude * (std::fabs(own) + std::fabs(partner));

    // A magnitude may be rounded and applied apart. Without one, a cosine near 1 loses little,
    // since 1 and its products are exact.
    const bool is_plain = magnitude == 1 && !allowance().converts;
    const double term_error = (is_plain ? 2.05 : 5.1) * precision.rounding;
    double cos_error = term_error * std::fabs(turn.cos);
    if (is_plain) cos_error = (std::min)(cos_error, 3 * (1 - turn.cos));
    const double bound = std::fabs(own) * cos_error + std::fabs(partner * turn.sin) * term_error +
                         turn.slack * (std::fabs(across) + (2 * turn.slack + term_error) * length) +
                         precision.arithmetic * length + 4 * (1 + magnitude) * precision.subnormal;

    // Some conversions truncate, which loses up to a whole step.
    const auto power_of_two = bit_cast<double>(
        bit_cast<std::uint64_t>(std::fabs(expected) + bound) & std::uint64_t{0x7FF} << 52);
    const double half_steps = std::fabs(actual) < std::fabs(expected) ? 2 : 1;
    return is_within(actual - expected, bound + half_steps * precision.rounding * power_of_two);
  }

  /// A wide slack makes the bounds of the two channels a box with much room in it. So the result
  /// (u, v) must also lie on the arc that the slack lets (x, y) sweep.
  bool is_on_arc(double x, double y, double u, double v, const Turn& turn) const {
    if (turn.slack < wide_slack) return true;
    const double right_u = x * turn.cos - y * turn.sin;
    const double right_v = y * turn.cos + x * turn.sin;
    const double radius = std::sqrt(right_u * right_u + right_v * right_v);
    if (radius == 0) return true;
    const double along = (u * right_u + v * right_v) / radius;
    const double across = std::fabs(v * right_u - u * right_v) / radius;
    const double length = std::sqrt(u * u + v * v);
    const double distance =
        along >= length * turn.slack_cos
            ? length - radius
            : std::hypot(along - radius * turn.slack_cos, across - radius * turn.slack_sin);
    return is_within(distance, allowance().error_of(radius));
  }

  Theory theory_;
  Index heads_per_set_;
  List<double> errors_;  // Of each frequency.
  List<Turn> turns_;
  Index set_ = -1;
  Coordinates at_{};
};

}  // namespace fastrope::detail::checking
