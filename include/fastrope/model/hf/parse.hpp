#pragma once

// Text to JSON, with the limits and the error text that nlohmann/json gives only through SAX when
// exceptions are off.

#include <algorithm>
#include <cstddef>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "fastrope/model/first_error.hpp"

namespace fastrope::detail::hf {

using Json = nlohmann::json;

constexpr std::size_t max_config_bytes = std::size_t{16} << 20;
constexpr std::size_t max_config_depth = 64;

/// Builds the document. A key that is repeated with another value gets the value `discarded`, so
/// that it is an error only if it matters.
class DocumentBuilder {
 public:
  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(Json::number_integer_t value) { return add(value); }
  bool number_unsigned(Json::number_unsigned_t value) { return add(value); }
  bool number_float(double value, const std::string& /*text*/) { return add(value); }
  bool string(std::string& value) { return add(std::move(value)); }
  bool binary(Json::binary_t& /*value*/) { return null(); }
  bool start_object(std::size_t /*size*/) { return open(Json::object()); }
  bool start_array(std::size_t /*size*/) { return open(Json::array()); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool key(std::string& name) {
    open_.back().key = std::move(name);
    return true;
  }

  bool parse_error(std::size_t /*byte*/, const std::string& /*token*/,
                   const Json::exception& error) {
    const std::string_view what = error.what();
    error_.report("the config is not valid JSON in UTF-8:" +
                  excerpt(what.substr(what.find(']') + 1), 200));
    return false;
  }

  Result<Json> take() {
    return error_ ? Result<Json>(*error_) : Result<Json>(std::move(open_.front().value.front()));
  }

 private:
  struct Open {
    Json value;
    std::string key;
  };

  bool add(Json value) {
    auto& [parent, name] = open_.back();
    if (parent.is_array()) {
      parent.push_back(std::move(value));
    } else if (const auto earlier = parent.find(name); earlier == parent.end()) {
      parent[name] = std::move(value);
    } else if (!(*earlier == value)) {
      *earlier = Json(Json::value_t::discarded);
    }
    return true;
  }

  bool open(Json container) {
    if (open_.size() > max_config_depth)
      error_.report("the config is nested deeper than 64 levels");
    open_.push_back({std::move(container), {}});
    return !error_;
  }

  bool close() {
    Json finished = std::move(open_.back().value);
    open_.pop_back();
    return add(std::move(finished));
  }

  std::vector<Open> open_ = std::vector<Open>(1, Open{Json::array(), {}});
  FirstError error_;
};

/// The index of the last character of the string or comment that starts at `first`.
inline std::size_t skip_string_or_comment(std::string_view text, std::size_t first) {
  if (text.compare(first, 2, "/*") == 0)
    return (std::min)(text.find("*/", first + 2), text.size()) + 1;
  if (text[first] == '/') return (std::min)(text.find_first_of("\r\n", first), text.size());
  std::size_t i = first + 1;
  while (i < text.size() && text[i] != '"') i += text[i] == '\\' ? 2U : 1U;
  return i;
}

/// Python writes these, as in Mamba hybrids' `time_step_limit`, but JSON lacks them.
inline constexpr std::string_view non_finite_words[] = {"-Infinity", "Infinity", "NaN"};

/// A string that is as long as `word` with its quotes, so that errors keep their columns.
inline std::string stand_in_for(std::string_view word) {
  return '"' + std::string(word.size() - 2, '\x7f') + '"';
}

inline std::string quote_non_finite(std::string_view text) {
  std::string result(text);
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"' || text[i] == '/') {
      i = skip_string_or_comment(text, i);
      continue;
    }
    for (const std::string_view word : non_finite_words) {
      if (text[i] != word[0] || text.compare(i, word.size(), word) != 0) continue;
      result.replace(i, word.size(), stand_in_for(word));
      i += word.size() - 1;
      break;
    }
  }
  return result;
}

inline Result<Json> parse(std::string_view text) {
  if (text.size() > max_config_bytes)
    return Error(Code::bad_model, "the config is larger than 16 MiB");
  DocumentBuilder builder;
  Json::sax_parse(quote_non_finite(text), &builder, Json::input_format_t::json, /*strict=*/true,
                  /*ignore_comments=*/true);
  return builder.take();
}

}  // namespace fastrope::detail::hf
