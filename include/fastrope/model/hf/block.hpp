#pragma once

#include <string>
#include <vector>

#include "fastrope/model/hf/config.hpp"

namespace fastrope::detail::hf {

/// The RoPE settings that reach one type of layer: `rope_parameters` and `rope_scaling`, or their
/// entries for that type, merged.
struct Block {
  const Config& config;
  std::vector<Value> parts;
  Value defaults;  // The model type's own block, where the config has none.

  /// The key in any part. Where it is missing, the path names the first.
  Value stated(const std::string& key) const {
    if (parts.empty()) return config.object.absent("rope_parameters." + key);
    Value found = parts[0][key];
    for (const Value& part : parts) found = found | part[key];
    return found;
  }

  Value operator[](const std::string& key) const { return or_default(stated(key), key); }

  /// For the keys that may also stand beside the block.
  Value anywhere(const std::string& key) const {
    return or_default(config[key] | stated(key), key);
  }

  Value or_default(const Value& value, const std::string& key) const {
    return value || !defaults[key] ? value : defaults[key];
  }
};

}  // namespace fastrope::detail::hf
