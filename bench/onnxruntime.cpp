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
  return {"RotaryEmbedding", "com.microsoft", output, {input, "start", "cos", "sin"},
          {output},          attributes};
}

/// A chain of com.microsoft.RotaryEmbedding nodes with ready tables, on one thread.
class Chain {
 public:
  Chain(const Workload& workload, Data& data, int repeats)
      : tables_(make_tables(workload, workload.type)) {
    const auto type = workload.type == Type::f16 ? ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16
                                                 : ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT;
    const Shape rows{1, workload.tokens, workload.heads() * workload.head_dim};
    const Shape table{tables_.cos.size() / workload.pairs(), workload.pairs()};
    const std::vector<Tensor> inputs{
        {"x0", type, rows, data.rows.data(), data.rows.bytes()},
        {"start", ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64, {1}, &start_, sizeof start_},
        {"cos", type, table, tables_.cos.data(), tables_.cos.bytes()},
        {"sin", type, table, tables_.sin.data(), tables_.sin.bytes()}};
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
    options.SetIntraOpNumThreads(1).SetInterOpNumThreads(1).EnableCpuMemArena();
    session_ = Ort::Session(environment_, model, options);
    binding_ = Ort::IoBinding(session_);
    for (const Tensor& input : inputs) binding_.BindInput(input.name.c_str(), input.value());
    binding_.BindOutput(output.name.c_str(), output.value());
  }

  void run() { session_.Run(run_options_, binding_); }

 private:
  Tables tables_;
  std::int64_t start_ = Workload::first_position;
  Ort::Env environment_{ORT_LOGGING_LEVEL_ERROR};
  Ort::Session session_{nullptr};
  Ort::IoBinding binding_{nullptr};
  Ort::RunOptions run_options_;
};

Run prepare(const Workload& workload, Data& data, int repeats) {
  return [chain = std::make_shared<Chain>(workload, data, repeats)] { chain->run(); };
}

bool supports(const Workload& workload) { return is_plain(workload) && is_f32_or_f16(workload); }

const bool entered = enter({"onnxruntime", Role::peer, 16, supports, prepare});

}  // namespace
}  // namespace bench
