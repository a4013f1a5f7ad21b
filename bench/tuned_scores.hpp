#pragma once

// Scores by hand in AVX-512 and AVX2, for heads of 128 channels and a multiple of four tokens.

#if defined(__x86_64__) && defined(__GNUC__)
#define FASTROPE_BENCH_TUNED_SCORES

#include <immintrin.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

#include <fastrope/fastrope.hpp>

namespace bench {

using fastrope::Index;

#define FASTROPE_BENCH_AVX2 __attribute__((target("avx2,fma,f16c")))
#define FASTROPE_BENCH_AVX512 __attribute__((target("avx512f,avx512dq")))

// Vectors pass by reference, since `multiply` has no instruction set until it is inlined.
struct Avx2 {
  using Vector = __m256;
  static constexpr Index lanes = 8;

  FASTROPE_BENCH_AVX2 static void load(Vector& x, const float* p) {
    x = _mm256_load_ps(p);
    asm("" : "+v"(x));  // Once for all its uses.
  }
  FASTROPE_BENCH_AVX2 static void load(Vector& x, const fastrope::f16* p) {
    x = _mm256_cvtph_ps(*reinterpret_cast<const __m128i*>(p));
  }
  FASTROPE_BENCH_AVX2 static void load(Vector& x, const fastrope::bf16* p) {
    x = Vector(_mm256_slli_epi32(_mm256_cvtepu16_epi32(*reinterpret_cast<const __m128i*>(p)), 16));
  }
  FASTROPE_BENCH_AVX2 static void add_product(Vector& sum, const Vector& a, const Vector& b) {
    sum = _mm256_fmadd_ps(a, b, sum);
  }
  /// One round of adding up, which packs the sums in `a` and `b` into half as many lanes each.
  FASTROPE_BENCH_AVX2 static void fold(Vector& x, const Vector& a, const Vector& b, Index round) {
    x = round < 2 ? _mm256_shuffle_ps(a, b, 0x88) + _mm256_shuffle_ps(a, b, 0xDD)
                  : _mm256_blend_ps(a, b, 0xF0) + _mm256_permute2f128_ps(a, b, 0x21);
  }
};

// The full masks keep GCC 12 from warning of its own intrinsics.
struct Avx512 {
  using Vector = __m512;
  static constexpr Index lanes = 16;
  static constexpr __mmask16 all = 0xFFFF;

  FASTROPE_BENCH_AVX512 static void load(Vector& x, const float* p) {
    x = _mm512_load_ps(p);
    asm("" : "+v"(x));
  }
  FASTROPE_BENCH_AVX512 static void load(Vector& x, const fastrope::f16* p) {
    x = _mm512_maskz_cvtph_ps(all, *reinterpret_cast<const __m256i*>(p));
  }
  FASTROPE_BENCH_AVX512 static void load(Vector& x, const fastrope::bf16* p) {
    const __m512i bits = _mm512_maskz_cvtepu16_epi32(all, *reinterpret_cast<const __m256i*>(p));
    x = Vector(_mm512_maskz_slli_epi32(all, bits, 16));
  }
  FASTROPE_BENCH_AVX512 static void add_product(Vector& sum, const Vector& a, const Vector& b) {
    sum = _mm512_fmadd_ps(a, b, sum);
  }
  FASTROPE_BENCH_AVX512 static void fold(Vector& x, const Vector& a, const Vector& b, Index round) {
    x = round < 2
            ? _mm512_maskz_shuffle_ps(all, a, b, 0x88) + _mm512_maskz_shuffle_ps(all, a, b, 0xDD)
            : _mm512_maskz_shuffle_f32x4(all, a, b, 0x88) +
                  _mm512_maskz_shuffle_f32x4(all, a, b, 0xDD);
  }
};

enum class Tuning {
  plain,        ///< Adds up a block's sums only when the next block's keys are on their way.
  serial,       ///< Adds them up at once.
  free_angles,  ///< As `plain`, and turns each key by cos and sin that wait in L1.
};

template <class Key>
struct TunedOperands {
  const float* queries;
  fastrope::Heads<Key> keys;
  const std::int32_t* slots;  // Null, or in runs of a multiple of four.
  float* out;
};

/// Blocks of up to four tokens of one key head, each by all its `Queries`.
template <class Isa, Index Queries, Tuning How, class Key>
class TunedScores {
 public:
  FASTROPE_INLINE void multiply(const TunedOperands<Key> in) {
    const Index count = in.keys.tokens;
    const auto token_at = [&](Index token) {
      token = std::min(token, count - tokens);
      return in.keys.data + (in.slots != nullptr ? in.slots[token] : token) * in.keys.token_stride;
    };
    const Index ahead = std::max<Index>(8192 / Index{sizeof(Key)} / 128 / in.keys.heads, 4);
    float* out = nullptr;
    for (Index token = 0; token < count; token += tokens) {
      const Key* key = token_at(token);
      const Index lookahead = token_at(token + ahead) - key;
      for (Index head = 0; head < in.keys.heads; ++head, key += in.keys.head_stride) {
        const float* const queries = in.queries + head * Queries * 128;
        load(key, in.keys.token_stride, lookahead, 0, in.queries);
        if (How != Tuning::serial && out != nullptr) store(out, count);
        out = in.out + head * Queries * count + token;
        add_products<true>(queries);
#pragma GCC unroll 8
        for (Index pair = Isa::lanes; pair < 64; pair += Isa::lanes) {
          load(key, in.keys.token_stride, lookahead, pair, in.queries);
          add_products<false>(queries + pair);
        }
        if (How == Tuning::serial) store(out, count);
      }
    }
    if (How != Tuning::serial) store(out, count);
  }

