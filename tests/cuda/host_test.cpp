// The kernel's own checks, indexing and arithmetic, with its threads run one after another on the
// CPU.

#define FASTROPE_SCALAR_LANES  // As under nvcc.

#include <fastrope/cuda/device_plan.cuh>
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
  gpu::PerHead sum(const Work& work) const {
    gpu::PerHead sums{};
    each([&](int i) {
      const gpu::PerHead own = work(i);
      for (int head = 0; head < gpu::held_heads; ++head) sums.of[head] += own.of[head];
    });
    return sums;
  }
};

class OnTheHost {
 public:
  template <class T>
  using Buffer = GuardedBuffer<T>;

  static bool is_present() { return true; }

  explicit OnTheHost(const Plan& plan) : plan_(plan) {}

  template <class... Operands>
  Status run(Action action, const Positions& positions, const Operands&... operands) const {
    constexpr Index heads_to_fill = 8;  // So that small calls divide both ways.
    gpu::Fault fault = gpu::Fault::none;
    gpu::Launch<sizeof...(Operands)> launch;
    FASTROPE_TRY(gpu::plan_launch(launch, action, {plan_.view(), &fault, heads_to_fill}, positions,
                                  operands...));
    for (unsigned block = 0; block < launch.blocks; ++block) {
      for (int thread = 0; thread < gpu::block_threads; ++thread)
        gpu::run_thread<SerialTeam, detail::TypesOf<Operands>...>(
            launch, std::index_sequence_for<Operands...>{}, block, thread);
    }
    return gpu::status_of(fault);
  }

 private:
  Plan plan_;
};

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
