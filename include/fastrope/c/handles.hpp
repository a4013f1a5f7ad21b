#pragma once

// What C holds by pointer, and how a failure reaches it.

#include <cstdio>
#include <new>
#include <utility>

#include "fastrope/fastrope.h"
#include "fastrope/model/model_rope.hpp"
#include "fastrope/plan/plan.hpp"

// NOLINTBEGIN(readability-identifier-naming)
struct fastrope_plan {
  fastrope::Plan plan;
};

struct fastrope_model {
  fastrope::ModelRope rope;
};
// NOLINTEND(readability-identifier-naming)

namespace fastrope::detail::c {

/// Whether C's constants are those of an enum, so that a cast converts them.
template <class Enum>
constexpr bool agree(std::initializer_list<std::pair<int, Enum>> values) {
  bool all = true;
  for (const auto& value : values) all = all && value.first == static_cast<int>(value.second);
  return all;
}

static_assert(agree<Code>({{FASTROPE_OK, Code::ok},
                           {FASTROPE_BAD_SPEC, Code::bad_spec},
                           {FASTROPE_BAD_SCALING, Code::bad_scaling},
                           {FASTROPE_BAD_VIEW, Code::bad_view},
                           {FASTROPE_BAD_POSITIONS, Code::bad_positions},
                           {FASTROPE_BAD_SLOTS, Code::bad_slots},
                           {FASTROPE_BAD_OPERAND, Code::bad_operand},
                           {FASTROPE_BAD_TABLE, Code::bad_table},
                           {FASTROPE_BAD_PART, Code::bad_part},
                           {FASTROPE_OVERLAP, Code::overlap},
                           {FASTROPE_BAD_MODEL, Code::bad_model},
                           {FASTROPE_NO_ROPE, Code::no_rope},
                           {FASTROPE_UNSUPPORTED, Code::unsupported}}));

constexpr auto null_argument = static_cast<Code>(FASTROPE_NULL_ARGUMENT);
constexpr Status null_plan{null_argument, "the plan is null"};
constexpr Status null_model{null_argument, "the model is null"};
constexpr Status null_call{null_argument, "the call is null"};
constexpr Status null_result{null_argument, "the place for the result is null"};

static inline fastrope_status to_c(Status status) noexcept {
  return {static_cast<fastrope_code>(status.code()), status.message()};
}

/// Returns null, for a function that has failed to return in turn.
static FASTROPE_NOINLINE std::nullptr_t report(fastrope_error* error, Status status) noexcept {
  if (error == nullptr) return nullptr;
  error->code = to_c(status).code;
  std::snprintf(error->message, sizeof error->message, "%s", status.message());
  return nullptr;
}

template <class T>
static bool succeeded(const Result<T>& result, fastrope_error* error) noexcept {
  report(error, {result.error().code(), result.error().message()});
  return result.ok();
}

template <class Handle, class T>
static Handle* handle_of(Result<T>&& result, fastrope_error* error) {
  return succeeded(result, error) ? new Handle{std::move(*result)} : nullptr;
}

/// Turns a lack of memory into an error.
template <class Work>
static auto allocating([[maybe_unused]] fastrope_error* error, const Work& work)
    -> decltype(work()) {
#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
  try {
    return work();
  } catch (const std::bad_alloc&) {
    report(error, {static_cast<Code>(FASTROPE_NO_MEMORY), "there is not enough memory"});
    return {};
  }
#else
  return work();
#endif
}

template <class Handle, class Make>
static Handle* make_handle(fastrope_error* error, const Make& make) {
  return allocating(error, [&] { return handle_of<Handle>(make(), error); });
}

}  // namespace fastrope::detail::c
