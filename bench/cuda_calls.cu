// The GPU calls that time_cuda.py times, behind a C interface: 32 + 8 heads of 128, half pairing.

#include <cstdint>

#include <fastrope/cuda.cuh>

namespace fr = fastrope;

namespace {

const fr::cuda::DevicePlan& plan() {
  static const fr::cuda::DevicePlan uploaded =
      *fr::cuda::upload(*fr::make_plan({128, 500000, fr::Pairing::half}));
  return uploaded;
}

template <class T>
fr::Status run(cudaStream_t stream, std::int64_t tokens, const std::int64_t* positions,
               void* q_data, void* k_data, const float* weights, void* cache,
               const std::int64_t* slots) {
  const auto at = fr::Positions::list(positions, tokens);
  const auto q = fr::token_major(static_cast<T*>(q_data), tokens, 32, 128);
  const auto k = fr::token_major(static_cast<T*>(k_data), tokens, 8, 128);
  if (cache == nullptr) return fr::cuda::rotate(stream, plan(), at, q, k);
  return fr::cuda::rotate(
      stream, plan(), at, fr::operand(q).rms_norm(weights, 1e-6),
      fr::operand(k)
          .rms_norm(weights, 1e-6)
          .into(fr::token_major(static_cast<T*>(cache), tokens, 8, 128), slots, tokens));
}

}  // namespace

/// Fused if there is a cache. Elements of 2 bytes are bf16. Returns the status's message.
extern "C" const char* rotate(cudaStream_t stream, std::int64_t element_bytes, std::int64_t tokens,
                              const std::int64_t* positions, void* q, void* k, const float* weights,
                              void* cache, const std::int64_t* slots) {
  return (element_bytes == 2 ? run<fr::bf16> : run<float>)(stream, tokens, positions, q, k, weights,
                                                           cache, slots)
      .message();
}
