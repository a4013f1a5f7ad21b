#pragma once

// What the module's files share: their entry points, and the library's errors as exceptions.

#include <nanobind/nanobind.h>

#include <stdexcept>
#include <string>
#include <utility>

#include <fastrope/core/result.hpp>
#include <fastrope/plan/spec.hpp>

namespace fastrope::python {

namespace nb = nanobind;
using nb::literals::operator""_a;

void bind_plans(nb::module_& module);
void bind_models(nb::module_& module);
void bind_calls(nb::module_& module);
void bind_check(nb::module_& module);

/// `fastrope.Error`.
struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// `fastrope.NoRopeError`.
struct NoRope : Refusal {
  using Refusal::Refusal;
};

inline void require(Status status) {
  if (status.code() == Code::no_rope) throw NoRope(status.message());
  if (!status.ok()) throw Refusal(status.message());
}

template <class T>
T value_of(Result<T>&& result) {
  require({result.error().code(), result.error().message()});
  return *std::move(result);
}

inline Pairing pairing_named(const std::string& name) {
  if (name == "half") return Pairing::half;
  if (name == "interleaved") return Pairing::interleaved;
  throw Refusal("pairing must be 'half' or 'interleaved', but is '" + name + "'");
}

}  // namespace fastrope::python
