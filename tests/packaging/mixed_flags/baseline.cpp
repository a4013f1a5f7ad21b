#include <cstdio>

#include "rotate_all.hpp"

fastrope::Status rotate_with_avx2(const fastrope::Plan& plan, float* head);

int main() {
  const auto plan = fastrope::make_plan({32, 10000, fastrope::Pairing::half});
  float head[32] = {1};
  const bool has_avx2 = fastrope::is_supported(fastrope::Isa::avx2);
  const fastrope::Status status =
      has_avx2 ? rotate_with_avx2(*plan, head) : rotate_all(*plan, head);
  std::printf("%s %s %.4f %.4f\n", status.message(), has_avx2 ? "avx2" : "baseline",
              static_cast<double>(head[0]), static_cast<double>(head[16]));
}
