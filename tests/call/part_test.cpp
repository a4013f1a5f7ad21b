#include <gtest/gtest.h>

#include <thread>

#include <fastrope/fastrope.hpp>

#include "support/every_isa.hpp"
#include "support/values.hpp"

namespace fastrope::test::part_test {

/// Eight query heads and four key heads of each token.
class QueriesAndKeys {
 public:
  QueriesAndKeys(Index batches, Index tokens)
      : batches_(batches),
        tokens_(tokens),
        data_(random_elements(batches * tokens * 12 * width, 1)) {}

  void rotate(Part part, const Plan& plan) {
    EXPECT_TRUE(succeeds(fastrope::rotate(
        part, plan, Positions::starting_at(3),
        token_major(data_.data(), batches_, tokens_, 8, width),
        head_major(data_.data() + batches_ * tokens_ * 8 * width, batches_, 4, tokens_, width))));
  }

  const std::vector<float>& values() const { return data_; }

  static constexpr Index width = 6;

 private:
  Index batches_;
  Index tokens_;
  std::vector<float> data_;
};

const Spec spec{QueriesAndKeys::width, 100, Pairing::half};

FASTROPE_ON_EVERY_ISA(Parts);

TEST_P(Parts, OnThreadsGiveTheBitsOfTheWholeCall) {
  for (const Plan& plan : {plan_for(spec), plan_for(spec, PerHead{{{1, 2, 3}, {4, 5, 6}}})}) {
    for (const auto& [batches, tokens] : {std::pair{1, 1}, {1, 3}, {5, 1}, {2, 50}}) {
      QueriesAndKeys whole(batches, tokens);
      whole.rotate({}, plan);
      for (const Index parts : {2, 3, 7, 16}) {
        QueriesAndKeys split(batches, tokens);
        std::vector<std::thread> threads;
        for (Index i = 0; i < parts; ++i)
          threads.emplace_back([&, i] { split.rotate({i, parts}, plan); });
        for (std::thread& thread : threads) thread.join();
        EXPECT_TRUE(same_bits(split.values(), whole.values())) << tokens << " tokens in " << parts;
      }
    }
  }
}

TEST_P(Parts, ShareOneTokensHeadsEvenly) {
  const QueriesAndKeys before(1, 1);
  const Index expected_heads[] = {3, 3, 2, 2, 2};
  for (Index i = 0; i < 5; ++i) {
    QueriesAndKeys after = before;
    after.rotate({i, 5}, plan_for(spec));
    Index changed = 0;
    for (std::size_t c = 0; c < before.values().size(); ++c)
      changed += before.values()[c] != after.values()[c] ? 1 : 0;
    EXPECT_EQ(changed, expected_heads[i] * QueriesAndKeys::width);
  }
}

}  // namespace fastrope::test::part_test
