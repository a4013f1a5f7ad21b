// The worked values of each analysis.

#include <gtest/gtest.h>

#include <cmath>
#include <complex>
#include <cstdlib>
#include <numeric>
#include <unsupported/Eigen/MatrixFunctions>

#include <fastrope/analysis.hpp>

#include "support/reference.hpp"
#include "support/values.hpp"

namespace fastrope::test::analysis_test {

using namespace analysis;

const Spec wide{128, 10000, Pairing::half};
const Eigen::Vector4d x(1, 2, 3, 4);
const Eigen::Vector4d k(3, 1, 2, 5);

Values list(const Eigen::ArrayXd& values) { return {values.begin(), values.end()}; }

Plan with_base(double base) { return *make_plan({128, base, Pairing::half}); }

TEST(Analysis, WavelengthsAndTurns) {
  EXPECT_TRUE(close_to(list(wavelengths(*make_plan(worked::spec))), {6.28319, 628.319}, 0, 1e-6));
  EXPECT_TRUE(close_to(list(turns(*make_plan(worked::spec), 2048)), {325.9493, 3.259493}, 0, 1e-6));
  EXPECT_EQ(wavelengths(*make_plan(worked::spec, Proportional{0.5}))[1], HUGE_VAL);
}

TEST(Analysis, TheDecayCurve) {
  const Eigen::ArrayXd curve = *decay_curve(*make_plan(wide), 101);
  EXPECT_TRUE(close_to(Values{curve[0], curve[10], curve[100]}, {32.5, 17.9541, 10.2273}, 5e-5));
  EXPECT_NEAR((*decay_curve(*make_plan(wide, Yarn{4, 4096}), 1))[0], 32.5, 1e-12);
  EXPECT_TRUE(refused(decay_curve(*make_plan(wide), Index{1} << 40), Code::bad_analysis, "2^26"));
}

TEST(Analysis, TheSpectrumRebuildsAScoreAtAnyDistance) {
  const Spectrum small = *spectrum(*make_plan(worked::spec), x, k);
  EXPECT_EQ(list(small.cos), (Values{9, 22}));
  EXPECT_EQ(list(small.sin), (Values{7, -6}));
  EXPECT_NEAR(small.score(2), 24.4954, 5e-5);
  EXPECT_NEAR(small.score(-2), 12.0052, 5e-5);
  EXPECT_NEAR(
      spectrum(*make_plan({2, 10000, Pairing::half}), Eigen::Vector2d(1, 0), Eigen::Vector2d(1, 0))
          ->score(44),
      0.999843, 5e-7);

  const Plan plan = *make_plan({20, 100, Pairing::interleaved, 12, 3}, Yarn{4, 64});
  const Eigen::VectorXd query = detail::as_vector(random_elements<double>(20, 1));
  const Eigen::VectorXd key = detail::as_vector(random_elements<double>(20, 2));
  for (const Index distance : {0, 7, -300, 10'000'000}) {
    EXPECT_NEAR(spectrum(plan, query, key)->score(distance),
                (Reference(plan).matrix(5) * query).dot(Reference(plan).matrix(5 + distance) * key),
                1e-9);
  }
  EXPECT_TRUE(refused(spectrum(plan, x, k), Code::bad_analysis, "20 channels"));
}

TEST(Analysis, FrequencyUsageIsPerHead) {
  const Plan plan = *make_plan(worked::spec);
  const std::vector<f16> heads =
      elements<f16>(joined({list(x), list(k), list(2 * x), list(2 * k)}));
  const Eigen::ArrayXXd usage = *frequency_usage(plan, head_major(heads.data(), 2, 2, 4));
  EXPECT_TRUE(close_to(list(usage.reshaped()), {3.38391, 4.78558, 6.76783, 9.57116}, 5e-6));
  EXPECT_TRUE(refused(frequency_usage(plan, head_major(heads.data(), 1, 2, 8)), Code::bad_analysis,
                      "head_dim"));
  EXPECT_TRUE(refused(frequency_usage(plan, head_major(heads.data(), 2, 0, 4)), Code::bad_analysis,
                      "no tokens"));
}

TEST(Analysis, FrequencyEntropyOfAttention) {
  const Plan plan = *make_plan(worked::spec);
  Eigen::MatrixXf causal = Eigen::MatrixXf::Zero(4, 4);
  for (int row = 0; row < 4; ++row)
    causal.row(row).head(row + 1).fill(1 / static_cast<float>(row + 1));
  const FrequencyEntropy result = *frequency_entropy(plan, causal);
  EXPECT_TRUE(close_to(list(result.coherence), {0.761319, 0.999973}, 1e-6));
  EXPECT_NEAR(result.entropy, 0.683939, 1e-6);
  causal(1, 1) = std::nanf("");
  EXPECT_TRUE(refused(frequency_entropy(plan, causal), Code::bad_analysis, "NaN"));
}

TEST(Analysis, EntropiesOfASignal) {
  const Eigen::ArrayXd ramp = Eigen::ArrayXd::LinSpaced(8, 1, 8);
  EXPECT_NEAR(*sequence_entropy(ramp), 0.758774, 1e-6);
  EXPECT_NEAR(*spectrum_entropy(ramp, 4, 2), 0.462638, 1e-6);
  EXPECT_EQ(*sequence_entropy(Eigen::ArrayXd::Constant(101, 3)), 0);
  // Two equal tones in a signal of prime length fill two of its 5,002 bins.
  const Eigen::ArrayXd turn = Eigen::ArrayXd::LinSpaced(10007, 0, 10006) * detail::two_pi / 10007;
  EXPECT_NEAR(*sequence_entropy(5 + (3 * turn).cos() + (40 * turn).sin()),
              std::log(2) / std::log(5002), 1e-9);
  EXPECT_TRUE(refused(sequence_entropy(ramp.head(5)), Code::bad_analysis, "6 tokens"));
  EXPECT_TRUE(refused(spectrum_entropy(ramp), Code::bad_analysis, "frame"));
}

TEST(Analysis, BoundsOnTheBase) {
  const BaseBounds bounds = *base_bounds(8192, 32);
  EXPECT_TRUE(close_to(Values{bounds.aliasing, bounds.stability, bounds.depth, bounds.precision},
                       {1303.8, 25796.7, 144722, 8388608}, 0, 5e-6));
  EXPECT_TRUE(refused(base_bounds(8192, 32, 1), Code::bad_analysis, "coherence"));
}

TEST(Analysis, ReachDoesNotGrowSteadilyWithTheBase) {
  const std::pair<double, Index> cases[] = {{27000, 4079}, {28000, 2635}, {29000, 4143},
                                            {1e4, 1707},   {1e5, 7757},   {5e5, 18438},
                                            {1e6, 27115}};
  for (const auto& [base, expected] : cases)
    EXPECT_EQ(reach(with_base(base), 1 << 20), expected) << base;
  EXPECT_EQ(reach(with_base(1e4), 1707), std::nullopt);
  EXPECT_EQ(reach(*make_plan({128, 1e4, Pairing::half, 64}), INT64_MAX), std::nullopt);
}

TEST(Analysis, TheLengthToBaseTable) {
  const Values bases{4.3e3, 1.6e4, 2.9e4, 8.4e4, 3.5e5, 6.3e5, 2.1e6, 8.8e6, 3.3e7, 6.5e7, 3.5e8};
  const std::size_t rows = std::getenv("FASTROPE_SLOW_TESTS") != nullptr ? bases.size() : 8;
  // A base that fails at one length fails at the next, so each search starts where the last ended.
  for (std::size_t i = 0; i < rows; ++i)
    EXPECT_EQ(*smallest_base(wide, Index{1024} << i, i == 0 ? 10 : bases[i - 1]), bases[i]);
  EXPECT_TRUE(refused(smallest_base({2, 1e4, Pairing::half}, 1024), Code::bad_analysis, "no base"));
}

TEST(Analysis, Recommendations) {
  EXPECT_EQ(recommend(wide, 0, 1024)->spec.base, 10000);
  EXPECT_EQ(recommend(wide, 0, 32768)->plan, with_base(630000));
  EXPECT_EQ(recommend(wide, 4096, 1024)->plan, *make_plan(wide));
  const Recommendation longer = *recommend(wide, 4096, 32768);
  EXPECT_EQ(longer.plan, *make_plan(wide, Yarn{8, 4096}));
  EXPECT_NE(longer.reasons.back().find("8886"), std::string::npos);
  EXPECT_TRUE(refused(recommend(wide, 4096, 0), Code::bad_analysis, "target length"));
}

TEST(Analysis, AChangeOfBasis) {
  Eigen::MatrixXd skew = Eigen::MatrixXd::Zero(4, 4);
  skew(2, 1) = 0.5;
  skew(1, 2) = -0.5;
  const Plan plan = *make_plan({4, 100, Pairing::interleaved}, Mixed{2, {1, 0, 0, 1}});
  const RopeInBasis rope = *RopeInBasis::make(plan, *cayley(skew));
  const Eigen::MatrixXd turned = *rope.rotate(x, Eigen::Vector2d(2, 3));
  EXPECT_TRUE(close_to(list(turned.reshaped()), {0.67501, -2.29916, -3.48521, -3.48016}, 5e-6));

  std::vector<Eigen::MatrixXd> generators = rope.generators();
  EXPECT_TRUE(turned.isApprox((2 * generators[0] + 3 * generators[1]).exp() * x));
  const Eigen::MatrixXd moved = *rope.rotate(k, Eigen::Vector2d(102, -4));
  const Eigen::MatrixXd relative = Reference(plan).matrix_at({100, -7}) * *rope.fold(k);
  EXPECT_NEAR(turned.col(0).dot(moved.col(0)), rope.fold(x)->col(0).dot(relative.col(0)), 1e-12);

  EXPECT_TRUE(commute(generators) && separates_axes(plan));
  generators[1] = skew;
  EXPECT_FALSE(commute(generators));
  EXPECT_FALSE(separates_axes(*make_plan(plan.spec(), Mixed{2, {1, 2, 2, 4}})));
  EXPECT_TRUE(refused(cayley(skew.cwiseAbs()), Code::bad_analysis, "skew-symmetric"));
  EXPECT_TRUE(refused(RopeInBasis::make(plan, skew), Code::bad_analysis, "orthogonal"));
}

}  // namespace fastrope::test::analysis_test
