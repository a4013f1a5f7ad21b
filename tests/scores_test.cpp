#include <gtest/gtest.h>

#include <cmath>
#include <string>
#include <vector>

#include <fastrope/fastrope.hpp>

#include "support/every_isa.hpp"
#include "support/random/call.hpp"

namespace fastrope::test::scores_test {

struct Score {
  double value;
  double bound;
};

/// Within the error of the key, and one rounding for each channel and two for the scale.
Score score_of(const Values& query, const Bounded& key) {
  const double roundings = static_cast<double>(query.size() + 2) * 0x1p-24;
  long double sum = 0;
  double bound = 0;
  for (std::size_t c = 0; c < query.size(); ++c) {
    sum += static_cast<long double>(query[c]) * key.values[c];
    bound += std::fabs(query[c]) * (key.bounds[c] + roundings * std::fabs(key.values[c]));
  }
  return {static_cast<double>(sum), bound};
}

/// A valid call, drawn at random, against guard pages.
template <class Query, class Key>
class RandomScores {
 public:
  explicit RandomScores(Draw& draw) : draw_(draw) {
    for (Index i = 0; i < batches_ * tokens_ * heads_; ++i)
      expected_.push_back({out_.initial_head(i / heads_, i % heads_),
                           Values(static_cast<std::size_t>(key_tokens_))});
    for (Index row = 0; row < batches_ * key_tokens_; ++row) expect_key(row);
    for (Index i = 0; i < count(expected_); ++i)
      out_.expect(i / heads_, i % heads_, element_at(expected_, i));
  }

  /// Empty if the call succeeds with the right scores, and writes nothing else.
  std::string mismatch(Isa isa) {
    out_.reset();
    auto keys =
        is_paged_ ? operand(keys_.view(), held_slots_, count(slots_)) : operand(keys_.view());
    if (first_channel_ != plan_.spec().rotary_offset || channels_ != plan_.spec().head_dim)
      keys = keys.rotary_offset(first_channel_);
    const auto call = make_scores_call(*plan_.with_isa(isa), queries_.view(), keys.scale(2),
                                       out_.view(), scale_ / 2);
    if (!call) return call.error().message();
    for (Index part = 0, parts = draw_.between(1, 3); part < parts; ++part) {
      if (const Status status = call->run({part, parts}, positions_.positions()); !status.ok())
        return status.message();
    }
    return out_.mismatch() + keys_.mismatch() + queries_.mismatch();
  }

 private:
  void expect_key(Index row) {
    const Index stored = is_paged_ ? element_at(slots_, row) : row;
    for (Index head = 0; head < key_heads_ && stored >= 0; ++head) {
      Bounded key{keys_.initial_head(stored, head), Values(static_cast<std::size_t>(channels_))};
      apply_turns(key,
                  turns_at<float>(plan_, Action::rotate, head * plan_.head_sets() / key_heads_,
                                  [&](Index axis) { return positions_.coordinate(row, axis); }),
                  plan_.spec(), first_channel_);
      for (Index i = 0; i < tokens_ * group_; ++i)
        expect_score(row / key_tokens_ * tokens_ + i / group_, head * group_ + i % group_,
                     row % key_tokens_, key);
    }
  }

  void expect_score(Index query_row, Index head, Index key_token, const Bounded& key) {
    const Score score = score_of(queries_.initial_head(query_row, head), key);
    Bounded& scores = element_at(expected_, query_row * heads_ + head);
    element_at(scores.values, key_token) = score.value * scale_;
    element_at(scores.bounds, key_token) = score.bound * std::fabs(scale_);
  }

  static constexpr Index unit = detail::Element<Key>::channels;

