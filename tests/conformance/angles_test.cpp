// cos and sin computed to 50 digits.

#include <gtest/gtest.h>

#include <cmath>

#include <fastrope/fastrope.hpp>

#include "support/cases.hpp"
#include "support/every_isa.hpp"
#include "support/values.hpp"

namespace fastrope::test::angles_conformance {

FASTROPE_ON_EVERY_ISA(TrueAngles);

TEST_P(TrueAngles, AreMetWithinTheDocumentedBounds) {
  const auto path = cases_folder() / "angles.json";
  if (!std::filesystem::exists(path)) GTEST_SKIP() << "There is no " << path;
  const Json file = read_json(path);
  for (const Json& entry : file["cases"]) {
    const Plan plan = plan_for({entry["rotary_dim"], entry["base"], Pairing::interleaved});
    const std::size_t u = 2 * entry["pair"].get<std::size_t>();
    Values head(entry["rotary_dim"].get<std::size_t>());
    head[u] = 1;
    for (std::size_t i = 0; i < file["positions"].size(); ++i) {
      const Index position = file["positions"][i];
      SCOPED_TRACE(testing::Message() << "base " << entry["base"] << ", pair " << entry["pair"]
                                      << ", position " << position);
      Values expected(head.size());
      expected[u] = entry["cos"][i];
      expected[u + 1] = entry["sin"][i];
      const double drift = 4e-16 * std::fabs(static_cast<double>(position));
      EXPECT_TRUE(close_to(rotated<float>(plan, position, head), expected, 1.5e-7 + drift));
      EXPECT_TRUE(close_to(rotated<double>(plan, position, head), expected, 1e-15 + drift));
    }
  }
}

}  // namespace fastrope::test::angles_conformance
