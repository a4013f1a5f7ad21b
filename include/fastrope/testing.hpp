#pragma once

// For unit tests of any RoPE, in any test framework: a check of a whole tensor, a reference, a
// verifier and an identifier. Needs Eigen.

#include "fastrope/fastrope.hpp"
#include "fastrope/testing/check.hpp"
#include "fastrope/testing/identify.hpp"
#include "fastrope/testing/mistakes.hpp"
#include "fastrope/testing/reference.hpp"
#include "fastrope/testing/verify.hpp"
