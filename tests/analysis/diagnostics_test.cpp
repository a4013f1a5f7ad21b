#include <gmock/gmock.h>

#include <fastrope/analysis.hpp>
#include <fastrope/hf_config.hpp>

#include "support/cases.hpp"
#include "support/values.hpp"

namespace fastrope::test::diagnostics_test {

using namespace analysis;
using testing::ElementsAre;
using testing::HasSubstr;

const Spec eight{8, 10000, Pairing::half};

std::vector<std::string> causes(const std::vector<Finding>& findings, Severity severity) {
  std::vector<std::string> found;
  for (const Finding& finding : findings) {
    EXPECT_FALSE(finding.remedy.empty());
    if (finding.severity == severity) found.push_back(finding.cause);
  }
  return found;
}

TEST(Diagnostics, WarnOfTheWorkedCases) {
  const auto warnings = [](const Scaling& scaling) {
    return causes(diagnose({eight, scaling}, {2048, 8192}), Severity::warning);
  };
  EXPECT_THAT(warnings(Unscaled{}), ElementsAre(HasSubstr("for pair 3.")));
  EXPECT_THAT(warnings(Linear{4}), ElementsAre(HasSubstr("slows 2 pairs, from 0 to 1")));
  EXPECT_THAT(warnings(Yarn{4, 2048}), ElementsAre());
  EXPECT_THAT(warnings(Explicit{{1, 1e-31, 1e-32, 1e-33}}), ElementsAre());
  EXPECT_THAT(causes(diagnose({eight, Yarn{4, 2048}}, {2048, 8192, 1, *make_plan(eight)}),
                     Severity::warning),
              ElementsAre(HasSubstr("differs")));
}

TEST(Diagnostics, GiveErrorsAndNotes) {
  EXPECT_THAT(causes(diagnose({{7, 1e4, Pairing::half}}, {2048}), Severity::error),
              ElementsAre(HasSubstr("even")));
  EXPECT_THAT(causes(diagnose({eight, Linear{-1}}, {2048}), Severity::error),
              ElementsAre(HasSubstr("factor")));
  EXPECT_THAT(causes(diagnose({eight}), Severity::error), ElementsAre(HasSubstr("trained length")));
  EXPECT_THAT(causes(diagnose({{128, 1e4, Pairing::half}}, {8192, 8192, 32}), Severity::note),
              ElementsAre(HasSubstr("distance 1707"), HasSubstr("stability 25796")));
  EXPECT_THAT(causes(diagnose({{128, 1e8, Pairing::half}, Linear{0.25}}, {16}), Severity::note),
              ElementsAre(HasSubstr("half a turn"), HasSubstr("float32")));
  EXPECT_THAT(causes(diagnose_layers(
                         *read_hf_config(R"({"model_type": "smollm3", "num_hidden_layers": 8})")),
                     Severity::note),
              ElementsAre(HasSubstr("2 of 8")));
}

TEST(Diagnostics, DoNotWarnOfRealModelsAtTheirOwnLengths) {
  for (const auto& entry :
       std::filesystem::directory_iterator(std::filesystem::path(FASTROPE_TEST_DATA) / "models")) {
    if (entry.path().extension() != ".json") continue;
    const Json file = read_json(entry.path());
    const LayerRope settings =
        *read_hf_config(file["config"].dump())
             ->settings(file["layer_type"].is_null() ? "" : file["layer_type"].get<std::string>());
    const std::vector<Finding> findings = diagnose(settings);
    EXPECT_THAT(causes(findings, Severity::error), ElementsAre()) << entry.path();
    EXPECT_THAT(causes(findings, Severity::warning), ElementsAre()) << entry.path();
  }
}

}  // namespace fastrope::test::diagnostics_test
