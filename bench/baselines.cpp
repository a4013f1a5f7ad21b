// What an engine's author would write, and the least that any RoPE must do. Built at
// -O3 -march=native.

#ifdef __F16C__
#include <immintrin.h>
#endif

#include <cmath>
#include <cstdint>
#include <cstring>

#include "contender.hpp"

namespace bench {
namespace {

/// Calls `visit(offset, token)` on the first rotating channel of each head in one thread's share,
/// in the order of memory.
template <class Visit>
void for_each_head(const Workload& workload, Index thread, const Visit& visit) {
  const Index begin = thread == 0 ? 0 : workload.tokens * thread / workload.threads;
  const Index end =
      workload.threads == 1 ? workload.tokens : workload.tokens * (thread + 1) / workload.threads;
  const Index size = workload.head_dim;
  const Index first = workload.rotary_offset;
  const auto by_token = [&](Index start, Index heads, Index row_heads) {
    for (Index token = begin; token < end; ++token) {
      for (Index head = 0; head < heads; ++head)
        visit(start + (token * row_heads + head) * size, token);
    }
  };
  if (workload.layout == Layout::head_major) {
    for (Index head = 0; head < workload.heads(); ++head) {
      for (Index token = begin; token < end; ++token)
        visit(first + (head * workload.tokens + token) * size, token);
    }
  } else if (workload.layout == Layout::separate) {
    by_token(first, workload.q_heads, workload.q_heads);
    by_token(first + workload.tokens * workload.q_heads * size, workload.k_heads, workload.k_heads);
  } else {
    by_token(first, workload.heads(), workload.row_heads());
  }
}

void flip_signs(std::uint16_t* words, std::size_t count) {
#pragma GCC unroll 4
  for (std::size_t i = 0; i < count; ++i) words[i] ^= 0x8000;
}

/// Reads and writes every rotating byte once, in runs that are as long as the layout allows.
Job prepare_floor(const Workload& workload, Data& data, int /*repeats*/) {
  if (!workload.rotates() || (workload.call == Call::into && workload.output != workload.type))
    return {};
  if (workload.call == Call::into)
    return {[&data] { std::memcpy(data.output.data(), data.rows.data(), data.rows.bytes()); }};

  auto* const words = data.rows.data<std::uint16_t>();
  const std::size_t per_element = bytes_of(workload.type, 1) / 2;
  const bool whole_heads = workload.rotary_dim == workload.head_dim;
  if (whole_heads && workload.layout != Layout::qkv) {
    const std::size_t share = data.rows.bytes() / 2 / static_cast<std::size_t>(workload.threads);
    return {on_threads(workload, [=](Index thread) {
      flip_signs(words + static_cast<std::size_t>(thread) * share, share);
    })};
  }
  Workload runs = workload;
  if (whole_heads) {  // A row as one wide head.
    runs = {workload.call,
            workload.type,
            workload.pairing,
            workload.tokens,
            workload.type,
            1,
            0,
            workload.row_heads() * workload.head_dim,
            workload.heads() * workload.head_dim};
    runs.threads = workload.threads;
  }
  return {on_threads(workload, [=](Index thread) {
    for_each_head(runs, thread,
                  [=, count = static_cast<std::size_t>(runs.rotary_dim) * per_element](
                      Index offset, Index /*token*/) {
                    flip_signs(words + static_cast<std::size_t>(offset) * per_element, count);
                  });
  })};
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

template <bool Half, class T>
Run table_loop(const Workload& workload, Data& data) {
  using Real = fr::detail::Arithmetic<T>;
  Tables& tables = data.tables(workload.type == Type::f64 ? Type::f64 : Type::f32);
  return on_threads(
      workload,
      [workload, x = data.rows.data<T>(), cos = tables.cos.data<const Real>(),
       sin = tables.sin.data<const Real>(), positions = data.wide_positions.data()](Index thread) {
        for_each_head(workload, thread, [=, pairs = workload.pairs()](Index offset, Index token) {
          rotate_head<Half>(x + offset, cos + positions[token] * pairs,
                            sin + positions[token] * pairs, pairs);
        });
      });
}

/// With float angles, which is the faster and less exact way.
Run libm_loop(const Workload& workload, Data& data) {
  std::vector<float> frequencies;
  for (Index pair = 0; pair < workload.pairs(); ++pair)
    frequencies.push_back(static_cast<float>(workload.frequency(pair)));
  return [frequencies, &data] {
    auto* row = data.rows.data<float>();
    for (const Index position : data.wide_positions) {
      for (std::size_t i = 0; i < frequencies.size(); ++i) {
        const float angle = static_cast<float>(position) * frequencies[i];
        row[i] = std::cos(angle);
        row[frequencies.size() + i] = std::sin(angle);
      }
      row += 2 * frequencies.size();
    }
  };
}

Job prepare_loop(const Workload& workload, Data& data, int /*repeats*/) {
  if (workload.call == Call::fill) return {libm_loop(workload, data)};
  if (!workload.is_plain() || workload.call == Call::into) return {};
  return {with_type(workload.type, [&](auto element) {
    using T = decltype(element);
    return workload.is_half() ? table_loop<true, T>(workload, data)
                              : table_loop<false, T>(workload, data);
  })};
}

const bool entered =
    enter({"floor", Role::floor, prepare_floor}) && enter({"loop", Role::loop, prepare_loop});

}  // namespace
}  // namespace bench
