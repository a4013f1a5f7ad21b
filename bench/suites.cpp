#include "suites.hpp"

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <random>

namespace bench {
namespace {

constexpr fr::Pairing half = fr::Pairing::half;
constexpr fr::Pairing interleaved = fr::Pairing::interleaved;

void add(Suite& suite, Workload workload, std::initializer_list<Index> token_counts = {1, 512}) {
  for (const Index tokens : token_counts) {
    workload.tokens = tokens;
    suite.workloads.push_back(workload);
  }
}

template <class Field>
Workload with(Workload workload, Field Workload::*field, Field value) {
  workload.*field = value;
  return workload;
}

Workload with_heads(Workload workload, Index heads) {
  workload.k_heads = std::max<Index>(heads / 5, 1);
  workload.q_heads = heads - workload.k_heads;
  return workload;
}

Workload with_head(Workload workload, Index head_dim, Index rotary_dim, Index rotary_offset = 0) {
  workload.head_dim = head_dim;
  workload.rotary_dim = rotary_dim;
  workload.rotary_offset = rotary_offset;
  return workload;
}

Suite rotating() {
  Suite suite{"Rotating", {}};
  for (const Type type : {Type::f32, Type::f16, Type::bf16, Type::f64}) {
    for (const fr::Pairing pairing : {half, interleaved})
      add(suite, {Call::rotate, type, pairing}, {1, 512, 4096});
  }
  add(suite, {Call::rotate, Type::f16}, {16, 32768});
  return suite;
}

Suite calls() {
  Suite suite{"Other calls", {}};
  for (const Type cache : {Type::f16, Type::bf16, Type::q8_0, Type::fp8})
    add(suite, {Call::fused, Type::f32, half, 0, cache});
  add(suite, {Call::fused, Type::f32, interleaved, 0, Type::f16});
  add(suite, {Call::fused, Type::bf16});
  add(suite, {Call::into}, {1, 512, 4096});
  add(suite, {Call::into, Type::f32, half, 0, Type::f16});
  for (const Call call : {Call::shift, Call::replan, Call::unrotate, Call::backward, Call::prepared,
                          Call::table, Call::one_head, Call::mrope, Call::mixed, Call::ggml,
                          Call::onnx, Call::vllm, Call::eigen, Call::fill})
    add(suite, {call});
  add(suite, {Call::table, Type::bf16});
  add(suite, {Call::plan}, {1});
  return suite;
}

Suite shapes() {
  Suite suite{"Shapes", {}};
  for (const Type type : {Type::f32, Type::bf16}) {
    for (const Index size : {64, 72, 80, 96, 256})
      add(suite, with_head({Call::rotate, type}, size, size));
    add(suite, with_head({Call::rotate, type}, 128, 32));
    add(suite, with_heads(with_head({Call::rotate, type, interleaved}, 192, 64, 128), 128));
  }
  for (const Index heads : {1, 2, 8, 128}) add(suite, with_heads({Call::rotate, Type::f16}, heads));
  for (const Type type : {Type::f32, Type::f16}) {
    for (const Index heads : {1, 2}) add(suite, with_heads({Call::prepared, type}, heads));
  }
  add(suite, with_heads({Call::shift, Type::f16}, 1), {4096});
  return suite;
}

Suite conditions() {
  Suite suite{"Layouts and conditions", {}};
  for (const Type type : {Type::f32, Type::f16}) {
    const Workload plain{Call::rotate, type};
    add(suite, with(plain, &Workload::layout, Layout::separate), {1, 512, 4096});
    add(suite, with(plain, &Workload::layout, Layout::qkv), {512, 4096});
    add(suite, with(plain, &Workload::layout, Layout::head_major), {16, 512, 4096});
    add(suite, with(plain, &Workload::scattered, true), {64});
    add(suite, with(plain, &Workload::unaligned, true));
    add(suite, with(plain, &Workload::cold, true));
#ifdef _OPENMP
    add(suite, with(plain, &Workload::threads, 2), {512, 4096});
#endif
  }
  return suite;
}

Suite random_shapes(unsigned seed) {
  Suite suite{"Random shapes, seed " + std::to_string(seed), {}};
  std::mt19937 generator(seed);
  const auto between = [&](Index low, Index high) {
    return std::uniform_int_distribution(low, high)(generator);
  };
  const auto up_to = [&](double limit) {  // Evenly in the logarithm.
    return static_cast<Index>(std::pow(limit, std::uniform_real_distribution()(generator)));
  };
  for (int i = 0; i < 24; ++i) {
    Workload workload{Call::rotate, static_cast<Type>(between(0, 2)),
                      between(0, 1) == 0 ? half : interleaved, up_to(4096)};
    const Index head_dim = 8 * between(4, 32);
    const Index rotary_dim = between(0, 3) == 0 ? 8 * between(2, head_dim / 8) : head_dim;
    workload = with_heads(with_head(workload, head_dim, rotary_dim), 1 + up_to(128));
    if (workload.heads() < 8) workload.call = Call::prepared;
    workload.layout = static_cast<Layout>(between(0, 3));
    workload.unaligned = between(0, 3) == 0;
    suite.workloads.push_back(workload);
  }
  return suite;
}

}  // namespace

std::vector<Suite> timed_suites(unsigned seed) {
  return {rotating(), calls(), shapes(), conditions(), random_shapes(seed)};
}

Suite accuracy_suite() {
  Suite suite{"Largest error at position 131,000, over the pair's length", {}};
  for (const Type type : {Type::f32, Type::f16, Type::bf16})
    add(suite, with<Index>({Call::rotate, type}, &Workload::first_position, 131000), {512});
  return suite;
}

}  // namespace bench
