#pragma once

#include <Eigen/Core>
#include <cmath>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "fastrope/testing/identify.hpp"
#include "fastrope/testing/reference.hpp"
#include "fastrope/testing/verify.hpp"
#include "fastrope/testing/words.hpp"

namespace fastrope {

namespace detail::checking {

/// Compares what a subject was found to do with what a plan says.
class MistakeFinder {
 public:
  MistakeFinder(const Subject& subject, const Plan& plan)
      : subject_(subject),
        plan_(plan),
        found_(identify(subject, plan.spec().head_dim)),
        resolution_(8 * subject.tolerance / static_cast<double>(subject.max_position)) {}

  std::vector<Mistake> find() && {
    if (check_form()) {
      const Index comparable_pairs = check_geometry();
      check_magnitude();
      if (comparable_pairs > 0) check_angles(comparable_pairs);
    }
    return std::move(mistakes_);
  }

 private:
  using Kind = MistakeKind;
  using Array = Eigen::ArrayXd;

  void add(Kind kind, std::string words) { mistakes_.push_back({kind, std::move(words)}); }
  void add(Mistake mistake) { mistakes_.push_back(std::move(mistake)); }

  bool check_form() {
    if (found_.form == Form::identity)
      add(Kind::not_a_rotation, "not a rotation: no channel is rotated at all");
    if (found_.form == Form::other) add(not_a_rotation());
    if (found_.form == Form::mixed_pairings) add(mixed_pairings(found_.spec.pairing));
    return found_.form == Form::rotation;
  }

  /// Returns how many leading pairs can be compared with the plan's.
  Index check_geometry() {
    const Spec& wanted = plan_.spec();
    const Spec& spec = found_.spec;
    const bool same_pairing =
        spec.pairing == wanted.pairing || (wanted.rotary_dim == 2 && spec.rotary_dim == 2);
    if (!same_pairing) add(wrong_pairing(spec.pairing, wanted.pairing));
    if (!found_.keeps_other_channels) add(other_channels_changed());
    if (spec.rotary_offset != wanted.rotary_offset || spec.rotary_dim > wanted.rotary_dim) {
      add(wrong_range(spec, wanted));
      return 0;
    }
    Index turning = spec.rotary_dim / 2;
    while (turning > 0 && found_.frequencies[static_cast<std::size_t>(turning - 1)] == 0) --turning;
    const bool other_partners =
        spec.pairing == Pairing::half && spec.rotary_dim < wanted.rotary_dim;
    if (other_partners ||
        (turning < plan_.pairs() && std::fabs(plan_.frequency(turning)) > resolution_)) {
      add(Kind::tail_unrotated, "a tail is left unrotated: " + text(turning) + " of the plan's " +
                                    text(plan_.pairs()) + " pairs turn");
    }
    return other_partners ? 0 : turning;
  }

  void check_magnitude() {
    const double wanted = plan_.magnitude();
    if (std::fabs(found_.magnitude / wanted - 1) > subject_.tolerance)
      add(wrong_magnitude(found_.magnitude, wanted, subject_.tolerance));
  }

  /// The largest relative difference that measuring does not explain. Whole turns cannot be seen.
  double distance(const Array& measured, const Array& wanted) const {
    return (((measured - wanted).unaryExpr(&wrap).abs() - resolution_).cwiseMax(0) /
            (wanted.abs() + resolution_))
        .maxCoeff();
  }

  void check_angles(Index pairs) {
    const Array wanted =
        Array::NullaryExpr(pairs, [&](Index pair) { return plan_.frequency(pair); });
    Array measured = as_vector(found_.frequencies).head(pairs);
    if ((measured * wanted < 0).count() > pairs / 2) {
      add(wrong_direction());
      measured = -measured;
    }
    if (found_.position_offset != 0) {
      add(Kind::positions_off, "positions are off by " + text(found_.position_offset) +
                                   ": position 0 is rotated as position " +
                                   text(found_.position_offset));
    }
    double noise = found_.angle_noise;
    const double difference = distance(measured, wanted);
    const bool is_explained = difference > float32_noise && check_scaling(measured, wanted);
    if (!is_explained && difference <= bf16_noise) {
      noise = std::fmax(noise, difference);
    } else if (!is_explained) {
      add(Kind::wrong_frequencies, "wrong frequencies: they differ from the plan's by up to " +
                                       roughly(100 * difference) + "%");
    }
    const std::string size = " are off by up to " + roughly(noise) + " of their size";
    if (noise > float32_noise)
      return add(Kind::bf16_angles,
                 "bf16 angles: positions, frequencies or angles pass through 16 bits, and" + size);
    if (noise > double_noise && subject_.strictness == Strictness::strict)
      add(Kind::float32_angles, "float32 angles: they" + size + ", which shows at long positions");
  }

  /// Whether a known mistake explains the frequencies.
  bool check_scaling(const Array& measured, const Array& wanted) {
    const Index pairs = measured.size();
    const Array unscaled = as_vector(base_frequencies(plan_.spec()).values).head(pairs);
    const auto agree = [&](const Array& a, const Array& b) {
      return distance(a, b) <= float32_noise;
    };
    const Array slowest = measured.tail(1);
    // A pair's frequency under another base is the plan's times a ratio to the power of its index.
    const Index fast = smaller(pairs, 4);
    const double ratio = pairs > 2 ? measured[1] / wanted[1] : 1;
    const Array rebased = wanted.head(fast) * Array::NullaryExpr(fast, [&](Index i) {
                            return std::pow(ratio, static_cast<double>(i));
                          });

    if (agree(measured, unscaled)) {
      add(scaling_missing());
    } else if (!agree(slowest, wanted.tail(1)) &&
               agree(slowest, unscaled.tail(1).square() / wanted.tail(1))) {
      add(scaling_inverted());
    } else if (std::fabs(ratio - 1) > float32_noise && agree(measured.head(fast), rebased)) {
      const double base = plan_.spec().base;
      add(wrong_base(to_digits(base / std::pow(ratio, static_cast<double>(plan_.pairs())), 4),
                     base));
    } else {
      return false;
    }
    return true;
  }

  // Relative errors of an angle. ggml's repeated float products reach 1e-5; bf16 rounds to 2^-8.
  static constexpr double double_noise = 1e-12;
  static constexpr double float32_noise = 3e-5;
  static constexpr double bf16_noise = 0x1p-6;

  const Subject& subject_;
  const Plan& plan_;
  Identity found_;
  double resolution_;  // The smallest frequency that can be measured.
  std::vector<Mistake> mistakes_;
};

}  // namespace detail::checking

/// Names the ways in which `subject` differs from `plan`. Empty exactly when `verify` passes.
inline std::vector<Mistake> find_mistakes(const Subject& subject, const Plan& plan) {
  const Verification verification = verify(subject, plan);
  if (verification.ok()) return {};
  // Probing names more mistakes at once, but takes what it sees to hold at every position. It
  // knows half pairing only in one run.
  std::vector<Mistake> mistakes;
  if (verification.share_wrong > 0.9 && !detail::has_runs(plan.spec()))
    mistakes = detail::checking::MistakeFinder(subject, plan).find();
  if (mistakes.empty()) mistakes = verification.channels.mistakes;
  if (!mistakes.empty()) return mistakes;
  return {
      {MistakeKind::unexplained, "no known mistake explains this:\n" + verification.describe()}};
}

}  // namespace fastrope
