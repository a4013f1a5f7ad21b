#include <onnxruntime_cxx_api.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "contender.hpp"

namespace bench {
namespace {

using Shape = std::vector<std::int64_t>;

struct Tensor {
  std::string name;
  ONNXTensorElementDataType type;
  Shape shape;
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

Ort::Node rotary_node(const Workload& workload, const std::string& input,
                      const std::string& output) {
  const std::int64_t interleaved = workload.pairing == fr::Pairing::interleaved ? 1 : 0;
  const std::int64_t heads = workload.heads();
  std::vector<Ort::OpAttr> attributes;
  attributes.emplace_back("interleaved", &interleaved, 1, ORT_OP_ATTR_INT);
  attributes.emplace_back("num_heads", &heads, 1, ORT_OP_ATTR_INT);
  attributes.emplace_back("rotary_embedding_dim", &workload.rotary_dim, 1, ORT_OP_ATTR_INT);
  return {"RotaryEmbedding", "com.microsoft", output, {input, "positions", "cos", "sin"},
          {output},          attributes};
}

/// A chain of com.microsoft.RotaryEmbedding nodes with ready tables.
class Chain {
 public:
  Chain(const Workload& workload, Data& data, int repeats) {
    Tables& tables = data.tables(workload.type);
    const auto type = workload.type == Type::f16 ? ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16
                                                 : ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT;
    const Shape rows = workload.layout == Layout::head_major
                           ? Shape{1, workload.heads(), workload.tokens, workload.head_dim}
                           : Shape{1, workload.tokens, workload.heads() * workload.head_dim};
    const Shape table{tables.cos.size() / workload.pairs(), workload.pairs()};
    const std::vector<Tensor> inputs{{"x0", type, rows, data.rows.data(), data.rows.bytes()},
                                     {"positions",
                                      ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64,
                                      {1, workload.tokens},
                                      data.wide_positions.data(),
                                      data.wide_positions.size() * sizeof(std::int64_t)},
                                     {"cos", type, table, tables.cos.data(), tables.cos.bytes()},
                                     {"sin", type, table, tables.sin.data(), tables.sin.bytes()}};
    Array& result = workload.call == Call::into ? data.output : data.rows;
    const Tensor output{"x" + std::to_string(repeats), type, rows, result.data(), result.bytes()};

    Ort::Graph graph;
    std::vector<Ort::ValueInfo> input_infos;
    input_infos.reserve(inputs.size());
    for (const Tensor& input : inputs) input_infos.push_back(input.info());
    graph.SetInputs(input_infos);
    std::vector<Ort::ValueInfo> output_infos;
    output_infos.push_back(output.info());
    graph.SetOutputs(output_infos);
    for (int i = 0; i < repeats; ++i) {
      Ort::Node node = rotary_node(workload, "x" + std::to_string(i), "x" + std::to_string(i + 1));
      graph.AddNode(node);
    }
    Ort::Model model({{"", 21}, {"com.microsoft", 1}});
    model.AddGraph(graph);

    Ort::SessionOptions options;
    options.SetIntraOpNumThreads(workload.threads).SetInterOpNumThreads(1).EnableCpuMemArena();
    session_ = Ort::Session(environment_, model, options);
    binding_ = Ort::IoBinding(session_);
    for (const Tensor& input : inputs) binding_.BindInput(input.name.c_str(), input.value());
    binding_.BindOutput(output.name.c_str(), output.value());
  }

  void run() { session_.Run(run_options_, binding_); }

 private:
  Ort::Env environment_{ORT_LOGGING_LEVEL_ERROR};
  Ort::Session session_{nullptr};
  Ort::IoBinding binding_{nullptr};
  Ort::RunOptions run_options_;
};

Job prepare(const Workload& workload, Data& data, int repeats) {
  const bool is_dense = workload.layout == Layout::rows || workload.layout == Layout::head_major;
  if (!workload.is_plain() || !is_dense || workload.rotary_offset != 0 ||
      (workload.type != Type::f32 && workload.type != Type::f16))
    return {};
  return {[chain = std::make_shared<Chain>(workload, data, repeats)] { chain->run(); }, repeats};
}

const bool entered = enter({"ORT", Role::peer, prepare});

}  // namespace
}  // namespace bench
