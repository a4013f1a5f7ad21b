// What an engine's author would write, and the least that any RoPE must do. Built at
// -O3 -march=native.

#include <cmath>
#include <cstdint>
#include <cstring>
#include <memory>
#include <type_traits>

#include "contender.hpp"

namespace bench {
namespace {

/// Reads and writes every byte once.
Run prepare_floor(const Workload& workload, Data& data, int /*repeats*/) {
  if (workload.call == Call::into)
    return [&data] { std::memcpy(data.output.data(), data.rows.data(), data.rows.bytes()); };
  return [words = data.rows.data<std::uint32_t>(), count = data.rows.bytes() / 4] {
    std::uint32_t* const first = words;
    const std::size_t end = count;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < end; ++i) first[i] ^= 0x80008000;
  };
}

template <bool Half, class T, class Real>
void rotate_head(T* __restrict x, const Real* __restrict cos, const Real* __restrict sin,
                 Index pairs) {
  for (Index i = 0; i < pairs; ++i) {
    T& first = x[Half ? i : 2 * i];
    T& second = x[Half ? i + pairs : 2 * i + 1];
    const auto u = static_cast<Real>(first);
    const auto v = static_cast<Real>(second);
    first = T(u * cos[i] - v * sin[i]);
    second = T(u * sin[i] + v * cos[i]);
  }
}

#ifdef __F16C__
// Compilers do not vectorise f16 conversions, so an author would convert a head at a time.
template <bool Half>
void rotate_head(fr::f16* x, const float* cos, const float* sin, Index pairs) {
  alignas(64) float wide[512];
  auto* narrow = reinterpret_cast<__m128i*>(x);
  for (Index i = 0; i < pairs / 4; ++i)
    _mm256_store_ps(wide + 8 * i, _mm256_cvtph_ps(_mm_loadu_si128(narrow + i)));
  rotate_head<Half>(wide, cos, sin, pairs);
  for (Index i = 0; i < pairs / 4; ++i)
    _mm_storeu_si128(narrow + i, _mm256_cvtps_ph(_mm256_load_ps(wide + 8 * i), 0));
}
#endif

template <bool Half, class T, class Real>
void rotate_with_table(Workload workload, T* x, const Real* cos, const Real* sin) {
  for (Index token = 0; token < workload.tokens; ++token) {
    const Index row = (Workload::first_position + token) * workload.pairs();
    for (Index head = 0; head < workload.heads(); ++head, x += workload.head_dim) {
      rotate_head<Half>(x, cos + row, sin + row, workload.pairs());
    }
  }
}

/// With float angles, which is the faster and less exact way.
Run prepare_libm_loop(const Workload& workload, Data& data) {
  const std::vector<double> exact =
      fr::base_frequencies({workload.head_dim, Workload::base, {}, workload.head_dim}).values;
  return [frequencies = std::vector<float>(exact.begin(), exact.end()),
          table = data.rows.data<float>(), tokens = workload.tokens] {
    float* row = table;
    for (Index token = 0; token < tokens; ++token, row += 2 * frequencies.size()) {
      for (std::size_t i = 0; i < frequencies.size(); ++i) {
        const float angle = static_cast<float>(Workload::first_position + token) * frequencies[i];
        row[i] = std::cos(angle);
        row[frequencies.size() + i] = std::sin(angle);
      }
    }
  };
}

Run prepare_loop(const Workload& workload, Data& data, int /*repeats*/) {
  if (workload.call == Call::fill) return prepare_libm_loop(workload, data);
  const auto tables = std::make_shared<Tables>(
      make_tables(workload, workload.type == Type::f64 ? Type::f64 : Type::f32));
  return with_type(workload.type, [&](auto element) -> Run {
    using T = decltype(element);
    using Real = fr::detail::Arithmetic<T>;
    const auto rotate = workload.pairing == fr::Pairing::half ? rotate_with_table<true, T, Real>
                                                              : rotate_with_table<false, T, Real>;
    return [=, x = data.rows.data<T>()] {
      rotate(workload, x, tables->cos.data<Real>(), tables->sin.data<Real>());
    };
  });
}

bool has_floor(const Workload& workload) {
  return workload.rotates() && workload.output == workload.type && workload.call != Call::fused;
}

bool has_loop(const Workload& workload) {
  return workload.call == Call::fill || (is_plain(workload) && workload.call != Call::into);
}

const bool entered = enter({"floor", Role::floor, 1, has_floor, prepare_floor}) &&
                     enter({"loop", Role::baseline, 1, has_loop, prepare_loop});

}  // namespace
}  // namespace bench
