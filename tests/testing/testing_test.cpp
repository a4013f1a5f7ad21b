// The verifier and the identifier, on a plain implementation with one fault at a time.

#include <gmock/gmock.h>

#include <cmath>
#include <functional>

#include <fastrope/matchers.hpp>

#include "support/values.hpp"

namespace fastrope::test::testing_test {

using Kind = MistakeKind;

/// RoPE as an engine's author writes it, with a knob for each way to get it wrong.
struct Handmade {
  Spec spec;
  Values frequencies;
  double magnitude;
  Pairing table_pairing = spec.pairing;
  Index position_offset = 0;
  Index skipped_pairs = 0;
  double second_sign = 1;
  double other_channels = 1;
  std::function<double(double, double)> angle = std::multiplies<>();

  explicit Handmade(const Plan& plan)
      : spec(plan.spec()), frequencies(test::frequencies(plan)), magnitude(plan.magnitude()) {}

  template <class T>
  void operator()(T* head, Index position) const {
    const Values x = doubles(head, spec.head_dim);
    const Index pairs = spec.rotary_dim / 2;
    const bool half = spec.pairing == Pairing::half;
    for (Index c = 0; c < spec.head_dim; ++c)
      head[c] = from_double<T>(to_double(head[c]) * other_channels);
    for (Index c = 0; c < spec.rotary_dim; ++c) {
      if ((half ? c % pairs : c / 2) >= pairs - skipped_pairs) continue;
      const bool is_first = half ? c < pairs : c % 2 == 0;
      const Index partner = half ? (c + pairs) % (2 * pairs) : c ^ 1;
      const double turn = angle(static_cast<double>(position + position_offset),
                                frequencies[static_cast<std::size_t>(
                                    table_pairing == Pairing::half ? c % pairs : c / 2)]);
      const double* const own = x.data() + spec.rotary_offset;
      head[spec.rotary_offset + c] =
          from_double<T>(magnitude * (own[c] * std::cos(turn) + (is_first ? -1 : second_sign) *
                                                                    own[partner] * std::sin(turn)));
    }
  }
};

Pairing other(Pairing pairing) {
  return pairing == Pairing::half ? Pairing::interleaved : Pairing::half;
}

double through_bf16(double value) { return to_double(from_double<bf16>(value)); }

double in_float32(double position, double frequency) {
  return static_cast<float>(position) * static_cast<float>(frequency);
}

Subject strictly(const Handmade& rope) {
  Subject strict = subject(rope);
  strict.strictness = Strictness::strict;
  return strict;
}

std::vector<Kind> kinds(const Subject& subject, const Plan& plan) {
  const std::vector<Mistake> mistakes = find_mistakes(subject, plan);
  std::vector<Kind> found(mistakes.size());
  std::transform(mistakes.begin(), mistakes.end(), found.begin(),
                 [](const Mistake& mistake) { return mistake.kind; });
  return found;
}

TEST(Reference, GivesTheWorkedValues) {
  const Reference reference(*make_plan(worked::spec));
  EXPECT_TRUE(close_to(reference.rotate(1, worked::x), worked::at_1, 1e-7));
  EXPECT_EQ(reference.mismatch(1, worked::x, worked::at_1, precision_of<float>), "");
  EXPECT_THAT(reference.mismatch(2, worked::x, worked::at_1, precision_of<float>),
              testing::HasSubstr("channel 0"));
  EXPECT_THAT(reference.mismatch(1, worked::x, Values(4, std::nan("")), precision_of<float>),
              testing::HasSubstr("nan"));
  EXPECT_THAT(reference.mismatch(1, {1}, {1}, precision_of<float>),
              testing::HasSubstr("4 channels"));
  EXPECT_NEAR(
      Reference(*make_plan({8, 100, Pairing::interleaved}, Axial{2})).matrix_at({2, 3})(7, 6),
      std::sin(0.3), 1e-15);
}

TEST(Identify, RecoversAllThatDefinesARope) {
  for (const Pairing pairing : {Pairing::half, Pairing::interleaved}) {
    const Plan plan = *make_plan({80, 500000, pairing, 48, 20}, Yarn{4, 4096});
    Handmade backwards(plan);
    backwards.frequencies = times(-1, backwards.frequencies);
    const Identity found = identify(subject(backwards), 80);
    ASSERT_EQ(found.form, Form::rotation);
    EXPECT_EQ(found.spec.pairing, pairing);
    EXPECT_EQ(found.spec.rotary_offset, 20);
    EXPECT_EQ(found.spec.rotary_dim, 48);
    EXPECT_NEAR(found.spec.base, 500000, 1);
    EXPECT_TRUE(found.reversed);
    EXPECT_NEAR(found.magnitude, 1.1386294, 1e-6);
    EXPECT_TRUE(close_to(found.frequencies, backwards.frequencies, 1e-11));
    EXPECT_EQ(found.angle_noise, 0);
  }
}

template <class T>
void expect_clean(const Plan& plan) {
  const auto ours = [&](T* head, Index position) {
    EXPECT_TRUE(succeeds(
        rotate(plan, Positions::all(position), token_major(head, 1, 1, plan.spec().head_dim))));
  };
  EXPECT_THAT(subject<T>(ours, 10'000'000), implements(plan));
  EXPECT_THAT(subject<T>(Handmade(plan)), implements(plan));
}

TEST(Mistakes, AreNotFoundInARightImplementation) {
  for (const Result<Plan>& plan :
       {make_plan({128, 5e5, Pairing::half}, Llama3{8, 8192}),
        make_plan({24, 1e4, Pairing::interleaved, 16, 8}, Yarn{40, 4096}),
        make_plan({32, 1e6, Pairing::half}, Proportional{0.25}),
        make_plan({2, 1e4, Pairing::half})}) {
    expect_clean<float>(*plan);
    expect_clean<double>(*plan);
    expect_clean<f16>(*plan);
    expect_clean<bf16>(*plan);
  }
}

struct Fault {
  Kind kind;
  const char* words;
  std::function<void(Handmade&)> plant;
};

void expect_named(const Plan& plan, const std::vector<Fault>& faults) {
  for (const Fault& fault : faults) {
    Handmade broken(plan);
    fault.plant(broken);
    const std::vector<Mistake> mistakes = find_mistakes(strictly(broken), plan);
    ASSERT_EQ(mistakes.size(), 1U)
        << fault.words << (mistakes.empty() ? "" : ", but: " + mistakes.back().words);
    EXPECT_EQ(mistakes[0].kind, fault.kind) << mistakes[0].words;
    EXPECT_THAT(mistakes[0].words, testing::HasSubstr(fault.words));
  }
}

TEST(Mistakes, AreEachNamedAlone) {
  for (const Pairing pairing : {Pairing::half, Pairing::interleaved}) {
    const Spec spec{72, 500000, pairing, 64};
    const Yarn yarn{4, 4096};
    const auto frequencies_of = [](const Spec& geometry, const Scaling& policy) {
      return frequencies(*make_plan(geometry, policy));
    };
    expect_named(
        *make_plan(spec, yarn),
        {
            {Kind::wrong_pairing, "wrong pairing",
             [](Handmade& r) { r.table_pairing = r.spec.pairing = other(r.spec.pairing); }},
            {Kind::mixed_pairings, "mixed",
             [](Handmade& r) { r.table_pairing = other(r.spec.pairing); }},
            {Kind::wrong_base, "it is 10000,",
             [&](Handmade& r) {
               r.frequencies = frequencies_of({64, 10000, pairing}, yarn);
             }},
            {Kind::scaling_missing, "missing",
             [&](Handmade& r) { r.frequencies = frequencies_of(spec, Unscaled{}); }},
            {Kind::scaling_inverted, "inverted",
             [&](Handmade& r) {
               r.frequencies = frequencies_of(spec, Yarn{0.25, 4096});
             }},
            {Kind::wrong_frequencies, "wrong frequencies",
             [&](Handmade& r) {
               r.frequencies = frequencies_of(spec, Yarn{4, 32768});
             }},
            {Kind::magnitude_missing, "missing", [](Handmade& r) { r.magnitude = 1; }},
            {Kind::magnitude_twice, "twice", [](Handmade& r) { r.magnitude *= r.magnitude; }},
            {Kind::wrong_magnitude, "it is 1.067",
             [](Handmade& r) { r.magnitude = std::sqrt(r.magnitude); }},
            {Kind::float32_angles, "float32", [](Handmade& r) { r.angle = in_float32; }},
            {Kind::bf16_angles, "bf16",
             [](Handmade& r) {
               r.angle = [](double p, double f) {
                 return through_bf16(through_bf16(p) * through_bf16(f));
               };
             }},
            {Kind::bf16_angles, "bf16",
             [](Handmade& r) { r.angle = [](double p, double f) { return through_bf16(p) * f; }; }},
            {Kind::bf16_angles, "bf16",
             [](Handmade& r) { r.angle = [](double p, double f) { return p * through_bf16(f); }; }},
            {Kind::positions_off, "off by 1", [](Handmade& r) { r.position_offset = 1; }},
            {Kind::positions_off, "off by -1", [](Handmade& r) { r.position_offset = -1; }},
            {Kind::tail_unrotated, "24 of the plan's 32", [](Handmade& r) { r.skipped_pairs = 8; }},
            {Kind::wrong_range, "8 to 71", [](Handmade& r) { r.spec.rotary_offset = 8; }},
            {Kind::wrong_direction, "other way",
             [](Handmade& r) { r.frequencies = times(-1, r.frequencies); }},
            {Kind::not_a_rotation, "signs", [](Handmade& r) { r.second_sign = -1; }},
            {Kind::not_a_rotation, "no channel", [](Handmade& r) { r.skipped_pairs = 32; }},
            {Kind::other_channels_changed, "outside",
             [](Handmade& r) { r.other_channels = r.magnitude; }},
        });
    expect_named(*make_plan(spec, Linear{4}),
                 {
                     {Kind::scaling_inverted, "inverted",
                      [](Handmade& r) { r.frequencies = times(16, r.frequencies); }},
                     {Kind::wrong_base, "it is 1000000,",
                      [&](Handmade& r) {
                        r.frequencies = frequencies_of({64, 1e6, pairing}, Linear{4});
                      }},
                 });
  }
}

TEST(Mistakes, AreNamedTogether) {
  const Plan plan = *make_plan({64, 500000, Pairing::half}, Yarn{4, 4096});
  Handmade broken(*make_plan({64, 500000, Pairing::interleaved}));
  broken.angle = in_float32;
  EXPECT_EQ(kinds(strictly(broken), plan),
            (std::vector{Kind::wrong_pairing, Kind::magnitude_missing, Kind::scaling_missing,
                         Kind::float32_angles}));
  EXPECT_EQ(kinds(subject(Handmade(*make_plan({64, 500000, Pairing::half, 32}))),
                  *make_plan({64, 500000, Pairing::half})),
            std::vector{Kind::tail_unrotated});
  EXPECT_EQ(kinds(subject([](float* head, Index /*position*/) { head[0] = std::nanf(""); }), plan),
            std::vector{Kind::not_a_rotation});
}

TEST(Verify, TellsThePropertiesApartAndStaysInRange) {
  const Plan plan = *make_plan({16, 10000, Pairing::half});
  const auto failures = [&](const Handmade& rope) {
    const Verification report = verify(subject(
                                           [&](float* head, Index position) {
                                             EXPECT_TRUE(position >= 0 && position <= 4095);
                                             rope(head, position);
                                           },
                                           4095),
                                       plan);
    return std::vector<bool>{report.relative.error > report.tolerance,
                             report.norm.error > report.tolerance,
                             report.additivity.error > report.tolerance,
                             report.agreement.error > report.tolerance, !report.ok()};
  };
  Handmade rope(plan);
  EXPECT_EQ(failures(rope), (std::vector{false, false, false, false, false}));
  rope.magnitude = 1.1;
  EXPECT_EQ(failures(rope), (std::vector{false, true, false, true, true}));
  rope.magnitude = 1;
  rope.angle = [](double p, double f) { return std::fmin(p, 2000) * f; };
  EXPECT_EQ(failures(rope), (std::vector{true, false, true, true, true}));
  const Verification clamped = verify(subject(rope, 4095), plan);
  EXPECT_GT(clamped.agreement.position, 2000);
  EXPECT_THAT(clamped.describe(), testing::HasSubstr("additivity: FAILED"));
}

TEST(Verify, AcceptsFloat32AnglesAndSaysSo) {
  const Plan plan = *make_plan({32, 500000, Pairing::half}, Llama3{8, 8192});
  Handmade rope(plan);
  EXPECT_THAT(verify(subject(rope), plan).describe(), testing::Not(testing::HasSubstr("float32")));
  rope.angle = in_float32;
  for (const Subject& usual :
       {subject<float>(rope), subject<double>(rope), subject<bf16>(rope, 1'000'000)}) {
    const Verification report = verify(usual, plan);
    EXPECT_TRUE(report.ok()) << report.describe();
    EXPECT_THAT(report.describe(), testing::HasSubstr("float32 angles"));
  }
  rope.position_offset = 1;
  EXPECT_EQ(kinds(subject(rope), plan), std::vector{Kind::positions_off});
}

TEST(Verify, FailsAFunctionThatDoesNothingHoweverFarItGoes) {
  const Plan plan = *make_plan({16, 10000, Pairing::half});
  for (const Index highest : {Index{1}, Index{1} << 50, Index{INT64_MAX}}) {
    const Subject idle = subject([](float* /*head*/, Index /*position*/) {}, highest);
    EXPECT_FALSE(verify(idle, plan).ok()) << highest;
    EXPECT_FALSE(find_mistakes(idle, plan).empty());
  }
  EXPECT_THAT(worked::x, testing::Not(is_rotation_of(worked::x, *make_plan(worked::spec), 0x1p60)));
}

TEST(Verify, SeesTheSlowestPairInSixteenBits) {
  const Plan plan = *make_plan({128, 500000, Pairing::half}, Llama3{8, 8192});
  Handmade rope(plan);
  rope.skipped_pairs = 1;
  for (const Index highest : {20, 131071})
    EXPECT_EQ(kinds(subject<bf16>(rope, highest), plan), std::vector{Kind::tail_unrotated});
}

TEST(Verify, FindsAFaultAtOneEdgeOfATable) {
  const Plan plan = *make_plan({4, 10000, Pairing::half});
  const auto wrong_at = [&](Index edge) {
    return subject(
        [edge, rope = Handmade(plan)](float* head, Index position) {
          rope(head, position == edge ? 0 : position);
        },
        1 << 20);
  };
  for (const Index edge : {0x2000, 0x1FFF, 0x2001, 77, 1500, 40960, 128'000, 163'839, 1'010'000}) {
    EXPECT_EQ(verify(wrong_at(edge), plan).agreement.position, edge);
    const std::vector<Mistake> mistakes = find_mistakes(wrong_at(edge), plan);
    ASSERT_EQ(mistakes.size(), 1U) << edge;
    EXPECT_EQ(mistakes[0].words, "position " + std::to_string(edge) + " is not rotated");
  }
  Subject odd = wrong_at(54322);
  odd.edges = {54321};
  EXPECT_FALSE(verify(odd, plan).ok());
}

TEST(Verify, DoesNotPassWhatItCannotTell) {
  const Spec spec{4, 10000, Pairing::half};
  const Plan plan = *make_plan(spec);
  const Handmade rope(plan);
  const std::vector cannot_tell{Kind::cannot_tell};
  EXPECT_EQ(kinds(subject(rope), *make_plan(spec, MRope{{1, 1}, Sections::contiguous})),
            cannot_tell);
  EXPECT_EQ(kinds(subject(rope), *make_plan(spec, PerHead{{{1, 0.01}, {0.5, 0.2}}})), cannot_tell);
  EXPECT_EQ(kinds(subject(rope, Index{1} << 60), plan), cannot_tell);
}

TEST(Verify, LetsARaisedToleranceExcuseOnlySmallErrors) {
  const Plan plan = *make_plan({16, 1e9, Pairing::half});
  Handmade rope(plan);
  const auto passes_within = [&](double tolerance) {
    Subject loose = subject(rope);
    loose.tolerance = tolerance;
    return verify(loose, plan).ok();
  };
  rope.magnitude = 1.001;
  EXPECT_FALSE(passes_within(1e-4));
  EXPECT_TRUE(passes_within(1e-2));
  EXPECT_FALSE(passes_within(3));
  rope.magnitude = 1;
  rope.skipped_pairs = 1;  // It should turn by 0.002 radians at most.
  EXPECT_FALSE(passes_within(1e-2));
}

TEST(Matchers, ExplainAFailure) {
  const Plan plan = *make_plan(worked::spec);
  EXPECT_THAT(elements<float>(worked::at_5), is_rotation_of(worked::x, plan, 5));
  EXPECT_THAT(elements<bf16>(worked::at_5), is_rotation_of(worked::x, plan, 5));
  EXPECT_THAT(elements<float>(worked::at_5), testing::Not(is_rotation_of(worked::x, plan, 7)));
  testing::StringMatchResultListener explanation;
  EXPECT_FALSE(testing::ExplainMatchResult(
      implements(plan), subject(Handmade(*make_plan({4, 10000, Pairing::interleaved}))),
      &explanation));
  EXPECT_THAT(explanation.str(), testing::HasSubstr("wrong pairing"));
}

}  // namespace fastrope::test::testing_test
