#pragma once

// One pass over a tensor: which heads are wrong, and whether a wrong one would have shown.

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "fastrope/testing/diagnosis.hpp"
#include "fastrope/testing/report.hpp"
#include "fastrope/testing/theory.hpp"
#include "fastrope/testing/words.hpp"

namespace fastrope::detail::checking {

class Survey {
 public:
  Survey(const Plan& plan, const Evidence& evidence, Allowance allowance, Strictness strictness)
      : evidence_(evidence),
        exact_(Theory::of(plan, allowance), evidence.heads),
        accepted_(Theory::of(plan, allowance.under(strictness)), evidence.heads) {
    const std::vector<double>& frequencies = exact_.theory().frequencies.values;
    for (std::size_t i = 0; i < frequencies.size(); ++i) {
      if (frequencies[i] != 0) unseen_pairs_.insert(static_cast<Index>(i) % plan.pairs());
    }
    turning_pairs_ = unseen_pairs_.size();

    evidence.all_of([&](const Sample& sample) {
      visit(sample);
      return true;
    });
  }

  Index wrong_heads() const { return static_cast<Index>(wrong_.size()); }

  Report report() const {
    Report report;
    report.mistakes = Diagnosis(accepted_.theory(), evidence_, wrong_).mistakes();
    if (!doubt_.empty()) report.mistakes.push_back(cannot_tell(doubt_));
    if (report.ok() && turning_pairs_ > 0 && unseen_pairs_.size() == turning_pairs_) {
      report.mistakes.push_back(
          cannot_tell("doing nothing would pass too; use data and positions that are not zero"));
    }
    if (!report.ok()) return report;

    report.float32_angles = float32_angles_;
    if (float32_angles_)
      report.notes.emplace_back("float32 angles were seen, which a strict check refuses");
    if (!unseen_pairs_.empty()) {
      report.notes.push_back("these data cannot show the turning of " +
                             listed("pair", "pairs", unseen_pairs_) + "; higher positions can");
    }
    if (has_twin_axes())
      report.notes.emplace_back("two axes have the same coordinates, so a mix-up would not show");
    return report;
  }

 private:
  void visit(const Sample& sample) {
    if (!all_finite(sample.before)) return doubt(sample, "the input is NaN or infinite");
    const double position = largest_of(sample.at);
    const bool is_far = position > accepted_.allowance().horizon();
    // Once float32 angles are seen, exact ones matter only where no others can be judged.
    const bool is_exact = (is_far || !float32_angles_) && exact_.accepts(sample);
    if (!is_exact && !accepted_.accepts(sample)) return wrong_.push_back(sample.place);
    if (position > exact_.allowance().horizon())
      return doubt(sample, "past 2^50, a double's rounding hides a position that is off by one");
    if (is_far && !is_exact) {
      return doubt(sample,
                   "the angles are not exact, and past 2^21, float32 angles look like positions "
                   "that are off by one");
    }
    float32_angles_ = float32_angles_ || !is_exact;

    if (unseen_pairs_.empty()) return;
    Judge& judge = is_far ? exact_ : accepted_;
    judge.turns(sample);
    for (auto pair = unseen_pairs_.begin(); pair != unseen_pairs_.end();)
      pair = judge.shows_turning(sample, *pair) ? unseen_pairs_.erase(pair) : std::next(pair);
  }

  void doubt(const Sample& sample, const char* why) {
    if (!doubt_.empty()) return;
    const Place& place = sample.place;
    doubt_ = why + (" (position " + text(largest_of(sample.at)));
    if (evidence_.names_tokens) {
      doubt_ += ": head " + text(place.head) + " of token " + text(place.token) +
                " of batch entry " + text(place.batch);
    }
    doubt_ += ")";
  }

  bool has_twin_axes() const {
    const List<Coordinates>& all = evidence_.coordinates;
    for (std::size_t a = 0; static_cast<Index>(a) < exact_.theory().frequencies.axes; ++a) {
      for (std::size_t b = 0; b < a; ++b) {
        if (std::all_of(all.begin(), all.end(), [&](const auto& at) { return at[a] == at[b]; }))
          return true;
      }
    }
    return false;
  }

  const Evidence& evidence_;
  Judge exact_;
  Judge accepted_;
  std::vector<Place> wrong_;
  std::set<Index> unseen_pairs_;  // Leaving these unrotated would have passed so far.
  std::size_t turning_pairs_ = 0;
  bool float32_angles_ = false;
  std::string doubt_;
};

}  // namespace fastrope::detail::checking
