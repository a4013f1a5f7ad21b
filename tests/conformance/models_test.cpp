// Real models' queries before and after transformers rotated them: data/models/FORMAT.md.

#include <gtest/gtest.h>

#include <cmath>

#include <fastrope/fastrope.hpp>

#include "support/cases.hpp"
#include "support/every_isa.hpp"
#include "support/values.hpp"

namespace fastrope::test {
namespace {

FASTROPE_ON_EVERY_ISA(Models);

TEST_P(Models, RotateAsInTransformers) {
  for (const auto& path : case_files("models")) {
    SCOPED_TRACE(path.filename().string());
    const Json file = read_json(path);
    const Json& expect = file["expect"];
    if (!expect["axis_of_pair"].is_null()) continue;
    const Pairing pairing = expect["pairing"] == "half" ? Pairing::half : Pairing::interleaved;
    const Plan plan = plan_for(
        {expect["head_dim"], 10000, pairing, expect["rotary_dim"], expect["rotary_offset"]},
        Explicit{expect["inv_freq"].get<Values>(), expect["attention_factor"]});
    for (std::size_t t = 0; t < file["positions"].size(); ++t) {
      const Index position = file["positions"][t];
      const double tolerance = 2e-6 + 4e-7 * std::fabs(static_cast<double>(position));
      EXPECT_TRUE(
          close_to(rotated<float>(plan, position, file["input"][t]), file["output"][t], tolerance))
          << position;
      EXPECT_TRUE(
          close_to(rotated<double>(plan, position, file["input"][t]), file["output"][t], tolerance))
          << position;
    }
  }
}

}  // namespace
}  // namespace fastrope::test
