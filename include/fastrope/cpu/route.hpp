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
  Pass passes[9];
};

/// An operand on the CPU.
struct Task : AnyOperand {
  const Kernels* kernels;  // These two are given for the first path, and moved on to the call's.
  const AngleKernel* make_angles;
  Index heads;        // Its own and those of operands that were joined to it; 0 if it was.
  bool in_columns;    // Too wide for one tile or buffer. Each column then gets its own route.
  bool in_one_slice;  // Each tile's share goes straight to the kernels.
  Kernel by_plan;     // If not null, it can replace the tile and the one pass.
  Route route;

  FASTROPE_INLINE bool uses_buffer() const noexcept {
    return kernels->load != nullptr || kernels->scale_after != nullptr || kernels->store != nullptr;
  }
};

/// Where a pass reads or writes.
struct Place {
  Index token_step;
  Index head_step;
  Index first_channel;
  Index element_bytes;
  int channel_shift;
  bool is_buffer;

  FASTROPE_INLINE Index offset_of(Index channel) const noexcept {
    return (channel - first_channel) * element_bytes >> channel_shift;
  }
};

static FASTROPE_INLINE Place place_of(const View& view) noexcept {
  return {view.row_step(),    view.bytes(view.head_stride), 0,
          view.element_bytes, view.channel_shift,           false};
}

static inline Pass& add_pass(Route& route, Kernel kernel, const Place& from, const Place& to,
                             Index channel, Index count) noexcept {
  Pass& pass = route.passes[route.pass_count++];
  pass.kernel = kernel;
  pass.start = {from.offset_of(channel), to.offset_of(channel)};
  pass.token = {from.token_step, to.token_step};
  pass.head = {from.head_step, to.head_step};
  pass.count = count;
  pass.channel = channel;
  pass.reads_buffer = from.is_buffer;
  pass.writes_buffer = to.is_buffer;
  return pass;
}

static FASTROPE_INLINE void add_stage(Route& route, Kernel kernel, const Place& from,
                                      const Place& to, Range channels) noexcept {
  if (channels.size() > 0) add_pass(route, kernel, from, to, channels.begin, channels.size());
}

/// The route's pairs, from channel `u` on.
static FASTROPE_INLINE void add_rotation(Route& route, const Kernels& kernels, const Spec& spec,
                                         const Place& from, const Place& to, Index u) noexcept {
  const bool half = spec.pairing == Pairing::half;
  const Index pairs = route.pairs.size();
  const auto partner = [&](const Place& place) FASTROPE_INLINE_LAMBDA {
    return place.offset_of(place.first_channel + (place.is_buffer ? pairs : pairs_of(spec)));
  };
  if (pairs == 0) return;
  const Rotations& rotate = kernels.rotate[half ? 0 : 1];
  add_pass(route, rotate.for_pairs(pairs), from, to, u, pairs).partner = {partner(from),
                                                                          partner(to)};
}

