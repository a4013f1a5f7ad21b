#pragma once

// One thread's work on its twin of a few heads. The kernel in launch.cuh puts the steps in order,
// with what passes between threads; the tests run the same steps on a CPU.

#include <cmath>
#include <cstddef>
#include <type_traits>

#include "fastrope/cuda/angles.cuh"

namespace fastrope::detail::gpu {

/// `x` is the u and the v of N pairs in half pairing, or else N pairs in a row.
template <bool Half, int N>
struct Rotation {
  Floats<N> cos;
  Floats<N> sin;

  FASTROPE_SHARED void operator()(Floats<N> (&x)[2]) const noexcept {
    FASTROPE_UNROLL
    for (int i = 0; i < N; ++i) {
      const int u = Half ? i : 2 * i;
      const int v = Half ? i + N : u + 1;
      cuda::rotate_pair({cos.at[i], sin.at[i]}, x[u / N].at[u % N], x[v / N].at[v % N]);
    }
  }
};

struct Still {
  template <int N>
  FASTROPE_SHARED void operator()(Floats<N> (&/*x*/)[2]) const noexcept {}
};

/// No thread reads a channel that another writes, so work in place needs no barrier.
template <bool Wide, class Types>
class Worker {
 public:
  static constexpr int held_heads = most_heads(Wide);
  using Squares = Floats<held_heads>;

  FASTROPE_SHARED Worker(const CallJob& call, const OperandJob& job, Place place,
                         BlockAngles angles) noexcept
      : call_(call), job_(job) {
    const Spread& spread = job.spread;
    const auto [in_block, in_team] = spread.team_threads.divide(place.thread);
    const int team = place.block * spread.teams_per_block + in_block;
    const auto [line, in_line] = spread.teams_per_line.divide(team);
    const auto [row, head_set] = job.head_sets.divide(line);
    const int first = in_line * spread.heads_per_team;
    const int line_in_block = line - first_line(spread, place);
    row_ = row;
    first_head_ = head_set * job.heads_per_set + first;
    heads_ = job.heads_per_set - first < spread.heads_per_team ? job.heads_per_set - first
                                                               : spread.heads_per_team;
    start_ = in_team * n;
    if (in_block >= spread.teams_per_block || team >= spread.teams || start_ >= job.span)
      heads_ = 0;
    cos_ = angles.values + 2 * job.pairs * line_in_block;
    is_good_ = angles.is_good + line_in_block;
  }

  /// Starts the loads, so that they are under way while the angles are computed.
  FASTROPE_SHARED void begin() noexcept {
    source_ = find_heads<const From>(job_.source);
    if (job_.spread.fits_registers) load(0, twin_at(start_));
  }

  /// Once the angles are there.
  FASTROPE_SHARED void find_destination() noexcept {
    if (heads_ != 0 && !*is_good_) heads_ = 0;
    destination_ = find_heads<To>(job_.destination);
  }

  /// This thread's share of the squares that the norm sees, for each head that it can hold.
  FASTROPE_SHARED Squares squares() noexcept {
    Squares sums{};
    each_step([&](int first, const Twin& twin) {
      const auto add = [&](const auto& rotate) {
        each_head(first, [&](int i) {
          Floats<n> x[2] = {widen(held_[i][0]), widen(held_[i][1])};
          rotate(x);
          sums.at[i] += squares_of(x[0]) + (twin.is_single() ? 0 : squares_of(x[1]));
        });
      };
      if constexpr (Types::when == Gain::after) {
        with_rotation(twin, add);
      } else {
        add(Still{});
      }
    });
    return sums;
  }

  /// `sums` are the whole of those squares, and unused without a norm.
  FASTROPE_SHARED void write(const Squares& sums) noexcept {
    Floats<held_heads> factors;
    for (int i = 0; i < held_heads; ++i) factors.at[i] = factor_of(sums.at[i]);
    each_step([&](int first, const Twin& twin) {
      with_rotation(twin, [&](const auto& rotate) {
        each_head(first, [&](int i) {
          Floats<n> x[2] = {widen(held_[i][0]), widen(held_[i][1])};
          if constexpr (Types::when == Gain::before) apply_gain(x, twin, first + i, factors.at[i]);
          rotate(x);
          if constexpr (Types::when == Gain::after) apply_gain(x, twin, first + i, factors.at[i]);
          To* const head = destination_ + times(first, job_.destination.head_stride) +
                           i * job_.destination.head_stride;
          store_chunk(head + twin.channels[0], result(rotate, held_[i][0], x[0]));
          store_chunk(head + twin.channels[1], result(rotate, held_[i][1], x[1]));
        });
      });
    });
  }

 private:
  using From = typename Types::From;
  using To = typename Types::To;
  static constexpr int n = Wide ? wide_chunk<From> : 1;

  struct Twin {
    int channels[2];  // The first of each chunk.
    int start;
    bool rotates;

    /// An odd chunk is its own twin.
    FASTROPE_SHARED bool is_single() const noexcept { return channels[0] == channels[1]; }
  };

  /// The rotary range is cut in two halves, and so are the other channels. A team's accesses are
  /// then contiguous in either pairing. `start` counts through both first halves.
  FASTROPE_SHARED Twin twin_at(int start) const noexcept {
    const int first = job_.first_channel;
    const int pairs = job_.pairs;
    if (start < pairs) {
      if (n == 1 && !call_.is_half)
        return {{first + 2 * start, first + 2 * start + 1}, start, true};
      return {{first + start, first + start + pairs}, start, true};
    }
    const auto outside = [&](int i) { return i < first ? i : i + 2 * pairs; };
    const int low = start - pairs;
    const int high = low + job_.span - pairs;
    return {{outside(low), outside(high < job_.others ? high : low)}, start, false};
  }

