#include "check.hpp"

#include <cmath>
#include <complex>
#include <stdexcept>

namespace bench {
namespace {

/// Relative to a pair's length, or to 1 if that is more.
double tolerance(Type type) {
  if (type == Type::fp8) return 0.07;
  return type == Type::f32 || type == Type::f64 ? 2e-3 : 1.5e-2;
}

void normalise(const Workload& workload, Data& data, Array& rows) {
  for (Index first = 0; first < rows.size(); first += workload.head_dim) {
    double squares = 0;
    for (Index i = 0; i < workload.head_dim; ++i) squares += std::pow(rows.get(first + i), 2);
    const double root =
        std::sqrt(squares / static_cast<double>(workload.head_dim) + Workload::epsilon);
    for (Index i = 0; i < workload.head_dim; ++i)
      rows.set(first + i, rows.get(first + i) * data.weights.get(i) / root);
  }
}

}  // namespace

void check_output(const Workload& workload, const Contender& contender) {
  Data data(workload);
  Array input = data.rows;
  if (workload.call == Call::fused) normalise(workload, data, input);
  contender.prepare(workload, data, 1)();

  Tables tables = make_tables(workload, Type::f64);
  const bool half = workload.pairing == fr::Pairing::half;
  const Index partner = half ? workload.pairs() : 1;
  for (Index head = 0; head < workload.tokens * workload.heads(); ++head) {
    const Index token = head / workload.heads();
    const bool cached = workload.call == Call::fused && head % workload.heads() >= workload.q_heads;
    Array& output = cached || workload.call == Call::into ? data.output : data.rows;
    const Index moved = cached ? (token + 1) * workload.q_heads * workload.head_dim : 0;
    for (Index pair = 0; pair < workload.pairs(); ++pair) {
      const Index angle = (Workload::first_position + token) * workload.pairs() + pair;
      const std::complex turn(tables.cos.get(angle),
                              tables.sin.get(angle) * (workload.turns_back() ? -1 : 1));
      const Index u = head * workload.head_dim + (half ? pair : 2 * pair);
      const std::complex expected = std::complex(input.get(u), input.get(u + partner)) * turn;
      const std::complex actual(output.get(u - moved), output.get(u - moved + partner));
      if (!(std::abs(actual - expected) <=
            tolerance(workload.output) * std::fmax(std::abs(expected), 1))) {
        throw std::runtime_error(workload.name() + ": " + contender.name + " gives a wrong result");
      }
    }
  }
}

}  // namespace bench
