#include <memory>
#include <stdexcept>
#include <vector>

#include <fastrope/eigen.hpp>

#include "contender.hpp"

namespace bench {
namespace {

void require(const fr::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.message());
}

template <class Function>
Run checked(Function call) {
  return [call] { require(call()); };
}

/// Plans that all turn by the base frequencies, so that every call has one expected result.
fr::Result<fr::Plan> plan_of(const Workload& workload) {
  const fr::Spec spec = workload.spec();
  if (workload.call == Call::mrope) {
    const Index share = workload.pairs() / 3;
    return fr::make_plan(
        spec, fr::MRope{{workload.pairs() - 2 * share, share, share}, fr::Sections::interleaved});
  }
  const std::vector<double> halved = fr::Linear{2}.frequencies(spec)->values;
  if (workload.call == Call::mixed) {
    fr::Mixed policy{2, {}, workload.k_heads};
    for (Index i = 0; i < 2 * workload.k_heads; ++i)
      policy.values.insert(policy.values.end(), halved.begin(), halved.end());
    return fr::make_plan(spec, policy);
  }
  if (workload.call == Call::replan)
    return fr::plan_between(*fr::make_plan(spec), *fr::make_plan(spec, fr::Linear{0.5}));
  return fr::make_plan(spec);
}

/// The members of `ggml_tensor` that the drop-in call reads.
struct GgmlTensor {
  int type;
  Index ne[4];
  std::size_t nb[4];
  void* data;
};

template <class T>
class Calls {
 public:
  Calls(fr::Isa isa, const Workload& workload, Data& data)
      : workload_(workload),
        data_(data),
        plan_(*plan_of(workload)->with_isa(isa)),
        all_(view(data.rows.data<T>(), workload.both())),
        q_(view(data.rows.data<T>(), workload.q())),
        k_(view(data.rows.data<T>(), workload.k())) {}

  Run prepare() const {
    const fr::Positions positions = this->positions();
    const auto with = [&](auto call) {
      return checked(
          [call, plan = plan_, positions, q = q_, k = k_] { return call(plan, positions, q, k); });
    };
    switch (workload_.call) {
      case Call::into:
        if constexpr (std::is_same_v<T, float>) {
          if (workload_.output == Type::f16) return into<fr::f16>();
        }
        return into<T>();
      case Call::fused:
        return fused();
      case Call::shift:
        return with([](const auto&... arguments) { return fr::shift(arguments...); });
      case Call::unrotate:
        return with([](const auto&... arguments) { return fr::unrotate(arguments...); });
      case Call::backward:
        return with([](const auto&... arguments) { return fr::rotate_backward(arguments...); });
      case Call::prepared:
      case Call::mixed:
        return prepared();
      case Call::one_head:
        return one_head();
      case Call::table:
      case Call::onnx:
      case Call::vllm:
        return with_table();
      case Call::ggml:
        return drop_in_for_ggml();
      case Call::eigen:
        return eigen();
      case Call::fill:
        return checked([plan = plan_, positions,
                        table = fr::prepared_table(plan_, all_.data, workload_.tokens)] {
          return fr::fill(table, plan, positions);
        });
      case Call::plan:
        return [spec = plan_.spec()] {
          static_cast<void>(fr::make_plan(spec, fr::DynamicNtk{2, 4096}, 5000)->pairs());
        };
      default:
        return on_threads(workload_, [plan = plan_, positions, q = q_, k = k_,
                                      threads = workload_.threads](Index thread) {
          require(fr::rotate({thread, threads}, plan, positions, q, k));
        });
    }
  }

 private:
  using Real = fr::detail::Arithmetic<T>;

  template <class Element>
  fr::Heads<Element> view(Element* data, const Placement& at) const {
    const Index sequences = workload_.scattered ? workload_.tokens : 1;
    return {data + at.start, sequences,          workload_.tokens / sequences,
            at.heads,        workload_.head_dim, at.token_stride,
            at.token_stride, at.head_stride};
  }

  fr::Positions positions() const {
    if (workload_.call == Call::mrope)
      return fr::Positions::axis_major(data_.positions.data(), 3, workload_.tokens);
    if (workload_.call == Call::shift) return fr::Positions::all(workload_.first_position);
    if (workload_.scattered)
      return fr::Positions::starting_at(data_.positions.data(), workload_.tokens);
    return fr::Positions::starting_at(workload_.first_position);
  }

  template <class Output>
  Run into() const {
    const auto output = view(data_.output.data<Output>(), workload_.both());
    return checked([plan = plan_, positions = positions(), all = all_, output] {
      return fr::rotate(plan, positions, fr::operand(all).into(output));
    });
  }

  template <class Cache>
  Run fused_into() const {
    const auto cache = fr::token_major(data_.output.data<Cache>(), k_.tokens, k_.heads,
                                       k_.head_dim / fr::detail::Element<Cache>::channels);
    return checked([plan = plan_, positions = positions(), q = q_, k = k_, cache,
                    weights = data_.weights.data<float>(), slots = data_.slots.data()] {
      return fr::rotate(
          plan, positions, fr::operand(q).rms_norm(weights, Workload::epsilon),
          fr::operand(k).rms_norm(weights, Workload::epsilon).into(cache, slots, k.tokens));
    });
  }

