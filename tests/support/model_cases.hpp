#pragma once

// Real models' queries before and after transformers rotated them: data/models/FORMAT.md.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "support/cases.hpp"
#include "support/values.hpp"

namespace fastrope::test {

inline Values coordinates(const Json& position) {
  return position.is_array() ? position.get<Values>() : Values{position.get<double>()};
}

inline Result<Plan> plan_from(const Json& rope, double magnitude, Index axes) {
  const Pairing pairing = rope["pairing"] == "half" ? Pairing::half : Pairing::interleaved;
  const Spec spec{rope["head_dim"], 10000, pairing, rope["rotary_dim"], rope["rotary_offset"]};
  const Explicit policy{rope["inv_freq"].get<Values>(), magnitude};
  if (rope["axis_of_pair"].is_null()) return make_plan(spec, policy);
  return make_plan(spec, OnAxes{axes, rope["axis_of_pair"].get<std::vector<Index>>(), policy});
}

inline Result<Plan> expected_plan(const Json& file) {
  return plan_from(file["expect"], file["expect"]["attention_factor"],
                   count(coordinates(file["positions"][0])));
}

/// A rotation of data/transformers or data/gguf_graphs, which have at most four axes.
inline Result<Plan> recorded_plan(const Json& rope) {
  return plan_from(rope, rope["magnitude"], 4);
}

template <class Visit>
void for_each_model_case(const Visit& visit) {
  for (const char* folder : {"models", "vision"}) {
    for (const auto& path : case_files(folder)) {
      SCOPED_TRACE(path.filename().string());
      visit(read_json(path));
    }
  }
}

/// `rotate(coordinates, input)` gives one token's output.
template <class Rotate>
void expect_outputs(const Json& file, const Rotate& rotate) {
  for (std::size_t t = 0; t < file["positions"].size(); ++t) {
    const Values position = coordinates(file["positions"][t]);
    double tolerance = 0;
    for (const double coordinate : position)
      tolerance = std::max(tolerance, 2e-6 + 4e-7 * std::fabs(coordinate));
    EXPECT_TRUE(
        close_to(rotate(position, file["input"][t].get<Values>()), file["output"][t], tolerance))
        << "token " << t;
  }
}

}  // namespace fastrope::test
