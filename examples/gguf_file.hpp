#pragma once

// fastrope::GgufLookup on ggml's own GGUF reader. Tensors other than the small ones that hold
// frequency factors are never read.

#include <ggml.h>
#include <gguf.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <fastrope/gguf.hpp>

class GgufFile final : public fastrope::GgufLookup {
 public:
  /// For a split model, `path` is any of its shards.
  explicit GgufFile(const std::string& path) {
    shards_.emplace_back(path);
    const int count = split_key("split.count");
    if (count < 2) return;
    const std::string own = shard_suffix(split_key("split.no"), count);
    const std::size_t stem = path.size() - std::min(path.size(), own.size());
    if (path.substr(stem) != own)
      throw std::runtime_error(path + " is a shard, so its name must end in " + own);
    shards_.clear();
    for (int i = 0; i < count; ++i)
      shards_.emplace_back(path.substr(0, stem) + shard_suffix(i, count));
  }

  std::vector<std::string> key_names() const override {
    std::vector<std::string> names;
    for (std::int64_t id = 0; id < gguf_get_n_kv(keys()); ++id)
      names.emplace_back(gguf_get_key(keys(), id));
    return names;
  }

  std::optional<std::string> text(const std::string& key) const override {
    const std::int64_t id = gguf_find_key(keys(), key.c_str());
    if (id < 0 || gguf_get_kv_type(keys(), id) != GGUF_TYPE_STRING) return std::nullopt;
    return gguf_get_val_str(keys(), id);
  }

  std::vector<double> numbers(const std::string& key) const override {
    const std::int64_t id = gguf_find_key(keys(), key.c_str());
    if (id < 0) return {};
    const bool is_array = gguf_get_kv_type(keys(), id) == GGUF_TYPE_ARRAY;
    const auto as = [&](auto element) {
      const auto* first = static_cast<const decltype(element)*>(
          is_array ? gguf_get_arr_data(keys(), id) : gguf_get_val_data(keys(), id));
      return std::vector<double>(first, first + (is_array ? gguf_get_arr_n(keys(), id) : 1));
    };
    // clang-format off
    switch (is_array ? gguf_get_arr_type(keys(), id) : gguf_get_kv_type(keys(), id)) {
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

  fastrope::Index tensor_count() const override {
    fastrope::Index count = 0;
    for (const Shard& shard : shards_) count += gguf_get_n_tensors(shard.file.get());
    return count;
  }

  std::vector<float> tensor(const std::string& name) const override {
    for (const Shard& shard : shards_) {
      const std::int64_t id = gguf_find_tensor(shard.file.get(), name.c_str());
      if (id >= 0) return shard.read(name, id);
    }
    return {};
  }

 private:
  struct Shard {
    std::string path;
    std::unique_ptr<gguf_context, decltype(&gguf_free)> file;

    explicit Shard(const std::string& from)
        : path(from),
          file(gguf_init_from_file(from.c_str(), {/*no_alloc=*/true, nullptr}), gguf_free) {
      if (!file) throw std::runtime_error(path + " is not a readable GGUF file");
    }

    std::vector<float> read(const std::string& name, std::int64_t id) const {
      const std::size_t bytes = gguf_get_tensor_size(file.get(), id);
      if (gguf_get_tensor_type(file.get(), id) != GGML_TYPE_F32 ||
          bytes > fastrope::max_head_dim * sizeof(float)) {
        throw std::runtime_error(name + " is not a short list of f32 values");
      }
      std::vector<float> values(bytes / sizeof(float));
      std::ifstream stream(path, std::ios::binary);
      stream.seekg(static_cast<std::streamoff>(gguf_get_data_offset(file.get()) +
                                               gguf_get_tensor_offset(file.get(), id)));
      stream.read(reinterpret_cast<char*>(values.data()), static_cast<std::streamsize>(bytes));
      if (!stream) throw std::runtime_error(path + " ends before " + name + " does");
      return values;
    }
  };

  /// As llama-gguf-split names the shard whose `split.no` is `number`.
  static std::string shard_suffix(int number, int count) {
    char suffix[40];
    std::snprintf(suffix, sizeof suffix, "-%05d-of-%05d.gguf", number + 1, count);
    return suffix;
  }

  int split_key(const std::string& key) const {
    const std::vector<double> values = numbers(key);
    return !values.empty() && values[0] >= 0 && values[0] < 1e5 ? static_cast<int>(values[0]) : 0;
  }

  const gguf_context* keys() const { return shards_.front().file.get(); }

  std::vector<Shard> shards_;
};
