// `scores` for one query token and heads of 128, beside kernels that rotate nothing.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <numeric>
#include <random>
#include <string>
#include <type_traits>
#include <utility>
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

enum Variant { in_order, interleaved, head_major, paged, scattered_positions, on_avx2 };

class BestTimes {
 public:
  void record(const char* name, double time) {
    double& least = times_.try_emplace(name, time).first->second;
    least = std::min(least, time);
  }

  /// In nanoseconds for each of `keys`.
  void report(benchmark::State& state, Index keys) const {
    for (const auto& [name, time] : times_) state.counters[name] = time / static_cast<double>(keys);
    state.counters["ratio"] = times_.at("ours") / times_.at("plain");
  }

 private:
  std::map<std::string, double> times_;
};

#ifdef FASTROPE_BENCH_TUNED_SCORES
template <Index Group, bench::Tuning How, class Key>
double time_tuned(fr::Isa isa, const bench::TunedOperands<Key>& operands) {
  const auto kernel = isa == fr::Isa::avx512 ? bench::tuned_avx512<Group, How, Key>
                                             : bench::tuned_avx2<Group, How, Key>;
  return nanoseconds([&] { kernel(operands); });
}

/// `operands.out` holds our scores without rotation, of which it checks one.
template <Index Group, class Key>
void record_tuned(benchmark::State& state, fr::Isa isa, const bench::TunedOperands<Key>& operands,
                  BestTimes& best) {
  using bench::Tuning;
  if (isa == fr::Isa::portable) return;
  float& sample = operands.out[operands.keys.heads * Group * operands.keys.tokens - 2];
  const float expected = std::exchange(sample, 0.0F);
  best.record("plain", time_tuned<Group, Tuning::plain>(isa, operands));
  if (std::fabs(sample - expected) > 1e-3F) state.SkipWithError("the tuned kernel disagrees");
  if constexpr (std::is_same_v<Key, fr::f16> && Group == 4) {
    const double serial = time_tuned<Group, Tuning::serial>(isa, operands);
    best.record("serial", serial);
    best.record("plain", serial);
    best.record("free_angles", time_tuned<Group, Tuning::free_angles>(isa, operands));
  }
}
#endif

/// The contenders take turns, so that they meet the same noise. The counters are each one's best
/// time per key head and token, in nanoseconds, and `plain` is the fastest that rotates nothing.
template <class Key, Index Group, Variant Kind = in_order>
void scores(benchmark::State& state) {
  const Index key_heads = state.range(0);
  const Index tokens = state.range(1) / key_heads;
  auto made = fr::make_plan(
      {head_dim, 500000, Kind == interleaved ? fr::Pairing::interleaved : fr::Pairing::half});
  if (Kind == on_avx2) made = made->with_isa(fr::Isa::avx2);
  if (!made) return state.SkipWithError("this processor has no AVX2");
  const fr::Plan& plan = *made;
  const Aligned<float> query_data(key_heads * Group * head_dim);
  constexpr Index key_elements = std::is_same_v<Key, fr::q8_0> ? head_dim / 32 : head_dim;
  const Aligned<Key> key_data(tokens * key_heads * key_elements);
  const Aligned<float> out_data(key_heads * Group * tokens);
  const auto q = fr::token_major(query_data.data(), 1, key_heads * Group, head_dim);
  const auto cache = Kind == head_major
                         ? fr::head_major(key_data.data(), key_heads, tokens, key_elements)
                         : fr::token_major(key_data.data(), tokens, key_heads, key_elements);
  const auto out = fr::token_major(out_data.data(), 1, key_heads * Group, tokens);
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
  BestTimes best;
  for ([[maybe_unused]] const auto iteration : state) {
    best.record("ours", time(keys));
    best.record("plain", time(keys.unrotated()));
#ifdef FASTROPE_BENCH_TUNED_SCORES
    if constexpr (!std::is_same_v<Key, fr::fp8> && !std::is_same_v<Key, fr::q8_0>) {
      record_tuned<Group, Key>(state, plan.isa(),
                               {q.data, cache, Kind == paged ? slots.data() : nullptr, out.data},
                               best);
    }
#endif
  }
  best.report(state, tokens * key_heads);
}

/// In f16, the keys take 768 KiB or 256 MiB.
template <Index KeyHeads>
void key_heads(benchmark::internal::Benchmark* timing) {
  timing->ArgNames({"key_heads", "keys"})->Unit(benchmark::kMicrosecond);
  for (const Index keys : {3072, 1 << 20}) timing->Args({KeyHeads, keys});
}

BENCHMARK_TEMPLATE(scores, fr::f16, 4)->Apply(key_heads<8>)->Apply(key_heads<1>);
BENCHMARK_TEMPLATE(scores, fr::f16, 1)->Apply(key_heads<8>);
BENCHMARK_TEMPLATE(scores, fr::f16, 8)->Apply(key_heads<8>);
BENCHMARK_TEMPLATE(scores, fr::f16, 4, interleaved)->Apply(key_heads<8>);
BENCHMARK_TEMPLATE(scores, fr::f16, 4, head_major)->Apply(key_heads<8>);
BENCHMARK_TEMPLATE(scores, fr::f16, 4, paged)->Apply(key_heads<8>);
BENCHMARK_TEMPLATE(scores, fr::f16, 4, scattered_positions)->Apply(key_heads<8>);
BENCHMARK_TEMPLATE(scores, fr::f16, 4, on_avx2)->Apply(key_heads<8>);
BENCHMARK_TEMPLATE(scores, float, 4)->Apply(key_heads<8>);
BENCHMARK_TEMPLATE(scores, fr::bf16, 4)->Apply(key_heads<8>);
BENCHMARK_TEMPLATE(scores, fr::fp8, 4)->Apply(key_heads<8>);
BENCHMARK_TEMPLATE(scores, fr::q8_0, 4)->Apply(key_heads<8>);

}  // namespace
