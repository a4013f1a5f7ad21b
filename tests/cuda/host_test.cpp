// The kernel's own checks, indexing and arithmetic, with its threads run one after another on the
// CPU.

#define FASTROPE_SCALAR_LANES  // As under nvcc.

#include <fastrope/cuda/settle.cuh>
#include <fastrope/cuda/worker.cuh>

#include "contract.hpp"

namespace fastrope::test::cuda_host_test {

namespace gpu = detail::gpu;

/// The steps of the kernel's `run_block`, each for all the threads before the next.
template <bool Wide, class Types>
void run_block(const gpu::CallJob& call, const gpu::OperandJob& job, int block, int angle_count) {
  using Worker = gpu::Worker<Wide, Types>;
  std::vector<float> values(static_cast<std::size_t>(angle_count),
                            std::numeric_limits<float>::quiet_NaN());
  bool is_good[gpu::block_threads]{};
  const gpu::BlockAngles angles{values.data(), is_good};
  std::vector<Worker> workers;
  workers.reserve(gpu::block_threads);
  for (int thread = 0; thread < gpu::block_threads; ++thread) {
    workers.emplace_back(call, job, gpu::Place{block, thread}, angles).begin();
    const gpu::AngleShare share(call, job, {block, thread}, angles);
    call.has_plain_positions ? share.write_plain() : share.write_any();
  }
  const auto team_of = [&](std::size_t thread) {
    return job.gain.whole_row ? 0
                              : thread / static_cast<std::size_t>(job.spread.team_threads.value);
  };
  std::vector<typename Worker::Squares> sums(workers.size());
  for (std::size_t thread = 0; thread < workers.size(); ++thread) {
    workers[thread].find_destination();
    if (!job.gain.normalises) continue;
    const auto own = workers[thread].squares();
    for (int i = 0; i < Worker::held_heads; ++i) {
      for (int j = 0; j < Worker::held_heads; ++j)
        sums[team_of(thread)].at[i] += i == j || job.gain.whole_row ? own.at[j] : 0;
    }
  }
  for (std::size_t thread = 0; thread < workers.size(); ++thread)
    workers[thread].write(sums[team_of(thread)]);
}

template <class Types>
void run_operand(const gpu::CallJob& call, const gpu::OperandJob& job, gpu::LaunchShape shape) {
  for (int block = 0; block < job.spread.end_block - job.spread.first_block; ++block)
    (shape.is_wide ? run_block<true, Types> : run_block<false, Types>)(call, job, block,
                                                                       shape.angles);
}

class OnTheHost {
 public:
  template <class T>
  using Buffer = GuardedBuffer<T>;

  static bool is_present() { return true; }

  explicit OnTheHost(const Plan& plan) : plan_(plan), angles_(gpu::angles_of(plan)) {}

  template <class T>
  OnTheHost(const Plan& plan, const Table<T>& table)
      : plan_(plan), angles_(gpu::angles_of(table)) {}

  template <class... Operands>
  Status run(Action action, const Positions& positions, const Operands&... operands) const {
    constexpr Index threads_to_fill = 64;  // So that small calls too hold several heads.
    gpu::Fault fault = gpu::Fault::none;
    gpu::Launch<sizeof...(Operands)> launch;
    gpu::LaunchShape shape;
    FASTROPE_TRY(gpu::plan_launch(launch, shape, action, {angles_, &fault, threads_to_fill},
                                  positions, operands...));
    const gpu::OperandJob* job = launch.operands;
    (run_operand<gpu::FormOf<Operands>>(launch.call, *job++, shape), ...);
    return gpu::status_of(fault);
  }

