#pragma once

// The C function that reads a config.json. Needs nlohmann/json.

#include <optional>
#include <string_view>

#include "fastrope/c/handles.hpp"
#include "fastrope/hf_config.hpp"

namespace fastrope::detail::c {

// NOLINTNEXTLINE(misc-definitions-in-headers)
extern "C" fastrope_model* fastrope_read_hf_config(const char* json, size_t size, const char* like,
                                                   fastrope_pairing pairing,
                                                   fastrope_error* error) {
  if (json == nullptr) return report(error, {null_argument, "the config's text is null"});
  if (pairing < 0 || pairing > FASTROPE_INTERLEAVED)
    return report(error, {Code::bad_spec, "the pairing is unknown"});
  std::optional<Pairing> chosen;
  if (pairing != 0) chosen = static_cast<Pairing>(pairing);
  const std::string_view text(json, size);
  return make_handle<fastrope_model>(error, [&] {
    return like == nullptr ? read_hf_config(text, chosen)
                           : read_hf_config(text, Like{like}, chosen);
  });
}

}  // namespace fastrope::detail::c
