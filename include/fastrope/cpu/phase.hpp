// cos and sin of position x frequency. The product is taken in fixed-point turns, where wrapping
// is exact range reduction. Its top bits name a point of the circle, and polynomials do the rest.
#ifdef FASTROPE_TARGET

namespace fastrope::detail::FASTROPE_TARGET {

/// cos and sin start from the nearest of 2^bits points of the circle: the 8 or 32 that AVX2 and
/// AVX-512 can look up in registers, or else the quarter turns.
template <class Real>
constexpr int point_bits = sizeof(Real) > 4 || lanes<Real> < 8 ? 2 : 1 + lanes<Real> / 4;

/// An angle in units of 2^-32 turns, modulo a turn. That resolves 1.5e-9 radians.
template <class Real>
struct Phase {
  /// In `more`: whichever scale spares `cos_sin` a step.
  static constexpr float unit = point_bits<Real> == 5 ? 32 : point_bits<Real> == 3 ? 0x1p-29F : 1;

  U32 units;
  decltype(splat(Real{})) more;  // Up to 2^23 units, with a fraction.
};

/// Adds `word / 2^32` units, which only doubles can tell.
static FASTROPE_LANEWISE void add_below(Phase<float>& /*phase*/, U32 /*word*/) {}
static FASTROPE_LANEWISE void add_below(Phase<double>& phase, U32 word) {
  // Halved, because only signed integers convert on every instruction set.
  phase.more = mul_add(to_f64(shift_right<1>(word)), splat(0x1p-31), phase.more);
}

/// Adds the low 64 bits of `(high, low) * factor`, read as a fraction of a turn.
template <class Real>
static FASTROPE_LANEWISE void add_product(Phase<Real>& phase, U32 high, U32 low,
                                          std::uint64_t factor) {
  phase.units = phase.units + mul_high(low, low_word(factor)) + mul_low(high, low_word(factor));
  if (high_word(factor) != 0) phase.units = phase.units + mul_low(low, high_word(factor));
  add_below(phase, mul_low(low, low_word(factor)));
}

/// Adds `coordinate` times the frequencies of a register's pairs, from `lane` of the group on.
template <class Real>
static FASTROPE_LANEWISE void add_coordinate(Phase<Real>& phase, const TurnGroup& group, Index lane,
                                             Fixed coordinate) {
  constexpr int n = lanes<Real>;
  const U32 high = load_lanes<n>(group.fraction_high + lane);
  const U32 low = load_lanes<n>(group.fraction_low + lane);
  add_product(phase, high, low, coordinate.whole);
  const std::uint64_t fraction = coordinate.fraction;
  if (fraction == 0) return;
  // A frequency's whole turns now count too, and so do the high 64 bits of fraction times fraction.
  add_product(phase, load_lanes<n>(group.whole_high + lane), load_lanes<n>(group.whole_low + lane),
              fraction);
  phase.units = phase.units + mul_high(high, high_word(fraction));
  add_below(phase, mul_low(high, high_word(fraction)));
  add_below(phase, mul_high(high, low_word(fraction)));
  add_below(phase, mul_high(low, high_word(fraction)));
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

/// cos and sin, in that order, times `scale`. To turn back, sines are negated.
template <class Real>
static FASTROPE_LANEWISE auto cos_sin(Phase<Real> phase, Real scale, bool turns_back) {
  using Register = decltype(splat(scale));
  constexpr int bits = point_bits<Real>;
  if constexpr (bits > 2) {
    // cos x is 1 - sin x tan(x / 2). The fits are within 1e-8.
    const Register sign = splat(turns_back ? -1.0F : 1.0F);
    const U32 nearest = shift_right<32 - bits>(phase.units + splat(1U << (31 - bits)));
    const Register c = look_up(sines_of_32nds + 8, splat(scale), nearest);
    const Register s = look_up(sines_of_32nds, splat(scale) * sign, nearest);
    const Register fine = to_f32(shift_left<bits>(phase.units));
    const Register x = bits == 5 ? fine + phase.more : mul_add(fine, splat(0x1p-32F), phase.more);
    const Register sin =
        x * (bits == 5 ? polynomial(x * x, sign, -1.59124393e-32F, 4.57161739e-11F)
                       : polynomial(x * x, sign, 0.00247188611F, -0.0807428285F, 0.785398066F));
    const Register tan =
        x * (bits == 5 ? polynomial(x * x, sign, 3.9876912e-33F, 2.28580835e-11F)
                       : polynomial(x * x, sign, 0.00128592539F, 0.0201800391F, 0.392699361F));
    return Twin<Register>{subtract_product(c, sin, mul_add(tan, c, s)),
                          mul_add(sin, subtract_product(c, tan, s), s)};
  } else {
    Register x;  // From the nearest quarter turn, in eighths of a turn.
    if constexpr (std::is_same_v<Real, float>) {
      phase.units = phase.units + to_integer(phase.more);
      x = to_f32(shift_left<2>(phase.units)) * splat(0x1p-31F);
    } else {
      x = mul_add(to_f64(shift_left<2>(phase.units)), splat(0x1p-31), phase.more * splat(0x1p-29));
    }
    constexpr std::uint32_t eighth_turn = 1U << 29;
    const auto [cos, sin] = cos_sin_of_eighths(x, splat(scale));
    // The quadrant is in the top two bits, and half a turn on it negates the sines.
    const U32 quadrant = phase.units + splat(turns_back ? 5 * eighth_turn : eighth_turn);
    const U32 is_odd = shift_left<1>(quadrant);
    return Twin<Register>{negate_if(phase.units + splat(3 * eighth_turn), select(is_odd, sin, cos)),
                          negate_if(quadrant, select(is_odd, cos, sin))};
  }
}

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
