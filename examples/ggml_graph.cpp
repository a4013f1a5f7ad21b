// A ggml graph with its RoPE node replaced by fastrope, as a custom op on ggml's own threads.

#include <ggml-cpu.h>
#include <ggml.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>

#include <fastrope/fastrope.hpp>

#include "output.hpp"

namespace fr = fastrope;

namespace {

void rope_op(ggml_tensor* dst, const ggml_tensor* a, const ggml_tensor* positions, int ith, int nth,
             void* plan) {
  const fr::Status status =
      fr::ggml::rope(*static_cast<const fr::Plan*>(plan), dst, a, positions, ith, nth);
  if (!status.ok()) GGML_ABORT("%s", status.message());
}

}  // namespace

int main() {
  constexpr int head_dim = 128;
  constexpr int heads = 32;
  constexpr int tokens = 7;
  ggml_context* context = ggml_init({16 << 20, nullptr, false});
  ggml_tensor* q = ggml_new_tensor_3d(context, GGML_TYPE_F32, head_dim, heads, tokens);
  ggml_tensor* positions = ggml_new_tensor_1d(context, GGML_TYPE_I32, tokens);
  for (int i = 0; i < head_dim * heads * tokens; ++i)
    ggml_set_f32_1d(q, i, std::sin(static_cast<float>(i)));
  for (int t = 0; t < tokens; ++t) ggml_set_i32_1d(positions, t, 100 + t);

  // Qwen2.5 with YaRN. The same arguments make ggml's node and our plan.
  ggml_tensor* theirs = ggml_rope_ext(context, q, positions, nullptr, head_dim, GGML_ROPE_TYPE_NEOX,
                                      32768, 1e6F, 0.25F, 1, 1, 32, 1);
  auto plan = fr::ggml::make_plan(
      head_dim, {nullptr, head_dim, GGML_ROPE_TYPE_NEOX, 32768, 1e6F, 0.25F, 1, 1, 32, 1});
  if (!plan) GGML_ABORT("%s", plan.error().message());
  ggml_tensor* ours = ggml_map_custom2(context, q, positions, rope_op, GGML_N_TASKS_MAX, &*plan);

  ggml_tensor* difference = ggml_abs(context, ggml_sub(context, ours, theirs));
  ggml_cgraph* graph = ggml_new_graph(context);
  ggml_build_forward_expand(graph, difference);
  ggml_graph_compute_with_ctx(context, graph, /*n_threads=*/2);

  const float* values = ggml_get_data_f32(difference);
  const float largest = *std::max_element(values, values + ggml_nelements(difference));
  std::printf("largest difference from ggml's float angles: %.1e\n", static_cast<double>(largest));
  ggml_free(context);
  return example::finish(largest < 1e-4F ? 0 : 1);
}
