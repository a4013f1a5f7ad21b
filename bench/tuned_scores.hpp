#pragma once

// Scores by hand in AVX-512, for one shape: f16 keys of 128 channels, four queries to a key head,
// and a multiple of four tokens.

#if defined(__x86_64__) && defined(__GNUC__)
#define FASTROPE_BENCH_TUNED_SCORES

#include <immintrin.h>

#include <fastrope/fastrope.hpp>

namespace bench {

using fastrope::Index;

__attribute__((target("avx512f,avx512dq"), always_inline)) inline void add_products(
    __m512* sums, const float* queries, const __m512 (&halves)[2][4]) {
#pragma GCC unroll 8
  for (Index i = 0; i < 8; ++i) {
    __m512 query = _mm512_load_ps(queries + i % 4 * 128 + i / 4 * 64);
    asm("" : "+v"(query));  // Loaded once for the four tokens.
#pragma GCC unroll 4
    for (Index t = 0; t < 4; ++t)
      sums[i % 4 * 4 + t] = _mm512_fmadd_ps(query, halves[i / 4][t], sums[i % 4 * 4 + t]);
  }
}

/// Lane n of the first gets the sum of the lanes of the n-th.
__attribute__((target("avx512f,avx512dq"), always_inline)) inline void add_up(__m512* sums) {
  const __m512i even = _mm512_set_epi32(30, 28, 26, 24, 22, 20, 18, 16, 14, 12, 10, 8, 6, 4, 2, 0);
  const __m512i odd = _mm512_set_epi32(31, 29, 27, 25, 23, 21, 19, 17, 15, 13, 11, 9, 7, 5, 3, 1);
#pragma GCC unroll 4
  for (Index count = 8; count > 0; count /= 2) {
#pragma GCC unroll 8
    for (Index i = 0; i < count; ++i) {
      sums[i] = _mm512_permutex2var_ps(sums[2 * i], even, sums[2 * i + 1]) +
                _mm512_permutex2var_ps(sums[2 * i], odd, sums[2 * i + 1]);
    }
  }
}

/// With `Turns`, each key also turns by cos and sin that wait in L1 and cost nothing to make. That
/// is the least work that scores from unrotated keys could take this way.
template <bool Turns>
__attribute__((target("avx512f,avx512dq"), noinline)) void tuned_scores(
    const float* queries, const fastrope::Heads<fastrope::f16>& keys, const float* angles,
    float* out) {
  const Index tokens = keys.tokens;
  const Index heads = keys.heads;
  for (Index token = 0; token < tokens; token += 4) {
    for (Index head = 0; head < heads; ++head) {
      __m512 sums[16];  // [query][token]
#pragma GCC unroll 16
      for (__m512& sum : sums) sum = _mm512_setzero_ps();
      for (Index pair = 0; pair < 64; pair += 16) {
        __m512 halves[2][4];
#pragma GCC unroll 4
        for (Index t = 0; t < 4; ++t) {
          const fastrope::f16* const key = keys.data + ((token + t) * heads + head) * 128;
          __builtin_prefetch(key + 2 * pair + 4096);
          __m512& u = halves[0][t];
          __m512& v = halves[1][t];
          u = _mm512_maskz_cvtph_ps(0xFFFF, *reinterpret_cast<const __m256i*>(key + pair));
          v = _mm512_maskz_cvtph_ps(0xFFFF, *reinterpret_cast<const __m256i*>(key + pair + 64));
          if constexpr (Turns) {
            const __m512 cos = _mm512_load_ps(angles + t * 128 + pair);
            const __m512 sin = _mm512_load_ps(angles + t * 128 + pair + 64);
            const __m512 turned_u = _mm512_fnmadd_ps(v, sin, u * cos);
            v = _mm512_fmadd_ps(u, sin, v * cos);
            u = turned_u;
          }
        }
        add_products(sums, queries + head * 4 * 128 + pair, halves);
      }
      add_up(sums);
      float* const first = out + head * 4 * tokens + token;
      _mm_storeu_ps(first, _mm512_maskz_extractf32x4_ps(15, sums[0], 0));
      _mm_storeu_ps(first + tokens, _mm512_maskz_extractf32x4_ps(15, sums[0], 1));
      _mm_storeu_ps(first + 2 * tokens, _mm512_maskz_extractf32x4_ps(15, sums[0], 2));
      _mm_storeu_ps(first + 3 * tokens, _mm512_maskz_extractf32x4_ps(15, sums[0], 3));
    }
  }
}

}  // namespace bench

#endif
