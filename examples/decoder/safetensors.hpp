#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>
#include <vector>

#include "../attention/attention.hpp"

namespace example {

/// The tensors in a folder's .safetensors files. Assumes a little-endian machine.
class Safetensors {
 public:
  explicit Safetensors(const std::filesystem::path& folder) {
    for (const auto& file : std::filesystem::directory_iterator(folder)) {
      if (file.path().extension() == ".safetensors") read_header(file.path());
    }
    if (entries_.empty()) throw std::runtime_error(folder.string() + " has no .safetensors file");
  }

  /// As floats. A vector is one row.
  Matrix load(const std::string& name, const std::vector<Index>& shape) const {
    const auto found = entries_.find(name);
    if (found == entries_.end()) throw std::runtime_error("the model has no tensor " + name);
    const Entry& entry = found->second;
    if (entry.shape != shape)
      throw std::runtime_error(name + " does not have the shape that config.json implies");
    if (entry.dtype == "F32") return read<float>(name, entry);
    if (entry.dtype == "F16") return read<Eigen::half>(name, entry);
    if (entry.dtype == "BF16") return read<Eigen::bfloat16>(name, entry);
    throw std::runtime_error(name + " is not F32, F16 or BF16");
  }

 private:
  struct Entry {
    std::filesystem::path file;
    std::string dtype;
    std::vector<Index> shape;
    std::uint64_t start;
    std::uint64_t bytes;
  };

  void read_header(const std::filesystem::path& path) try {
    constexpr std::uint64_t max_header_bytes = 100'000'000;  // As in the format's own reader.
    const std::uint64_t file_bytes = std::filesystem::file_size(path);
    std::ifstream file(path, std::ios::binary);
    std::uint64_t header_bytes = 0;
    if (!file.read(reinterpret_cast<char*>(&header_bytes), 8) || header_bytes > max_header_bytes) {
      throw std::runtime_error(path.string() + " is not a safetensors file");
    }
    std::string header(header_bytes, ' ');
    const std::runtime_error truncated(path.string() + " is truncated");
    if (!file.read(header.data(), static_cast<std::streamsize>(header_bytes)))
      throw std::runtime_error(truncated);

    // Names are claimed while parsing, as the parser keeps only the last of two equal keys.
    using Json = nlohmann::json;
    const Json tensors = Json::parse(header, [&](int depth, Json::parse_event_t event, Json& key) {
      if (depth == 1 && event == Json::parse_event_t::key) claim(key, path);
      return true;
    });
    for (const auto& [name, tensor] : tensors.items()) {
      if (name == "__metadata__") continue;
      const std::uint64_t begin = tensor.at("data_offsets").at(0);
      const std::uint64_t end = tensor.at("data_offsets").at(1);
      if (begin > end || end > file_bytes - 8 - header_bytes) throw std::runtime_error(truncated);
      entries_[name] = {path, tensor.at("dtype"), tensor.at("shape"), 8 + header_bytes + begin,
                        end - begin};
    }
  } catch (const nlohmann::json::exception&) {
    throw std::runtime_error(path.string() + " is not a safetensors file: its header is malformed");
  }

  void claim(const std::string& name, const std::filesystem::path& path) {
    if (name == "__metadata__") return;
    std::filesystem::path& owner = entries_[name].file;
    if (!owner.empty()) {
      throw std::runtime_error("the tensor " + name + " is named twice: in " + owner.string() +
                               " and in " + path.string());
    }
    owner = path;
  }

  template <class T>
  static Matrix read(const std::string& name, const Entry& entry) {
    const Index columns = entry.shape.back();
    const Index rows = entry.shape.size() == 2 ? entry.shape[0] : 1;
    if (entry.bytes != static_cast<std::uint64_t>(rows * columns) * sizeof(T)) {
      throw std::runtime_error(name + " has the wrong number of bytes for its shape");
    }
    Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> stored(rows, columns);
    std::ifstream file(entry.file, std::ios::binary);
    file.seekg(static_cast<std::streamoff>(entry.start));
    if (!file.read(reinterpret_cast<char*>(stored.data()),
                   static_cast<std::streamsize>(entry.bytes))) {
      throw std::runtime_error("cannot read " + name + " from " + entry.file.string());
    }
    return stored.template cast<float>();
  }

  std::map<std::string, Entry> entries_;
};

}  // namespace example
