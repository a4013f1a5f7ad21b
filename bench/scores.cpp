// `scores` for one query token and heads of 128, beside kernels that rotate nothing.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <random>
#include <type_traits>
#include <vector>

#include <fastrope/fastrope.hpp>

#include "tuned_scores.hpp"

namespace {

namespace fr = fastrope;
using fr::Index;

constexpr Index head_dim = 128;
constexpr Index page_tokens = 16;

/// On a cache line, as an engine's tensors are.
template <class T>
class Aligned {
 public:
  explicit Aligned(Index count) : storage_(static_cast<std::size_t>(count) + 64) {
    while (reinterpret_cast<std::uintptr_t>(data_) % 64 != 0) ++data_;
  }
  T* data() const { return data_; }

 private:
  std::vector<T> storage_;
  T* data_ = storage_.data();
};

template <class T>
void fill_randomly(const fr::Plan& plan, const fr::Heads<T>& heads) {
  std::mt19937 random;
  std::vector<float> token(static_cast<std::size_t>(heads.heads * head_dim));
  for (float& channel : token) channel = std::normal_distribution<float>()(random);
  auto source = fr::token_major(token.data(), heads.tokens, heads.heads, head_dim);
  source.token_stride = 0;
  if (!fr::rotate(plan, fr::Positions::starting_at(0), fr::operand(source).into(heads)).ok())
    std::abort();
}

std::vector<std::int32_t> slots_in_shuffled_pages(Index tokens) {
  std::vector<std::int32_t> pages(static_cast<std::size_t>(tokens / page_tokens));
  std::iota(pages.begin(), pages.end(), 0);
  std::shuffle(pages.begin(), pages.end(), std::mt19937());
  std::vector<std::int32_t> slots;
  for (const std::int32_t page : pages) {
    for (Index token = 0; token < page_tokens; ++token)
      slots.push_back(static_cast<std::int32_t>(page * page_tokens + token));
  }
  return slots;
}

template <class Run>
double nanoseconds(const Run& run) {
  const auto start = std::chrono::steady_clock::now();
  run();
  benchmark::ClobberMemory();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
}

enum Variant { in_order, interleaved, paged, scattered_positions };

/// The contenders take turns, so that they meet the same noise. The counters are each one's best
/// time per key head and token, in nanoseconds, and `plain` is the faster of ours and the tuned
/// one.
template <class Key, Variant Kind = in_order>
void scores(benchmark::State& state) {
  const Index key_heads = state.range(0);
  const Index group = state.range(1);
  const Index tokens = state.range(2) / key_heads;
  const fr::Plan plan = *fr::make_plan(
      {head_dim, 500000, Kind == interleaved ? fr::Pairing::interleaved : fr::Pairing::half});
  const Aligned<float> query_data(key_heads * group * head_dim);
  constexpr Index key_elements = std::is_same_v<Key, fr::q8_0> ? head_dim / 32 : head_dim;
  const Aligned<Key> key_data(tokens * key_heads * key_elements);
  const Aligned<float> out_data(key_heads * group * tokens);
  const auto q = fr::token_major(query_data.data(), 1, key_heads * group, head_dim);
  const auto cache = fr::token_major(key_data.data(), tokens, key_heads, key_elements);
  const auto out = fr::token_major(out_data.data(), 1, key_heads * group, tokens);
  fill_randomly(plan, q);
  fill_randomly(plan, cache);
  std::vector<std::int32_t> slots = slots_in_shuffled_pages(tokens);
  const auto keys = Kind == paged ? fr::operand(cache, slots.data(), tokens) : fr::operand(cache);
  const auto positions = Kind == scattered_positions ? fr::Positions::list(slots.data(), tokens)
                                                     : fr::Positions::starting_at(0);

  const auto time = [&](const auto& operand) {
    return nanoseconds([&] {
      const fr::Status status = fr::scores(plan, positions, q, operand, out);
      if (!status.ok()) state.SkipWithError(status.message());
    });
  };
  double ours = HUGE_VAL;
  double free_angles = HUGE_VAL;
  double plain = HUGE_VAL;
  for ([[maybe_unused]] const auto iteration : state) {
    ours = std::min(ours, time(keys));
    plain = std::min(plain, time(keys.unrotated()));
#ifdef FASTROPE_BENCH_TUNED_SCORES
    if constexpr (std::is_same_v<Key, fr::f16> && Kind != paged) {
      if (group != 4 || plan.isa() != fr::Isa::avx512) continue;
      // The queries stand in for the angles.
      const auto tuned = [&](auto kernel) {
        return nanoseconds([&] { kernel(q.data, cache, q.data, out.data); });
      };
      plain = std::min(plain, tuned(bench::tuned_scores<false>));
      free_angles = std::min(free_angles, tuned(bench::tuned_scores<true>));
    }
#endif
  }
  state.counters["ours"] = ours / static_cast<double>(tokens * key_heads);
  state.counters["plain"] = plain / static_cast<double>(tokens * key_heads);
  state.counters["ratio"] = ours / plain;
  if (free_angles < HUGE_VAL) state.counters["ratio_with_free_angles"] = free_angles / plain;
}

/// In f16, the keys take 768 KiB or 256 MiB.
void shape(benchmark::internal::Benchmark* timing, Index key_heads, Index group) {
  timing->ArgNames({"key_heads", "group", "keys"})->Unit(benchmark::kMicrosecond);
  for (const Index keys : {3072, 1 << 20}) timing->Args({key_heads, group, keys});
}

void usual_shape(benchmark::internal::Benchmark* timing) { shape(timing, 8, 4); }

void other_shapes(benchmark::internal::Benchmark* timing) {
  shape(timing, 8, 1);
  shape(timing, 8, 8);
  shape(timing, 1, 4);
}

BENCHMARK_TEMPLATE(scores, fr::f16)->Apply(usual_shape)->Apply(other_shapes);
BENCHMARK_TEMPLATE(scores, fr::f16, interleaved)->Apply(usual_shape);
BENCHMARK_TEMPLATE(scores, fr::f16, paged)->Apply(usual_shape);
BENCHMARK_TEMPLATE(scores, fr::f16, scattered_positions)->Apply(usual_shape);
BENCHMARK_TEMPLATE(scores, float)->Apply(usual_shape);
BENCHMARK_TEMPLATE(scores, fr::bf16)->Apply(usual_shape);
BENCHMARK_TEMPLATE(scores, fr::fp8)->Apply(usual_shape);
BENCHMARK_TEMPLATE(scores, fr::q8_0)->Apply(usual_shape);

}  // namespace
