#pragma once

#include "fastrope/core/compiler.hpp"

// A kernel is one function, with all the `static` functions on vectors inlined in it. GCC does that
// in one step, where forcing each would have it optimise a body again at every level. Without
// optimisation they stay apart, since each inlined copy would have its own room on the stack.
#if defined(__GNUC__) && __GNUC__ >= 12 && !defined(__clang__) && !defined(__CUDACC__)
// These passes find nothing in a kernel, and take about a tenth of a file's compile time.
#define FASTROPE_IDLE_PASSES                                                                \
  "no-tree-vectorize,no-tree-pre,no-code-hoisting,no-tree-vrp,no-tree-pta,no-tree-reassoc," \
  "no-thread-jumps,no-gcse,no-cse-follow-jumps,no-rerun-cse-after-loop"
#define FASTROPE_KERNEL __attribute__((flatten, optimize(FASTROPE_IDLE_PASSES)))
// With only one pass over the heads, more induction variables cost more to set up than they save.
#define FASTROPE_SHORT_KERNEL __attribute__((flatten, optimize(FASTROPE_IDLE_PASSES ",no-ivopts")))
#elif defined(__GNUC__) && !defined(__clang__)
#define FASTROPE_KERNEL __attribute__((flatten))
#else
#define FASTROPE_KERNEL
#endif
#ifndef FASTROPE_SHORT_KERNEL
#define FASTROPE_SHORT_KERNEL FASTROPE_KERNEL
#endif
#if defined(__clang__) ? defined(__OPTIMIZE__) : !defined(__GNUC__)
#define FASTROPE_VECTOR FASTROPE_INLINE
#define FASTROPE_VECTOR_LAMBDA FASTROPE_INLINE_LAMBDA
#else
#define FASTROPE_VECTOR inline
#define FASTROPE_VECTOR_LAMBDA
#endif

#ifdef __CUDACC__
#define FASTROPE_SHARED_VECTOR FASTROPE_SHARED
#else
#define FASTROPE_SHARED_VECTOR FASTROPE_VECTOR
#endif

// Functions defined between BEGIN and END may use `features`, whatever the compiler's flags.
#define FASTROPE_PRAGMA(text) _Pragma(#text)

#if defined(__clang__)
#define FASTROPE_BEGIN_REGION(features) \
  FASTROPE_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define FASTROPE_END_REGION FASTROPE_PRAGMA(clang attribute pop)
// clang-cl parses a template's body at the end of the file, when the region is over.
#define FASTROPE_LAMBDA_IN_REGION(features) FASTROPE_VECTOR_LAMBDA __attribute__((target(features)))
#elif defined(__GNUC__)
#define FASTROPE_BEGIN_REGION(features) \
  FASTROPE_PRAGMA(GCC push_options) FASTROPE_PRAGMA(GCC target(features))
#define FASTROPE_END_REGION FASTROPE_PRAGMA(GCC pop_options)
#define FASTROPE_LAMBDA_IN_REGION(features) FASTROPE_VECTOR_LAMBDA
#else
#define FASTROPE_BEGIN_REGION(features)
#define FASTROPE_END_REGION
#define FASTROPE_LAMBDA_IN_REGION(features)
#endif

// Keeps a load or a store from being folded into other instructions.
#if defined(__GNUC__) || defined(__clang__)
#define FASTROPE_HOLD_IN_REGISTER(vector) __asm__("" : "+v"(vector))
#else
#define FASTROPE_HOLD_IN_REGISTER(vector)
#endif
