#pragma once

// Says what is wrong with the heads that a check refused, and where they are.

#include <algorithm>
#include <cstddef>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "fastrope/testing/suspects.hpp"
#include "fastrope/testing/words.hpp"

namespace fastrope::detail::checking {

inline bool all_finite(const List<double>& values) {
  return std::all_of(values.begin(), values.end(), [](double value) { return is_finite(value); });
}

class Diagnosis {
 public:
  Diagnosis(const Theory& right, const Evidence& evidence, std::vector<Place> wrong)
      : right_(right, evidence.heads), evidence_(evidence), wrong_(std::move(wrong)) {}

  std::vector<Mistake> mistakes() && {
    blame({{Kind::not_a_rotation, "the result is NaN or infinite"}},
          [](const Sample& sample) { return !all_finite(sample.after); });
    blame({{Kind::not_a_rotation, "the result is zero, as if never written"}},
          [](const Sample& sample) {
            return std::all_of(sample.after.begin(), sample.after.end(),
                               [](double value) { return value == 0; });
          });
    for (int round = 0; round < 6 && !wrong_.empty() && blame_a_suspect();) ++round;
    if (!wrong_.empty()) describe_the_rest();
    return std::move(mistakes_);
  }

 private:
  using Kind = MistakeKind;
  using Where = std::pair<std::string, bool>;

  /// Some 64 of the wrong heads, from the furthest position down: mistakes show best there.
  std::vector<Sample> some_samples() const {
    std::vector<Sample> samples;
    const std::size_t step = (wrong_.size() / 64) | 1;  // Odd, to meet every head.
    for (std::size_t i = (wrong_.size() - 1) % step; i < wrong_.size(); i += step)
      samples.push_back(evidence_.sample(wrong_[i]));
    std::stable_sort(samples.begin(), samples.end(), [](const Sample& a, const Sample& b) {
      return largest_of(a.at) > largest_of(b.at);
    });
    return samples;
  }

  /// Blames the suspect that explains the most, if any explains the first sample.
  bool blame_a_suspect() {
    const std::vector<Sample> samples = some_samples();
    const Lineup lineup(right_.theory(), evidence_, samples);
    const Suspect* best = nullptr;
    std::ptrdiff_t best_score = 0;
    for (const Suspect& suspect : lineup.suspects()) {
      const Test test = suspect.test(evidence_.heads);
      if (!test(samples.front())) continue;
      const std::ptrdiff_t score =
          (suspect.is_vague ? 1 : 3) * std::count_if(samples.begin(), samples.end(), test);
      if (score <= best_score) continue;
      best = &suspect;
      best_score = score;
    }
    if (best == nullptr) return false;
    blame(best->mistakes, best->test(evidence_.heads), best->is_vague);
    return true;
  }

  void describe_the_rest() {
    const std::vector<Sample> samples = some_samples();
    std::set<Index> pairs;
    bool rotates = true;
    for (const Sample& sample : samples) {
      right_.turns(sample);
      for (Index pair = 0; pair < right_.theory().pairs(); ++pair) {
        if (!right_.accepts_pair(sample, pair)) pairs.insert(pair);
      }
      rotates = rotates && keeps_lengths(right_.theory(), sample);
    }
    Mistake mistake = other_channels_changed();
    if (!pairs.empty()) {
      mistake = rotates ? Mistake{Kind::wrong_frequencies,
                                  "wrong angles: check the frequencies, axes and positions"}
                        : not_a_rotation();
      mistake.words += "; seen in " + listed("pair", "pairs", pairs);
    }
    blame(
        {mistake}, [](const Sample& /*sample*/) { return true; }, true);
  }

  /// Reports `mistakes` of the wrong heads that pass `test`, and is then done with those heads.
  void blame(const std::vector<Mistake>& mistakes, const Test& test, bool is_vague = false) {
    std::vector<Place> blamed;
    std::vector<Place> rest;
    Sample sample;
    for (const Place& place : wrong_) {
      evidence_.load(place, sample);
      (test(sample) ? blamed : rest).push_back(place);
    }
    if (blamed.empty()) return;
    wrong_ = std::move(rest);
    // A slow pair shows in few heads, and the others are no exception to it.
    const bool is_everywhere = mistakes[0].kind == Kind::tail_unrotated && evidence_.all_of(test);
    const auto [where, is_plural] =
        is_everywhere ? Where() : locate(blamed, is_vague ? Test() : test);
    for (Mistake mistake : mistakes) {
      if (mistake.kind == Kind::not_rotated) {
        mistake.words = where.empty() ? "nothing is rotated"
                                      : where + (is_plural ? " are " : " is ") + mistake.words;
      } else if (!where.empty()) {
        mistake.words = where + ": " + mistake.words;
      }
      mistakes_.push_back(std::move(mistake));
    }
  }

  /// As in "head 4 of batch entry 1", and whether that is a plural. Empty for the whole tensor.
  Where locate(const std::vector<Place>& places, const Test& test) const {
    std::set<Index> batches;
    std::set<Index> tokens;
    std::set<Index> heads;
    for (const Place& place : places) {
      batches.insert(place.batch);
      tokens.insert(place.token);
      heads.insert(place.head);
    }
    // A token that is right with the mistake too, such as one at position 0, is no exception to it.
    // Where the mistake is not known exactly, a few may be right by chance.
    const Place& first = places.front();
    Index exceptions = 0;
    for (Index token = 0; token < evidence_.tokens; ++token) {
      if (tokens.count(token) != 0) continue;
      const Sample sample = evidence_.sample({first.batch, token, first.head});
      if (test ? !test(sample) : largest_of(sample.at) != 0) ++exceptions;
    }
    const bool all_tokens = exceptions <= (test ? 0 : evidence_.tokens / 8);

    std::string where;
    bool is_plural = false;
    const auto add = [&](const std::string& words, const std::set<Index>& numbers) {
      if (where.empty()) is_plural = numbers.size() > 1;
      where += (where.empty() ? "" : " of ") + words;
    };
    if (static_cast<Index>(heads.size()) < evidence_.heads)
      add(listed("head", "heads", heads), heads);
    if (!all_tokens && evidence_.names_tokens) add(listed("token", "tokens", tokens), tokens);
    if (!all_tokens && !evidence_.names_tokens) {
      std::set<Index> positions;
      for (const Index token : tokens)
        positions.insert(static_cast<Index>((std::min)(evidence_.at(0, token)[0], 0x1p62)));
      add(listed("position", "positions", positions), positions);
    }
    if (static_cast<Index>(batches.size()) < evidence_.batches)
      add(listed("batch entry", "batch entries", batches), batches);
    return {where, is_plural};
  }

  Judge right_;
  const Evidence& evidence_;
  std::vector<Place> wrong_;
  std::vector<Mistake> mistakes_;
};

}  // namespace fastrope::detail::checking
