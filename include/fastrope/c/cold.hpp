#pragma once

// The code that makes plans runs once, yet at -O2 it takes as much room as the kernels. So the C
// interface's implementation includes it first from here, where it is optimised for size.

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "fastrope/core/elements.hpp"
#include "fastrope/core/heads.hpp"
#include "fastrope/core/positions.hpp"
#include "fastrope/simd/isa.hpp"

#if defined(FASTROPE_IMPLEMENTATION) && defined(__OPTIMIZE__) && defined(__clang__)
// It warns where a function is declared again, to no harm.
#define FASTROPE_BEGIN_COLD                                                                     \
  _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wignored-attributes\"") \
      _Pragma("clang attribute push(__attribute__((minsize)), apply_to = function)")
#define FASTROPE_END_COLD _Pragma("clang attribute pop") _Pragma("clang diagnostic pop")
// Before version 12, GCC's pragma drops options that the command line gave.
#elif defined(FASTROPE_IMPLEMENTATION) && defined(__OPTIMIZE__) && defined(__GNUC__) && \
    __GNUC__ >= 12
#define FASTROPE_BEGIN_COLD _Pragma("GCC push_options") _Pragma("GCC optimize(\"Os\")")
#define FASTROPE_END_COLD _Pragma("GCC pop_options")
#else
#define FASTROPE_BEGIN_COLD
#define FASTROPE_END_COLD
#endif

FASTROPE_BEGIN_COLD
#include "fastrope/model/gguf/reader.hpp"
#include "fastrope/plan/axes/mrope.hpp"
#include "fastrope/plan/scaling.hpp"
FASTROPE_END_COLD
