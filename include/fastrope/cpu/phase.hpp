// cos and sin of position x frequency. The product is taken in fixed-point turns, where wrapping
// is exact range reduction; its top two bits are the quadrant, and polynomials cover the rest.
#ifdef FASTROPE_TARGET

namespace fastrope::detail::FASTROPE_TARGET {

/// An angle in units of 2^-32 turns, modulo a turn. That resolves 1.5e-9 radians.
template <class Real>
struct Phase {
  U32 units;
};

/// Doubles also need what lies below one unit.
template <>
struct Phase<double> {
  U32 units;
  F64 below;
};

/// Adds `word / 2^32` units.
static FASTROPE_LANEWISE void add_below(Phase<float>& /*phase*/, U32 /*word*/) {}
static FASTROPE_LANEWISE void add_below(Phase<double>& phase, U32 word) {
  // Halved, because only signed integers convert on every instruction set.
  phase.below = mul_add(to_f64(shift_right<1>(word)), splat(0x1p-31), phase.below);
}

/// Adds the low 64 bits of `(high, low) * factor`, read as a fraction of a turn.
template <class Real>
static FASTROPE_LANEWISE void add_product(Phase<Real>& phase, U32 high, U32 low,
                                          std::uint64_t factor) {
  phase.units = phase.units + mul_high(low, low_word(factor)) + mul_low(high, low_word(factor));
  if (high_word(factor) != 0) phase.units = phase.units + mul_low(low, high_word(factor));
  add_below(phase, mul_low(low, low_word(factor)));
}

/// Adds `whole` times the frequencies of a register's pairs, from `lane` of the group on.
template <class Real>
static FASTROPE_LANEWISE void add_whole(Phase<Real>& phase, const TurnGroup& group, Index lane,
                                        std::uint64_t whole) {
  add_product(phase, load_lanes<lanes<Real>>(group.fraction_high + lane),
              load_lanes<lanes<Real>>(group.fraction_low + lane), whole);
}

/// Adds `position.fraction` times the frequencies, whose whole turns now count too.
template <class Real>
static FASTROPE_LANEWISE void add_fraction(Phase<Real>& phase, const TurnGroup& group, Index lane,
                                           std::uint64_t fraction) {
  constexpr int n = lanes<Real>;
  add_product(phase, load_lanes<n>(group.whole_high + lane), load_lanes<n>(group.whole_low + lane),
              fraction);
  // Fraction times fraction: the high 64 bits of that product.
  const U32 high = load_lanes<n>(group.fraction_high + lane);
  phase.units = phase.units + mul_high(high, high_word(fraction));
  add_below(phase, mul_low(high, high_word(fraction)));
  add_below(phase, mul_high(high, low_word(fraction)));
  add_below(phase, mul_high(load_lanes<n>(group.fraction_low + lane), high_word(fraction)));
}

template <class Real>
static FASTROPE_LANEWISE void add_coordinate(Phase<Real>& phase, const TurnGroup& group, Index lane,
                                             Fixed coordinate) {
  add_whole(phase, group, lane, coordinate.whole);
  if (coordinate.fraction != 0) add_fraction(phase, group, lane, coordinate.fraction);
}

/// The distance from the nearest quarter turn, in eighths of a turn: from -1 to 1.
static FASTROPE_LANEWISE F32 remainder(Phase<float> phase) {
  return to_f32(shift_left<2>(phase.units)) * splat(0x1p-31F);
}
static FASTROPE_LANEWISE F64 remainder(Phase<double> phase) {
  return mul_add(to_f64(shift_left<2>(phase.units)), splat(0x1p-31), phase.below * splat(0x1p-29));
}

/// `scale` times a polynomial whose coefficients run from the highest power down. A loop around
/// this scales only those, once.
template <class Register, class Real, class... Rest>
static FASTROPE_LANEWISE Register polynomial(Register x, Register scale, Real highest,
                                             Rest... rest) {
  Register sum = splat(highest) * scale;
  ((sum = mul_add(sum, x, splat(rest) * scale)), ...);
  return sum;
}

/// cos and sin of x pi / 4 for |x| <= 1. Chebyshev fits in x^2, within 3e-9 and 3e-18.
static FASTROPE_LANEWISE Twin<F32> cos_sin_of_eighths(F32 x, F32 scale) {
  return {
      polynomial(x * x, scale, 3.54195276e-06F, -0.000325961388F, 0.0158543382F, -0.308425128F,
                 1.0F),
      polynomial(x * x, scale, -3.59542901e-05F, 0.00249000685F, -0.0807454363F, 0.785398185F) * x};
}
static FASTROPE_LANEWISE Twin<F64> cos_sin_of_eighths(F64 x, F64 scale) {
  return {polynomial(x * x, scale, -3.863156948832656e-13, 1.1500679700940496e-10,
                     -2.4611366238309744e-08, 3.590860447448612e-06, -0.0003259918869271996,
                     0.015854344243815488, -0.30842513753404244, 1.0),
          polynomial(x * x, scale, 6.877360573166326e-12, -1.7571500746983935e-09,
                     3.133616225433416e-07, -3.657620415891387e-05, 0.002490394570188844,
                     -0.08074551218828054, 0.7853981633974483) *
              x};
}

/// The circle that angles are placed on. To turn back, `flip` is half a turn, and sines are
/// negated.
template <class Register>
struct Circle {
  Register scale;
  Register sign;
  U32 flip;
};

template <class Real>
static FASTROPE_LANEWISE auto circle_of(Real scale, bool turns_back) {
  return Circle<decltype(splat(scale))>{splat(scale), splat(turns_back ? Real{-1} : Real{1}),
                                        splat(turns_back ? 1U << 31 : 0U)};
}

/// cos and sin, in that order.
template <class Real, class Register>
static FASTROPE_LANEWISE Twin<Register> cos_sin(Phase<Real> phase, const Circle<Register>& circle) {
  if constexpr (lanes<Real> == 16) {
    // Two registers hold 32 points of the circle, and turning on from the nearest takes fewer
    // steps. cos x is 1 - sin x tan(x / 2). Both fits are within 1e-8.
    const U32 nearest = shift_right<27>(phase.units + splat(1U << 26));
    const Register c = look_up(sines_of_32nds + 8, circle.scale, nearest);
    const Register s = look_up(sines_of_32nds, circle.scale * circle.sign, nearest);
    const Register x = to_f32(shift_left<5>(phase.units));
    const Register sin = polynomial(x * x, circle.sign, -1.59175754e-32F, 4.571619e-11F) * x;
    const Register tan = polynomial(x * x, circle.sign, 3.98450075e-33F, 2.2858095e-11F) * x;
    return {subtract_product(c, sin, mul_add(tan, c, s)),
            mul_add(sin, subtract_product(c, tan, s), s)};
  } else {
    constexpr std::uint32_t eighth_turn = 1U << 29;
    const Twin<Register> reduced = cos_sin_of_eighths(remainder(phase), circle.scale);
    const U32 quadrant = phase.units + (splat(eighth_turn) + circle.flip);  // In the top two bits.
    const U32 is_odd = shift_left<1>(quadrant);
    return {
        negate_if(phase.units + splat(3 * eighth_turn), select(is_odd, reduced.high, reduced.low)),
        negate_if(quadrant, select(is_odd, reduced.low, reduced.high))};
  }
}

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
