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

TEST_F(Overlap, IsNeverReportedForDisjointViews) {
  int disjoint = 0;
  for (int round = 0; round < 5000; ++round) {
    const Heads<float> q = draw_view(draw(1, 2), draw(1, 3));
    const Heads<float> k = draw_view(q.batches, q.tokens);
    if (repeat_an_element({q, k})) continue;
    ++disjoint;
    ASSERT_FALSE(is_refused(q, k)) << "round " << round;
  }
  EXPECT_GT(disjoint, 1000);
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
