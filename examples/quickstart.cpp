// Rotates Q and K for Llama 3.1 8B, and shows that their score depends only on how far apart the
// tokens are, however far into the sequence they stand.

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

#include <fastrope/fastrope.hpp>

namespace fr = fastrope;

namespace {

constexpr fr::Index tokens = 8;
constexpr fr::Index q_heads = 32;
constexpr fr::Index k_heads = 8;
constexpr fr::Index head_dim = 128;

[[noreturn]] void fail(const char* cause) {
  std::fprintf(stderr, "%s\n", cause);
  std::exit(1);
}

std::vector<float> made_up_heads(fr::Index heads) {
  std::vector<float> values(static_cast<std::size_t>(tokens * heads * head_dim));
  std::iota(values.begin(), values.end(), 0.0F);
  for (float& value : values) value = std::sin(value);
  return values;
}

/// The last token's first query head against the first token's first key head.
double score(const fr::Plan& plan, std::int64_t offset) {
  std::vector<float> q = made_up_heads(q_heads);
  std::vector<float> k = made_up_heads(k_heads);

  const fr::Status status = fr::rotate(plan, fr::Positions::starting_at(offset),
                                       fr::token_major(q.data(), tokens, q_heads, head_dim),
                                       fr::token_major(k.data(), tokens, k_heads, head_dim));
  if (!status.ok()) fail(status.message());

  return std::inner_product(k.begin(), k.begin() + head_dim, q.end() - q_heads * head_dim, 0.0);
}

}  // namespace

int main() {
  const fr::Spec spec{head_dim, 500000.0, fr::Pairing::half};
  const auto plan = fr::make_plan(spec, fr::Llama3{8.0, 8192});
  if (!plan) fail(plan.error().message());

  std::printf("path: %s\n", fr::isa_name(plan->isa()));
  std::printf("q.k at offset 0:     %.4f\n", score(*plan, 0));
  std::printf("q.k at offset 10^18: %.4f\n", score(*plan, 1'000'000'000'000'000'000));
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) fail("cannot write the output");
}
