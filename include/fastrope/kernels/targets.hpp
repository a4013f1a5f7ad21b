#pragma once

// Compiles pipeline.hpp once per instruction set, each in a region with its own target options.
// Shared headers come first: one included inside a region would emit shared symbols that hold
// that region's instructions.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "fastrope/core/elements.hpp"
#include "fastrope/kernels/jobs.hpp"
#include "fastrope/simd/isa.hpp"
#include "fastrope/simd/portable.hpp"
#include "fastrope/simd/region.hpp"

// clang-format off
// NOLINTBEGIN(readability-duplicate-include)
#define FASTROPE_TARGET portable
#define FASTROPE_TARGET_INLINE FASTROPE_SHARED  // A GPU's thread is one portable lane.
#include "fastrope/kernels/pipeline.hpp"
#undef FASTROPE_TARGET_INLINE
#undef FASTROPE_TARGET

#define FASTROPE_TARGET_INLINE FASTROPE_INLINE

#ifdef FASTROPE_X86

#define FASTROPE_TARGET avx2
FASTROPE_BEGIN_REGION("avx2,fma,f16c")
#include "fastrope/simd/avx2.hpp"
#include "fastrope/kernels/pipeline.hpp"
FASTROPE_END_REGION
#undef FASTROPE_TARGET

#define FASTROPE_TARGET avx512
FASTROPE_BEGIN_REGION("avx2,fma,f16c,avx512f,avx512dq,avx512bw,avx512vl")
#include "fastrope/simd/avx512.hpp"
#include "fastrope/kernels/pipeline.hpp"
FASTROPE_END_REGION
#undef FASTROPE_TARGET

#elif defined(FASTROPE_NEON)

#define FASTROPE_TARGET neon
#include "fastrope/simd/neon.hpp"
#include "fastrope/kernels/pipeline.hpp"
#undef FASTROPE_TARGET

#endif
#undef FASTROPE_TARGET_INLINE
// NOLINTEND(readability-duplicate-include)
// clang-format on

/// The address of a constant of the pipeline, as compiled for `isa`.
#ifdef FASTROPE_X86
#define FASTROPE_ON_ISA(isa, ...)              \
  ((isa) == Isa::avx512 ? &avx512::__VA_ARGS__ \
   : (isa) == Isa::avx2 ? &avx2::__VA_ARGS__   \
                        : &portable::__VA_ARGS__)
#elif defined(FASTROPE_NEON)
#define FASTROPE_ON_ISA(isa, ...) ((isa) == Isa::neon ? &neon::__VA_ARGS__ : &portable::__VA_ARGS__)
#else
#define FASTROPE_ON_ISA(isa, ...) (static_cast<void>(isa), &portable::__VA_ARGS__)
#endif
