#pragma once

// A program may mix -m flags, and the linker keeps any one copy of a shared inline function. So
// everything a rotation call runs is either `static` or forced inline.
#if defined(__GNUC__) || defined(__clang__)
#define FASTROPE_INLINE inline __attribute__((always_inline))
#define FASTROPE_INLINE_LAMBDA __attribute__((always_inline))
#define FASTROPE_NOINLINE inline __attribute__((noinline))
#define FASTROPE_RARELY(condition) __builtin_expect(condition, false)
#else
#define FASTROPE_NOINLINE inline __declspec(noinline)
#define FASTROPE_INLINE __forceinline
#define FASTROPE_INLINE_LAMBDA
#define FASTROPE_RARELY(condition) (condition)
#endif

// For the steps of settling and walking a call. From version 12, GCC would pair their scalar loads
// into vector ones, each of which then waits for the two stores that had just made its halves.
#if defined(__GNUC__) && __GNUC__ >= 12 && !defined(__clang__) && !defined(__CUDACC__)
#define FASTROPE_STEP FASTROPE_NOINLINE __attribute__((optimize("no-tree-slp-vectorize")))
#else
#define FASTROPE_STEP FASTROPE_NOINLINE
#endif

// For what the GPU's threads run too.
#ifdef __CUDACC__
#define FASTROPE_SHARED __host__ __device__ FASTROPE_INLINE
#else
#define FASTROPE_SHARED FASTROPE_INLINE
#endif
