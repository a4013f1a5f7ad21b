#include "module.hpp"

NB_MODULE(_core, module) {
  using namespace fastrope::python;
  // With PyTorch loaded, pytest keeps a test module's plans alive to the end.
  nb::set_leak_warnings(false);
  const nb::exception<Refusal> error(module, "Error", PyExc_ValueError);
  const nb::exception<NoRope> no_rope(module, "NoRopeError", error);
  bind_plans(module);
  bind_models(module);
  bind_calls(module);
  bind_check(module);
}
