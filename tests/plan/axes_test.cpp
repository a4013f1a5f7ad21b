#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>

#include <fastrope/fastrope.hpp>

#include "support/every_isa.hpp"
#include "support/values.hpp"

namespace fastrope::test::axes_test {

/// Pairs of (1, 0) after turning through these angles, interleaved.
Values turned(const Values& angles) {
  Values head;
  for (const double angle : angles) head.insert(head.end(), {std::cos(angle), std::sin(angle)});
  return head;
}

template <class T = float>
Values turned_at(const Plan& plan, const Values& coordinates) {
  return rotated<T>(plan, Positions::token_major(coordinates.data(), 1, count(coordinates)),
                    turned(Values(static_cast<std::size_t>(plan.pairs()))));
}

const Spec eight{8, 10000, Pairing::interleaved};

FASTROPE_ON_EVERY_ISA(Axes);

TEST_P(Axes, GiveTheWorkedAngles) {
  EXPECT_TRUE(close_to(turned_at(plan_for({8, 100, Pairing::interleaved}, Axial{2}), {2, 3}),
                       turned({2, 0.2, 3, 0.3}), 2e-7));
  EXPECT_TRUE(close_to(turned_at(plan_for({12, 100, Pairing::interleaved}, Axial{3}), {2, 3, 5}),
                       turned({2, 0.2, 3, 0.3, 5, 0.5}), 2e-7));
  EXPECT_TRUE(close_to(
      turned_at(on_path(make_plan(eight, MRope{{2, 1, 1}, Sections::contiguous})), {2, 3, 5}),
      turned({2, 0.2, 0.03, 0.005}), 2e-7));
  EXPECT_TRUE(close_to(
      turned_at(on_path(make_plan(eight, MRope{{2, 1, 1}, Sections::interleaved})), {2, 3, 5}),
      turned({2, 0.3, 0.05, 0.002}), 2e-7));
  EXPECT_TRUE(
      close_to(turned_at(on_path(make_plan(eight, OnAxes{2, {1, 0, 0, 1}, Linear{2}})), {2, 3}),
               turned({1.5, 0.1, 0.01, 0.0015}), 2e-7));
  const double c = std::sqrt(3.0) / 2;
  EXPECT_TRUE(close_to(
      turned_at(plan_for({4, 100, Pairing::interleaved}, Mixed{2, {c, -0.5, 0.5, c}}), {2, 3}),
      turned({3.23205, 1.59808}), 5e-6));
}

TEST(Axial, GivesEachAxisItsOwnRunAndBase) {
  const Plan plan = *make_plan({12, 100, Pairing::half}, Axial{3, {4, 0, 8}, {9, 2, 16}});
  const double expected[3][6] = {{1, 1.0 / 3}, {}, {0, 0, 1, 0.5, 0.25, 0.125}};
  for (Index axis = 0; axis < 3; ++axis) {
    for (Index pair = 0; pair < 6; ++pair)
      EXPECT_DOUBLE_EQ(plan.axis_frequency(axis, pair), expected[axis][pair]);
  }
}

TEST_P(Axes, SectionsCountPairsAndFrequenciesRunOn) {
  const std::pair<Sections, Values> cases[] = {
      {Sections::contiguous, {0.6569866, 0.9980355, 0.3192247, 0.2955202, 0.0645881, 0.2300017}},
      {Sections::interleaved, {0.6569866, 0.1791464, -0.9379934, 0.0699428, 0.0645881, 0.0032491}}};
  for (const auto& [order, sines] : cases) {
    const Values head =
        turned_at(on_path(make_plan({12, 10000, Pairing::interleaved}, MRope{{3, 2, 1}, order})),
                  {7, 30, 500});
    for (std::size_t i = 0; i < sines.size(); ++i) EXPECT_NEAR(head[2 * i + 1], sines[i], 2e-7);
  }
}

TEST_P(Axes, EqualCoordinatesGiveTheBitsOfPlainRope) {
  const Spec spec{128, 1e6, Pairing::half};
  const Yarn yarn{4, 32768};
  const Plan plan =
      on_path(make_plan(spec, MRope{{24, 20, 20}, Sections::interleaved, Scaling{yarn}}));
  const Values head = doubles(random_elements(128, 1));
  const Values plain = rotated(plan_for(spec, yarn), 123456789, head);
  const std::int32_t equal[] = {123456789, 123456789, 123456789};
  EXPECT_EQ(rotated(plan, Positions::axis_major(equal, 3, 1), head), plain);
  EXPECT_EQ(rotated(plan, 123456789, head), plain);
}

TEST_P(Axes, MixedFrequenciesPerHeadFollowEitherStorageOrder) {
  constexpr Index pairs = 21;
  constexpr Index tokens = 40;
  const Values learned = random_elements<double>(2 * 3 * pairs, 1);  // [heads][axes][pairs]
  const Plan plan = plan_for({2 * pairs, 100, Pairing::interleaved}, Mixed{3, learned, 2});
  const Values by_token = times(4, random_elements<double>(tokens * 3, 2));
  Values by_axis(by_token.size());
  for (std::size_t i = 0; i < by_token.size(); ++i) by_axis[i % 3 * tokens + i / 3] = by_token[i];

  Values angles(2 * tokens * 2 * pairs);  // Two batch entries share the coordinates.
  for (std::size_t i = 0; i < angles.size(); ++i) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      angles[i] += by_token[i / (2 * pairs) % tokens * 3 + axis] *
                   learned[(i / pairs % 2 * 3 + axis) * pairs + i % pairs];
    }
  }
  for (const Positions& positions : {Positions::token_major(by_token.data(), tokens, 3),
                                     Positions::axis_major(by_axis.data(), 3, tokens)}) {
    Values wide = turned(Values(angles.size()));
    std::vector<float> narrow = elements<float>(wide);
    ASSERT_TRUE(succeeds(rotate(plan, positions, token_major(wide.data(), 2, tokens, 2, 2 * pairs),
                                token_major(narrow.data(), 2, tokens, 2, 2 * pairs))));
    EXPECT_TRUE(close_to(wide, turned(angles), 1e-15 + 4e-16 * 12));
    EXPECT_TRUE(close_to(narrow, turned(angles), 1.5e-7));
  }
}

