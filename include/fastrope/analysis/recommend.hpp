#pragma once

#include <functional>
#include <string>
#include <vector>

#include "fastrope/analysis/bounds.hpp"
#include "fastrope/plan/scaling.hpp"

namespace fastrope::analysis {

struct Recommendation {
  Spec spec;
  Scaling scaling;
  Plan plan;
  std::vector<std::string> reasons;
};

/// Settings for `target_length`. A trained model keeps its base, and gets YaRN if it needs more
/// than it was trained for. A new one gets the smallest base from 10000 that reaches the target.
///
/// @param trained_length  0 for a model that is yet to be trained.
/// @param progress        As for `smallest_base`.
inline Result<Recommendation> recommend(Spec spec, Index trained_length, Index target_length,
                                        const std::function<void(double)>& progress = {}) {
  using detail::text;
  if (auto error = detail::check_length("the target length", target_length)) return *error;
  if (trained_length < 0) return detail::bad_analysis("the trained length must not be negative");
  Scaling scaling;
  std::vector<std::string> reasons;
  if (trained_length == 0) {
    const Result<double> base = smallest_base(spec, target_length, 10000, progress);
    if (!base) return base.error();
    spec.base = *base;
    reasons.push_back(
        text(*base) +
        " is the smallest base of two digits, from 10000, whose cosines keep a positive sum over " +
        text(target_length) + " positions.");
  } else if (target_length <= trained_length) {
    reasons.push_back("The model was trained on " + text(trained_length) +
                      " positions, so it needs no scaling.");
  } else {
    const double factor = static_cast<double>(target_length) / static_cast<double>(trained_length);
    scaling = Yarn{factor, trained_length};
    reasons.push_back("YaRN by " + text(factor) +
                      " keeps the fast pairs as trained, and the slow ones within the angles that "
                      "they were trained on.");
    reasons.emplace_back(
        "The base stays, since the weights depend on it. A little training at the new length "
        "usually helps.");
  }
  const Result<Plan> plan = make_plan(spec, scaling);
  if (!plan) return plan.error();
  if (const auto short_reach = reach(*plan, target_length)) {
    reasons.push_back("The cosines first sum to less than 0 at distance " + text(*short_reach) +
                      ". That is advice only: many working models fall short too.");
  }
  return Recommendation{plan->spec(), scaling, *plan, reasons};
}

}  // namespace fastrope::analysis
