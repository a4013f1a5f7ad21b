#include <onnxruntime_cxx_api.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "contender.hpp"

namespace bench {
namespace {

using Dims = std::vector<std::int64_t>;

struct Tensor {
  std::string name;
  ONNXTensorElementDataType type;
  Dims shape;
  void* data;
  std::size_t bytes;

  Ort::ValueInfo info() const {
    const Ort::TensorTypeAndShapeInfo layout(type, shape);
    return Ort::ValueInfo(name, Ort::TypeInfo::CreateTensorInfo(layout.GetConst()).GetConst());
  }

  Ort::Value value() const {
    const auto memory = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeCPU);
    return Ort::Value::CreateTensor(memory, data, bytes, shape.data(), shape.size(), type);
  }
};

std::vector<Ort::ValueInfo> infos_of(const std::vector<Tensor>& tensors) {
  std::vector<Ort::ValueInfo> infos;
  infos.reserve(tensors.size());
  for (const Tensor& tensor : tensors) infos.push_back(tensor.info());
  return infos;
}

Ort::Node rotary_node(const Workload& workload, const std::string& output) {
  const std::int64_t interleaved = workload.is_half() ? 0 : 1;
  std::vector<Ort::OpAttr> attributes;
  attributes.emplace_back("interleaved", &interleaved, 1, ORT_OP_ATTR_INT);
  attributes.emplace_back("num_heads", &workload.heads, 1, ORT_OP_ATTR_INT);
  attributes.emplace_back("rotary_embedding_dim", &workload.rotary_dim, 1, ORT_OP_ATTR_INT);
  return {"RotaryEmbedding", "com.microsoft", output, {"x", "positions", "cos", "sin"},
          {output},          attributes};
}

/// com.microsoft.RotaryEmbedding nodes with ready tables. Their outputs are all bound to one array,
/// which may be their input's.
class Nodes {
 public:
  Nodes(const Workload& workload, Data& data, int repeats) {
    const Tables& tables = data.tables(workload.type);
    const auto type = workload.type == Type::f16 ? ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16
                                                 : ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT;
    const Dims rows = workload.layout == Layout::head_major
                          ? Dims{1, workload.heads, workload.tokens, workload.head_dim}
                          : Dims{1, workload.tokens, workload.heads * workload.head_dim};
    const Dims table{workload.tokens, workload.pairs()};
    const std::vector<Tensor> inputs{{"x", type, rows, data.rows.data(), data.rows.bytes()},
                                     {"positions",
                                      ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64,
                                      {1, workload.tokens},
                                      data.in_order.data(),
                                      data.in_order.size() * sizeof(std::int64_t)},
                                     {"cos", type, table, tables.cos.data(), tables.cos.bytes()},
                                     {"sin", type, table, tables.sin.data(), tables.sin.bytes()}};
    const Array& result = workload.op == Op::into ? data.output : data.rows;
    std::vector<Tensor> outputs;
    outputs.reserve(static_cast<std::size_t>(repeats));
    for (int i = 0; i < repeats; ++i)
      outputs.push_back({"y" + std::to_string(i), type, rows, result.data(), result.bytes()});

    Ort::Graph graph;
    std::vector<Ort::ValueInfo> input_infos = infos_of(inputs);
    std::vector<Ort::ValueInfo> output_infos = infos_of(outputs);
    graph.SetInputs(input_infos);
    graph.SetOutputs(output_infos);
    for (const Tensor& output : outputs) {
      Ort::Node node = rotary_node(workload, output.name);
      graph.AddNode(node);
    }
    Ort::Model model({{"", 21}, {"com.microsoft", 1}});
    model.AddGraph(graph);

    Ort::SessionOptions options;
    options.SetIntraOpNumThreads(1).SetInterOpNumThreads(1);
    options.SetGraphOptimizationLevel(ORT_DISABLE_ALL);  // It would merge the equal nodes.
    session_ = Ort::Session(environment_, model, options);
    binding_ = Ort::IoBinding(session_);
    for (const Tensor& input : inputs) binding_.BindInput(input.name.c_str(), input.value());
    for (const Tensor& output : outputs) binding_.BindOutput(output.name.c_str(), output.value());
  }

  void run() { session_.Run(run_options_, binding_); }

 private:
  Ort::Env environment_{ORT_LOGGING_LEVEL_ERROR};
  Ort::Session session_{nullptr};
  Ort::IoBinding binding_{nullptr};
  Ort::RunOptions run_options_;
};

bool can(const Workload& workload) {
  return workload.is_plain() && workload.is_dense() && workload.rotary_offset == 0 &&
         (workload.type == Type::f32 || workload.type == Type::f16) && !workload.is_ours_alone();
}

Run prepare(const Workload& workload, Data& data, int repeats) {
  return [nodes = std::make_shared<Nodes>(workload, data, repeats)] { nodes->run(); };
}

const bool entered = enter({"ORT", can, prepare, /*chains=*/true});

}  // namespace
}  // namespace bench
