// fastrope's calls, with no -m flag. To time another checkout in the same run, this file is
// compiled again with that one's headers and with its namespace renamed.

#include <stdexcept>
#include <type_traits>
#include <vector>

#include <fastrope/fastrope.hpp>

#include "contender.hpp"

namespace bench {
namespace {

namespace fr = fastrope;
using fr::Action;

void require(const fr::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.message());
}

template <class Function>
Run checked(Function call) {
  return [call] { require(call()); };
}

fr::Isa isa_of(const Workload& workload) {
  if (workload.condition == Condition::avx2) return fr::Isa::avx2;
  return workload.condition == Condition::portable ? fr::Isa::portable : fr::best_isa();
}

/// Plans that all turn by the base frequencies, so that every call has one expected result.
fr::Result<fr::Plan> plan_of(const Workload& workload) {
  const fr::Spec spec{workload.head_dim, Workload::base,
                      workload.is_half() ? fr::Pairing::half : fr::Pairing::interleaved,
                      workload.rotary_dim, workload.rotary_offset};
  if (workload.op == Op::mrope) {
    const Index share = workload.pairs() / 3;
    return fr::make_plan(
        spec, fr::MRope{{workload.pairs() - 2 * share, share, share}, fr::Sections::interleaved});
  }
  if (workload.op != Op::mixed) return fr::make_plan(spec);
  fr::Mixed policy{2, {}, workload.k_heads()};
  for (Index i = 0; i < 2 * workload.k_heads() * workload.pairs(); ++i)
    policy.values.push_back(workload.frequency(i % workload.pairs()) / 2);
  return fr::make_plan(spec, policy);
}

/// The members of `ggml_tensor` that the drop-in call reads.
struct GgmlTensor {
  int type;
  Index ne[4];
  std::size_t nb[4];
  void* data;
};

/// When `settled`, a `fr::Call` is made beforehand. Otherwise each run checks everything.
class Runs {
 public:
  Runs(const Workload& workload, Data& data, bool settled)
      : workload_(workload),
        data_(data),
        settled_(settled),
        plan_(*plan_of(workload)->with_isa(isa_of(workload))) {}

  // Each kind of call is compiled only for the types that the suites have it in.
  Run prepare() const {
    if (workload_.type == Type::f64) return in_place<double>(plan_, positions());
    if (workload_.op == Op::table) return with_filled<fr::bf16, fr::bf16>();
    if (workload_.op == Op::fused) return fused();
    if (workload_.op > Op::prepared && workload_.op != Op::mrope) return rarer();
    if (workload_.type == Type::f16) return usual<fr::f16>();
    if (workload_.type == Type::bf16) return usual<fr::bf16>();
    return workload_.output == Type::f16 ? into<float, fr::f16>() : usual<float>();
  }

 private:
  template <Action Kind = Action::rotate, class Angles, class... Operands>
  Run run(const Angles& angles, const fr::Positions& at, const Operands&... operands) const {
    if (settled_) {
#ifndef FASTROPE_BENCH_BASELINE
      const auto call = fr::make_call(Kind, angles, operands...);
      if (!call) throw std::runtime_error(call.error().message());
      return checked([call = *call, at] { return call.run(at); });
#endif
    }
    return checked([=] {
      if constexpr (Kind == Action::rotate) return fr::rotate(angles, at, operands...);
      if constexpr (Kind == Action::shift) return fr::shift(angles, at, operands...);
      if constexpr (Kind == Action::unrotate) return fr::unrotate(angles, at, operands...);
      if constexpr (Kind == Action::backward) return fr::rotate_backward(angles, at, operands...);
    });
  }

  template <class T>
  fr::Heads<T> view(const Array& array, const Placement& at) const {
    const Index sequences = workload_.condition == Condition::scattered ? workload_.tokens : 1;
    return {array.data<T>() + at.start,
            sequences,
            workload_.tokens / sequences,
            at.heads,
            workload_.head_dim,
            at.token_stride,
            at.token_stride,
            at.head_stride};
  }

  template <class T = float>
  fr::Heads<T> q() const {
    return view<T>(data_.rows, workload_.q());
  }

  template <class T = float>
  fr::Heads<T> k() const {
    return view<T>(data_.rows, workload_.k());
  }

  fr::Positions positions() const {
    if (workload_.op == Op::mrope)
      return fr::Positions::axis_major(data_.positions.data(), 3, workload_.tokens);
    if (workload_.op == Op::shift) return fr::Positions::all(workload_.position(0));
    if (workload_.condition == Condition::scattered)
      return fr::Positions::starting_at(data_.positions.data(), workload_.tokens);
    return fr::Positions::starting_at(workload_.position(0));
  }

  template <class T>
  Run usual() const {
    if (workload_.op == Op::into) return into<T, T>();
    if (workload_.op == Op::prepared) return with_filled<T, float>();
    if (workload_.condition != Condition::two_threads) return in_place<T>(plan_, positions());
    return [plan = plan_, at = positions(), q = q<T>(), k = k<T>()] {
#ifdef _OPENMP
#pragma omp parallel for num_threads(2)
#endif
      for (int thread = 0; thread < 2; ++thread) require(fr::rotate({thread, 2}, plan, at, q, k));
    };
  }

  template <class T, class Angles>
  Run in_place(const Angles& angles, const fr::Positions& at) const {
    return workload_.heads == 1 ? run(angles, at, q<T>()) : run(angles, at, q<T>(), k<T>());
  }

  template <class From, class To>
  Run into() const {
    const Placement both = workload_.both();
    return run(plan_, positions(),
               fr::operand(view<From>(data_.rows, both)).into(view<To>(data_.output, both)));
  }

