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

constexpr Index unlimited = INT32_MAX;

struct Route {
  Range pairs;
  Index row_passes;  // The first so many only measure a whole row.
  Index pass_count;
  Index slice_tokens;
  Index slice_heads;
  Index group;
  Index lookahead;
  bool is_head_major;  // Whether to finish some heads before starting others.
  Pass passes[8];
};

/// An operand on the CPU.
struct Task : AnyOperand {
  const Kernels* kernels;  // These two are given for the first path, and moved on to the call's.
  const AngleKernel* make_angles;
  Index heads;        // Its own and those of an operand that was joined to it; 0 if it was.
  bool in_columns;    // Too wide for one tile or buffer. Each column then gets its own route.
  bool in_one_slice;  // Each tile's share goes straight to the kernels.
  Route route;
};

/// What a call settles for all its operands.
struct Setup {
  FASTROPE_INLINE Setup() = default;

  Angles angles;
  Index operands;
  Range rows;
  Index heads;  // Of all operands; 0 if there is nothing to do.
  Index tile_rows;
  Index tile_sets;
  bool reads_table_in_place;
  bool checks_slots;  // At each run.
  bool normalises_rows;
  bool is_direct;  // See direct.hpp.
  Kernel by_plan;  // If not null, the first task's one pass can do without a tile.
};

/// Where a pass reads or writes.
struct Place {
  Index token_step;
  Index head_step;
  Index first_channel;
  Index element_bytes;
  int channel_shift;
  bool is_buffer;

  FASTROPE_INLINE Index bytes(Index channels) const noexcept {
    return channels * element_bytes >> channel_shift;
  }
};

static FASTROPE_INLINE Place place_of(const View& view) noexcept {
  return {view.row_step(),    view.bytes(view.head_stride), 0,
          view.element_bytes, view.channel_shift,           false};
}

static FASTROPE_STEP Pass& add_pass(Route& route, Kernel kernel, const Place& from, const Place& to,
                                    Index channel, Index count) noexcept {
  Pass& pass = route.passes[route.pass_count++];
  pass.kernel = kernel;
  pass.start = {from.bytes(channel - from.first_channel), to.bytes(channel - to.first_channel)};
  pass.token = {from.token_step, to.token_step};
  pass.head = {from.head_step, to.head_step};
  pass.count = count;
  pass.channel = channel;
  pass.reads_buffer = from.is_buffer;
  pass.writes_buffer = to.is_buffer;
  return pass;
}

static FASTROPE_INLINE void add_stage(Route& route, Kernel kernel, const Place& from,
                                      const Place& to, Index begin, Index end) noexcept {
  if (begin < end) add_pass(route, kernel, from, to, begin, end - begin);
}

/// Slices of about `prefetch_bytes` of the source, and at most `most_heads` heads of all tokens.
static FASTROPE_STEP void choose_slices(Route& route, const Task& task, Index most_heads,
                                        bool has_sets) noexcept {
  const View& source = task.source;
  const Index head_step = source.bytes(source.head_stride);
  route.is_head_major = head_step > source.row_step() && !task.normalises_rows();
  const Index heads = route.is_head_major ? smaller(task.heads, heads_per_group) : task.heads;
  const Index ahead = (prefetch_bytes - 1) / source.bytes(heads * source.head_dim) + 1;
  route.slice_heads = smaller(heads, most_heads);
  // Angles or weights that change within a token keep each slice to one.
  if (heads < most_heads && !task.normalises_rows() && (!has_sets || route.is_head_major))
    route.slice_tokens = most_heads == unlimited ? unlimited : smaller(ahead, most_heads / heads);
  // Where one block covers a head, groups would only reload angles.
  if (route.pairs.size() > 32) route.group = heads_per_group * (source.element_bytes == 2 ? 2 : 1);
  route.lookahead = source.has_slots() ? 0 : stride_over(ahead, source.row_step());
  if (task.heads > 1 && route.lookahead > wide_prefetch_bytes &&
      source.row_step() == stride_over(task.heads, head_step))
    route.lookahead = (wide_prefetch_bytes / head_step + 1) * head_step;
}

/// The channels that one route covers. All of a head, or a column of it: some pairs, or else some
/// channels that do not turn.
struct Column {
  Range pairs;
  Range all;     // In a column of half pairing, only the u.
  Range rotary;  // Within `all`, and at its end if empty.
  Index v;       // In a column of half pairing, the first v; otherwise 0.
};

