#pragma once

#include <cstdio>

namespace example {

/// What `main` returns: `status`, or 1 if some of what it printed could not be written.
inline int finish(int status = 0) {
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
  std::fputs("cannot write the output\n", stderr);
  return 1;
}

}  // namespace example