  Run fused() const {
    if constexpr (std::is_same_v<T, float>) {
      if (workload_.output == Type::f16) return fused_into<fr::f16>();
      if (workload_.output == Type::bf16) return fused_into<fr::bf16>();
      if (workload_.output == Type::fp8) return fused_into<fr::fp8>();
      if (workload_.output == Type::q8_0) return fused_into<fr::q8_0>();
    }
    return fused_into<T>();
  }

  template <class Angle>
  fr::OwnedTable<Angle> whole_table() const {
    fr::OwnedTable<Angle> table(plan_);
    require(table.grow(workload_.table_rows()));
    return table;
  }

  Run prepared() const {
    const auto buffer = std::make_shared<Array>(std::is_same_v<Real, float> ? Type::f32 : Type::f64,
                                                fr::prepared_size(plan_, q_.tokens));
    const auto table = fr::prepared_table(plan_, buffer->template data<Real>(), q_.tokens);
    require(fr::fill(table, plan_, positions()));
    return checked([buffer, table, q = q_, k = k_] {
      return fr::rotate(table, fr::Positions::in_order(), q, k);
    });
  }

  Run one_head() const {
    const auto owner = whole_table<Real>();
    return checked([owner, table = owner.view(), all = all_, first = workload_.first_position] {
      T* head = all.data;
      for (Index token = 0; token < all.tokens; ++token) {
        for (Index i = 0; i < all.heads; ++i, head += all.head_dim)
          FASTROPE_TRY(fr::rotate_head(table, first + token, head, head));
      }
      return fr::Status{};
    });
  }

  Run with_table() const {
    const auto owner = whole_table<T>();
    const bool half = workload_.is_half();
    if (workload_.call == Call::table) {
      return checked([owner, table = owner.view(), positions = positions(), q = q_, k = k_] {
        return fr::rotate(table, positions, q, k);
      });
    }
    if (workload_.call == Call::vllm) {
      return checked([owner, table = owner.view(), half, q = q_, k = k_,
                      positions = data_.positions.data()] {
        const auto view = [](const fr::Heads<T>& x) {
          return fr::tensor(x.data, {x.tokens, x.heads * x.head_dim}, {x.token_stride, 1});
        };
        return fr::vllm::rotary_embedding(fr::tensor(positions, {q.tokens}), view(q), view(k),
                                          q.head_dim,
                                          fr::tensor(table.cos, {table.rows, q.head_dim}), half);
      });
    }
    return checked([tables = &data_.tables(workload_.type), first = workload_.first_position, half,
                    all = all_] {
      const auto view = [&](Array& table) {
        return fr::tensor(table.data<T>(), {first + all.tokens, all.head_dim / 2});
      };
      return fr::onnx::microsoft_rotary_embedding(
          {half ? 0 : 1, 0, all.heads}, fr::tensor(all.data, {1, all.tokens, all.token_stride}),
          fr::tensor(&first, {1}), view(tables->cos), view(tables->sin), all.data);
    });
  }

  Run eigen() const {
    return checked(
        [plan = plan_, positions = positions(), all = all_, q_width = q_.heads * q_.head_dim] {
          Eigen::Map<Eigen::MatrixXf> columns(reinterpret_cast<float*>(all.data), all.token_stride,
                                              all.tokens);
          return fr::rotate(
              plan, positions, fr::token_columns(columns.topRows(q_width), all.head_dim),
              fr::token_columns(columns.bottomRows(columns.rows() - q_width), all.head_dim));
        });
  }

  Run drop_in_for_ggml() const {
    const auto bytes = [](Index stride) { return static_cast<std::size_t>(stride) * sizeof(T); };
    const GgmlTensor x{
        workload_.type == Type::f32 ? 0 : 1,
        {all_.head_dim, all_.heads, all_.tokens, 1},
        {sizeof(T), bytes(all_.head_stride), bytes(all_.token_stride), bytes(all_.batch_stride)},
        all_.data};
    const GgmlTensor positions{26, {all_.tokens, 1, 1, 1}, {4, 0, 0, 0}, data_.positions.data()};
    return checked([plan = plan_, x, positions] {
      GgmlTensor result = x;
      return fr::ggml::rope(plan, &result, &x, &positions);
    });
  }

  const Workload& workload_;
  Data& data_;
  fr::Plan plan_;
  fr::Heads<T> all_;
  fr::Heads<T> q_;
  fr::Heads<T> k_;
};

const bool entered = [] {
  for (const fr::Isa isa : {fr::Isa::avx512, fr::Isa::avx2, fr::Isa::neon, fr::Isa::portable}) {
    if (!fr::is_supported(isa)) continue;
    enter({fr::isa_name(isa), Role::ours,
           [isa](const Workload& workload, Data& data, int /*repeats*/) -> Job {
             const bool takes_a_plan = workload.call != Call::onnx && workload.call != Call::vllm &&
                                       workload.call != Call::plan;
             if (isa != fr::best_isa() && !takes_a_plan) return {};
             return {with_type(workload.type, [&](auto element) {
               return Calls<decltype(element)>(isa, workload, data).prepare();
             })};
           }});
  }
  return true;
}();

}  // namespace
}  // namespace bench
