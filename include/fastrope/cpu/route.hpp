#pragma once

// Settles how an operand is worked on: the passes that its heads go through, and in which slices.

#include <cstdint>

#include "fastrope/cpu/kernels.hpp"

namespace fastrope::detail {

constexpr Index buffer_bytes = max_staged_channels * size_of<double>;

/// The most that several passes work on before they move on: the smallest L1 in use.
constexpr Index slice_bytes = 32768;

/// How far kernels prefetch. On Zen 5, 8 KiB matched the memory floor and 4 KiB was 15% slower.
constexpr Index prefetch_bytes = 8192;

/// The same within a token, where heads run on into the next. A whole wide token would push the
/// prefetched lines out of L1 again, which took 20 to 40% longer.
constexpr Index wide_prefetch_bytes = 12288;

/// How many heads share one load of their angles, where a head has several blocks of them, and how
/// many of head-major data are streamed at once. Eight strided heads fit the ways of an L1 set.
constexpr Index heads_per_group = 8;

/// A table's rows for this many tokens stay in L2 from one operand to the next.
constexpr Index max_unfilled_tile_rows = 256;

constexpr Index unlimited = INT32_MAX;

struct Route {
  Range pairs;
  Index slice_tokens;
  Index slice_heads;
  Index band;  // So many heads go through all the tokens before the next start.
  // Kernels change angles and weights only from token to token. Where those change within one, each
  // so many of its heads pose as a token. Otherwise 0.
  Index posing;
  Index lookahead;
  Index row_passes;  // The first so many only measure a whole row.
  Index pass_count;
  Pass passes[8];
};

/// An operand on the CPU.
struct Task : AnyOperand {
  const Kernels* kernels;  // These two are given for the first path, and moved on to the call's.
  const AngleKernel* make_angles;
  Index heads;        // Its own and those of an operand that was joined to it; 0 if it was.
  bool in_columns;    // Too wide for one tile or buffer. Each column then gets its own route.
  bool in_one_slice;  // Whatever its share of a tile is.
  Route route;
};

/// What a call settles for all its operands.
struct Setup {
  FASTROPE_INLINE Setup() = default;

  Angles angles;
  Index operands;
  Index rows;
  Index heads;  // Of all operands; 0 if there is nothing to do.
  Index tile_rows;
  Index tile_sets;
  Kernel by_plan;  // If not null, the one task can do without a tile at plain positions.
  bool is_plain;   // Whether each task is one slice that only rotates, all by the same angles.
  bool reads_table_in_place;
  bool checks_slots;  // At each run.
  bool normalises_rows;

