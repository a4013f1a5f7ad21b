#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace fastrope::test {

/// The members of `ggml_tensor` that the drop-in call reads, for tests that run without ggml.
struct GgmlTensor {
  int type;
  std::array<std::int64_t, 4> ne;
  std::array<std::size_t, 4> nb;
  void* data;
};

template <class T>
GgmlTensor ggml_tensor_of(int type, T* data, std::array<std::int64_t, 4> ne) {
  GgmlTensor tensor{type, ne, {sizeof(T)}, data};
  for (std::size_t i = 1; i < 4; ++i)
    tensor.nb[i] = tensor.nb[i - 1] * static_cast<std::size_t>(ne[i - 1]);
  return tensor;
}

}  // namespace fastrope::test
