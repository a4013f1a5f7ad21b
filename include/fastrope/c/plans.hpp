#pragma once

// The C functions that make plans from parameters, and read them.

#include <cstddef>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "fastrope/c/arguments.hpp"
#include "fastrope/model/layer_rope.hpp"
#include "fastrope/plan/axes/mrope.hpp"

namespace fastrope::detail::c {

static_assert(agree<Sections>({{FASTROPE_SECTIONS_CONTIGUOUS, Sections::contiguous},
                               {FASTROPE_SECTIONS_INTERLEAVED, Sections::interleaved}}));

/// Clears each field that it reads, so that one which was set in vain is left over.
class ScalingReader {
 public:
  explicit ScalingReader(const fastrope_scaling& given) : left_(given) {}

  Result<Plan> plan(Spec spec, Index seq_len) {
    if (left_.policy == FASTROPE_EXPLICIT) spec.base = zero_means(Spec{}.base, spec.base);
    const Result<Spec> resolved = resolve(spec);
    if (!resolved) return resolved.error();

    LayerRope rope;
    rope.spec = spec;
    rope.axis_of_pair = take_list<Index>(left_.axis_of_pair);
    if (!rope.axis_of_pair.empty()) rope.axes = take(left_.axes);
    const std::vector<Index> sections = take_list<Index>(left_.sections);
    const auto order = static_cast<Sections>(sections.empty() ? 0 : take(left_.section_order));
    rope.scaling = take_policy();
    if (!rope.axis_of_pair.empty() && rope.axes < 2) fault_ = "axis_of_pair needs 2 or more axes";
    if (!sections.empty() && !rope.axis_of_pair.empty())
      fault_ = "give sections or axis_of_pair, not both";
    if (fault_ == nullptr && !is_all_taken())
      fault_ = "the scaling has a field set that its policy does not read";
    if (fault_ != nullptr) return Error(Code::bad_scaling, fault_);

    if (!sections.empty()) {
      const auto dealt = deal_sections(sections, order, pairs_of(*resolved));
      if (!dealt) return dealt.error();
      rope.axes = static_cast<Index>(sections.size());
      rope.axis_of_pair = *dealt;
    }
    return rope.plan(seq_len);
  }

 private:
  template <class T>
  static T take(T& field) {
    return std::exchange(field, T{});
  }

  /// Leaves a policy's default in `value` if the field is 0.
  template <class Value>
  static void take(double& field, Value& value) {
    if (!is_zero(field)) value = take(field);
  }

  template <class T>
  FASTROPE_NOINLINE std::vector<T> take_list(fastrope_list& field) {
    const fastrope_list list = take(field);
    NumberList numbers{};
    if (is_absent(list)) return {};
    if (list.data == nullptr || list.count == 0 || !read_numbers(numbers, list) ||
        (std::is_integral_v<T> && numbers.is_fractional())) {
      fault_ =
          "a scaling's list needs data, a count and a type: integers where it counts or names axes";
      return {};
    }
    std::vector<T> values(static_cast<std::size_t>(list.count));
    for (Index i = 0; i < list.count; ++i) {
      values[static_cast<std::size_t>(i)] = numbers.is_fractional()
                                                ? static_cast<T>(numbers.real(i))
                                                : static_cast<T>(numbers.integer(i));
    }
    return values;
  }

  Scaling take_policy() {
    switch (left_.policy) {
      case FASTROPE_UNSCALED:
        return Unscaled{};
      case FASTROPE_LINEAR:
        return Linear{take(left_.factor)};
      case FASTROPE_NTK_AWARE:
        return NtkAware{take(left_.factor)};
      case FASTROPE_DYNAMIC_NTK:
        return DynamicNtk{take(left_.factor), take(left_.trained_length)};
      case FASTROPE_ABF:
        return Abf{take(left_.base)};
      case FASTROPE_YARN: {
        Yarn yarn{take(left_.factor), take(left_.trained_length)};
        take(left_.beta_fast, yarn.beta_fast);
        take(left_.beta_slow, yarn.beta_slow);
        take(left_.magnitude, yarn.attention_factor);
        take(left_.mscale, yarn.mscale);
        take(left_.mscale_all_dim, yarn.mscale_all_dim);
        yarn.truncate = !take(left_.untruncated);
        return yarn;
      }
      case FASTROPE_LONG_ROPE: {
        LongRope long_rope{take(left_.factor), take(left_.trained_length),
                           take_list<double>(left_.short_factors),
                           take_list<double>(left_.long_factors)};
        take(left_.magnitude, long_rope.attention_factor);
        take(left_.long_magnitude, long_rope.long_attention_factor);
        return long_rope;
      }
      case FASTROPE_LLAMA3: {
        Llama3 llama3{take(left_.factor), take(left_.trained_length)};
        take(left_.low_freq_factor, llama3.low_freq_factor);
        take(left_.high_freq_factor, llama3.high_freq_factor);
        return llama3;
      }
      case FASTROPE_PROPORTIONAL:
        return Proportional{take(left_.fraction), zero_means(1, take(left_.factor))};
      case FASTROPE_AXIAL:
        return Axial{take(left_.axes), take_list<Index>(left_.channels),
                     take_list<double>(left_.bases)};
      case FASTROPE_EXPLICIT:
        return Mixed{zero_means(1, take(left_.axes)), take_list<double>(left_.frequencies),
                     zero_means(1, take(left_.head_sets)), zero_means(1, take(left_.magnitude))};
      default:
        fault_ = "the scaling's policy is not set, or unknown";
        return {};
    }
  }

