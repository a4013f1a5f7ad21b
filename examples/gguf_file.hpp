#pragma once

// fastrope::GgufLookup on ggml's own GGUF reader. Tensors other than the small ones that hold
// frequency factors are never read.

#include <ggml.h>
#include <gguf.h>

#include <cstdint>
#include <fstream>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <fastrope/gguf.hpp>

class GgufFile : public fastrope::GgufLookup {
 public:
  explicit GgufFile(const std::string& path)
      : path_(path),
        file_(gguf_init_from_file(path.c_str(), {/*no_alloc=*/true, nullptr}), gguf_free) {
    if (!file_) throw std::runtime_error(path + " is not a readable GGUF file");
  }

  std::optional<std::string> text(const std::string& key) const override {
    const std::int64_t id = gguf_find_key(file_.get(), key.c_str());
    if (id < 0 || gguf_get_kv_type(file_.get(), id) != GGUF_TYPE_STRING) return std::nullopt;
    return gguf_get_val_str(file_.get(), id);
  }

  std::vector<double> numbers(const std::string& key) const override {
    const std::int64_t id = gguf_find_key(file_.get(), key.c_str());
    if (id < 0) return {};
    const bool is_array = gguf_get_kv_type(file_.get(), id) == GGUF_TYPE_ARRAY;
    const auto as = [&](auto element) {
      const auto* first = static_cast<const decltype(element)*>(
          is_array ? gguf_get_arr_data(file_.get(), id) : gguf_get_val_data(file_.get(), id));
      return std::vector<double>(first, first + (is_array ? gguf_get_arr_n(file_.get(), id) : 1));
    };
    // clang-format off
    switch (is_array ? gguf_get_arr_type(file_.get(), id) : gguf_get_kv_type(file_.get(), id)) {
      case GGUF_TYPE_BOOL:
      case GGUF_TYPE_UINT8:   return as(std::uint8_t{});
      case GGUF_TYPE_INT8:    return as(std::int8_t{});
      case GGUF_TYPE_UINT16:  return as(std::uint16_t{});
      case GGUF_TYPE_INT16:   return as(std::int16_t{});
      case GGUF_TYPE_UINT32:  return as(std::uint32_t{});
      case GGUF_TYPE_INT32:   return as(std::int32_t{});
      case GGUF_TYPE_UINT64:  return as(std::uint64_t{});
      case GGUF_TYPE_INT64:   return as(std::int64_t{});
      case GGUF_TYPE_FLOAT32: return as(float{});
      case GGUF_TYPE_FLOAT64: return as(double{});
      default:                return {};
    }
    // clang-format on
  }

  std::vector<float> tensor(const std::string& name) const override {
    const std::int64_t id = gguf_find_tensor(file_.get(), name.c_str());
    if (id < 0) return {};
    const std::size_t bytes = gguf_get_tensor_size(file_.get(), id);
    if (gguf_get_tensor_type(file_.get(), id) != GGML_TYPE_F32 ||
        bytes > fastrope::max_head_dim * sizeof(float)) {
      throw std::runtime_error(name + " is not a short list of f32 values");
    }
    std::vector<float> values(bytes / sizeof(float));
    std::ifstream stream(path_, std::ios::binary);
    stream.seekg(static_cast<std::streamoff>(gguf_get_data_offset(file_.get()) +
                                             gguf_get_tensor_offset(file_.get(), id)));
    stream.read(reinterpret_cast<char*>(values.data()), static_cast<std::streamsize>(bytes));
    if (!stream) throw std::runtime_error(path_ + " ends before " + name + " does");
    return values;
  }

 private:
  std::string path_;
  std::unique_ptr<gguf_context, decltype(&gguf_free)> file_;
};
