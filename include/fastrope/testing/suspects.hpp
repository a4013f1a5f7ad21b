#pragma once

// The wrong RoPEs that people write, each as a theory to hold wrong heads to.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "fastrope/testing/measure.hpp"
#include "fastrope/testing/theory.hpp"
#include "fastrope/testing/words.hpp"

namespace fastrope::detail::checking {

struct Suspect {
  Theory theory;
  std::vector<Mistake> mistakes;
  bool is_vague = false;  ///< It also fits the results of more definite mistakes.
  Test also{};            ///< What else must hold, if anything.

  Test test(Index heads) const {
    return [judge = Judge(theory, heads), more = also](const Sample& sample) mutable {
      return judge.accepts(sample) && (!more || more(sample));
    };
  }
};

/// The suspects for the first of some wrong heads, likeliest first.
class Lineup {
 public:
  Lineup(const Theory& right, const Evidence& evidence, const std::vector<Sample>& samples)
      : evidence_(evidence), samples_(samples), first_(samples.front()), start_{right, {}} {
    add_idleness();
    add_geometry();
    add_still_pairs();
    start_from_lengths();
    if (!start_.mistakes.empty()) suspects_.push_back(start_);
    add_precision();
    add_indexing();
    add_axes();
    add_frequencies();
    add_bases();
    add_vague();
  }

  const std::vector<Suspect>& suspects() const { return suspects_; }

 private:
  using Kind = MistakeKind;

  const Theory& theory() const { return start_.theory; }

  /// Returns its theory, for the caller to bend.
  Theory& add(Mistake mistake, bool is_vague = false) {
    Suspect& suspect = suspects_.emplace_back(start_);
    suspect.mistakes.push_back(std::move(mistake));
    suspect.is_vague = is_vague;
    return suspect.theory;
  }

  /// For a mistake that changes each coordinate to `change(sample, coordinate)`.
  void add_moved(Mistake mistake, std::function<double(const Sample&, double)> change,
                 bool is_vague = false) {
    add(std::move(mistake), is_vague).locate = [change = std::move(change)](const Sample& sample) {
      Coordinates at = sample.at;
      for (double& coordinate : at) coordinate = change(sample, coordinate);
      return at;
    };
  }

  static Pairing other(Pairing pairing) {
    return pairing == Pairing::half ? Pairing::interleaved : Pairing::half;
  }

  void add_idleness() {
    Theory& idle = add({Kind::not_rotated, "not rotated"});
    idle = idle.scaled([](Index /*pair*/) { return 0.0; });
    idle.frequencies.magnitude = 1;
  }

  void add_geometry() {
    const Spec& wanted = theory().spec;
    for (const Pairing partners : {wanted.pairing, other(wanted.pairing)}) {
      Theory& mixed = add(mixed_pairings(partners));
      mixed.spec.pairing = partners;
      mixed.mixes_pairings = true;
    }
    for (const Index width : std::set{wanted.rotary_dim, wanted.rotary_dim / 2, wanted.head_dim,
                                      wanted.head_dim / 2, wanted.head_dim / 4}) {
      for (const Index offset : std::set{Index{0}, wanted.head_dim - width}) {
        const Spec spec{wanted.head_dim, wanted.base, wanted.pairing, width, offset};
        const bool same_width = width == wanted.rotary_dim;
        if (width == 0 || width % 2 != 0 || (same_width && offset == wanted.rotary_offset))
          continue;
        Theory& moved = add(wrong_range(spec, wanted));
        moved.spec = spec;
        if (!same_width)
          moved.frequencies = {base_frequencies(spec).values, theory().frequencies.magnitude};
      }
    }
  }

  /// Pairs that are copied, or that get the magnitude and no angle.
  void add_still_pairs() {
    Judge right(theory(), evidence_.heads);
    Theory still = theory().scaled([](Index /*pair*/) { return 0.0; });
    for (const double magnitude : std::set{1.0, theory().frequencies.magnitude}) {
      still.frequencies.magnitude = magnitude;
      Judge unturned(still, evidence_.heads);
      unturned.turns(first_);
      std::set<Index> pairs;
      for (const Sample& sample : samples_) {
        right.turns(sample);
        std::set<Index> wrong;
        for (Index pair = 0; pair < theory().pairs(); ++pair) {
          if (!right.accepts_pair(sample, pair)) wrong.insert(pair);
        }
        const auto is_still = [&](Index pair) { return unturned.accepts_pair(sample, pair); };
        if (std::all_of(wrong.begin(), wrong.end(), is_still)) pairs.merge(wrong);
      }
      // Rounding also passes for stillness in a pair that turned too little, so ask for more.
      const auto is_copied = [&](Index pair) {
        const auto [u, v] = channels_of(theory().spec, pair);
        return magnitude != 1
                   ? unturned.accepts_pair(first_, pair)
                   : unturned.keeps_channel(first_, u) && unturned.keeps_channel(first_, v);
      };
      const bool are_some = !pairs.empty() && static_cast<Index>(pairs.size()) < theory().pairs();
      if (!are_some || !std::all_of(pairs.begin(), pairs.end(), is_copied)) continue;
      const bool is_last = *pairs.begin() == theory().pairs() - 1;
      add({Kind::tail_unrotated, listed("pair", "pairs", pairs) +
                                     (is_last ? ", the slowest," : "") +
                                     (pairs.size() == 1 ? " is" : " are") + " not rotated"})
          .ignores = [pairs](Index pair) { return pairs.count(pair) != 0; };
      suspects_.back().also = [pairs, unturned](const Sample& sample) {
        return std::all_of(pairs.begin(), pairs.end(),
                           [&](Index pair) { return unturned.accepts_pair(sample, pair); });
      };
    }
  }