  /// Whether every tile's angles are rows of the table where they lie, so that none are made.
  FASTROPE_INLINE bool points_into_table(const Positions& positions) const noexcept {
    return reads_table_in_place && counts_up(positions, angles.grid);
  }
};

/// The channels that one route covers. All of a head, or a column of it: some pairs, or else some
/// channels that do not turn.
struct Column {
  Range pairs;
  Range all;     // In a column of half pairing, only the u.
  Range rotary;  // Within `all`, and at its end if empty.
  Index v;       // In a column of half pairing, the first v; otherwise 0.
};

/// Slices of about `prefetch_bytes` of the source, and at most `most_heads` heads of all tokens.
static FASTROPE_STEP void choose_slices(Route& route, const Task& task, Index rows,
                                        Index most_heads, bool has_sets) noexcept {
  const View& source = task.source;
  const Index head_step = source.bytes(source.head_stride);
  const bool is_small =
      source.bytes(stride_over(rows, task.heads * source.head_dim)) <= 2 * slice_bytes;
  const bool is_head_major = head_step > source.row_step() && !task.normalises_rows() && !is_small;
  const Index heads = is_head_major ? smaller(task.heads, heads_per_group) : task.heads;
  const Index ahead = (prefetch_bytes - 1) / source.bytes(heads * source.head_dim) + 1;
  route.slice_heads = smaller(heads, most_heads);
  if (is_head_major) route.band = route.slice_heads;
  // Angles or weights that change within a token keep each slice to one.
  if (heads < most_heads && !task.normalises_rows() && (!has_sets || is_head_major))
    route.slice_tokens = most_heads == unlimited ? unlimited : smaller(ahead, most_heads / heads);
  route.lookahead = source.has_slots() ? 0 : stride_over(ahead, source.row_step());
  if (task.heads > 1 && route.lookahead > wide_prefetch_bytes &&
      source.row_step() == stride_over(task.heads, head_step))
    route.lookahead = (wide_prefetch_bytes / head_step + 1) * head_step;
}

/// `most_heads` is how many heads, of all tokens, the passes can take at once.
static FASTROPE_INLINE void start_route(Route& route, const Task& task, const Angles& angles,
                                        Range pairs, Index most_heads) noexcept {
  const bool has_sets = angles.plan.head_sets > 1 && pairs.size() > 0;
  route.pairs = pairs;
  route.row_passes = route.pass_count = route.posing = 0;
  route.slice_tokens = 1;
  route.slice_heads = smaller(task.heads, most_heads);
  route.band = task.heads;
  route.lookahead = task.source.bytes(stride_over(heads_per_group, task.source.head_stride));
  if (angles.grid.rows() > 1) choose_slices(route, task, angles.grid.rows(), most_heads, has_sets);
  if (has_sets && route.slice_tokens == 1) route.posing = task.heads / angles.plan.head_sets;
  if (task.normalises_rows()) route.posing = 1;
}

static FASTROPE_INLINE Place place_of(const View& view, const Route& route,
                                      const Spec& spec) noexcept {
  const Index head = view.bytes(view.head_stride);
  const Index token = route.posing != 0 ? stride_over(route.posing, head) : view.row_step();
  const Index size = Index{view.element_bytes} * 32 >> view.channel_shift;
  return {0, token, head, pairs_of(spec) * size >> 5, size, false};
}

static FASTROPE_INLINE Pass& add_pass(Route& route, Kernel kernel, const Place& from,
                                      const Place& to, Index channel, Index count) noexcept {
  Pass& pass = route.passes[route.pass_count++];
  pass.kernel = kernel;
  pass.from = from.at(channel);
  pass.to = to.at(channel);
  pass.count = count;
  pass.channel = channel;
  return pass;
}

static FASTROPE_STEP void add_stage(Route& route, Kernel kernel, const Place& from, const Place& to,
                                    Index begin, Index end) noexcept {
  add_pass(route, kernel, from, to, begin, end - begin);
}

/// For the channels of `outer` on either side of `inner`.
static FASTROPE_INLINE void add_sides(Route& route, Kernel kernel, const Place& from,
                                      const Place& to, Range outer, Range inner) noexcept {
  if (outer.begin < inner.begin) add_stage(route, kernel, from, to, outer.begin, inner.begin);
  if (inner.end < outer.end) add_stage(route, kernel, from, to, inner.end, outer.end);
}

/// Takes the slice through the kernel once for each of a spec's runs.
static inline void rotate_runs(const Pass& pass, const Slice& slice, const std::byte* source,
                               std::byte* destination) {
  Pass run = pass;
  Slice turned = slice;
  for (Index i = 0; i < pass.runs; ++i) {
    pass.of_run(run, turned, source + 2 * i * pass.from.partner,
                destination + 2 * i * pass.to.partner);
    run.channel += 2 * pass.count;
    turned.cos += pass.run_angle_bytes;
    turned.sin += pass.run_angle_bytes;
  }
}

static FASTROPE_INLINE void add_rotation(Route& route, const Task& task, const Angles& angles,
                                         const Place& from, const Place& to, Index u) noexcept {
  const Spec& spec = angles.plan.spec;
  static_assert(max_rotary_dim_in_runs <= 2 * max_tile_pairs, "one column has all the runs");
  const Index pairs = has_runs(spec) ? route.pairs.size() / spec.runs : route.pairs.size();
  if (pairs == 0) return;
  // One token is in cache already, and where one block covers a head, groups only reload angles.
  const Index group = angles.grid.rows() == 1 || pairs <= 32
                          ? unlimited
                          : heads_per_group * (task.source.element_bytes == 2 ? 2 : 1);
  const Kernel kernel = task.kernels->rotations(spec.pairing)
                            .best(pairs, route.posing != 0 ? route.posing : task.heads);
  Pass& pass = add_pass(route, has_runs(spec) ? rotate_runs : kernel, from, to, u, pairs);
  pass.group = static_cast<std::int32_t>(group);
  if (!has_runs(spec)) return;
  pass.from.partner = from.bytes(pairs);
  pass.to.partner = to.bytes(pairs);
  pass.runs = static_cast<std::int16_t>(spec.runs);
  pass.run_angle_bytes = static_cast<std::int16_t>(pairs * task.kernels->real_bytes);
  pass.of_run = kernel;
}

/// Channels that neither turn nor change keep their bits, and q8_0 whole blocks of them.
static FASTROPE_INLINE Range staged_channels(const Task& task, const Column& column) noexcept {
  if (!task.kernels->keeps_bits) return column.all;
  const Index block = Index{1} << task.source.channel_shift;
  return {column.rotary.begin & -block, (column.rotary.end + block - 1) & -block};
}

static FASTROPE_INLINE Place buffer_for(const Route& route, Index first_channel, Index head_bytes,
                                        Index real_bytes) noexcept {
  const Index token = (route.posing != 0 ? route.posing : route.slice_heads) * head_bytes;
  const Index partner = route.pairs.size() * real_bytes;
  return {-first_channel * real_bytes, token, head_bytes, partner, 32 * real_bytes, true};
}

/// For a rotation that has a norm or a scale, or that goes through the buffer. That holds the
/// channels from `begin` to `end`, and after them any v of their own.
static FASTROPE_STEP void lay_staged_route(Route& route, const Task& task, const Angles& angles,
                                           const Column& column) noexcept {
  const Kernels& kernels = *task.kernels;
  const Spec& spec = angles.plan.spec;
  const auto [begin, end] = staged_channels(task, column);
  const Index head_bytes = (column.v == 0 ? 1 : 2) * (end - begin) * kernels.real_bytes;
  const bool fit = head_bytes * max_staged_heads <= buffer_bytes;
  start_route(route, task, angles, column.pairs,
              fit ? max_staged_heads : buffer_bytes / head_bytes);

  const Place source = place_of(task.source, route, spec);
  const Place destination = place_of(task.destination(), route, spec);
  const Place buffer = buffer_for(route, begin, head_bytes, kernels.real_bytes);
  const Place buffer_of_v = buffer.at(end - column.v);
  const Index v_end = column.v + end - begin;
  const bool loads = kernels.load != nullptr;
  const bool stores = kernels.store != nullptr;
  const Place& from = loads ? buffer : source;
  const Place& to = stores || task.gain == Gain::after ? buffer : destination;
  const Index normalised_end = task.norms > 0 && !task.normalises_rows() ? end : begin;

  if (kernels.keeps_bits && !task.overwrites_source())
    add_sides(route, kernels.pass_through, source, destination, column.all, {begin, end});
  if (begin == end) return;
  if (task.normalises_rows()) {
    if (loads) add_stage(route, kernels.load, source, buffer, begin, end);
    add_stage(route, kernels.find_factors, from, from, begin, end);
    route.row_passes = route.pass_count;
  }
  if (loads) add_stage(route, kernels.load, source, buffer, begin, end);
  if (loads && column.v != 0) add_stage(route, kernels.load, source, buffer_of_v, column.v, v_end);
  if (task.gain == Gain::before)
    add_stage(route, kernels.find_factors, from, from, begin, normalised_end);
  if (!from.is_buffer || !to.is_buffer || task.gain == Gain::before)
    add_sides(route, kernels.pass_through, from, to, column.all, column.rotary);
  add_rotation(route, task, angles, from, to, column.rotary.begin);
  if (task.gain == Gain::after) {
    add_stage(route, kernels.find_factors, buffer, buffer, begin, normalised_end);
    add_stage(route, kernels.scale_after, buffer, stores ? buffer : destination, begin, end);
  }
  if (stores) add_stage(route, kernels.store, buffer, destination, begin, end);
  if (stores && column.v != 0)
    add_stage(route, kernels.store, buffer_of_v, destination, column.v, v_end);
}

static FASTROPE_STEP void lay_route(Route& route, const Task& task, const Angles& angles,
                                    const Column& column) noexcept {
  if (task.kernels->is_staged) return lay_staged_route(route, task, angles, column);
  const Spec& spec = angles.plan.spec;
  const bool has_sides = column.rotary.size() < column.all.size() &&
                         (!task.kernels->keeps_bits || !task.overwrites_source());
  const bool has_several_passes = has_sides && column.pairs.size() > 0;
  start_route(route, task, angles, column.pairs,
              has_several_passes
                  ? larger(slice_bytes / task.destination().bytes(task.destination().head_dim), 1)
                  : unlimited);
  const Place from = place_of(task.source, route, spec);
  if (!task.has_destination)
    return add_rotation(route, task, angles, from, from, column.rotary.begin);
  const Place to = place_of(task.other, route, spec);
  if (has_sides) add_sides(route, task.kernels->pass_through, from, to, column.all, column.rotary);
  add_rotation(route, task, angles, from, to, column.rotary.begin);
}

/// `tile_rows` is the most rows that the task will be given at once.
static inline void route_task(Task& task, const Angles& angles, Index tile_rows) noexcept {
  const Index channels = task.source.channels();
  const Range rotary =
      task.rotates() ? task.rotary_range(angles.plan.spec) : Range{channels, channels};
  const Index pairs = rotary.size() >> 1;
  task.in_columns =
      channels > max_staged_channels && (pairs > max_tile_pairs || task.kernels->is_staged);
  task.in_one_slice = false;
  if (task.in_columns) return;
  lay_route(task.route, task, angles, {{0, pairs}, {0, channels}, rotary, 0});
  if (angles.plan.head_sets != 1 || task.route.slice_heads < task.heads || task.normalises_rows())
    return;
  task.in_one_slice =
      tile_rows == 1 || (task.route.slice_tokens >= tile_rows && !task.has_slots() &&
                         task.source.has_even_rows() && task.destination().has_even_rows());
}

}  // namespace fastrope::detail
