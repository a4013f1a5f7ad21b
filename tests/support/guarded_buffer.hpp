#pragma once

#ifdef _WIN32
#include <windows.h>
#else
#include <sys/mman.h>
#include <unistd.h>
#endif

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

namespace fastrope::test {

/// Address space that faults on any access, except where it is opened. WebAssembly cannot fault.
class Reservation {
 public:
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;

#ifdef _WIN32
  explicit Reservation(std::size_t bytes)
      : start_(VirtualAlloc(nullptr, bytes, MEM_RESERVE, PAGE_NOACCESS)) {}
  ~Reservation() { VirtualFree(start_, 0, MEM_RELEASE); }
  static std::size_t page() { return 4096; }
#else
  explicit Reservation(std::size_t bytes)
      : start_(mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)),
        bytes_(bytes) {}
  ~Reservation() { munmap(start_, bytes_); }
  static std::size_t page() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }
#endif

  /// `offset` is a whole number of pages.
  void* open(std::size_t offset, std::size_t bytes) {
    void* const address = static_cast<char*>(start_) + offset;
#ifdef _WIN32
    const bool opened =
        start_ != nullptr && VirtualAlloc(address, bytes, MEM_COMMIT, PAGE_READWRITE) != nullptr;
#else
    const bool opened =
        start_ != MAP_FAILED && mprotect(address, bytes, PROT_READ | PROT_WRITE) == 0;
#endif
    if (!opened) {
      std::fputs("cannot map a page\n", stderr);
      std::abort();
    }
    return address;
  }

 private:
  void* start_;
  std::size_t bytes_ = 0;
};

enum class Guard { before, after };

/// A copy of some values that touches an unmapped page on one side.
template <class T>
class GuardedBuffer {
 public:
  GuardedBuffer(const std::vector<T>& values, Guard guard)
      : size_(values.size()),
        mapped_((size_ * sizeof(T) / Reservation::page() + 1) * Reservation::page()),
        reservation_(mapped_ + 2 * Reservation::page()),
        data_(static_cast<T*>(reservation_.open(Reservation::page(), mapped_))) {
    if (guard == Guard::after) data_ += mapped_ / sizeof(T) - size_;
    std::memcpy(data_, values.data(), size_ * sizeof(T));
  }

  T* data() { return data_; }
  std::vector<T> values() const { return {data_, data_ + size_}; }

 private:
  std::size_t size_;
  std::size_t mapped_;
  Reservation reservation_;
  T* data_;
};

}  // namespace fastrope::test
