// Everything that is compiled once per instruction set, and the stages put together.
#ifdef FASTROPE_TARGET

// In order of dependence.
// clang-format off
#include "fastrope/simd/fp8.hpp"
#include "fastrope/simd/block.hpp"
#include "fastrope/kernels/angles.hpp"
#include "fastrope/kernels/head_group.hpp"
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
template <int N, class Pairs, class Source, class Destination>
static FASTROPE_NOINLINE void rotate_blocks(const RotationJob& job, const Rows& rows, Range pairs) {
  using Real = Arithmetic<Source, Destination>;
  const Index group_size = pairs.end - pairs.begin == N ? rows.heads : heads_per_group;
  for_each_group<Source, Destination>(
      rows, group_size, [&](const auto& group, const TokenRow& token) FASTROPE_INLINE_LAMBDA {
        for (Index pair = pairs.begin; pair < pairs.end; pair += N) {
          Pairs::template rotate<N>(group, job, pair, static_cast<const Real*>(token.cos) + pair,
                                    static_cast<const Real*>(token.sin) + pair);
        }
      });
}

template <class Pairs, class Source, class Destination>
static void rotate_rows(const RotationJob& job, const Rows& rows) {
  constexpr int widest = widest_block<Arithmetic<Source, Destination>>;
  if (job.pairs >= widest) {
    rotate_blocks<widest, Pairs, Source, Destination>(job, rows, {0, job.pairs & -Index{widest}});
  }
  for_each_tail_block<widest / 2>(job.pairs, [&](auto length, Index first) FASTROPE_INLINE_LAMBDA {
    rotate_blocks<decltype(length)::value, Pairs, Source, Destination>(job, rows,
                                                                       {first, first + length});
  });
}

/// Instantiates only the stages that an operand has.
template <class Source, class Destination, Gain When>
static constexpr Kernels assemble() {
  using Real = Arithmetic<Source, Destination>;
  constexpr bool dequantises = std::is_same_v<Source, q8_0>;
  constexpr bool quantises = std::is_same_v<Destination, q8_0>;
  using Input = std::conditional_t<dequantises || When == Gain::before, Real, Source>;
  using Stored = std::conditional_t<quantises, Real, Destination>;
  using Output = std::conditional_t<When == Gain::after, Real, Stored>;

  Kernels stages{};
  stages.angles = angle_kernel<Real>;
  if constexpr (dequantises) {
    stages.before = dequantise<Real>;
  } else if constexpr (When == Gain::before) {
    stages.sum_of_squares = sum_of_squares<Source>;
    stages.before = apply_gain<Source, Real>;
  }
  stages.rotate_half = rotate_rows<HalfPairing, Input, Output>;
  stages.rotate_interleaved = rotate_rows<InterleavedPairing, Input, Output>;
  stages.copy = copy_channels<Input, Output>;
  if constexpr (When == Gain::after) stages.after = apply_gain<Real, Stored>;
  if constexpr (quantises) stages.quantise = quantise<Real>;
  return stages;
}

template <class Source, class Destination, Gain When>
static constexpr Kernels kernels = assemble<Source, Destination, When>();

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
