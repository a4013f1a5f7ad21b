#pragma once

// What the GPU calls promise, for any `Device` that can run them:
//
//     Device::Buffer<T>                          memory that it and the host can both use
//     Device::is_present()
//     Device(plan).run(action, positions, ...)   the call, waited for, and then its fault
//     Device(plan, table)                        the same, with the angles of a table

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <vector>

#include <fastrope/cuda/turn.cuh>
#include <fastrope/cuda/weights.cuh>
#include <fastrope/fastrope.hpp>

#include "support/model_cases.hpp"
#include "support/random/call.hpp"

namespace fastrope::test {

template <class Device>
class Contract : public testing::Test {
 protected:
  void SetUp() override {
    if (!Device::is_present()) GTEST_SKIP() << "There is no GPU.";
  }

  template <class T>
  static auto buffer(const std::vector<T>& values) {
    return typename Device::template Buffer<T>(values, Guard::after);
  }

  /// `[rows][head_sets]` of cosines and then sines.
  static std::vector<float> table_of(const Plan& plan, Index rows) {
    const Index pairs = plan.pairs();
    std::vector<float> values(static_cast<std::size_t>(prepared_size(plan, rows)));
    for (Index i = 0; i < rows * plan.head_sets(); ++i) {
      for (int pair = 0; pair < pairs; ++pair) {
        const cuda::Turn turn = cuda::turn_at(plan.view(), i / plan.head_sets(), pair,
                                              static_cast<int>(i % plan.head_sets()));
        element_at(values, 2 * i * pairs + pair) = turn.cos;
        element_at(values, (2 * i + 1) * pairs + pair) = turn.sin;
      }
    }
    return values;
  }

  /// With the call's plan, or half the time with a table where one can serve.
  template <class Call>
  static Status run_random(Call& call, Draw& draw) {
    const Plan& plan = call.plan();
    const bool by_table = call.table_rows() != 0 &&
                          (call.action() == Action::rotate || call.action() == Action::backward) &&
                          draw.one_in(2);
    const Index rows = by_table ? call.table_rows() : 1;
    auto values = buffer(table_of(plan, rows));
    const Index pairs = plan.pairs();
    const Table<float> table{plan.spec(),
                             TableLayout::plain,
                             values.data(),
                             values.data() + pairs,
                             rows,
                             pairs,
                             2 * pairs * plan.head_sets(),
                             plan.head_sets(),
                             2 * pairs};
    const Device device = by_table ? Device(plan, table) : Device(plan);
    return call.with_operands([&](const auto&... operands) {
      return device.run(call.action(), call.positions(), operands...);
    });
  }

  template <class Source, class Destination, Gain When>
  static void check_random_calls() {
    for (std::uint64_t seed = 0, seeds = random_cases(300); seed < seeds; ++seed) {
      Draw draw(seed);
      RandomCall<Source, Destination, When, Device::template Buffer, true> call(draw);
      ASSERT_TRUE(succeeds(run_random(call, draw))) << "seed " << seed;
      ASSERT_EQ(call.mismatch(), "") << "seed " << seed;
    }
  }

