#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <initializer_list>
#include <random>
#include <vector>

#include <fastrope/fastrope.hpp>

#include "support/assertions.hpp"

namespace fastrope::test {

template <class Container>
Index count(const Container& container) {
  return static_cast<Index>(container.size());
}

template <class Container>
auto& element_at(Container& container, Index i) {
  return container.at(static_cast<std::size_t>(i));
}

template <class T>
double to_double(T value) {
  return static_cast<detail::Arithmetic<T>>(value);
}

template <class T>
T from_double(double value) {
  return T(static_cast<detail::Arithmetic<T>>(value));
}

/// An fp8's value, from its format's definition.
inline double decode_e4m3(int bits) {
  const int size = bits & 0x7F;
  const double value = std::ldexp(size < 8 ? size : 8 + size % 8, std::max(size / 8, 1) - 10);
  return bits == size ? value : -value;
}

/// Calls `visit` with a value of each element type that is not quantised.
template <class Visit>
void for_each_type(const Visit& visit) {
  visit(float{});
  visit(double{});
  visit(f16{});
  visit(bf16{});
}

template <class T>
Values doubles(const T* first, Index size) {
  Values values;
  for (Index i = 0; i < size; ++i) values.push_back(to_double(first[i]));
  return values;
}

template <class T>
Values doubles(const std::vector<T>& values) {
  return doubles(values.data(), count(values));
}

template <class T>
std::vector<T> elements(const Values& values) {
  std::vector<T> result;
  for (const double value : values) result.push_back(from_double<T>(value));
  return result;
}

/// Uniform in [-1, 1].
template <class T = float>
std::vector<T> random_elements(Index size, unsigned seed) {
  std::mt19937 generator(seed);
  Values values(static_cast<std::size_t>(size));
  for (double& value : values) value = std::uniform_real_distribution(-1.0, 1.0)(generator);
  return elements<T>(values);
}

inline Values joined(std::initializer_list<Values> parts) {
  Values all;
  for (const Values& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

inline Values times(double factor, Values values) {
  for (double& value : values) value *= factor;
  return values;
}

inline Values frequencies(const Plan& plan, Index head_set = 0) {
  Values values;
  for (Index pair = 0; pair < plan.pairs(); ++pair)
    values.push_back(plan.frequency(pair, head_set));
  return values;
}

/// `heads` as one head per token, rotated.
template <class T = float>
Values rotated(const Plan& plan, const Positions& positions, const Values& heads) {
  std::vector<T> data = elements<T>(heads);
  const Index head_dim = plan.spec().head_dim;
  EXPECT_TRUE(succeeds(
      rotate(plan, positions, token_major(data.data(), count(data) / head_dim, 1, head_dim))));
  return doubles(data);
}

template <class T = float>
Values rotated(const Plan& plan, Index position, const Values& head) {
  return rotated<T>(plan, Positions::starting_at(position), head);
}

/// A head of four channels with base 10000 and half pairing, and its rotations at a few
/// positions, computed to 50 digits.
namespace worked {
inline const Spec spec{4, 10000, Pairing::half};
inline const Values x{1, 2, 3, 4};
inline const Values at_1{-1.9841106, 1.9599007, 2.4623779, 4.0197997};
inline const Values at_2{-3.1440391, 1.9196053, -0.3391431, 4.0391974};
inline const Values at_5{3.160435, 1.7975838, -0.1079377, 4.0949594};
inline const Values at_7{-1.2170575, 1.7153306, 2.9186934, 4.1300897};
constexpr double tolerance = 3e-6;  // 1e-6 of the shorter pair's length.
}  // namespace worked

}  // namespace fastrope::test
