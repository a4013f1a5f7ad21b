#pragma once

#include <string>

#include <fastrope/gguf.hpp>

#include "support/values.hpp"

namespace fastrope::test {

/// The first letter of each layer's type, or '-' where it does not rotate.
inline std::string layer_letters(const ModelRope& model) {
  std::string letters;
  for (const Layer& layer : model.layers()) letters += layer.rotates ? layer.type[0] : '-';
  return letters;
}

/// The axis that turns each pair, as digits.
inline std::string axis_digits(const Plan& plan) {
  std::string digits;
  for (Index pair = 0; pair < plan.pairs(); ++pair) {
    for (Index axis = 0; axis < plan.axes(); ++axis) {
      if (plan.axis_frequency(axis, pair) != 0) digits += std::to_string(axis);
    }
  }
  return digits;
}

inline testing::AssertionResult same_plan(const Result<Plan>& actual,
                                          const Result<Plan>& expected) {
  if (!actual) return testing::AssertionFailure() << actual.error().message();
  const auto geometry = [](const Plan& plan) {
    const Spec& spec = plan.spec();
    return testing::PrintToString(std::vector<Index>{spec.head_dim, spec.rotary_dim,
                                                     spec.rotary_offset,
                                                     static_cast<Index>(spec.pairing)}) +
           (plan.axes() > 1 ? axis_digits(plan) : "");
  };
  if (geometry(*actual) != geometry(*expected)) {
    return testing::AssertionFailure() << geometry(*actual) << ", not " << geometry(*expected);
  }
  return close_to(joined({frequencies(*actual), {actual->magnitude()}}),
                  joined({frequencies(*expected), {expected->magnitude()}}), 0, 2e-6);
}

}  // namespace fastrope::test