/// `u` and `v` are the channels to work on, which the buffer holds end to end. `v` is empty, except
/// in a column of half pairing.
static FASTROPE_NOINLINE void add_stages(Route& route, const Task& task, const Spec& spec, Range u,
                                         Range v, Range rotary) noexcept {
  const Kernels& kernels = *task.kernels;
  const Place source = place_of(task.source);
  const Place destination = place_of(task.destination());
  const Index head_bytes = (u.size() + v.size()) * kernels.real_bytes;
  const Place buffer{
      route.slice_heads * head_bytes, head_bytes, u.begin, kernels.real_bytes, 0, true};
  Place buffer_of_v = buffer;
  buffer_of_v.first_channel = v.begin - u.size();
  const bool loads = kernels.load != nullptr;
  const bool stores = kernels.store != nullptr;
  const Place& from = loads ? buffer : source;
  const Place& to = stores || task.gain == Gain::after ? buffer : destination;

  if (task.normalises_rows()) {
    if (loads) add_stage(route, kernels.load, source, buffer, u);
    add_stage(route, kernels.sum_squares, from, from, u);
    route.row_passes = route.pass_count;
  }
  if (loads) {
    add_stage(route, kernels.load, source, buffer, u);
    add_stage(route, kernels.load, source, buffer_of_v, v);
  }
  const auto add_factors = [&](const Place& place) {
    const bool normalises = task.norms > 0 && !task.normalises_rows();
    if (normalises) add_stage(route, kernels.sum_squares, place, place, u);
    add_pass(route, kernels.find_factors, place, place, u.begin, normalises ? u.size() : 0);
  };
  if (task.gain == Gain::before) add_factors(from);
  if (!from.is_buffer || !to.is_buffer || task.gain == Gain::before) {
    add_stage(route, kernels.convert, from, to, {u.begin, rotary.begin});
    add_stage(route, kernels.convert, from, to, {rotary.end, u.end});
  }
  add_rotation(route, kernels, spec, from, to, rotary.begin);
  if (task.gain == Gain::after) {
    add_factors(buffer);
    add_stage(route, kernels.scale_after, buffer, stores ? buffer : destination, u);
  }
  if (stores) {
    add_stage(route, kernels.store, buffer, destination, u);
    add_stage(route, kernels.store, buffer_of_v, destination, v);
  }
}

/// Copies what `channels` has outside `written`, bit for bit.
static FASTROPE_NOINLINE void add_copies(Route& route, const Task& task, Range channels,
                                         Range written) noexcept {
  const Place source = place_of(task.source);
  const Range sides[] = {{channels.begin, written.begin}, {written.end, channels.end}};
  for (const Range side : sides) {
    if (side.size() <= 0) continue;
    add_pass(route, task.kernels->copy_bytes, source, place_of(task.destination()), side.begin,
             source.offset_of(side.size()));
  }
}

/// Slices of about `prefetch_bytes` of the source, and at most `most_heads` heads of all tokens.
static FASTROPE_NOINLINE void choose_slices(Route& route, const Task& task, Index most_heads,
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
  route.lookahead = source.has_slots() ? 0 : stride_over(ahead, source.row_step());
  if (task.heads > 1 && route.lookahead > wide_prefetch_bytes &&
      source.row_step() == stride_over(task.heads, head_step))
    route.lookahead = (wide_prefetch_bytes / head_step + 1) * head_step;
}

/// A route for `pairs` and `channels`: all of both, or in a column some of one and none of the
/// other.
static FASTROPE_INLINE void lay_route(Route& route, const Task& task, const Angles& angles,
                                      Range pairs, Range channels) noexcept {
  const Spec& spec = angles.plan.spec;
  const bool is_staged = task.gain != Gain::none || task.uses_buffer();
  const bool is_column = channels.size() == 0;
  const bool has_v = is_column && spec.pairing == Pairing::half;
  const Index first = task.rotary_range(spec).begin + (has_v ? 1 : 2) * pairs.begin;
  const Range rotary = pairs.size() == 0 ? Range{channels.end, channels.end}
                                         : Range{first, first + (has_v ? 1 : 2) * pairs.size()};
  // Channels that neither turn nor change keep their bits, and q8_0 whole blocks of them.
  const bool keeps_bits = task.source.type == task.destination().type && task.gain == Gain::none;
  const Index block = task.source.type == ChannelType::q8_0 ? q8_0::channels : 1;
  const Range written = keeps_bits || is_column
                            ? Range{rotary.begin & -block, (rotary.end + block - 1) & -block}
                            : channels;
  const bool copies = written.size() < channels.size() && !task.overwrites_source();

  route.pairs = pairs;
  route.row_passes = route.pass_count = 0;
  route.slice_tokens = 1;
  route.slice_heads = task.heads;
  // Where the data is in L1, or one block covers a head, groups would only reload angles.
  route.group = angles.grid.rows() == 1 || is_staged || pairs.size() <= 32
                    ? unlimited
                    : heads_per_group * (task.source.element_bytes == 2 ? 2 : 1);
  route.lookahead = task.source.bytes(stride_over(heads_per_group, task.source.head_stride));
  route.is_head_major = false;
  Index most_heads = unlimited;
  if (is_staged) {
    const Index head_bytes = (has_v ? 2 : 1) * written.size() * task.kernels->real_bytes;
    most_heads = head_bytes * max_staged_heads <= buffer_bytes ? max_staged_heads
                                                               : buffer_bytes / head_bytes;
    route.slice_heads = smaller(task.heads, most_heads);
  }
  if (angles.grid.rows() > 1) {
    const bool in_passes = copies || written.size() > rotary.size();
    if (in_passes && !is_staged)
      most_heads = larger(slice_bytes / task.source.bytes(task.source.head_dim), 1);
    choose_slices(route, task, most_heads, angles.plan.head_sets > 1 && pairs.size() > 0);
  }

  if (copies) add_copies(route, task, channels, written);
  if (is_staged || written.size() > rotary.size()) {
    const Range v{rotary.begin + pairs_of(spec), rotary.end + pairs_of(spec)};
    add_stages(route, task, spec, written, has_v ? v : Range{0, 0}, rotary);
  } else {
    add_rotation(route, *task.kernels, spec, place_of(task.source), place_of(task.destination()),
                 rotary.begin);
  }
}

