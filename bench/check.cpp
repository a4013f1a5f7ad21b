#include "check.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstring>
#include <stdexcept>

namespace bench {
namespace {

constexpr Index sampled_tokens = 16;

/// Relative to a pair's length, or to 1 if that is more.
double tolerance(const Workload& workload) {
  const double float_angles = 1e-6 * static_cast<double>(workload.table_rows());
  if (workload.output == Type::fp8) return 0.07 + float_angles;
  return float_angles + (workload.output == Type::f32 || workload.output == Type::f64 ? 0 : 0.015);
}

/// The head at `offset` as it is before the rotation.
std::vector<double> input_head(const Workload& workload, Data& data, Index offset) {
  std::vector<double> head;
  double squares = 0;
  for (Index i = 0; i < workload.head_dim; ++i)
    squares += std::pow(head.emplace_back(data.initial(offset + i)), 2);
  if (workload.call != Call::fused) return head;
  const double root =
      std::sqrt(squares / static_cast<double>(workload.head_dim) + Workload::epsilon);
  Index channel = 0;
  for (double& value : head) value *= data.weights.get(channel++) / root;
  return head;
}

struct Errors {
  double relative = 0;
  bool tolerable = true;
};

void check_head(const Workload& workload, Data& data, const Job& job, Index token, Index head,
                Errors& errors) {
  const std::vector<double> values = input_head(workload, data, workload.offset(token, head));
  const double* const input = values.data();
  const bool cached = workload.call == Call::fused && head >= workload.q_heads;
  Array& output =
      cached || job.out_of_place || workload.call == Call::into ? data.output : data.rows;
  const Index first = cached
                          ? (token * workload.k_heads + head - workload.q_heads) * workload.head_dim
                          : workload.offset(token, head);
  Tables& tables = data.tables(Type::f64);
  for (Index pair = 0; pair < workload.pairs(); ++pair) {
    const Index angle = workload.position(token) * workload.pairs() + pair;
    const std::complex turn(tables.cos.get(angle),
                            tables.sin.get(angle) * (workload.turns_back() ? -1 : 1));
    const Index u = workload.rotary_offset + (workload.is_half() ? pair : 2 * pair);
    const Index v = u + (workload.is_half() ? workload.pairs() : 1);
    const std::complex expected = std::complex(input[u], input[v]) * turn;
    const double error =
        std::abs(std::complex(output.get(first + u), output.get(first + v)) - expected);
    errors.relative = std::max(errors.relative, error / std::abs(expected));
    errors.tolerable &= error <= tolerance(workload) * std::fmax(std::abs(expected), 1);
  }
}

}  // namespace

double checked_error(const Workload& workload, Data& data, const Contender& contender) {
  const Job job = contender.prepare(workload, data, 1);
  data.reset();
  std::memset(data.output.data(), 0, data.output.bytes());
  job.run();

  Errors errors;
  for (Index token = workload.tokens - 1; token >= 0;
       token -= workload.tokens / sampled_tokens + 1) {
    for (Index head = 0; head < workload.heads(); ++head)
      check_head(workload, data, job, token, head, errors);
  }
  if (!errors.tolerable)
    throw std::runtime_error(workload.name() + ": " + contender.name + " gives a wrong result");
  return errors.relative;
}

}  // namespace bench
