// A tile's cos and sin.
#ifdef FASTROPE_TARGET

namespace fastrope::detail::FASTROPE_TARGET {

/// Calls `visit(phase, group, lane)` for each register of `groups` groups, and returns the end.
template <class Real, class Visit>
static FASTROPE_INLINE Phase<Real>* for_each_phase(Phase<Real>* phases, const TurnGroup* turns,
                                                   Index groups, const Visit& visit) {
  for (const TurnGroup* group = turns; group != turns + groups; ++group) {
    for (Index lane = 0; lane < pairs_per_group; lane += lanes<Real>)
      visit(*phases++, *group, lane);
  }
  return phases;
}

/// Adds one coordinate's share to a token's phases, or starts them with it.
template <bool Starts, class Real>
static FASTROPE_INLINE Phase<Real>* add_coordinate(Phase<Real>* phases, const TurnGroup* turns,
                                                   Index groups, Fixed coordinate) {
  Phase<Real>* const end = for_each_phase(
      phases, turns, groups,
      [&](Phase<Real>& phase, const TurnGroup& group, Index lane) FASTROPE_INLINE_LAMBDA {
        Phase<Real> sum = Starts ? Phase<Real>{} : phase;
        add_whole(sum, group, lane, coordinate.whole);
        phase = sum;
      });
  if (coordinate.fraction == 0) return end;
  return for_each_phase(
      phases, turns, groups,
      [&](Phase<Real>& phase, const TurnGroup& group, Index lane)
          FASTROPE_INLINE_LAMBDA { add_fraction(phase, group, lane, coordinate.fraction); });
}

/// Phases first and then polynomials: two short chains of latency overlap better than a long one.
template <class Real>
static void compute_angles(const AngleJob& job) {
  Phase<Real> phases[tile_angle_bytes / sizeof(Real) / lanes<Real>];
  Phase<Real>* end = phases;
  const Index groups = job.groups;
  const Index axis_step = job.coordinates_per_token == 1 ? 0 : 1;
  for (Index token = 0; token < job.tokens; ++token) {
    const Fixed* coordinates = job.coordinates + token * job.coordinates_per_token;
    Phase<Real>* const own = end;
    end = add_coordinate<true>(own, job.turns, groups, coordinates[0]);
    for (Index axis = 1; axis < job.axes; ++axis) {
      add_coordinate<false>(own, job.turns + axis * job.groups_per_axis, groups,
                            coordinates[axis * axis_step]);
    }
  }

  const auto cos_scale = splat(static_cast<Real>(job.cos_scale));
  const auto sin_scale = splat(static_cast<Real>(job.sin_scale));
  auto* const cos = static_cast<Real*>(job.cos);
  auto* const sin = static_cast<Real*>(job.sin);
  const Index width = groups * pairs_per_group;
  const Index row_stride = job.row_stride;
  Index row = 0;
  for (const Phase<Real>* phase = phases; phase != end; row += row_stride) {
    for (Index i = row; i < row + width; i += lanes<Real>) {
      const auto angle = cos_sin(*phase++);
      store_lanes<lanes<Real>>(cos + i, angle.cos * cos_scale);
      store_lanes<lanes<Real>>(sin + i, angle.sin * sin_scale);
    }
  }
}

template <class Real>
static constexpr AngleKernel angle_kernel{compute_angles<Real>, size_of<Real>};

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
