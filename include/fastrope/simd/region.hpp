#pragma once

// Functions defined between these two macros may use `features`, whatever the compiler's flags.

#define FASTROPE_PRAGMA(text) _Pragma(#text)

#if defined(__clang__)
#define FASTROPE_BEGIN_REGION(features) \
  FASTROPE_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define FASTROPE_END_REGION FASTROPE_PRAGMA(clang attribute pop)
#elif defined(__GNUC__)
// GCC 12 reports the deliberately undefined values in its own AVX-512 intrinsics (bug 105593).
#define FASTROPE_BEGIN_REGION(features)                     \
  FASTROPE_PRAGMA(GCC push_options)                         \
  FASTROPE_PRAGMA(GCC target(features))                     \
  FASTROPE_PRAGMA(GCC diagnostic push)                      \
  FASTROPE_PRAGMA(GCC diagnostic ignored "-Wuninitialized") \
  FASTROPE_PRAGMA(GCC diagnostic ignored "-Wmaybe-uninitialized")
#define FASTROPE_END_REGION FASTROPE_PRAGMA(GCC diagnostic pop) FASTROPE_PRAGMA(GCC pop_options)
#else
#define FASTROPE_BEGIN_REGION(features)
#define FASTROPE_END_REGION
#endif

// Keeps a load or a store from being folded into other instructions.
#if defined(__GNUC__) || defined(__clang__)
#define FASTROPE_HOLD_IN_REGISTER(vector) __asm__("" : "+v"(vector))
#else
#define FASTROPE_HOLD_IN_REGISTER(vector)
#endif
