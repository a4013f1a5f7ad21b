// How far cached keys drift when they are shifted 1,000 times, for each element type.

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

#include <fastrope/fastrope.hpp>

#include "../examples/output.hpp"

namespace fr = fastrope;

namespace {

constexpr fr::Index keys = 256;
constexpr fr::Index head_dim = 128;

void require(const fr::Status& status) {
  if (status.ok()) return;
  std::fprintf(stderr, "%s\n", status.message());
  std::exit(1);
}

/// The RMS error, relative to the keys' RMS, against keys rotated straight to where they end.
template <class T>
double error_after(int shifts, int distance) {
  const fr::Plan plan = *fr::make_plan({head_dim, 500000, fr::Pairing::half});
  std::mt19937 generator(1);
  std::vector<double> exact(keys * head_dim);
  for (double& value : exact) value = std::normal_distribution()(generator);
  std::vector<double> actual(exact.size());
  const auto view = [](auto& values) {
    return fr::token_major(values.data(), keys, 1, static_cast<fr::Index>(values.size()) / keys);
  };
  std::vector<T> cache(exact.size() / fr::detail::Element<T>::channels);

  constexpr int start = 100'000;
  require(fr::rotate(plan, fr::Positions::starting_at(start),
                     fr::operand(view(exact)).into(view(cache))));
  for (int i = 0; i < shifts; ++i)
    require(fr::shift(plan, fr::Positions::all(distance), view(cache)));
  require(fr::rotate(plan, fr::Positions::all(0),
                     fr::operand(view(cache)).unrotated().into(view(actual))));
  require(fr::rotate(plan, fr::Positions::starting_at(start + shifts * distance), view(exact)));

  double errors = 0;
  double squares = 0;
  for (std::size_t i = 0; i < exact.size(); ++i) {
    errors += std::pow(actual[i] - exact[i], 2);
    squares += std::pow(exact[i], 2);
  }
  return std::sqrt(errors / squares);
}

template <class T>
void print_row(const char* name) {
  std::printf("| %s | %.1e | %.1e | %.1e | %.1e |\n", name, error_after<T>(0, 0),
              error_after<T>(1, -1000), error_after<T>(1000, -1), error_after<T>(1000, -64));
}

}  // namespace

int main() {
  std::printf(
      "| Type | As stored | One shift by 1,000 | 1,000 shifts by 1 | 1,000 shifts by 64 "
      "|\n|-|-:|-:|-:|-:|\n");
  print_row<double>("double");
  print_row<float>("float");
  print_row<fr::f16>("f16");
  print_row<fr::bf16>("bf16");
  print_row<fr::q8_0>("q8_0");
  print_row<fr::fp8>("fp8");
  return example::finish();
}
