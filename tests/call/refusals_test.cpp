#include <gtest/gtest.h>

#include <complex>
#include <cstdint>
#include <limits>

#include <fastrope/fastrope.hpp>

#include "support/values.hpp"

namespace fastrope::test::refusals_test {

/// Each call has a valid first operand, which a refusal must leave as it was, too.
class Refusals : public testing::Test {
 protected:
  template <class... Operands>
  Status call(const Positions& positions, const Operands&... operands) {
    return rotate(plan_, positions, q_, operands...);
  }

  void TearDown() override { EXPECT_TRUE(same_bits(data_, random_elements(96, 1))); }

  const Plan plan_ = *make_plan(worked::spec);
  const Positions from_1_ = Positions::starting_at(1);
  std::vector<float> data_ = random_elements(96, 1);
  const Heads<float> q_ = token_major(data_.data(), 3, 2, 4);
  const Heads<float> k_ = token_major(data_.data() + 24, 3, 2, 4);
  const Heads<float> spare_ = token_major(data_.data() + 64, 3, 2, 4);
};

Heads<float> with(Heads<float> view, Index Heads<float>::*field, Index value) {
  view.*field = value;
  return view;
}

TEST_F(Refusals, ViewsThatAreMalformed) {
  using View = Heads<float>;
  const std::pair<View, const char*> cases[] = {
      {with(k_, &View::heads, -1), "negative number"},
      {with(k_, &View::tokens, -3), "negative number"},
      {with(k_, &View::head_dim, 2), "head_dim differs"},
      {with(k_, &View::tokens, 2), "numbers of batches or tokens"},
      {with(k_, &View::batches, 2), "numbers of batches or tokens"},
      {with(k_, &View::token_stride, -8), "negative stride"},
      {with(k_, &View::token_stride, INT64_MAX), "overflow"},
      {with(k_, &View::heads, INT64_MAX), "overflow"},
      {token_major(k_.data, 3, Index{1} << 62, 4), "overflow"},
      {token_major<float>(nullptr, 3, 2, 4), "null"},
  };
  for (const auto& [view, cause] : cases)
    EXPECT_TRUE(refused(call(from_1_, view), Code::bad_view, cause)) << cause;
}

TEST_F(Refusals, AnEmptyCacheOfImpossibleHeads) {
  const int padding[] = {-1, -1, -1};
  const auto cache = token_major<float>(nullptr, 0, 1, Index{1} << 62);
  EXPECT_TRUE(refused(call(from_1_, operand(cache, padding, 3).unrotated()), Code::bad_view,
                      "empty cache"));
  EXPECT_TRUE(succeeds(
      rotate(plan_, from_1_, operand(k_).into(token_major<float>(nullptr, 0, 2, 4), padding, 3))));
}

TEST_F(Refusals, OneHeadByATableWithBadStrides) {
  for (const Index stride : {Index{-4}, INT64_MAX}) {
    auto table = packed_table(worked::spec, spare_.data, 3, 4);
    table.row_stride = stride;
    EXPECT_TRUE(refused(rotate_head(table, 2, k_.data, k_.data), Code::bad_table, "stride"));
  }
}

TEST_F(Refusals, NotForHeadSetsThatNoOperandUses) {
  auto table = packed_table(worked::spec, spare_.data, 3, 4);
  table.head_sets = INT64_MAX;
  EXPECT_TRUE(succeeds(rotate(table, Positions::in_order(), operand(k_).unrotated())));
}

TEST_F(Refusals, DestinationsThatDoNotFit) {
  using View = Heads<float>;
  for (const auto field : {&View::batches, &View::tokens, &View::heads, &View::head_dim}) {
    EXPECT_TRUE(refused(call(from_1_, operand(k_).into(with(spare_, field, 0))), Code::bad_view,
                        "destination's shape"));
  }
  EXPECT_TRUE(refused(call(from_1_, operand(k_).into(token_major<float>(nullptr, 3, 2, 4))),
                      Code::bad_view, "null"));
}

TEST_F(Refusals, ViewsThatDoNotSuitThePlan) {
  std::vector<std::complex<float>> numbers(6);
  EXPECT_TRUE(
      refused(call(from_1_, token_major(numbers.data(), 3, 1, 2)), Code::bad_view, "interleaved"));
  const Plan three_sets = *make_plan(worked::spec, PerHead{{{1, 1}, {2, 2}, {3, 3}}});
  EXPECT_TRUE(refused(rotate(three_sets, from_1_, q_), Code::bad_view, "head_sets"));
}

TEST_F(Refusals, MemoryThatWouldBeWrittenTwiceOrBeforeItIsRead) {
  using View = Heads<float>;
  View displaced = k_;
  ++displaced.data;
  EXPECT_TRUE(refused(call(from_1_, q_), Code::overlap, "another operand"));
  EXPECT_TRUE(refused(call(from_1_, operand(k_).into(q_)), Code::overlap, "another operand"));
  EXPECT_TRUE(refused(call(from_1_, operand(q_).into(k_)), Code::overlap, "another operand"));
  EXPECT_TRUE(refused(call(from_1_, operand(k_).into(displaced)), Code::overlap, "its source"));
  EXPECT_TRUE(refused(call(from_1_, operand(k_).into(head_major(k_.data, 2, 3, 4))), Code::overlap,
                      "its source"));
  EXPECT_TRUE(refused(
      call(from_1_, operand(k_).into(token_major(reinterpret_cast<f16*>(k_.data), 3, 2, 4))),
      Code::overlap, "its source"));
  EXPECT_TRUE(refused(call(from_1_, with(k_, &View::head_stride, 3)), Code::overlap, "stride"));
  EXPECT_TRUE(refused(call(from_1_, with(k_, &View::token_stride, 0)), Code::overlap, "stride"));
  EXPECT_TRUE(refused(call(from_1_, with(k_, &View::token_stride, 4)), Code::overlap, "stride"));
}

TEST_F(Refusals, PositionsThatDoNotMatchTheTokens) {
  const int list[] = {0, 3, 2, 3};
  const int* const none = nullptr;
  const std::pair<Positions, const char*> cases[] = {
      {Positions::list(list, 2), "number of positions"},
      {Positions::list(list, 4), "number of positions"},
      {Positions::list(list, -3), "number of positions"},
      {Positions::list(none, 3), "null"},
      {Positions::starting_at(list, 3), "number of position offsets"},
      {Positions::ragged(list, list, 3), "must not decrease"},
      {Positions::ragged(list, list, 2), "from 0 to the number of tokens"},
      {Positions::ragged(list + 2, list, 1), "from 0 to the number of tokens"},
      {Positions::ragged(list, list, 0), "from 0 to the number of tokens"},
      {Positions::ragged(list, list, -1), "negative"},
      {Positions::ragged(none, list, 1), "null"},
  };
  for (const auto& [positions, cause] : cases)
    EXPECT_TRUE(refused(call(positions), Code::bad_positions, cause)) << cause;
}

TEST_F(Refusals, ALastPositionThatIsNotANumber) {
  for (const double bad : {std::numeric_limits<double>::quiet_NaN(),
                           -std::numeric_limits<double>::infinity(), 0x1p63}) {
    const Values list{1, 2, bad};
    EXPECT_TRUE(refused(call(Positions::list(list.data(), 3)), Code::bad_positions, "NaN"));
    EXPECT_TRUE(refused(call(Positions::list(elements<float>(list).data(), 3)), Code::bad_positions,
                        "NaN"));
  }
}

TEST_F(Refusals, APartOutsideItsCount) {
  for (const Part part : {Part{2, 2}, Part{-1, 2}, Part{0, 0}, Part{0, -1}}) {
    EXPECT_TRUE(refused(rotate(part, plan_, from_1_, q_), Code::bad_part, "index"));
  }
}

TEST(EmptyCalls, SucceedAndTouchNothing) {
  const Plan plan = *make_plan(worked::spec);
  EXPECT_TRUE(succeeds(
      rotate(plan, Positions::list<int>(nullptr, 0), token_major<float>(nullptr, 0, 8, 4))));
  EXPECT_TRUE(succeeds(rotate(plan, Positions::ragged<int, int>(nullptr, nullptr, 0),
                              head_major<float>(nullptr, 8, 0, 4))));
  EXPECT_TRUE(succeeds(rotate(Part{1, 3}, plan, Positions::starting_at(0),
                              token_major<float>(nullptr, 0, 5, 8, 4))));
  EXPECT_TRUE(succeeds(
      rotate(Part{1, 3}, plan, Positions::starting_at(0), token_major<float>(nullptr, 5, 0, 4))));
}

TEST(EmptyCalls, AnOperandWithoutHeadsDoesNotStopTheOthers) {
  std::vector<float> q = elements<float>(worked::x);
  ASSERT_TRUE(
      succeeds(rotate(*make_plan(worked::spec), Positions::starting_at(1), Heads<float>{},
                      token_major(q.data(), 1, 1, 4), token_major<float>(nullptr, 1, 0, 4))));
  EXPECT_TRUE(close_to(q, worked::at_1, worked::tolerance));
}

}  // namespace fastrope::test::refusals_test