 private:
  using Vector = typename Isa::Vector;
  static constexpr Index tokens = std::min<Index>(Isa::lanes / Queries, 4);

  FASTROPE_INLINE void load(const Key* key, Index step, Index lookahead, Index pair,
                            const float* angles) {
#pragma GCC unroll 4
    for (Index t = 0; t < tokens; ++t, key += step) {
      constexpr Index line = 64 / sizeof(Key);
      if (2 * pair % line == 0) __builtin_prefetch(key + lookahead + 2 * pair);
      if (2 * Isa::lanes > line) __builtin_prefetch(key + lookahead + 2 * pair + line);
      Vector& u = halves_[0][t];
      Vector& v = halves_[1][t];
      Isa::load(u, key + pair);
      Isa::load(v, key + pair + 64);
      if constexpr (How == Tuning::free_angles) {
        Vector cos;
        Vector sin;
        Isa::load(cos, angles + t * 128 + pair);
        Isa::load(sin, angles + t * 128 + pair + 64);
        Vector turned[2] = {u * cos, v * cos};
        Isa::add_product(turned[0], -v, sin);
        Isa::add_product(turned[1], u, sin);
        u = turned[0];
        v = turned[1];
      }
    }
  }

  template <bool Starts>
  FASTROPE_INLINE void add_products(const float* queries) {
#pragma GCC unroll 16
    for (Index i = 0; i < 2 * Queries; ++i) {
      Vector query;
      Isa::load(query, queries + i * 64);
#pragma GCC unroll 4
      for (Index t = 0; t < tokens; ++t) {
        Vector& sum = sums_[i / 2 * tokens + t];
        if (Starts && i % 2 == 0) {
          sum = query * halves_[0][t];
        } else {
          Isa::add_product(sum, query, halves_[i % 2][t]);
        }
      }
    }
  }

  FASTROPE_INLINE void store(float* out, Index row_step) {
#pragma GCC unroll 4
    for (Index round = 0; round < (Isa::lanes == 16 ? 4 : 3); ++round) {
      const Index last = std::max<Index>(Queries * tokens >> round, 1) - 1;
#pragma GCC unroll 8
      for (Index i = 0; i <= last; i += 2)
        Isa::fold(sums_[i / 2], sums_[i], sums_[std::min(i + 1, last)], round);
    }
    float scores[Isa::lanes];
    std::memcpy(scores, &sums_[0], sizeof scores);
#pragma GCC unroll 8
    for (Index q = 0; q < Queries; ++q, out += row_step) {
      std::memcpy(out, scores + q * tokens, tokens * sizeof(float));
      __builtin_prefetch(out + 32);
    }
  }

  Vector halves_[2][std::size_t{tokens}];
  Vector sums_[std::size_t{Queries * tokens}]{};
};

template <Index Queries, Tuning How, class Key>
FASTROPE_BENCH_AVX2 __attribute__((flatten, noinline)) void tuned_avx2(
    const TunedOperands<Key>& operands) {
  TunedScores<Avx2, Queries, How, Key>().multiply(operands);
}

template <Index Queries, Tuning How, class Key>
FASTROPE_BENCH_AVX512 __attribute__((flatten, noinline)) void tuned_avx512(
    const TunedOperands<Key>& operands) {
  TunedScores<Avx512, Queries, How, Key>().multiply(operands);
}

#undef FASTROPE_BENCH_AVX2
#undef FASTROPE_BENCH_AVX512

}  // namespace bench

#endif
