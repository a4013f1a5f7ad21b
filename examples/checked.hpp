#pragma once

// The examples turn failures into exceptions, and report them in `main`.

#include <stdexcept>
#include <utility>

#include <fastrope/fastrope.hpp>

namespace example {

inline void require(const fastrope::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.message());
}

template <class T>
T value_of(fastrope::Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message());
  return *std::move(result);
}

}  // namespace example
