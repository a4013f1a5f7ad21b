// Any bytes as a config.json.

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <fastrope/hf_config.hpp>

#include "use_model.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  fastrope::test::use_model(fastrope::read_hf_config(text));
  fastrope::test::use_model(
      fastrope::read_hf_config(text, fastrope::Like{"gemma3"}, fastrope::Pairing::interleaved));
  return 0;
}
