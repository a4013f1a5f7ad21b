#pragma once

// One thread's arithmetic on a few heads of a token.

#include <cmath>
#include <cstddef>
#include <type_traits>

#include "fastrope/cuda/job.cuh"
#include "fastrope/cuda/turn.cuh"

// Arrays stay in registers only if every loop over them is unrolled.
#ifdef __CUDA_ARCH__
#define FASTROPE_UNROLL _Pragma("unroll")
#else
#define FASTROPE_UNROLL
#endif

namespace fastrope::detail::gpu {

/// A number for each of the heads that a thread holds.
struct PerHead {
  float of[held_heads];
};

/// `x` is the u and the v of N pairs in half pairing, or else 2N channels in a row.
template <bool Half, int N>
static FASTROPE_SHARED void rotate_chunks(const Turns<N>& turns, Chunk<float, N> (&x)[2]) noexcept {
  FASTROPE_UNROLL
  for (int i = 0; i < N; ++i) {
    const int u = Half ? i : 2 * i;
    const int v = Half ? i + N : u + 1;
    cuda::rotate_pair(turns.of[i], x[u / N].at[u % N], x[v / N].at[v % N]);
  }
}

/// Up to `held_heads` heads, in chunks of N channels. `thread` counts within the team.
template <int N, class Types>
struct HeldHeads {
  using From = typename Types::From;
  using To = typename Types::To;
  using Floats = Chunk<float, N>;

  const OperandJob& job;
  const std::byte* source_row;
  std::byte* destination_row;
  int first;
  int count;

  /// This thread's share of each head's squares. Those that rotate count `rotary_weight` times.
  FASTROPE_SHARED PerHead squares(int thread, float rotary_weight) const noexcept {
    PerHead sums{};
    for (int channel = thread * N; channel < job.channels; channel += job.team_threads * N) {
      const bool rotates =
          channel >= job.first_channel && channel < job.first_channel + 2 * job.pairs;
      FASTROPE_UNROLL
      for (int head = 0; head < held_heads; ++head) {
        if (head >= count) continue;
        float sum = 0;
        for (const float x : convert<float>(load(head, channel)).at) sum += x * x;
        sums.of[head] += rotates ? sum * rotary_weight : sum;
      }
    }
    return sums;
  }

  /// `turns_from(pair)` gives the angles of N pairs.
  template <bool Half, class TurnsAt>
  FASTROPE_SHARED void rotate(int thread, const PerHead& factors,
                              const TurnsAt& turns_from) const noexcept {
    for (int pair = thread * N; pair < job.pairs; pair += job.team_threads * N) {
      const int low = job.first_channel + (Half ? pair : 2 * pair);
      const int high = low + (Half ? job.pairs : N);
      // All the loads are under way while the angles are computed.
      Chunk<From, N> lows[held_heads]{};
      Chunk<From, N> highs[held_heads]{};
      FASTROPE_UNROLL
      for (int head = 0; head < held_heads; ++head) {
        if (head >= count) continue;
        lows[head] = load(head, low);
        highs[head] = load(head, high);
      }
      const Turns<N> turns = turns_from(pair);
      FASTROPE_UNROLL
      for (int head = 0; head < held_heads; ++head) {
        if (head >= count) continue;
        Floats x[2] = {gained<Gain::before>(convert<float>(lows[head]), head, low, factors),
                       gained<Gain::before>(convert<float>(highs[head]), head, high, factors)};
        rotate_chunks<Half>(turns, x);
        store(head, low, convert<To>(gained<Gain::after>(x[0], head, low, factors)));
        store(head, high, convert<To>(gained<Gain::after>(x[1], head, high, factors)));
      }
    }
  }

  /// The channels outside the rotary range.
  FASTROPE_SHARED void copy(int thread, const PerHead& factors) const noexcept {
    for (int i = thread * N; i < job.channels - 2 * job.pairs; i += job.team_threads * N) {
      const int channel = i < job.first_channel ? i : i + 2 * job.pairs;
      FASTROPE_UNROLL
      for (int head = 0; head < held_heads; ++head) {
        if (head >= count) continue;
        if constexpr (std::is_same_v<From, To> && Types::when == Gain::none) {
          store(head, channel, load(head, channel));
        } else {
          store(head, channel,
                convert<To>(gained<Types::when>(convert<float>(load(head, channel)), head, channel,
                                                factors)));
        }
      }
    }
  }

  FASTROPE_SHARED Chunk<From, N> load(int head, int channel) const noexcept {
    const std::byte* const start =
        source_row + (first + head) * job.source.bytes(job.source.head_stride);
    return load_chunk<N>(reinterpret_cast<const From*>(start) + channel);
  }

  FASTROPE_SHARED void store(int head, int channel, const Chunk<To, N>& chunk) const noexcept {
    std::byte* const start =
        destination_row + (first + head) * job.destination.bytes(job.destination.head_stride);
    store_chunk(reinterpret_cast<To*>(start) + channel, chunk);
  }

  /// With the weights and the head's factor, if this is when the operand has them.
  template <Gain Now>
  FASTROPE_SHARED Floats gained(Floats x, int head, int channel,
                                const PerHead& factors) const noexcept {
    if constexpr (Now != Gain::none && Now == Types::when) {
      const GainJob& gain = job.gain;
      if (gain.weights != nullptr) {
        const Floats weights =
            load_chunk<N>(gain.weights + (first + head) * gain.weight_step + channel);
        for (int i = 0; i < N; ++i) x.at[i] *= weights.at[i] + gain.weight_offset;
      }
      for (float& value : x.at) value *= factors.of[head];
    }
    return x;
  }
};

}  // namespace fastrope::detail::gpu
