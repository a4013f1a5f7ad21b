#include "workload.hpp"

#include <array>
#include <cmath>

namespace bench {

const char* name_of(Type type) {
  return std::array{"f32", "f16", "bf16", "f64", "fp8", "q8_0"}.at(static_cast<std::size_t>(type));
}

Index Workload::position(Index token) const {
  constexpr Index first = 100;
  if (op == Op::shift) return first;
  return first + (condition == Condition::scattered ? token * 5003 % 8192 : token);
}

double Workload::frequency(Index pair) const {
  return std::pow(base, -static_cast<double>(pair) / static_cast<double>(pairs()));
}

Placement Workload::q() const {
  if (layout == Layout::head_major) return {0, q_heads(), head_dim, tokens * head_dim};
  const Index row = layout == Layout::separate ? q_heads() : row_heads();
  return {0, q_heads(), row * head_dim, head_dim};
}

Placement Workload::k() const {
  const Placement first = q();
  if (layout == Layout::separate)
    return {tokens * first.token_stride, k_heads(), k_heads() * head_dim, head_dim};
  return {first.heads * first.head_stride, k_heads(), first.token_stride, first.head_stride};
}

Placement Workload::both() const { return {0, heads, q().token_stride, q().head_stride}; }

Index Workload::offset(Index token, Index head) const {
  const Placement view = head < q_heads() ? q() : k();
  return view.start + token * view.token_stride +
         (head < q_heads() ? head : head - q_heads()) * view.head_stride;
}

bool Workload::is_plain() const {
  return rotates() && !turns_back() && output == type && op != Op::fused && op != Op::mrope &&
         op != Op::mixed;
}

std::string Workload::name() const {
  constexpr std::array ops{"rotate",   "into",  "prepared", "fused", "shift",    "unrotate",
                           "backward", "table", "mrope",    "mixed", "one_head", "ggml",
                           "onnx",     "vllm",  "fill",     "plan"};
  constexpr std::array layouts{"", " qkv", " separate", " head-major"};
  constexpr std::array conditions{"",           " unaligned", " scattered", " cold",
                                  " 2 threads", " avx2",      " portable"};
  using std::to_string;
  std::string text = ops.at(static_cast<std::size_t>(op)) + std::string(" ") + name_of(type);
  if (output != type) text += std::string("-") + name_of(output);
  text += is_half() ? " half " : " interleaved ";
  text += to_string(tokens) + "x" + to_string(heads) + "x" + to_string(head_dim);
  if (rotary_dim != head_dim)
    text += (rotary_offset == 0 ? " first " : " last ") + to_string(rotary_dim);
  return text + layouts.at(static_cast<std::size_t>(layout)) +
         conditions.at(static_cast<std::size_t>(condition));
}

}  // namespace bench