  bool is_all_taken() const {
    bool all = (left_.trained_length | left_.head_sets | left_.axes | left_.section_order) == 0 &&
               !left_.untruncated && is_absent(left_.short_factors) &&
               is_absent(left_.long_factors) && is_absent(left_.frequencies) &&
               is_absent(left_.channels) && is_absent(left_.bases);
    for (const double value :
         {left_.factor, left_.base, left_.beta_fast, left_.beta_slow, left_.mscale,
          left_.mscale_all_dim, left_.low_freq_factor, left_.high_freq_factor, left_.fraction,
          left_.magnitude, left_.long_magnitude})
      all = all && is_zero(value);
    return all;
  }

  fastrope_scaling left_;
  const char* fault_ = nullptr;
};

// NOLINTBEGIN(misc-definitions-in-headers)
extern "C" {

fastrope_plan* fastrope_make_plan(const fastrope_spec* spec, const fastrope_scaling* scaling,
                                  int64_t seq_len, fastrope_error* error) {
  if (spec == nullptr) return report(error, {null_argument, "the spec is null"});
  fastrope_scaling unscaled{};
  unscaled.policy = FASTROPE_UNSCALED;
  return make_handle<fastrope_plan>(error, [&] {
    return ScalingReader(scaling == nullptr ? unscaled : *scaling).plan(spec_of(*spec), seq_len);
  });
}

fastrope_plan* fastrope_plan_between(const fastrope_plan* from, const fastrope_plan* to,
                                     fastrope_error* error) {
  if (from == nullptr || to == nullptr) return report(error, null_plan);
  return make_handle<fastrope_plan>(error, [&] { return plan_between(from->plan, to->plan); });
}

fastrope_plan* fastrope_plan_with_isa(const fastrope_plan* plan, fastrope_isa isa,
                                      fastrope_error* error) {
  if (plan == nullptr) return report(error, null_plan);
  return make_handle<fastrope_plan>(error, [&] { return plan->plan.with_isa(isa_of(isa)); });
}

void fastrope_free_plan(fastrope_plan* plan) { delete plan; }

bool fastrope_plans_equal(const fastrope_plan* a, const fastrope_plan* b) {
  return a != nullptr && b != nullptr && a->plan == b->plan;
}

fastrope_status fastrope_get_plan_info(const fastrope_plan* plan, fastrope_plan_info* info) {
  if (plan == nullptr || info == nullptr) return to_c(plan == nullptr ? null_plan : null_result);
  const Plan& its = plan->plan;
  *info = {to_c(its.spec()), its.head_sets(), its.axes(), its.magnitude(),
           static_cast<fastrope_isa>(its.isa())};
  return to_c(Status{});
}

fastrope_status fastrope_get_frequencies(const fastrope_plan* plan, double* frequencies,
                                         int64_t count) {
  if (plan == nullptr) return to_c(null_plan);
  if (frequencies == nullptr) return to_c(null_result);
  const Plan& its = plan->plan;
  if (count != its.head_sets() * its.axes() * its.pairs())
    return {FASTROPE_BAD_SCALING, "the count of frequencies must be head_sets * axes * pairs"};
  for (Index i = 0; i < count; ++i) {
    const Index row = i / its.pairs();
    frequencies[i] = its.axis_frequency(row % its.axes(), i % its.pairs(), row / its.axes());
  }
  return to_c(Status{});
}

}  // extern "C"
// NOLINTEND(misc-definitions-in-headers)

}  // namespace fastrope::detail::c
