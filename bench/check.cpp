// No contender is timed before it has given the right result.

#include <cmath>
#include <complex>

#include "data.hpp"

namespace bench {
namespace {

/// Relative to a pair's length, or to 1 if that is more. It allows for ggml's float angles.
double tolerance(const Workload& workload, Index token) {
  const double angles = 1e-6 * static_cast<double>(workload.position(token));
  if (workload.output == Type::fp8) return angles + 0.07;
  return angles + (workload.output == Type::f32 || workload.output == Type::f64 ? 0 : 0.015);
}

/// The head at `offset` as it is before the rotation.
std::vector<double> input_head(const Workload& workload, const Data& data, Index offset) {
  std::vector<double> head;
  double squares = 0;
  for (Index i = 0; i < workload.head_dim; ++i)
    squares += std::pow(head.emplace_back(data.initial(offset + i)), 2);
  if (workload.op != Op::fused) return head;
  const double root =
      std::sqrt(squares / static_cast<double>(workload.head_dim) + Workload::epsilon);
  Index channel = 0;
  for (double& value : head) value *= data.weights.get(channel++) / root;
  return head;
}

bool head_is_right(const Workload& workload, Data& data, Index token, Index head) {
  const std::vector<double> values = input_head(workload, data, workload.offset(token, head));
  const double* const input = values.data();
  const Index key = head - workload.q_heads();
  const bool cached = workload.op == Op::fused && key >= 0;
  const Array& output = cached || workload.op == Op::into ? data.output : data.rows;
  const Index first = cached ? (token * workload.k_heads() + key) * workload.head_dim
                             : workload.offset(token, head);
  const Tables& tables = data.tables(Type::f64);
  for (Index pair = 0; pair < workload.pairs(); ++pair) {
    const Index angle = token * workload.pairs() + pair;
    const std::complex turn(tables.cos.get(angle),
                            tables.sin.get(angle) * (workload.turns_back() ? -1 : 1));
    const Index u = workload.rotary_offset + (workload.is_half() ? pair : 2 * pair);
    const Index v = u + (workload.is_half() ? workload.pairs() : 1);
    const std::complex expected = std::complex(input[u], input[v]) * turn;
    const std::complex found(output.get(first + u), output.get(first + v));
    const double allowed = tolerance(workload, token) * std::fmax(std::abs(expected), 1);
    if (!(std::abs(found - expected) <= allowed)) return false;
  }
  return true;
}

}  // namespace

bool is_right(const Workload& workload, Data& data) {
  constexpr Index samples = 8;
  for (Index token = workload.tokens - 1; token >= 0; token -= workload.tokens / samples + 1) {
    for (Index head = 0; head < workload.heads; ++head) {
      if (!head_is_right(workload, data, token, head)) return false;
    }
  }
  return true;
}

}  // namespace bench
