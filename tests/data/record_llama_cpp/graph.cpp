// Prints the ROPE and SOFT_MAX nodes of the graph that llama.cpp builds for a made-up model.
//
// Each line of input is a JSON object with `keys`, `tensors` and `n_ctx`, and gets one line back.
// The argument is a scratch folder; without it, the architectures are listed. The loader is first
// asked which weights the keys imply, and then given a sparse file of zeros with those weights.

#include <dlfcn.h>
#include <ggml-cpu.h>
#include <gguf.h>
#include <llama.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <deque>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

using Json = nlohmann::json;

// libllama exports these without declaring them in its headers. They may change between builds.
#define CREATE_TENSOR                                                                    \
  "_ZN18llama_model_loader13create_tensorERK13llama_hparamsPKSt6vectorISt4pairIP19ggml_" \
  "backend_deviceP24ggml_backend_buffer_typeESaIS9_EESD_SD_SD_RK11LLM_TN_IMPLRKSt16"     \
  "initializer_listIlEi"
enum llm_arch : int;
std::vector<llm_arch> llm_arch_all();
const char* llm_arch_name(llm_arch);
ggml_cgraph* llama_graph_reserve(llama_context*, uint32_t, uint32_t, uint32_t);
std::string tensor_name(const void*) asm("_ZNK11LLM_TN_IMPL3strB5cxx11Ev");
ggml_tensor* create_tensor(void*, void*, void*, void*, void*, void*, const void*,
                           const std::initializer_list<int64_t>&, int) asm(CREATE_TENSOR);

struct Weight {
  std::vector<int64_t> shape;
  bool optional;
};

std::map<std::string, Weight> weights;
bool listing_weights = true;

// Stands in for the loader's own function, to see what it is asked for.
ggml_tensor* create_tensor(void* a, void* b, void* c, void* d, void* e, void* f, const void* name,
                           const std::initializer_list<int64_t>& shape, int flags) {
  static const auto real =
      reinterpret_cast<decltype(&create_tensor)>(dlsym(RTLD_NEXT, CREATE_TENSOR));
  if (!listing_weights) return real(a, b, c, d, e, f, name, shape, flags);
  const bool optional = (flags & 1) != 0;
  const bool skipped = (flags & 4) != 0;
  const bool empty = std::count(shape.begin(), shape.end(), 0) != 0;
  // Without a file, the loader aborts on those that are skipped or empty.
  ggml_tensor* tensor = skipped || empty ? nullptr : real(a, b, c, d, e, f, name, shape, flags);
  if (!empty && (tensor != nullptr || !optional))
    weights.emplace(tensor_name(name), Weight{shape, optional});
  return tensor;
}

gguf_context* metadata(const Json& keys) {
  gguf_context* file = gguf_init_empty();
  for (const auto& [name, value] : keys.items()) {
    const char* key = name.c_str();
    if (value.is_string()) {
      gguf_set_val_str(file, key, value.get<std::string>().c_str());
    } else if (value.is_boolean()) {
      gguf_set_val_bool(file, key, value);
    } else if (value.is_number_float()) {
      gguf_set_val_f32(file, key, value);
    } else if (value.is_number()) {
      gguf_set_val_u32(file, key, value);
    } else if (value[0].is_boolean()) {
      const std::vector<bool> flags = value;
      const std::vector<int8_t> bytes(flags.begin(), flags.end());
      gguf_set_arr_data(file, key, GGUF_TYPE_BOOL, bytes.data(), bytes.size());
    } else {
      const std::vector<int32_t> counts = value;
      gguf_set_arr_data(file, key, GGUF_TYPE_INT32, counts.data(), counts.size());
    }
  }
  return file;
}

