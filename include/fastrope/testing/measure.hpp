#pragma once

// Reads a magnitude, a position or a base off wrong heads. These are guesses, for a `Judge` to try.

#include <algorithm>
#include <cmath>
#include <vector>

#include "fastrope/testing/theory.hpp"

namespace fastrope::detail::checking {

inline double wrap(double angle) { return std::remainder(angle, two_pi); }

/// The length of the rotary range, after over before.
inline double measure_magnitude(const Spec& spec, const Sample& sample) {
  double before = 0;
  double after = 0;
  for (Index c = spec.rotary_offset; c < spec.rotary_offset + spec.rotary_dim; ++c) {
    before += sample.before[c] * sample.before[c];
    after += sample.after[c] * sample.after[c];
  }
  return before > 0 ? std::sqrt(after / before) : 0;
}

/// Whether every pair's length is multiplied by the magnitude, which holds at any angle.
inline bool keeps_lengths(const Theory& theory, const Sample& sample) {
  for (Index pair = 0; pair < theory.pairs(); ++pair) {
    const auto [u, v] = channels_of(theory.spec, pair);
    const double length =
        theory.frequencies.magnitude * std::hypot(sample.before[u], sample.before[v]);
    if (!is_within(std::hypot(sample.after[u], sample.after[v]) - length,
                   theory.allowance.error_of(length)))
      return false;
  }
  return true;
}

/// How far one pair turned.
struct Reading {
  Index pair;
  double frequency;
  double expected;
  double measured;  ///< From -pi to pi.
};

/// For each pair that turns and is not zero.
inline std::vector<Reading> read_angles(Judge& judge, const Sample& sample) {
  const Theory& theory = judge.theory();
  const List<Judge::Turn>& turns = judge.turns(sample);
  std::vector<Reading> readings;
  for (Index pair = 0; pair < theory.pairs(); ++pair) {
    const auto [u, v] = channels_of(theory.spec, pair);
    const double frequency = theory.frequency(judge.set_of(sample.place.head), pair);
    if (frequency == 0 || (sample.before[u] == 0 && sample.before[v] == 0)) continue;
    readings.push_back({pair, frequency, turns[pair].angle,
                        wrap(std::atan2(sample.after[v], sample.after[u]) -
                             std::atan2(sample.before[v], sample.before[u]))});
  }
  return readings;
}

/// The x that adds `x * rate(reading)` to every angle. Each pair counts the turns of the next
/// faster.
inline double measure_excess(Judge& judge, const Sample& sample, double Reading::*rate) {
  std::vector<Reading> readings = read_angles(judge, sample);
  std::sort(readings.begin(), readings.end(), [&](const Reading& a, const Reading& b) {
    return std::fabs(a.*rate) < std::fabs(b.*rate);
  });
  double x = 0;
  for (const Reading& reading : readings) {
    if (reading.*rate != 0)
      x += wrap(reading.measured - reading.expected - x * reading.*rate) / reading.*rate;
  }
  return x;
}

/// The whole number that was added to the position.
inline double measure_offset(Judge& judge, const Sample& sample) {
  return std::round(measure_excess(judge, sample, &Reading::frequency));
}

/// How frequencies follow from the base: pair i has `base^-exponent(i)`.
class Ladder {
 public:
  explicit Ladder(const Theory& theory) {
    // An axial plan starts again with each axis.
    while (steps_ < theory.pairs() && theory.frequency(0, steps_) != theory.frequency(0, 0))
      ++steps_;
  }

  double exponent(Index pair) const {
    return static_cast<double>(pair % steps_) / static_cast<double>(steps_);
  }

  /// The fast pairs, which YaRN and Llama 3 leave alone under any usual base.
  bool is_fast(Index pair) const { return pair % steps_ < larger(3, steps_ / 8); }

 private:
  Index steps_ = 1;
};

/// The readings that depend on the base.
inline std::vector<Reading> read_ladder(Judge& judge, const std::vector<Sample>& samples) {
  const Ladder ladder(judge.theory());
  std::vector<Reading> readings;
  for (const Sample& sample : samples) {
    for (const Reading& reading : read_angles(judge, sample)) {
      if (ladder.exponent(reading.pair) * reading.expected != 0) readings.push_back(reading);
    }
  }
  return readings;
}

/// The base with so many digits that best explains the fast pairs, or 0. They are too few to rule
/// out every other number.
inline double measure_round_base(Judge& judge, const std::vector<Sample>& samples, int digits) {
  const Ladder ladder(judge.theory());
  std::vector<Reading> readings = read_ladder(judge, samples);
  const auto is_slow = [&](const Reading& reading) { return !ladder.is_fast(reading.pair); };
  readings.erase(std::remove_if(readings.begin(), readings.end(), is_slow), readings.end());
  double best = 0;
  double least_misfit = 0.25 * static_cast<double>(readings.size());
  const auto least = static_cast<Index>(std::pow(10, digits - 1));
  for (Index unit = 1; unit * least <= 1'000'000'000; unit *= 10) {
    for (Index leading = least; leading < 10 * least; ++leading) {
      const auto base = static_cast<double>(leading * unit);
      double misfit = 0;
      for (auto next = readings.begin(); next != readings.end() && misfit < least_misfit; ++next) {
        const double factor =
            std::pow(judge.theory().spec.base / base, ladder.exponent(next->pair));
        misfit += std::pow(wrap(next->measured - next->expected * factor), 2);
      }
      if (misfit >= least_misfit) continue;
      least_misfit = misfit;
      best = base;
    }
  }
  return best;
}

/// The base that best explains all pairs, or 0. `samples` start with the furthest position.
inline double measure_base(Judge& judge, const std::vector<Sample>& samples) {
  const Ladder ladder(judge.theory());
  const std::vector<Reading> readings = read_ladder(judge, samples);
  if (readings.empty()) return 0;

  // The first reading gives a base for each number of whole turns that it may have made. The others
  // refine the logarithm of that base by least squares, or soon rule it out.
  const Reading& first = readings.front();
  const double base = judge.theory().spec.base;
  const double rung = ladder.exponent(first.pair);
  const double size = std::fabs(first.expected);
  const double last_turn = first.expected < 0 ? -first.measured : first.measured;
  const auto turns_under = [&](double other_base) {
    return static_cast<Index>((std::min)(size * std::pow(base / other_base, rung) / two_pi, 1e15));
  };
  const Index fewest = turns_under(1e12);
  const Index most = smaller(turns_under(2) + 1, fewest + 1'000'000);
  double best = 0;
  double least_misfit = 1e300;
  for (Index turns = fewest; turns <= most; ++turns) {
    const double angle = last_turn + two_pi * static_cast<double>(turns);
    if (angle <= 0) continue;
    double log_ratio = std::log(size / angle) / rung;
    double weight = 0;
    double misfit = 0;
    for (const Reading& reading : readings) {
      const double exponent = ladder.exponent(reading.pair);
      const double predicted = reading.expected * std::exp(-exponent * log_ratio);
      const double residual = wrap(reading.measured - predicted);
      misfit += residual * residual;
      if (std::fabs(residual) > 1.5) misfit = 1e300;
      if (misfit >= least_misfit) break;
      weight += exponent * predicted * exponent * predicted;
      log_ratio -= exponent * predicted * residual / weight;
    }
    if (misfit >= least_misfit) continue;
    least_misfit = misfit;
    best = base * std::exp(log_ratio);
  }
  return best;
}

}  // namespace fastrope::detail::checking
