#pragma once

// A valid call, drawn at random: its plan, positions, layouts and options, and its right result.

#include <cmath>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "support/random/formula.hpp"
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

/// One operand with the options that its types allow, and sometimes a plain view beside it.
template <class Source, class Destination, Gain When, template <class> class Buffer = GuardedBuffer,
          bool ForGpu = false>
class RandomCall {
 public:
  using Real = detail::Arithmetic<Source, Destination>;

  explicit RandomCall(Draw& draw) : draw_(draw) {
    choose_storage();
    choose_gain();
    for (Index row = 0; row < rows(); ++row) expect_row(row);
  }

  const Plan& plan() const { return plan_; }
  Action action() const { return action_; }
  Index batches() const { return batches_; }
  Index rows() const { return batches_ * tokens_; }
  const Positions& positions() const { return positions_.positions(); }
  /// If not 0, every position is a row of a table that has this many.
  Index table_rows() const {
    return small_positions_ ? RandomPositions<Buffer>::small_limit + 2 * rows() : 0;
  }

  /// Returns `run(operand, view)` on the initial values. The view may have no heads.
  template <class Run>
  auto with_operands(const Run& run) {
    source_->reset();
    if (destination_) destination_->reset();
    Heads<Source> own = source_->view();
    Heads<Source> beside = own;
    own.heads = heads_;
    beside.heads -= heads_;
    if (beside.heads > 0) beside.data += heads_ * own.head_stride;

    auto made = reads_slots_ ? operand(own, held_slots_, rows()) : operand(own);
    if (!rotates_) made = made.unrotated();
    if (rotates_ && own_offset_) made = made.rotary_offset(first_channel_);
    if constexpr (std::is_same_v<Source, Destination> && When == Gain::none) {
      if (!destination_ && !reads_slots_ && rotates_ && !own_offset_) return run(own, beside);
    }
    if constexpr (std::is_same_v<Source, Destination>) {
      if (!destination_) return run(with_gain(made), beside);
    }
    const Heads<Destination>& view = destination_->view();
    return run(with_gain(writes_slots_ ? made.into(view, held_slots_, rows()) : made.into(view)),
               beside);
  }

  std::string mismatch() const {
    return source_->mismatch() + (destination_ ? destination_->mismatch() : "");
  }

 private:
  static constexpr Index unit =
      std::max(detail::Element<Source>::channels, detail::Element<Destination>::channels);
  static constexpr bool is_staged = unit > 1 || When != Gain::none;

  void choose_storage() {
    const bool in_place = std::is_same_v<Source, Destination> && !draw_.one_in(3);
    reads_slots_ = batches_ == 1 && draw_.one_in(6);
    writes_slots_ = !in_place && !reads_slots_ && draw_.one_in(2);
    const Index block = draw_.between(1, 8);
    const Index blocks = rows() / block + draw_.between(1, 2);
    slots_ = random_slots(draw_, rows(), blocks * block);
    held_slots_ = arrays_.template hold<std::int32_t>(slots_);

    const bool has_company =
        !reads_slots_ && !own_offset_ && std::is_same_v<Source, Destination> && draw_.one_in(2);
    const Index all_heads = heads_ + (has_company ? plan_.head_sets() * draw_.between(1, 3) : 0);
    source_.emplace(draw_, reads_slots_ ? blocks : batches_, reads_slots_ ? block : tokens_,
                    all_heads, channels_);
    if (!in_place)
      destination_.emplace(draw_, writes_slots_ ? blocks : batches_,
                           writes_slots_ ? block : tokens_, heads_, channels_);
  }

  void choose_gain() {
    if (When == Gain::none) return;
    normalises_ = When == Gain::after || !draw_.one_in(4);
    scale_ = normalises_ && draw_.one_in(2) ? 1 : 2 * draw_.real();
    if (When == Gain::before && normalises_)
      norm_ = static_cast<Norm>(draw_.between(0, plan_.head_sets() == 1 || !ForGpu ? 2 : 1));
    if (!normalises_ || draw_.one_in(4)) return;
    weights_ = doubles(test::random_elements(channels_ * (norm_ == Norm::whole_row ? heads_ : 1),
                                             static_cast<unsigned>(draw_.between(0, 999))));
    held_weights_ = arrays_.template hold<float>(weights_);
  }

  template <class Made>
  auto with_gain(const Made& made) const {
    if constexpr (When == Gain::after) {
      return made.rms_norm_after(held_weights_, epsilon).scale(scale_);
    } else if constexpr (When == Gain::before) {
      return normalises_ ? made.rms_norm(held_weights_, epsilon, norm_).scale(scale_)
                         : made.scale(scale_);
    } else {
      return made;
    }
  }

