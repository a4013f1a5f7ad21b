#include "data.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <stdexcept>
#include <utility>

#include <fastrope/core/elements.hpp>

namespace bench {
namespace {

namespace fr = fastrope;

/// Calls `visit` with a value of the C++ type that `type` names, which is not a quantised one.
template <class Visit>
auto with_type(Type type, const Visit& visit) {
  if (type == Type::f16) return visit(fr::f16{});
  if (type == Type::bf16) return visit(fr::bf16{});
  if (type == Type::f64) return visit(double{});
  return visit(float{});
}

/// One of two arrays that are larger than any workload. Only the pages in use take memory.
Array shared_array(int which, Type type, const Workload& workload) {
  static const Array arrays[] = {{Type::f32, Index{1} << 27}, {Type::f32, Index{1} << 27}};
  return arrays[which].reused_as(type, workload.elements(),
                                 workload.condition == Condition::unaligned ? 1 : 0);
}

}  // namespace

std::size_t bytes_of(Type type, Index size) {
  const auto count = static_cast<std::size_t>(size);
  if (type == Type::q8_0) return count / fr::q8_0::channels * sizeof(fr::q8_0);
  if (type == Type::fp8) return count;
  return with_type(type, [&](auto element) { return count * sizeof element; });
}

Array::Array(Type type, Index size)
    : type_(type),
      size_(size),
      lines_(new CacheLine[bytes() / sizeof(CacheLine) + 1]),
      first_(lines_[0].bytes) {}

Array Array::reused_as(Type type, Index size, Index skipped) const {
  if (bytes_of(type, skipped + size) > bytes()) throw std::length_error("a workload is too large");
  Array other = *this;
  other.type_ = type;
  other.size_ = size;
  other.first_ += bytes_of(type, skipped);
  return other;
}

double Array::get(Index i) const {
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
  if (type_ == Type::f64) return data<double>()[i];
  return with_type(type_,
                   [&](auto element) { return static_cast<float>(data<decltype(element)>()[i]); });
}

void Array::set(Index i, double value) const {
  with_type(type_, [&](auto element) {
    using T = decltype(element);
    data<T>()[i] = static_cast<T>(value);
  });
}

Data::Data(const Workload& workload)
    : rows(shared_array(0, workload.type, workload)),
      output(shared_array(1, workload.output, workload)),
      weights(Type::f32, workload.head_dim),
      workload_(workload),
      pattern_(workload.type, 2003) {
  for (Index i = 0; i < pattern_.size(); ++i)
    pattern_.set(i, static_cast<double>(i * 7919 % 2003 - 1001) / 1001);
  // Of size 1, so that repeated runs do not shrink channels into subnormals.
  for (Index i = 0; i < weights.size(); ++i) weights.set(i, i % 3 == 0 ? -1 : 1);
  for (Index i = 0; i < 4 * workload.tokens; ++i)
    positions.push_back(static_cast<std::int32_t>(workload.position(i % workload.tokens)));
  for (Index i = 0; i < workload.tokens; ++i) in_order.push_back(i);
}

void Data::reset() const {
  for (std::size_t done = 0; done < rows.bytes(); done += pattern_.bytes()) {
    std::memcpy(rows.data<std::byte>() + done, pattern_.data(),
                std::min(pattern_.bytes(), rows.bytes() - done));
  }
}

const Tables& Data::tables(Type type) {
  if (const auto found = tables_.find(type); found != tables_.end()) return found->second;
  const Index pairs = workload_.pairs();
  Tables made{{type, workload_.tokens * pairs}, {type, workload_.tokens * pairs}};
  for (Index pair = 0; pair < pairs; ++pair) {
    const double frequency = workload_.frequency(pair);
    for (const Index token : in_order) {
      const double angle = static_cast<double>(workload_.position(token)) * frequency;
      made.cos.set(token * pairs + pair, std::cos(angle));
      made.sin.set(token * pairs + pair, std::sin(angle));
    }
  }
  return tables_.emplace(type, std::move(made)).first->second;
}

}  // namespace bench