  /// The tokens' angles, in memory that lasts as long as the data.
  template <class Angle>
  fr::Table<Angle> filled() const {
    const Array& buffer =
        data_.buffers.emplace_back(std::is_same_v<Angle, float> ? Type::f32 : workload_.type,
                                   fr::prepared_size(plan_, workload_.tokens));
    const auto table = fr::prepared_table(plan_, buffer.data<Angle>(), workload_.tokens);
    require(fr::fill(table, plan_, positions()));
    return table;
  }

  template <class T, class Angle>
  Run with_filled() const {
    return in_place<T>(filled<Angle>(), fr::Positions::in_order());
  }

  template <class T, class Cache>
  Run fused_into(Index channels_each = 1) const {
    const auto cache = fr::token_major(data_.output.data<Cache>(), workload_.tokens,
                                       workload_.k_heads(), workload_.head_dim / channels_each);
    const auto normed = [&](const fr::Heads<T>& x) {
      return fr::operand(x).rms_norm(data_.weights.data<float>(), Workload::epsilon);
    };
    return run(plan_, positions(), normed(q<T>()),
               normed(k<T>()).into(cache, data_.in_order.data(), workload_.tokens));
  }

  Run fused() const {
    if (workload_.type == Type::bf16) return fused_into<fr::bf16, fr::bf16>();
    if (workload_.output == Type::f16) return fused_into<float, fr::f16>();
    if (workload_.output == Type::bf16) return fused_into<float, fr::bf16>();
    if (workload_.output == Type::fp8) return fused_into<float, fr::fp8>();
    return fused_into<float, fr::q8_0>(fr::q8_0::channels);
  }

  Run rarer() const {
    switch (workload_.op) {
      case Op::shift:
        return run<Action::shift>(plan_, positions(), q(), k());
      case Op::unrotate:
        return run<Action::unrotate>(plan_, positions(), q(), k());
      case Op::backward:
        return run<Action::backward>(plan_, positions(), q(), k());
      case Op::mixed:
        return with_filled<float, float>();
      case Op::one_head:
        return one_head();
      case Op::ggml:
        return ggml();
      case Op::onnx:
        return onnx();
      case Op::vllm:
        return vllm();
      case Op::fill:
        return checked([table = filled<float>(), plan = plan_, at = positions()] {
          return fr::fill(table, plan, at);
        });
      default:
        return [spec = plan_.spec()] {
          static_cast<void>(fr::make_plan(spec, fr::DynamicNtk{2, 4096}, 5000)->pairs());
        };
    }
  }

  Run one_head() const {
    return checked([table = filled<float>(), x = view<float>(data_.rows, workload_.both())] {
      float* head = x.data;
      for (Index token = 0; token < x.tokens; ++token) {
        for (Index i = 0; i < x.heads; ++i, head += x.head_dim)
          FASTROPE_TRY(fr::rotate_head(table, token, head, head));
      }
      return fr::Status{};
    });
  }

  Run ggml() const {
    const std::size_t row = bytes_of(Type::f32, workload_.heads * workload_.head_dim);
    const GgmlTensor x{0,
                       {workload_.head_dim, workload_.heads, workload_.tokens, 1},
                       {4, bytes_of(Type::f32, workload_.head_dim), row, data_.rows.bytes()},
                       data_.rows.data()};
    const GgmlTensor at{26, {workload_.tokens, 1, 1, 1}, {4, 0, 0, 0}, data_.positions.data()};
    return checked([plan = plan_, x, at] {
      GgmlTensor result = x;
      return fr::ggml::rope(plan, &result, &x, &at);
    });
  }

  Run onnx() const {
    return checked([&tables = data_.tables(Type::f32), first = Index{0},
                    x = view<float>(data_.rows, workload_.both())] {
      const auto matrix = [&](const Array& table) {
        return fr::tensor(table.data<float>(), {x.tokens, x.head_dim / 2});
      };
      return fr::onnx::microsoft_rotary_embedding(
          {0, 0, x.heads}, fr::tensor(x.data, {1, x.tokens, x.token_stride}),
          fr::tensor(&first, {1}), matrix(tables.cos), matrix(tables.sin), x.data);
    });
  }

  Run vllm() const {
    return checked([cache = filled<float>().cos, rows = data_.in_order.data(), q = q(), k = k()] {
      const auto matrix = [](const fr::Heads<float>& x) {
        return fr::tensor(x.data, {x.tokens, x.heads * x.head_dim}, {x.token_stride, 1});
      };
      return fr::vllm::rotary_embedding(fr::tensor(rows, {q.tokens}), matrix(q), matrix(k),
                                        q.head_dim, fr::tensor(cache, {q.tokens, q.head_dim}),
                                        true);
    });
  }

  const Workload& workload_;
  Data& data_;
  bool settled_;
  fr::Plan plan_;
};

bool enter_as(const char* name, bool settled) {
  const auto can = [settled](const Workload& workload) {
    const bool has_a_call =
        workload.op < Op::one_head && workload.condition != Condition::two_threads;
    return fr::is_supported(isa_of(workload)) && (has_a_call || !settled);
  };
  return enter({name, can, [settled](const Workload& workload, Data& data, int /*repeats*/) {
                  return Runs(workload, data, settled).prepare();
                }});
}

#ifdef FASTROPE_BENCH_BASELINE
const bool entered = enter_as("baseline", false);
#else
const bool entered = enter_as("Call", true) && enter_as("direct", false);
#endif

}  // namespace
}  // namespace bench
