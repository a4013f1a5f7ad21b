#pragma once

// The arguments of ggml's RoPE operators, as a policy.

#include <array>
#include <cmath>
#include <cstddef>
#include <optional>
#include <vector>

#include "fastrope/plan/axes/on_axes.hpp"
#include "fastrope/plan/plan.hpp"
#include "fastrope/plan/scaling/explicit.hpp"
#include "fastrope/plan/scaling/yarn.hpp"

namespace fastrope::ggml {

/// The values of `GGML_ROPE_TYPE_*`.
enum Mode : int { normal = 0, neox = 2, mrope = 8, vision = 24, imrope = 40 };

/// Named and ordered as for `ggml_rope_ext`, with the arguments of its variants at the end.
struct RopeArgs {
  const float* freq_factors = nullptr;  ///< Divisors, one per pair, read when the plan is made.
  int n_dims = 0;
  int mode = -1;
  int n_ctx_orig = 0;
  double freq_base = 10000;
  double freq_scale = 1;
  double ext_factor = 0;
  double attn_factor = 1;
  double beta_fast = 32;
  double beta_slow = 1;
  std::array<int, 4> sections{};  ///< Of `ggml_rope_multi`.
  int n_offs = 0;                 ///< Of `ggml_rope_set_offset`.
};

}  // namespace fastrope::ggml

namespace fastrope::detail {

struct Section {
  Index axis;
  Index start;
};

/// The section of a pair's place in the cycle of sections.
inline Section ggml_section(const ggml::RopeArgs& args, Index place) {
  if (args.mode == ggml::imrope) {
    // Unlike in transformers, pairs that are left over go to the fourth axis.
    return {place / 3 < args.sections[static_cast<std::size_t>(place % 3)] ? place % 3 : 3, 0};
  }
  Section section{0, 0};
  for (const int size : args.sections) {
    if (place < section.start + size) break;
    section = {section.axis + 1, section.start + size};
  }
  return section;
}

inline std::optional<Error> check_ggml_args(const ggml::RopeArgs& args, Index head_dim) {
  const int mode = args.mode;
  if (mode != ggml::normal && mode != ggml::neox && mode != ggml::mrope && mode != ggml::imrope &&
      mode != ggml::vision) {
    return bad_parameter("ggml", {"mode", Index{mode}}, "a GGML_ROPE_TYPE: 0, 2, 8, 24 or 40");
  }
  if (mode == ggml::vision && (Index{args.n_dims} * 2 != head_dim || args.n_offs != 0)) {
    return bad_parameter("ggml", {"n_dims", Index{args.n_dims}},
                         "half the head, with no offset, in vision mode");
  }
  const auto [t, h, w, extra] = args.sections;
  if ((mode & ggml::mrope) != 0 && ((t | h | w | extra) < 0 || (t | h | w) == 0)) {
    return Error(Code::bad_scaling, "ggml: this mode needs sections, none of them negative");
  }
  if (!is_finite(args.ext_factor))
    return bad_parameter("ggml", {"ext_factor", args.ext_factor}, "finite");
  if (auto error = check_positive(
          "ggml", {{"freq_scale", args.freq_scale}, {"attn_factor", args.attn_factor}}))
    return error;
  if (args.ext_factor == 0) return std::nullopt;
  return check_positive("ggml", {{"n_ctx_orig", Index{args.n_ctx_orig}},
                                 {"beta_fast", args.beta_fast},
                                 {"beta_slow", args.beta_slow}});
}

struct GgmlScheme {
  Spec spec;
  OnAxes<Explicit> policy;
};

inline Result<GgmlScheme> translate(const ggml::RopeArgs& args, Index head_dim) {
  if (auto error = check_ggml_args(args, head_dim)) return *error;
  const bool is_vision = args.mode == ggml::vision;
  const Result<Spec> spec = resolve(
      {head_dim, args.freq_base, args.mode == ggml::normal ? Pairing::interleaved : Pairing::half,
       is_vision ? head_dim : args.n_dims, args.n_offs});
  if (!spec) return spec.error();

  const bool has_axes = (args.mode & ggml::mrope) != 0;
  const Index cycle =
      Index{args.sections[0]} + args.sections[1] + args.sections[2] + args.sections[3];
  const bool has_ramp = args.ext_factor != 0;
  const Ramp ramp = has_ramp ? yarn_ramp({head_dim, args.freq_base, {}, args.n_dims},
                                         args.n_ctx_orig, args.beta_fast, args.beta_slow, true)
                             : Ramp{0, 1};
  OnAxes<Explicit> policy{has_axes ? 4 : 1};
  policy.policy.magnitude = args.attn_factor * (has_ramp ? 1 - 0.1 * std::log(args.freq_scale) : 1);
  for (Index pair = 0; pair < spec->rotary_dim / 2; ++pair) {
    const Section section = has_axes ? ggml_section(args, pair % cycle) : Section{0, 0};
    const Index step = is_vision ? pair % cycle - section.start : pair;
    const double divisor =
        args.freq_factors != nullptr ? static_cast<double>(args.freq_factors[pair]) : 1;
    if (auto error = check_positive("ggml", {{"each of freq_factors", divisor}})) return *error;
    const double kept = args.ext_factor * (1 - ramp.share(pair));
    policy.axis_of_pair.push_back(section.axis);
    policy.policy.values.push_back(
        std::pow(args.freq_base, -2 * static_cast<double>(step) / args.n_dims) / divisor *
        (args.freq_scale * (1 - kept) + kept));
  }
  return GgmlScheme{*spec, policy};
}

}  // namespace fastrope::detail

namespace fastrope::ggml {

/// The plan that these arguments describe, with ggml's conventions and exact angles. It has four
/// axes in the modes of `ggml_rope_multi`.
inline Result<Plan> make_plan(Index head_dim, const RopeArgs& args) {
  const Result<detail::GgmlScheme> scheme = detail::translate(args, head_dim);
  return scheme ? fastrope::make_plan(scheme->spec, scheme->policy) : scheme.error();
}

}  // namespace fastrope::ggml
