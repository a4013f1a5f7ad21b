#pragma once

// How a trained model's own scaling carries on to a longer context.

#include <algorithm>
#include <cstddef>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

#include <fastrope/analysis.hpp>

#include "input.hpp"

namespace inspect {

struct Extension {
  fr::Scaling scaling;
  std::vector<std::string> reasons;
  Json keys{};  ///< Those to set in the config's scaling block; null for none.
};

/// A visitor of `settings.scaling`. The model is taken to work at `settings.context_length`.
struct Extend {
  fr::LayerRope settings;
  Index length;

  Extension operator()(const fr::Unscaled& /*policy*/) const { return (*this)(fr::Yarn{}); }

  Extension operator()(fr::Yarn policy) const {
    const auto advice =
        value_of(fr::analysis::recommend(settings.spec, settings.trained_length, length));
    const auto* const needed = std::get_if<fr::Yarn>(&advice.scaling);
    if (needed == nullptr) return {settings.scaling, advice.reasons};
    if (policy.trained_length == needed->trained_length && policy.factor > needed->factor)
      return {policy, {"The model's own YaRN factor already covers this length."}};
    policy.factor = needed->factor;
    policy.trained_length = needed->trained_length;
    return {policy,
            advice.reasons,
            {{"rope_type", "yarn"},
             {"factor", policy.factor},
             {"original_max_position_embeddings", policy.trained_length}}};
  }

  Extension operator()(const fr::Llama3& policy) const {
    return with_larger_factor(policy, "The fast pairs stay as they were trained.",
                              {{"rope_type", "llama3"},
                               {"low_freq_factor", policy.low_freq_factor},
                               {"high_freq_factor", policy.high_freq_factor},
                               {"original_max_position_embeddings", policy.trained_length}});
  }

  Extension operator()(const fr::Linear& policy) const {
    return with_larger_factor(
        policy,
        "It slows the fast pairs too, which blurs near tokens. If that length is the one before "
        "the file's scaling, give it as --trained-length.",
        {{"rope_type", "linear"}});
  }

  Extension operator()(const fr::Proportional& policy) const {
    return with_larger_factor(policy, "It slows the fast pairs too, which blurs near tokens.",
                              {{"rope_type", "proportional"}});
  }

  Extension operator()(fr::LongRope policy) const {
    const fr::Plan plan = value_of(settings.plan(settings.context_length));
    const Eigen::ArrayXd turns = fr::analysis::turns(plan, settings.context_length);
    const fr::Yarn yarn;
    for (std::size_t i = 0; i < policy.long_factors.size(); ++i) {
      const double share = std::clamp(
          (yarn.beta_fast - turns[static_cast<Index>(i)]) / (yarn.beta_fast - yarn.beta_slow), 0.0,
          1.0);
      policy.long_factors[i] /= 1 - share + share / stretch();
    }
    Json keys{{"rope_type", "longrope"},
              {"short_factor", policy.short_factors},
              {"long_factor", policy.long_factors}};
    // Otherwise it would follow the new length, in short prompts too.
    if (!policy.attention_factor) {
      policy.attention_factor = plan.magnitude();
      keys["attention_factor"] = plan.magnitude();
    }
    return {policy,
            {"LongRoPE's long factors grow by up to " + fr::detail::text(stretch()) +
                 ", as in YaRN: the fast pairs stay, and the slow ones keep to the angles of " +
                 digits(settings.context_length) + " positions.",
             "Prompts of up to " + digits(policy.trained_length) +
                 " positions rotate as before. A search, or a little training at the new length, "
                 "usually helps."},
            keys};
  }

  template <class Policy>
  Extension operator()(const Policy& /*policy*/) const {
    throw std::runtime_error(
        "this model's scaling has no factor to raise; for a GGUF file, extend the config.json that "
        "it was made from and convert that again");
  }

 private:
  double stretch() const {
    return static_cast<double>(length) / static_cast<double>(settings.context_length);
  }

  template <class Policy>
  Extension with_larger_factor(Policy policy, const char* effect, Json keys) const {
    const std::string own = digits(settings.context_length);
    const Eigen::ArrayXd turns =
        fr::analysis::turns(value_of(settings.plan()), settings.context_length);
    if (stretch() <= 1 || (turns == 0 || turns >= 1).all()) {
      return {policy,
              {"The pairs meet no angle that they did not in " + own +
               " positions, so the scaling stays. That does not prove that the model can use the "
               "longer context."}};
    }
    policy.factor *= stretch();
    keys["factor"] = policy.factor;
    return {policy,
            {"Raising the model's own factor to " + fr::detail::text(policy.factor) +
                 " keeps the slow pairs within the angles of " + own + " positions. " + effect,
             "A little training at the new length usually helps."},
            keys};
  }
};

}  // namespace inspect
