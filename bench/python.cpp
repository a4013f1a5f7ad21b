// The peers that are reached through Python: see peers.py.

#include <pybind11/embed.h>
#include <pybind11/stl.h>

#include "contender.hpp"

namespace bench {
namespace {

namespace py = pybind11;
using namespace py::literals;

py::module_ peers() { return py::module_::import("peers"); }

py::object describe(const Workload& workload) {
  const auto placed = [](const Placement& at) {
    return peers().attr("Placement")(at.start, at.heads, at.token_stride, at.head_stride);
  };
  return peers().attr("Workload")("type"_a = name_of(workload.type), "half"_a = workload.is_half(),
                                  "tokens"_a = workload.tokens, "head_dim"_a = workload.head_dim,
                                  "rotary_dim"_a = workload.rotary_dim,
                                  "q"_a = placed(workload.q()), "k"_a = placed(workload.k()),
                                  "dense"_a = workload.is_dense(),
                                  "aligned"_a = workload.condition != Condition::unaligned,
                                  "in_place"_a = workload.op != Op::into);
}

py::object describe(Data& data) {
  const auto memory = [](const Array& array) {
    return py::memoryview::from_memory(array.data(), static_cast<py::ssize_t>(array.bytes()));
  };
  const Tables& tables = data.tables(Type::f64);
  return peers().attr("Data")(memory(data.rows), memory(data.output), memory(tables.cos),
                              memory(tables.sin));
}

/// With `idle`, the same call on a single head, whose time report.py subtracts.
void enter_peer(const py::handle peer, bool idle) {
  const auto can = [peer](const Workload& workload) {
    // A cold call would time the interpreter.
    return workload.is_plain() && workload.rotary_offset == 0 && !workload.is_ours_alone() &&
           workload.condition != Condition::cold &&
           peer.attr("can")(describe(workload)).cast<bool>();
  };
  const auto prepare = [peer, idle](const Workload& workload, Data& data, int repeats) -> Run {
    return [call = peer.attr("prepare")(describe(workload), describe(data), repeats, idle)] {
      call();
    };
  };
  enter({peer.attr("name").cast<std::string>() + (idle ? " idle" : ""), can, prepare,
         peer.attr("chains").cast<bool>(), !idle});
}

const bool entered = [] {
  // Never shut down: the peers' own threads outlive `main`.
  PyConfig config;
  PyConfig_InitPythonConfig(&config);
  PyConfig_SetBytesString(&config, &config.executable, FASTROPE_PYTHON);
  config.write_bytecode = 0;
  config.install_signal_handlers = 0;
  py::initialize_interpreter(&config);
  py::module_::import("sys").attr("path").attr("insert")(0, FASTROPE_BENCH_FOLDER);
  for (const py::handle peer : peers().attr("INSTALLED")) {
    for (const bool idle : {false, true}) enter_peer(peer, idle);
  }
  return true;
}();

}  // namespace
}  // namespace bench
