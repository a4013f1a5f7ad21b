#pragma once

// A policy is any type with one of these members, where `spec` is valid and has its `rotary_dim`
// filled in, and `seq_len` is 0 unless the caller of `make_plan` gave one:
//
//     Result<Frequencies> frequencies(const Spec& spec) const;
//     Result<Frequencies> frequencies(const Spec& spec, Index seq_len) const;

#include <optional>
#include <type_traits>
#include <utility>
#include <variant>

#include "fastrope/plan/frequencies.hpp"

namespace fastrope::detail {

template <class Policy, class = void>
inline constexpr bool depends_on_length = false;

template <class Policy>
inline constexpr bool depends_on_length<
    Policy, std::void_t<decltype(std::declval<const Policy&>().frequencies(Spec{}, Index{}))>> =
    true;

template <class Policy>
Result<Frequencies> frequencies_of(const Policy& policy, const Spec& spec,
                                   [[maybe_unused]] Index seq_len) {
  if constexpr (depends_on_length<Policy>) {
    return policy.frequencies(spec, seq_len);
  } else {
    return policy.frequencies(spec);
  }
}

template <class... Policies>
Result<Frequencies> frequencies_of(const std::variant<Policies...>& choice, const Spec& spec,
                                   Index seq_len) {
  return std::visit([&](const auto& policy) { return frequencies_of(policy, spec, seq_len); },
                    choice);
}

inline std::optional<Error> check_frequencies(const Frequencies& frequencies, Index pairs) {
  if (auto error = check_positive("Frequencies", {{"magnitude", frequencies.magnitude},
                                                  {"head_sets", frequencies.head_sets}}))
    return error;
  if (auto error = check_axes("Frequencies", frequencies.axes)) return error;
  const auto count = static_cast<Index>(frequencies.values.size());
  const Index per_set = frequencies.axes * pairs;
  if (count % per_set != 0 || count / per_set != frequencies.head_sets) {
    const auto number = [](Index value) -> long long { return value; };
    return Error(Code::bad_scaling,
                 printed("got %lld frequencies, but [head_sets][axes][pairs] is [%lld][%lld][%lld]",
                         number(count), number(frequencies.head_sets), number(frequencies.axes),
                         number(pairs)));
  }
  for (const double value : frequencies.values) {
    if (!is_within(value, 1e15)) {
      return bad_parameter("Frequencies", {"each value", value}, "finite and under 1e15 in size");
    }
  }
  return std::nullopt;
}

template <class Policy>
Result<Frequencies> checked_frequencies(const Policy& policy, const Spec& spec, Index seq_len) {
  Result<Frequencies> result = frequencies_of(policy, spec, seq_len);
  if (!result) return result;
  if (auto error = check_frequencies(*result, spec.rotary_dim / 2)) return *error;
  return result;
}

}  // namespace fastrope::detail
