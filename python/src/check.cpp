#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <fastrope/testing/check.hpp>

#include "arrays.hpp"

namespace fastrope::python {
namespace {

Report check(const Plan& plan, nb::handle positions, nb::handle before, nb::handle after,
             std::string_view layout, bool strict) {
  const HeadArray input("before", before, layout, Access::read);
  const HeadArray output("after", after, layout, Access::read);
  const PositionArray where(positions, input.shape(), plan.axes());

  const nb::gil_scoped_release unlocked;
  Report report = input.with_type([&](auto from) {
    return output.with_type([&](auto to) {
      return check_rotation(plan, *where, input.as<decltype(from)>(), output.as<decltype(to)>(),
                            strict ? Strictness::strict : Strictness::lenient);
    });
  });
  require(report.status);
  return report;
}

const char* kind_of(const Mistake& mistake) {
#define FASTROPE_NAME(kind) \
  case MistakeKind::kind:   \
    return #kind;
  switch (mistake.kind) {
    FASTROPE_NAME(not_a_rotation)
    FASTROPE_NAME(wrong_pairing)
    FASTROPE_NAME(mixed_pairings)
    FASTROPE_NAME(tail_unrotated)
    FASTROPE_NAME(wrong_range)
    FASTROPE_NAME(other_channels_changed)
    FASTROPE_NAME(wrong_direction)
    FASTROPE_NAME(positions_off)
    FASTROPE_NAME(wrong_base)
    FASTROPE_NAME(scaling_missing)
    FASTROPE_NAME(scaling_inverted)
    FASTROPE_NAME(wrong_frequencies)
    FASTROPE_NAME(magnitude_missing)
    FASTROPE_NAME(magnitude_twice)
    FASTROPE_NAME(wrong_magnitude)
    FASTROPE_NAME(float32_angles)
    FASTROPE_NAME(bf16_angles)
    FASTROPE_NAME(unexplained)
    FASTROPE_NAME(not_rotated)
    FASTROPE_NAME(rotated_twice)
    FASTROPE_NAME(another_entrys_positions)
    FASTROPE_NAME(wrong_positions)
    FASTROPE_NAME(wrong_axes)
    FASTROPE_NAME(wrong_head_set)
    FASTROPE_NAME(coarse_rounding)
    FASTROPE_NAME(cannot_tell)
  }
#undef FASTROPE_NAME
  return "unexplained";
}

std::string words_of(const Report& report) {
  std::string lines = report.describe();
  lines.pop_back();
  return lines;
}

}  // namespace

void bind_check(nb::module_& module) {
  nb::class_<Mistake>(module, "Mistake")
      .def_prop_ro("kind", kind_of)
      .def_ro("words", &Mistake::words)
      .def("__repr__", [](const Mistake& mistake) { return mistake.words; });
  nb::class_<Report>(module, "Report", "What a check found. It is true if it is ok.")
      .def_prop_ro("ok", &Report::ok)
      .def_ro("mistakes", &Report::mistakes)
      .def_ro("notes", &Report::notes)
      .def_ro("float32_angles", &Report::float32_angles)
      .def("__bool__", &Report::ok)
      .def("__repr__", words_of);  // pytest shows an assertion's message by its repr.
  module.def("_check", check);
}

}  // namespace fastrope::python
