// A tile's cos and sin, from a plan.
#ifdef FASTROPE_TARGET

namespace fastrope::detail::FASTROPE_TARGET {

template <class Real>
static FASTROPE_VECTOR auto circle_of(const Angles& angles) {
  return circle_of(static_cast<Real>(angles.scale), turns_back(angles.action));
}

template <class Real, class Register>
static FASTROPE_VECTOR void write_angles(Phase<Real> phase, const Circle<Register>& circle,
                                         Real* cos, Real* sin) {
  const Twin<Register> angle = cos_sin(phase, circle);
  store_lanes<lanes<Real>>(cos, angle.low);
  store_lanes<lanes<Real>>(sin, angle.high);
}

/// Of a group's pairs from `Lane` on, at a position that takes a third fewer products than others.
template <int Lane = 0, class Real, class Register>
static FASTROPE_VECTOR void write_angles(const TurnGroup& group, std::uint32_t position,
                                         const Circle<Register>& circle, Real* cos, Real* sin) {
  Phase<Real> phase{};
  add_whole(phase, group, Lane, position);
  write_angles(phase, circle, cos + Lane, sin + Lane);
  if constexpr (Lane + lanes<Real> < pairs_per_group)
    write_angles<Lane + lanes<Real>>(group, position, circle, cos, sin);
}

template <class Real>
static FASTROPE_KERNEL FASTROPE_NOINLINE void compute_any_angles(const Angles& angles,
                                                                 const Positions& positions,
                                                                 AngleTile& tile) {
  const PlanView& plan = angles.plan;
  const Index rows = tile.row_step == 0 ? 1 : tile.rows.size();
  constexpr Index rows_at_once = 8;  // All of a tile's would take 4 KiB of stack.
  Fixed coordinates[rows_at_once * max_axes];

  const auto circle = circle_of<Real>(angles);
  const Index groups = groups_for(pairs_of(plan.spec));
  const Index axes = plan.axes;
  const Index axis_step = positions.axes == 1 ? 0 : 1;
  for (Index row = 0, set = 0;;) {
    if (row % rows_at_once == 0 && set == 0)
      read_coordinates(positions, angles.grid, tile.rows.begin + row,
                       smaller(rows_at_once, rows - row), coordinates);
    auto* cos = reinterpret_cast<Real*>(tile.cos + row * tile.row_step + set * tile.set_step);
    auto* sin = reinterpret_cast<Real*>(tile.sin + row * tile.row_step + set * tile.set_step);
    const TurnGroup* const turns = plan.turns + (tile.sets.begin + set) * axes * groups;
    const Fixed* const at = coordinates + row % rows_at_once * positions.axes;
    for (Index pair = tile.pairs.begin, end = tile.pairs.end;;) {
      Phase<Real> phase{};
      for (Index axis = 0; axis < axes; ++axis)
        add_coordinate(phase, turns[axis * groups + (pair >> 4)], pair & 15, at[axis * axis_step]);
      write_angles(phase, circle, cos, sin);
      cos += lanes<Real>;
      sin += lanes<Real>;
      if ((pair += lanes<Real>) >= end) break;
    }
    if (++set < tile.sets.size()) continue;
    if (++row == rows) return;
    set = 0;
  }
}

template <class Real>
static FASTROPE_KERNEL void compute_angles(const Angles& angles, const Positions& positions,
                                           AngleTile& tile) {
  const PlanView& plan = angles.plan;
  std::uint32_t small_positions[max_tile_rows];
  if (plan.axes != 1 || !read_small_positions(positions, angles.grid, tile.rows, small_positions))
    return compute_any_angles<Real>(angles, positions, tile);

  const auto circle = circle_of<Real>(angles);
  // A tile with several sets has all their pairs, so its groups follow one another in the plan.
  const TurnGroup* const turns =
      plan.turns + tile.sets.begin * groups_for(pairs_of(plan.spec)) + groups_for(tile.pairs.begin);
  const TurnGroup* const end = turns + tile.sets.size() * groups_for(tile.pairs.size());
  const Index rows = tile.rows.size();
  Index row = 0;
  do {
    auto* cos = reinterpret_cast<Real*>(tile.cos + row * tile.row_step);
    auto* sin = reinterpret_cast<Real*>(tile.sin + row * tile.row_step);
    const std::uint32_t position = small_positions[row];
    const TurnGroup* group = turns;
    Index lane = 0;
    do {
      Phase<Real> phase{};
      add_whole(phase, *group, lane, position);
      write_angles(phase, circle, cos, sin);
      cos += lanes<Real>;
      sin += lanes<Real>;
      lane = (lane + lanes<Real>)&(pairs_per_group - 1);
    } while (lane != 0 || ++group != end);
  } while (++row != rows);
}

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
