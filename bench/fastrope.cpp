#include <stdexcept>

#include "contender.hpp"

namespace bench {
namespace {

Run prepare(fr::Isa isa, const Workload& workload, Array& data) {
  const fr::Plan plan =
      *fr::make_plan({workload.head_dim, Workload::base, workload.pairing})->with_isa(isa);
  return with_type(workload.type, [&](auto element) -> Run {
    using T = decltype(element);
    auto q = fr::token_major(data.data<T>(), workload.tokens, workload.heads(), workload.head_dim);
    auto k = q;
    q.heads = workload.q_heads;
    k.heads = workload.k_heads;
    k.data += q.heads * q.head_stride;
    return [=] {
      const fr::Status status =
          fr::rotate(plan, fr::Positions::starting_at(Workload::first_position), q, k);
      if (!status.ok()) throw std::runtime_error(status.message());
    };
  });
}

const bool entered = [] {
  for (const fr::Isa isa : {fr::Isa::avx512, fr::Isa::avx2, fr::Isa::neon, fr::Isa::portable}) {
    if (!fr::is_supported(isa)) continue;
    enter({fr::isa_name(isa), Role::ours, 1, always,
           [isa](const Workload& workload, Array& data, int /*repeats*/) {
             return prepare(isa, workload, data);
           }});
  }
  return true;
}();

}  // namespace
}  // namespace bench
