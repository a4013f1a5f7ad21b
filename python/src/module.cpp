#include "module.hpp"

NB_MODULE(_core, module) {
  using namespace fastrope::python;
  const nb::exception<Refusal> error(module, "Error", PyExc_ValueError);
  const nb::exception<NoRope> no_rope(module, "NoRopeError", error);
  bind_plans(module);
  bind_models(module);
  bind_calls(module);
  bind_check(module);
}
