// A tile's cos and sin, from a plan.
#ifdef FASTROPE_TARGET

namespace fastrope::detail::FASTROPE_TARGET {

/// A coordinate as the sum of two parts. For float angles, that within 2^20 of zero needs half the
/// steps, as a float holds its product with a frequency's low word to a fraction of a unit.
struct Split {
  std::uint32_t low;
  float low_in_units;
  bool has_rest;
  Fixed rest;
};

template <class Real>
static FASTROPE_VECTOR Split split(Fixed at) {
  if constexpr (std::is_same_v<Real, double>) return {0, 0, true, at};
  const int low = static_cast<int>((at.whole + 0x100000) & 0x1FFFFF) - 0x100000;
  at.whole -= whole_number(low).whole;
  return {static_cast<std::uint32_t>(low), static_cast<float>(low) * Phase<Real>::unit,
          (at.whole | at.fraction) != 0, at};
}

/// Calls `visit(cos, sin, pair)` for each register of `pairs` pairs at the coordinates `at`. Each
/// axis has its turns `groups` after the last.
template <class Real, class Visit>
static FASTROPE_VECTOR void for_each_angle(Real scale, bool is_back, const TurnGroup* turns,
                                           Index groups, Index pairs, Span<const Split> at,
                                           const Visit& visit) {
  constexpr int n = lanes<Real>;
  Index pair = 0;
  do {
    const Index lane = pair & (pairs_per_group - 1);
    Phase<Real> phase{};
    const TurnGroup* group = turns;
    for (const Split* axis = at.first;; group += groups) {
      if constexpr (std::is_same_v<Real, float>) {
        phase.units = phase.units + mul_low(load_lanes<n>(group->fraction_high + lane), axis->low);
        phase.more = mul_add(load_lanes<n>(group->low_as_float + lane), splat(axis->low_in_units),
                             phase.more);
      }
      if (FASTROPE_RARELY(axis->has_rest)) add_coordinate(phase, *group, lane, axis->rest);
      if (++axis == at.end()) break;
    }
    const auto [cos, sin] = cos_sin(phase, scale, is_back);
    visit(cos, sin, pair);
    if (lane + n == pairs_per_group) ++turns;
  } while ((pair += n) < pairs);
}

/// `IsPlain` is for what most calls have: plain positions, one axis, the first head set and pairs.
template <class Real, bool IsPlain>
static FASTROPE_VECTOR void compute_rows(const Angles& angles, const Positions& positions,
                                         const AngleTile& tile) {
  const PlanView& plan = angles.plan;
  const auto scale = static_cast<Real>(angles.scale);
  const bool is_back = turns_back(angles.action);
  const Index groups = groups_for(pairs_of(plan.spec));
  const Index axes = IsPlain ? 1 : plan.axes;
  const Index rows = !IsPlain && tile.row_step == 0 ? 1 : tile.rows.size();
  constexpr Index rows_at_once = IsPlain ? 1 : 8;  // All of a tile's would take 4 KiB of stack.
  Fixed coordinates[std::size_t{rows_at_once * max_axes}];
  for (Index row = 0, set = 0;;) {
    if constexpr (IsPlain) {
      coordinates[0] = whole_number(plain_position(positions, tile.rows.begin + row));
    } else if (row % rows_at_once == 0 && set == 0) {
      read_coordinates(positions, angles.grid, tile.rows.begin + row,
                       smaller(rows_at_once, rows - row), axes, coordinates);
    }
    Split at[max_axes];
    for (Index axis = 0; axis < axes; ++axis)
      at[axis] = split<Real>(coordinates[row % rows_at_once * axes + axis]);
    const Index first =
        IsPlain ? 0 : (tile.sets.begin + set) * axes * groups + groups_for(tile.pairs.begin);
    auto* const cos = reinterpret_cast<Real*>(tile.cos + row * tile.row_step + set * tile.set_step);
    auto* const sin = reinterpret_cast<Real*>(tile.sin + row * tile.row_step + set * tile.set_step);
    for_each_angle(scale, is_back, plan.turns + first, groups, tile.pairs.size(), {at, axes},
                   [&](auto c, auto s, Index pair) FASTROPE_LAMBDA {
                     store_lanes<lanes<Real>>(cos + pair, c);
                     store_lanes<lanes<Real>>(sin + pair, s);
                   });
    if (!IsPlain && ++set < tile.sets.size()) continue;
    if (++row == rows) return;
    set = 0;
  }
}

template <class Real>
static FASTROPE_KERNEL FASTROPE_NOINLINE void compute_any_angles(const Angles& angles,
                                                                 const Positions& positions,
                                                                 AngleTile& tile) {
  compute_rows<Real, false>(angles, positions, tile);
}

template <class Real>
static FASTROPE_KERNEL void compute_angles(const Angles& angles, const Positions& positions,
                                           AngleTile& tile) {
  if (angles.plan.axes != 1 || tile.sets.end != 1 || tile.pairs.begin != 0 ||
      !are_plain(positions, angles.grid))
    return compute_any_angles<Real>(angles, positions, tile);
  compute_rows<Real, true>(angles, positions, tile);
}

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
