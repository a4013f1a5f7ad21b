#include <gtest/gtest.h>

#include <cmath>
#include <complex>
#include <thread>

#include <fastrope/fastrope.hpp>

#include "support/every_isa.hpp"
#include "support/guarded_buffer.hpp"
#include "support/values.hpp"

namespace fastrope::test::tables_test {

template <class T, class Angles>
Values rotated_by(const Angles& angles, const Positions& positions, const Values& heads,
                  Index head_dim) {
  std::vector<T> data = elements<T>(heads);
  EXPECT_TRUE(succeeds(
      rotate(angles, positions, token_major(data.data(), count(data) / head_dim, 1, head_dim))));
  return doubles(data);
}

constexpr Index rows = 35;
constexpr Index pairs = 31;

/// Where a layout keeps pair i, in a row of `2 * pairs` cosines followed by as many sines.
struct Places {
  std::vector<Index> cos;
  std::vector<Index> sin;
};

template <class T>
void expect_layout(const Plan& plan, Table<T> (*make)(const Spec&, T*), Places (*places)(Index),
                   double rounding) {
  GuardedBuffer<T> memory(std::vector<T>(rows * 4 * pairs), Guard::after);
  Table<T> table = make(plan.spec(), memory.data());
  table.row_stride = 4 * pairs;
  table.isa = plan.isa();
  ASSERT_TRUE(succeeds(fill(table, plan, Positions::starting_at(0))));

  Values expected(rows * 4 * pairs);
  const Values x = random_elements<double>(rows * 2 * pairs, 1);
  Values y = x;
  for (Index i = 0; i < rows * pairs; ++i) {
    const Index row = i / pairs;
    const Index pair = i % pairs;
    const std::complex<double> turn =
        std::polar(plan.magnitude(), static_cast<double>(row) * plan.frequency(pair));
    double* const expected_row = expected.data() + row * 4 * pairs;
    for (const Index at : places(pair).cos) expected_row[at] = turn.real();
    for (const Index at : places(pair).sin) expected_row[at] = turn.imag();
    // The rotation uses the table as it was rounded.
    const T* const stored = memory.data() + row * 4 * pairs;
    double* const uv = y.data() + 2 * i;
    const auto product =
        std::complex(uv[0], uv[1]) * std::complex(to_double(stored[places(pair).cos[0]]),
                                                  to_double(stored[places(pair).sin[0]]));
    uv[0] = product.real();
    uv[1] = product.imag();
  }
  EXPECT_TRUE(close_to(doubles(memory.values()), expected, rounding));
  EXPECT_TRUE(close_to(rotated_by<double>(table, Positions::in_order(), x, 2 * pairs), y, 1e-15));
  EXPECT_TRUE(close_to(rotated_by<float>(table, Positions::starting_at(0), x, 2 * pairs), y, 5e-7));
}

template <class T>
void expect_every_layout(const Plan& plan, double rounding) {
  constexpr Index p = pairs;
  expect_layout<T>(
      plan,
      [](const Spec& spec, T* row) { return separate_table(spec, row, row + 3 * p, rows, p); },
      [](Index i) {
        return Places{{i}, {3 * p + i}};
      },
      rounding);
  expect_layout<T>(
      plan, [](const Spec& spec, T* row) { return packed_table(spec, row, rows, 2 * p); },
      [](Index i) {
        return Places{{i}, {p + i}};
      },
      rounding);
  expect_layout<T>(
      plan,
      [](const Spec& spec, T* row) { return doubled_table(spec, row, row + 2 * p, rows, 2 * p); },
      [](Index i) {
        return Places{{i, p + i}, {2 * p + i, 3 * p + i}};
      },
      rounding);
  expect_layout<T>(
      plan,
      [](const Spec& spec, T* row) { return repeated_table(spec, row, row + 2 * p, rows, 2 * p); },
      [](Index i) {
        return Places{{2 * i, 2 * i + 1}, {2 * p + 2 * i, 2 * p + 2 * i + 1}};
      },
      rounding);
  if constexpr (std::is_floating_point_v<T>) {
    expect_layout<T>(
        plan,
        [](const Spec& spec, T* row) {
          return complex_table(spec, reinterpret_cast<std::complex<T>*>(row), rows, p);
        },
        [](Index i) {
          return Places{{2 * i}, {2 * i + 1}};
        },
        rounding);
  }
}

FASTROPE_ON_EVERY_ISA(Tables);

TEST_P(Tables, EveryLayoutIsFilledAndRead) {
  const Plan plan = plan_for({2 * pairs, 10000, Pairing::interleaved}, Yarn{4, 2048});
  expect_every_layout<float>(plan, 2.5e-7);
  expect_every_layout<double>(plan, 1.2e-15 + 4e-16 * rows);
  expect_every_layout<f16>(plan, 0x1p-11 + 2.5e-7);
  expect_every_layout<bf16>(plan, 0x1p-8 + 2.5e-7);
}

TEST_P(Tables, PreparedAnglesGiveTheBitsOfThePlan) {
  const Plan plans[] = {
      plan_for({2100, 1e4, Pairing::half}, Yarn{4, 2048}),
      plan_for({2112, 1e4, Pairing::half},
               PerHead{{Values(1056, 1), random_elements<double>(1056, 1)}}),
      plan_for({10, 1e4, Pairing::half, 6, 2}, PerHead{{{1, 2, 3}, {4, 5, 6}}, 3})};
  const Values offsets{1e9, -2.5, 7};
  const Positions positions = Positions::starting_at(offsets.data(), 3);
  for (const Plan& plan : plans) {
    const Index width = plan.spec().head_dim;
    std::vector<float> buffer(static_cast<std::size_t>(prepared_size(plan, 3 * 12)));
    const Table<float> prepared = prepared_table(plan, buffer.data(), 3 * 12);
    std::vector<float> by_plan = random_elements(3 * 12 * 4 * width, 1);
    std::vector<float> by_table = by_plan;
    const auto a = token_major(by_plan.data(), 3, 12, 4, width);
    const auto b = token_major(by_table.data(), 3, 12, 4, width);

    ASSERT_TRUE(succeeds(fill(prepared, plan, positions)));
    ASSERT_TRUE(rotate(plan, positions, a).ok() && rotate(prepared, Positions::in_order(), b).ok());
    EXPECT_TRUE(same_bits(by_table, by_plan));
    ASSERT_TRUE(rotate_backward(plan, positions, a).ok() &&
                rotate_backward(prepared, Positions::in_order(), b).ok());
    EXPECT_TRUE(same_bits(by_table, by_plan));
    ASSERT_TRUE(succeeds(fill(prepared, plan, positions, Action::shift)));
    ASSERT_TRUE(shift(plan, positions, a).ok() && rotate(prepared, Positions::in_order(), b).ok());
    EXPECT_TRUE(same_bits(by_table, by_plan));
  }
}

TEST_P(Tables, PreparedAnglesFollowEveryKindOfPositionsThroughABatch) {
  const Plan plan = plan_for(worked::spec);
  const int numbers[] = {9, 4, 7, 0, 2, 8};
  const int starts[] = {0, 4, 6};
  const std::pair<Positions, Values> cases[] = {
      {Positions::starting_at(5), {5, 6, 7, 5, 6, 7}},
      {Positions::all(5), {5, 5, 5, 5, 5, 5}},
      {Positions::in_order(), {0, 1, 2, 3, 4, 5}},
      {Positions::starting_at(numbers, 2), {9, 10, 11, 4, 5, 6}},
      {Positions::ragged(starts, numbers, 2), {9, 10, 11, 12, 4, 5}},
      {Positions::list(numbers, 6), {9, 4, 7, 0, 2, 8}},
      {Positions::list(numbers, 3), {9, 4, 7, 9, 4, 7}}};
  std::vector<float> buffer(static_cast<std::size_t>(prepared_size(plan, 2, 3)));
  for (const auto& [positions, expected] : cases) {
    for (const bool has_shape : {true, false}) {
      const auto angles = has_shape ? prepared_table(plan, buffer.data(), 2, 3)
                                    : prepared_table(plan, buffer.data(), 6);
      const Status filled = fill(angles, plan, positions);
      if (!has_shape && positions.count == 3) {
        EXPECT_TRUE(refused(filled, Code::bad_positions, "number of positions"));
        continue;
      }
      const Values x = random_elements<double>(6 * 4, 1);
      std::vector<float> y = elements<float>(x);
      ASSERT_TRUE(filled.ok() &&
                  rotate(angles, Positions::in_order(), token_major(y.data(), 2, 3, 1, 4)).ok());
      EXPECT_EQ(doubles(y), rotated(plan, Positions::list(expected.data(), 6), x));
    }
  }
}

TEST(TableRefusals, AnglesPreparedForAnotherBatch) {
  const Plan plan = *make_plan(worked::spec);
  std::vector<float> buffer(6 * 4);
  std::vector<float> x(6 * 4);
  const auto batch = token_major(x.data(), 2, 3, 1, 4);
  const auto shapeless = prepared_table(plan, buffer.data(), 6);
  const auto never_filled = shapeless;
  const int offsets[] = {5, 6, 7};
  ASSERT_TRUE(succeeds(fill(shapeless, plan, Positions::starting_at(offsets, 3))));
  for (const auto& angles : {never_filled, prepared_table(plan, buffer.data(), 3, 2),
                             prepared_table(plan, buffer.data(), 1, 6)})
    EXPECT_TRUE(
        refused(rotate(angles, Positions::in_order(), batch), Code::bad_table, "this batch"));
  EXPECT_TRUE(refused(make_call(shapeless, batch)->run(Positions::in_order()), Code::bad_table,
                      "this batch"));
  EXPECT_TRUE(refused(fill(prepared_table(plan, buffer.data(), -2, -3), plan, Positions::all(0)),
                      Code::bad_table, "negative"));
}

TEST_P(Tables, AViewSurvivesItsTablesGrowth) {
  OwnedTable table(plan_for(worked::spec));
  ASSERT_TRUE(succeeds(table.grow(8)));
  const Table<const float> view = table.view();
  ASSERT_TRUE(table.grow(9).ok() && table.grow(1000).ok());
  const std::vector<std::vector<float>> in_freed_memory(64, std::vector<float>(8 * 4, 3));
  EXPECT_TRUE(close_to(rotated_by<float>(view, Positions::all(7), worked::x, 4), worked::at_7,
                       worked::tolerance));
}

// A carry out of such a NaN's low half would round it to zero.
TEST_P(Tables, ANanInATableOrAWeightStaysNanInBf16) {
  for (const std::uint32_t bits : {0x7FFFFFFFU, 0xFFFFFFFFU}) {
    for (const Pairing pairing : {Pairing::half, Pairing::interleaved}) {
      for (const Index columns : {64, 52, 48, 36, 125}) {
        const std::vector<float> nans(250, detail::bit_cast<float>(bits));
        const std::vector<float> ones(250, 1);
        const auto check = [&](const float* cos, const float* sin, const auto& operand_of) {
          auto table = separate_table({2 * columns, 0, pairing}, cos, sin, 1, columns);
          table.isa = GetParam();
          auto head = elements<bf16>(Values(static_cast<std::size_t>(2 * columns), 1));
          ASSERT_TRUE(succeeds(rotate(table, Positions::all(0),
                                      operand_of(token_major(head.data(), 1, 1, 2 * columns)))));
          for (const double value : doubles(head)) ASSERT_TRUE(std::isnan(value)) << columns;
        };
        const auto plain = [](const Heads<bf16>& x) { return x; };
        check(nans.data(), ones.data(), plain);
        check(ones.data(), nans.data(), plain);
        check(ones.data(), ones.data(),
              [&](const Heads<bf16>& x) { return operand(x).rms_norm(nans.data(), 0); });
      }
    }
  }
}

TEST_P(Tables, OneHeadIsRotatedByOneRow) {
  OwnedTable table(plan_for({6, 10000, Pairing::half, 4, 1}));
  ASSERT_TRUE(succeeds(table.grow(8)));
  const std::vector<f16> key = elements<f16>(joined({{9}, worked::x, {8}}));
  std::vector<float> head(6);
  ASSERT_TRUE(succeeds(rotate_head(table.view(), 5, key.data(), head.data())));
  EXPECT_TRUE(close_to(head, joined({{9}, worked::at_5, {8}}), worked::tolerance));
  ASSERT_TRUE(succeeds(rotate_head(table.view(), 2, head.data(), head.data())));
  EXPECT_TRUE(close_to(head, joined({{9}, worked::at_7, {8}}), worked::tolerance));

  EXPECT_TRUE(
      refused(rotate_head(table.view(), 8, key.data(), head.data()), Code::bad_positions, "row"));
  EXPECT_TRUE(refused(rotate_head(table.view(), 0, key.data(), head.data(), 1), Code::bad_positions,
                      "head set"));
  EXPECT_TRUE(refused(rotate_head(table.view(), 0, head.data() + 1, head.data()), Code::overlap,
                      "overlaps"));
}

TEST_P(Tables, AGrownTableEqualsAFreshOne) {
  const Plan plan = plan_for(worked::spec, Yarn{4, 2048});
  OwnedTable grown(plan);
  OwnedTable fresh(plan);
  ASSERT_TRUE(grown.grow(8).ok() && grown.grow(9).ok() && grown.grow(128).ok() &&
              grown.grow(3).ok() && fresh.grow(128).ok());
  ASSERT_EQ(grown.rows(), 128);
  EXPECT_EQ(doubles(grown.view().cos, 128 * 4), doubles(fresh.view().cos, 128 * 4));
  EXPECT_TRUE(refused(grown.grow(Index{1} << 40), Code::bad_table, "2^31"));
}

TEST_P(Tables, ReadersAreUnharmedByAnotherThreadsGrowth) {
  OwnedTable shared(plan_for(worked::spec));
  ASSERT_TRUE(succeeds(shared.grow(8)));
  std::vector<std::thread> readers(4);
  for (std::thread& reader : readers) {
    reader = std::thread([copy = shared] {
      for (int i = 0; i < 200; ++i)
        ASSERT_TRUE(close_to(rotated_by<float>(copy.view(), Positions::all(5), worked::x, 4),
                             worked::at_5, worked::tolerance));
    });
  }
  for (Index size = 9; size < 100'000; size *= 3) EXPECT_TRUE(succeeds(shared.grow(size)));
  for (std::thread& reader : readers) reader.join();
}

TEST(TableRefusals, APositionOutsideTheRows) {
  OwnedTable table(*make_plan(worked::spec));
  ASSERT_TRUE(succeeds(table.grow(8)));
  EXPECT_TRUE(close_to(rotated_by<float>(table.view(), Positions::all(7), worked::x, 4),
                       worked::at_7, worked::tolerance));
  std::vector<float> data(40 * 4, 1);
  const auto call = [&](const Positions& positions, Index tokens) {
    return rotate(table.view(), positions, token_major(data.data(), tokens, 1, 4));
  };
  for (const double last : {8.0, -1.0, 0.5, 4294967301.0}) {
    Values list(40, 7);
    list.back() = last;
    EXPECT_TRUE(
        refused(call(Positions::list(list.data(), 40), 40), Code::bad_positions, "not a row"))
        << last;
  }
  EXPECT_TRUE(refused(call(Positions::starting_at(6), 3), Code::bad_positions, "not a row"));
  EXPECT_TRUE(refused(call(Positions::starting_at(-1), 3), Code::bad_positions, "not a row"));
  EXPECT_TRUE(refused(call(Positions::in_order(), 9), Code::bad_positions, "not a row"));
  EXPECT_EQ(data, std::vector<float>(40 * 4, 1));
}

TEST(TableRefusals, ATableThatDoesNotFit) {
  const Plan plan = *make_plan(worked::spec);
  std::vector<float> memory(64, 1);
  float* const data = memory.data();
  const Positions from_0 = Positions::starting_at(0);
  const auto call = [&](const Table<float>& table) {
    return rotate(table, from_0, token_major(data + 60, 1, 1, 4));
  };
  EXPECT_TRUE(
      refused(call(packed_table(worked::spec, data, 8, 2)), Code::bad_table, "fewer pairs"));
  EXPECT_TRUE(
      refused(call(packed_table<float>(worked::spec, nullptr, 8, 4)), Code::bad_table, "null"));
  EXPECT_TRUE(refused(call(packed_table(worked::spec, data, -1, 4)), Code::bad_table, "negative"));
  EXPECT_TRUE(
      refused(call(packed_table({4, 0, Pairing{}}, data, 8, 4)), Code::bad_spec, "pairing"));
  EXPECT_TRUE(refused(fill(packed_table(worked::spec, data, 8, 6), plan, from_0), Code::bad_table,
                      "differ"));
  EXPECT_TRUE(refused(fill(separate_table(worked::spec, data, data + 2, 8, 2), plan, from_0),
                      Code::overlap, "overlap"));
  EXPECT_TRUE(refused(fill(packed_table(worked::spec, data, 8, 4), plan, Positions::list(data, 4)),
                      Code::bad_positions, "number of positions"));
  EXPECT_EQ(memory, std::vector<float>(64, 1));
}

}  // namespace fastrope::test::tables_test
