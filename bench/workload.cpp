#include "workload.hpp"

#include <array>
#include <cmath>
#include <type_traits>

namespace bench {

std::string Workload::name() const {
  constexpr std::array calls{"rotate",   "into",     "fused", "shift",    "replan", "unrotate",
                             "backward", "prepared", "table", "one_head", "mrope",  "mixed",
                             "ggml",     "onnx",     "vllm",  "fill",     "plan"};
  constexpr std::array types{"f32", "f16", "bf16", "f64", "fp8", "q8_0"};
  const auto named = [](const auto& names, auto value) -> std::string {
    return names.at(static_cast<std::size_t>(value));
  };
  return named(calls, call) + "/" + named(types, type) +
         (output == type ? "" : "-" + named(types, output)) +
         (pairing == fr::Pairing::half ? "/half/" : "/interleaved/") + std::to_string(tokens) +
         "x" + std::to_string(heads()) + "x" + std::to_string(head_dim);
}

Array::Array(Type type, Index size)
    : type_(type), size_(size), lines_(bytes() / sizeof(Line) + 1) {}

std::size_t Array::bytes() const {
  const auto count = static_cast<std::size_t>(size_);
  if (type_ == Type::q8_0) return count / fr::q8_0::channels * sizeof(fr::q8_0);
  return type_ == Type::fp8
             ? count
             : with_type(type_, [&](auto element) { return count * sizeof element; });
}

double Array::get(Index i) {
  if (type_ == Type::q8_0) {
    const fr::q8_0& block = data<fr::q8_0>()[i / fr::q8_0::channels];
    return static_cast<double>(static_cast<float>(block.scale)) *
           block.values[i % fr::q8_0::channels];
  }
  if (type_ == Type::fp8) {
    const int bits = data<fr::fp8>()[i].bits;
    const int exponent = bits >> 3 & 15;
    return (bits < 0x80 ? 1 : -1) *
           (exponent == 0 ? std::ldexp(bits & 7, -9) : std::ldexp(8 + (bits & 7), exponent - 10));
  }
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

Data::Data(const Workload& workload)
    : rows(workload.type, workload.elements()),
      output(workload.output,
             workload.call == Call::into || workload.call == Call::fused ? workload.elements() : 0),
      weights(Type::f32, workload.head_dim) {
  for (Index i = 0; i < rows.size(); ++i)
    rows.set(i, static_cast<double>(i * 7919 % 2003 - 1001) / 1001);
  // Of size 1, so that repeated runs do not shrink channels into subnormals.
  for (Index i = 0; i < weights.size(); ++i) weights.set(i, i % 3 == 0 ? -1 : 1);
  for (Index i = 0; i < 4 * workload.tokens; ++i)
    positions.push_back(static_cast<std::int32_t>(Workload::first_position + i % workload.tokens));
  for (Index i = 0; i < workload.tokens; ++i) slots.push_back(i);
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
