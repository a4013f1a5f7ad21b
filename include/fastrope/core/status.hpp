#pragma once

#include "fastrope/core/compiler.hpp"

namespace fastrope {

/// What a failure is about. Its message gives the exact cause.
enum class Code {
  ok,
  bad_spec,       ///< The head size, base, pairing or rotary range.
  bad_scaling,    ///< A policy's parameters, or the frequencies they lead to.
  bad_view,       ///< An operand's pointer, shape or strides.
  bad_positions,  ///< The number, order or values of the positions.
  bad_slots,      ///< The number or values of a cache's slots.
  bad_operand,    ///< An operand's norm, scale or rotary offset.
  bad_table,      ///< A table's pointers or shape.
  bad_part,       ///< A `Part` that is not one of its count.
  overlap,        ///< Memory that the call would write twice, or write and still need to read.
  bad_model,      ///< A model's file is malformed, ambiguous or not understood.
  no_rope,        ///< The layer or model that was asked for does not rotate.
  bad_analysis,   ///< An analysis's arguments.
  unsupported,    ///< An instruction set that this processor or build lacks.
  cuda,           ///< The CUDA runtime reported an error.
};

/// The outcome of a rotation call. A call that fails has written nothing.
class [[nodiscard]] Status {
 public:
  FASTROPE_INLINE constexpr Status() noexcept : Status(Code::ok, "ok") {}
  /// `message` is not copied: pass a string literal.
  FASTROPE_INLINE constexpr Status(Code code, const char* message) noexcept
      : code_(code), message_(message) {}

  FASTROPE_INLINE constexpr bool ok() const noexcept { return code_ == Code::ok; }
  FASTROPE_INLINE constexpr Code code() const noexcept { return code_; }
  /// The cause in words; valid for the life of the program.
  FASTROPE_INLINE constexpr const char* message() const noexcept { return message_; }

 private:
  Code code_;
  const char* message_;
};

}  // namespace fastrope

/// Returns from the enclosing function if `call` gives a failed `Status`.
#define FASTROPE_TRY(call)                               \
  do {                                                   \
    const ::fastrope::Status fastrope_outcome = (call);  \
    if (!fastrope_outcome.ok()) return fastrope_outcome; \
  } while (false)
