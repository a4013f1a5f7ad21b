// A GGUF file that invents each key when it is first asked for it.

#include <fuzzer/FuzzedDataProvider.h>

#include <cmath>
#include <iterator>
#include <map>

#include <fastrope/gguf.hpp>

#include "use_model.hpp"

namespace fastrope::test {
namespace {

class InventedFile : public GgufLookup {
 public:
  explicit InventedFile(FuzzedDataProvider& bytes) : bytes_(bytes) {
    const auto which =
        bytes.ConsumeIntegralInRange<std::size_t>(0, std::size(detail::gguf::architectures) - 1);
    const std::string name(detail::gguf::architectures[which].name);
    values_["general.architecture"].text = name;
    // The reader asks for the keys that it knows whether or not they are listed.
    for (int left = bytes.ConsumeIntegralInRange(0, 2); left > 0; --left)
      listed_.push_back((bytes.ConsumeBool() ? name + "." : "") +
                        bytes.ConsumeRandomLengthString(40));
  }

  std::vector<std::string> key_names() const override { return listed_; }
  Index tensor_count() const override { return 100; }

  std::optional<std::string> text(const std::string& key) const override { return value(key).text; }
  std::vector<double> numbers(const std::string& key) const override { return value(key).numbers; }
  std::vector<float> tensor(const std::string& name) const override {
    const std::vector<double>& values = value(name).numbers;
    return {values.begin(), values.end()};
  }

 private:
  struct Value {
    std::optional<std::string> text;
    std::vector<double> numbers;
  };

  double number() const {
    if (bytes_.ConsumeBool()) return bytes_.ConsumeIntegral<std::uint8_t>();
    const auto bits = bytes_.ConsumeIntegral<std::uint32_t>();
    return bytes_.ConsumeBool() ? static_cast<double>(bits) : detail::bit_cast<float>(bits);
  }

  const Value& value(const std::string& key) const {
    const auto [entry, is_new] = values_.try_emplace(key);
    Value& own = entry->second;
    if (!is_new) return own;
    const int kind = bytes_.ConsumeIntegralInRange(0, 15);  // Most keys are absent.
    if (kind == 1) own.numbers = {number()};
    if (kind == 2) own.text = bytes_.PickValueInArray({"none", "linear", "yarn", "longrope", ""});
    if (kind == 3) own.text = bytes_.ConsumeRandomLengthString(16);
    for (int left = kind == 4 ? bytes_.ConsumeIntegralInRange(1, 70) : 0; left > 0; --left)
      own.numbers.push_back(number());
    return own;
  }

  FuzzedDataProvider& bytes_;
  std::vector<std::string> listed_;
  mutable std::map<std::string, Value> values_;
};

}  // namespace
}  // namespace fastrope::test

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  FuzzedDataProvider bytes(data, size);
  fastrope::test::use_model(fastrope::read_gguf(fastrope::test::InventedFile(bytes)));
  return 0;
}