/// Whether the second operand is more heads of the view that the first is, as K after Q in a fused
/// projection. One operand costs less to walk than two, and is read in the order of memory.
static FASTROPE_INLINE bool can_join(Span<Task> tasks, const Angles& angles) noexcept {
  if (tasks.count < 2 || angles.plan.head_sets != 1) return false;
  const auto is_plain = [](const Task& task) FASTROPE_INLINE_LAMBDA {
    return !task.has_destination && !task.source.has_slots() && task.gain == Gain::none &&
           task.range == RotaryRange::as_planned && !task.is_absent();
  };
  const Task& a = tasks.first[0];
  const Task& b = tasks.first[1];
  const View& x = a.source;
  const View& y = b.source;
  return bytes_between(x.data, y.data) == x.bytes(stride_over(x.heads, x.head_stride)) &&
         is_plain(a) && is_plain(b) && a.kernels == b.kernels &&
         x.element_bytes == y.element_bytes && x.head_stride == y.head_stride &&
         x.token_stride == y.token_stride && x.batch_stride == y.batch_stride;
}

/// `tile_rows` is the most rows that the task will be given at once.
static FASTROPE_INLINE void route_task(Task& task, const Angles& angles, Index tile_rows,
                                       Index all_heads) noexcept {
  const Index pairs = task.rotates() ? pairs_of(angles.plan.spec) : 0;
  const Index channels = task.source.channels();
  task.in_columns =
      pairs > max_tile_pairs || (channels > max_staged_channels && task.uses_buffer());
  task.in_one_slice = false;
  if (task.in_columns) return;
  lay_route(task.route, task, angles, {0, pairs}, {0, channels});
  task.in_one_slice = task.gain == Gain::none && !task.uses_buffer() && !task.has_slots() &&
                      angles.plan.head_sets == 1 && task.route.slice_heads == task.heads &&
                      task.route.slice_tokens >= tile_rows && task.source.has_even_rows() &&
                      task.destination().has_even_rows();
  const Rotations& rotate = task.kernels->rotate[angles.plan.spec.pairing == Pairing::half ? 0 : 1];
  // With conversions in it too, one chain of latency is too long to overlap over many tokens.
  const bool is_alone = task.heads == all_heads && all_heads <= 2 &&
                        (tile_rows <= 4 || task.source.element_bytes > 2);
  task.by_plan = is_alone && !angles.is_table() && angles.plan.axes == 1 && pairs > 0 &&
                         pairs % pairs_per_group == 0 && task.route.pass_count == 1
                     ? rotate.by_plan
                     : nullptr;
}

}  // namespace fastrope::detail
