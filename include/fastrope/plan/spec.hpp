#pragma once

#include <cstdint>
#include <cstdio>
#include <string>

#include "fastrope/core/numbers.hpp"
#include "fastrope/core/result.hpp"

namespace fastrope {

/// Which two channels turn together. There is no default, as the wrong choice gives plausible
/// garbage: `Pairing{}` is refused.
enum class Pairing {
  half = 1,     ///< Pair i is channels i and i + rotary_dim / 2: `rotate_half`, GPT-NeoX.
  interleaved,  ///< Pair i is channels 2i and 2i + 1: complex numbers, GPT-J.
};

/// The value of `Spec::rotary_dim` that stands for `head_dim - rotary_offset`.
constexpr Index rest_of_head = INT64_MIN;

constexpr Index max_head_dim = 65536;

/// The geometry of a model's RoPE. Channels outside the rotary range pass through unchanged.
struct Spec {
  Index head_dim = 0;
  double base = 10000;  ///< `rope_theta`; above 1.
  Pairing pairing{};
  Index rotary_dim = rest_of_head;  ///< How many channels rotate; even.
  Index rotary_offset = 0;          ///< The first channel that rotates.
  /// Half pairing holds within each of so many equal runs of the rotary range, whose pairs are
  /// numbered on from run to run. Gemma 4's vision tower has one for each axis.
  Index runs = 1;
};

namespace detail {

constexpr Index max_rotary_dim_in_runs = 2048;

/// Of a spec whose `rotary_dim` is filled in.
FASTROPE_SHARED Index pairs_of(const Spec& spec) noexcept { return spec.rotary_dim >> 1; }

/// Runs make no difference to interleaved pairs.
FASTROPE_SHARED bool has_runs(const Spec& spec) noexcept {
  return spec.runs != 1 && spec.pairing == Pairing::half;
}

FASTROPE_SHARED Index pairs_in_run(const Spec& spec) noexcept {
  return has_runs(spec) ? pairs_of(spec) / spec.runs : pairs_of(spec);
}

inline std::string text(Index value) { return std::to_string(value); }
inline std::string text(Pairing pairing) {
  return pairing == Pairing::half ? "half" : "interleaved";
}

/// For the messages that every program compiles, where joining strings is slow to compile.
template <class... Values>
FASTROPE_NOINLINE std::string printed(const char* format, Values... values) {
  char buffer[256];
  std::snprintf(buffer, sizeof buffer, format, values...);
  return buffer;
}

inline std::string text(double value) { return printed("%.9g", value); }

struct ChannelPair {
  Index u;
  Index v;
};

inline ChannelPair channels_of(const Spec& spec, Index pair) {
  const Index apart = spec.pairing == Pairing::half ? pairs_in_run(spec) : 1;
  const Index u = spec.rotary_offset + 2 * pair - pair % apart;
  return {u, u + apart};
}

/// Fills in `rotary_dim` and checks all but the base, without allocating.
FASTROPE_INLINE Status resolve_geometry(Spec& spec) noexcept {
  if (spec.head_dim < 2 || spec.head_dim > max_head_dim)
    return {Code::bad_spec, "head_dim must be from 2 to 65536"};
  if (spec.pairing != Pairing::half && spec.pairing != Pairing::interleaved) {
    return {Code::bad_spec, "pairing is not set: choose Pairing::half or Pairing::interleaved"};
  }
  if (spec.rotary_offset < 0 || spec.rotary_offset >= spec.head_dim) {
    return {Code::bad_spec, "rotary_offset must lie inside the head"};
  }
  const Index room = spec.head_dim - spec.rotary_offset;
  if (spec.rotary_dim == rest_of_head) spec.rotary_dim = room;
  if (spec.rotary_dim <= 0 || spec.rotary_dim % 2 != 0)
    return {Code::bad_spec, "rotary_dim must be positive and even"};
  if (spec.rotary_dim > room)
    return {Code::bad_spec, "the rotary range runs past the end of the head"};
  if (spec.runs != 1 && (spec.runs < 1 || spec.rotary_dim > max_rotary_dim_in_runs ||
                         pairs_of(spec) % spec.runs != 0))
    return {Code::bad_spec, "runs must divide the pairs, and rotary_dim then be at most 2048"};
  return {};
}

/// `spec` with its `rotary_dim` filled in, if it is valid.
inline Result<Spec> resolve(Spec spec) {
  if (const Status status = resolve_geometry(spec); !status.ok()) {
    const long long head_dim = spec.head_dim;
    const long long width = spec.rotary_dim == rest_of_head ? head_dim : spec.rotary_dim;
    const long long offset = spec.rotary_offset;
    return Error(status.code(), printed("%s (head_dim %lld, rotary_dim %lld, rotary_offset %lld)",
                                        status.message(), head_dim, width, offset));
  }
  if (!is_finite(spec.base) || spec.base <= 1) {
    return Error(Code::bad_spec,
                 printed("base must be finite and above 1, but is %.9g", spec.base));
  }
  return spec;
}

}  // namespace detail
}  // namespace fastrope
