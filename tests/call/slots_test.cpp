#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include <fastrope/fastrope.hpp>

#include "support/values.hpp"

namespace fastrope::test::slots_test {

TEST(RepeatedSlots, AreRefusedInPlaceByEveryPart) {
  const Plan plan = *make_plan(worked::spec);
  std::vector<float> data(6 * 4, 1);
  const int slots[] = {2, 3, -1, 0, -1, 3};
  const auto keys = operand(token_major(data.data(), 3, 2, 1, 4), slots, 6);
  for (const Part part : {Part{}, Part{0, 3}, Part{2, 3}}) {
    EXPECT_TRUE(refused(shift(part, plan, Positions::all(-1), keys), Code::bad_slots, "twice"));
    EXPECT_TRUE(refused(rotate(part, plan, Positions::all(1), keys.unrotated().scale(2)),
                        Code::bad_slots, "twice"));
  }
  const int in_order[] = {0, 1, 1, 2};
  EXPECT_TRUE(refused(shift(plan, Positions::all(-1), operand(keys.source, in_order, 4)),
                      Code::bad_slots, "twice"));
  EXPECT_EQ(data, std::vector<float>(6 * 4, 1));
}

TEST(RepeatedSlots, AreFoundAnywhereInALargeCache) {
  constexpr Index rows = 1'100'000;
  const Plan plan = *make_plan({2, 10000, Pairing::half});
  std::vector<fp8> cache(2 * rows);
  std::mt19937 generator(1);
  for (int round = 0; round < 60; ++round) {
    // Some are a power of two apart, as a hash or a window would confuse them.
    std::vector<Index> slots{-1, -1, rows - 1};
    for (Index slot = round; slot < rows - 1; slot += Index{1} << (12 + round % 8))
      slots.push_back(slot);
    std::shuffle(slots.begin(), slots.end(), generator);
    const auto call = [&] {
      return shift(plan, Positions::all(1),
                   operand(token_major(cache.data(), rows, 1, 2), slots.data(), count(slots)));
    };
    ASSERT_TRUE(succeeds(call()));
    slots.push_back(
        *std::find_if(slots.begin(), slots.end(), [](Index slot) { return slot >= 0; }));
    ASSERT_TRUE(refused(call(), Code::bad_slots, "twice")) << slots.back();
    std::sort(slots.begin(), slots.end());
    ASSERT_TRUE(refused(call(), Code::bad_slots, "twice")) << "sorted, in round " << round;
  }
}

TEST(RepeatedSlots, MayBeReadOrServeAsADummyDestination) {
  const Plan plan = *make_plan(worked::spec);
  std::vector<float> keys = elements<float>(joined({worked::x, worked::x, worked::x}));
  std::vector<float> cache(3 * 4, 9);
  const auto dense = token_major(keys.data(), 3, 1, 4);
  const auto paged = token_major(cache.data(), 3, 1, 4);
  const int written[] = {0, 1, 0};
  ASSERT_TRUE(succeeds(rotate(plan, Positions::all(2), operand(dense).into(paged, written, 3))));
  const int read[] = {1, 1, 1};
  ASSERT_TRUE(succeeds(rotate(plan, Positions::all(5), operand(paged, read, 3).into(dense))));
  EXPECT_TRUE(
      close_to(keys, joined({worked::at_7, worked::at_7, worked::at_7}), worked::tolerance));
}

}  // namespace fastrope::test::slots_test
