#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <string>
#include <vector>

#include <fastrope/fastrope.hpp>

namespace fastrope::test {

using Values = std::vector<double>;

inline testing::AssertionResult succeeds(const Status& status) {
  return status.ok() ? testing::AssertionSuccess()
                     : testing::AssertionFailure() << status.message();
}

/// A `Status` or `Error` with this code, whose message contains `cause`.
template <class Failure>
testing::AssertionResult refused(const Failure& failure, Code code, const std::string& cause) {
  if (failure.code() == code && std::string(failure.message()).find(cause) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << "code " << static_cast<int>(failure.code()) << ": " << failure.message();
}

template <class T>
testing::AssertionResult refused(const Result<T>& result, Code code, const std::string& cause) {
  return refused(result.error(), code, cause);
}

/// Each value is within `absolute + relative * |expected|`.
template <class T>
testing::AssertionResult close_to(const std::vector<T>& actual, const Values& expected,
                                  double absolute, double relative = 0) {
  if (actual.size() != expected.size()) {
    return testing::AssertionFailure() << actual.size() << " values for " << expected.size();
  }
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const double error = std::fabs(actual[i] - expected[i]);
    if (!detail::is_finite(error) || error > absolute + relative * std::fabs(expected[i])) {
      return testing::AssertionFailure()
             << "[" << i << "] is " << actual[i] << ", not " << expected[i] << ": off by " << error;
    }
  }
  return testing::AssertionSuccess();
}

template <class T>
bool same_bits(const std::vector<T>& a, const std::vector<T>& b) {
  return a.size() == b.size() && std::memcmp(a.data(), b.data(), a.size() * sizeof(T)) == 0;
}

}  // namespace fastrope::test
