#pragma once

// The arguments of ggml's RoPE operators, and the frequencies that they stand for.

#include <array>
#include <cmath>
#include <cstddef>
#include <vector>

#include "fastrope/plan/axes/on_axes.hpp"
#include "fastrope/plan/plan.hpp"
#include "fastrope/plan/scaling/explicit.hpp"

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
  bool truncate = true;           ///< Of `ggml_rope_set_truncate`.
};

}  // namespace fastrope::ggml

namespace fastrope::detail {

/// How `ggml_rope_multi` deals pairs out to its four axes, in a cycle that repeats.
struct GgmlSections {
  int sizes[4];

  FASTROPE_INLINE Index start(Index axis) const noexcept {
    Index sum = 0;
    for (Index i = 0; i < axis; ++i) sum += sizes[i];
    return sum;
  }
  FASTROPE_INLINE Index cycle() const noexcept { return start(4); }

  FASTROPE_INLINE Index axis_at(Index place, int mode) const noexcept {
    // Unlike in transformers, pairs that are left over go to the fourth axis.
    if (mode == ggml::imrope) return place / 3 < sizes[place % 3] ? place % 3 : 3;
    for (Index axis = 1; axis < 3; ++axis) {
      if (place >= start(axis) && place < start(axis + 1)) return axis;
    }
    return place >= start(3) ? 3 : 0;
  }

  /// In vision mode each section starts again at the highest frequency, unless an empty section
  /// starts at the same place: ggml then restarts that one instead.
  FASTROPE_INLINE bool restarts(Index axis) const noexcept {
    for (Index earlier = 0; earlier < axis; ++earlier) {
      if (start(earlier) == start(axis)) return false;
    }
    return start(axis) >= 0;
  }
};

struct GgmlPair {
  Index axis;
  double frequency;
};

/// What a set of arguments means.
struct GgmlScheme {
  ggml::RopeArgs args;
  Spec spec;  // Not yet checked.
  Index axes;
  double magnitude;
  GgmlSections sections;
  double ramp_first;
  double ramp_width;

