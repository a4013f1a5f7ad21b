// Everything that is compiled once per instruction set, and the stages put together.
#ifdef FASTROPE_TARGET

// In order of dependence.
// clang-format off
#include "fastrope/simd/block.hpp"
#include "fastrope/kernels/angles.hpp"
#include "fastrope/kernels/head_group.hpp"
#include "fastrope/kernels/copy.hpp"
#include "fastrope/kernels/interleaved.hpp"
#include "fastrope/kernels/rotate_half.hpp"
// clang-format on

namespace fastrope::detail::FASTROPE_TARGET {

template <class Pairs, class Source, class Destination>
static void rotate_rows(const RotationJob& shared) {
  using Real = Arithmetic<Source, Destination>;
  const RotationJob job = shared;  // A copy that the stores below cannot alias.
  for_each_group<Source, Destination>(
      job.rows, [&](const auto& group, const TokenRow& token) FASTROPE_INLINE_LAMBDA {
        if (job.copied[0].begin != job.copied[0].end) copy_channels(group, job.copied[0]);
        for_each_block<widest_block<Real>>(
            job.pairs, [&](auto length, Index pair) FASTROPE_INLINE_LAMBDA {
              Pairs::template rotate<decltype(length)::value>(
                  group, job, pair, static_cast<const Real*>(token.cos) + pair,
                  static_cast<const Real*>(token.sin) + pair);
            });
        if (job.copied[1].begin != job.copied[1].end) copy_channels(group, job.copied[1]);
      });
}

template <class Source, class Destination>
static constexpr Kernels kernels{
    compute_angles<Arithmetic<Source, Destination>>, rotate_rows<HalfPairing, Source, Destination>,
    rotate_rows<InterleavedPairing, Source, Destination>, size_of<Arithmetic<Source, Destination>>};

}  // namespace fastrope::detail::FASTROPE_TARGET

#endif
