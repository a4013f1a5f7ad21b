// The check of a whole tensor, on right and wrong engines.

#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include <fastrope/testing.hpp>

#include "support/values.hpp"
#include "testing/engine.hpp"

namespace fastrope::test::check_test {

using engine::Engine;
using engine::Site;
using engine::Tensor;
using testing::HasSubstr;
using Kind = MistakeKind;

const Spec llama{128, 500000, Pairing::half};

testing::AssertionResult passes(const Report& report) {
  return testing::AssertionResult(report.ok()) << report.describe();
}

/// Whether the report has one mistake, which starts with `words`.
testing::AssertionResult names(const Report& report, Kind kind, const std::string& words) {
  return testing::AssertionResult(report.mistakes.size() == 1 && report.mistakes[0].kind == kind &&
                                  report.mistakes[0].words.rfind(words, 0) == 0)
         << report.describe() << "in place of: " << words;
}

TEST(Check, AcceptsFloat32AnglesAndSaysSo) {
  const Plan plan = *make_plan(llama, Llama3{8, 8192});
  for_each_type([&](auto type) {
    Tensor<decltype(type)> tensor(plan, 2, 8, 2, 1'000'000);
    const Report report = tensor.run({plan}).check();
    EXPECT_TRUE(passes(report));
    EXPECT_TRUE(report.float32_angles);
    EXPECT_THAT(report.describe(), HasSubstr("float32 angles"));
    EXPECT_TRUE(names(tensor.check(Strictness::strict), Kind::float32_angles, "float32 angles"));
    EXPECT_EQ(tensor.run({plan, false}).check().describe(), "ok\n");
    EXPECT_TRUE(passes(tensor.check(Strictness::strict)));
  });
}

template <class T>
void expect_mistakes_named(Index first) {
  SCOPED_TRACE(first);
  const Spec spec{72, 200000, Pairing::half, 64};
  const Yarn yarn{4, 4096};
  const Plan plan = *make_plan(spec, yarn);
  Tensor<T> tensor(plan, 3, 6, 6, first);
  const auto skipping = [&](const std::function<bool(Site)>& skips) {
    Engine engine{plan};
    engine.skips = skips;
    return tensor.run(engine).check();
  };
  EXPECT_TRUE(names(skipping([](Site) { return true; }), Kind::not_rotated, "nothing is rotated"));
  EXPECT_TRUE(names(skipping([](Site s) { return s.head == 4; }), Kind::not_rotated,
                    "head 4 is not rotated"));
  EXPECT_TRUE(names(skipping([](Site s) { return s.token > 3 && s.batch == 1; }), Kind::not_rotated,
                    "tokens 4 to 5 of batch entry 1 are not rotated"));
  EXPECT_TRUE(names(skipping([](Site s) { return s.pair == 31; }), Kind::tail_unrotated,
                    "pair 31, the slowest, is not rotated"));
  EXPECT_TRUE(names(skipping([](Site s) { return s.pair >= 24 && s.head == 0; }),
                    Kind::tail_unrotated, "head 0: pairs 24 to 31 are not rotated"));

  const auto placing = [&](const std::function<double(Site)>& position) {
    Engine engine{plan};
    engine.position = position;
    return tensor.run(engine).check();
  };
  const auto own = [&](Site site) { return tensor.position(site); };
  EXPECT_TRUE(names(placing([&](Site s) {
                      return own({0, s.token, 0, 0, 0});
                    }),
                    Kind::another_entrys_positions,
                    "batch entries 1 to 2: the positions of batch entry 0 are used"));
  EXPECT_TRUE(names(placing([&](Site s) { return own(s) + 1; }), Kind::positions_off,
                    "positions are off by 1:"));
  EXPECT_TRUE(names(placing([&](Site s) { return own(s) - (s.batch == 2 ? 300 : 0); }),
                    Kind::positions_off, "batch entry 2: positions are off by -300:"));
  EXPECT_TRUE(names(placing([&](Site s) { return own(s) - (s.token == 3 ? 1 : 0); }),
                    Kind::positions_off, "token 3: positions are off by -1:"));
  EXPECT_TRUE(names(placing([](Site s) { return static_cast<double>(s.head); }),
                    Kind::wrong_positions, "wrong positions: a head's index"));
  EXPECT_TRUE(names(placing([&](Site s) { return -own(s); }), Kind::wrong_direction, "wrong dir"));
  EXPECT_TRUE(names(placing([&](Site s) { return 2 * own(s); }), Kind::rotated_twice, "rotated"));
  EXPECT_TRUE(names(placing([&](Site s) { return own(s) / 3; }), Kind::wrong_frequencies,
                    "wrong scaling factor: all angles are 0.3333 times"));

  const auto under = [&](const Spec& other) {
    return tensor.run({*make_plan(other, yarn)}).check();
  };
  EXPECT_TRUE(names(under({72, 10000, Pairing::half, 64}), Kind::wrong_base,
                    "wrong base: it is 10000, and the plan's is 200000"));
  EXPECT_TRUE(
      names(under({72, 1.5e6, Pairing::half, 64}), Kind::wrong_base, "wrong base: it is 1500000,"));
  EXPECT_TRUE(names(under({72, 200000, Pairing::interleaved, 64}), Kind::wrong_pairing,
                    "wrong pairing: it is interleaved"));
  EXPECT_TRUE(names(under({72, 200000, Pairing::half, 64, 8}), Kind::wrong_range,
                    "wrong rotary range: channels 8 to 71"));
  EXPECT_TRUE(names(tensor.run({plan, true, true, 1}).check(), Kind::magnitude_missing, "the mag"));
}

TEST(Check, NamesEachMistakeAndWhereItIs) {
  for (const Index first : {0, 100'000}) {
    expect_mistakes_named<float>(first);
    expect_mistakes_named<bf16>(first);
  }
}

TEST(Check, NamesSeveralMistakes) {
  const Plan plan = *make_plan(llama, Yarn{4, 4096});
  Tensor<float> tensor(plan, 1, 8, 4, 5000);
  Engine engine{*make_plan({128, 500000, Pairing::interleaved})};
  engine.skips = [](Site site) { return site.head == 3; };
  std::vector<Kind> kinds;
  for (const Mistake& mistake : tensor.run(engine).check().mistakes) kinds.push_back(mistake.kind);
  EXPECT_THAT(kinds, testing::UnorderedElementsAre(Kind::not_rotated, Kind::wrong_pairing,
                                                   Kind::magnitude_missing, Kind::scaling_missing));
}

TEST(Check, SeesOneWrongChannel) {
  const Plan plan = *make_plan({8, 10000, Pairing::half, 4, 2});
  Tensor<float> tensor(plan, 2, 3, 2, 10);
  for (std::size_t channel = 0; channel < 8; ++channel) {
    const bool rotates = channel >= 2 && channel < 6;
    float& last = tensor.run({plan}).after[tensor.after.size() - 8 + channel];
    last = rotates ? last + 1e-4F : std::nextafter(last, 9.0F);
    EXPECT_THAT(tensor.check().describe(), HasSubstr("head 1 of token 2 of batch entry 1: "));
    last = std::nanf("");
    EXPECT_THAT(tensor.check().describe(), HasSubstr("NaN"));
  }
}

TEST(Check, SeesTheSlowestPairWhereTheDataAllow) {
  const Plan plan = *make_plan(llama, Llama3{8, 8192});
  Engine lazy{plan};
  lazy.skips = [](Site site) { return site.pair == 63; };
  // It has turned by 0.0003 radians, which moves few bf16 values.
  EXPECT_EQ(Tensor<bf16>(plan, 1, 16, 8, 1000).run(lazy).check().describe(),
            "pair 63, the slowest, is not rotated\n");

  // At 0.006 radians, 1.5 moves by just one step.
  Tensor<bf16> flat(plan, 1, 1, 1, 20000);
  std::fill(flat.before.begin(), flat.before.end(), bf16(1.5F));
  EXPECT_TRUE(names(flat.run(lazy).check(), Kind::tail_unrotated, "pair 63"));
  flat.coordinates = {7000};
  const Report blind = flat.run(lazy).check();
  EXPECT_TRUE(passes(blind));
  EXPECT_THAT(blind.describe(), HasSubstr("pair 63; higher positions can"));
}

TEST(Check, AcceptsATruncatedResultButNotCoarserTables) {
  const Plan plan = *make_plan(llama);
  Tensor<bf16> narrow(plan, 1, 8, 2, 300);
  Tensor<float> wide(plan, 1, 8, 2, 300);
  const auto widen = [](bf16 value) { return static_cast<float>(value); };
  std::transform(narrow.before.begin(), narrow.before.end(), wide.before.begin(), widen);
  wide.run({plan});
  for (std::size_t i = 0; i < wide.after.size(); ++i) {
    std::uint32_t bits = 0;
    std::memcpy(&bits, &wide.after[i], sizeof bits);
    narrow.after[i].bits = static_cast<std::uint16_t>(bits >> 16);
  }
  EXPECT_TRUE(passes(narrow.check()));
  narrow.run({plan});
  std::transform(narrow.after.begin(), narrow.after.end(), wide.after.begin(), widen);
  EXPECT_TRUE(names(wide.check(), Kind::coarse_rounding, "results are off by under 2%"));
}

TEST(Check, KnowsAxesAndHeadSets) {
  const Spec spec{32, 10000, Pairing::half};
  const Plan plan = *make_plan(spec, MRope{{4, 6, 6}, Sections::contiguous});
  Tensor<f16> tensor(plan, 2, 8, 2, 100);
  EXPECT_TRUE(passes(tensor.run({plan}).check()));
  EXPECT_TRUE(names(tensor.run({*make_plan(spec)}).check(), Kind::wrong_axes,
                    "wrong axes: coordinate 0 is used for all"));
  EXPECT_THAT(check_rotation(plan, Positions::list(tensor.coordinates.data(), 16),
                             tensor.view(tensor.before), tensor.view(tensor.after))
                  .notes,
              testing::Contains(HasSubstr("two axes have the same coordinates")));
  EXPECT_TRUE(names(tensor.run({*make_plan(spec, MRope{{4, 6, 6}, Sections::interleaved})}).check(),
                    Kind::wrong_axes, "wrong axes: pairs follow other axes"));
  Engine swapped{plan};
  swapped.position = [&](Site s) {
    return tensor.position({s.batch, s.token, 0, (3 - s.axis) % 3, 0});
  };
  EXPECT_TRUE(names(tensor.run(swapped).check(), Kind::wrong_axes, "wrong axes: 1 and 2 are"));

  const Plan per_head = *make_plan({4, 10000, Pairing::half}, PerHead{{{1, 0.1}, {0.7, 0.02}}});
  Tensor<float> grouped(per_head, 1, 8, 4, 100);
  Engine engine{per_head};
  EXPECT_TRUE(passes(grouped.run(engine).check()));
  engine.head_set = [](Index head) { return head % 2; };
  EXPECT_TRUE(names(grouped.run(engine).check(), Kind::wrong_head_set, "heads 1 to 2: the sets"));
}

TEST(Check, TakesAnyPositionsStridesAndTypes) {
  const Plan plan = *make_plan({8, 100, Pairing::interleaved, 6});
  Tensor<float> tensor(plan, 2, 2, 3, 0);
  const std::int32_t offsets[] = {-5, 40};
  const std::int32_t starts[] = {0, 3, 4};
  const float shared[] = {-0.25F, 7.5F};
  const std::pair<Positions, std::vector<double>> cases[] = {
      {Positions::starting_at(9), {9, 10, 9, 10}},
      {Positions::all(-3), {-3, -3, -3, -3}},
      {Positions::starting_at(offsets, 2), {-5, -4, 40, 41}},
      {Positions::ragged(starts, offsets, 2), {-5, -4, -3, 40}},
      {Positions::list(shared, 2), {-0.25, 7.5, -0.25, 7.5}}};
  for (const auto& [positions, values] : cases) {
    tensor.coordinates = values;
    tensor.run({plan});
    // Into f16, token-major, with a gap after each head.
    std::vector<f16> cache(2 * 2 * 3 * 10, f16(std::nanf("")));
    for (std::size_t i = 0; i < tensor.after.size(); ++i)
      cache[i / 48 * 60 + i / 8 % 2 * 30 + i / 16 % 3 * 10 + i % 8] = f16(tensor.after[i]);
    const Heads<const f16> after{cache.data(), 2, 2, 3, 8, 60, 30, 10};
    EXPECT_TRUE(passes(check_rotation(plan, positions, tensor.view(tensor.before), after)));
    EXPECT_FALSE(check_rotation(plan, Positions::all(9), tensor.view(tensor.before), after).ok());
  }
}

TEST(Check, DoesNotPassWhatItCannotTell) {
  const Plan plan = *make_plan(llama);
  const auto at = [&](Index first, bool float32_angles) {
    return Tensor<float>(plan, 1, 1, 2, first).run({plan, float32_angles}).check();
  };
  EXPECT_TRUE(names(at(0, false), Kind::cannot_tell, "cannot tell right from wrong: doing noth"));
  EXPECT_TRUE(passes(at(2'090'000, true)));
  Tensor<float> late(plan, 1, 1, 1, 2'090'001);
  late.run({plan}).coordinates = {2'090'000};
  EXPECT_TRUE(names(late.check(), Kind::positions_off, "positions are off by 1:"));
  EXPECT_TRUE(names(at(10'000'000, true), Kind::cannot_tell, "cannot tell"));
  EXPECT_TRUE(passes(at(Index{1} << 49, false)));
  EXPECT_TRUE(names(at(Index{1} << 52, false), Kind::cannot_tell, "cannot tell"));

  Tensor<float> tensor(plan, 1, 4, 2, 100);
  tensor.before[5] = std::nanf("");
  EXPECT_TRUE(names(tensor.run({plan}).check(), Kind::cannot_tell, "cannot tell"));
  std::fill(tensor.before.begin(), tensor.before.end(), 0.0F);
  EXPECT_TRUE(names(tensor.run({plan}).check(), Kind::cannot_tell, "cannot tell"));
}

TEST(Check, RefusesBadArguments) {
  const Plan plan = *make_plan(llama);
  Tensor<float> tensor(plan, 1, 4, 2, 100);
  const Heads<float> before = tensor.view(tensor.before);
  const auto refusal = [&](const Positions& positions, const Heads<float>& after) {
    const Report report = check_rotation(plan, positions, before, after);
    EXPECT_FALSE(report.ok() || report.status.ok());
    return report.describe();
  };
  Heads<float> after = tensor.view(tensor.after);
  EXPECT_THAT(refusal(tensor.positions(), before), HasSubstr("same memory"));
  EXPECT_THAT(refusal(Positions::list(tensor.coordinates.data(), 3), after),
              HasSubstr("number of positions"));
  after.data = nullptr;
  EXPECT_THAT(refusal(tensor.positions(), after), HasSubstr("null"));
  after.heads = 1;
  EXPECT_THAT(refusal(tensor.positions(), after), HasSubstr("shape"));
}

/// A random model, tensor and manner of computing must pass, and fail with each mistake.
template <class T>
void expect_random_engine_judged(unsigned seed) {
  SCOPED_TRACE(seed);
  std::mt19937 generator(seed);
  const auto pick = [&](auto... choices) {
    return std::array{choices...}[generator() % sizeof...(choices)];
  };
  const Index width = pick(32, 40, 64, 96, 128);
  const Spec spec{width + pick(0, 16), pick(1e4, 1.5e5, 5e5, 1e6, 8e6),
                  pick(Pairing::half, Pairing::interleaved), width};
  const Scaling scaling = pick(Scaling(Unscaled{}), Scaling(Linear{pick(3.0, 8.0, 32.0)}),
                               Scaling(Llama3{32, 8192}), Scaling(Yarn{40, 4096}));
  const Plan plan = *make_plan(spec, scaling);
  const Index batches = pick(2, 3);
  const Index tokens = pick(1, 5, 9);
  Tensor<T> tensor(plan, batches, tokens, 4, pick(30, 4000, 130'000, 1'000'000, 2'090'000), seed);
  const Engine right{plan, pick(true, false), pick(true, false)};
  EXPECT_TRUE(passes(tensor.run(right).check()));

  const auto expect_kind = [&](Kind kind, const char* words, const auto& plant) {
    Engine wrong = right;
    plant(wrong);
    const Report report = tensor.run(wrong).check();
    EXPECT_TRUE(names(report, kind, ""));
    EXPECT_THAT(report.describe(), HasSubstr(words));
  };
  expect_kind(Kind::not_rotated, "head 2 is",
              [](Engine& e) { e.skips = [](Site s) { return s.head == 2; }; });
  expect_kind(Kind::positions_off, "off by -1",
              [&](Engine& e) { e.position = [&](Site s) { return tensor.position(s) - 1; }; });
  expect_kind(Kind::another_entrys_positions, "entry 0 are used", [&](Engine& e) {
    e.position = [&](Site s) { return tensor.position({0, s.token, 0, 0, 0}); };
  });
  expect_kind(Kind::wrong_base, "it is 50000,", [&](Engine& e) {
    e.plan = *make_plan({spec.head_dim, 50000, spec.pairing, width}, scaling);
  });
  expect_kind(Kind::wrong_pairing, "wrong pairing", [&](Engine& e) {
    const Pairing other = spec.pairing == Pairing::half ? Pairing::interleaved : Pairing::half;
    e.plan = *make_plan({spec.head_dim, spec.base, other, width}, scaling);
  });
}

TEST(Check, JudgesRandomEngines) {
  unsigned seed = 0;
  for (int round = 0; round < 8; ++round)
    for_each_type([&](auto type) { expect_random_engine_judged<decltype(type)>(++seed); });
}

}  // namespace fastrope::test::check_test
