#include <cmath>
#include <initializer_list>
#include <random>

#include "workload.hpp"

namespace bench {
namespace {

constexpr Pairing half = Pairing::half;
constexpr Pairing interleaved = Pairing::interleaved;
using Counts = std::initializer_list<Index>;

void add(Suite& suite, Workload workload, Counts token_counts = {1, 512}) {
  for (const Index tokens : token_counts) {
    workload.tokens = tokens;
    suite.workloads.push_back(workload);
  }
}

/// In the three usual types and both pairings.
void add_each(Suite& suite, const Shape& shape, Op op, Counts token_counts = {1, 512},
              Condition condition = Condition::usual) {
  for (const Type type : {Type::f32, Type::f16, Type::bf16}) {
    for (const Pairing pairing : {half, interleaved})
      add(suite, {shape, op, type, pairing, Layout::rows, condition}, token_counts);
  }
}

Workload converting(Op op, Type output, Pairing pairing = half) {
  return {{}, op, Type::f32, pairing, Layout::rows, Condition::usual, output};
}

Suite common() {
  Suite suite{"common"};
  for (const Op op : {Op::rotate, Op::into}) add_each(suite, {}, op, {1, 512, 4096});
  return suite;
}

Suite calls() {
  Suite suite{"calls"};
  for (const Type cache : {Type::f16, Type::bf16, Type::q8_0, Type::fp8})
    add(suite, converting(Op::fused, cache));
  add(suite, converting(Op::fused, Type::f16, interleaved));
  add(suite, {{}, Op::fused, Type::bf16});
  add(suite, converting(Op::into, Type::f16));
  for (const Op op : {Op::shift, Op::unrotate, Op::backward, Op::prepared, Op::one_head, Op::mrope,
                      Op::mixed, Op::ggml, Op::onnx, Op::vllm, Op::fill})
    add(suite, {{}, op});
  add(suite, {{}, Op::table, Type::bf16});
  add(suite, {{}, Op::plan}, {1});
  for (const Pairing pairing : {half, interleaved})
    add(suite, {{}, Op::rotate, Type::f64, pairing});
  return suite;
}

Suite heads() {
  Suite suite{"heads"};
  for (const Op op : {Op::rotate, Op::prepared}) {
    for (const Index count : {1, 2}) add_each(suite, {count}, op);
  }
  for (const Index count : {8, 128}) add(suite, {{count}, Op::rotate, Type::f16});
  return suite;
}

Suite sizes() {
  Suite suite{"sizes"};
  for (const Index size : {72, 80, 88, 96, 120}) add_each(suite, {40, size}, Op::rotate);
  for (const Type type : {Type::f32, Type::bf16}) {
    for (const Shape& shape : {Shape{40, 64}, Shape{40, 256}, Shape{40, 128, 32}})
      add(suite, {shape, Op::rotate, type});
    add(suite, {{128, 192, 64, 128}, Op::rotate, type, interleaved});
  }
  return suite;
}

/// Q and K of the towers of Qwen3-VL and Qwen2-VL on a large image, and of Wan 1.3B on 81 frames.
Suite grids() {
  Suite suite{"grids"};
  for (const Type type : {Type::f32, Type::bf16}) {
    for (const Index size : {72, 80}) add(suite, {{32, size}, Op::mrope, type}, {16384});
    add(suite, {{24, 128}, Op::mrope, type, interleaved}, {32760});
  }
  return suite;
}

Suite conditions() {
  Suite suite{"conditions"};
  for (const Type type : {Type::f32, Type::f16}) {
    const auto plain = [type](Layout layout, Condition condition = Condition::usual) {
      return Workload{{}, Op::rotate, type, half, layout, condition};
    };
    add(suite, plain(Layout::separate), {1, 512, 4096});
    add(suite, plain(Layout::qkv), {512, 4096});
    add(suite, plain(Layout::head_major), {16, 512, 4096});
    add(suite, plain(Layout::rows, Condition::scattered), {64});
    add(suite, plain(Layout::rows, Condition::unaligned));
    add(suite, plain(Layout::rows, Condition::cold));
    add(suite, plain(Layout::rows, Condition::two_threads), {512, 4096});
  }
  for (const Op op : {Op::rotate, Op::into}) add(suite, {{}, op, Type::bf16}, {16, 16384});
  return suite;
}

Suite paths() {
  Suite suite{"paths"};
  for (const Condition path : {Condition::avx2, Condition::portable})
    add_each(suite, {}, Op::rotate, {1, 512}, path);
  return suite;
}

Suite random_shapes(unsigned seed) {
  Suite suite{"random"};
  std::mt19937 generator(seed);
  const auto between = [&](Index low, Index high) {
    return std::uniform_int_distribution(low, high)(generator);
  };
  const auto up_to = [&](double limit) {  // Evenly in the logarithm.
    return static_cast<Index>(std::pow(limit, std::uniform_real_distribution()(generator)));
  };
  for (int i = 0; i < 24; ++i) {
    Shape shape{up_to(128), 8 * between(4, 32)};
    if (between(0, 3) == 0) shape.rotary_dim = 8 * between(2, shape.head_dim / 8);
    add(suite,
        {shape, shape.heads < 8 ? Op::prepared : Op::rotate, static_cast<Type>(between(0, 2)),
         static_cast<Pairing>(between(0, 1)), static_cast<Layout>(between(0, 3)),
         between(0, 3) == 0 ? Condition::unaligned : Condition::usual},
        {up_to(2048)});
  }
  return suite;
}

}  // namespace

std::vector<Suite> suites(unsigned seed) {
  return {common(), calls(), heads(), sizes(), grids(), conditions(), paths(), random_shapes(seed)};
}

}  // namespace bench
