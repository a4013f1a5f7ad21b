#pragma once

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <stdexcept>

namespace example {

/// For a check before the work. It leaves the file as it was.
inline void require_writable(const std::filesystem::path& path) {
  const bool existed = std::filesystem::exists(std::filesystem::symlink_status(path));
  if (!std::ofstream(path, std::ios::app))
    throw std::runtime_error("cannot write " + path.string());
  if (!existed) std::filesystem::remove(path);
}

/// What `main` returns: `status`, or 1 if some of what it printed could not be written.
inline int finish(int status = 0) {
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
  std::fputs("cannot write the output\n", stderr);
  return 1;
}

}  // namespace example
