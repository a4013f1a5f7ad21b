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

template <int N, class Pairs, class Source, class Destination>
static FASTROPE_INLINE void rotate_group(HeadGroup<Source, Destination> group,
                                         const RotationJob& job, Index pair, const std::byte* cos,
                                         const std::byte* sin) {
  using Real = Arithmetic<Source, Destination>;
  Pairs::template rotate<N>(group, job, pair, reinterpret_cast<const Real*>(cos) + pair,
                            reinterpret_cast<const Real*>(sin) + pair);
}

/// Rotates `pairs`, which are whole blocks of N. Out of line, as compilers otherwise hoist every
/// block length's set-up in front of all of them.
template <int N, class Pairs, class Source, class Destination>
static FASTROPE_NOINLINE void rotate_blocks(const RotationJob& shared, const Rows& rows,
                                            Range pairs) {
  const RotationJob job = shared;  // A copy that the stores below cannot alias.
  const Steps steps = rows.steps;
  const Index heads = rows.heads;
  const TokenRow* const end = rows.tokens + rows.token_count;
  // A short cut for heads of one block. Narrow blocks go without, to save compile time.
  if (N >= 32 && pairs.end - pairs.begin == N && job.heads_per_set == 0) {
    for (const TokenRow* token = rows.tokens; token != end; ++token) {
      rotate_group<N, Pairs, Source, Destination>({token->source, token->destination, heads, steps},
                                                  job, pairs.begin, token->cos, token->sin);
    }
    return;
  }

  const Index per_set = job.heads_per_set == 0 ? INT64_MAX : job.heads_per_set;
  const Index first_set = rows.first_head < per_set ? 0 : rows.first_head / per_set;
  const Index in_first_set = per_set - (rows.first_head - first_set * per_set);
  for (const TokenRow* token = rows.tokens; token != end; ++token) {
    HeadGroup<Source, Destination> group{token->source, token->destination, 0, steps};
    const std::byte* cos = token->cos + first_set * job.set_bytes;
    const std::byte* sin = token->sin + first_set * job.set_bytes;
    for (Index left = heads, in_set = in_first_set;;) {
      group.heads = smaller(smaller(heads_per_group, in_set), left);
      Index pair = pairs.begin;
      do {
        rotate_group<N, Pairs>(group, job, pair, cos, sin);
      } while ((pair += N) < pairs.end);
      if ((left -= group.heads) == 0) break;
      group.source += group.heads * steps.source;
      group.destination += group.heads * steps.destination;
      if ((in_set -= group.heads) == 0) {
        in_set = per_set;
        cos += job.set_bytes;
        sin += job.set_bytes;
      }
    }
  }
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

/// One head, with none of the loops over heads and tokens.
template <class Pairs, class Source, class Destination>
static void rotate_one(const RotationJob& job, const TokenRow& head) {
  const HeadGroup<Source, Destination> group{head.source, head.destination, 1, {}};
  for_each_block<widest_block<Arithmetic<Source, Destination>>>(
      job.pairs, [&](auto length, Index pair) FASTROPE_INLINE_LAMBDA {
        rotate_group<decltype(length)::value, Pairs>(group, job, pair, head.cos, head.sin);
      });
}

template <class Source, class Destination>
static constexpr HeadKernels head_kernels{rotate_one<HalfPairing, Source, Destination>,
                                          rotate_one<InterleavedPairing, Source, Destination>,
                                          copy_channels<Source, Destination>};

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
