// The calls that run kernels. No other file of the module compiles any.

#include <nanobind/stl/string_view.h>

#include <optional>
#include <type_traits>

#include <fastrope/fill.hpp>
#include <fastrope/rotate.hpp>
#include <fastrope/scores.hpp>

#include "arrays.hpp"

namespace fastrope::python {
namespace {

template <Action What>
void apply(const Plan& plan, nb::handle positions, nb::handle x, nb::handle y,
           std::string_view layout) {
  const HeadArray first("x", x, layout, Access::write);
  std::optional<HeadArray> second;
  if (!y.is_none()) second.emplace("y", y, layout, Access::write).require_type_of(first);
  const PositionArray where(positions, first.shape(), plan.axes(), What);

  const nb::gil_scoped_release unlocked;
  require(first.with_type([&](auto element) {
    using T = decltype(element);
    return second ? detail::run_once(What, Part{}, plan, *where, first.as<T>(), second->as<T>())
                  : detail::run_once(What, Part{}, plan, *where, first.as<T>());
  }));
}

nb::object scores_of(const Plan& plan, nb::handle key_positions, nb::handle q, nb::handle keys,
                     std::string_view layout, double scale) {
  const HeadArray queries("q", q, layout, Access::read);
  const HeadArray cache("keys", keys, layout, Access::read);
  cache.require_type_of(queries);
  const PositionArray where(key_positions, cache.shape(), plan.axes());

  const Heads<void>& asked = queries.shape();
  nb::list sizes;
  for (const char letter : layout) {
    const Index in_order[]{asked.batches, asked.tokens, asked.heads, cache.shape().tokens};
    sizes.append(in_order[std::string_view("bshd").find(letter)]);
  }
  nb::object result = nb::module_::import_("numpy").attr("empty")(sizes, "float32");
  const HeadArray out("out", result, layout, Access::write);

  require(queries.with_type([&](auto element) -> Status {
    using T = decltype(element);
    if constexpr (std::is_same_v<T, double>) {
      throw nb::type_error("scores takes float32, float16 or bfloat16, but q holds float64");
    } else {
      const nb::gil_scoped_release unlocked;
      return scores(plan, *where, queries.as<T>(), cache.as<T>(), out.as<float>(), scale);
    }
  }));
  return result;
}

TableLayout table_layout_named(std::string_view name) {
  if (name == "separate") return TableLayout::plain;
  if (name == "doubled") return TableLayout::doubled;
  if (name == "repeated") return TableLayout::repeated;
  throw Refusal("a table's layout must be 'doubled', 'repeated' or 'separate', but is '" +
                std::string(name) + "'");
}

/// `cos` and `sin` are `[rows, columns]`, alike in shape, strides and type.
void fill_tables(const Plan& plan, nb::handle positions, nb::handle cos, nb::handle sin,
                 std::string_view layout) {
  const HeadArray cosines("cos", cos, "sd", Access::write);
  const HeadArray sines("sin", sin, "sd", Access::write);
  const Heads<void>& shape = cosines.shape();
  const PositionArray where(positions, shape, plan.axes());

  const nb::gil_scoped_release unlocked;
  require(cosines.with_type([&](auto element) {
    using T = decltype(element);
    const Table<T> table{plan.spec(),
                         table_layout_named(layout),
                         cosines.as<T>().data,
                         sines.as<T>().data,
                         shape.tokens,
                         plan.pairs(),
                         shape.tokens > 1 ? shape.token_stride : shape.head_dim};
    return fill(table, plan, *where);
  }));
}

}  // namespace

void bind_calls(nb::module_& module) {
  const auto define = [&](const char* name, auto function, const char* positions, const char* doc) {
    module.def(name, function, "plan"_a, nb::arg(positions), "x"_a, "y"_a = nb::none(),
               nb::kw_only(), "layout"_a, doc);
  };
  define("rotate", apply<Action::rotate>, "positions", "Rotates x, and y if given, in place.");
  define("shift", apply<Action::shift>, "distances",
         "Moves keys that are already rotated, without applying the magnitude again.");
  define("unrotate", apply<Action::unrotate>, "positions",
         "Undoes a rotation, its magnitude included.");
  define("rotate_backward", apply<Action::backward>, "positions",
         "Turns the gradient of a rotation's output into that of its input, in place.");
  module.def("scores", scores_of, "plan"_a, "key_positions"_a, "q"_a, "keys"_a, nb::kw_only(),
             "layout"_a, "scale"_a = 1.0,
             "Gives scale * q . rotated(key), with q already rotated. The result has q's shape, "
             "with the key tokens in place of the channels.");
  module.def("_fill", fill_tables);
}

}  // namespace fastrope::python