void write_model(const Json& request, const std::string& path) {
  gguf_context* file = metadata(request["keys"]);
  ggml_context* context = ggml_init({size_t{8} << 20, nullptr, true});
  const auto add = [&](const std::string& name, const std::vector<int64_t>& shape) {
    ggml_tensor* tensor = ggml_new_tensor(context, GGML_TYPE_F32, shape.size(), shape.data());
    gguf_add_tensor(file, ggml_set_name(tensor, name.c_str()));
  };
  for (const auto& [name, weight] : weights) {
    const bool is_scale = name.ends_with(".scale") || name.ends_with(".input_scale");
    const bool left_out = is_scale || (request["lean"] && !name.ends_with("attn_qkv.weight"));
    if (name.find("rope_f") == name.npos && !(weight.optional && left_out)) add(name, weight.shape);
  }
  for (const auto& [name, values] : request["tensors"].items()) add(name, {std::ssize(values)});
  gguf_write_to_file(file, path.c_str(), /*only_meta=*/true);

  const auto offset = [&](int64_t id) {
    return gguf_get_meta_size(file) + gguf_get_tensor_offset(file, id);
  };
  const int64_t last = gguf_get_n_tensors(file) - 1;
  std::filesystem::resize_file(path, offset(last) + gguf_get_tensor_size(file, last) + 64);
  std::fstream stream(path, std::ios::in | std::ios::out | std::ios::binary);
  for (const auto& [name, list] : request["tensors"].items()) {
    const std::vector<float> values = list;
    stream.seekp(offset(gguf_find_tensor(file, name.c_str())));
    stream.write(reinterpret_cast<const char*>(values.data()), sizeof(float) * values.size());
  }
}

/// The name of the closest block weight among a node's inputs, which tells its layer.
std::string nearest_weight(const ggml_tensor* node) {
  std::set<const ggml_tensor*> seen;
  for (std::deque<const ggml_tensor*> queue{node->src[0]}; !queue.empty(); queue.pop_front()) {
    const ggml_tensor* tensor = queue.front();
    if (tensor->op == GGML_OP_NONE && std::strstr(tensor->name, "blk.")) return tensor->name;
    for (const ggml_tensor* source : tensor->src) {
      if (source != nullptr && seen.insert(source).second) queue.push_back(source);
    }
  }
  return "";
}

/// Runs the node's op on every unit vector, with each axis in turn at position 1.
Json measure(const ggml_tensor* node) {
  const int width = node->ne[0];
  const int pairs = node->op_params[1] / 2;
  const int axes = (node->op_params[2] & GGML_ROPE_TYPE_MROPE) != 0 ? 4 : 1;
  ggml_context* context = ggml_init({size_t{16} << 20, nullptr, false});
  ggml_tensor* in = ggml_set_zero(ggml_new_tensor_3d(context, GGML_TYPE_F32, width, width, axes));
  ggml_tensor* positions = ggml_set_zero(ggml_new_tensor_1d(context, GGML_TYPE_I32, axes * axes));
  for (int axis = 0; axis < axes; ++axis) {
    ggml_set_i32_1d(positions, axis * axes + axis, 1);
    for (int channel = 0; channel < width; ++channel)
      ggml_set_f32_nd(in, channel, channel, axis, 0, 1);
  }
  ggml_tensor* out = ggml_dup_tensor(context, in);
  out->op = GGML_OP_ROPE;
  out->src[0] = in;
  out->src[1] = positions;
  std::memcpy(out->op_params, node->op_params, sizeof out->op_params);
  if (const ggml_tensor* factors = node->src[2]) {
    out->src[2] = ggml_dup_tensor(context, factors);
    ggml_backend_tensor_get(factors, out->src[2]->data, 0, ggml_nbytes(factors));
  }
  ggml_cgraph* graph = ggml_new_graph(context);
  ggml_build_forward_expand(graph, out);
  ggml_graph_compute_with_ctx(context, graph, 1);

  const auto moved = [&](int axis, int from, int to) -> double {
    return ggml_get_f32_nd(out, to, from, axis, 0);
  };
  bool half = false;
  for (int axis = 0; axis < axes; ++axis) half = half || moved(axis, 0, pairs) != 0;
  Json turns = Json::array();
  for (int pair = 0; pair < pairs; ++pair) {
    const int first = half ? pair : 2 * pair;
    for (int axis = 0; axis < axes; ++axis) {
      const double cos = moved(axis, first, first);
      const double sin = moved(axis, first, first + (half ? pairs : 1));
      if (sin != 0) turns.push_back({axis, std::atan2(sin, cos), std::hypot(sin, cos)});
    }
  }
  ggml_free(context);
  return {{"half", half}, {"turns", turns}};
}

