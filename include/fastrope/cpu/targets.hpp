#pragma once

// Compiles pipeline.hpp once per path, each in a region with its own target options. Shared headers
// come first: one included inside a region would emit shared symbols that hold that region's
// instructions.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#include "fastrope/core/elements.hpp"
#include "fastrope/cpu/dot_kernels.hpp"
#include "fastrope/cpu/kernels.hpp"
#include "fastrope/simd/isa.hpp"
#include "fastrope/simd/portable.hpp"
#include "fastrope/simd/region.hpp"

// clang-format off
// NOLINTBEGIN(readability-duplicate-include)
#define FASTROPE_TARGET portable
#define FASTROPE_LAMBDA FASTROPE_VECTOR_LAMBDA
#define FASTROPE_LANEWISE FASTROPE_SHARED_VECTOR  // A GPU's thread is one portable lane.
#include "fastrope/cpu/pipeline.hpp"
#undef FASTROPE_LANEWISE
#undef FASTROPE_TARGET
#define FASTROPE_LANEWISE FASTROPE_VECTOR

#ifdef FASTROPE_NEON
#define FASTROPE_TARGET neon
#include "fastrope/simd/neon.hpp"
#include "fastrope/cpu/pipeline.hpp"
#undef FASTROPE_TARGET
#endif
#undef FASTROPE_LAMBDA

#ifdef FASTROPE_X86
#define FASTROPE_LAMBDA FASTROPE_LAMBDA_IN_REGION(FASTROPE_FEATURES)

#define FASTROPE_TARGET avx2
#define FASTROPE_FEATURES "avx2,fma,f16c"
FASTROPE_BEGIN_REGION(FASTROPE_FEATURES)
#include "fastrope/simd/avx2.hpp"
#include "fastrope/cpu/pipeline.hpp"
FASTROPE_END_REGION
#undef FASTROPE_FEATURES
#undef FASTROPE_TARGET

#define FASTROPE_TARGET avx512
#define FASTROPE_FEATURES "avx2,fma,f16c,avx512f,avx512dq,avx512bw,avx512vl"
FASTROPE_BEGIN_REGION(FASTROPE_FEATURES)
#include "fastrope/simd/avx512.hpp"
#include "fastrope/cpu/pipeline.hpp"
FASTROPE_END_REGION
#undef FASTROPE_FEATURES
#undef FASTROPE_TARGET

#undef FASTROPE_LAMBDA
#endif
#undef FASTROPE_LANEWISE
// NOLINTEND(readability-duplicate-include)
// clang-format on

/// A braced list of one of the pipeline's values on each path, in the order of `path_of`.
#ifdef FASTROPE_NATIVE_ONLY
#define FASTROPE_ON_EACH_PATH(...) \
  { FASTROPE_NATIVE::__VA_ARGS__ }
#elif defined(FASTROPE_X86)
#define FASTROPE_ON_EACH_PATH(...) \
  { portable::__VA_ARGS__, avx2::__VA_ARGS__, avx512::__VA_ARGS__ }
#elif defined(FASTROPE_NEON)
#define FASTROPE_ON_EACH_PATH(...) \
  { portable::__VA_ARGS__, neon::__VA_ARGS__ }
#else
#define FASTROPE_ON_EACH_PATH(...) \
  { portable::__VA_ARGS__ }
#endif

namespace fastrope::detail {

template <class From, class To, Gain When, bool MayFuse = true>
static constexpr Kernels kernels_by_path[] =
    FASTROPE_ON_EACH_PATH(assemble<From, To, When, MayFuse>());

template <class TableElement, class Real>
static constexpr AngleKernel angle_kernel_by_path[] =
    FASTROPE_ON_EACH_PATH(angle_kernel<TableElement, Real>());

}  // namespace fastrope::detail
