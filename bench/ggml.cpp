#include <ggml-cpu.h>
#include <ggml.h>

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <vector>

#include "contender.hpp"

namespace bench {
namespace {

ggml_type type_of(Type type) {
  if (type == Type::q8_0) return GGML_TYPE_Q8_0;
  if (type == Type::bf16) return GGML_TYPE_BF16;
  return type == Type::f16 ? GGML_TYPE_F16 : GGML_TYPE_F32;
}

/// A graph over the caller's arrays, planned once, with a thread pool that is never restarted.
class Graph {
 public:
  Graph(const Workload& workload, Data& data, int repeats) : workload_(workload), data_(data) {
    for (int i = 0; i < repeats; ++i) ggml_build_forward_expand(graph_, application());
    ggml_threadpool_params pool = ggml_threadpool_params_default(1);
    threads_.reset(ggml_threadpool_new(&pool));
    plan_ = ggml_graph_plan(graph_, 1, threads_.get());
    work_.resize(plan_.work_size);
    plan_.work_data = work_.data();
  }

  void compute() {
    if (ggml_graph_compute(graph_, &plan_) != GGML_STATUS_SUCCESS)
      throw std::runtime_error("ggml failed");
  }

 private:
  static ggml_tensor* at(void* memory, ggml_tensor* tensor) {
    tensor->data = memory;
    return tensor;
  }

  /// On the rotating channels alone, which spares ggml a copy of the others.
  ggml_tensor* over(const Array& array, ggml_tensor* tensor) const {
    const auto bytes = [&](Index elements) {
      return static_cast<std::size_t>(elements) * tensor->nb[0];
    };
    tensor->nb[1] = bytes(workload_.both().head_stride);
    tensor->nb[2] = bytes(workload_.both().token_stride);
    return at(array.data<std::byte>() + bytes(workload_.rotary_offset), tensor);
  }

  /// Its result is left for the caller to place.
  ggml_tensor* rope(ggml_tensor* x) {
    const int width = static_cast<int>(workload_.rotary_dim);
    const bool has_axes = workload_.op == Op::mrope;
    ggml_tensor* positions =
        at(data_.positions.data(),
           ggml_new_tensor_1d(context(), GGML_TYPE_I32, workload_.tokens * (has_axes ? 4 : 1)));
    int sections[] = {width / 2 - width / 6 * 2, width / 6, width / 6, 0};
    if (has_axes)
      return ggml_rope_multi(context(), x, positions, nullptr, width, sections,
                             GGML_ROPE_TYPE_IMROPE, 0, Workload::base, 1, 0, 1, 32, 1);
    const int mode = workload_.is_half() ? GGML_ROPE_TYPE_NEOX : GGML_ROPE_TYPE_NORMAL;
    return (workload_.turns_back() ? ggml_rope_ext_back : ggml_rope_ext)(
        context(), x, positions, nullptr, width, mode, 0, Workload::base, 1, 0, 1, 32, 1);
  }

  ggml_tensor* application() {
    const auto heads = [&](Type type) {
      return ggml_new_tensor_3d(context(), type_of(type), workload_.rotary_dim, workload_.heads,
                                workload_.tokens);
    };
    void* const rows = data_.rows.data();
    ggml_tensor* x = over(data_.rows, heads(workload_.type));
    if (workload_.op == Op::into && workload_.output == workload_.type)
      return over(data_.output, rope(x));
    if (workload_.op == Op::into)
      return ggml_cpy(context(), over(data_.rows, rope(x)),
                      over(data_.output, heads(workload_.output)));
    if (workload_.op != Op::fused) return over(data_.rows, rope(x));

    // All in place, and Q and K in one node each, which llama.cpp's own graphs do not achieve.
    ggml_tensor* weights =
        at(data_.weights.data(), ggml_new_tensor_1d(context(), GGML_TYPE_F32, workload_.head_dim));
    x = at(rows, ggml_rms_norm(context(), x, Workload::epsilon));
    x = at(rows, rope(at(rows, ggml_mul(context(), x, weights))));
    const Index key_row = workload_.k_heads() * workload_.head_dim;
    ggml_tensor* keys = ggml_view_2d(context(), x, key_row, workload_.tokens, x->nb[2],
                                     static_cast<std::size_t>(workload_.q_heads()) * x->nb[1]);
    ggml_tensor* cache =
        at(data_.output.data(),
           ggml_new_tensor_2d(context(), type_of(workload_.output), key_row, workload_.tokens));
    return ggml_set_rows(
        context(), cache, keys,
        at(data_.in_order.data(), ggml_new_tensor_1d(context(), GGML_TYPE_I64, workload_.tokens)));
  }

  ggml_context* context() { return context_.get(); }

  const Workload& workload_;
  Data& data_;
  std::unique_ptr<ggml_context, decltype(&ggml_free)> context_{
      ggml_init({1 << 20, nullptr, /*no_alloc=*/true}), ggml_free};
  std::unique_ptr<ggml_threadpool, decltype(&ggml_threadpool_free)> threads_{nullptr,
                                                                             ggml_threadpool_free};
  ggml_cgraph* graph_ = ggml_new_graph(context_.get());
  ggml_cplan plan_{};
  std::vector<std::uint8_t> work_;
};

bool can(const Workload& workload) {
  if (workload.op == Op::fused) return workload.type == Type::f32 && workload.output != Type::fp8;
  if (workload.op == Op::mrope && !workload.is_half()) return false;
  return (workload.type == Type::f32 || workload.type == Type::f16) && workload.rotates() &&
         workload.op != Op::mixed && workload.layout != Layout::separate &&
         !workload.is_ours_alone();
}

Run prepare(const Workload& workload, Data& data, int repeats) {
  return [graph = std::make_shared<Graph>(workload, data, repeats)] { graph->compute(); };
}

const bool entered = enter({"ggml", can, prepare, /*chains=*/true});

}  // namespace
}  // namespace bench