/// Takes the slice through the kernel once for each of a spec's runs.
static inline void rotate_runs(const Pass& pass, const Slice& slice, const std::byte* source,
                               std::byte* destination) {
  Pass run = pass;
  Slice turned = slice;
  for (Index i = 0; i < pass.runs; ++i) {
    run.channel = pass.channel + 2 * i * pass.count;
    turned.cos = slice.cos + i * pass.run_angle_bytes;
    turned.sin = slice.sin + i * pass.run_angle_bytes;
    pass.of_run(run, turned, source + 2 * i * pass.partner.source,
                destination + 2 * i * pass.partner.destination);
  }
}

static FASTROPE_STEP void cut_into_runs(Pass& pass, const Kernels& kernels, Index runs) noexcept {
  static_assert(max_rotary_dim_in_runs <= 2 * max_tile_pairs, "one column has all the pairs");
  pass.count /= runs;
  pass.partner = {pass.partner.source / runs, pass.partner.destination / runs};
  pass.runs = static_cast<std::uint16_t>(runs);
  pass.run_angle_bytes = static_cast<std::int32_t>(pass.count * kernels.real_bytes);
  pass.of_run = kernels.rotations(Pairing::half).for_pairs(pass.count);
  pass.kernel = rotate_runs;
}

static FASTROPE_INLINE void add_rotation(Route& route, const Task& task, const Spec& spec,
                                         const Place& from, const Place& to, Index u) noexcept {
  const Index pairs = route.pairs.size();
  if (pairs == 0) return;
  const Kernel kernel = task.kernels->rotations(spec.pairing).for_pairs(pairs);
  Pass& pass = add_pass(route, kernel, from, to, u, pairs);
  pass.partner = {from.bytes(from.is_buffer ? pairs : pairs_of(spec)),
                  to.bytes(to.is_buffer ? pairs : pairs_of(spec))};
  if (has_runs(spec)) cut_into_runs(pass, *task.kernels, spec.runs);
}

/// The passes around a rotation that has a norm or a scale, or that goes through the buffer. That
/// holds the channels from `begin` to `end`, and after them any v of their own.
static inline void add_stages(Route& route, const Task& task, const Spec& spec,
                              const Column& column, const Place& source, const Place& destination,
                              Index begin, Index end) noexcept {
  const Kernels& kernels = *task.kernels;
  const Index v_end = column.v == 0 ? 0 : column.v + end - begin;
  const Index head_bytes = (end - begin + v_end - column.v) * kernels.real_bytes;
  const Place buffer{
      route.slice_heads * head_bytes, head_bytes, begin, kernels.real_bytes, 0, true};
  const Place buffer_of_v{buffer.token_step,  head_bytes, column.v - (end - begin),
                          kernels.real_bytes, 0,          true};
  const bool loads = kernels.load != nullptr;
  const bool stores = kernels.store != nullptr;
  const Place& from = loads ? buffer : source;
  const Place& to = stores || task.gain == Gain::after ? buffer : destination;
  const Index normalised = task.norms > 0 && !task.normalises_rows() ? end - begin : 0;

  if (task.normalises_rows()) {
    if (loads) add_stage(route, kernels.load, source, buffer, begin, end);
    add_stage(route, kernels.find_factors, from, from, begin, end);
    route.row_passes = route.pass_count;
  }
  if (loads) {
    add_stage(route, kernels.load, source, buffer, begin, end);
    add_stage(route, kernels.load, source, buffer_of_v, column.v, v_end);
  }
  if (task.gain == Gain::before)
    add_pass(route, kernels.find_factors, from, from, begin, normalised);
  if (!from.is_buffer || !to.is_buffer || task.gain == Gain::before) {
    add_stage(route, kernels.convert, from, to, begin, column.rotary.begin);
    add_stage(route, kernels.convert, from, to, column.rotary.end, end);
  }
  add_rotation(route, task, spec, from, to, column.rotary.begin);
  if (task.gain == Gain::after) {
    add_pass(route, kernels.find_factors, buffer, buffer, begin, normalised);
    add_stage(route, kernels.scale_after, buffer, stores ? buffer : destination, begin, end);
  }
  if (stores) {
    add_stage(route, kernels.store, buffer, destination, begin, end);
    add_stage(route, kernels.store, buffer_of_v, destination, column.v, v_end);
  }
}

