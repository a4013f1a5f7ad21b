// Everything that is compiled once per instruction set, and the stages put together.
#ifdef FASTROPE_TARGET

// In order of dependence.
// clang-format off
#include "fastrope/simd/fp8.hpp"
#include "fastrope/simd/block.hpp"
#include "fastrope/kernels/phase.hpp"
#include "fastrope/kernels/angles.hpp"
#include "fastrope/kernels/head_group.hpp"
#include "fastrope/kernels/gain.hpp"
#include "fastrope/kernels/copy.hpp"
#include "fastrope/kernels/interleaved.hpp"
#include "fastrope/kernels/norm.hpp"
#include "fastrope/kernels/q8_0.hpp"
#include "fastrope/kernels/rotate_half.hpp"
#include "fastrope/kernels/tables.hpp"
// clang-format on

namespace fastrope::detail::FASTROPE_TARGET {

template <int N, class Pairs, class Source, class Destination, class AnyGain>
static FASTROPE_INLINE void rotate_group(const HeadGroup<Source, Destination>& group,
                                         const RotationJob& job, Index token, Index pair,
                                         const AnyGain& gain) {
  using Real = Arithmetic<Source, Destination>;
  const Index offset = token * job.angles.step + pair * size_of<Real>;
  Pairs::template rotate<N>(group, job, pair,
                            reinterpret_cast<const Real*>(job.angles.cos + offset),
                            reinterpret_cast<const Real*>(job.angles.sin + offset), gain);
}

template <int N, class Pairs, class Source, class Destination, class AnyGain>
static Index rotate_block(const RotationJob& job, const Rows& rows, Range pairs) {
  for_each_token<Source, Destination>(rows, [&](auto group, Index token) FASTROPE_INLINE_LAMBDA {
    rotate_group<N, Pairs>(group, job, token, pairs.begin,
                           AnyGain::of(job.gains, token, rows.heads, 0));
  });
  return N;
}

/// From pair 0. It finishes a few heads before it starts the next, to keep near the order of
/// memory.
template <int N, class Pairs, class Source, class Destination, class AnyGain>
static Index rotate_blocks(const RotationJob& job, const Rows& rows, Range pairs) {
  const Index count = pairs.size() & -Index{N};
  for_each_token<Source, Destination>(rows, [&](auto group, Index token) FASTROPE_INLINE_LAMBDA {
    for (Index head = 0;; group.source += heads_per_group * group.steps.source,
               group.destination += heads_per_group * group.steps.destination) {
      group.heads = smaller(heads_per_group, rows.heads - head);
      Index pair = 0;
      do {
        rotate_group<N, Pairs>(group, job, token, pair,
                               AnyGain::of(job.gains, token, rows.heads, head));
      } while ((pair += N) < count);
      if ((head += heads_per_group) >= rows.heads) break;
    }
  });
  return count;
}

template <class Pairs, class Source, class Destination, class AnyGain, int Widest, int... Narrower>
static constexpr BlockKernels list_blocks() {
  constexpr int next = Widest >> (sizeof...(Narrower) + 1);
  if constexpr (next > 0) {
    return list_blocks<Pairs, Source, Destination, AnyGain, Widest, Narrower..., next>();
  } else {
    return {{{2 * Widest, rotate_blocks<Widest, Pairs, Source, Destination, AnyGain>},
             {Widest, rotate_block<Widest, Pairs, Source, Destination, AnyGain>},
             {Narrower, rotate_block<Narrower, Pairs, Source, Destination, AnyGain>}...}};
  }
}

template <class Pairs, class Source, class Destination, class AnyGain>
static constexpr BlockKernels block_kernels = list_blocks<
    Pairs, Source, Destination, AnyGain, widest_block<Arithmetic<Source, Destination>>>();

/// One head, with none of the loops over heads and tokens.
template <class Pairs, class Source, class Destination>
static void rotate_one(const void* source, void* destination, const void* cos, const void* sin,
                       Index pairs) {
  using Real = Arithmetic<Source, Destination>;
  const HeadGroup<Source, Destination> group{
      static_cast<const std::byte*>(source), static_cast<std::byte*>(destination), 1, {}, 0};
  const RotationJob job{0, pairs, {}, nullptr};
  for_each_block<widest_block<Real>>(pairs, [&](auto length, Index pair) FASTROPE_INLINE_LAMBDA {
    Pairs::template rotate<decltype(length)::value>(group, job, pair,
                                                    static_cast<const Real*>(cos) + pair,
                                                    static_cast<const Real*>(sin) + pair, NoGain{});
  });
}

template <class Source, class Destination>
static constexpr HeadKernels head_kernels{rotate_one<HalfPairing, Source, Destination>,
                                          rotate_one<InterleavedPairing, Source, Destination>,
                                          copy_channels<Source, Destination, NoGain>};

/// Instantiates only the stages that an operand has.
template <class Source, class Destination, Gain When>
static constexpr Kernels assemble() {
  using Real = Arithmetic<Source, Destination>;
  constexpr bool dequantises = std::is_same_v<Source, q8_0>;
  constexpr bool quantises = std::is_same_v<Destination, q8_0>;
  using Input = std::conditional_t<dequantises, Real, Source>;
  using Stored = std::conditional_t<quantises, Real, Destination>;
  using Output = std::conditional_t<When == Gain::after, Real, Stored>;
  using OnTheWay = std::conditional_t<When == Gain::before, WithGain<Real>, NoGain>;

  Kernels stages{};
  stages.angles = angle_kernel<Real>;
  if constexpr (dequantises) stages.dequantise = dequantise<Real>;
  if constexpr (When == Gain::before) {
    stages.sum_of_squares = sum_of_squares<Source, Real>;
    stages.factors_before = compute_factors<Source, Real>;
  }
  stages.rotate_half = block_kernels<HalfPairing, Input, Output, OnTheWay>.list;
  stages.rotate_interleaved = block_kernels<InterleavedPairing, Input, Output, OnTheWay>.list;
  stages.copy = copy_channels<Input, Output, OnTheWay>;
  if constexpr (When == Gain::after) {
    stages.factors_after = compute_factors<Real, Real>;
    stages.scale_after = copy_channels<Real, Stored, WithGain<Real>>;
  }
  if constexpr (quantises) stages.quantise = quantise<Real>;
  return stages;
}

template <class Source, class Destination, Gain When>
static constexpr Kernels kernels = assemble<Source, Destination, When>();

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
