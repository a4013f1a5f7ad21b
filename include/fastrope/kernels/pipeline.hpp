// Everything that is compiled once per instruction set, and the stages put together.
#ifdef FASTROPE_TARGET

// In order of dependence.
// clang-format off
#include "fastrope/simd/fp8.hpp"
#include "fastrope/simd/block.hpp"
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

/// Rotates `pairs`, which are whole blocks of N. Out of line, as compilers otherwise hoist every
/// block length's set-up in front of all of them.
template <int N, class Pairs, class Source, class Destination, class AnyGain>
static FASTROPE_NOINLINE void rotate_blocks(const RotationJob& shared, const Rows& rows,
                                            Range pairs) {
  using Real = Arithmetic<Source, Destination>;
  const RotationJob job = shared;  // A copy that the stores below cannot alias.
  const AnyGain gain = AnyGain::of(job.gains, rows);
  const bool one_block = N < widest_block<Real> || pairs.size() == N;
  Index size = one_block ? rows.heads : heads_per_group;
  if (job.heads_per_set != 0) size = job.heads_per_set;
  if (gain.differs_by_head()) size = 1;

  for_each_group<Source, Destination>(
      rows, size, [&](auto group, Place place) FASTROPE_INLINE_LAMBDA {
        const Index offset = place.token * job.angles.step + place.group * job.set_bytes;
        const auto* const cos = reinterpret_cast<const Real*>(job.angles.cos + offset);
        const auto* const sin = reinterpret_cast<const Real*>(job.angles.sin + offset);
        Index pair = pairs.begin;
        do {
          Pairs::template rotate<N>(group, job, pair, cos + pair, sin + pair, gain.at(place));
        } while (N == widest_block<Real> && (pair += N) < pairs.end);
      });
}

template <class Pairs, class Source, class Destination, class AnyGain>
static void rotate_rows(const RotationJob& job, const Rows& rows) {
  constexpr int widest = widest_block<Arithmetic<Source, Destination>>;
  const Index whole = job.pairs & -Index{widest};
  if (whole == job.pairs)
    return rotate_blocks<widest, Pairs, Source, Destination, AnyGain>(job, rows, {0, whole});
  if (whole != 0) rotate_blocks<widest, Pairs, Source, Destination, AnyGain>(job, rows, {0, whole});
  for_each_tail_block<widest / 2>(job.pairs, [&](auto length, Index first) FASTROPE_INLINE_LAMBDA {
    rotate_blocks<decltype(length)::value, Pairs, Source, Destination, AnyGain>(
        job, rows, {first, first + length});
  });
}

/// One head, with none of the loops over heads and tokens.
template <class Pairs, class Source, class Destination>
static void rotate_one(const void* source, void* destination, const void* cos, const void* sin,
                       Index pairs) {
  using Real = Arithmetic<Source, Destination>;
  const HeadGroup<Source, Destination> group{
      static_cast<const std::byte*>(source), static_cast<std::byte*>(destination), 1, {}, 0};
  const RotationJob job{0, pairs, pairs, {}, 0, 0, nullptr};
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
    stages.sum_of_squares = sum_of_squares<Source>;
    stages.factors_before = compute_factors<Source, Real>;
  }
  stages.rotate_half = rotate_rows<HalfPairing, Input, Output, OnTheWay>;
  stages.rotate_interleaved = rotate_rows<InterleavedPairing, Input, Output, OnTheWay>;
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