Json describe(ggml_cgraph* graph) {
  Json result{{"ropes", Json::array()}};
  std::map<std::string, Json> measured;
  for (int i = 0; i < ggml_graph_n_nodes(graph); ++i) {
    const ggml_tensor* node = ggml_graph_node(graph, i);
    const int32_t* ints = node->op_params;
    const auto real = [&](int index) { return std::bit_cast<float>(ints[index]); };
    if (node->op == GGML_OP_SOFT_MAX) result["softmax"][node->name] = real(0);
    if (node->op != GGML_OP_ROPE) continue;
    Json args{{"ne0", node->ne[0]},    {"n_dims", ints[1]},      {"mode", ints[2]},
              {"n_ctx_orig", ints[4]}, {"freq_base", real(5)},   {"freq_scale", real(6)},
              {"ext_factor", real(7)}, {"attn_factor", real(8)}, {"beta_fast", real(9)},
              {"beta_slow", real(10)}};
    if ((ints[2] & GGML_ROPE_TYPE_MROPE) != 0) args["sections"] = std::vector(ints + 11, ints + 15);
    if (node->src[2] != nullptr) args["freq_factors"] = node->src[2]->name;
    Json& op = measured[args.dump()];
    if (op.is_null()) op = measure(node);
    result["ropes"].push_back({{"weight", nearest_weight(node)},
                               {"heads", node->ne[1]},
                               {"stride", node->src[0]->nb[1] / sizeof(float)},
                               {"offset", node->src[0]->view_offs / sizeof(float)},
                               {"args", args},
                               {"op", op}});
  }
  return result;
}

/// Null if llama.cpp does not take the model.
Json record(const Json& request, const std::string& path) {
  ggml_backend_dev_t no_devices[] = {nullptr};
  llama_model_params load = llama_model_default_params();
  load.devices = no_devices;
  load.use_extra_bufts = false;
  load.progress_callback = [](float, void*) { return true; };
  const auto leave_unset = [](ggml_tensor*, void*) {};
  if (!llama_model_init_from_user(metadata(request["keys"]), leave_unset, nullptr, load)) return {};
  listing_weights = false;
  write_model(request, path);
  llama_model* model = llama_model_load_from_file(path.c_str(), load);
  if (model == nullptr) return {};

  llama_context_params run = llama_context_default_params();
  run.n_ctx = request["n_ctx"];
  run.n_batch = run.n_ubatch = 8;
  run.n_threads = run.n_threads_batch = 1;
  run.flash_attn_type = LLAMA_FLASH_ATTN_TYPE_DISABLED;
  if (request["mtp"]) run.ctx_type = LLAMA_CONTEXT_TYPE_MTP;
  llama_context* context = llama_init_from_model(model, run);
  ggml_cgraph* graph = context != nullptr ? llama_graph_reserve(context, 3, 1, 3) : nullptr;
  return graph != nullptr ? describe(graph) : Json();
}

int main(int argc, char** argv) {
  if (argc < 2) {
    for (const llm_arch architecture : llm_arch_all())
      std::cout << llm_arch_name(architecture) << '\n';
    return 0;
  }
  const std::filesystem::path folder = argv[1];
  llama_log_set(
      [](ggml_log_level level, const char* text, void*) {
        if (level == GGML_LOG_LEVEL_ERROR) std::cerr << text;
      },
      nullptr);
  llama_backend_init();
  // llama.cpp aborts on some keys, so each model gets a process of its own.
  for (std::string line; std::getline(std::cin, line);) {
    if (fork() == 0) {
      std::freopen((folder / "errors").c_str(), "w", stderr);
      std::cout << record(Json::parse(line), folder / "model.gguf") << std::endl;
      std::fflush(stderr);
      _exit(0);
    }
    int status = 0;
    wait(&status);
    if (status != 0) std::cout << "null" << std::endl;
  }
}
