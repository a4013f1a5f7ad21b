#pragma once

// The ways in which a trained model's RoPE can carry on to a longer context.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <fastrope/analysis.hpp>

#include "input.hpp"

namespace inspect {

struct Extension {
  std::optional<fr::Scaling> scaling;  ///< For the file to state; nothing if its own stays.
  double base_ratio;                   ///< What to multiply the file's base by.
  fr::Plan plan;                       ///< What the file must then give at the new length.
  std::vector<std::string> reasons;
};

/// The model is taken to work at `settings.context_length`.
class Extensions {
 public:
  Extensions(fr::LayerRope settings, Index length)
      : settings_(std::move(settings)),
        length_(length),
        own_(value_of(settings_.plan(settings_.context_length))),
        turns_(fr::analysis::turns(own_, settings_.context_length)),
        stretch_(static_cast<double>(length) / static_cast<double>(settings_.context_length)) {}

  /// The best first. A file may be unable to state some of them.
  std::vector<Extension> all() const {
    if (std::holds_alternative<fr::Unscaled>(settings_.scaling) || own<fr::Yarn>() != nullptr)
      return with_yarn();
    if (stretch_ <= 1 || first_slow_pair() == own_.pairs()) {
      return unchanged("The pairs meet no angle that they did not in " + known() +
                       ", so the scaling stays. That does not prove that the model can use the "
                       "longer context.");
    }
    std::vector<Extension> found;
    const std::string blurs = "It slows the fast pairs too, which blurs near tokens.";
    if (const auto* const llama = own<fr::Llama3>())
      found.push_back(larger_factor(*llama, "The fast pairs stay as they were trained."));
    if (const auto* const linear = own<fr::Linear>()) {
      found.push_back(larger_factor(*linear, blurs + " If that length is the one before the file's "
                                                     "scaling, give it as --trained-length."));
    }
    if (const auto* const share = own<fr::Proportional>())
      found.push_back(larger_factor(*share, blurs));
    if (const auto* const lists = own<fr::LongRope>()) found.push_back(longer_factors(*lists));
    if (own<fr::Explicit>() != nullptr) found.push_back(yarn_over_divisors());
    add_larger_base(found);
    return found;
  }

  /// The second spells the scaling out, for files in which it would follow the new length.
  std::vector<Extension> unchanged(const std::string& reason) const {
    fr::Scaling pinned = settings_.scaling;
    if (const auto* const lists = own<fr::LongRope>()) pinned = with_own_magnitude(*lists);
    return {{std::nullopt, 1, value_of(settings_.plan(length_)), {reason}},
            scaled_by(pinned, {reason})};
  }

 private:
  static constexpr const char* training = "A little training at the new length usually helps.";

  template <class Policy>
  const Policy* own() const {
    return std::get_if<Policy>(&settings_.scaling);
  }

  std::string known() const { return digits(settings_.context_length) + " positions"; }

  /// The first that moves but has not made a full turn, or the number of pairs.
  Index first_slow_pair() const {
    Index pair = 0;
    while (pair < own_.pairs() &&
           (turns_[pair] >= 1 || std::abs(own_.frequency(pair)) < least_frequency))
      ++pair;
    return pair;
  }

  fr::Plan plan_with(const fr::Scaling& scaling, double base_ratio = 1) const {
    fr::LayerRope changed = settings_;
    changed.scaling = scaling;
    changed.spec.base *= base_ratio;
    return value_of(changed.plan(length_));
  }

  /// For a model that has a divisor for each pair, which stays whatever else changes.
  fr::Plan keeping_divisors(const fr::Plan& undivided) const {
    const Eigen::ArrayXd values = fr::analysis::frequencies(undivided) / divisors();
    return plan_with(fr::Explicit{{values.begin(), values.end()}});
  }

  Eigen::ArrayXd divisors() const {
    return fr::analysis::frequencies(plan_with(fr::Unscaled{})) / fr::analysis::frequencies(own_);
  }

  Extension scaled_by(const fr::Scaling& scaling, std::vector<std::string> reasons) const {
    return {scaling, 1, plan_with(scaling), std::move(reasons)};
  }