  Draw& draw_;
  Plan plan_ = random_plan(draw_, unit, 900);
  Index channels_ = plan_.spec().head_dim + (draw_.one_in(6) ? unit * draw_.between(1, 3) : 0);
  Index first_channel_ = draw_.one_in(6) ? draw_.between(0, channels_ - plan_.spec().rotary_dim)
                                         : plan_.spec().rotary_offset;
  Index batches_ = draw_.one_in(3) ? 2 : 1;
  Index tokens_ = draw_.one_in(2) ? 1 : draw_.between(2, 5);
  Index key_tokens_ = draw_.between(1, draw_.one_in(4) && channels_ < 200 ? 75 : 9);
  Index key_heads_ = plan_.head_sets() * draw_.between(1, 2);
  Index group_ = draw_.one_in(3) ? 1 : draw_.between(2, 9);
  Index heads_ = key_heads_ * group_;
  double scale_ = draw_.real();
  bool is_paged_ = draw_.one_in(3);
  Index block_ = draw_.between(1, 8);
  Index blocks_ = batches_ * key_tokens_ / block_ + 1;
  std::vector<Index> slots_ = random_slots(draw_, batches_* key_tokens_, blocks_* block_);
  Arrays<GuardedBuffer> arrays_;
  const std::int32_t* held_slots_ = arrays_.hold<std::int32_t>(slots_);
  RandomPositions<GuardedBuffer> positions_{draw_, batches_, key_tokens_, plan_.axes(),
                                            draw_.one_in(3) && plan_.axes() == 1};
  RandomArray<Query, GuardedBuffer> queries_{draw_, batches_, tokens_, heads_, channels_};
  RandomArray<Key, GuardedBuffer> keys_{draw_, is_paged_ ? blocks_ : batches_,
                                        is_paged_ ? block_ : key_tokens_, key_heads_, channels_};
  RandomArray<float, GuardedBuffer> out_{draw_, batches_, tokens_, heads_, key_tokens_};
  std::vector<Bounded> expected_;
};

template <class Query, class Key>
void check_random_scores() {
  for (std::uint64_t seed = 0, seeds = random_cases(100); seed < seeds; ++seed) {
    Draw draw(seed * 100 + sizeof(Key));
    RandomScores<Query, Key> call(draw);
    for (const Isa isa : supported_isas())
      ASSERT_EQ(call.mismatch(isa), "") << "seed " << seed << " on " << isa_name(isa);
  }
}

TEST(RandomScores, FloatKeys) { check_random_scores<float, float>(); }
TEST(RandomScores, F16Keys) { check_random_scores<float, f16>(); }
TEST(RandomScores, Bf16QueriesAndKeys) { check_random_scores<bf16, bf16>(); }
TEST(RandomScores, Fp8Keys) { check_random_scores<float, fp8>(); }
TEST(RandomScores, Q8Keys) { check_random_scores<float, q8_0>(); }

FASTROPE_ON_EVERY_ISA(Scores);

TEST_P(Scores, AreThoseOfTheWorkedExample) {
  const std::vector<float> queries{1, 0, 0, 0, 0, 0, 1, 1};
  const std::vector<float> keys = elements<float>(joined({worked::x, worked::x, worked::x}));
  const int positions[] = {7, 1, 5};
  std::vector<float> out(6);
  ASSERT_TRUE(succeeds(scores(
      plan_for(worked::spec), Positions::list(positions, 3), token_major(queries.data(), 1, 2, 4),
      token_major(keys.data(), 3, 1, 4), token_major(out.data(), 1, 2, 3))));
  EXPECT_TRUE(close_to(out, {-1.2170575, -1.9841106, 3.160435, 7.0487831, 6.4821776, 3.9870217},
                       2 * worked::tolerance));
}

TEST_P(Scores, HaveTheSameBitsInAnyPartsAndAsTheCacheGrows) {
  const Plan plan = plan_for({72, 10000, Pairing::interleaved});
  const std::vector<float> queries = random_elements(6 * 72, 1);
  const std::vector<f16> keys = random_elements<f16>(70 * 2 * 72, 2);
  const auto q = token_major(queries.data(), 1, 6, 72);
  std::vector<float> whole(6 * 70);
  std::vector<float> split(6 * 70);
  const auto from = Positions::starting_at(Index{1} << 40);
  ASSERT_TRUE(succeeds(scores(plan, from, q, token_major(keys.data(), 70, 2, 72),
                              token_major(whole.data(), 1, 6, 70))));
  auto call = make_scores_call(plan, q, token_major(keys.data(), 0, 2, 72),
                               token_major<float>(nullptr, 1, 6, 0));
  ASSERT_TRUE(succeeds(call->run(from)));
  ASSERT_TRUE(succeeds(
      call->rebind(q, token_major(keys.data(), 70, 2, 72), token_major(split.data(), 1, 6, 70))));
  for (Index part = 0; part < 7; ++part) ASSERT_TRUE(succeeds(call->run({part, 7}, from)));
  EXPECT_TRUE(same_bits(split, whole));
}

constexpr Index run_tokens = 102;

/// Two batch entries of two key heads, long enough for tiles that share their angles. `at` has the
/// position of each key token.
template <class Query, class Key>
void check_long_runs(const Plan& plan, const Positions& positions, const Values& at, Index group) {
  const Index channels = plan.spec().head_dim;
  const Index heads = 2 * group;
  const std::vector<Query> queries = random_elements<Query>(2 * heads * channels, 1);
  const std::vector<Key> keys = random_elements<Key>(2 * run_tokens * 2 * channels, 2);
  std::vector<float> whole(static_cast<std::size_t>(2 * heads * run_tokens));
  std::vector<float> split(whole.size());
  const auto run = [&](Part part, std::vector<float>& out) {
    return scores(part, plan, positions, token_major(queries.data(), 2, 1, heads, channels),
                  token_major(keys.data(), 2, run_tokens, 2, channels),
                  token_major(out.data(), 2, 1, heads, run_tokens));
  };
  ASSERT_TRUE(succeeds(run({}, whole)));
  for (Index part = 0; part < 3; ++part) ASSERT_TRUE(succeeds(run({part, 3}, split)));
  EXPECT_TRUE(same_bits(split, whole));

  for (Index row = 0; row < 2 * run_tokens; ++row) {
    const auto turns = turns_at<float>(plan, Action::rotate, 0,
                                       [&](Index /*axis*/) { return element_at(at, row); });
    for (Index key_head = 0; key_head < 2; ++key_head) {
      Bounded key{doubles(keys.data() + (2 * row + key_head) * channels, channels),
                  Values(static_cast<std::size_t>(channels))};
      apply_turns(key, turns, plan.spec(), plan.spec().rotary_offset);
      const Index first = row / run_tokens * heads + key_head * group;
      for (Index head = first; head < first + group; ++head) {
        const Score score = score_of(doubles(queries.data() + head * channels, channels), key);
        ASSERT_NEAR(element_at(whole, head * run_tokens + row % run_tokens), score.value,
                    score.bound);
      }
    }
  }
}

/// Runs of equal length that count up from each of `firsts`.
Values runs_from(const Values& firsts) {
  Values at;
  for (const double first : firsts) {
    for (Index t = 0; t < 2 * run_tokens / count(firsts); ++t)
      at.push_back(first + static_cast<double>(t));
  }
  return at;
}

/// Heads that fill whole registers have a kernel of their own, and bf16 has its own order of pairs.
TEST_P(Scores, AreRightAlongRunsOfPositionsForEachKindOfHead) {
  const Values at = runs_from({1e6, -20, 0x1p32 - 9, 77});
  const std::vector<std::int64_t> list(at.begin(), at.end());
  const auto positions = Positions::list(list.data(), count(list));
  Index group = 0;
  for (const Pairing pairing : {Pairing::half, Pairing::interleaved}) {
    for (const Spec& spec : {Spec{128, 1e4, pairing}, Spec{96, 1e4, pairing, 32, 16},
                             Spec{200, 1e4, pairing}, Spec{64, 1e4, pairing, 22, 7}}) {
      SCOPED_TRACE(++group);
      const Plan plan = *make_plan(spec, Yarn{4, 64})->with_isa(GetParam());
      check_long_runs<float, f16>(plan, positions, at, group);
      check_long_runs<bf16, bf16>(plan, positions, at, 9 - group);
    }
  }
}

TEST_P(Scores, AreRightAlongRunsOfEachKindOfPositions) {
  const Plan plan = plan_for({32, 1e4, Pairing::interleaved});
  const auto check = [&](const Positions& positions, const Values& at) {
    check_long_runs<float, float>(plan, positions, at, 3);
  };
  check(Positions::starting_at(-40), runs_from({-40, -40}));
  check(Positions::all(9), Values(2 * run_tokens, 9));
  const double offsets[] = {0.375, 0x1p40};
  check(Positions::starting_at(offsets, 2), runs_from({0.375, 0x1p40}));
  const int starts[] = {0, 68, 136, 204};
  const int firsts[] = {5, 0, 900};
  check(Positions::ragged(starts, firsts, 3), runs_from({5, 0, 900}));

  // One list for both batch entries, whose second half wraps to 0 in 32 bits.
  std::vector<std::uint32_t> list;
  for (const double at : runs_from({3, 0x1p32 - 20, 3, 0x1p32 - 20}))
    list.push_back(static_cast<std::uint32_t>(std::fmod(at, 0x1p32)));
  check(Positions::list(list.data(), run_tokens), Values(list.begin(), list.end()));
}

TEST(ScoresRefusals, NameTheCause) {
  const Plan plan = *make_plan(worked::spec);
  std::vector<float> data(100, 1);
  const auto q = token_major(data.data(), 1, 4, 4);
  const auto keys = token_major(data.data() + 16, 3, 2, 4);
  const auto out = token_major(data.data() + 64, 1, 4, 3);
  const auto at = Positions::starting_at(0);
  const int slots[] = {0, 1, 3};
  EXPECT_TRUE(refused(scores(plan, at, q, token_major(keys.data, 3, 3, 4), out), Code::bad_view,
                      "multiple"));
  EXPECT_TRUE(refused(scores(plan, at, q, token_major(keys.data, 2, 2, 4), out), Code::bad_view,
                      "tokens differ"));
  EXPECT_TRUE(refused(scores(plan, at, q, token_major(keys.data, 3, 2, 6), out), Code::bad_view,
                      "head_dim"));
  EXPECT_TRUE(refused(scores(plan, at, token_major(q.data, 1, 4, 2), keys, out), Code::bad_view,
                      "channels"));
  EXPECT_TRUE(refused(scores(plan, at, q, keys, token_major(out.data, 1, 2, 3)), Code::bad_view,
                      "out must"));
  EXPECT_TRUE(refused(scores(plan, at, q, keys, token_major<float>(nullptr, 1, 4, 3)),
                      Code::bad_view, "null"));
  EXPECT_TRUE(refused(scores(plan, at, q, operand(keys).rms_norm(nullptr, 0), out),
                      Code::bad_operand, "norm"));
  EXPECT_TRUE(refused(scores(plan, at, q, keys, out, HUGE_VAL), Code::bad_operand, "scale"));
  EXPECT_TRUE(
      refused(scores(plan, at, q, operand(keys, slots, 3), out), Code::bad_slots, "past the end"));
  EXPECT_TRUE(
      refused(scores(plan, at, q, operand(keys, slots, 2), out), Code::bad_slots, "number"));
  EXPECT_TRUE(refused(scores(plan, Positions::list(slots, 2), q, keys, out), Code::bad_positions,
                      "number"));
  EXPECT_TRUE(refused(scores(Part{2, 2}, plan, at, q, keys, out), Code::bad_part, "index"));
  EXPECT_TRUE(refused(scores(plan, at, q, keys, token_major(data.data() + 39, 1, 4, 3)),
                      Code::overlap, "keys"));
  EXPECT_TRUE(refused(scores(plan, Positions::list(out.data, 3), q, keys, out), Code::overlap,
                      "positions"));
  EXPECT_TRUE(refused(scores(plan, at, q, keys, Heads<float>{out.data, 1, 1, 4, 3, 0, 0, 2}),
                      Code::overlap, "rows"));
  EXPECT_EQ(data, std::vector<float>(100, 1));
}

}  // namespace fastrope::test::scores_test
