// Built with -mavx2 and the like, and linked in, but run only where the processor has them.

#include "rotate_all.hpp"

fastrope::Status rotate_with_avx2(const fastrope::Plan& plan, float* head) {
  return rotate_all(plan, head);
}