  std::vector<Extension> with_yarn() const {
    const auto advice =
        value_of(fr::analysis::recommend(settings_.spec, settings_.trained_length, length_));
    const auto* const needed = std::get_if<fr::Yarn>(&advice.scaling);
    if (needed == nullptr) return unchanged(advice.reasons.front());
    fr::Yarn policy = own<fr::Yarn>() != nullptr ? *own<fr::Yarn>() : fr::Yarn{};
    if (policy.trained_length == needed->trained_length && policy.factor >= needed->factor)
      return unchanged("The model's own YaRN factor already covers this length.");
    policy.factor = needed->factor;
    policy.trained_length = needed->trained_length;
    std::vector<Extension> found{scaled_by(policy, advice.reasons)};
    if (own<fr::Yarn>() == nullptr && stretch_ > 1) {
      const std::vector<double> ones(static_cast<std::size_t>(own_.pairs()), 1);
      found.push_back(longer_factors({1, settings_.trained_length, ones, ones}));
      add_larger_base(found);
    }
    return found;
  }

  template <class Policy>
  Extension larger_factor(Policy policy, const std::string& effect) const {
    policy.factor *= stretch_;
    return scaled_by(policy,
                     {"Raising the model's own factor to " + text(policy.factor) +
                          " keeps the slow pairs within the angles of " + known() + ". " + effect,
                      training});
  }

  /// Otherwise it would follow the new length, in short prompts too.
  fr::LongRope with_own_magnitude(fr::LongRope policy) const {
    if (!policy.attention_factor) policy.attention_factor = own_.magnitude();
    return policy;
  }

  Extension longer_factors(fr::LongRope policy) const {
    const fr::Yarn yarn;
    for (std::size_t i = 0; i < policy.long_factors.size(); ++i) {
      const double share = std::clamp(
          (yarn.beta_fast - turns_[static_cast<Index>(i)]) / (yarn.beta_fast - yarn.beta_slow), 0.0,
          1.0);
      policy.long_factors[i] /= 1 - share + share / stretch_;
    }
    return scaled_by(
        with_own_magnitude(policy),
        {"LongRoPE's long factors grow by up to " + text(stretch_) +
             ", as in YaRN: the fast pairs stay, and the slow ones keep to the angles of " +
             known() + ".",
         "Prompts of up to " + digits(policy.trained_length) +
             " positions rotate as before. A search, or a little training at the new length, "
             "usually helps."});
  }

  /// YaRN counts a pair's turns before the divisor, so its length is shorter by the largest one.
  Extension yarn_over_divisors() const {
    const Eigen::ArrayXd speeds = fr::analysis::frequencies(own_).abs();
    const double largest = (speeds >= least_frequency).select(divisors(), 1).maxCoeff();
    const fr::Yarn yarn{
        stretch_,
        std::max<Index>(std::llround(static_cast<double>(settings_.context_length) / largest), 1)};
    return {yarn,
            1,
            keeping_divisors(plan_with(yarn)),
            {"The model's own scaling has no factor to raise, and stays. YaRN by " +
                 text(stretch_) + " on top of it keeps the fast pairs, and the slow ones within " +
                 "the angles of " + known() + ".",
             training}};
  }

  /// A base r times as large slows pair i of n by r^(i / n).
  void add_larger_base(std::vector<Extension>& found) const {
    const Index slow = std::min(first_slow_pair(), own_.pairs() - 1);
    if (slow == 0) return;
    const double least =
        std::pow(stretch_, static_cast<double>(own_.pairs()) / static_cast<double>(slow));
    const double ratio = std::ceil(10 * least) / 10;
    found.push_back(
        {std::nullopt,
         ratio,
         own<fr::Explicit>() != nullptr ? keeping_divisors(plan_with(fr::Unscaled{}, ratio))
                                        : plan_with(settings_.scaling, ratio),
         {"This file cannot state a scaling that would serve, but it can state a base. "
          "One " +
              text(ratio) + " times as large keeps the slow pairs within the angles of " + known() +
              ". It slows the fast pairs a little too, in short prompts as well.",
          training}});
  }

  fr::LayerRope settings_;
  Index length_;
  fr::Plan own_;
  Eigen::ArrayXd turns_;
  double stretch_;
};

}  // namespace inspect
