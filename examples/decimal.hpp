#pragma once

#include <algorithm>
#include <string>

namespace example {

/// A transform for CLI11 that drops leading zeros, after which it would read a number as octal.
inline std::string as_decimal(std::string& text) {
  if (text.empty() || text.size() > 18 || text.find_first_not_of("0123456789") != std::string::npos)
    return "'" + text + "' is not a whole number of up to 18 decimal digits";
  text.erase(0, std::min(text.find_first_not_of('0'), text.size() - 1));
  return {};
}

}  // namespace example
