#pragma once

// All that is drawn for a random call but its data. It names no element type, so it compiles once.

#include <cmath>
#include <numeric>
#include <vector>

#include "support/random/positions.hpp"

namespace fastrope::test {

struct GivenFrequencies {
  Frequencies given;

  Result<Frequencies> frequencies(const Spec& /*spec*/) const { return given; }
};

/// Heads are a multiple of `unit` channels.
inline Plan random_plan(Draw& draw, Index unit, Index most_pairs, bool may_have_runs = false) {
  const Index step = draw.one_in(3) ? 8 : 1;  // Round sizes take other paths.
  const Index pairs = step * draw.between(1, (draw.one_in(60)  ? most_pairs
                                              : draw.one_in(8) ? 136
                                                               : 72) /
                                                 step);
  const Index offset = draw.one_in(4) ? step * draw.between(1, 40 / step) : 0;
  const Index rest = draw.one_in(4) ? step * draw.between(1, 40 / step) : 0;
  const Index head_dim = (offset + 2 * pairs + rest + unit - 1) / unit * unit;
  const Pairing pairing = draw.one_in(2) ? Pairing::half : Pairing::interleaved;
  Frequencies given;
  given.magnitude = draw.one_in(2) ? 1 : 1.25 + draw.real() / 2;
  given.head_sets = draw.one_in(5) ? draw.between(2, 3) : 1;
  given.axes = draw.one_in(5) ? draw.between(2, 3) : 1;
  while (count(given.values) < given.head_sets * given.axes * pairs) {
    const int exponent = static_cast<int>(draw.between(-12, 3));
    given.values.push_back(std::ldexp(draw.real(), exponent));
  }
  const bool has_runs = may_have_runs && pairs <= 1024 && draw.one_in(3);
  const Index runs = has_runs ? std::gcd(pairs, draw.between(2, 12)) : 1;
  return *make_plan({head_dim, 10000, pairing, 2 * pairs, offset, runs}, GivenFrequencies{given});
}

/// Distinct rows of a cache, in runs, and some that are skipped.
inline std::vector<Index> random_slots(Draw& draw, Index size, Index cache_rows) {
  std::vector<Index> slots(static_cast<std::size_t>(cache_rows));
  std::iota(slots.begin(), slots.end(), 0);
  for (Index swaps = draw.between(0, size); swaps > 0; --swaps) {
    const Index other = draw.between(0, cache_rows - 1);
    std::swap(element_at(slots, draw.between(0, size - 1)), element_at(slots, other));
  }
  slots.resize(static_cast<std::size_t>(size));
  for (Index& slot : slots) slot = draw.one_in(8) ? draw.between(-3, -1) : slot;
  return slots;
}

template <template <class> class Buffer>
struct RandomOptions {
  /// Heads are a multiple of `unit` channels.
  RandomOptions(Draw& its_draw, Index its_unit, Gain its_gain, bool keeps_type, bool for_gpu)
      : draw(its_draw),
        unit(its_unit),
        gain(its_gain),
        plan(random_plan(draw, unit, unit > 1 || gain != Gain::none ? 900 : 1200, !for_gpu)) {
    choose_storage(keeps_type);
    if (gain != Gain::none) choose_gain(plan.head_sets() == 1 || !for_gpu);
  }

  Index rows() const { return batches * tokens; }

  static constexpr double epsilon = 0x1p-10;

  Draw& draw;
  Index unit;
  Gain gain;
  Plan plan;
  Action action = static_cast<Action>(draw.between(0, 3));
  bool is_wide = plan.pairs() > 128;
  Index batches = draw.one_in(2) ? 1 : draw.between(2, 3);
  Index tokens = draw.between(1, draw.one_in(12) && !is_wide ? (draw.one_in(12) ? 300 : 40) : 3);
  Index heads = plan.head_sets() * draw.between(1, draw.one_in(8) && tokens < 40 ? 40 : 3);
  bool rotates = !draw.one_in(12);
  bool own_offset = draw.one_in(8);
  Index channels = plan.spec().head_dim + (own_offset ? unit * draw.between(0, 3) : 0);
  Index first_channel =
      own_offset ? draw.between(0, channels - plan.spec().rotary_dim) : plan.spec().rotary_offset;
  bool small_positions = plan.axes() == 1 && draw.one_in(4);
  RandomPositions<Buffer> positions{draw, batches, tokens, plan.axes(), small_positions};

  Arrays<Buffer> arrays;
  bool in_place = false;
  bool reads_slots = false;
  bool writes_slots = false;
  Index block = draw.between(1, 8);
  Index blocks = rows() / block + draw.between(1, 2);
  std::vector<Index> slots = random_slots(draw, rows(), blocks* block);
  const std::int32_t* held_slots = arrays.template hold<std::int32_t>(slots);
  Index heads_beside = 0;  ///< Of a plain view, after the operand's own in each row.

  bool normalises = false;
  Norm norm = Norm::per_head;
  double scale = 1;
  Values weights;
  const float* held_weights = nullptr;

 private:
  void choose_storage(bool keeps_type) {
    in_place = keeps_type && !draw.one_in(3);
    reads_slots = batches == 1 && draw.one_in(6);
    writes_slots = !in_place && !reads_slots && draw.one_in(2);
    if (!reads_slots && !own_offset && keeps_type && draw.one_in(2))
      heads_beside = plan.head_sets() * draw.between(1, 3);
  }

  void choose_gain(bool may_norm_rows) {
    normalises = gain == Gain::after || !draw.one_in(4);
    scale = normalises && draw.one_in(2) ? 1 : 2 * draw.real();
    if (gain == Gain::before && normalises)
      norm = static_cast<Norm>(draw.between(0, may_norm_rows ? 2 : 1));
    if (!normalises || draw.one_in(4)) return;
    weights = doubles(random_elements(channels * (norm == Norm::whole_row ? heads : 1),
                                      static_cast<unsigned>(draw.between(0, 999))));
    held_weights = arrays.template hold<float>(weights);
  }
};

}  // namespace fastrope::test
