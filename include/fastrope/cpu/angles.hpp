// A tile's cos and sin, from a plan.
#ifdef FASTROPE_TARGET

namespace fastrope::detail::FASTROPE_TARGET {

/// One token's angles for one head set. `phase_of(group, lane)` gives a register of phases.
template <class Real, class Register, class PhaseOf>
static FASTROPE_VECTOR void write_angles(const TurnGroup* group, Index groups, Real* cos, Real* sin,
                                         Register scale, std::uint32_t flip,
                                         const PhaseOf& phase_of) {
  for (const TurnGroup* const end = group + groups; group != end; ++group) {
    for (Index lane = 0; lane < pairs_per_group; lane += lanes<Real>) {
      const auto angle = cos_sin(phase_of(*group, lane), scale, flip);
      store_lanes<lanes<Real>>(cos, angle.low);
      store_lanes<lanes<Real>>(sin, angle.high);
      cos += lanes<Real>;
      sin += lanes<Real>;
    }
  }
}

template <class Real>
static void compute_angles(const Angles& angles, const Positions& positions, AngleTile& tile) {
  const PlanView& plan = angles.plan;
  const Index rows = tile.row_step == 0 ? 1 : tile.rows.size();
  Fixed coordinates[max_tile_rows * max_axes];
  read_coordinates(positions, angles.grid, {tile.rows.begin, tile.rows.begin + rows}, coordinates);

  const auto scale = splat(static_cast<Real>(scale_of(angles.action, plan.magnitude)));
  const std::uint32_t flip = turns_back(angles.action) ? 1U << 31 : 0;
  const Index groups = groups_for(tile.pairs.size());
  const Index groups_per_axis = groups_for(pairs_of(plan.spec));
  const Index axes = plan.axes;
  const Index axis_step = positions.axes == 1 ? 0 : 1;
  for (Index set = 0; set < tile.sets.size(); ++set) {
    const TurnGroup* const turns = plan.turns + (tile.sets.begin + set) * axes * groups_per_axis +
                                   groups_for(tile.pairs.begin);
    for (Index row = 0; row < rows; ++row) {
      const Index offset = row * tile.row_step + set * tile.set_step;
      auto* const cos = reinterpret_cast<Real*>(tile.cos + offset);
      auto* const sin = reinterpret_cast<Real*>(tile.sin + offset);
      const Fixed* const at = coordinates + row * positions.axes;
      // Nearly every call is of this kind, and takes a third fewer products.
      if (const std::uint32_t word = low_word(at->whole);
          axes == 1 && at->whole == word && at->fraction == 0) {
        write_angles(turns, groups, cos, sin, scale, flip,
                     [&](const TurnGroup& group, Index lane) FASTROPE_LAMBDA {
                       Phase<Real> phase{};
                       add_whole(phase, group, lane, word);
                       return phase;
                     });
        continue;
      }
      write_angles(turns, groups, cos, sin, scale, flip,
                   [&](const TurnGroup& group, Index lane) FASTROPE_LAMBDA {
                     Phase<Real> phase{};
                     for (Index axis = 0; axis < axes; ++axis)
                       add_coordinate(phase, (&group)[axis * groups_per_axis], lane,
                                      at[axis * axis_step]);
                     return phase;
                   });
    }
  }
}

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
