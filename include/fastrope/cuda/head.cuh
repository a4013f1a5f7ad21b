#pragma once

// One thread's arithmetic on a head.

#include <cstddef>
#include <type_traits>

#include "fastrope/cuda/job.cuh"
#include "fastrope/cuda/turn.cuh"

// Arrays stay in registers only if every loop over them is unrolled. Loops over memory seldom run
// twice, and unrolling them would only cost registers.
#ifdef __CUDA_ARCH__
#define FASTROPE_UNROLL _Pragma("unroll")
#define FASTROPE_ROLLED _Pragma("unroll 1")
#else
#define FASTROPE_UNROLL
#define FASTROPE_ROLLED
#endif

namespace fastrope::detail::gpu {

/// `x` is the u and the v of N pairs in half pairing, or else 2N channels in a row.
template <bool Half, int N>
static FASTROPE_SHARED void rotate_chunks(const Chunk<float, N>& cos, const Chunk<float, N>& sin,
                                          Chunk<float, N> (&x)[2]) noexcept {
  FASTROPE_UNROLL
  for (int i = 0; i < N; ++i) {
    const int u = Half ? i : 2 * i;
    const int v = Half ? i + N : u + 1;
    cuda::rotate_pair({cos.at[i], sin.at[i]}, x[u / N].at[u % N], x[v / N].at[v % N]);
  }
}

/// A head in chunks of N channels. `thread` counts within the team. No thread reads a channel that
/// another writes, so work in place needs no barrier.
template <int N, class Types>
struct Head {
  using From = typename Types::From;
  using To = typename Types::To;
  using Floats = Chunk<float, N>;

  const OperandJob& job;
  const float* angles;  // The cosines, then the sines.
  bool is_half;
  const From* source;
  To* destination;
  int first_weight;

  /// This thread's share of the squares that the norm sees.
  FASTROPE_SHARED float squares(int thread) const noexcept {
    float sum = 0;
    FASTROPE_ROLLED
    for (int pair = thread * N; pair < job.pairs; pair += step()) {
      Floats x[2] = {load(low(pair)), load(high(pair))};
      if constexpr (Types::when == Gain::after) turn(pair, x);
      sum += squares_of(x[0]) + squares_of(x[1]);
    }
    FASTROPE_ROLLED
    for (int i = thread * N; i < job.channels - 2 * job.pairs; i += step())
      sum += squares_of(load(outside(i)));
    return sum;
  }

  FASTROPE_SHARED void write(int thread, float factor) const noexcept {
    FASTROPE_ROLLED
    for (int pair = thread * N; pair < job.pairs; pair += step()) {
      Floats x[2] = {load(low(pair)), load(high(pair))};
      if constexpr (Types::when == Gain::before) apply_gain(x, pair, factor);
      turn(pair, x);
      if constexpr (Types::when == Gain::after) apply_gain(x, pair, factor);
      store_chunk(destination + low(pair), convert<To>(x[0]));
      store_chunk(destination + high(pair), convert<To>(x[1]));
    }
    if (!job.copies) return;
    FASTROPE_ROLLED
    for (int i = thread * N; i < job.channels - 2 * job.pairs; i += step()) {
      const int channel = outside(i);
      if constexpr (std::is_same_v<From, To> && Types::when == Gain::none) {
        store_chunk(destination + channel, load_chunk<N>(source + channel));
      } else {
        Floats x = load(channel);
        if constexpr (Types::when != Gain::none) apply_gain(x, channel, factor);
        store_chunk(destination + channel, convert<To>(x));
      }
    }
  }

  FASTROPE_SHARED int step() const noexcept { return N << job.team_shift; }

  /// The first channels of the two chunks that hold N pairs.
  FASTROPE_SHARED int low(int pair) const noexcept {
    return job.first_channel + (is_half ? pair : 2 * pair);
  }
  FASTROPE_SHARED int high(int pair) const noexcept {
    return low(pair) + (is_half ? job.pairs : N);
  }

  /// The i-th channel that does not rotate.
  FASTROPE_SHARED int outside(int i) const noexcept {
    return i < job.first_channel ? i : i + 2 * job.pairs;
  }

  FASTROPE_SHARED Floats load(int channel) const noexcept {
    return convert<float>(load_chunk<N>(source + channel));
  }

  static FASTROPE_SHARED float squares_of(const Floats& x) noexcept {
    float sum = 0;
    for (const float value : x.at) sum += value * value;
    return sum;
  }

  FASTROPE_SHARED void turn(int pair, Floats (&x)[2]) const noexcept {
    const Floats cos = load_chunk<N>(angles + pair);
    const Floats sin = load_chunk<N>(angles + job.pairs + pair);
    if (is_half) {
      rotate_chunks<true>(cos, sin, x);
    } else {
      rotate_chunks<false>(cos, sin, x);
    }
  }

  FASTROPE_SHARED void apply_gain(Floats& x, int channel, float factor) const noexcept {
    const GainJob& gain = job.gain;
    if (gain.weights.data != nullptr) {
      const Floats weights = load_floats<N>(gain.weights, first_weight + channel);
      for (int i = 0; i < N; ++i) x.at[i] *= weights.at[i] + gain.weight_offset;
    }
    for (float& value : x.at) value *= factor;
  }

  FASTROPE_SHARED void apply_gain(Floats (&x)[2], int pair, float factor) const noexcept {
    apply_gain(x[0], low(pair), factor);
    apply_gain(x[1], high(pair), factor);
  }
};

}  // namespace fastrope::detail::gpu
