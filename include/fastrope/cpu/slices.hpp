#pragma once

// Walks one operand's share of a tile. That is cut into runs of evenly spaced tokens, those into
// slices, and each slice goes through its passes.

#include <cmath>
#include <cstddef>

#include "fastrope/cpu/route.hpp"

namespace fastrope::detail {

/// With an offset of 1, these stand for no weights. Never written, but const would put them in the
/// program's file.
inline float zero_weights[max_staged_channels]{};

struct Walk {
  FASTROPE_INLINE Walk(const Setup& of, const Positions& at, const Range& rows) noexcept
      : setup(of), positions(at) {
    tile.rows = {rows.begin, rows.end};
  }

  const Setup& setup;
  const Positions& positions;
  const AngleKernel* made_by = nullptr;  // Of the tile's angles, which operands may share.
  Slice slice;
  AngleTile tile;
  alignas(64) std::byte buffer[buffer_bytes];
  alignas(64) double factors[max_staged_heads + 8];  // With room for one more register.
};

static FASTROPE_INLINE void make_angles(Walk& walk, const Task& task, Range sets,
                                        Range pairs) noexcept {
  const Angles& angles = walk.setup.angles;
  const Positions& positions = walk.positions;
  AngleTile& tile = walk.tile;
  walk.made_by = task.make_angles;
  tile.sets = sets;
  tile.pairs = pairs;
  if (walk.setup.points_into_table(positions))
    return point_into_table(angles, positions.first + tile.rows.begin, tile);
  tile.use_room(task.kernels->real_bytes);
  if (positions.kind == Positions::Kind::constant) tile.row_step = 0;
  (*task.make_angles)(angles, positions, tile);
}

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

/// A head in an operand's source and in its destination.
struct Corner {
  const std::byte* source;
  std::byte* destination;
};

/// The same for both. Returns whether there is anything to do.
static FASTROPE_INLINE bool locate(Corner& at, const Task& task, Index row,
                                   Index& tokens) noexcept {
  at.source = at.destination = locate(task.source, row, tokens);
  if (task.has_destination) at.destination = locate(task.other, row, tokens);
  return at.source != nullptr && at.destination != nullptr;
}

static FASTROPE_INLINE Corner moved(Corner at, const Task& task, Index tokens,
                                    Index heads) noexcept {
  return {at.source + task.source.step(tokens, heads),
          at.destination + task.destination().step(tokens, heads)};
}

static FASTROPE_INLINE void run_passes(Walk& walk, const Route& route, Range passes,
                                       Corner at) noexcept {
  for (Index i = passes.begin; i < passes.end; ++i) {
    const Pass& pass = route.passes[i];
    pass.kernel(pass, walk.slice, (pass.from.is_buffer ? walk.buffer : at.source) + pass.from.start,
                (pass.to.is_buffer ? walk.buffer : at.destination) + pass.to.start);
  }
}

/// Sets the scale of all the heads of the token at `row`, in a norm over whole rows.
static FASTROPE_STEP void measure_row(Walk& walk, const Task& task, Corner row) noexcept {
  Slice& slice = walk.slice;
  const bool in_floats = task.kernels->real_bytes == size_of<float>;
  const NumberList sums{walk.factors,
                        in_floats ? NumberList::Type::float32 : NumberList::Type::float64};
  double total = 0;
  slice.only_measures = true;
  slice.tokens = 1;
  for (Index head = 0; head < task.heads; head += slice.heads) {
    slice.heads = smaller(task.route.slice_heads, task.heads - head);
    run_passes(walk, task.route, {0, task.route.row_passes}, moved(row, task, 0, head));
    for (Index i = 0; i < slice.heads; ++i) total += sums.real(i);
  }
  slice.only_measures = false;
  slice.scale =
      task.scale / std::sqrt(total / static_cast<double>(weights_needed(task)) + task.epsilon);
}

/// Points the slice that starts at `token` of the tile and at `head` at its angles. With several
/// head sets, cuts it down to a part of one set, or to whole sets that pose as tokens.
static inline void aim_at_angles(Walk& walk, const Task& task, const Route& route, Index token,
                                 Index head) noexcept {
  const Index head_sets = walk.setup.angles.plan.head_sets;
  const Index tile_sets = walk.setup.tile_sets;
  const AngleTile& tile = walk.tile;
  Slice& slice = walk.slice;
  const Index per_set = head_sets == 1 ? task.heads : task.heads / head_sets;
  const Index set = head < per_set ? 0 : head / per_set;
  const Index first = set < tile_sets ? 0 : set - set % tile_sets;
  if (walk.made_by != task.make_angles || tile.sets.begin != first ||
      tile.pairs.begin != route.pairs.begin)
    make_angles(walk, task, {first, smaller(first + tile_sets, head_sets)}, route.pairs);
  const Index skipped = token * tile.row_step + (set - first) * tile.set_step;
  slice.cos = tile.cos + skipped;
  slice.sin = tile.sin + skipped;
  slice.row_step = route.posing != 0 ? 0 : tile.row_step;
  const Index left_in_set = (set + 1) * per_set - head;
  if (slice.heads > per_set && left_in_set == per_set && route.posing == per_set) {
    slice.heads = smaller(slice.heads / per_set, tile.sets.end - set) * per_set;
    slice.row_step = tile.set_step;
  } else {
    slice.heads = smaller(slice.heads, left_in_set);
  }
}

/// Sets what all of an operand's slices share. The heads after a part's last are another thread's,
/// and are not prefetched.
static FASTROPE_INLINE void start_slices(Walk& walk, const Task& task, const Route& route,
                                         Range heads) noexcept {
  Slice& slice = walk.slice;
  slice.lookahead = heads.end == task.heads ? route.lookahead : 0;
  if (task.gain == Gain::none) return;
  const bool has_weights = task.weights != nullptr;
  slice.weights = has_weights ? task.weights : zero_weights;
  slice.weight_step = has_weights && task.normalises_rows() ? task.source.channels() : 0;
  slice.weight_offset = !has_weights || task.norm == Norm::per_head_plus_one ? 1 : 0;
  slice.scale = task.scale;
  slice.epsilon = task.epsilon;
  slice.only_measures = false;
  slice.factors = walk.factors;
}

/// Some `heads` of a few `tokens` of the tile, the first of which is at `row`.
static FASTROPE_INLINE void walk_heads(Walk& walk, const Task& task, const Route& route, Corner row,
                                       Range tokens, Range heads) noexcept {
  Slice& slice = walk.slice;
  if (task.normalises_rows()) measure_row(walk, task, row);
  for (Index head = heads.begin; head < heads.end;) {
    slice.tokens = tokens.size();
    slice.heads = smaller(route.slice_heads, heads.end - head);
    if (route.pairs.size() > 0) aim_at_angles(walk, task, route, tokens.begin, head);
    if (task.normalises_rows() && task.weights != nullptr)
      slice.weights = task.weights + head * slice.weight_step;
    const Corner at = moved(row, task, 0, head);
    head += slice.heads;
    if (route.posing != 0 && slice.heads > route.posing) {
      slice.tokens = slice.heads / route.posing;
      slice.heads = route.posing;
    }
    run_passes(walk, route, {route.row_passes, route.pass_count}, at);
  }
}

static FASTROPE_STEP void walk_slices(Walk& walk, const Task& task, const Route& route,
                                      Range heads) noexcept {
  start_slices(walk, task, route, heads);
  const Range rows = walk.tile.rows;
  for (Index first = 0, run = 0; first < rows.size(); first += run) {
    run = rows.size() - first;
    Corner at{};
    if (!locate(at, task, rows.begin + first, run)) continue;
    for (Index head = heads.begin; head < heads.end; head += route.band) {
      for (Index token = 0; token < run; token += route.slice_tokens) {
        walk_heads(walk, task, route, moved(at, task, token, 0),
                   {first + token, first + smaller(token + route.slice_tokens, run)},
                   {head, smaller(head + route.band, heads.end)});
      }
    }
  }
}

/// For a very wide head: some of its pairs at a time, then some of its other channels.
static FASTROPE_STEP void walk_columns(Walk& walk, const Task& task, Range heads) noexcept {
  const Angles& angles = walk.setup.angles;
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
      walk_slices(walk, task, route, heads);
    }
  }
}