TEST(AxesRefusals, NameTheCause) {
  const auto refuses = [](const auto& policy, const char* cause) {
    return refused(make_plan(eight, policy), Code::bad_scaling, cause);
  };
  EXPECT_TRUE(refuses(MRope{{2, 1, 2}, Sections::contiguous}, "sum of the sections must be 4"));
  EXPECT_TRUE(refuses(MRope{{5, -1}, Sections::contiguous}, "each section"));
  EXPECT_TRUE(refuses(MRope{{2, 1, 1}, Sections{}}, "choose"));
  EXPECT_TRUE(refuses(MRope{{}, Sections::interleaved}, "number of axes"));
  EXPECT_TRUE(
      refuses(MRope{{2, 2}, Sections::contiguous, Explicit{{1, 2, 3, 4, 5}}}, "5 frequencies"));
  EXPECT_TRUE(refuses(MRope{{2, 2}, Sections::contiguous, Axial{2}}, "its policy's axes"));
  EXPECT_TRUE(refuses(OnAxes{2, {0, 1, 2, 0}}, "each axis"));
  EXPECT_TRUE(refuses(OnAxes{2, {0, 1}}, "axis_of_pair"));
  EXPECT_TRUE(refuses(Axial{3}, "divisor"));
  EXPECT_TRUE(refuses(Axial{0}, "number of axes"));
  EXPECT_TRUE(refuses(Axial{3, {4, 4}}, "length of channels"));
  EXPECT_TRUE(refuses(Axial{2, {3, 5}}, "even"));
  EXPECT_TRUE(refuses(Axial{2, {-2, 10}}, "even"));
  EXPECT_TRUE(refuses(Axial{2, {2, 4}}, "sum of channels"));
  EXPECT_TRUE(refuses(Axial{2, {}, {100}}, "length of bases"));
  EXPECT_TRUE(refuses(Axial{2, {}, {100, 1}}, "each base"));
  EXPECT_TRUE(refuses(Mixed{9, Values(36)}, "number of axes"));
  EXPECT_TRUE(refuses(Mixed{2, Values(4)}, "[1][2][4]"));

  std::vector<float> head(8);
  const Values coordinates{1, 2, std::nan("")};
  const auto at = [&](const Result<Plan>& plan, Index axes) {
    return rotate(*plan, Positions::axis_major(coordinates.data(), axes, 1),
                  token_major(head.data(), 1, 1, 8));
  };
  const Result<Plan> three = make_plan(eight, MRope{{2, 1, 1}, Sections::contiguous});
  EXPECT_TRUE(refused(at(three, 2), Code::bad_positions, "numbers of axes"));
  EXPECT_TRUE(refused(at(make_plan(eight), 2), Code::bad_positions, "numbers of axes"));
  EXPECT_TRUE(refused(at(three, 3), Code::bad_positions, "NaN"));
}

TEST(GridPositions, RunFastestAlongTheLastAxis) {
  EXPECT_EQ(*grid_positions({{2}, {3}}), (Values{0, 0, 0, 1, 0, 2, 1, 0, 1, 1, 1, 2}));
  EXPECT_EQ(*grid_positions({{2, 7, 25}, {1, 7}, {2, -0.5}}),
            (Values{7, 7, -0.5, 7, 7, 0.5, 32, 7, -0.5, 32, 7, 0.5}));
}

TEST(GridPositions, WalkSquaresThatWillBeMerged) {
  const Values band{0, 0, 0, 1, 1, 0, 1, 1, 0, 2, 0, 3, 1, 2, 1, 3};
  const Values next_band{2, 0, 2, 1, 3, 0, 3, 1, 2, 2, 2, 3, 3, 2, 3, 3};
  EXPECT_EQ(*grid_positions({{4}, {4}}, 2), joined({band, next_band}));
}

TEST(GridPositions, RefuseImpossibleGrids) {
  EXPECT_TRUE(refused(grid_positions({}), Code::bad_positions, "axes"));
  EXPECT_TRUE(refused(grid_positions({{2}, {0}}), Code::bad_positions, "positive"));
  EXPECT_TRUE(refused(grid_positions({{1 << 20}, {INT64_MAX}}), Code::bad_positions, "at most"));
  EXPECT_TRUE(refused(grid_positions({{4}, {3}}, 2), Code::bad_positions, "block"));
}

}  // namespace fastrope::test::axes_test
