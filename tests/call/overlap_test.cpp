#include <gtest/gtest.h>

#include <random>
#include <set>

#include <fastrope/fastrope.hpp>

#include "support/values.hpp"

namespace fastrope::test::overlap_test {

/// Whether the views list any element twice, by listing them all.
bool repeat_an_element(std::initializer_list<Heads<float>> views) {
  std::set<const float*> seen;
  for (const Heads<float>& view : views) {
    for (Index head = 0; head < view.batches * view.tokens * view.heads; ++head) {
      const Index row = head / view.heads;
      const float* first = view.data + row / view.tokens * view.batch_stride +
                           row % view.tokens * view.token_stride +
                           head % view.heads * view.head_stride;
      for (Index c = 0; c < view.head_dim; ++c) {
        if (!seen.insert(first + c).second) return true;
      }
    }
  }
  return false;
}

class Overlap : public testing::Test {
 protected:
  Index draw(Index low, Index high) { return std::uniform_int_distribution(low, high)(generator_); }

  /// Nested strides with random gaps, in either order of tokens and heads.
  Heads<float> draw_view(Index batches, Index tokens) {
    Heads<float> view{data_.data() + draw(0, 40), batches, tokens, draw(1, 3), 2, 0, 0, 0};
    const bool heads_inside = draw(0, 1) == 0;
    const Index inner = draw(2, 7);
    const Index outer = inner * (heads_inside ? view.heads : tokens) + draw(0, 9);
    view.head_stride = heads_inside ? inner : outer;
    view.token_stride = heads_inside ? outer : inner;
    view.batch_stride = outer * (heads_inside ? tokens : view.heads) + draw(0, 9);
    return view;
  }

  template <class... Views>
  bool is_refused(const Views&... views) {
    return rotate(plan_, Positions::starting_at(0), views...).code() == Code::overlap;
  }

 private:
  std::mt19937 generator_{1};
  std::vector<float> data_ = std::vector<float>(1000);
  Plan plan_ = *make_plan({2, 10000, Pairing::half});
};

TEST_F(Overlap, IsDecidedExactlyForViewsWithTheSameStrides) {
  for (int round = 0; round < 5000; ++round) {
    const Heads<float> q = draw_view(draw(1, 3), draw(1, 4));
    Heads<float> k = q;
    k.data += draw(0, 60);
    k.heads = draw(1, q.heads);
    ASSERT_EQ(is_refused(q, k), repeat_an_element({q, k})) << "round " << round;
    ASSERT_EQ(is_refused(k, q), repeat_an_element({q, k})) << "round " << round;
  }
}

TEST_F(Overlap, IsDecidedExactlyForViewsWithAnyStrides) {
  int disjoint = 0;
  for (int round = 0; round < 20000; ++round) {
    const Heads<float> q = draw_view(draw(1, 2), draw(1, 8));
    const Heads<float> k = draw_view(q.batches, q.tokens);
    disjoint += is_refused(q, k) ? 0 : 1;
    ASSERT_EQ(is_refused(q, k), repeat_an_element({q, k})) << "round " << round;
  }
  EXPECT_GT(disjoint, 1000);
}

TEST_F(Overlap, IsFoundWhereOnlyTheLastTokensMeet) {
  std::vector<float> data(32);
  EXPECT_TRUE(is_refused(Heads<float>{data.data(), 1, 4, 1, 2, 0, 10, 2},
                         Heads<float>{data.data() + 6, 1, 4, 1, 2, 0, 8, 2}));
}

TEST(OverlapWithOtherInputs, IsRefused) {
  const Plan plan = *make_plan(worked::spec);
  std::vector<float> memory(32);
  float* const data = memory.data();
  const auto* const integers = reinterpret_cast<const int*>(data);
  const auto x = token_major(data + 8, 2, 1, 4);
  const auto other = token_major(data + 24, 2, 1, 4);
  const auto from_0 = Positions::starting_at(0);
  EXPECT_TRUE(refused(rotate(plan, Positions::list(data + 7, 2), x), Code::overlap, "positions"));
  EXPECT_TRUE(
      refused(rotate(plan, from_0, x, operand(other, integers + 15, 2)), Code::overlap, "slots"));
  EXPECT_TRUE(refused(rotate(plan, from_0, x, operand(other).rms_norm(data + 5, 1)), Code::overlap,
                      "weights"));
  for (const auto& table : {separate_table(worked::spec, data + 5, data, 2, 2),
                            separate_table(worked::spec, data, data + 5, 2, 2)}) {
    EXPECT_TRUE(refused(rotate(table, from_0, x), Code::overlap, "table"));
    EXPECT_TRUE(refused(rotate_head(table, 1, other.data, x.data), Code::overlap, "table"));
    EXPECT_TRUE(
        refused(fill(table, plan, Positions::list(data + 8, 2)), Code::overlap, "positions"));
  }
  EXPECT_EQ(memory, std::vector<float>(32));
  EXPECT_TRUE(succeeds(rotate(packed_table(worked::spec, data, 2, 4), Positions::list(data + 16, 2),
                              operand(x).rms_norm(data + 16, 1), other)));
}

TEST_F(Overlap, WithinOneViewIsAlwaysFound) {
  for (int round = 0; round < 5000; ++round) {
    Heads<float> view = draw_view(draw(1, 3), draw(1, 3));
    view.batch_stride = draw(0, 20);
    view.token_stride = draw(0, 20);
    ASSERT_TRUE(is_refused(view) || !repeat_an_element({view})) << "round " << round;
  }
}

}  // namespace fastrope::test::overlap_test
