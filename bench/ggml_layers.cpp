// ggml's RoPE and ggml::compute where an engine runs them: in a graph of whole decoder layers,
// whose matrix products leave the op's code and frequencies cold.
//
// One allocated graph is run in turn with ggml's nodes, with custom nodes that call fastrope in
// their place, and with empty custom nodes. Nodes that read the clock bracket them. What the empty
// ones take, for the clock and ggml's barriers, is reported and is subtracted from the others.

#include <benchmark/benchmark.h>
#include <ggml-alloc.h>
#include <ggml-cpp.h>
#include <ggml-cpu.h>
#include <ggml.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstring>
#include <deque>
#include <numeric>
#include <random>
#include <vector>

#include <fastrope/compat/ggml.hpp>

namespace {

namespace fr = fastrope;
using Clock = std::chrono::steady_clock;

struct Model {
  int layers;  // Enough for their weights to be many times the size of the caches.
  int hidden;
  int feed_forward;
  int heads;
  int kv_heads;
  ggml_type weights;
  int mode;
  bool has_norms;
  bool has_factors;
};

constexpr Model qwen3_0_6b{28, 1024, 3072, 16, 8, GGML_TYPE_Q8_0, GGML_ROPE_TYPE_NEOX, true, false};
constexpr Model llama31_8b{4,     4096, 14336, 32, 8, GGML_TYPE_Q4_0, GGML_ROPE_TYPE_NORMAL,
                           false, true};
constexpr int head_dim = 128;
constexpr int cache_rows = 512;

/// Which nodes are timed and replaced: each RoPE, or the chain that it can be fused with.
enum class Scope { op, chain };

double microseconds(Clock::duration time) {
  return std::chrono::duration<double, std::micro>(time).count();
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

struct Bracket {
  ggml_tensor* const* nodes;
  int first;
  int count;
  Clock::time_point start;
  Clock::time_point end;
};

/// First reads the nodes, or fastrope would wait for both them and the custom node that it is in.
void start_clock(ggml_tensor* /*node*/, int ith, int /*nth*/, void* data) {
  Bracket& bracket = *static_cast<Bracket*>(data);
  for (int i = 0; i < bracket.count; ++i) {
    ggml_tensor copy = *bracket.nodes[i];
    benchmark::DoNotOptimize(copy);
  }
  if (ith == 0) bracket.start = Clock::now();
}

void stop_clock(ggml_tensor* /*node*/, int ith, int /*nth*/, void* data) {
  if (ith == 0) static_cast<Bracket*>(data)->end = Clock::now();
}

void call_fastrope(ggml_tensor* /*node*/, int ith, int nth, void* data) {
  const Bracket& bracket = *static_cast<const Bracket*>(data);
  const fr::Status status = bracket.count == 1
                                ? fr::ggml::compute(*bracket.nodes, ith, nth)
                                : fr::ggml::compute_fused(bracket.nodes, bracket.count, ith, nth);
  if (!status.ok()) GGML_ABORT("%s", status.message());
}

void do_nothing(ggml_tensor* /*node*/, int /*ith*/, int /*nth*/, void* /*data*/) {}

/// A graph with some nodes in brackets, and the tensors that it starts from.
class TimedGraph {
 public:
  ggml_context* nodes() const { return nodes_.get(); }

  ggml_tensor* random_matrix(ggml_type type, int columns, int rows, float low, float high) {
    ggml_tensor* const matrix = ggml_new_tensor_2d(data_.get(), type, columns, rows);
    const int distinct = std::min(rows, 61);
    std::vector<float> values(static_cast<std::size_t>(columns) *
                              static_cast<std::size_t>(distinct));
    for (float& value : values) value = std::uniform_real_distribution(low, high)(generator_);
    auto* const bytes = static_cast<char*>(matrix->data);
    const std::size_t filled =
        ggml_quantize_chunk(type, values.data(), bytes, 0, distinct, columns, nullptr);
    for (std::size_t at = filled; at < ggml_nbytes(matrix); at += filled)
      std::memcpy(bytes + at, bytes, std::min(filled, ggml_nbytes(matrix) - at));
    return matrix;
  }

  template <class Integer>
  ggml_tensor* counting(ggml_type type, int size, Integer first) {
    ggml_tensor* const tensor = ggml_new_tensor_1d(data_.get(), type, size);
    auto* const values = static_cast<Integer*>(tensor->data);
    std::iota(values, values + size, first);
    return tensor;
  }

  void add(ggml_tensor* node) { ggml_build_forward_expand(graph_, node); }

  /// Adds the nodes after `before` up to `last`, in a bracket.
  void add_timed(ggml_tensor* before, ggml_tensor* last) {
    add(before);
    Bracket& bracket = brackets_.emplace_back();
    add(custom(start_clock, &bracket));
    bracket.first = ggml_graph_n_nodes(graph_);
    bracket.nodes = ggml_graph_nodes(graph_) + bracket.first;
    add(last);
    bracket.count = ggml_graph_n_nodes(graph_) - bracket.first;
    add(custom(stop_clock, &bracket));
  }

  /// Sets the counters, in microseconds for each of `layers`.
  void measure(benchmark::State& state, int threads, int layers) {
    const ggml_gallocr_ptr allocator(ggml_gallocr_new(ggml_backend_cpu_buffer_type()));
    GGML_ASSERT(ggml_gallocr_alloc_graph(allocator.get(), graph_));
    ggml_threadpool_params pool = ggml_threadpool_params_default(threads);
    ggml_cplan plan = ggml_graph_plan(graph_, threads, ggml_threadpool_new(&pool));
    std::vector<std::uint8_t> work(plan.work_size);
    plan.work_data = work.data();

    struct Variant {
      ggml_cgraph* graph;
      std::vector<double> in_brackets{};
      std::vector<double> in_all{};
    } variants[] = {{graph_}, {replaced_by(call_fastrope)}, {replaced_by(do_nothing)}};
    for ([[maybe_unused]] const auto iteration : state) {
      for (Variant& variant : variants) {
        const Clock::time_point start = Clock::now();
        ggml_graph_compute(variant.graph, &plan);
        variant.in_all.push_back(microseconds(Clock::now() - start) / layers);
        Clock::duration sum{};
        for (const Bracket& bracket : brackets_) sum += bracket.end - bracket.start;
        variant.in_brackets.push_back(microseconds(sum) / layers);
      }
    }
    ggml_threadpool_free(plan.threadpool);

    const double empty = median(variants[2].in_brackets);
    const double theirs = median(variants[0].in_brackets) - empty;
    const double ours = median(variants[1].in_brackets) - empty;
    const double layer = median(variants[0].in_all);
    state.counters = {{"ggml_us", theirs},
                      {"fastrope_us", ours},
                      {"empty_us", empty},
                      {"speedup", theirs / ours},
                      {"layer_us", layer},
                      {"ggml_percent", 100 * theirs / layer},
                      {"fastrope_percent", 100 * ours / (layer - theirs + ours)}};
  }

 private:
  static constexpr std::size_t max_nodes = 4096;

  ggml_tensor* custom(ggml_custom_op_t op, void* data) const {
    return ggml_custom_4d(nodes(), GGML_TYPE_F32, 1, 1, 1, 1, nullptr, 0, op, GGML_N_TASKS_MAX,
                          data);
  }

  ggml_cgraph* replaced_by(ggml_custom_op_t op) {
    ggml_cgraph* const copy = ggml_graph_dup(nodes(), graph_, false);
    ggml_tensor* const skipped = ggml_new_tensor_1d(nodes(), GGML_TYPE_F32, 1);
    for (Bracket& bracket : brackets_) {
      ggml_tensor** const first = ggml_graph_nodes(copy) + bracket.first;
      std::fill_n(first, bracket.count, skipped);
      *first = custom(op, &bracket);
      (*first)->flags |= GGML_TENSOR_FLAG_COMPUTE;
    }
    return copy;
  }

  std::mt19937 generator_{1};
  ggml_context_ptr data_{ggml_init({640 << 20, nullptr, false})};
  ggml_context_ptr nodes_{ggml_init({16 << 20, nullptr, true})};
  ggml_cgraph* graph_ = ggml_new_graph_custom(nodes(), max_nodes, false);
  std::deque<Bracket> brackets_;
};

/// The nodes, and their order, are those of llama.cpp with flash attention and an f16 cache.
void layers(benchmark::State& state, const Model& model, Scope scope) {
  const auto tokens = static_cast<int>(state.range(0));
  TimedGraph graph;
  ggml_context* const c = graph.nodes();
  const auto near_one = [&](int size) {
    return graph.random_matrix(GGML_TYPE_F32, size, 1, 1, 1.5F);
  };
  const auto norm = [&](ggml_tensor* x) {
    return ggml_mul(c, ggml_rms_norm(c, x, 1e-6F), near_one(static_cast<int>(x->ne[0])));
  };
  const auto project = [&](ggml_tensor* x, int rows) {
    const auto columns = static_cast<int>(x->ne[0]);
    return ggml_mul_mat(c, graph.random_matrix(model.weights, columns, rows, -0.03F, 0.03F), x);
  };
  ggml_tensor* const positions = graph.counting(GGML_TYPE_I32, tokens, cache_rows - tokens);
  ggml_tensor* const slots =
      graph.counting<std::int64_t>(GGML_TYPE_I64, tokens, cache_rows - tokens);
  ggml_tensor* const factors = model.has_factors ? near_one(head_dim / 2) : nullptr;
  const int kv_width = model.kv_heads * head_dim;

  // Rotates a projection, and stores it if there is a cache.
  const auto rotate = [&](ggml_tensor* projection, int heads, ggml_tensor* cache) {
    ggml_tensor* const plain = ggml_reshape_3d(c, projection, head_dim, heads, tokens);
    ggml_tensor* const normed = model.has_norms ? norm(plain) : plain;
    ggml_tensor* const rope = ggml_rope_ext(c, normed, positions, factors, head_dim, model.mode,
                                            8192, 5e5F, 1, 0, 1, 32, 1);
    ggml_tensor* const last =
        cache == nullptr
            ? rope
            : ggml_set_rows(c, cache, ggml_view_2d(c, rope, kv_width, tokens, rope->nb[2], 0),
                            slots);
    graph.add_timed(scope == Scope::op ? normed : plain, scope == Scope::op ? rope : last);
    graph.add(last);
    return last;
  };
  const auto by_head = [&](ggml_tensor* cache) {
    return ggml_permute(c, ggml_reshape_3d(c, cache, head_dim, model.kv_heads, cache_rows), 0, 2, 1,
                        3);
  };
  const auto new_cache = [&] {
    return graph.random_matrix(GGML_TYPE_F16, kv_width, cache_rows, -1, 1);
  };

  ggml_tensor* x = graph.random_matrix(GGML_TYPE_F32, model.hidden, tokens, -1, 1);
  for (int layer = 0; layer < model.layers; ++layer) {
    ggml_tensor* h = norm(x);
    ggml_tensor* const q = rotate(project(h, model.heads * head_dim), model.heads, nullptr);
    ggml_tensor* const values = project(h, kv_width);
    graph.add(values);
    ggml_tensor* const k = rotate(project(h, kv_width), model.kv_heads, new_cache());
    ggml_tensor* const v = ggml_set_rows(c, new_cache(), values, slots);
    h = ggml_flash_attn_ext(c, ggml_permute(c, q, 0, 2, 1, 3), by_head(k), by_head(v), nullptr,
                            1 / std::sqrt(float{head_dim}), 0, 0);
    x = ggml_add(c, x,
                 project(ggml_reshape_2d(c, h, model.heads * head_dim, tokens), model.hidden));
    h = norm(x);
    h = ggml_swiglu_split(c, project(h, model.feed_forward), project(h, model.feed_forward));
    x = ggml_add(c, x, project(h, model.hidden));
    graph.add(x);
  }
  graph.measure(state, static_cast<int>(state.range(1)), model.layers);
}

/// One token of 16 heads, over and over, so that all is in the caches. A layer is one node here.
void warm(benchmark::State& state, int mode) {
  constexpr int repeats = 500;
  TimedGraph graph;
  ggml_tensor* x = ggml_reshape_3d(
      graph.nodes(), graph.random_matrix(GGML_TYPE_F32, head_dim, 16, -1, 1), head_dim, 16, 1);
  ggml_tensor* const position = graph.counting(GGML_TYPE_I32, 1, cache_rows);
  for (int i = 0; i < repeats; ++i) {
    ggml_tensor* const rope = ggml_rope(graph.nodes(), x, position, head_dim, mode);
    graph.add_timed(x, rope);
    x = rope;
  }
  graph.measure(state, 1, repeats);
}

void one_token(benchmark::internal::Benchmark* family) {
  family->ArgNames({"tokens", "threads"})->ArgsProduct({{1}, {1, 2}})->Iterations(61);
}

void prompt(benchmark::internal::Benchmark* family) {
  family->ArgNames({"tokens", "threads"})->ArgsProduct({{128}, {1, 2}})->Iterations(3);
}

BENCHMARK_CAPTURE(warm, neox, GGML_ROPE_TYPE_NEOX);
BENCHMARK_CAPTURE(warm, normal, GGML_ROPE_TYPE_NORMAL);
BENCHMARK_CAPTURE(layers, qwen3_op, qwen3_0_6b, Scope::op)->Apply(one_token);
BENCHMARK_CAPTURE(layers, qwen3_chain, qwen3_0_6b, Scope::chain)->Apply(one_token);
BENCHMARK_CAPTURE(layers, llama3_op, llama31_8b, Scope::op)->Apply(one_token);
BENCHMARK_CAPTURE(layers, llama3_chain, llama31_8b, Scope::chain)->Apply(one_token);
BENCHMARK_CAPTURE(layers, qwen3_op, qwen3_0_6b, Scope::op)->Apply(prompt);
BENCHMARK_CAPTURE(layers, qwen3_chain, qwen3_0_6b, Scope::chain)->Apply(prompt);
BENCHMARK_CAPTURE(layers, llama3_op, llama31_8b, Scope::op)->Apply(prompt);
BENCHMARK_CAPTURE(layers, llama3_chain, llama31_8b, Scope::chain)->Apply(prompt);

}  // namespace
