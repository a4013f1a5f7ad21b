// Plans, and the policies that make them.

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <fastrope/plan/axes/mrope.hpp>
#include <fastrope/plan/plan.hpp>
#include <fastrope/plan/scaling.hpp>

#include "module.hpp"

namespace fastrope::python {
namespace {

using Numbers = std::vector<double>;
using Indices = std::vector<Index>;
using Factor = std::optional<double>;
using Policy = std::variant<Scaling, MRope<Scaling>, OnAxes<Scaling>>;

Sections sections_named(const std::string& name) {
  if (name == "contiguous") return Sections::contiguous;
  if (name == "interleaved") return Sections::interleaved;
  throw Refusal("order must be 'contiguous' or 'interleaved', but is '" + name + "'");
}

void bind_policies(nb::module_& module) {
  nb::class_<Unscaled>(module, "Unscaled").def(nb::init<>());
  nb::class_<Linear>(module, "Linear").def(nb::init<double>(), "factor"_a);
  nb::class_<NtkAware>(module, "NtkAware").def(nb::init<double>(), "factor"_a);
  nb::class_<DynamicNtk>(module, "DynamicNtk")
      .def(nb::init<double, Index>(), "factor"_a, "trained_length"_a);
  nb::class_<Abf>(module, "Abf").def(nb::init<double>(), "base"_a);
  nb::class_<Yarn>(module, "Yarn")
      .def(nb::init<double, Index, double, double, bool, Factor, double, double>(), "factor"_a,
           "trained_length"_a, "beta_fast"_a = Yarn{}.beta_fast, "beta_slow"_a = Yarn{}.beta_slow,
           "truncate"_a = Yarn{}.truncate, "attention_factor"_a = nb::none(), "mscale"_a = 0.0,
           "mscale_all_dim"_a = 0.0);
  nb::class_<Llama3>(module, "Llama3")
      .def(nb::init<double, Index, double, double>(), "factor"_a, "trained_length"_a,
           "low_freq_factor"_a = Llama3{}.low_freq_factor,
           "high_freq_factor"_a = Llama3{}.high_freq_factor);
  nb::class_<LongRope>(module, "LongRope")
      .def(nb::init<double, Index, Numbers, Numbers, Factor, Factor>(), "factor"_a,
           "trained_length"_a, "short_factors"_a, "long_factors"_a,
           "attention_factor"_a = nb::none(), "long_attention_factor"_a = nb::none());
  nb::class_<Proportional>(module, "Proportional")
      .def(nb::init<double, double>(), "fraction"_a, "factor"_a = 1.0);
  nb::class_<Explicit>(module, "Explicit")
      .def(nb::init<Numbers, double>(), "values"_a, "magnitude"_a = 1.0);
  nb::class_<PerHead>(module, "PerHead")
      .def(nb::init<std::vector<Numbers>, double>(), "sets"_a, "magnitude"_a = 1.0);
  nb::class_<Axial>(module, "Axial")
      .def(nb::init<Index, Indices, Numbers>(), "axes"_a, "channels"_a = nb::tuple(),
           "bases"_a = nb::tuple());
  nb::class_<Mixed>(module, "Mixed")
      .def(nb::init<Index, Numbers, Index, double>(), "axes"_a, "values"_a, "head_sets"_a = 1,
           "magnitude"_a = 1.0);
  nb::class_<OnAxes<Scaling>>(module, "OnAxes")
      .def(nb::init<Index, Indices, Scaling>(), "axes"_a, "axis_of_pair"_a,
           "policy"_a = Unscaled{});
  nb::class_<MRope<Scaling>>(module, "MRope")
      .def(
          "__init__",
          [](MRope<Scaling>* self, const Indices& sizes, const std::string& order,
             const Scaling& policy) {
            new (self) MRope<Scaling>{sizes, sections_named(order), policy};
          },
          "sizes"_a, "order"_a, "policy"_a = Unscaled{});
}

Plan plan_of(Index head_dim, double base, const std::string& pairing, const Policy& policy,
             std::optional<Index> rotary_dim, Index rotary_offset, Index seq_len) {
  const Spec spec{head_dim, base, pairing_named(pairing), rotary_dim.value_or(rest_of_head),
                  rotary_offset};
  return value_of(make_plan(spec, policy, seq_len));
}

nb::object axis_frequencies(const Plan& plan) {
  Numbers values;
  for (Index set = 0; set < plan.head_sets(); ++set) {
    for (Index axis = 0; axis < plan.axes(); ++axis) {
      for (Index pair = 0; pair < plan.pairs(); ++pair)
        values.push_back(plan.axis_frequency(axis, pair, set));
    }
  }
  const nb::ndarray<nb::numpy, double> flat(values.data(), {values.size()});
  return nb::cast(flat, nb::rv_policy::copy)
      .attr("reshape")(plan.head_sets(), plan.axes(), plan.pairs());
}

nb::object frequencies(const Plan& plan) {
  const nb::object by_set = axis_frequencies(plan).attr("sum")(1);
  return plan.head_sets() == 1 ? by_set[0] : by_set;
}

std::string pairing_of(const Plan& plan) { return detail::text(plan.spec().pairing); }

nb::str describe(const Plan& plan) {
  const Spec& spec = plan.spec();
  return nb::str(
             "<Plan head_dim={} base={} pairing={} rotary_dim={} rotary_offset={} axes={} "
             "magnitude={}>")
      .format(spec.head_dim, spec.base, pairing_of(plan), spec.rotary_dim, spec.rotary_offset,
              plan.axes(), plan.magnitude());
}

}  // namespace

void bind_plans(nb::module_& module) {
  bind_policies(module);
  nb::class_<Plan>(module, "Plan", "A frequency for each pair of channels, and one magnitude.")
      .def_prop_ro("head_dim", [](const Plan& plan) { return plan.spec().head_dim; })
      .def_prop_ro("base", [](const Plan& plan) { return plan.spec().base; })
      .def_prop_ro("pairing", pairing_of)
      .def_prop_ro("rotary_dim", [](const Plan& plan) { return plan.spec().rotary_dim; })
      .def_prop_ro("rotary_offset", [](const Plan& plan) { return plan.spec().rotary_offset; })
      .def_prop_ro("axes", &Plan::axes)
      .def_prop_ro("head_sets", &Plan::head_sets)
      .def_prop_ro("magnitude", &Plan::magnitude)
      .def_prop_ro("frequencies", frequencies)
      .def_prop_ro("axis_frequencies", axis_frequencies)
      .def(
          "__eq__", [](const Plan& a, const Plan& b) { return a == b; }, nb::is_operator())
      .def("__hash__",
           [](const Plan& plan) { return std::hash<double>{}(plan.frequency(plan.pairs() - 1)); })
      .def("__repr__", describe);
  module.def("make_plan", plan_of, "head_dim"_a, "base"_a, "pairing"_a, "policy"_a = Unscaled{},
             nb::kw_only(), "rotary_dim"_a = nb::none(), "rotary_offset"_a = 0, "seq_len"_a = 0,
             "Computes a policy's frequencies. seq_len is the highest position plus one.");
}

}  // namespace fastrope::python
