#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "fastrope/core/result.hpp"

namespace fastrope::detail {

/// Lets a reader carry on with harmless values after a fault, and report the first at its end.
class FirstError {
 public:
  void report(const std::string& cause) {
    if (!error_) error_.emplace(Code::bad_model, cause);
  }

  explicit operator bool() const noexcept { return error_.has_value(); }
  const Error& operator*() const noexcept { return *error_; }

 private:
  std::optional<Error> error_;
};

/// Text from a file, made safe for a message of one short line.
inline std::string excerpt(std::string_view text, std::size_t limit = 60) {
  std::string shown;
  for (const char c : text.substr(0, limit)) shown += c >= ' ' && c <= '~' ? c : '?';
  return text.size() > limit ? shown + "..." : shown;
}

}  // namespace fastrope::detail
