#pragma once

// A policy is any type with one of these members, where `spec` is valid and has its `rotary_dim`
// filled in, and `seq_len` is 0 unless the caller of `make_plan` gave one:
//
//     Result<Frequencies> frequencies(const Spec& spec) const;
//     Result<Frequencies> frequencies(const Spec& spec, Index seq_len) const;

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

}  // namespace fastrope::detail
