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

/// Coefficients run from the highest power down.
template <class Register, class Real, class... Rest>
static FASTROPE_LANEWISE Register polynomial(Register x, Real highest, Rest... rest) {
  Register sum = splat(highest);
  ((sum = mul_add(sum, x, splat(rest))), ...);
  return sum;
}

/// cos and sin of x pi / 4 for |x| <= 1. Chebyshev fits in x^2, within 3e-9 and 3e-18.
static FASTROPE_LANEWISE Twin<F32> cos_sin_of_eighths(F32 x) {
  return {polynomial(x * x, 3.54195276e-06F, -0.000325961388F, 0.0158543382F, -0.308425128F, 1.0F),
          polynomial(x * x, -3.59542901e-05F, 0.00249000685F, -0.0807454363F, 0.785398185F) * x};
}
static FASTROPE_LANEWISE Twin<F64> cos_sin_of_eighths(F64 x) {
  return {polynomial(x * x, -3.863156948832656e-13, 1.1500679700940496e-10, -2.4611366238309744e-08,
                     3.590860447448612e-06, -0.0003259918869271996, 0.015854344243815488,
                     -0.30842513753404244, 1.0),
          polynomial(x * x, 6.877360573166326e-12, -1.7571500746983935e-09, 3.133616225433416e-07,
                     -3.657620415891387e-05, 0.002490394570188844, -0.08074551218828054,
                     0.7853981633974483) *
              x};
}

/// cos and sin, in that order, times `scale`. `flip` is half a turn to negate the sine, or else 0.
template <class Real, class Register>
static FASTROPE_LANEWISE Twin<Register> cos_sin(Phase<Real> phase, Register scale,
                                                std::uint32_t flip) {
  constexpr std::uint32_t eighth_turn = 1U << 29;
  const Twin<Register> reduced = cos_sin_of_eighths(remainder(phase));
  const U32 quadrant = phase.units + splat(eighth_turn + flip);  // In the top two bits.
  const U32 is_odd = shift_left<1>(quadrant);
  return {
      negate_if(phase.units + splat(3 * eighth_turn), select(is_odd, reduced.high, reduced.low)) *
          scale,
      negate_if(quadrant, select(is_odd, reduced.low, reduced.high)) * scale};
}

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
