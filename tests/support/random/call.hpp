#pragma once

// A valid call, drawn at random, and its right result.

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "support/random/formula.hpp"
#include "support/random/options.hpp"

namespace fastrope::test {

/// Normalises and scales the head at `index` of a row whose squares sum to `row_squares`.
template <class Real, class Options>
void expect_gain(const Options& call, Bounded& head, Index index, double row_squares) {
  const bool whole = call.norm == Norm::whole_row;
  const auto channels = static_cast<double>(call.channels);
  const double mean = whole ? row_squares / (static_cast<double>(call.heads) * channels)
                            : sum_of_squares(head.values) / channels;
  const double factor = call.scale / (call.normalises ? std::sqrt(mean + call.epsilon) : 1);
  const double inherited =
      std::sqrt(sum_of_squares(head.bounds) / channels / (mean + call.epsilon));
  apply_gain(head, gain_error<Real>(call.channels) + inherited, [&](std::size_t c) {
    if (call.weights.empty()) return factor;
    return factor * ((call.weights.data() + (whole ? index * call.channels : 0))[c] +
                     (call.norm == Norm::per_head_plus_one ? 1 : 0));
  });
}

/// Tells the arrays what the call should leave of one row. In place, they are the same.
template <class Real, class Options>
void expect_row(const Options& call, Index row, AnyArray& source, AnyArray& destination) {
  const Index slot = element_at(call.slots, row);
  const Index from = call.reads_slots ? slot : row;
  if (from < 0) return;
  const Plan& plan = call.plan;
  std::vector<std::vector<Turn>> turns;
  for (Index set = 0; set < plan.head_sets(); ++set)
    turns.push_back(turns_at<Real>(
        plan, call.action, set, [&](Index axis) { return call.positions.coordinate(row, axis); }));
  const auto initial = [&](Index head) {
    return Bounded{source.initial_head(from, head),
                   Values(static_cast<std::size_t>(call.channels))};
  };
  const auto turn = [&](Bounded& head, Index index, Index among) {
    apply_turns(head, element_at(turns, index * plan.head_sets() / among), plan.spec(),
                call.first_channel);
  };

  for (Index index = 0; index < call.heads_beside; ++index) {
    Bounded head = initial(call.heads + index);
    turn(head, index, call.heads_beside);
    source.expect(from, call.heads + index, head);
  }
  if (call.writes_slots && slot < 0) return;
  const Index to = call.writes_slots ? slot : row;
  double row_squares = 0;
  for (Index index = 0; index < call.heads && call.norm == Norm::whole_row; ++index)
    row_squares += sum_of_squares(initial(index).values);
  for (Index index = 0; index < call.heads; ++index) {
    Bounded head = initial(index);
    if (call.gain == Gain::before) expect_gain<Real>(call, head, index, row_squares);
    if (call.rotates) turn(head, index, call.heads);
    if (call.gain == Gain::after) expect_gain<Real>(call, head, index, row_squares);
    destination.expect(call.in_place ? from : to, index, head);
  }
}

/// One operand with the options that its types allow, and sometimes a plain view beside it.
template <class Source, class Destination, Gain When, template <class> class Buffer = GuardedBuffer,
          bool ForGpu = false>
class RandomCall {
 public:
  using Real = detail::Arithmetic<Source, Destination>;

  explicit RandomCall(Draw& draw)
      : call_(draw, unit, When, keeps_type, ForGpu),
        source_(draw, call_.reads_slots ? call_.blocks : call_.batches,
                call_.reads_slots ? call_.block : call_.tokens, call_.heads + call_.heads_beside,
                call_.channels) {
    AnyArray* written = &source_;
    if (!call_.in_place) {
      written = &destination_.emplace(draw, call_.writes_slots ? call_.blocks : call_.batches,
                                      call_.writes_slots ? call_.block : call_.tokens, call_.heads,
                                      call_.channels);
    }
    for (Index row = 0; row < rows(); ++row) expect_row<Real>(call_, row, source_, *written);
  }

  const Plan& plan() const { return call_.plan; }
  Action action() const { return call_.action; }
  Index batches() const { return call_.batches; }
  Index rows() const { return call_.rows(); }
  const Positions& positions() const { return call_.positions.positions(); }
  /// If not 0, every position is a row of a table that has this many.
  Index table_rows() const {
    return call_.small_positions ? RandomPositions<Buffer>::small_limit + 2 * rows() : 0;
  }

  /// Returns `run(operand, view)` on the initial values. The view may have no heads.
  template <class Run>
  auto with_operands(const Run& run) {
    source_.reset();
    if (destination_) destination_->reset();
    Heads<Source> own = source_.view();
    Heads<Source> beside = own;
    own.heads = call_.heads;
    beside.heads = call_.heads_beside;
    if (beside.heads > 0) beside.data += own.heads * own.head_stride;

    auto made = call_.reads_slots ? operand(own, call_.held_slots, rows()) : operand(own);
    if (!call_.rotates) made = made.unrotated();
    if (call_.rotates && call_.own_offset) made = made.rotary_offset(call_.first_channel);
    if constexpr (keeps_type && When == Gain::none) {
      if (call_.in_place && !call_.reads_slots && call_.rotates && !call_.own_offset)
        return run(own, beside);
    }
    if constexpr (keeps_type) {
      if (call_.in_place) return run(with_gain(made), beside);
    }
    const Heads<Destination>& view = destination_->view();
    return run(
        with_gain(call_.writes_slots ? made.into(view, call_.held_slots, rows()) : made.into(view)),
        beside);
  }

  std::string mismatch() const {
    return source_.mismatch() + (destination_ ? destination_->mismatch() : "");
  }

 private:
  static constexpr Index unit =
      std::max(detail::Element<Source>::channels, detail::Element<Destination>::channels);
  static constexpr bool keeps_type = std::is_same_v<Source, Destination>;

  template <class Made>
  auto with_gain(const Made& made) const {
    if constexpr (When == Gain::after) {
      return made.rms_norm_after(call_.held_weights, call_.epsilon).scale(call_.scale);
    } else if constexpr (When == Gain::before) {
      return call_.normalises
                 ? made.rms_norm(call_.held_weights, call_.epsilon, call_.norm).scale(call_.scale)
                 : made.scale(call_.scale);
    } else {
      return made;
    }
  }

  RandomOptions<Buffer> call_;
  RandomArray<Source, Buffer> source_;
  std::optional<RandomArray<Destination, Buffer>> destination_;  // Absent in place.
};

}  // namespace fastrope::test
