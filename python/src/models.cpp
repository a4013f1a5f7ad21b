// The readers of config.json and of GGUF files, and the model that they give.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <fastrope/gguf.hpp>
#include <fastrope/hf_config.hpp>

#include "module.hpp"

namespace fastrope::python {
namespace {

using Name = std::optional<std::string>;

/// Asks a Python object with the same methods.
class Lookup final : public GgufLookup {
 public:
  explicit Lookup(nb::handle file) : file_(file) {}

  std::vector<std::string> key_names() const override {
    return nb::cast<std::vector<std::string>>(file_.attr("key_names")());
  }
  Name text(const std::string& key) const override {
    return nb::cast<Name>(file_.attr("text")(key));
  }
  std::vector<double> numbers(const std::string& key) const override {
    return nb::cast<std::vector<double>>(file_.attr("numbers")(key));
  }
  Index tensor_count() const override { return nb::cast<Index>(file_.attr("tensor_count")()); }
  std::vector<float> tensor(const std::string& name) const override {
    return nb::cast<std::vector<float>>(file_.attr("tensor")(name));
  }

 private:
  nb::handle file_;
};

ModelRope from_gguf(nb::handle file, const Name& like) {
  return value_of(like ? read_gguf(Lookup(file), Like{*like}) : read_gguf(Lookup(file)));
}

ModelRope from_config(const nb::bytes& json, const Name& like, const Name& pairing_name) {
  const std::string_view text(json.c_str(), json.size());
  std::optional<Pairing> pairing;
  if (pairing_name) pairing = pairing_named(*pairing_name);
  return value_of(like ? read_hf_config(text, Like{*like}, pairing)
                       : read_hf_config(text, pairing));
}

Plan plan_of(const ModelRope& model, const std::variant<Index, std::string>& layer, Index seq_len) {
  const Index* const index = std::get_if<Index>(&layer);
  return value_of(index != nullptr ? model.layer_plan(*index, seq_len)
                                   : model.plan(std::get<std::string>(layer), seq_len));
}

Plan indexer_plan_of(const ModelRope& model, const std::string& layer_type, Index seq_len) {
  return value_of(model.indexer_plan(layer_type, seq_len));
}

double softmax_multiplier_of(const ModelRope& model, const std::string& layer_type) {
  return value_of(model.settings(layer_type)).softmax_multiplier;
}

}  // namespace

void bind_models(nb::module_& module) {
  nb::class_<Layer>(module, "Layer")
      .def_ro("type", &Layer::type)
      .def_ro("rotates", &Layer::rotates)
      .def(
          "query_scale",
          [](const Layer& layer, Index position) { return layer.query_scale.at(position); },
          "position"_a);
  nb::class_<ModelRope>(module, "Model", "The RoPE of each of a model's layers.")
      .def("plan", plan_of, "layer"_a = "", nb::kw_only(), "seq_len"_a = 0,
           "The plan of a layer, given by index or by type; by default, of all if they agree.")
      .def("indexer_plan", indexer_plan_of, "layer_type"_a = "", nb::kw_only(), "seq_len"_a = 0)
      .def("softmax_multiplier", softmax_multiplier_of, "layer_type"_a = "")
      .def_prop_ro("layers", &ModelRope::layers)
      .def_prop_ro("rotating_types", &ModelRope::rotating_types)
      .def_prop_ro("plan_types", &ModelRope::plan_types);
  module.def("_read_config", from_config, "json"_a, "like"_a.none(), "pairing"_a.none());
  module.def("_read_gguf", from_gguf, "file"_a, "like"_a.none());
}

}  // namespace fastrope::python
