#include <gtest/gtest.h>

#include <cstdint>

#include <fastrope/fastrope.hpp>

#include "support/every_isa.hpp"
#include "support/values.hpp"

namespace fastrope::test::positions_test {

using worked::at_1;
using worked::at_2;
using worked::at_5;
using worked::at_7;
using worked::tolerance;
using worked::x;

Values rotated_batch(const Plan& plan, const Positions& positions, Index batches, Index tokens) {
  std::vector<float> data;
  for (Index row = 0; row < batches * tokens; ++row) data.insert(data.end(), {1, 2, 3, 4});
  EXPECT_TRUE(succeeds(rotate(plan, positions, token_major(data.data(), batches, tokens, 1, 4))));
  return doubles(data);
}

template <class Number>
void expect_list_is_followed(const Plan& plan) {
  const Number positions[] = {5, 1, 5, 7, 0, 2};
  EXPECT_TRUE(close_to(rotated_batch(plan, Positions::list(positions, 6), 2, 3),
                       joined({at_5, at_1, at_5, at_7, x, at_2}), tolerance));
  EXPECT_TRUE(close_to(rotated_batch(plan, Positions::list(positions, 2), 2, 2),
                       joined({at_5, at_1, at_5, at_1}), tolerance));
}

FASTROPE_ON_EVERY_ISA(PositionKinds);

TEST_P(PositionKinds, AListMayHaveAnyOrderAndNumberType) {
  const Plan plan = plan_for(worked::spec);
  expect_list_is_followed<std::int32_t>(plan);
  expect_list_is_followed<std::uint32_t>(plan);
  expect_list_is_followed<std::int64_t>(plan);
  expect_list_is_followed<std::size_t>(plan);
  expect_list_is_followed<float>(plan);
  expect_list_is_followed<double>(plan);
}

TEST_P(PositionKinds, NoPositionIsClampedOrWrapped) {
  const Plan plan = plan_for(worked::spec);
  const std::int64_t wide[] = {(std::int64_t{1} << 32) + 5};
  EXPECT_TRUE(close_to(rotated(plan, Positions::list(wide, 1), x),
                       {-2.8528142, 4.157365, -1.36435, -1.6481251}, tolerance));
  const std::int32_t negative[] = {-1};
  EXPECT_TRUE(close_to(rotated(plan, Positions::list(negative, 1), x),
                       {3.0647153, 2.0398993, 0.7794359, 3.9798003}, tolerance));
  const std::uint32_t high[] = {UINT32_MAX};
  EXPECT_EQ(rotated(plan, Positions::list(high, 1), x), rotated(plan, UINT32_MAX, x));
}

TEST_P(PositionKinds, AnUnsignedDistanceThatWrappedIsNegative) {
  const std::uint32_t back = 0U - 5;
  for (const Positions& distances : {Positions::list(&back, 1), Positions::starting_at(back),
                                     Positions::starting_at(&back, 1)}) {
    std::vector<float> key = elements<float>(at_7);
    std::vector<float> angles(4);
    const auto view = token_major(key.data(), 1, 1, 4);
    const Plan plan = plan_for(worked::spec);
    ASSERT_TRUE(succeeds(shift(plan, distances, view)));
    EXPECT_TRUE(close_to(key, at_2, tolerance));
    ASSERT_TRUE(
        succeeds(fill(prepared_table(plan, angles.data(), 1), plan, distances, Action::shift)));
    EXPECT_TRUE(close_to(Values{angles[0], angles[2]}, {std::cos(-5.0), std::sin(-5.0)}, 1.5e-7));
  }
}

TEST_P(PositionKinds, EachBatchEntryStartsAtItsOffset) {
  const Plan plan = plan_for(worked::spec);
  EXPECT_TRUE(close_to(rotated_batch(plan, Positions::starting_at(5), 3, 1),
                       joined({at_5, at_5, at_5}), tolerance));
  const std::int32_t offsets[] = {1, 0};
  EXPECT_TRUE(close_to(rotated_batch(plan, Positions::starting_at(offsets, 2), 2, 2),
                       joined({at_1, at_2, x, at_1}), tolerance));
}

TEST_P(PositionKinds, RaggedSequencesRestartAtTheirOffsets) {
  const std::int32_t starts[] = {0, 0, 2, 2, 3, 4, 4};
  const std::int64_t offsets[] = {99, 1, 99, 7, 5, 99};
  EXPECT_TRUE(
      close_to(rotated_batch(plan_for(worked::spec), Positions::ragged(starts, offsets, 6), 1, 4),
               joined({at_1, at_2, at_7, at_5}), tolerance));
}

TEST_P(PositionKinds, LongRaggedBatchesEqualTheirList) {
  std::vector<Index> starts{0};
  Values offsets;
  Values list;
  for (const Index length : {1, 40, 0, 31, 0, 0, 64, 3}) {
    offsets.push_back(static_cast<double>(starts.back()) * -7.25);
    starts.push_back(starts.back() + length);
    for (Index t = 0; t < length; ++t) list.push_back(offsets.back() + static_cast<double>(t));
  }
  const Plan plan = plan_for(worked::spec);
  EXPECT_EQ(rotated_batch(plan, Positions::ragged(starts.data(), offsets.data(), count(offsets)), 1,
                          count(list)),
            rotated_batch(plan, Positions::list(list.data(), count(list)), 1, count(list)));
}

}  // namespace fastrope::test::positions_test
