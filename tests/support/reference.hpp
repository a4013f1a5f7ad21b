#pragma once

#include <gtest/gtest.h>

#include <string>

#include <fastrope/testing.hpp>

#include "support/assertions.hpp"

namespace fastrope::test {

inline testing::AssertionResult agrees(const Reference& reference, long double position,
                                       const Values& input, const Values& output,
                                       Precision precision) {
  const std::string mismatch = reference.mismatch(position, input, output, precision);
  return mismatch.empty() ? testing::AssertionSuccess() : testing::AssertionFailure() << mismatch;
}

}  // namespace fastrope::test
