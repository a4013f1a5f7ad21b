#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <random>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "fastrope/testing/report.hpp"
#include "fastrope/testing/subject.hpp"
#include "fastrope/testing/survey.hpp"

namespace fastrope {

/// The largest error that was found in one property, relative to the size of the result, less
/// what the rounding of angles explains.
struct WorstCase {
  double error = 0;
  Index position = 0;
  Index offset = 0;  ///< The second position, for the properties that have one.

  void consider(double its_error, Index its_position, Index its_offset = 0) {
    const double comparable = detail::is_finite(its_error) ? its_error : 1e300;
    if (comparable > error) *this = {comparable, its_position, its_offset};
  }
};

struct Verification {
  double tolerance = 0;
  WorstCase relative;    ///< A score at positions (p, 0), against (p + offset, offset).
  WorstCase norm;        ///< The length of a head, against that which the magnitude gives.
  WorstCase additivity;  ///< Rotating by p and then by offset, against by their sum and then by 0.
  WorstCase agreement;   ///< A whole head, against the plan's result.
  Report channels{};     ///< Each channel of those heads, judged as by `check_rotation`.
  double share_wrong = 0;  ///< Of the heads that were tried.

  bool ok() const {
    return relative.error <= tolerance && norm.error <= tolerance &&
           additivity.error <= tolerance && agreement.error <= tolerance && channels.ok();
  }

  /// A line for each property, and then what the channels showed.
  std::string describe() const {
    return line("relative position", relative) + line("norm", norm) +
           line("additivity", additivity) + line("agreement with the plan", agreement) +
           (channels.ok() ? "each channel: " : "each channel: FAILED, ") + channels.describe();
  }

 private:
  std::string line(const char* name, const WorstCase& worst) const {
    return name + std::string(worst.error <= tolerance ? ": ok" : ": FAILED") + ", error " +
           detail::text(worst.error) + " at position " + detail::text(worst.position) +
           (worst.offset == 0 ? "" : " with offset " + detail::text(worst.offset)) + "\n";
  }
};

namespace detail::checking {

/// Where a table or a trained length may end, and one position to each side. A plan does not keep
/// its trained length, but those are round numbers in binary or in decimal.
inline std::set<Index> edges_of(const Subject& subject) {
  std::set<Index> edges;
  const auto add = [&](Index edge) {
    if (edge < 0 || edge > subject.max_position) return;
    edges.insert({larger(edge - 1, 0), edge, edge < subject.max_position ? edge + 1 : edge});
  };
  for (int bit = 0; bit < 63; ++bit) {
    for (Index times = 1; times <= (bit <= 14 ? 127 : 1); ++times) add(times << bit);
  }
  for (const Index step : {100, 1000, 10000}) {
    for (Index times = 1; times <= (step == 100 ? 100 : 200); ++times) add(times * step);
  }
  for (const Index edge : subject.edges) add(edge);
  add(subject.max_position);
  return edges;
}

class Verifier {
 public:
  Verifier(const Subject& subject, const Plan& plan)
      : subject_(subject),
        plan_(plan),
        allowance_(Allowance::of(subject.precision)),
        judge_(Theory::of(plan, allowance_.under(subject.strictness)), plan.head_sets()) {
    result_.tolerance = subject.tolerance;
  }

  Verification run(int trials) && {
    // A pair with one channel at 0 shows the smallest turn, even in 16 bits.
    for (const bool first : {true, false}) {
      Eigen::VectorXd head = random_head();
      for (Index pair = 0; pair < plan_.pairs(); ++pair) {
        const auto [u, v] = channels_of(plan_.spec(), pair);
        head[first ? u : v] = 0;
      }
      record(head, subject_.max_position);
    }
    for (const Index position : edges_of(subject_)) record(random_head(), position);
    for (int trial = 0; trial < trials; ++trial) try_properties();
    judge_channels();
    return std::move(result_);
  }

 private:
  /// Sixty-fourths are exact in every element type. None is 0, so no head is.
  Eigen::VectorXd random_head() {
    Eigen::VectorXd head(plan_.spec().head_dim);
    std::generate_n(head.data(), head.size(),
                    [&] { return static_cast<double>(generator_() % 64 * 2 + 1) / 64 - 1; });
    return head;
  }

  Index random_position(Index limit) {
    const Index size = generator_() % 2 == 0 ? limit : limit >> generator_() % 20;
    return static_cast<Index>(generator_() % (static_cast<std::uint64_t>(size) + 1));
  }

  static Sample sample_at(Index position) {
    Sample sample;
    sample.at.fill(static_cast<double>(position));
    return sample;
  }

