// The peers that are reached through Python: see peers.py.

#include <pybind11/embed.h>
#include <pybind11/stl.h>

#include "contender.hpp"

namespace bench {
namespace {

namespace py = pybind11;
using namespace py::literals;

py::memoryview memory(Array& array) {
  return py::memoryview::from_memory(array.data(), static_cast<py::ssize_t>(array.bytes()));
}

py::object describe(const py::module_& peers, const Workload& workload, Data& data, int repeats) {
  const auto placed = [&](const Placement& at) {
    return peers.attr("Placement")(at.start, at.heads, at.token_stride, at.head_stride);
  };
  Tables& tables = data.tables(Type::f64);
  return peers.attr("Workload")(
      "type"_a = name_of(workload.type), "half"_a = workload.is_half(),
      "head_dim"_a = workload.head_dim, "rotary_dim"_a = workload.rotary_dim,
      "rotary_offset"_a = workload.rotary_offset, "q"_a = placed(workload.q()),
      "k"_a = placed(workload.k()),
      "dense"_a = workload.layout == Layout::rows || workload.layout == Layout::head_major,
      "in_place"_a = workload.call != Call::into, "threads"_a = workload.threads,
      "repeats"_a = repeats, "positions"_a = data.wide_positions, "rows"_a = memory(data.rows),
      "output"_a = memory(data.output), "cos"_a = memory(tables.cos), "sin"_a = memory(tables.sin));
}

const bool entered = [] {
  // Never shut down: the peers' own threads outlive `main`.
  PyConfig config;
  PyConfig_InitPythonConfig(&config);
  PyConfig_SetBytesString(&config, &config.executable, FASTROPE_PYTHON);
  config.write_bytecode = 0;
  py::initialize_interpreter(&config);
  py::module_::import("sys").attr("path").attr("insert")(0, FASTROPE_BENCH_FOLDER);

  for (const auto& name :
       py::module_::import("peers").attr("installed")().cast<std::vector<std::string>>()) {
    enter({name, Role::peer, [name](const Workload& workload, Data& data, int repeats) -> Job {
             // A cold call from Python would time the interpreter.
             if (!workload.is_plain() || workload.cold) return {};
             const py::module_ peers = py::module_::import("peers");
             const py::object job =
                 peers.attr("prepare")(name, describe(peers, workload, data, repeats));
             if (job.is_none()) return {};
             const auto call = [&](const char* member) {
               return [callable = py::object(job.attr(member))] { callable(); };
             };
             return {call("run"), job.attr("repeats").cast<int>(),
                     job.attr("out_of_place").cast<bool>(), call("idle")};
           }});
  }
  return true;
}();

}  // namespace
}  // namespace bench
