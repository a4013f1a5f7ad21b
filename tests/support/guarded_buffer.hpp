#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <cstring>
#include <stdexcept>
#include <vector>

namespace fastrope::test {

/// Address space that faults on any access, except where it is opened.
class Reservation {
 public:
  explicit Reservation(std::size_t bytes)
      : bytes_(bytes),
        start_(
            mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) {
    if (start_ == MAP_FAILED) throw std::runtime_error("cannot reserve address space");
  }
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation() { munmap(start_, bytes_); }

  static std::size_t page() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

  /// `offset` is a whole number of pages.
  void* open(std::size_t offset, std::size_t bytes) {
    void* const address = static_cast<char*>(start_) + offset;
    if (mprotect(address, bytes, PROT_READ | PROT_WRITE) != 0)
      throw std::runtime_error("cannot map a page");
    return address;
  }

 private:
  std::size_t bytes_;
  void* start_;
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
