#pragma once

// Typed reading of a config's keys. Null counts as absent, a setting that is given twice must
// agree, and every key that is read is remembered so that the others can be refused.

#include <cmath>
#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "fastrope/model/first_error.hpp"
#include "fastrope/model/hf/parse.hpp"
#include "fastrope/plan/spec.hpp"

namespace fastrope::detail::hf {

struct Reading {
  FirstError error;
  std::set<const Json*> used;
};

/// A value, or the lack of one, and the path that names it in messages. Each conversion reports a
/// value of the wrong kind and then gives nothing.
class Value {
 public:
  Value(Reading& reading, const Json* json, std::string path)
      : reading_(&reading), json_(json), path_(std::move(path)) {}

  explicit operator bool() const noexcept { return json_ != nullptr && !json_->is_null(); }
  bool is_null() const noexcept { return json_ != nullptr && json_->is_null(); }
  const Json& json() const noexcept { return *json_; }
  const std::string& path() const noexcept { return path_; }

  void refuse(const std::string& cause) const { reading_->error.report(path_ + " " + cause); }
  void must_be(const std::string& rule) const { refuse("must be " + rule + ", but is " + shown()); }

  const Value& required() const {
    if (!*this) refuse("is missing");
    return *this;
  }

  /// For a key whose default is not what transformers makes of a null.
  const Value& not_null() const {
    if (is_null()) refuse("is null, which is ambiguous here: give it a value or remove it");
    return *this;
  }

  /// A missing member with this name.
  Value absent(const std::string& key) const {
    return {*reading_, nullptr, path_.empty() ? excerpt(key) : path_ + "." + excerpt(key)};
  }

  /// The member of an object.
  Value operator[](const std::string& key) const {
    Value member = absent(key);
    if (!holds(&Json::is_object, "an object")) return member;
    const auto found = json_->find(key);
    if (found == json_->end()) return member;
    reading_->used.insert(&*found);
    if (found->is_discarded()) {
      member.refuse("appears twice, with different values");
    } else {
      member.json_ = &*found;
    }
    return member;
  }

  /// The member that a path such as "yarn.factor" leads to.
  Value at(const std::string& path) const {
    const std::size_t dot = path.find('.');
    return dot == std::string::npos ? (*this)[path]
                                    : (*this)[path.substr(0, dot)][path.substr(dot + 1)];
  }

  bool is_object() const noexcept { return *this && json_->is_object(); }
  bool is_list() const noexcept { return *this && json_->is_array(); }
  bool equals(const Json& other) const { return *this && *json_ == other; }

  /// This value or another spelling of the same setting, which must agree if both are given.
  Value operator|(const Value& other) const {
    if (*this && other && *json_ != *other.json_) {
      refuse("is " + shown() + ", but " + other.path_ + " is " + other.shown());
    }
    return *this || !other ? *this : other;
  }

  std::vector<std::string> keys() const {
    std::vector<std::string> names;
    if (!holds(&Json::is_object, "an object")) return names;
    for (const auto& item : json_->items()) names.push_back(item.key());
    return names;
  }

  /// Refuses the members that were never read and that `matters` accepts.
  template <class Matters>
  void refuse_unread(const Matters& matters) const {
    if (!holds(&Json::is_object, "an object")) return;
    for (const auto& item : json_->items()) {
      if (item.value().is_null() || reading_->used.count(&item.value()) != 0 ||
          !matters(item.key(), item.value()))
        continue;
      (*this)[item.key()].refuse(
          "is not understood for this model type and scaling type, and may change RoPE: correct "
          "it, or remove it if the model ignores it");
    }
  }

  std::optional<double> number() const {
    return holds(&Json::is_number, "a finite number") ? std::optional(json_->get<double>())
                                                      : std::nullopt;
  }

  std::optional<double> above(double limit) const {
    const std::optional<double> value = number();
    if (!value || *value > limit) return value;
    must_be("above " + text(limit));
    return std::nullopt;
  }

  /// 4096 and 4096.0 alike.
  std::optional<Index> whole(Index lowest = 1, Index highest = Index{1} << 53) const {
    const std::optional<double> value = number();
    if (!value) return std::nullopt;
    if (*value >= static_cast<double>(lowest) && *value <= static_cast<double>(highest) &&
        *value == std::floor(*value)) {
      return static_cast<Index>(*value);
    }
    must_be("a whole number from " + text(lowest) + " to " + text(highest));
    return std::nullopt;
  }

  std::optional<bool> flag() const {
    return holds(&Json::is_boolean, "true or false") ? std::optional(json_->get<bool>())
                                                     : std::nullopt;
  }

  std::optional<std::string> word() const {
    return holds(&Json::is_string, "a string") ? std::optional(json_->get<std::string>())
                                               : std::nullopt;
  }

  /// The entries of a list, none of them null.
  std::vector<Value> list() const {
    std::vector<Value> entries;
    if (!holds(&Json::is_array, "a list")) return entries;
    if (json_->size() > max_head_dim) {
      refuse("has more than 65536 entries");
      return entries;
    }
    for (const Json& entry : *json_) {
      entries.emplace_back(*reading_, &entry, path_ + "[" + std::to_string(entries.size()) + "]")
          .required();
    }
    return entries;
  }

 private:
  bool holds(bool (Json::*is_kind)() const noexcept, const char* kind) const {
    if (*this && !(json_->*is_kind)()) must_be(kind);
    return *this && (json_->*is_kind)();
  }

  std::string shown() const {
    if (!*this) return "missing";
    if (json_->is_structured()) return std::string("an ") + json_->type_name();
    const std::string spelled = json_->dump();
    for (const std::string_view word : non_finite_words) {
      if (spelled == stand_in_for(word)) return std::string(word);
    }
    return excerpt(spelled);
  }

  Reading* reading_;
  const Json* json_;
  std::string path_;
};

inline double positive(const Value& value) { return value.required().above(0).value_or(1); }
inline Index length_in(const Value& value) { return value.required().whole().value_or(1); }

}  // namespace fastrope::detail::hf