  /// What the accepted angles add to an error at `position`, with their cos and sin.
  double slack(Index position) {
    double largest = 0;
    for (const Judge::Turn& turn : judge_.turns(sample_at(position)))
      largest = (std::max)(largest, turn.slack);
    return largest + judge_.allowance().precision.arithmetic - allowance_.precision.arithmetic;
  }

  /// Rotates `head`, and keeps both for `judge_channels`.
  Eigen::VectorXd record(const Eigen::VectorXd& head, Index position) {
    Eigen::VectorXd actual = subject_.rotate(head, position);
    Sample& sample = samples_.emplace_back(sample_at(position));
    sample.before.assign(head.data(), head.data() + head.size());
    sample.after.assign(actual.data(), actual.data() + actual.size());

    Eigen::VectorXd expected = head;
    double* const channels = expected.data();
    const List<Judge::Turn>& turns = judge_.turns(sample);
    for (Index pair = 0; pair < turns.count(); ++pair) {
      const auto [u, v] = channels_of(plan_.spec(), pair);
      channels[u] = sample.before[u] * turns[pair].cos - sample.before[v] * turns[pair].sin;
      channels[v] = sample.before[v] * turns[pair].cos + sample.before[u] * turns[pair].sin;
    }
    const double length = expected.norm();
    result_.norm.consider(std::fabs(actual.norm() / length - 1) - slack(0), position);
    result_.agreement.consider((actual - expected).norm() / length - slack(position), position);
    return actual;
  }

  void try_properties() {
    const Eigen::VectorXd q = random_head();
    const Eigen::VectorXd k = random_head();
    const Index position = random_position(subject_.max_position);
    const Index offset = random_position(subject_.max_position - position);
    const Eigen::VectorXd actual = record(q, position);
    const Eigen::VectorXd moved = record(q, position + offset);
    const double gain = std::fmax(plan_.magnitude(), 1);
    const double scale = gain * gain * q.norm();
    const double allowed = 2 * slack(position + offset);

    const double score_change =
        moved.dot(subject_.rotate(k, offset)) - actual.dot(subject_.rotate(k, 0));
    result_.relative.consider(std::fabs(score_change) / (scale * k.norm()) - allowed, position,
                              offset);
    result_.additivity.consider(
        (subject_.rotate(actual, offset) - subject_.rotate(moved, 0)).norm() / scale - allowed,
        position, offset);
  }

  void judge_channels() {
    if (const char* const why = obstacle()) {
      result_.channels.mistakes = {cannot_tell(why)};
      return;
    }
    Evidence evidence{1, samples_.count(), 1,
                      [&](Place place, List<double>& out) { out = samples_[place.token].before; },
                      [&](Place place, List<double>& out) { out = samples_[place.token].after; }};
    for (const Sample& sample : samples_) evidence.coordinates.push_back(sample.at);
    evidence.names_tokens = false;
    const auto survey_within = [&](const Allowance& allowance) {
      const Survey survey(plan_, evidence, allowance, subject_.strictness);
      result_.channels = survey.report();
      result_.share_wrong =
          static_cast<double>(survey.wrong_heads()) / static_cast<double>(samples_.count());
    };
    survey_within(allowance_);

    // A raised tolerance excuses errors, but never a pair that does not turn at all.
    const std::vector<Mistake>& mistakes = result_.channels.mistakes;
    if (mistakes.empty() || subject_.tolerance <= tolerance_for(subject_.precision) ||
        mistakes.front().kind == MistakeKind::tail_unrotated)
      return;
    Allowance raised = allowance_;
    raised.precision.arithmetic = subject_.tolerance;
    raised.converts = true;
    survey_within(raised);
  }

  const char* obstacle() const {
    if (plan_.axes() > 1)
      return "the plan has several axes, and a subject takes one position; use check_rotation";
    if (plan_.head_sets() > 1)
      return "the plan has frequencies per head, and a subject is one head; use check_rotation";
    if (!is_within(subject_.tolerance, 0.5)) return "the tolerance is as large as a mistake";
    return nullptr;
  }

  const Subject& subject_;
  const Plan& plan_;
  Allowance allowance_;
  Judge judge_;
  std::mt19937_64 generator_{1};
  List<Sample> samples_;
  Verification result_;
};

}  // namespace detail::checking

/// Checks `subject` on seeded random heads: at the positions where tables end, and at `trials`
/// pairs of positions of every size up to its maximum. Only `agreement` and `channels` can tell a
/// right rotation from the wrong one for a model.
inline Verification verify(const Subject& subject, const Plan& plan, int trials = 200) {
  return detail::checking::Verifier(subject, plan).run(trials);
}

}  // namespace fastrope