  FASTROPE_INLINE GgmlPair pair_at(Index pair) const noexcept {
    const Index place = axes == 1 ? 0 : pair % sections.cycle();
    const Index axis = axes == 1 ? 0 : sections.axis_at(place, args.mode);
    const bool restarts = args.mode == ggml::vision && sections.restarts(axis);
    const auto step = static_cast<double>(restarts ? place - sections.start(axis) : pair);
    const double divisor =
        args.freq_factors != nullptr ? static_cast<double>(args.freq_factors[pair]) : 1;
    const double along = (static_cast<double>(pair) - ramp_first) / ramp_width;
    const double share = along < 0 ? 0 : along;
    const double kept = args.ext_factor * (share > 1 ? 0 : 1 - share);
    return {axis, std::pow(args.freq_base, -2 * step / args.n_dims) / divisor *
                      (args.freq_scale * (1 - kept) + kept)};
  }
};

/// YaRN's ramp. Unlike `Yarn`, ggml lets it run backwards or lie at infinity, as for an
/// `n_ctx_orig` of 0 or a base of 1. What is NaN there is NaN here, and is refused with the
/// frequencies.
static inline void lay_ggml_ramp(GgmlScheme& scheme) noexcept {
  const ggml::RopeArgs& args = scheme.args;
  const auto pair_that_makes = [&](double turns) FASTROPE_INLINE_LAMBDA {
    if (!args.truncate) {
      return args.n_dims * std::log(args.n_ctx_orig / (turns * two_pi)) /
             (2 * std::log(args.freq_base));
    }
    // In float, so that an end which is nearly a whole pair rounds as it does in ggml.
    const float wavelength = static_cast<float>(args.n_ctx_orig) /
                             (static_cast<float>(turns) * static_cast<float>(two_pi));
    return static_cast<double>(static_cast<float>(args.n_dims) * ::logf(wavelength) /
                               (2 * ::logf(static_cast<float>(args.freq_base))));
  };
  const double fast = pair_that_makes(args.beta_fast);
  const double slow = pair_that_makes(args.beta_slow);
  const double first = args.truncate ? std::floor(fast) : fast;
  const double last = args.truncate ? std::ceil(slow) : slow;
  const double cap = args.n_dims - 1.0;
  scheme.ramp_first = first < 0 ? 0 : first;
  const double width = (last > cap ? cap : last) - scheme.ramp_first;
  scheme.ramp_width = width < 0.001 ? 0.001 : width;
}

/// Fills in all that follows from `scheme.args`.
static inline Status translate(GgmlScheme& scheme, Index head_dim) noexcept {
  const ggml::RopeArgs& args = scheme.args;
  const int mode = args.mode;
  if (mode != ggml::normal && mode != ggml::neox && mode != ggml::mrope && mode != ggml::imrope &&
      mode != ggml::vision)
    return {Code::bad_scaling, "ggml: mode must be a GGML_ROPE_TYPE: 0, 2, 8, 24 or 40"};
  const bool is_vision = mode == ggml::vision;
  if (is_vision && (Index{args.n_dims} * 2 != head_dim || args.n_offs != 0))
    return {Code::bad_scaling, "ggml: in vision mode n_dims must be half the head, with no offset"};
  scheme.axes = (mode & ggml::mrope) != 0 ? 4 : 1;
  scheme.sections = detail::bit_cast<GgmlSections>(args.sections);
  const auto [t, h, w, extra] = scheme.sections.sizes;
  if (scheme.axes != 1 && ((t <= 0 && h <= 0 && w <= 0) || scheme.sections.cycle() == 0))
    return {Code::bad_scaling, "ggml: this mode needs sections"};

  // The base has had its effect by the time that a spec is read, and need not be above 1 here.
  scheme.spec = {head_dim, args.freq_base > 1 ? args.freq_base : 2,
                 mode == ggml::normal ? Pairing::interleaved : Pairing::half,
                 is_vision ? head_dim : args.n_dims, args.n_offs};
  scheme.magnitude = args.attn_factor;
  scheme.ramp_first = 0;
  scheme.ramp_width = 1;
  if (args.ext_factor != 0) {
    scheme.magnitude *= 1 - 0.1 * std::log(args.freq_scale);
    lay_ggml_ramp(scheme);
  }
  if (is_finite(scheme.magnitude)) return {};
  return {Code::bad_scaling, "ggml: attn_factor and freq_scale give no finite magnitude"};
}

static FASTROPE_INLINE Status check_frequency(const GgmlPair& pair) noexcept {
  if (is_within(pair.frequency, 1e15)) return {};
  return {Code::bad_scaling,
          "ggml: a frequency is NaN or huge; check freq_base, freq_factors, ext_factor, "
          "n_ctx_orig and the betas"};
}

}  // namespace fastrope::detail

namespace fastrope::ggml {

/// The plan that these arguments describe, with ggml's conventions. It has four axes in the modes
/// of `ggml_rope_multi`.
static inline Result<Plan> make_plan(Index head_dim, const RopeArgs& args) {
  if (auto error = detail::check_positive(
          "ggml", {{"freq_scale", args.freq_scale}, {"attn_factor", args.attn_factor}}))
    return *error;
  detail::GgmlScheme scheme;
  scheme.args = args;
  if (const Status status = detail::translate(scheme, head_dim); !status.ok()) {
    return Error(status.code(),
                 detail::printed("%s (mode %d, n_dims %d, head_dim %lld)", status.message(),
                                 args.mode, args.n_dims, static_cast<long long>(head_dim)));
  }
  const Result<Spec> spec = detail::resolve(scheme.spec);
  if (!spec) return spec.error();
  OnAxes<Explicit> policy{scheme.axes, {}, {{}, scheme.magnitude}};
  for (Index i = 0; i < detail::pairs_of(*spec); ++i) {
    const detail::GgmlPair pair = scheme.pair_at(i);
    if (const Status status = detail::check_frequency(pair); !status.ok())
      return Error(status.code(), status.message());
    policy.axis_of_pair.push_back(pair.axis);
    policy.policy.values.push_back(pair.frequency);
  }
  return fastrope::make_plan(*spec, policy);
}

}  // namespace fastrope::ggml
