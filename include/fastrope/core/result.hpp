#pragma once

#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string>
#include <utility>

#include "fastrope/core/compiler.hpp"
#include "fastrope/core/status.hpp"

namespace fastrope {

/// Why something could not be made. Unlike a `Status` it owns its text, so it can quote values.
class Error {
 public:
  Error(Code code, std::string message) : code_(code), message_(std::move(message)) {}

  Code code() const noexcept { return code_; }
  /// The cause in words; valid for the life of this object.
  const char* message() const noexcept { return message_.c_str(); }

 private:
  Code code_;
  std::string message_;
};

/// A value, or the error that prevented it. Test it before use: reading the value of a failed
/// result prints the error and aborts.
template <class T>
class [[nodiscard]] Result {
 public:
  Result(T value) : value_(std::move(value)), error_(Code::ok, "ok") {}
  Result(Error error) : error_(std::move(error)) {}

  FASTROPE_INLINE bool ok() const noexcept { return value_.has_value(); }
  FASTROPE_INLINE explicit operator bool() const noexcept { return ok(); }
  const Error& error() const noexcept { return error_; }

  FASTROPE_INLINE const T& operator*() const& noexcept { return value_of(*this); }
  FASTROPE_INLINE T& operator*() & noexcept { return value_of(*this); }
  FASTROPE_INLINE T operator*() && { return std::move(value_of(*this)); }
  FASTROPE_INLINE const T* operator->() const noexcept { return &value_of(*this); }
  FASTROPE_INLINE T* operator->() noexcept { return &value_of(*this); }

 private:
  template <class Self>
  static FASTROPE_INLINE auto& value_of(Self& self) noexcept {
    if (!self.ok()) {
      std::fprintf(stderr, "fastrope: used the value of a failed result: %s\n",
                   self.error_.message());
      std::abort();
    }
    return *self.value_;
  }

  std::optional<T> value_;
  Error error_;
};

}  // namespace fastrope