  static Values rotated_at(const Plan& plan, const Values& coordinates, const Values& head) {
    auto position = buffer(coordinates);
    auto data = buffer(elements<float>(head));
    const auto view = token_major(data.data(), 1, 1, count(head));
    EXPECT_TRUE(succeeds(Device(plan).run(
        Action::rotate, Positions::token_major(position.data(), 1, count(coordinates)), view)));
    return doubles(data.values());
  }
};
TYPED_TEST_SUITE_P(Contract);

TYPED_TEST_P(Contract, RandomPlainCallsMatchTheFormula) {
  this->template check_random_calls<float, float, Gain::none>();
  this->template check_random_calls<f16, f16, Gain::none>();
  this->template check_random_calls<bf16, bf16, Gain::none>();
  this->template check_random_calls<fp8, fp8, Gain::none>();
}

TYPED_TEST_P(Contract, RandomFusedCallsMatchTheFormula) {
  this->template check_random_calls<float, f16, Gain::before>();
  this->template check_random_calls<bf16, bf16, Gain::before>();
  this->template check_random_calls<bf16, fp8, Gain::before>();
  this->template check_random_calls<float, float, Gain::after>();
}

TYPED_TEST_P(Contract, ModelsRotateAsInTransformers) {
  Index tokens = 0;
  for_each_model_case([&](const Json& file) {
    const Plan plan = *expected_plan(file);
    expect_outputs(file, [&](const Values& position, const Values& input) {
      ++tokens;
      return this->rotated_at(plan, position, input);
    });
  });
  EXPECT_GT(tokens, 0);
}

TYPED_TEST_P(Contract, AnglesMeetTheirBound) {
  const Json file = read_json(cases_folder() / "angles.json");
  auto positions = this->buffer(file["positions"].get<std::vector<Index>>());
  const std::size_t tokens = file["positions"].size();
  for (const Json& entry : file["cases"]) {
    const auto width = entry["rotary_dim"].get<std::size_t>();
    const std::size_t u = 2 * entry["pair"].get<std::size_t>();
    std::vector<float> units(tokens * width);
    for (std::size_t t = 0; t < tokens; ++t) units[t * width + u] = 1;
    auto heads = this->buffer(units);
    const Plan plan = *make_plan({entry["rotary_dim"], entry["base"], Pairing::interleaved});
    const auto view =
        token_major(heads.data(), static_cast<Index>(tokens), 1, plan.spec().head_dim);
    ASSERT_TRUE(succeeds(
        TypeParam(plan).run(Action::rotate, Positions::list(positions.data(), view.tokens), view)));
    for (std::size_t t = 0; t < tokens; ++t) {
      const double bound = 1.5e-7 + 4e-16 * std::fabs(static_cast<double>(positions.data()[t]));
      EXPECT_TRUE(close_to(doubles(heads.data() + t * width + u, 2),
                           {entry["cos"][t], entry["sin"][t]}, bound));
    }
  }
}

TYPED_TEST_P(Contract, ASlotPastTheEndIsReportedAndNeverWritten) {
  auto keys = this->buffer(elements<float>(joined({worked::x, worked::x, worked::x, worked::x})));
  auto cache = this->buffer(std::vector<float>(8, 9));
  auto slots = this->buffer(std::vector<Index>{2, -1, 1, INT64_MAX});
  const auto key = operand(token_major(keys.data(), 4, 1, 4))
                       .into(token_major(cache.data(), 2, 1, 4), slots.data(), 4);
  TypeParam device(*make_plan(worked::spec));
  EXPECT_TRUE(refused(device.run(Action::rotate, Positions::starting_at(3), key), Code::bad_slots,
                      "past the end"));
  EXPECT_TRUE(
      close_to(doubles(cache.values()), joined({{9, 9, 9, 9}, worked::at_5}), worked::tolerance));

  slots.data()[0] = slots.data()[3] = -1;
  EXPECT_TRUE(succeeds(device.run(Action::rotate, Positions::starting_at(3), key)));
}

TYPED_TEST_P(Contract, ATokenWithABadPositionIsReportedAndSkipped) {
  auto heads = this->buffer(elements<float>(joined({worked::x, worked::x})));
  const auto view = token_major(heads.data(), 2, 1, 4);
  auto positions = this->buffer(Values{std::numeric_limits<double>::quiet_NaN(), 2});
  TypeParam device(*make_plan(worked::spec));
  EXPECT_TRUE(refused(device.run(Action::rotate, Positions::list(positions.data(), 2), view),
                      Code::bad_positions, "NaN"));
  EXPECT_TRUE(
      close_to(doubles(heads.values()), joined({worked::x, worked::at_2}), worked::tolerance));

  auto starts = this->buffer(std::vector<int>{0, 1});
  EXPECT_TRUE(refused(
      device.run(Action::rotate, Positions::ragged(starts.data(), positions.data() + 1, 1), view),
      Code::bad_positions, "ragged"));
  EXPECT_TRUE(
      close_to(doubles(heads.values()), joined({worked::at_2, worked::at_2}), worked::tolerance));
}

TYPED_TEST_P(Contract, BadArgumentsAreRefusedBeforeTheLaunch) {
  auto heads = this->buffer(elements<float>(joined({worked::x, worked::x})));
  const auto view = token_major(heads.data(), 2, 1, 4);
  const auto at_one = Positions::starting_at(1);
  const int* const unread = reinterpret_cast<const int*>(heads.data());
  TypeParam device(*make_plan(worked::spec));
  const auto run = [&](const Positions& positions, const Heads<float>& x) {
    return device.run(Action::rotate, positions, x);
  };
  EXPECT_TRUE(
      refused(device.run(Action::rotate, at_one, view, view), Code::overlap, "another operand"));
  EXPECT_TRUE(refused(run(at_one, token_major(heads.data(), 1, 1, 8)), Code::bad_view, "head_dim"));
  EXPECT_TRUE(refused(run(Positions::list(unread, 3), view), Code::bad_positions, "number"));
  EXPECT_TRUE(
      refused(run(Positions::ragged(unread, unread, 0), view), Code::bad_positions, "ragged"));
  EXPECT_TRUE(refused(run(at_one, token_major(heads.data(), Index{1} << 31, 1, 4)), Code::bad_view,
                      "2^30"));
  auto* const odd = reinterpret_cast<float*>(reinterpret_cast<char*>(heads.data()) + 1);
  EXPECT_TRUE(refused(run(at_one, token_major(odd, 1, 1, 4)), Code::bad_view, "aligned"));
  EXPECT_TRUE(succeeds(run(at_one, token_major<float>(nullptr, 0, 1, 4))));
  EXPECT_EQ(doubles(heads.values()), joined({worked::x, worked::x}));
}

TYPED_TEST_P(Contract, WeightsMayHaveTheModelsOwnType) {
  for (const Index width : {6, 16}) {  // Element by element, and wide.
    Values weights;
    Values expected;  // A head of 2s has a root mean square of 2, and position 0 turns nothing.
    for (Index i = 0; i < 2 * width; ++i) {
      weights.push_back(static_cast<double>(i - 3) / 4);
      expected.push_back(3 * weights.back());
    }
    const auto check = [&](auto held) {
      auto heads = this->buffer(std::vector<float>(weights.size(), 2));
      const auto view = token_major(heads.data(), 1, 2, width);
      const auto normed = operand(view).rms_norm(nullptr, 0, Norm::whole_row).scale(3);
      TypeParam device(*make_plan({width, 10000, Pairing::half}));
      const auto run = [&](const auto& x, const auto* given, Index size) {
        return device.run(Action::rotate, Positions::all(0), cuda::with_weights(x, given, size));
      };
      EXPECT_TRUE(refused(run(normed, held.data(), width), Code::bad_operand, "head_dim weights"));
      EXPECT_TRUE(refused(run(operand(view).scale(2), held.data(), width), Code::bad_operand,
                          "with_weights"));
      EXPECT_TRUE(refused(run(normed, heads.data(), 2 * width), Code::overlap, "weights"));
      EXPECT_TRUE(succeeds(run(normed, held.data(), 2 * width)));
      EXPECT_TRUE(close_to(doubles(heads.values()), expected, 1e-5));
    };
    check(this->buffer(elements<bf16>(weights)));
    check(this->buffer(elements<f16>(weights)));
  }
}

// Row 1 takes the pairs (1, 3) and (2, 4) through cos, sin = 2, 1 and 0.5, -1.
TYPED_TEST_P(Contract, AnEnginesTableIsUsedAsItIs) {
  const Spec spec{4, 10000, Pairing::half};
  const Plan plan = *make_plan(spec);
  const Values x{1, 2, 3, 4};
  const Values turned{-1, 5, 7, 0};
  auto positions = this->buffer(std::vector<int>{1, 2, -1});
  const auto check = [&](const auto& table) {
    TypeParam device(plan, table);
    auto heads = this->buffer(elements<float>(joined({x, x, x})));
    const auto one = token_major(heads.data(), 1, 1, 4);
    EXPECT_TRUE(
        refused(device.run(Action::shift, Positions::all(1), one), Code::bad_table, "shift"));
    EXPECT_TRUE(refused(device.run(Action::rotate, Positions::starting_at(2), one),
                        Code::bad_positions, "row of the table"));
    EXPECT_TRUE(refused(device.run(Action::rotate, Positions::list(positions.data(), 3),
                                   token_major(heads.data(), 3, 1, 4)),
                        Code::bad_positions, "row of the table"));
    EXPECT_EQ(doubles(heads.values()), joined({turned, x, x}));
    EXPECT_TRUE(succeeds(device.run(Action::backward, Positions::all(1), one)));
    EXPECT_EQ(doubles(heads.data(), 4), (Values{5, 2.5, 15, 5}));

    const auto last = operand(token_major(heads.data() + 8, 1, 1, 4)).rms_norm_after(nullptr, 0);
    EXPECT_TRUE(succeeds(device.run(Action::rotate, Positions::all(1), last)));
    EXPECT_TRUE(
        close_to(doubles(heads.data() + 8, 4), times(1 / std::sqrt(75.0 / 4), turned), 1e-6));
  };
  auto packed = this->buffer(elements<bf16>({9, 9, 9, 9, 2, 0.5, 1, -1}));
  check(packed_table(spec, packed.data(), 2, 4));
  auto cos = this->buffer(elements<f16>({9, 9, 9, 9, 2, 2, 0.5, 0.5}));
  auto sin = this->buffer(elements<f16>({9, 9, 9, 9, 1, 1, -1, -1}));
  check(repeated_table(spec, cos.data(), sin.data(), 2, 4));
  auto parts = this->buffer(std::vector<float>{9, 9, 9, 9, 2, 1, 0.5, -1});
  const auto complex =
      complex_table(spec, reinterpret_cast<std::complex<float>*>(parts.data()), 2, 2);
  check(complex);
  EXPECT_TRUE(
      refused(TypeParam(plan, complex)
                  .run(Action::rotate, Positions::all(1), token_major(parts.data(), 1, 1, 4)),
              Code::overlap, "table"));
}

REGISTER_TYPED_TEST_SUITE_P(Contract, RandomPlainCallsMatchTheFormula,
                            RandomFusedCallsMatchTheFormula, ModelsRotateAsInTransformers,
                            AnglesMeetTheirBound, ASlotPastTheEndIsReportedAndNeverWritten,
                            ATokenWithABadPositionIsReportedAndSkipped,
                            BadArgumentsAreRefusedBeforeTheLaunch, WeightsMayHaveTheModelsOwnType,
                            AnEnginesTableIsUsedAsItIs);

}  // namespace fastrope::test
