// Prints how many KiB of stack the deepest calls take, on whichever path takes the most.

#include <pthread.h>

#include <algorithm>
#include <cstdio>

#include <fastrope/fastrope.hpp>

namespace fr = fastrope;

namespace {

constexpr unsigned char unused = 0xA5;

alignas(4096) unsigned char stack[1 << 20];
float q[4 * 2 * 2200];
fr::bf16 k[4 * 2 * 2200];
fr::f16 cache[4 * 2 * 2200];
float out[8 * 4];
const int slots[] = {2, 0, 3, 1};
const double positions[] = {0.5, 7, 3, 1e12};
const unsigned char* top = nullptr;
bool all_succeeded = true;

const auto at = fr::Positions::list(positions, 4);
const auto paged = fr::token_major(cache, 4, 2, 128);

fr::Status fused(const fr::Plan& plan) {
  return fr::rotate(
      fr::Part{0, 2}, plan, at,
      fr::operand(fr::token_major(q, 4, 2, 128)).rms_norm(nullptr, 1, fr::Norm::whole_row),
      fr::operand(fr::token_major(k, 4, 2, 128)).rms_norm(nullptr, 1).into(paged, slots, 4));
}

fr::Status shifted(const fr::Plan& plan) {
  return fr::shift(plan, at, fr::operand(paged, slots, 4));
}

fr::Status wide(const fr::Plan& plan) {
  return fr::rotate(plan, at,
                    fr::operand(fr::token_major(k, 4, 2, 2200))
                        .rotary_offset(0)
                        .into(fr::token_major(cache, 4, 2, 2200)));
}

fr::Status scored(const fr::Plan& plan) {
  return fr::scores(plan, at, fr::token_major(q, 1, 8, 128), paged, fr::token_major(out, 1, 8, 4));
}

void* make_calls(void* plan) {
  top = static_cast<const unsigned char*>(__builtin_frame_address(0));
  for (const auto call : {fused, shifted, wide, scored})
    all_succeeded = all_succeeded && call(*static_cast<const fr::Plan*>(plan)).ok();
  return nullptr;
}

}  // namespace

int main() {
  long deepest = 0;
  for (const fr::Isa isa : {fr::Isa::portable, fr::Isa::avx2, fr::Isa::avx512, fr::Isa::neon}) {
    auto plan = fr::make_plan({128, 10000, fr::Pairing::half})->with_isa(isa);
    if (!plan) continue;
    std::fill(std::begin(stack), std::end(stack), unused);
    pthread_attr_t attributes;
    pthread_t thread;
    if (pthread_attr_init(&attributes) != 0 ||
        pthread_attr_setstack(&attributes, stack, sizeof stack) != 0 ||
        pthread_create(&thread, &attributes, make_calls, &*plan) != 0 ||
        pthread_join(thread, nullptr) != 0)
      return 1;
    deepest = std::max<long>(deepest, top - std::find_if(std::begin(stack), std::end(stack),
                                                         [](auto byte) { return byte != unused; }));
  }
  std::printf("%ld\n", (deepest + 1023) / 1024);
  return all_succeeded ? 0 : 1;
}
