#pragma once

// Keys of a diffusers config, which has a default for each.

#include <cstddef>
#include <string>
#include <vector>

#include "fastrope/model/diffusers/classes.hpp"
#include "fastrope/model/hf/keys.hpp"

namespace fastrope::detail::diffusers {

using hf::Value;

/// diffusers passes a null on in place of the default, and then fails.
inline Value stated(const Value& config, const char* key) {
  return key == nullptr ? config.absent("") : config[key].not_null();
}

inline Index count(const Value& config, const Setting& setting, Index lowest = 1,
                   Index highest = max_head_dim) {
  return stated(config, setting.key).whole(lowest, highest).value_or(setting.usual);
}

inline double amount(const Value& config, const Setting& setting, double above = 0) {
  return stated(config, setting.key).above(above).value_or(static_cast<double>(setting.usual));
}

/// A list of positive numbers, as long as `usual`.
inline std::vector<double> amounts(const Value& config, const char* key,
                                   std::vector<double> usual) {
  const Value list = stated(config, key);
  const std::vector<Value> entries = list.list();
  if (entries.size() == usual.size()) {
    for (std::size_t i = 0; i < usual.size(); ++i) usual[i] = hf::positive(entries[i]);
  } else if (list) {
    list.refuse("must have " + std::to_string(usual.size()) + " entries");
  }
  return usual;
}

}  // namespace fastrope::detail::diffusers
