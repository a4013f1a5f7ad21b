// Its own program, since it replaces the global allocator.

#include <gtest/gtest.h>

#include <cstdlib>
#include <new>

#include <fastrope/fastrope.hpp>

#include "support/every_isa.hpp"
#include "support/ggml_tensor.hpp"
#include "support/values.hpp"

namespace {

std::size_t allocated_bytes = 0;
bool is_exhausted = false;

// Out of line, or GCC 12 sees through these two and reports them as mismatched.
[[gnu::noinline]] void* allocate(std::size_t bytes, std::size_t alignment) {
  allocated_bytes += bytes + 1;
  return std::aligned_alloc(alignment, (bytes / alignment + 1) * alignment);
}

[[gnu::noinline]] void release(void* memory) { std::free(memory); }

}  // namespace

void* operator new(std::size_t bytes) { return allocate(bytes, alignof(std::max_align_t)); }
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  return allocate(bytes, static_cast<std::size_t>(alignment));
}
void* operator new(std::size_t bytes, std::align_val_t alignment,
                   const std::nothrow_t& /*tag*/) noexcept {
  return is_exhausted ? nullptr : operator new(bytes, alignment);
}
void operator delete(void* memory) noexcept { release(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { release(memory); }
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept { release(memory); }
void operator delete(void* memory, std::size_t /*bytes*/, std::align_val_t /*alignment*/) noexcept {
  release(memory);
}

namespace fastrope::test {
namespace {

FASTROPE_ON_EVERY_ISA(Memory);

TEST_P(Memory, APlanHoldsNoTable) {
  const std::size_t before = allocated_bytes;
  const Plan plan = plan_for({128, 500000, Pairing::half}, Yarn{1024, 131072});
  const std::size_t bytes = allocated_bytes - before;
  EXPECT_GT(bytes, 0U);
  EXPECT_LT(bytes, 2048U);
}

TEST_P(Memory, ACallAllocatesNothing) {
  const Plan plan = plan_for({4100, 500000, Pairing::half, 4096});
  std::vector<float> q = random_elements(70 * 2 * 4100, 1);
  std::vector<f16> cache(q.size());
  std::vector<float> angles(70 * 4096);
  const Values fractions = random_elements<double>(70, 2);
  const auto view = token_major(q.data(), 70, 2, 4100);

  const std::size_t before = allocated_bytes;
  const Status in_place = rotate(plan, Positions::starting_at(INT64_MAX / 2), view);
  const Status converted = rotate(Part{1, 3}, plan, Positions::list(fractions.data(), 70),
                                  operand(view).into(head_major(cache.data(), 2, 70, 4100)));
  const Status filled =
      fill(prepared_table(plan, angles.data(), 70), plan, Positions::starting_at(5));
  const Status fused =
      rotate(prepared_table(plan, angles.data(), 70), Positions::in_order(),
             operand(token_major(q.data(), 70, 2, 64)).unrotated().rms_norm(nullptr, 1e-6));
  auto call = make_call(plan, view);
  const bool was_run = call->rebind(view).ok() && call->run(Positions::all(3)).ok();
  const int slots[] = {9, 3, 5};
  const Status shifted = shift(plan, Positions::all(-1), operand(view, slots, 3));
  const Status refusal = rotate(plan, Positions::starting_at(0), view, view);
  EXPECT_EQ(allocated_bytes, before);
  EXPECT_TRUE(in_place.ok() && converted.ok() && filled.ok() && fused.ok() && was_run &&
              shifted.ok() && !refusal.ok());
}

TEST(GgmlMemory, ANodeAllocatesNothing) {
  std::vector<float> data = random_elements(4096, 1);
  std::int32_t position = 7;
  const GgmlTensor a = ggml_tensor_of(0, data.data(), {4096, 1, 1, 1});
  const GgmlTensor b = ggml_tensor_of(26, &position, {1, 1, 1, 1});
  const std::size_t before = allocated_bytes;
  bool all_ran = true;
  for (int n_dims = 0; n_dims <= 4096; n_dims += 128) {
    const GgmlTensor node = ggml_rope_node(&a, &b, nullptr, {nullptr, n_dims, ggml::neox});
    all_ran = all_ran && ggml::compute(&node, 0, 2).ok() && ggml::compute(&node, 1, 2).ok();
  }
  EXPECT_EQ(allocated_bytes, before);
  EXPECT_TRUE(all_ran);
}

TEST(Exhaustion, LeavesAnOwnedTableAsItWas) {
  OwnedTable table(*make_plan(worked::spec));
  static_assert(noexcept(table.grow(8)));
  ASSERT_TRUE(succeeds(table.grow(8)));
  is_exhausted = true;
  const Status status = table.grow(100);
  is_exhausted = false;
  EXPECT_TRUE(refused(status, Code::bad_table, "not enough memory"));
  EXPECT_EQ(table.rows(), 8);
}

}  // namespace
}  // namespace fastrope::test
