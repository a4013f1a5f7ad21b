#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "fastrope/core/result.hpp"
#include "fastrope/plan/spec.hpp"

namespace fastrope {

/// Reorders, in place, the output rows of a Q or K projection that was trained with
/// `spec.pairing`, so that it gives the same scores under the other pairing.
///
/// Convert Q and K, each with its own number of heads, and never V. Their biases and per-channel
/// norm weights are converted too, with a `row_size` of 1.
///
/// @param rows      `[heads * spec.head_dim][row_size]`, of any type: bytes suit quantised rows.
/// @return The spec to rotate with from now on, or why nothing was changed.
template <class T>
Result<Spec> switch_pairing(const Spec& spec, T* rows, Index heads, Index row_size) {
  Result<Spec> resolved = detail::resolve(spec);
  if (!resolved) return resolved;
  if (rows == nullptr || heads < 1 || row_size < 1 ||
      heads > PTRDIFF_MAX / detail::size_of<T> / row_size / spec.head_dim) {
    return Error(Code::bad_view,
                 "switch_pairing needs rows, and a positive heads and row_size whose product fits "
                 "in memory");
  }
  const Index pairs = resolved->rotary_dim / 2;
  const bool from_half = spec.pairing == Pairing::half;
  const Spec halves{spec.head_dim, spec.base, Pairing::half, 2 * pairs, 0, spec.runs};
  std::vector<T> old;
  for (Index head = 0; head < heads; ++head) {
    T* const rotary = rows + (head * spec.head_dim + spec.rotary_offset) * row_size;
    old.assign(rotary, rotary + 2 * pairs * row_size);
    for (Index interleaved = 0; interleaved < 2 * pairs; ++interleaved) {
      const auto [u, v] = detail::channels_of(halves, interleaved / 2);
      const Index half = interleaved % 2 == 0 ? u : v;
      std::copy_n(old.data() + (from_half ? half : interleaved) * row_size, row_size,
                  rotary + (from_half ? interleaved : half) * row_size);
    }
  }
  resolved->pairing = from_half ? Pairing::interleaved : Pairing::half;
  return resolved;
}

}  // namespace fastrope