 private:
  Plan plan_;  // Holds the turns.
  detail::Angles angles_;
};

TEST(HostLaunch, DivisorsAreExactAtEveryStep) {
  for (const int value : {1, 2, 3, 7, 16, 641, 65535, 65537, (1 << 30) - 1, 1 << 30}) {
    const int last = INT32_MAX / value * value;
    for (const int number : {0, value - 1, value, last - 1, last, INT32_MAX}) {
      const gpu::Division division = gpu::divisor(value).divide(number);
      EXPECT_EQ(division.quotient, number / value) << number << " / " << value;
      EXPECT_EQ(division.remainder, number % value) << number << " % " << value;
    }
  }
}

TEST(HostLaunch, ThreadsTakeSeveralHeadsOnlyWhenThereAreManyTokens) {
  const Plan plan = *make_plan({128, 10000, Pairing::half});
  std::vector<bf16> x(64 * 32 * 128 + 1);
  gpu::Launch<1> launch;
  const auto settled = [&](Index tokens, Index misalignment) {
    gpu::LaunchShape shape;
    EXPECT_TRUE(succeeds(gpu::plan_launch(launch, shape, Action::rotate,
                                          {gpu::angles_of(plan), nullptr, 1024}, Positions::all(1),
                                          token_major(x.data() + misalignment, tokens, 32, 128))));
    return shape;
  };
  const gpu::Spread& spread = launch.operands[0].spread;
  EXPECT_TRUE(settled(1, 0).is_wide);
  EXPECT_EQ(spread.heads_per_team, 1);
  EXPECT_TRUE(settled(64, 0).is_wide);
  EXPECT_GT(spread.heads_per_team, 1);
  EXPECT_FALSE(settled(1, 1).is_wide);
}

TEST(HostLaunch, RefusesSeveralRuns) {
  std::vector<float> x(8);
  const OnTheHost device(*make_plan({8, 100, Pairing::half, 8, 0, 2}));
  EXPECT_TRUE(refused(device.run(Action::rotate, Positions::all(1), token_major(x.data(), 1, 1, 8)),
                      Code::unsupported, "one run"));
}

TEST(HostLaunch, RefusesWhatThreadsCannotCountOrShare) {
  const Plan plan = *make_plan({2, 100, Pairing::half});
  const auto settled = [](const Plan& by, const auto&... operands) {
    gpu::Launch<sizeof...(operands)> launch;
    gpu::LaunchShape shape;
    return gpu::plan_launch(launch, shape, Action::rotate, {gpu::angles_of(by), nullptr, 1},
                            Positions::all(1), operands...);
  };
  // Settling reads no element, so the data need not exist.
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto at = [](std::uintptr_t region) { return reinterpret_cast<float*>(region << 40); };
  constexpr Index limit = Index{1} << 30;
  const auto half = token_major(at(1), limit / 2, 1, 2);
  EXPECT_TRUE(succeeds(settled(plan, half, token_major(at(2), limit / 2, 1, 2))));
  EXPECT_TRUE(refused(settled(plan, half, token_major(at(2), limit / 2, 2, 2)), Code::bad_view,
                      "2^30 heads"));
  EXPECT_TRUE(succeeds(settled(plan, token_major(at(1), 1, limit / 2, 2))));
  EXPECT_TRUE(refused(settled(plan, token_major(at(1), 1, limit / 2 + 1, 2)), Code::bad_view,
                      "2^30 channels"));
  const int slot = 0;
  const auto cached = [&](Index slots) {
    return operand(token_major(at(1), slots, 1, 2), &slot, 1);
  };
  EXPECT_TRUE(succeeds(settled(plan, cached(limit))));
  EXPECT_TRUE(refused(settled(plan, cached(limit + 1)), Code::bad_view, "2^30 slots"));
  const auto one_head = [&](Index width) {
    return settled(*make_plan({width, 100, Pairing::half}), token_major(at(1), 1, 1, width));
  };
  EXPECT_TRUE(succeeds(one_head(8192)));
  EXPECT_TRUE(refused(one_head(8194), Code::unsupported, "8192"));
}

TEST(InRegisters, PairsTurnAsInTheWorkedExample) {
  const Plan plan = *make_plan(worked::spec);
  std::vector<float> x = elements<float>(worked::x);
  cuda::rotate_pair(cuda::turn_at(plan.view(), 7, 0), x[0], x[2]);
  cuda::rotate_pair(cuda::turn_at(plan.view(), 7, 1), x[1], x[3]);
  EXPECT_TRUE(close_to(doubles(x), worked::at_7, worked::tolerance));
}

TEST(InRegisters, EachAxisAndHeadSetHasItsOwnFrequency) {
  const Plan plan = *make_plan({2, 10000, Pairing::half}, Mixed{2, {9, 9, 0.5, 0.25}, 2});
  const Index coordinates[] = {2, 4};
  const cuda::Turn turn = cuda::turn_on_axes(plan.view(), coordinates, 0, 1);
  EXPECT_TRUE(close_to(Values{turn.cos, turn.sin}, {std::cos(2.0), std::sin(2.0)}, 1.5e-7));
}

}  // namespace fastrope::test::cuda_host_test

namespace fastrope::test {
INSTANTIATE_TYPED_TEST_SUITE_P(Host, Contract, cuda_host_test::OnTheHost, );
}