  void expect_gain(Bounded& head, Index index, double row_squares) const {
    const bool whole = norm_ == Norm::whole_row;
    const double mean = whole ? row_squares / static_cast<double>(heads_ * channels_)
                              : sum_of_squares(head.values) / static_cast<double>(channels_);
    const double factor = normalises_ ? scale_ / std::sqrt(mean + epsilon) : scale_;
    const double inherited =
        std::sqrt(sum_of_squares(head.bounds) / static_cast<double>(channels_) / (mean + epsilon));
    apply_gain(head, gain_error<Real>(channels_) + inherited, [&](std::size_t c) {
      if (weights_.empty()) return factor;
      return factor * ((weights_.data() + (whole ? index * channels_ : 0))[c] +
                       (norm_ == Norm::per_head_plus_one ? 1 : 0));
    });
  }

  void expect_row(Index row) {
    const Index slot = element_at(slots_, row);
    const Index from = reads_slots_ ? slot : row;
    if (from < 0) return;
    std::vector<std::vector<Turn>> turns;
    for (Index set = 0; set < plan_.head_sets(); ++set)
      turns.push_back(turns_at<Real>(plan_, action_, set,
                                     [&](Index axis) { return positions_.coordinate(row, axis); }));
    const auto initial = [&](Index head) {
      return Bounded{source_->initial_head(from, head),
                     Values(static_cast<std::size_t>(channels_))};
    };
    const auto turn = [&](Bounded& head, Index index, Index among) {
      apply_turns(head, element_at(turns, index * plan_.head_sets() / among), plan_.spec(),
                  first_channel_);
    };

    for (Index index = heads_; index < source_->view().heads; ++index) {
      Bounded head = initial(index);
      turn(head, index - heads_, source_->view().heads - heads_);
      source_->expect(from, index, head);
    }
    if (writes_slots_ && slot < 0) return;
    double row_squares = 0;
    for (Index index = 0; index < heads_ && norm_ == Norm::whole_row; ++index)
      row_squares += sum_of_squares(initial(index).values);
    for (Index index = 0; index < heads_; ++index) {
      Bounded head = initial(index);
      if (When == Gain::before) expect_gain(head, index, row_squares);
      if (rotates_) turn(head, index, heads_);
      if (When == Gain::after) expect_gain(head, index, row_squares);
      if (destination_) {
        destination_->expect(writes_slots_ ? slot : row, index, head);
      } else {
        source_->expect(from, index, head);
      }
    }
  }

  static constexpr double epsilon = 0x1p-10;

  Draw& draw_;
  Plan plan_ = random_plan(draw_, unit, is_staged ? 900 : 1200, !ForGpu);
  Action action_ = static_cast<Action>(draw_.between(0, 3));
  bool is_wide_ = plan_.pairs() > 128;
  Index batches_ = draw_.one_in(2) ? 1 : draw_.between(2, 3);
  Index tokens_ =
      draw_.between(1, draw_.one_in(12) && !is_wide_ ? (draw_.one_in(12) ? 300 : 40) : 3);
  Index heads_ = plan_.head_sets() * draw_.between(1, draw_.one_in(8) && tokens_ < 40 ? 40 : 3);
  bool rotates_ = !draw_.one_in(12);
  bool own_offset_ = draw_.one_in(8);
  Index channels_ = plan_.spec().head_dim + (own_offset_ ? unit * draw_.between(0, 3) : 0);
  Index first_channel_ = own_offset_ ? draw_.between(0, channels_ - plan_.spec().rotary_dim)
                                     : plan_.spec().rotary_offset;
  bool small_positions_ = plan_.axes() == 1 && draw_.one_in(4);
  RandomPositions<Buffer> positions_{draw_, batches_, tokens_, plan_.axes(), small_positions_};

  Arrays<Buffer> arrays_;
  bool reads_slots_ = false;
  bool writes_slots_ = false;
  std::vector<Index> slots_;
  const std::int32_t* held_slots_ = nullptr;
  std::optional<RandomArray<Source, Buffer>> source_;
  std::optional<RandomArray<Destination, Buffer>> destination_;  // Absent in place.

  bool normalises_ = false;
  Norm norm_ = Norm::per_head;
  double scale_ = 1;
  Values weights_;
  const float* held_weights_ = nullptr;
};

}  // namespace fastrope::test
