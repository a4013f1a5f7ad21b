#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include <fastrope/analysis.hpp>

#include "support/values.hpp"

namespace fastrope::test::search_test {

using namespace analysis;

const Spec eight{8, 10000, Pairing::half};

double distance_to_optimum(const Candidate& candidate) {
  const Values optimum{1, 1.3, 2.9, 4.5};
  double sum = 0;
  for (std::size_t i = 0; i < optimum.size(); ++i)
    sum += std::pow(candidate.factors.at(i) - optimum[i], 2);
  return sum;
}

SearchState searched(unsigned seed, const Objective& objective, const SearchOptions& options = {}) {
  std::mt19937 generator(seed);
  return *search_long_rope(eight, 2048, 8192, objective, generator, options);
}

TEST(Search, FindsAKnownOptimumFromTheThreeFormulas) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    std::vector<Values> tried;
    const SearchState result = searched(seed, [&](const Candidate& candidate) {
      EXPECT_TRUE(std::is_sorted(candidate.factors.begin(), candidate.factors.end()) &&
                  candidate.factors[0] >= 1 && candidate.factors[3] <= 5);
      tried.push_back(candidate.factors);
      return distance_to_optimum(candidate) + (candidate.start_threshold == 16 ? 0 : 0.05);
    });
    EXPECT_EQ(std::vector(tried.begin(), tried.begin() + 3),
              (std::vector<Values>{{4, 4, 4, 4}, {1, 1.59, 2.52, 4}, {1, 1, 1.6, 4}}));
    EXPECT_NEAR(distance_to_optimum({tried[1], 0}), 0.4785, 1e-9);
    EXPECT_LT(result.loss, 0.02);
    EXPECT_EQ(result.best.start_threshold, 16);
    EXPECT_EQ(result.evaluations, count(tried));
    EXPECT_LE(result.evaluations, 1344);
  }
}

TEST(Search, RepeatsFromItsSeedAndReportsProgress) {
  Values losses;
  SearchOptions options;
  options.progress = [&](const SearchState& state) {
    losses.push_back(state.loss);
    return state.rounds < 3;
  };
  const SearchState first = searched(7, distance_to_optimum, options);
  EXPECT_EQ(losses.size(), 4U);
  EXPECT_TRUE(std::is_sorted(losses.rbegin(), losses.rend()));
  EXPECT_EQ(searched(7, distance_to_optimum, options).best.factors, first.best.factors);
  EXPECT_NE(searched(8, distance_to_optimum, options).best.factors, first.best.factors);
}

TEST(Search, RanksNanLastAndRefusesBadLengths) {
  EXPECT_LT(searched(1,
                     [](const Candidate& candidate) {
                       return candidate.factors[0] > 1 ? std::nan("")
                                                       : distance_to_optimum(candidate);
                     })
                .loss,
            0.02);
  std::mt19937 generator(1);
  EXPECT_TRUE(refused(search_long_rope(eight, 8192, 2048, distance_to_optimum, generator),
                      Code::bad_analysis, "trained length"));
  EXPECT_TRUE(
      refused(search_long_rope(eight, 2048, 8192, {}, generator), Code::bad_analysis, "objective"));
}

}  // namespace fastrope::test::search_test
