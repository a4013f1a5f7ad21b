// What a careful engine's author would write: a loop over a ready table, with no checks, that the
// compiler vectorises. Built at -O3 -march=native.

#if defined(__F16C__) && defined(__AVX2__)
#include <immintrin.h>
#endif

#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <vector>

#include <fastrope/core/elements.hpp>

#include "contender.hpp"

namespace bench {
namespace {

using fastrope::f16;

template <class T, class Real>
void store(T& to, Real value) {
  to = T(value);
}

template <class T>
auto load(T value) {
  return static_cast<std::conditional_t<std::is_same_v<T, f16>, float, T>>(value);
}

// A bf16 is its bits. It rounds to nearest even, and takes no care of NaN, which keeps it short.
float load(std::uint16_t bf16) {
  const std::uint32_t bits = std::uint32_t{bf16} << 16;
  float value = 0;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

void store(std::uint16_t& bf16, float value) {
  std::uint32_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  bf16 = static_cast<std::uint16_t>((bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
}

template <bool Half, class T, class Real>
void rotate_head(const T* from, T* to, const Real* cos, const Real* sin, Index pairs) {
#pragma omp simd
  for (Index i = 0; i < pairs; ++i) {
    const Index first = Half ? i : 2 * i;
    const Index second = Half ? i + pairs : 2 * i + 1;
    const Real u = load(from[first]);
    const Real v = load(from[second]);
    store(to[first], u * cos[i] - v * sin[i]);
    store(to[second], u * sin[i] + v * cos[i]);
  }
}

#if defined(__F16C__) && defined(__AVX2__)
// Compilers do not vectorise f16 conversions, so an author turns to intrinsics. The number of
// pairs is a multiple of four.
template <bool Half>
void rotate_head(const f16* from, f16* to, const float* cos, const float* sin, Index pairs) {
  const auto load8 = [&](Index i) {
    return _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from + i)));
  };
  const auto store8 = [&](Index i, __m256 x) {
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to + i), _mm256_cvtps_ph(x, 0));
  };
  if constexpr (Half) {
    Index i = 0;
#pragma GCC unroll 2
    for (; i + 8 <= pairs; i += 8) {
      const __m256 u = load8(i);
      const __m256 v = load8(i + pairs);
      const __m256 c = _mm256_loadu_ps(cos + i);
      const __m256 s = _mm256_loadu_ps(sin + i);
      store8(i, u * c - v * s);
      store8(i + pairs, u * s + v * c);
    }
    if (i == pairs) return;
    const __m128 u = _mm_cvtph_ps(_mm_loadu_si64(from + i));
    const __m128 v = _mm_cvtph_ps(_mm_loadu_si64(from + i + pairs));
    const __m128 c = _mm_loadu_ps(cos + i);
    const __m128 s = _mm_loadu_ps(sin + i);
    _mm_storeu_si64(to + i, _mm_cvtps_ph(u * c - v * s, 0));
    _mm_storeu_si64(to + i + pairs, _mm_cvtps_ph(u * s + v * c, 0));
  } else {
    const auto each_twice = [](const float* four) {
      return _mm256_permutevar8x32_ps(_mm256_castps128_ps256(_mm_loadu_ps(four)),
                                      _mm256_setr_epi32(0, 0, 1, 1, 2, 2, 3, 3));
    };
#pragma GCC unroll 4
    for (Index i = 0; i < pairs; i += 4) {
      const __m256 x = load8(2 * i);
      const __m256 swapped = _mm256_permute_ps(x, 0xB1);
      store8(2 * i, _mm256_addsub_ps(x * each_twice(cos + i), swapped * each_twice(sin + i)));
    }
  }
}
#endif

/// Goes through Q and K in the order of memory.
template <bool Half, class T, class Real>
Run table_loop(const Workload& workload, Data& data) {
  const Tables& tables = data.tables(workload.type == Type::f64 ? Type::f64 : Type::f32);
  const Array& output = workload.op == Op::into ? data.output : data.rows;
  const auto over = [&](const Placement& view) {
    return [view, tokens = workload.tokens, pairs = workload.pairs(),
            by_head = workload.layout == Layout::head_major,
            from = data.rows.data<T>() + view.start + workload.rotary_offset,
            to = output.data<T>() + view.start + workload.rotary_offset,
            cos = tables.cos.data<Real>(), sin = tables.sin.data<Real>()] {
      const auto rotate = [=](Index token, Index head) {
        const Index at = token * view.token_stride + head * view.head_stride;
        rotate_head<Half>(from + at, to + at, cos + token * pairs, sin + token * pairs, pairs);
      };
      if (by_head) {
        for (Index head = 0; head < view.heads; ++head)
          for (Index token = 0; token < tokens; ++token) rotate(token, head);
      } else {
        for (Index token = 0; token < tokens; ++token)
          for (Index head = 0; head < view.heads; ++head) rotate(token, head);
      }
    };
  };
  if (workload.layout != Layout::separate) return over(workload.both());
  return [q = over(workload.q()), k = over(workload.k())] { q(), k(); };
}

/// Fills a table from float angles, which is the faster and less exact way.
Run libm_loop(const Workload& workload, Data& data) {
  std::vector<float> frequencies;
  for (Index pair = 0; pair < workload.pairs(); ++pair)
    frequencies.push_back(static_cast<float>(workload.frequency(pair)));
  return [frequencies, &data, &workload] {
    auto* row = data.rows.data<float>();
    for (Index token = 0; token < workload.tokens; ++token, row += workload.rotary_dim) {
      const auto position = static_cast<float>(workload.position(token));
      for (std::size_t i = 0; i < frequencies.size(); ++i) {
        const float angle = position * frequencies[i];
        row[i] = std::cos(angle);
        row[frequencies.size() + i] = std::sin(angle);
      }
    }
  };
}

template <class T, class Real = float>
Run either_pairing(const Workload& workload, Data& data) {
  return (workload.is_half() ? table_loop<true, T, Real> : table_loop<false, T, Real>)(workload,
                                                                                       data);
}

Run prepare(const Workload& workload, Data& data, int /*repeats*/) {
  if (workload.op == Op::fill) return libm_loop(workload, data);
  if (workload.type == Type::f16) return either_pairing<f16>(workload, data);
  if (workload.type == Type::bf16) return either_pairing<std::uint16_t>(workload, data);
  if (workload.type == Type::f64) return either_pairing<double, double>(workload, data);
  return either_pairing<float>(workload, data);
}

bool can(const Workload& workload) {
  return workload.op == Op::fill || workload.op == Op::mrope ||
         (workload.is_plain() && !workload.is_ours_alone());
}

const bool entered = enter({"loop", can, prepare});

}  // namespace
}  // namespace bench
