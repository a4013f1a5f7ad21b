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
float out[2 * 4];
const int slots[] = {2, 0, 3, 1};
const double positions[] = {0.5, 7, 3, 1e12};
const unsigned char* top = nullptr;
bool all_succeeded = true;

void* make_calls(void* given) {
  const unsigned char here = 0;
  top = &here;
  const fr::Plan& plan = *static_cast<const fr::Plan*>(given);
  const auto at = fr::Positions::list(positions, 4);
  const auto queries = fr::token_major(q, 4, 2, 128);
  const auto keys = fr::token_major(k, 4, 2, 128);
  const auto paged = fr::token_major(cache, 4, 2, 128);
  for (const fr::Status status :
       {fr::rotate(fr::Part{0, 2}, plan, at,
                   fr::operand(queries).rms_norm(nullptr, 1, fr::Norm::whole_row),
                   fr::operand(keys).rms_norm(nullptr, 1).into(paged, slots, 4)),
        fr::shift(plan, at, fr::operand(paged, slots, 4)),
        fr::rotate(plan, at,
                   fr::operand(fr::token_major(k, 4, 2, 2200))
                       .rotary_offset(0)
                       .into(fr::token_major(cache, 4, 2, 2200))),
        fr::scores(plan, at, fr::token_major(q, 1, 2, 128), paged, fr::token_major(out, 1, 2, 4))})
    all_succeeded = all_succeeded && status.ok();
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
