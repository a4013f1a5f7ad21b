#include <ggml-cpu.h>
#include <ggml.h>

#include <cstdint>
#include <memory>
#include <numeric>
#include <stdexcept>
#include <vector>

#include "contender.hpp"

namespace bench {
namespace {

/// A graph over the caller's arrays, planned once, on one thread that is never restarted.
class Graph {
 public:
  Graph(const Workload& workload, Array& data, int repeats)
      : positions_(static_cast<std::size_t>(workload.tokens)) {
    std::iota(positions_.begin(), positions_.end(), Workload::first_position);
    ggml_context* const context = context_.get();
    ggml_tensor* positions = ggml_new_tensor_1d(context, GGML_TYPE_I32, workload.tokens);
    positions->data = positions_.data();
    ggml_tensor* x =
        ggml_new_tensor_3d(context, workload.type == Type::f16 ? GGML_TYPE_F16 : GGML_TYPE_F32,
                           workload.head_dim, workload.heads(), workload.tokens);
    x->data = data.data();

    const int mode =
        workload.pairing == fr::Pairing::half ? GGML_ROPE_TYPE_NEOX : GGML_ROPE_TYPE_NORMAL;
    for (int i = 0; i < repeats; ++i) {
      x = ggml_rope_ext_inplace(context, x, positions, nullptr, static_cast<int>(workload.head_dim),
                                mode, 0, Workload::base, 1, 0, 1, 32, 1);
    }
    ggml_build_forward_expand(graph_, x);

    ggml_threadpool_params one_thread = ggml_threadpool_params_default(1);
    threads_.reset(ggml_threadpool_new(&one_thread));
    plan_ = ggml_graph_plan(graph_, 1, threads_.get());
    work_.resize(plan_.work_size);
    plan_.work_data = work_.data();
  }

  void compute() {
    if (ggml_graph_compute(graph_, &plan_) != GGML_STATUS_SUCCESS)
      throw std::runtime_error("ggml failed");
  }

 private:
  std::unique_ptr<ggml_context, decltype(&ggml_free)> context_{
      ggml_init({1 << 20, nullptr, /*no_alloc=*/true}), ggml_free};
  std::unique_ptr<ggml_threadpool, decltype(&ggml_threadpool_free)> threads_{nullptr,
                                                                             ggml_threadpool_free};
  ggml_cgraph* graph_ = ggml_new_graph(context_.get());
  ggml_cplan plan_{};
  std::vector<std::int32_t> positions_;
  std::vector<std::uint8_t> work_;
};

Run prepare(const Workload& workload, Array& data, int repeats) {
  return [graph = std::make_shared<Graph>(workload, data, repeats)] { graph->compute(); };
}

const bool entered = enter({"ggml", Role::peer, 16, is_f32_or_f16, prepare});

}  // namespace
}  // namespace bench
