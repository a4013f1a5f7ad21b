// The calls on a real GPU. Without one these are skipped, unless FASTROPE_REQUIRE_GPU is set.

#include <cstdlib>
#include <memory>
#include <stdexcept>

#include <fastrope/cuda.cuh>

#include "contract.hpp"

namespace fastrope::test::cuda_gpu_test {

void require(cudaError_t error) {
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}

template <class T>
class ManagedBuffer {
 public:
  ManagedBuffer(const std::vector<T>& values, Guard /*left to compute-sanitizer*/)
      : size_(values.size()) {
    T* memory = nullptr;
    require(cudaMallocManaged(&memory, size_ * sizeof(T)));
    data_.reset(memory, cudaFree);
    std::copy(values.begin(), values.end(), memory);
  }

  T* data() { return data_.get(); }
  std::vector<T> values() const { return {data_.get(), data_.get() + size_}; }

 private:
  std::size_t size_;
  std::shared_ptr<T> data_;
};

class OnTheGpu {
 public:
  template <class T>
  using Buffer = ManagedBuffer<T>;

  static bool is_present() {
    int devices = 0;
    return (cudaGetDeviceCount(&devices) == cudaSuccess && devices > 0) ||
           std::getenv("FASTROPE_REQUIRE_GPU") != nullptr;
  }

  explicit OnTheGpu(const Plan& plan) : plan_(*cuda::upload(plan)) {}

  template <class T>
  OnTheGpu(const Plan& plan, const Table<T>& table)
      : plan_(cuda::upload(plan)->with_table(table)) {}

  template <class... Operands>
  Status run(Action action, const Positions& positions, const Operands&... operands) const {
    const cudaStream_t stream = cudaStreamPerThread;
    if (action == Action::rotate) FASTROPE_TRY(cuda::rotate(stream, plan_, positions, operands...));
    if (action == Action::shift) FASTROPE_TRY(cuda::shift(stream, plan_, positions, operands...));
    if (action == Action::unrotate)
      FASTROPE_TRY(cuda::unrotate(stream, plan_, positions, operands...));
    if (action == Action::backward)
      FASTROPE_TRY(cuda::rotate_backward(stream, plan_, positions, operands...));
    return plan_.take_fault(stream);
  }

 private:
  cuda::DevicePlan plan_;
};

using Gpu = Contract<OnTheGpu>;

TEST_F(Gpu, ACapturedCallReadsItsPositionsWhenItIsReplayed) {
  const cuda::DevicePlan plan = *cuda::upload(*make_plan(worked::spec));
  auto head = buffer(elements<float>(worked::x));
  auto position = buffer(std::vector<int>{0});
  const cudaStream_t stream = cudaStreamPerThread;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  require(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  ASSERT_TRUE(succeeds(cuda::rotate(stream, plan, Positions::list(position.data(), 1),
                                    token_major(head.data(), 1, 1, 4))));
  require(cudaStreamEndCapture(stream, &graph));
  require(cudaGraphInstantiateWithFlags(&replay, graph, 0));
  for (const int step : {2, 5}) {
    *position.data() = step;
    require(cudaGraphLaunch(replay, stream));
    ASSERT_TRUE(succeeds(plan.take_fault(stream)));
  }
  EXPECT_TRUE(close_to(doubles(head.values()), worked::at_7, worked::tolerance));
  require(cudaGraphExecDestroy(replay));
  require(cudaGraphDestroy(graph));
}

// Large enough that each thread takes several heads, and that blocks take several tokens.
TEST_F(Gpu, LargeCallsMatchTheCpu) {
  constexpr Index tokens = 2001;
  constexpr Index heads = 13;
  constexpr double longest_pair = 4;
  for (const Index width : {128, 88, 76}) {
    const Plan plan =
        *make_plan({width, 500000, width == 88 ? Pairing::interleaved : Pairing::half});
    auto weights = buffer(random_elements(heads * width, 2));
    const auto check = [&](const auto& operand_of, double error) {
      std::vector<float> on_cpu = random_elements(tokens * heads * width, 1);
      auto on_gpu = buffer(on_cpu);
      const auto over = [&](float* data) {
        return operand_of(token_major(data, tokens, heads, width));
      };
      const auto at = Positions::starting_at(1 << 20);
      ASSERT_TRUE(succeeds(OnTheGpu(plan).run(Action::rotate, at, over(on_gpu.data()))));
      ASSERT_TRUE(succeeds(rotate(plan, at, over(on_cpu.data()))));
      EXPECT_TRUE(close_to(doubles(on_gpu.values()), doubles(on_cpu), 2 * longest_pair * error));
    };
    check([](const Heads<float>& x) { return x; }, 3e-7);
    for (const Norm norm : {Norm::per_head, Norm::whole_row}) {
      check([&](const Heads<float>& x) { return operand(x).rms_norm(weights.data(), 1e-6, norm); },
            3e-7 + gain_error<float>(width));
    }
  }
}

__global__ void rotate_in_registers(cuda::PlanView plan, float* head) {
  const int pair = static_cast<int>(threadIdx.x);
  cuda::rotate_pair(cuda::turn_at(plan, 5, pair), head[pair], head[pair + 2]);
}

TEST_F(Gpu, AUsersKernelRotatesPairs) {
  const cuda::DevicePlan plan = *cuda::upload(*make_plan(worked::spec));
  auto head = buffer(elements<float>(worked::x));
  rotate_in_registers<<<1, 2>>>(plan.view(), head.data());
  require(cudaDeviceSynchronize());
  EXPECT_TRUE(close_to(doubles(head.values()), worked::at_5, worked::tolerance));
}

TEST(WithoutAGpu, UploadingFailsWithTheCause) {
  if (OnTheGpu::is_present()) GTEST_SKIP() << "There is a GPU.";
  EXPECT_TRUE(
      refused(cuda::upload(*make_plan(worked::spec)), Code::cuda, "cannot upload the plan: "));
}

}  // namespace fastrope::test::cuda_gpu_test

namespace fastrope::test {
INSTANTIATE_TYPED_TEST_SUITE_P(OnAGpu, Contract, cuda_gpu_test::OnTheGpu, );
}
