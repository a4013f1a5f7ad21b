#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "fastrope/core/compiler.hpp"

// ARM64EC poses as x86-64, and gets the portable path.
#if (defined(__x86_64__) || defined(_M_X64)) && !defined(_M_ARM64EC) && !defined(__arm64ec__)
#define FASTROPE_X86
#include <immintrin.h>
#if defined(_MSC_VER) && defined(__clang__)
// Before version 19, clang-cl's <immintrin.h> leaves out whatever its flags do not enable.
// clang-format off
#include <smmintrin.h>
#include <avxintrin.h>
#include <avx2intrin.h>
#include <f16cintrin.h>
#include <fmaintrin.h>
#include <avx512fintrin.h>
#include <avx512bwintrin.h>
#include <avx512dqintrin.h>
// clang-format on
#elif defined(_MSC_VER)
#include <intrin.h>
#endif
#ifdef __APPLE__
// <sys/sysctl.h> would bring hundreds of macros without a prefix.
extern "C" int sysctlbyname(const char*, void*, std::size_t*, void*, std::size_t);
#endif
#elif defined(__AARCH64EL__) || defined(_M_ARM64)
#define FASTROPE_NEON
#include <arm_neon.h>

#include <cfenv>
#endif

// The best path that this file's own flags allow. MSVC's /arch:AVX2 implies FMA and F16C.
#if defined(FASTROPE_X86) && defined(__AVX2__) && \
    ((defined(__FMA__) && defined(__F16C__)) || (defined(_MSC_VER) && !defined(__clang__)))
#if defined(__AVX512F__) && defined(__AVX512DQ__) && defined(__AVX512BW__) && defined(__AVX512VL__)
#define FASTROPE_NATIVE avx512
#else
#define FASTROPE_NATIVE avx2
#endif
#elif defined(FASTROPE_NEON)
#define FASTROPE_NATIVE neon
#else
#define FASTROPE_NATIVE portable
#endif

namespace fastrope {

/// The instruction sets that kernels are built for.
enum class Isa {
  portable = 1,  ///< Plain C++; runs anywhere.
  avx2,          ///< AVX2 with FMA and F16C.
  avx512,        ///< AVX-512 F, DQ, BW and VL.
  neon,          ///< 64-bit Arm.
};

constexpr const char* isa_name(Isa isa) noexcept {
  switch (isa) {
    case Isa::portable:
      return "portable";
    case Isa::avx2:
      return "avx2";
    case Isa::avx512:
      return "avx512";
    case Isa::neon:
      return "neon";
  }
  return "unknown";
}

namespace detail {

#ifdef FASTROPE_NATIVE_ONLY
constexpr bool is_native_only = true;
#else
constexpr bool is_native_only = false;
#endif

#ifdef FASTROPE_X86

struct CpuidLeaf {
  std::uint32_t eax, ebx, ecx, edx;
};

static inline CpuidLeaf cpuid(int leaf) noexcept {
#if defined(_MSC_VER) && !defined(__clang__)
  int words[4];
  __cpuidex(words, leaf, 0);
  return {std::uint32_t(words[0]), std::uint32_t(words[1]), std::uint32_t(words[2]),
          std::uint32_t(words[3])};
#else
  CpuidLeaf words{};  // <cpuid.h> would bring dozens of macros without a prefix.
  __asm__("cpuid"
          : "=a"(words.eax), "=b"(words.ebx), "=c"(words.ecx), "=d"(words.edx)
          : "a"(leaf), "c"(0));
  return words;
#endif
}

/// The register sets that the operating system saves (XCR0). Needs OSXSAVE.
static inline std::uint32_t saved_registers() noexcept {
#if defined(_MSC_VER) && !defined(__clang__)
  return static_cast<std::uint32_t>(_xgetbv(0));
#else
  std::uint32_t low = 0;
  __asm__ volatile("xgetbv" : "=a"(low) : "c"(0) : "edx");
  return low;
#endif
}

static constexpr bool has_all(std::uint32_t bits, std::uint32_t wanted) noexcept {
  return (bits & wanted) == wanted;
}

static inline bool saves_avx512_registers() noexcept {
#ifdef __APPLE__
  // macOS turns this state on at first use, so XCR0 does not show it yet.
  int enabled = 0;
  std::size_t size = sizeof enabled;
  return sysctlbyname("hw.optional.avx512f", &enabled, &size, nullptr, 0) == 0 && enabled != 0;
#else
  return has_all(saved_registers(), 0xE6);
#endif
}

static inline Isa detect_isa() noexcept {
  constexpr std::uint32_t fma_osxsave_avx_f16c = 1U << 12 | 1U << 27 | 1U << 28 | 1U << 29;
  constexpr std::uint32_t xmm_ymm = 0x6;
  constexpr std::uint32_t avx2_bit = 1U << 5;
  constexpr std::uint32_t avx512_f_dq_bw_vl = 1U << 16 | 1U << 17 | 1U << 30 | 1U << 31;

  if (cpuid(0).eax < 7 || !has_all(cpuid(1).ecx, fma_osxsave_avx_f16c)) return Isa::portable;
  const std::uint32_t features = cpuid(7).ebx;
  if (!has_all(saved_registers(), xmm_ymm) || !has_all(features, avx2_bit)) return Isa::portable;
  return has_all(features, avx512_f_dq_bw_vl) && saves_avx512_registers() ? Isa::avx512 : Isa::avx2;
}

#elif defined(FASTROPE_NEON)

static inline Isa detect_isa() noexcept { return Isa::neon; }

#else

static inline Isa detect_isa() noexcept { return Isa::portable; }

#endif

// Zero until detected. Threads that race here store the same value.
inline std::atomic<int> detected_isa{0};

static FASTROPE_NOINLINE Isa remember_isa() noexcept {
  const Isa isa = detect_isa();
  detected_isa.store(static_cast<int>(isa), std::memory_order_relaxed);
  return isa;
}

}  // namespace detail

/// The fastest instruction set that this processor runs, or with `FASTROPE_NATIVE_ONLY` the only
/// one that this file has. New plans use it.
FASTROPE_INLINE Isa best_isa() noexcept {
  if (detail::is_native_only) return Isa::FASTROPE_NATIVE;
  const int isa = detail::detected_isa.load(std::memory_order_relaxed);
  return isa != 0 ? static_cast<Isa>(isa) : detail::remember_isa();
}

FASTROPE_INLINE bool is_supported(Isa isa) noexcept {
  const Isa best = best_isa();
  if (detail::is_native_only) return isa == best;
  return isa == best || isa == Isa::portable || (isa == Isa::avx2 && best == Isa::avx512);
}

namespace detail {

/// A file with one path runs on it whatever a plan or a table from another file names.
static FASTROPE_INLINE bool can_run(Isa isa) noexcept {
  return is_native_only || is_supported(isa);
}

/// The index of an instruction set's kernels among those that this file has.
static FASTROPE_INLINE int path_of(Isa isa) noexcept {
  if (is_native_only || isa == Isa::portable) return 0;
  return isa == Isa::avx512 ? 2 : 1;
}

/// NEON's conversion to f16 follows the rounding mode, so kernels run with one of these alive.
struct RoundToNearest {
#ifdef FASTROPE_NEON
  int mode;

  FASTROPE_INLINE RoundToNearest() noexcept : mode(std::fegetround()) {
    if (mode != FE_TONEAREST) std::fesetround(FE_TONEAREST);
  }
  FASTROPE_INLINE ~RoundToNearest() {
    if (mode != FE_TONEAREST) std::fesetround(mode);
  }
#endif
};

}  // namespace detail
}  // namespace fastrope
