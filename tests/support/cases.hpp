#pragma once

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace fastrope::test {

using Json = nlohmann::json;

/// tests/data, unless the variable FASTROPE_CASES names another folder of the same layout.
inline std::filesystem::path cases_folder() {
  const char* const folder = std::getenv("FASTROPE_CASES");
  return folder != nullptr ? folder : FASTROPE_TEST_DATA;
}

inline Json read_json(const std::filesystem::path& path) {
  return Json::parse(std::ifstream(path));
}

/// The JSON files in one subfolder, if it exists.
inline std::vector<std::filesystem::path> case_files(const std::string& subfolder) {
  std::vector<std::filesystem::path> files;
  if (!std::filesystem::exists(cases_folder() / subfolder)) return files;
  for (const auto& entry : std::filesystem::directory_iterator(cases_folder() / subfolder)) {
    if (entry.path().extension() == ".json") files.push_back(entry.path());
  }
  std::sort(files.begin(), files.end());
  return files;
}

/// A case that the tests rely on by name, which is always the one in tests/data.
inline Json own_case(const std::string& path) {
  return read_json(std::filesystem::path(FASTROPE_TEST_DATA) / path);
}

}  // namespace fastrope::test
