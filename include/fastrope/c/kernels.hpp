#pragma once

// The choice of kernels by types that are known only at run time. All combinations are compiled, so
// to stay small the rare ones convert through the buffer, and doubles take the portable path.

#include <type_traits>

#include "fastrope/cpu/fill.hpp"
#include "fastrope/cpu/run.hpp"
#include "fastrope/fastrope.h"

namespace fastrope::detail::c {

constexpr int max_paths = 3;

template <class From, class To = From>
constexpr bool is_portable = !is_native_only && std::is_same_v<Arithmetic<From, To>, double>;

/// An engine that computes in floats and caches in f16, as ggml does.
template <class From, class To>
constexpr bool may_fuse = std::is_same_v<From, float>&& std::is_same_v<To, f16>;

template <class From, class To, Gain When>
static constexpr Kernels portable_kernels = portable::assemble<From, To, When, false>();

template <class From, class To, Gain When>
static constexpr const Kernels* kernels_of() {
  if constexpr (is_portable<From, To>) {
    return &portable_kernels<From, To, When>;
  } else {
    return kernels_by_path<From, To, When, may_fuse<From, To>>;
  }
}

/// Most operands are the load of one combination and the rest of another, so that the tables too
/// are a sum and not a product.
struct Recipe {
  const Kernels* load;  // Null if `rest` is all.
  const Kernels* rest;
};

template <class From, class To, Gain When>
static constexpr Recipe recipe() {
  using Real = Arithmetic<From, To>;
  if constexpr (std::is_same_v<From, Real> ||
                (When == Gain::none && (std::is_same_v<To, From> || std::is_same_v<To, Real>))) {
    return {nullptr, kernels_of<From, To, When>()};
  } else {
    return {kernels_of<From, Real, Gain::none>(), kernels_of<Real, To, When>()};
  }
}

/// `Types` are in the order of `ChannelType`.
template <class... Types>
struct Recipes {
  struct From {
    Recipe to[sizeof...(Types)][3];
  };

  template <class Source>
  static constexpr From row() {
    return {{{recipe<Source, Types, Gain::none>(), recipe<Source, Types, Gain::before>(),
              recipe<Source, Types, Gain::after>()}...}};
  }

  From from[sizeof...(Types)] = {row<Types>()...};
};

static constexpr Recipes<float, double, f16, bf16, fp8, q8_0> recipes;

template <class Element, class Real>
static constexpr AngleKernel portable_angles[max_paths] = {portable::angle_kernel<Element, Real>(),
                                                           portable::angle_kernel<Element, Real>(),
                                                           portable::angle_kernel<Element, Real>()};

/// `Element` is a table's, or void for a plan.
template <class Element, class Real>
static constexpr const AngleKernel* angle_kernels_of() {
  if constexpr (is_portable<std::conditional_t<std::is_void_v<Element>, Real, Element>, Real>) {
    return portable_angles<Element, Real>;
  } else {
    return angle_kernel_by_path<Element, Real>;
  }
}

template <class Element>
static constexpr TableWriter portable_writers[max_paths] = {
    portable::write_table<Element>, portable::write_table<Element>, portable::write_table<Element>};

/// A table of another type is filled once for good, so its speed matters little.
template <class Element>
static constexpr const TableWriter* writers_of() {
  if constexpr (std::is_void_v<Element>) {
    return nullptr;
  } else if constexpr (is_native_only || std::is_same_v<Element, float>) {
    return table_writer_by_path<Element>;
  } else {
    return portable_writers<Element>;
  }
}

/// What makes angles from one plan or table, in each precision, and what writes such a table.
struct AngleKernels {
  const AngleKernel* for_floats;
  const AngleKernel* for_doubles;
  const TableWriter* write;
};

template <class Element>
static constexpr AngleKernels angle_kernels{
    angle_kernels_of<Element, float>(), angle_kernels_of<Element, double>(), writers_of<Element>()};

/// A call's operands, with room for the kernels that are put together for them.
struct Tasks {
  Task each[FASTROPE_MAX_OPERANDS];
  Kernels kernels[FASTROPE_MAX_OPERANDS][max_paths];

  void choose_kernels(int i, int path, const AngleKernels& angles) noexcept {
    Task& task = each[i];
    const Recipe& recipe =
        recipes.from[static_cast<int>(task.source.type)]
            .to[static_cast<int>(task.destination().type)][static_cast<int>(task.gain)];
    const bool in_doubles = recipe.rest->real_bytes == size_of<double>;
    task.make_angles = in_doubles ? angles.for_doubles : angles.for_floats;
    task.kernels = recipe.rest;
    if (recipe.load == nullptr && !in_doubles) return;
    const int source = in_doubles ? 0 : path;
    task.kernels = kernels[i];
    kernels[i][path] = recipe.rest[source];
    if (recipe.load == nullptr) return;
    kernels[i][path].load = recipe.load[source].load;
    kernels[i][path].is_staged = true;
  }
};

}  // namespace fastrope::detail::c
