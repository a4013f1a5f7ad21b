#pragma once

// Walks a call in tiles of rows, which share their angles. Each operand's share of a tile is cut
// into runs of evenly spaced tokens, those into slices, and each slice goes through its passes.

#include <cmath>
#include <cstddef>

#include "fastrope/call/part.hpp"
#include "fastrope/cpu/direct.hpp"

namespace fastrope::detail {

/// A table's rows for this many tokens stay in L2 from one operand to the next.
constexpr Index max_unfilled_tile_rows = 256;

/// With an offset of 1, these stand for no weights. Never written, but const would put them in the
/// program's file.
inline float zero_weights[max_staged_channels]{};

struct Walk {
  const Setup* setup;
  const Positions* positions;
  const AngleKernel* made_by;  // Of the angles in the tile; null if it has none yet.
  AngleTile tile;
  alignas(64) std::byte buffer[buffer_bytes];
  alignas(64) double factors[max_staged_heads + 8];  // With room for one more register.
};

/// Operands of one precision share the tile's angles.
static FASTROPE_INLINE void need_angles(Walk& walk, const Task& task, Index first_set,
                                        Range pairs) noexcept {
  AngleTile& tile = walk.tile;
  if (walk.made_by == task.make_angles && tile.sets.begin == first_set &&
      tile.pairs.begin == pairs.begin)
    return;
  const Setup& setup = *walk.setup;
  tile.sets = {first_set, smaller(first_set + setup.tile_sets, setup.angles.plan.head_sets)};
  tile.pairs = pairs;
  make_angles(setup.angles, task, *walk.positions, tile);
  walk.made_by = task.make_angles;
}

/// Evenly spaced tokens of an operand. `token` counts within the tile.
struct Run {
  const std::byte* source;
  std::byte* destination;
  Index token;
  Index tokens;
};

/// The address of `row`, or null for a negative slot. Cuts `tokens` down to those evenly spaced.
static FASTROPE_STEP std::byte* locate(const View& view, Index row, Index& tokens) noexcept {
  if (view.has_slots()) {
    const Index slot = view.slots.integer(row);
    Index count = 1;
    while (slot >= 0 && count < tokens && view.slots.integer(row + count) == slot + count) ++count;
    tokens = count;
    if (slot < 0) return nullptr;
    row = slot;
  }
  const Index batch = view.grid().batch_of(row);
  const Index token = row - batch * view.tokens;
  if (token + tokens > view.tokens && !view.has_even_rows()) tokens = view.tokens - token;
  return view.address(batch, token);
}

/// The same for the source and the destination. Returns whether there is anything to do.
static FASTROPE_INLINE bool locate(Run& run, const Task& task, Index row) noexcept {
  run.source = run.destination = locate(task.source, row, run.tokens);
  if (task.has_destination) run.destination = locate(task.other, row, run.tokens);
  return run.source != nullptr && run.destination != nullptr;
}

/// Takes `slice`, which starts at `token` of the run and at `head`, through some of the passes.
///
/// Kernels change angles and weights only from token to token. So where those change within a
/// slice's one token, each `group` of its heads pose as a token.
static FASTROPE_INLINE void run_passes(const Route& route, Range passes, Slice& slice, Index group,
                                       const Run& run, Index token, Index head,
                                       std::byte* buffer) noexcept {
  if (group != 0) {
    slice.tokens = slice.heads / group;
    slice.heads = group;
  }
  for (const Pass& pass : Span<const Pass>{route.passes + passes.begin, passes.size()}) {
    Pass regrouped;
    if (group != 0) {
      regrouped = pass;
      regrouped.token = {group * pass.head.source, group * pass.head.destination};
    }
    const std::byte* const from =
        pass.reads_buffer ? buffer
                          : run.source + token * pass.token.source + head * pass.head.source;
    std::byte* const to = pass.writes_buffer ? buffer
                                             : run.destination + token * pass.token.destination +
                                                   head * pass.head.destination;
    pass.kernel(group != 0 ? regrouped : pass, slice, from + pass.start.source,
                to + pass.start.destination);
  }
}

/// The factor of all the heads of one token, in a norm over whole rows.
static FASTROPE_STEP double row_factor(const Task& task, Slice slice, const Run& run, Index token,
                                       std::byte* buffer) noexcept {
  const Route& route = task.route;
  const NumberList sums{slice.factors, task.kernels->real_bytes == size_of<float>
                                           ? NumberList::Type::float32
                                           : NumberList::Type::float64};
  double total = 0;
  slice.only_measures = true;
  for (Index head = 0; head < task.heads; head += slice.heads) {
    slice.heads = smaller(route.slice_heads, task.heads - head);
    run_passes(route, {0, route.row_passes}, slice, 0, run, token, head, buffer);
    for (Index i = 0; i < slice.heads; ++i) total += sums.real(i);
  }
  return task.scale / std::sqrt(total / static_cast<double>(weights_needed(task)) + task.epsilon);
}

/// Points a slice that starts at `head` at its angles. With several head sets, cuts it down to a
/// part of one set, or to whole sets of one tile, whose number of heads it then returns.
static inline Index aim_at_angles(Walk& walk, const Task& task, const Route& route, Slice& slice,
                                  Index token, Index head) noexcept {
  const Index head_sets = walk.setup->angles.plan.head_sets;
  const Index tile_sets = walk.setup->tile_sets;
  const AngleTile& tile = walk.tile;
  const Index per_set = head_sets == 1 ? task.heads : task.heads / head_sets;
  const Index set = head < per_set ? 0 : head / per_set;
  need_angles(walk, task, set < tile_sets ? 0 : set - set % tile_sets, route.pairs);
  const Index skipped = token * tile.row_step + (set - tile.sets.begin) * tile.set_step;
  slice.cos = tile.cos + skipped;
  slice.sin = tile.sin + skipped;
  slice.row_step = slice.weight_step != 0 ? 0 : tile.row_step;
  const Index left_in_set = (set + 1) * per_set - head;
  if (slice.heads <= left_in_set) return 0;
  if (left_in_set < per_set || route.slice_tokens > 1 || (slice.weight_step != 0 && per_set > 1)) {
    slice.heads = left_in_set;
    return 0;
  }
  slice.heads = smaller(slice.heads / per_set, tile.sets.end - set) * per_set;
  slice.row_step = tile.set_step;
  return per_set;
}

/// What all of an operand's slices share. The heads after a part's last are another thread's, and
/// are not prefetched.
static FASTROPE_INLINE void start_slices(Slice& slice, Walk& walk, const Task& task,
                                         const Route& route, Index end_head) noexcept {
  slice.group = route.group;
  slice.lookahead = end_head == task.heads ? route.lookahead : 0;
  slice.weight_step = 0;
  if (task.gain == Gain::none) return;
  const bool has_weights = task.weights != nullptr;
  slice.weights = has_weights ? task.weights : zero_weights;
  if (has_weights && task.normalises_rows()) slice.weight_step = task.source.channels();
  slice.weight_offset = !has_weights || task.norm == Norm::per_head_plus_one ? 1 : 0;
  slice.scale = task.scale;
  slice.epsilon = task.epsilon;
  slice.only_measures = false;
  slice.factors = walk.factors;
}

static inline void walk_run(Walk& walk, const Task& task, const Route& route, Slice& slice,
                            const Run& run, const Range& heads) noexcept {
  for (Index token = 0, head = heads.begin; token < run.tokens && head < heads.end;) {
    slice.tokens = smaller(route.slice_tokens, run.tokens - token);
    slice.heads = smaller(route.slice_heads, heads.end - head);
    if (slice.weight_step != 0) slice.weights = task.weights + head * slice.weight_step;
    if (task.normalises_rows() && head == 0)
      slice.scale = row_factor(task, slice, run, token, walk.buffer);
    Index group = 0;
    if (route.pairs.size() > 0)
      group = aim_at_angles(walk, task, route, slice, run.token + token, head);
    if (slice.weight_step != 0) group = 1;
    const Index token_end = token + slice.tokens;
    const Index head_end = head + slice.heads;
    run_passes(route, {route.row_passes, route.pass_count}, slice, group, run, token, head,
               walk.buffer);
    if (route.is_head_major ? token_end == run.tokens : head_end < heads.end) {
      head = head_end;
      if (route.is_head_major) token = 0;
    } else {
      token = token_end;
      if (!route.is_head_major) head = heads.begin;
    }
  }
}

static FASTROPE_STEP void walk_slices(Walk& walk, const Task& task, const Route& route,
                                      Index first_head, Index end_head) noexcept {
  Slice slice;
  start_slices(slice, walk, task, route, end_head);
  const Range rows = walk.tile.rows;
  for (Run run{}; run.token < rows.size(); run.token += run.tokens) {
    run.tokens = rows.size() - run.token;
    if (locate(run, task, rows.begin + run.token))
      walk_run(walk, task, route, slice, run, {first_head, end_head});
  }
}

/// For a very wide head: some of its pairs at a time, then some of its other channels.
static FASTROPE_STEP void walk_columns(Walk& walk, const Task& task, Index first_head,
                                       Index end_head) noexcept {
  const Angles& angles = walk.setup->angles;
  const Spec& spec = angles.plan.spec;
  const Range rotary = task.rotary_range(spec);
  const Range kinds[] = {
      {0, rotary.size() / 2}, {0, rotary.begin}, {rotary.end, task.source.channels()}};
  for (const Range& all : kinds) {
    for (Index first = all.begin; first < all.end; first += max_tile_pairs) {
      const Range some{first, smaller(first + max_tile_pairs, all.end)};
      Column column{{}, some, {some.end, some.end}, 0};
      if (&all == kinds) {
        const Index width = spec.pairing == Pairing::half ? 1 : 2;
        const Range u{rotary.begin + width * some.begin, rotary.begin + width * some.end};
        column = {some, u, u, width == 1 ? u.begin + pairs_of(spec) : 0};
      }
      Route route;
      lay_route(route, task, angles, column);
      walk_slices(walk, task, route, first_head, end_head);
    }
  }
}

/// As a direct call does, for an operand with slots or several passes.
static inline void walk_one_slice(Walk& walk, const Task& task, Index first_head,
                                  Index end_head) noexcept {
  const AngleTile& tile = walk.tile;
  const Route& route = task.route;
  Run run{task.source.data, task.destination().data, 0, 1};
  if (task.has_slots() && !locate(run, task, 0)) return;
  Slice slice;
  slice.tokens = tile.rows.size();
  slice.heads = end_head - first_head;
  start_slices(slice, walk, task, route, end_head);
  if (task.rotates()) {
    need_angles(walk, task, 0, route.pairs);
    slice.cos = tile.cos;
    slice.sin = tile.sin;
    slice.row_step = tile.row_step;
  }
  run_passes(route, {0, route.pass_count}, slice, 0, run, tile.rows.begin, first_head, walk.buffer);
}

/// `first_head` and `end_head` count across all operands, in order.
static FASTROPE_STEP void walk_tasks(const Setup& setup, const Task* tasks,
                                     const Positions& positions, const Range& rows,
                                     Index first_head, Index end_head) noexcept {
  Walk walk;
  walk.setup = &setup;
  walk.positions = &positions;
  walk.made_by = nullptr;
  walk.tile.rows.begin = rows.begin;
  walk.tile.rows.end = rows.end;
  for (const Task* task = tasks; end_head > 0; ++task) {
    const Index first = larger(first_head, 0);
    const Index end = smaller(end_head, task->heads);
    if (first < end) {
      if (task->in_one_slice) {
        walk_one_slice(walk, *task, first, end);
      } else if (task->in_columns) {
        walk_columns(walk, *task, first, end);
      } else {
        walk_slices(walk, *task, task->route, first, end);
      }
    }
    first_head -= task->heads;
    end_head -= task->heads;
  }
}

static FASTROPE_INLINE void walk_tile(const Setup& setup, const Task* tasks,
                                      const Positions& positions, const Range& rows,
                                      Index first_head, Index end_head) noexcept {
  if (!setup.is_direct || end_head - first_head < setup.heads)
    return walk_tasks(setup, tasks, positions, rows, first_head, end_head);
  if (setup.reads_table_in_place && counts_up(positions, setup.angles.grid))
    return walk_by_table(setup, tasks, positions, rows);
  if (setup.by_plan == nullptr || !walk_by_plan(setup, tasks, positions, rows))
    walk_by_tile(setup, tasks, positions, rows);
}

/// A part is a run of all the call's heads, token by token: the end of one token, whole tokens,
/// and the start of another. A norm over whole rows keeps each token in one part.
static FASTROPE_STEP void walk_part(const Setup& setup, const Task* tasks, const Part& part,
                                    const Positions& positions) noexcept {
  const Index heads = setup.heads;
  Range rows = setup.rows;
  Index first_head = 0;
  Index last_heads = 0;  // Of the row after `rows`.
  if (part.count > 1 && setup.normalises_rows) {
    rows = share_of(part, rows.end);
  } else if (part.count > 1) {
    const Range share = share_of(part, rows.end * heads);
    rows = {share.begin / heads, share.end / heads};
    first_head = share.begin % heads;
    last_heads = share.end % heads;
  }
  const bool fills_tile = positions.kind != Positions::Kind::constant &&
                          !(setup.reads_table_in_place && counts_up(positions, setup.angles.grid));
  const Index tile_rows = fills_tile ? setup.tile_rows : max_unfilled_tile_rows;
  for (Index row = rows.begin; row < rows.end + (last_heads > 0 ? 1 : 0); first_head = 0) {
    const Index end =
        row < rows.end && first_head == 0 ? smaller(row + tile_rows, rows.end) : row + 1;
    walk_tile(setup, tasks, positions, {row, end}, first_head,
              row == rows.end ? last_heads : heads);
    row = end;
  }
}

static FASTROPE_INLINE void walk(const Setup& setup, const Task* tasks, const Part& part,
                                 const Positions& positions) noexcept {
  [[maybe_unused]] const RoundToNearest in_conversions;
  if (part.count > 1 || setup.rows.end > setup.tile_rows)
    return walk_part(setup, tasks, part, positions);
  walk_tile(setup, tasks, positions, setup.rows, 0, setup.heads);
}

}  // namespace fastrope::detail
