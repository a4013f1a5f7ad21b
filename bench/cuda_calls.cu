// The GPU calls that time_cuda.py times, behind a C interface.

#include <type_traits>

#include <fastrope/cuda.cuh>

namespace fr = fastrope;

/// As `Arguments` in time_cuda.py. Elements of 2 bytes are bf16.
struct Arguments {
  fr::Index element_bytes;
  fr::Index tokens;
  fr::Index q_heads;
  fr::Index k_heads;
  fr::Index head_dim;
  fr::Index rotary_dim;
  fr::Index is_interleaved;
  const fr::Index* positions;
  void* q;
  void* k;
  const float* weights;
  void* cache;
  const fr::Index* slots;
};

enum class Step { rotate, fused, normalise, store };

namespace {

template <class T>
fr::Status run_step(cudaStream_t stream, const fr::cuda::DevicePlan& plan, const Arguments& given,
                    Step step) {
  const auto heads = [&](void* data, fr::Index count) {
    return fr::token_major(static_cast<T*>(data), given.tokens, count, given.head_dim);
  };
  const auto call = [&](const auto&... operands) {
    return fr::cuda::rotate(stream, plan, fr::Positions::list(given.positions, given.tokens),
                            operands...);
  };
  const auto q = heads(given.q, given.q_heads);
  const auto k = heads(given.k, given.k_heads);
  if constexpr (std::is_same_v<T, fr::bf16>) {
    const auto cache = heads(given.cache, given.k_heads);
    const auto normed = [&](const auto& x) { return fr::operand(x).rms_norm(given.weights, 1e-6); };
    if (step == Step::fused) return call(normed(q), normed(k).into(cache, given.slots, k.tokens));
    if (step == Step::normalise) return call(normed(q).unrotated(), normed(k).unrotated());
    if (step == Step::store)
      return call(fr::operand(k).unrotated().into(cache, given.slots, k.tokens));
  }
  return call(q, k);
}

}  // namespace

/// The plan lasts as long as the process.
extern "C" const fr::cuda::DevicePlan* upload(const Arguments* given, double base) {
  const fr::Pairing pairing = given->is_interleaved ? fr::Pairing::interleaved : fr::Pairing::half;
  return new fr::cuda::DevicePlan(
      *fr::cuda::upload(*fr::make_plan({given->head_dim, base, pairing, given->rotary_dim})));
}

/// Returns the status's message.
extern "C" const char* run(cudaStream_t stream, const fr::cuda::DevicePlan* plan,
                           const Arguments* given, Step step) {
  const auto typed = given->element_bytes == 2 ? run_step<fr::bf16> : run_step<float>;
  return typed(stream, *plan, *given, step).message();
}