  /// Lengths show the magnitude and the pairing whatever the angles, so the suspects that follow
  /// can have those mistakes as well.
  void start_from_lengths() {
    const double wanted = theory().frequencies.magnitude;
    const double measured = measure_magnitude(theory().spec, first_);
    if (measured == 0) return;
    const double distinct = std::fabs(measured / wanted - 1) > 1e-3 ? measured : wanted;
    for (const double magnitude : {wanted, 1.0, wanted * wanted, distinct}) {
      for (const Pairing pairing : {theory().spec.pairing, other(theory().spec.pairing)}) {
        Theory found = theory();
        found.frequencies.magnitude = magnitude;
        found.spec.pairing = pairing;
        if (!keeps_lengths(found, first_)) continue;
        if (magnitude == wanted && pairing == theory().spec.pairing) add_lookalikes(distinct);
        if (pairing != theory().spec.pairing)
          start_.mistakes.push_back(wrong_pairing(pairing, theory().spec.pairing));
        if (magnitude != wanted) start_.mistakes.push_back(wrong_magnitude(magnitude, wanted, 0));
        start_.theory = found;
        return;
      }
    }
  }

  /// For when 16-bit rounding hides a wrong pairing or magnitude from the lengths of one head.
  void add_lookalikes(double measured) {
    const Pairing pairing = theory().spec.pairing;
    const double wanted = theory().frequencies.magnitude;
    add(wrong_pairing(other(pairing), pairing)).spec.pairing = other(pairing);
    for (const double magnitude : {1.0, wanted * wanted, measured}) {
      if (std::fabs(magnitude / wanted - 1) > theory().allowance.length_error() / 4)
        add(wrong_magnitude(magnitude, wanted, 0)).frequencies.magnitude = magnitude;
    }
  }

  void add_precision() {
    add({Kind::float32_angles, "float32 angles: they are less exact than a strict check allows"})
        .allowance = theory().allowance.in_float32();
    if (largest_of(first_.at) > theory().allowance.in_float32().horizon()) suspects_.pop_back();
  }

  void add_indexing() {
    const Evidence& evidence = evidence_;
    for (Index entry = 0; entry < smaller(evidence.batches, 64); ++entry) {
      add({Kind::another_entrys_positions,
           "the positions of batch entry " + text(entry) + " are used"})
          .locate = [&evidence, entry](const Sample& sample) {
        return evidence.at(entry, sample.place.token);
      };
    }
    Judge judge(theory(), evidence.heads);
    for (const double offset : {1.0, -1.0, measure_offset(judge, first_)}) {
      add_moved({Kind::positions_off, "positions are off by " + text(offset) + ": " + as(offset)},
                [offset](const Sample& /*sample*/, double own) { return own + offset; });
    }
    const auto add_index = [&](const char* words, const std::function<Index(Place)>& index) {
      add_moved({Kind::wrong_positions, std::string("wrong positions: ") + words},
                [index](const Sample& sample, double /*own*/) {
                  return static_cast<double>(index(sample.place));
                });
    };
    add_index("a token's index is used as its position", [](Place place) { return place.token; });
    add_index("a head's index is used as its position; check the layout",
              [](Place place) { return place.head; });
    add_moved(
        {Kind::wrong_positions, "wrong positions: they run on from one batch entry to the next"},
        [&evidence](const Sample& sample, double own) {
          return own + static_cast<double>(sample.place.batch * evidence.tokens);
        });
    add_moved({Kind::bf16_angles, "bf16 angles: positions are rounded to bf16"}, &rounded_to<bf16>);
    add_moved({Kind::bf16_angles, "f16 angles: positions are rounded to f16"}, &rounded_to<f16>);

    const Index sets = theory().frequencies.head_sets;
    if (sets == 1) return;
    add({Kind::wrong_head_set, "the first set of frequencies is used"}).head_set =
        [](Index /*head*/) { return Index{0}; };
    add({Kind::wrong_head_set, "the sets of frequencies go to the heads in turn, not in runs"})
        .head_set = [sets](Index head) { return head % sets; };
  }

  template <class T>
  static double rounded_to(const Sample& /*sample*/, double position) {
    return static_cast<float>(T(static_cast<float>(position)));
  }

  std::string as(double offset) const {
    return "position " + text(first_.at[0]) + " is rotated as position " +
           text(first_.at[0] + offset);
  }

