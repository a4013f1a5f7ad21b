#pragma once

// The definitions of the rotation and the norm, in long double, with the errors that they may have.

#include <algorithm>
#include <cmath>
#include <complex>
#include <vector>

#include <fastrope/fastrope.hpp>

#include "support/random/array.hpp"

namespace fastrope::test {

/// What multiplies one pair, and the bound on its error relative to the result's length.
struct Turn {
  std::complex<long double> factor;
  double error;
};

/// The turns of one token and head set. `coordinate(axis)` is the token's.
template <class Real, class Coordinate>
std::vector<Turn> turns_at(const Plan& plan, Action action, Index head_set,
                           const Coordinate& coordinate) {
  const long double magnitude = plan.magnitude();
  const long double size = action == Action::shift      ? 1
                           : action == Action::unrotate ? 1 / magnitude
                                                        : magnitude;
  const long double sign = action == Action::unrotate || action == Action::backward ? -1 : 1;
  std::vector<Turn> turns;
  for (Index pair = 0; pair < plan.pairs(); ++pair) {
    long double angle = 0;
    double reach = 0;
    for (Index axis = 0; axis < plan.axes(); ++axis) {
      const double frequency = plan.axis_frequency(axis, pair, head_set);
      angle += static_cast<long double>(coordinate(axis)) * frequency;
      reach += std::fabs(coordinate(axis)) * std::max(1.0, std::fabs(frequency));
    }
    turns.push_back({std::polar(size, sign * angle),
                     (std::is_same_v<Real, double> ? 1.8e-15 : 3e-7) + 4e-16 * reach});
  }
  return turns;
}

inline void apply_turns(Bounded& head, const std::vector<Turn>& turns, const Spec& spec,
                        Index first) {
  double* const x = head.values.data();
  double* const bounds = head.bounds.data();
  for (Index pair = 0; pair < count(turns); ++pair) {
    const Turn& turn = element_at(turns, pair);
    const Index run = count(turns) / spec.runs;
    const bool half = spec.pairing == Pairing::half;
    const Index u = first + (half ? pair / run * 2 * run + pair % run : 2 * pair);
    const Index v = u + (half ? run : 1);
    const auto result = std::complex<long double>(x[u], x[v]) * turn.factor;
    x[u] = static_cast<double>(result.real());
    x[v] = static_cast<double>(result.imag());
    const double size = std::hypot(static_cast<double>(turn.factor.real()),
                                   static_cast<double>(turn.factor.imag()));
    bounds[u] = bounds[v] =
        size * std::hypot(bounds[u], bounds[v]) + turn.error * std::hypot(x[u], x[v]);
  }
}

inline double sum_of_squares(const Values& values) {
  long double sum = 0;
  for (const long double value : values) sum += value * value;
  return static_cast<double>(sum);
}

/// Multiplies channel c by `gain(c)`, which is known to within `error` of its size.
template <class Gain>
void apply_gain(Bounded& head, double error, const Gain& gain) {
  for (std::size_t c = 0; c < head.values.size(); ++c) {
    head.values[c] *= gain(c);
    head.bounds[c] = head.bounds[c] * std::fabs(gain(c)) + error * std::fabs(head.values[c]);
  }
}

/// Of a norm and its products. The sum of squares adds at worst one block of 8 after another, and
/// the root halves its error. Twelve more roundings cover the rest.
template <class Real>
double gain_error(Index channels) {
  return (static_cast<double>(channels) / 16 + 12) *
         (std::is_same_v<Real, double> ? 0x1p-53 : 0x1p-24);
}

}  // namespace fastrope::test
