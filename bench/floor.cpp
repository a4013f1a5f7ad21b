// The least that any rotation must do: read and write each of its cache lines once. Which way of
// doing so is fastest depends on the size, so several are timed, and the floor is the best of them.
// Built at -O3 -march=native.

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include <cstdint>
#include <cstring>
#include <vector>

#include "contender.hpp"

namespace bench {
namespace {

using Line [[gnu::vector_size(64), gnu::may_alias]] = long long;

/// Lines that follow each other in memory. Small, as a list of these is read beside the data.
struct Stretch {
  std::uint32_t begin;
  std::uint32_t end;
};

/// The lines that hold rotating channels, counted from the one in which the array starts.
std::vector<Stretch> stretches_of(const Workload& workload, std::size_t first_byte) {
  std::vector<Stretch> stretches;
  const auto line_of = [&](Index element, std::size_t round_up) {
    return static_cast<std::uint32_t>((first_byte + bytes_of(workload.type, element) + round_up) /
                                      sizeof(Line));
  };
  for (Index head = 0; head < workload.tokens * workload.row_heads(); ++head) {
    if (head % workload.row_heads() >= workload.heads) continue;
    const Index first = head * workload.head_dim + workload.rotary_offset;
    const Stretch next{line_of(first, 0), line_of(first + workload.rotary_dim, sizeof(Line) - 1)};
    if (stretches.empty() || stretches.back().end < next.begin) stretches.push_back(next);
    stretches.back().end = next.end;
  }
  return stretches;
}

/// How far to prefetch: about 10 KiB, and from rotating channels to rotating channels.
std::size_t lookahead_of(const Workload& workload) {
  const Index heads = workload.layout == Layout::qkv ? workload.row_heads() : 1;
  const std::size_t period = bytes_of(workload.type, heads * workload.head_dim);
  return (10240 / period + 1) * period;
}

enum class Way { plain, prefetching, non_temporal };

template <Way How>
void move_line(const Line* from, Line* to, std::size_t lookahead) {
  if constexpr (How == Way::prefetching)
    __builtin_prefetch(reinterpret_cast<const std::byte*>(from) + lookahead);
  const Line changed = *from ^ 1;
#ifdef __AVX2__
  if constexpr (How == Way::non_temporal) {
    for (int half = 0; half < 2; ++half) {
      _mm256_stream_si256(reinterpret_cast<__m256i*>(to) + half,
                          reinterpret_cast<const __m256i*>(&changed)[half]);
    }
    return;
  }
#endif
  *to = changed;
}

/// Several streams keep more of the processor's own prefetchers busy.
template <Way How, std::size_t Streams>
void move_lines(const std::vector<Stretch>& stretches, const Line* from, Line* to,
                std::size_t lookahead) {
  for (const auto [begin, end] : stretches) {
    const auto move = [&](std::size_t i) { move_line<How>(from + i, to + i, lookahead); };
    const std::size_t each = (end - begin) / Streams;
    for (std::size_t i = begin; i < begin + each; ++i) {
      for (std::size_t stream = 0; stream < Streams; ++stream) move(i + stream * each);
    }
    for (std::size_t i = begin + Streams * each; i < end; ++i) move(i);
  }
}

template <Way How, std::size_t Streams>
Run prepare(const Workload& workload, Data& data, int /*repeats*/) {
  const std::size_t skipped = reinterpret_cast<std::uintptr_t>(data.rows.data()) % sizeof(Line);
  const auto lines = [&](const Array& array) {
    return reinterpret_cast<Line*>(array.data<std::byte>() - skipped);
  };
  return [stretches = stretches_of(workload, skipped), lookahead = lookahead_of(workload),
          from = lines(data.rows), to = lines(workload.op == Op::into ? data.output : data.rows)] {
    move_lines<How, Streams>(stretches, from, to, lookahead);
  };
}

Run prepare_memcpy(const Workload& /*workload*/, Data& data, int /*repeats*/) {
  return [to = data.output.data(), from = data.rows.data(), bytes = data.rows.bytes()] {
    std::memcpy(to, from, bytes);
  };
}

bool keeps_its_type(const Workload& workload) {
  return workload.rotates() && workload.output == workload.type && !workload.is_ours_alone();
}

bool copies(const Workload& workload) {
  return keeps_its_type(workload) && workload.op == Op::into;
}

bool enter_pass(const char* name, bool (*can)(const Workload&), decltype(&prepare_memcpy) pass) {
  return enter({name, can, pass, /*chains=*/false, /*rotates=*/false});
}

const bool entered =
    enter_pass("floor 1", keeps_its_type, prepare<Way::plain, 1>) &&
    enter_pass("floor 2", keeps_its_type, prepare<Way::plain, 2>) &&
    enter_pass("floor 4", keeps_its_type, prepare<Way::plain, 4>) &&
    enter_pass("floor 1 prefetching", keeps_its_type, prepare<Way::prefetching, 1>) &&
    enter_pass("floor 2 prefetching", keeps_its_type, prepare<Way::prefetching, 2>) &&
    enter_pass("floor 4 prefetching", keeps_its_type, prepare<Way::prefetching, 4>) &&
    enter_pass("floor non-temporal", copies, prepare<Way::non_temporal, 1>) &&
    enter_pass("memcpy", copies, prepare_memcpy);

}  // namespace
}  // namespace bench
