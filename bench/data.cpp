#include "data.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

namespace bench {

std::size_t bytes_of(Type type, Index size) {
  const auto count = static_cast<std::size_t>(size);
  if (type == Type::q8_0) return count / fr::q8_0::channels * sizeof(fr::q8_0);
  if (type == Type::fp8) return count;
  return with_type(type, [&](auto element) { return count * sizeof element; });
}

Array::Array(Type type, Index size, bool unaligned)
    : type_(type),
      size_(size),
      skipped_(unaligned ? bytes_of(type, 1) : 0),
      lines_(bytes() / sizeof(Line) + 2) {}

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
    : rows(workload.type, workload.elements(), workload.unaligned),
      output(workload.output, workload.elements(), workload.unaligned),
      weights(Type::f32, workload.head_dim),
      workload_(workload),
      pattern_(workload.type, 2003) {
  for (Index i = 0; i < pattern_.size(); ++i)
    pattern_.set(i, static_cast<double>(i * 7919 % 2003 - 1001) / 1001);
  reset();
  // Of size 1, so that repeated runs do not shrink channels into subnormals.
  for (Index i = 0; i < weights.size(); ++i) weights.set(i, i % 3 == 0 ? -1 : 1);
  for (Index i = 0; i < 4 * workload.tokens; ++i)
    positions.push_back(static_cast<std::int32_t>(workload.position(i % workload.tokens)));
  wide_positions.assign(positions.begin(), positions.begin() + workload.tokens);
  for (Index i = 0; i < workload.tokens; ++i) slots.push_back(i);
}

void Data::reset() {
  for (std::size_t done = 0; done < rows.bytes(); done += pattern_.bytes()) {
    std::memcpy(rows.data<std::byte>() + done, pattern_.data(),
                std::min(pattern_.bytes(), rows.bytes() - done));
  }
}

Tables& Data::tables(Type type) {
  if (const auto found = tables_.find(type); found != tables_.end()) return found->second;
  const Index pairs = workload_.pairs();
  const Index size = workload_.table_rows() * pairs;
  Tables made{Array(type, size), Array(type, size)};
  for (Index pair = 0; pair < pairs; ++pair) {
    const double frequency = workload_.frequency(pair);
    for (const Index row : wide_positions) {
      made.cos.set(row * pairs + pair, std::cos(static_cast<double>(row) * frequency));
      made.sin.set(row * pairs + pair, std::sin(static_cast<double>(row) * frequency));
    }
  }
  return tables_.emplace(type, std::move(made)).first->second;
}

}  // namespace bench
