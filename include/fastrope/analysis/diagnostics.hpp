#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "fastrope/analysis/bounds.hpp"
#include "fastrope/analysis/spectrum.hpp"
#include "fastrope/model/model_rope.hpp"

namespace fastrope {
namespace analysis {

enum class Severity { note, warning, error };

enum class FindingKind {
  invalid,
  unseen_angle,
  slowed_fast_pair,
  plans_differ,
  too_fast,
  short_reach,
  low_base,
  high_base,
  unrotated_layers
};

struct Finding {
  Severity severity;
  FindingKind kind;
  std::string cause;
  std::string remedy;
};

/// How a configuration will be used. A length of 0 is taken from the settings.
struct Usage {
  Index trained_length = 0;  ///< Before any scaling.
  Index target_length = 0;
  Index layers = 1;
  std::optional<Plan> training_plan{};  ///< The plan of the last stage of training, if known.
};

}  // namespace analysis

namespace detail {

/// A pair with a lower frequency stands still. GGUF marks such pairs by a divisor of 1e30.
constexpr double least_frequency = 1e-24;

/// "pair 3", or "5 pairs, from 59 to 63".
inline std::string name_pairs(const Eigen::Array<bool, Eigen::Dynamic, 1>& chosen) {
  const Index first = std::find(chosen.begin(), chosen.end(), true) - chosen.begin();
  if (chosen.count() == 1) return "pair " + text(first);
  Index last = chosen.size() - 1;
  while (!chosen[last]) --last;
  return text(Index{chosen.count()}) + " pairs, from " + text(first) + " to " + text(last);
}

/// What a model's file vouches for: its own plan, up to its own length.
struct Release {
  Plan plan;
  Index length;
  bool ran_unscaled;  // At the trained length. Otherwise the length before scaling is not known.
};

inline bool has_trained_length(const Scaling& scaling) {
  return std::holds_alternative<Yarn>(scaling) || std::holds_alternative<Llama3>(scaling) ||
         std::holds_alternative<DynamicNtk>(scaling) || std::holds_alternative<LongRope>(scaling);
}

inline void check_pairs(const Plan& plan, const Plan& unscaled,
                        const std::optional<Release>& release, const analysis::Usage& usage,
                        std::vector<analysis::Finding>& findings) {
  using namespace analysis;
  constexpr double slack = 1 + 1e-6;  // GGUF files hold float32.
  const Eigen::ArrayXd now = frequencies(plan).abs();
  const Eigen::ArrayXd trained_turns = turns(unscaled, usage.trained_length);
  Eigen::ArrayXd seen_turns = release ? turns(release->plan, release->length) : trained_turns;
  if (release && release->ran_unscaled) seen_turns = (seen_turns.max)(trained_turns);
  const Index seen_length = larger(usage.trained_length, release ? release->length : 0);
  if (const auto unseen = (seen_turns < 1 && now > least_frequency &&
                           turns(plan, usage.target_length) > seen_turns * slack)
                              .eval();
      unseen.any()) {
    const double stretch =
        static_cast<double>(usage.target_length) / static_cast<double>(seen_length);
    const bool is_scaled = (now * slack < frequencies(unscaled)).any();
    findings.push_back({Severity::warning, FindingKind::unseen_angle,
                        "At " + text(usage.target_length) +
                            " positions, angles go beyond any seen in the first " +
                            text(seen_length) + " for " + name_pairs(unseen) + ".",
                        "Unless the model was trained further at this length, " +
                            (is_scaled ? "raise its scaling to cover it"
                                       : "scale by " + text(stretch) + " with YaRN") +
                            ", or use a shorter context."});
  }
  if (const auto slowed =
          (trained_turns > 32 && now > least_frequency && now * slack < frequencies(unscaled))
              .eval();
      slowed.any()) {
    const bool is_own =
        release && !(slowed && now * slack < frequencies(release->plan).abs()).any();
    findings.push_back(
        {is_own ? Severity::note : Severity::warning, FindingKind::slowed_fast_pair,
         "The scaling slows " + name_pairs(slowed) + ". Such fast pairs tell near tokens apart.",
         is_own ? "Keep it if the model was released with it, since the weights then expect it."
                : "Unless the model was trained with this scaling, use YaRN or Llama 3 scaling, "
                  "which keep them."});
  }
  if (const auto fast = (now > two_pi / 2).eval(); fast.any()) {
    findings.push_back(
        {Severity::note, FindingKind::too_fast,
         "More than half a turn per position, in " + name_pairs(fast) +
             ", looks like a slower turn backwards.",
         "Keep frequencies within pi for whole positions; check for an inverted factor."});
  }
}

inline void check_base(const Plan& plan, double base, const analysis::Usage& usage,
                       std::vector<analysis::Finding>& findings) {
  using namespace analysis;
  if (const auto distance = reach(plan, usage.target_length)) {
    findings.push_back(
        {Severity::note, FindingKind::short_reach,
         "From distance " + text(*distance) +
             ", a key like the query may score below a random one.",
         "When training a new model, choose a larger base. Many working models fall short."});
  }
  const BaseBounds bounds = *base_bounds(usage.trained_length, larger(usage.layers, 1));

  if (base < bounds.depth) {
    const auto whole = [](double value) { return text(static_cast<Index>(value)); };
    findings.push_back(
        {Severity::note, FindingKind::low_base,
         "The base " + text(base) + " is under a bound for " + text(usage.trained_length) +
             " positions: aliasing " + whole(bounds.aliasing) + ", stability " +
             whole(bounds.stability) + ", depth " + whole(bounds.depth) + ".",
         "When training a new model, choose a larger base. Many working models are under them."});
  }
  if (base >= bounds.precision) {
    findings.push_back(
        {Severity::note, FindingKind::high_base,
         "With the base " + text(base) +
             ", a float32 angle of order 1 cannot resolve a step of the slowest pair.",
         "Use exact angles, as fastrope does, in every engine that runs the model."});
  }
}

}  // namespace detail

namespace analysis {

/// Errors make the settings unusable. Warnings, at most one of a kind, matter unless the model was
/// trained for them. Notes are advice.
///
/// The model is taken to work as `settings` has it, up to their `context_length`, unless `usage`
/// gives a trained length.
inline std::vector<Finding> diagnose(const LayerRope& settings, Usage usage = {}) {
  const bool is_released = usage.trained_length == 0 && settings.context_length > 0;
  if (usage.trained_length == 0) usage.trained_length = settings.trained_length;
  if (usage.target_length == 0)
    usage.target_length = detail::larger(settings.context_length, usage.trained_length);
  const auto invalid = [](const Error& error, const char* remedy) {
    return std::vector<Finding>{{Severity::error, FindingKind::invalid, error.message(), remedy}};
  };
  const Result<Plan> plan = settings.plan(detail::larger(usage.target_length, 1));
  if (!plan) return invalid(plan.error(), "Correct that setting.");
  for (const auto& error : {detail::check_length("the trained length", usage.trained_length),
                            detail::check_length("the target length", usage.target_length)}) {
    if (error) return invalid(*error, "State the length.");
  }

  // ABF is trained further, so its base is the model's own.
  const auto* const new_base = std::get_if<Abf>(&settings.scaling);
  Spec trained_spec = plan->spec();
  if (new_base != nullptr) trained_spec.base = new_base->base;
  std::vector<Finding> findings;
  if (usage.training_plan && *usage.training_plan != *plan) {
    findings.push_back({Severity::warning, FindingKind::plans_differ,
                        "The plan differs from the one that the model was trained with.",
                        "Use the training plan, or train further with this one."});
  }
  std::optional<detail::Release> release;
  if (const Result<Plan> own = settings.plan(settings.context_length); own && is_released) {
    release = {*own, settings.context_length,
               settings.trained_length < settings.context_length ||
                   detail::has_trained_length(settings.scaling)};
  }
  detail::check_pairs(*plan, *make_plan(trained_spec), release, usage, findings);
  detail::check_base(*plan, trained_spec.base, usage, findings);
  return findings;
}

/// A note if some layers have no RoPE. Diagnose each of `rotating_types()` for the rest.
inline std::vector<Finding> diagnose_layers(const ModelRope& model) {
  const std::vector<Layer>& layers = model.layers();
  const Index still = std::count_if(layers.begin(), layers.end(),
                                    [](const Layer& layer) { return !layer.rotates; });
  if (still == 0 && !model.rotating_types().empty()) return {};
  const std::string which =
      model.rotating_types().empty()
          ? "No layer has RoPE."
          : detail::text(still) + " of " + std::to_string(layers.size()) + " layers have no RoPE.";
  return {{Severity::note, FindingKind::unrotated_layers, which,
           "Skip the rotation in those layers: see ModelRope::layers()."}};
}

}  // namespace analysis
}  // namespace fastrope
