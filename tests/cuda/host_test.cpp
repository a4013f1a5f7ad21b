// The kernel's own checks, indexing and arithmetic, with its threads run one after another on the
// CPU.

#define FASTROPE_SCALAR_LANES  // As under nvcc.

#include <fastrope/cuda/settle.cuh>
#include <fastrope/cuda/thread.cuh>

#include "contract.hpp"

namespace fastrope::test::cuda_host_test {

namespace gpu = detail::gpu;

/// Its first thread does the work of all.
struct SerialTeam {
  int thread;
  int threads;

  template <class Work>
  void each(const Work& work) const {
    for (int i = 0; i < threads && thread % threads == 0; ++i) work(i);
  }

  template <class Work>
  float sum(const Work& work) const {
    float total = 0;
    each([&](int i) { total += work(i); });
    return total;
  }
};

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
    constexpr Index blocks_to_fill = 6;  // So that small calls have one part or several.
    gpu::Fault fault = gpu::Fault::none;
    gpu::Launch<sizeof...(Operands)> launch;
    FASTROPE_TRY(gpu::plan_launch(launch, action, {angles_, &fault, blocks_to_fill}, positions,
                                  operands...));
    for (int part = 0; part < launch.call.parts; ++part) {
      for (int set = 0; set < launch.call.plan.head_sets; ++set) {
        for (int row = 0; row < launch.call.grid.rows(); ++row)
          run_block<gpu::FormOf<Operands>...>(launch, {row, set, part, 0});
      }
    }
    return gpu::status_of(fault);
  }

 private:
  template <class... Types>
  static void run_block(const gpu::Launch<sizeof...(Types)>& launch, gpu::Place place) {
    std::vector<float> angles(2 * static_cast<std::size_t>(launch.call.pairs),
                              std::numeric_limits<float>::quiet_NaN());
    int at_barrier = 0;
    for (place.thread = 0; place.thread < gpu::block_threads; ++place.thread)
      at_barrier += gpu::share_angles(launch.call, place, angles.data()) ? 1 : 0;
    if (at_barrier == 0) return;
    ASSERT_EQ(at_barrier, gpu::block_threads);
    const std::index_sequence_for<Types...> operands;
    for (place.thread = 0; place.thread < gpu::block_threads; ++place.thread) {
      if (launch.is_wide) {
        gpu::run_heads<SerialTeam, true, Types...>(launch, operands, place, angles.data());
      } else {
        gpu::run_heads<SerialTeam, false, Types...>(launch, operands, place, angles.data());
      }
    }
  }

  Plan plan_;  // Holds the turns.
  detail::Angles angles_;
};

TEST(HostLaunch, DividersAreExactAtEveryStep) {
  for (const int divisor : {1, 2, 3, 7, 16, 641, 65535, 65537, (1 << 30) - 1, 1 << 30}) {
    const gpu::Divider divider = gpu::divider_for(divisor);
    const int last = INT32_MAX / divisor * divisor;
    for (const int number : {0, divisor - 1, divisor, last - 1, last, INT32_MAX})
      EXPECT_EQ(divider.quotient(number), number / divisor) << number << " / " << divisor;
  }
}

TEST(HostLaunch, FewTokensSpreadOverBlocksAndManyDoNot) {
  const Plan plan = *make_plan({128, 10000, Pairing::half});
  std::vector<bf16> x(64 * 40 * 128 + 1);
  const auto settled = [&](Index tokens, Index misalignment) {
    gpu::Launch<2> launch;
    EXPECT_TRUE(succeeds(
        gpu::plan_launch(launch, Action::rotate, {gpu::angles_of(plan), nullptr, 64},
                         Positions::all(1), token_major(x.data(), tokens, 32, 128),
                         token_major(x.data() + 64 * 32 * 128 + misalignment, tokens, 8, 128))));
    return launch;
  };
  EXPECT_EQ(settled(1, 0).call.parts, 3);  // A block has teams for 16 heads.
  EXPECT_EQ(settled(64, 0).call.parts, 1);
  EXPECT_TRUE(settled(1, 0).is_wide);
  EXPECT_FALSE(settled(1, 1).is_wide);
}

TEST(HostLaunch, RefusesSeveralRuns) {
  std::vector<float> x(8);
  const OnTheHost device(*make_plan({8, 100, Pairing::half, 8, 0, 2}));
  EXPECT_TRUE(refused(device.run(Action::rotate, Positions::all(1), token_major(x.data(), 1, 1, 8)),
                      Code::unsupported, "one run"));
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
