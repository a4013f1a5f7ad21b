#include "workload.hpp"

#include <array>
#include <cmath>
#include <type_traits>

namespace bench {

std::string Workload::name() const {
  constexpr std::array type_names{"f32", "f16", "bf16", "f64"};
  return std::string(type_names.at(static_cast<std::size_t>(type))) +
         (pairing == fr::Pairing::half ? "/half/" : "/interleaved/") + std::to_string(tokens) +
         "x" + std::to_string(heads()) + "x" + std::to_string(head_dim);
}

Array::Array(Type type, Index size)
    : type_(type), size_(size), lines_(bytes() / sizeof(Line) + 1) {}

double Array::get(Index i) {
  return with_type(type_, [&](auto element) -> double {
    using T = decltype(element);
    return static_cast<fr::detail::Arithmetic<T>>(data<T>()[i]);
  });
}

void Array::set(Index i, double value) {
  with_type(type_, [&](auto element) {
    using T = decltype(element);
    data<T>()[i] = T(static_cast<fr::detail::Arithmetic<T>>(value));
  });
}

Array make_input(const Workload& workload) {
  Array input(workload.type, workload.elements());
  for (Index i = 0; i < input.size(); ++i)
    input.set(i, static_cast<double>(i * 7919 % 2003 - 1001) / 1001);
  return input;
}

Tables make_tables(const Workload& workload, Type type) {
  const Index rows = Workload::first_position + workload.tokens;
  const Index pairs = workload.pairs();
  Tables tables{Array(type, rows * pairs), Array(type, rows * pairs)};
  for (Index pair = 0; pair < pairs; ++pair) {
    const double frequency =
        std::pow(Workload::base, -static_cast<double>(pair) / static_cast<double>(pairs));
    for (Index row = 0; row < rows; ++row) {
      tables.cos.set(row * pairs + pair, std::cos(static_cast<double>(row) * frequency));
      tables.sin.set(row * pairs + pair, std::sin(static_cast<double>(row) * frequency));
    }
  }
  return tables;
}

}  // namespace bench