/// `most_heads` is how many heads, of all tokens, the passes can take at once.
static FASTROPE_INLINE void start_route(Route& route, const Task& task, const Angles& angles,
                                        const Column& column, Index most_heads) noexcept {
  route.pairs = {column.pairs.begin, column.pairs.end};
  route.row_passes = route.pass_count = 0;
  route.slice_tokens = 1;
  route.slice_heads = smaller(task.heads, most_heads);
  route.group = unlimited;
  route.lookahead = task.source.bytes(stride_over(heads_per_group, task.source.head_stride));
  route.is_head_major = false;
  if (angles.grid.rows() > 1)
    choose_slices(route, task, most_heads, angles.plan.head_sets > 1 && column.pairs.size() > 0);
}

/// For the column's channels before `begin` and from `end` on, straight to the destination.
static FASTROPE_INLINE void add_sides(Route& route, const Kernels& kernels, const Column& column,
                                      const Place& from, const Place& to, Index begin,
                                      Index end) noexcept {
  const Kernel kernel = kernels.keeps_bits ? kernels.copy_bytes : kernels.convert;
  const auto add_side = [&](Index first, Index channels) FASTROPE_INLINE_LAMBDA {
    if (channels > 0)
      add_pass(route, kernel, from, to, first,
               kernels.keeps_bits ? from.bytes(channels) : channels);
  };
  add_side(column.all.begin, begin - column.all.begin);
  add_side(end, column.all.end - end);
}

static FASTROPE_STEP void lay_staged_route(Route& route, const Task& task, const Angles& angles,
                                           const Column& column) noexcept {
  const Kernels& kernels = *task.kernels;
  const Place source = place_of(task.source);
  const Place destination = place_of(task.destination());
  // Channels that neither turn nor change keep their bits, and q8_0 whole blocks of them.
  const Index block = Index{1} << source.channel_shift;
  const Index begin = kernels.keeps_bits ? column.rotary.begin & -block : column.all.begin;
  const Index end = kernels.keeps_bits ? (column.rotary.end + block - 1) & -block : column.all.end;
  const Index head_bytes = (column.v == 0 ? 1 : 2) * (end - begin) * kernels.real_bytes;
  const bool fit = head_bytes * max_staged_heads <= buffer_bytes;
  start_route(route, task, angles, column, fit ? max_staged_heads : buffer_bytes / head_bytes);
  if (kernels.keeps_bits && !task.overwrites_source())
    add_sides(route, kernels, column, source, destination, begin, end);
  add_stages(route, task, angles.plan.spec, column, source, destination, begin, end);
}

static FASTROPE_STEP void lay_route_apart(Route& route, const Task& task, const Angles& angles,
                                          const Column& column) noexcept {
  const Place source = place_of(task.source);
  const Place destination = place_of(task.other);
  const bool has_several_passes =
      column.pairs.size() > 0 && column.rotary.size() < column.all.size();
  start_route(route, task, angles, column,
              has_several_passes && angles.grid.rows() > 1
                  ? larger(slice_bytes / destination.bytes(column.all.size()), 1)
                  : unlimited);
  add_sides(route, *task.kernels, column, source, destination, column.rotary.begin,
            column.rotary.end);
  add_rotation(route, task, angles.plan.spec, source, destination, column.rotary.begin);
}

static FASTROPE_INLINE void lay_route(Route& route, const Task& task, const Angles& angles,
                                      const Column& column) noexcept {
  if (task.kernels->is_staged) return lay_staged_route(route, task, angles, column);
  if (!task.kernels->keeps_bits || !task.overwrites_source())
    return lay_route_apart(route, task, angles, column);
  const Place place = place_of(task.source);
  start_route(route, task, angles, column, unlimited);
  add_rotation(route, task, angles.plan.spec, place, place, column.rotary.begin);
}

/// Whether the second operand is more heads of the view that the first is, as K after Q in a fused
/// projection. One operand costs less to walk than two, and is read in the order of memory.
static inline bool can_join(Span<Task> tasks, const Angles& angles) noexcept {
  if (tasks.count < 2) return false;
  const auto is_plain = [](const Task& task) FASTROPE_INLINE_LAMBDA {
    return !task.has_destination && !task.source.has_slots() && task.gain == Gain::none &&
           task.range == RotaryRange::as_planned && task.source.heads > 0;
  };
  const Task& a = tasks.first[0];
  const Task& b = tasks.first[1];
  const View& x = a.source;
  const View& y = b.source;
  return bytes_between(x.data, y.data) == x.bytes(stride_over(x.heads, x.head_stride)) &&
         angles.plan.head_sets == 1 && is_plain(a) && is_plain(b) && a.kernels == b.kernels &&
         x.element_bytes == y.element_bytes && x.head_stride == y.head_stride &&
         x.token_stride == y.token_stride && x.batch_stride == y.batch_stride;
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