  void add_axes() {
    const auto axes = static_cast<std::size_t>(theory().frequencies.axes);
    if (axes == 1) return;
    std::vector<Judge> along_one_axis;
    for (std::size_t a = 0; a < axes; ++a) {
      const std::string axis = std::to_string(a);
      add_moved({Kind::wrong_axes, "wrong axes: coordinate " + axis + " is used for all of them"},
                [a](const Sample& sample, double /*own*/) { return sample.at[a]; });
      along_one_axis.emplace_back(suspects_.back().theory, evidence_.heads);
      for (std::size_t b = 0; b < a; ++b) {
        add({Kind::wrong_axes,
             "wrong axes: " + std::to_string(b) + " and " + axis + " are swapped"})
            .locate = [a, b](const Sample& sample) {
          Coordinates at = sample.at;
          std::swap(at[a], at[b]);
          return at;
        };
      }
    }
    add({Kind::wrong_axes,
         "wrong axes: pairs follow other axes than the plan's; check the sections"})
        .ignores = [](Index /*pair*/) { return true; };
    suspects_.back().also = [along_one_axis,
                             pairs = theory().pairs()](const Sample& sample) mutable {
      for (Judge& judge : along_one_axis) judge.turns(sample);
      for (Index pair = 0; pair < pairs; ++pair) {
        const auto accepts = [&](const Judge& judge) { return judge.accepts_pair(sample, pair); };
        if (std::none_of(along_one_axis.begin(), along_one_axis.end(), accepts)) return false;
      }
      return true;
    };
  }

  void add_frequencies() {
    add(wrong_direction()) = theory().scaled([](Index /*pair*/) { return -1.0; });
    const Ladder ladder(theory());
    const auto unscaling = [&](Index pair) {
      const double own = theory().frequency(0, pair);
      return own == 0 ? 0 : std::pow(theory().spec.base, -ladder.exponent(pair)) / own;
    };
    add(scaling_missing()) = theory().scaled(unscaling);
    add(scaling_inverted()) =
        theory().scaled([&](Index pair) { return unscaling(pair) * unscaling(pair); });
    add({Kind::rotated_twice, "rotated twice"}) =
        theory().scaled([](Index /*pair*/) { return 2.0; });
    Judge judge(theory(), evidence_.heads);
    const double speed = 1 + measure_excess(judge, first_, &Reading::expected);
    for (int digits = 1; digits <= 3 && speed > 0; ++digits) {
      for (const double factor : {to_digits(speed, digits), 1 / to_digits(1 / speed, digits)}) {
        add({Kind::wrong_frequencies,
             "wrong scaling factor: all angles are " + roughly(factor) + " times the plan's"}) =
            theory().scaled([&](Index /*pair*/) { return factor; });
      }
    }
  }

  /// The roundest numbers come first.
  void add_bases() {
    Judge judge(theory(), evidence_.heads);
    const double measured = measure_base(judge, samples_);
    for (int digits = 1; digits <= 9; ++digits) add_base(theory(), to_digits(measured, digits));
    // A scaling bends the slow pairs in another way under another base.
    const Theory fast = fast_pairs();
    if (Judge(fast, evidence_.heads).accepts(first_)) return;
    for (int digits = 1; digits <= 3; ++digits)
      add_base(fast, measure_round_base(judge, samples_, digits));
  }

  Theory fast_pairs() const {
    Theory fast = theory();
    fast.ignores = [ladder = Ladder(fast)](Index pair) { return !ladder.is_fast(pair); };
    return fast;
  }

  void add_base(const Theory& start, double base) {
    const double wanted = start.spec.base;
    if (base <= 1 || std::fabs(base / wanted - 1) <= 2 * start.allowance.precision.rounding) return;
    const Ladder ladder(start);
    add(wrong_base(base, wanted)) =
        start.scaled([&](Index pair) { return std::pow(wanted / base, ladder.exponent(pair)); });
  }

  void add_vague() {
    Judge judge(theory(), evidence_.heads);
    const double offset = measure_offset(judge, first_);
    add({Kind::wrong_positions, "wrong positions: " + as(offset)}, true).locate =
        [judge](const Sample& sample) mutable {
          const double own_offset = measure_offset(judge, sample);
          Coordinates at = sample.at;
          for (double& coordinate : at) coordinate += own_offset;
          return at;
        };
    // Rounding does not spare the fast pairs.
    if (std::all_of(samples_.begin(), samples_.end(),
                    Suspect{fast_pairs(), {}}.test(evidence_.heads)))
      return;
    add({Kind::bf16_angles,
         "angles are off by under 2% of their size, as when frequencies or angles pass through "
         "bf16 or f16"},
        true)
        .allowance.drift = 0x1p-6;
    add({Kind::coarse_rounding,
         "results are off by under 2% of their pair's size, as when cos and sin are rounded more "
         "coarsely than the data"},
        true)
        .allowance.precision.arithmetic = 0x1p-6;
  }

  const Evidence& evidence_;
  const std::vector<Sample>& samples_;
  const Sample& first_;
  Suspect start_;  // What each new suspect starts as.
  std::vector<Suspect> suspects_;
};

}  // namespace fastrope::detail::checking