  /// Gives up this thread's heads if their slot is negative, or past the end, which is a fault.
  template <class T>
  FASTROPE_SHARED T* find_heads(const ViewJob& view) noexcept {
    int row = row_;
    if (heads_ != 0 && view.slots.data != nullptr) {
      const Index slot = view.slots.integer(row);
      if (slot >= view.rows) report(call_, Fault::slot);
      if (slot < 0 || slot >= view.rows) heads_ = 0;
      row = static_cast<int>(slot);
    }
    if (heads_ == 0) return nullptr;
    const auto [batch, token] = view.tokens.divide(row);
    return static_cast<T*>(view.data) +
           (times(batch, view.batch_stride) + times(token, view.token_stride) +
            times(first_head_, view.head_stride));
  }

  /// Calls `visit(i)` for each of the held heads, which start at this thread's `first`.
  template <class Visit>
  FASTROPE_SHARED void each_head(int first, const Visit& visit) const noexcept {
    FASTROPE_UNROLL
    for (int i = 0; i < held_heads; ++i) {
      if (first + i >= heads_) break;
      visit(i);
    }
  }

  FASTROPE_SHARED void load(int first, const Twin& twin) noexcept {
    each_head(first, [&](int i) {
      const From* const head =
          source_ + times(first, job_.source.head_stride) + i * job_.source.head_stride;
      held_[i][0] = load_chunk<n>(head + twin.channels[0]);
      held_[i][1] = load_chunk<n>(head + twin.channels[1]);
    });
  }

  /// Only very wide heads and rows take more than one step.
  template <class Visit>
  FASTROPE_SHARED void each_step(const Visit& visit) noexcept {
    FASTROPE_ROLLED
    for (int first = 0; first < heads_; first += held_heads) {
      FASTROPE_ROLLED
      for (int start = start_; start < job_.span; start += n * job_.spread.team_threads.value) {
        const Twin twin = twin_at(start);
        if (!job_.spread.fits_registers) load(first, twin);
        visit(first, twin);
      }
      if constexpr (Types::when != Gain::before) break;  // Only a whole row has more heads.
    }
  }

  FASTROPE_SHARED Floats<n> angles_of(const float* line, int start) const noexcept {
    if constexpr (n == 1) {
      return {line[start]};
    } else {
      // Each interleaved chunk has pairs of its own.
      const int low = call_.is_half ? start : start / 2;
      const int high = low + (call_.is_half ? n : job_.pairs) / 2;
      const Chunk<float, n / 2> halves[] = {load_chunk<n / 2>(line + low),
                                            load_chunk<n / 2>(line + high)};
      Floats<n> both;
      std::memcpy(&both, halves, sizeof both);
      return both;
    }
  }

  /// Branches once for all the held heads, each of which then needs few registers.
  template <class Visit>
  FASTROPE_SHARED void with_rotation(const Twin& twin, const Visit& visit) const noexcept {
    if (!twin.rotates) return visit(Still{});
    const Floats<n> cos = angles_of(cos_, twin.start);
    const Floats<n> sin = angles_of(cos_ + job_.pairs, twin.start);
    if (n == 1 || call_.is_half) return visit(Rotation<true, n>{cos, sin});
    visit(Rotation<false, n>{cos, sin});
  }

  template <class Rotate>
  static FASTROPE_SHARED Chunk<To, n> result(const Rotate& /*rotate*/, const Chunk<From, n>& loaded,
                                             const Floats<n>& computed) noexcept {
    if constexpr (std::is_same_v<Rotate, Still> && std::is_same_v<From, To> &&
                  Types::when == Gain::none) {
      return loaded;  // Even a NaN keeps its bits.
    } else {
      return narrow<To>(computed);
    }
  }

  static FASTROPE_SHARED float squares_of(const Floats<n>& x) noexcept {
    float sum = 0;
    for (const float value : x.at) sum += value * value;
    return sum;
  }

  FASTROPE_SHARED float factor_of(float squares) const noexcept {
    const GainJob& gain = job_.gain;
    if (!gain.normalises) return gain.scale;
    const float mean = squares * gain.per_square + gain.epsilon;
#ifdef __CUDA_ARCH__
    return gain.scale * rsqrtf(mean);
#else
    return gain.scale / std::sqrt(mean);
#endif
  }

  /// Each head loads its weights again, as holding them too would spill registers.
  FASTROPE_SHARED void apply_gain(Floats<n> (&x)[2], const Twin& twin, int head,
                                  float factor) const noexcept {
    const GainJob& gain = job_.gain;
    FASTROPE_UNROLL
    for (int side = 0; side < 2; ++side) {
      if (gain.weights.data != nullptr) {
        const Floats<n> weights = load_floats<n>(
            gain.weights, (first_head_ + head) * gain.weight_step + twin.channels[side]);
        for (int i = 0; i < n; ++i) x[side].at[i] *= weights.at[i] + gain.weight_offset;
      }
      for (float& value : x[side].at) value *= factor;
    }
  }

  const CallJob& call_;
  const OperandJob& job_;
  int row_;
  int first_head_;
  int heads_;  // 0 if this thread has nothing to do.
  int start_;  // Of its first twin.
  const float* cos_;
  const bool* is_good_;
  const From* source_;  // Its first head.
  To* destination_;
  Chunk<From, n> held_[std::size_t{held_heads}][2];
};

}  // namespace fastrope::detail::gpu