static FASTROPE_INLINE void aim_at_tile(Walk& walk, const Task& task, bool is_made) noexcept {
  if (!is_made) make_angles(walk, task, {0, 1}, {0, task.route.pairs.end});
  walk.slice.cos = walk.tile.cos;
  walk.slice.sin = walk.tile.sin;
  walk.slice.row_step = walk.tile.row_step;
}

/// Most operands are one slice, and the search for slices would double a small call's cost.
static FASTROPE_INLINE void walk_task(Walk& walk, const Task& task, Range heads) noexcept {
  const Route& route = task.route;
  if (!task.in_one_slice)
    return task.in_columns ? walk_columns(walk, task, heads)
                           : walk_slices(walk, task, route, heads);
  const AngleTile& tile = walk.tile;
  Slice& slice = walk.slice;
  slice.tokens = tile.rows.size();
  slice.heads = heads.size();
  Corner at{task.source.data, task.destination().data};
  if (task.has_slots() && !locate(at, task, 0, slice.tokens)) return;
  if ((tile.rows.begin | heads.begin) != 0) at = moved(at, task, tile.rows.begin, heads.begin);
  start_slices(walk, task, route, heads);
  if (task.rotates()) aim_at_tile(walk, task, walk.made_by == task.make_angles);
  run_passes(walk, route, {0, route.pass_count}, at);
}

}  // namespace fastrope::detail
