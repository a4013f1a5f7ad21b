// Random arguments, given to ggml itself and to the drop-in calls.

#include <ggml-cpu.h>
#include <ggml.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <numeric>
#include <random>

#include <fastrope/testing.hpp>

#include "support/every_isa.hpp"
#include "support/random/draw.hpp"
#include "support/values.hpp"

namespace fastrope::test::ggml_test {

constexpr int modes[] = {ggml::normal, ggml::neox, ggml::mrope, ggml::imrope, ggml::vision};

class Ggml {
 protected:
  int draw(int low, int high) { return std::uniform_int_distribution(low, high)(generator_); }
  float draw_real(float low, float high) {
    return std::uniform_real_distribution(low, high)(generator_);
  }

  ggml_tensor* draw_heads(ggml_type type, int head_dim, int tokens) {
    ggml_tensor* tensor =
        ggml_new_tensor_4d(context(), type, head_dim, draw(1, 10), tokens, draw(1, 2));
    const std::vector<float> values =
        random_elements(ggml_nelements(tensor), static_cast<unsigned>(draw(0, 1 << 30)));
    ggml_quantize_chunk(type, values.data(), tensor->data, 0, ggml_nrows(tensor), head_dim,
                        nullptr);
    return tensor;
  }

  ggml_tensor* draw_positions(int size) {
    ggml_tensor* tensor = ggml_new_tensor_1d(context(), GGML_TYPE_I32, size);
    std::generate_n(static_cast<std::int32_t*>(tensor->data), size,
                    [&] { return draw(-100, 100); });
    return tensor;
  }

  ggml::RopeArgs draw_args(int head_dim, int mode) {
    const bool is_vision = mode == ggml::vision;
    ggml::RopeArgs args{nullptr,
                        is_vision ? head_dim / 2 : 2 * draw(2, head_dim / 2),
                        mode,
                        draw(64, 8192),
                        draw_real(100, 1e6F),
                        draw_real(0.1F, 1),
                        draw(0, 2) / 2.0,
                        draw_real(0.5F, 1.5F),
                        draw_real(8, 32),
                        draw_real(0.5F, 2)};
#ifdef FASTROPE_GGML_HAS_OFFSET
    args.n_offs = is_vision ? 0 : 2 * draw(0, (head_dim - args.n_dims) / 2);
#endif
    const int most = args.n_dims / 4;
    args.sections = {draw(1, most), draw(1, most), draw(0, most), draw(0, most)};
    if (is_vision) args.sections = {head_dim / 4, head_dim / 4, head_dim / 4, head_dim / 4};
    return args;
  }

  ggml_tensor* their_rope(ggml_tensor* a, ggml_tensor* b, ggml_tensor* factors, ggml::RopeArgs args,
                          bool back, bool in_place = false) {
    const auto f = [](double value) { return static_cast<float>(value); };
    ggml_tensor* node =
        (args.mode & ggml::mrope) != 0
            ? (back ? ggml_rope_multi_back : ggml_rope_multi)(
                  context(), a, b, factors, args.n_dims, args.sections.data(), args.mode,
                  args.n_ctx_orig, f(args.freq_base), f(args.freq_scale), f(args.ext_factor),
                  f(args.attn_factor), f(args.beta_fast), f(args.beta_slow))
            : (back ? ggml_rope_ext_back : ggml_rope_ext)(
                  context(), a, b, factors, args.n_dims, args.mode, args.n_ctx_orig,
                  f(args.freq_base), f(args.freq_scale), f(args.ext_factor), f(args.attn_factor),
                  f(args.beta_fast), f(args.beta_slow));
#ifdef FASTROPE_GGML_HAS_OFFSET
    if (args.n_offs > 0) ggml_rope_set_offset(node, args.n_offs);
#endif
    if (in_place) node->data = a->data;
    if (in_place) std::copy_n(a->nb, 4, node->nb);
    return node;
  }

  ggml_cgraph* graph_of(ggml_tensor* node) {
    ggml_cgraph* graph = ggml_new_graph_custom(context(), 32, false);
    ggml_build_forward_expand(graph, node);
    return graph;
  }

  ggml_tensor* computed(ggml_tensor* node, int threads = 1) {
    EXPECT_EQ(ggml_graph_compute_with_ctx(context(), graph_of(node), threads), GGML_STATUS_SUCCESS);
    return node;
  }

  Values values_of(ggml_tensor* tensor) {
    return doubles(static_cast<float*>(computed(ggml_cast(context(), tensor, GGML_TYPE_F32))->data),
                   ggml_nelements(tensor));
  }

  ggml_context* context() { return context_.get(); }

 private:
  std::mt19937 generator_{1};
  std::unique_ptr<ggml_context, decltype(&ggml_free)> context_{
      ggml_init({64 << 20, nullptr, false}), ggml_free};
};

class AgainstGgml : public EveryIsa, protected Ggml {};
FASTROPE_RUN_ON_EVERY_ISA(AgainstGgml);

// ggml's float angles err by about 1e-6 per position, on results of up to 3.
constexpr double angle_tolerance = 3e-4;

TEST_P(AgainstGgml, EveryModeAgreesForwardAndBack) {
  for (int round = 0; round < 400; ++round) {
    SCOPED_TRACE(round);
    ggml_reset(context());
    const int head_dim = 8 * draw(1, 20);
    const int tokens = draw(1, 6);
    ggml::RopeArgs args = draw_args(head_dim, modes[round % 5]);
    ggml_tensor* factors =
        draw(0, 1) == 0 ? nullptr : ggml_new_tensor_1d(context(), GGML_TYPE_F32, head_dim / 2);
    if (factors != nullptr)
      args.freq_factors = std::generate_n(static_cast<float*>(factors->data), head_dim / 2,
                                          [&] { return draw_real(1, 8); }) -
                          head_dim / 2;
    const bool is_half = draw(0, 1) == 0;
    const bool back = draw(0, 1) == 0;
    ggml_tensor* a = draw_heads(is_half ? GGML_TYPE_F16 : GGML_TYPE_F32, head_dim, tokens);
    const Plan plan = on_path(ggml::make_plan(head_dim, args));
    ggml_tensor* b = draw_positions(tokens * static_cast<int>(plan.axes()));

    ggml_tensor* ours = ggml_dup_tensor(context(), a);
    for (int ith = 0; ith < 2; ++ith)
      ASSERT_TRUE(
          succeeds(ggml::rope(plan, ours, a, b, ith, 2, back ? Action::backward : Action::rotate)));
    ASSERT_TRUE(close_to(values_of(ours), values_of(their_rope(a, b, factors, args, back)),
                         angle_tolerance, is_half ? 0x1p-10 : 0));
  }
}

TEST_P(AgainstGgml, TheIdentifierFindsOnlyItsFloatAngles) {
  const ggml::RopeArgs args{nullptr, 64, ggml::neox, 4096, 1e6, 0.25, 1};
  Subject theirs = subject([&](float* head, Index position) {
    ggml_reset(context());
    ggml_tensor* a = ggml_new_tensor_1d(context(), GGML_TYPE_F32, 64);
    std::copy_n(head, 64, ggml_get_data_f32(a));
    ggml_tensor* b = ggml_new_i32(context(), static_cast<std::int32_t>(position));
    std::copy_n(ggml_get_data_f32(computed(their_rope(a, b, nullptr, args, false))), 64, head);
  });
  const Plan plan = plan_for({64, 1e6, Pairing::half}, Yarn{4, 4096});
  EXPECT_TRUE(verify(theirs, plan).ok());
  theirs.strictness = Strictness::strict;
  const std::vector<Mistake> mistakes = find_mistakes(theirs, plan);
  ASSERT_EQ(mistakes.size(), 1U);
  EXPECT_EQ(mistakes[0].kind, MistakeKind::float32_angles) << mistakes[0].words;
  EXPECT_EQ(
      find_mistakes(theirs, plan_for({64, 1e6, Pairing::interleaved}, Yarn{4, 4096})).front().kind,
      MistakeKind::wrong_pairing);
}

TEST_P(AgainstGgml, AFusedQ8WriteAndAKShiftAgreeWithItsChains) {
  for (int round = 0; round < 60; ++round) {
    SCOPED_TRACE(round);
    ggml_reset(context());
    const int head_dim = 32 * draw(1, 5);
    const ggml::RopeArgs args = draw_args(head_dim, round % 2 == 0 ? ggml::normal : ggml::neox);
    const Plan plan = on_path(ggml::make_plan(head_dim, args));
    ggml_tensor* k = draw_heads(GGML_TYPE_F32, head_dim, 3);
    ggml_tensor* b = draw_positions(3);
    ggml_tensor* weights =
        ggml_view_1d(context(), draw_heads(GGML_TYPE_F32, head_dim, 1), head_dim, 0);
    ggml_tensor* cache = ggml_new_tensor(context(), GGML_TYPE_Q8_0, 4, k->ne);
    // One step of a block whose largest value is under 5, since a tie may fall either way.
    const auto agrees = [&](ggml_tensor* theirs) {
      return close_to(values_of(cache), values_of(ggml_cast(context(), theirs, GGML_TYPE_Q8_0)),
                      5.0 / 127, 0x1p-10);
    };

    const auto keys =
        operand(token_major(static_cast<float*>(k->data), k->ne[3], 3, k->ne[1], head_dim))
            .rms_norm(static_cast<float*>(weights->data), 1e-6);
    std::vector<float> floats(static_cast<std::size_t>(ggml_nelements(k)));
    ASSERT_TRUE(
        succeeds(rotate(plan, Positions::list(static_cast<std::int32_t*>(b->data), 3),
                        keys.into(token_major(static_cast<q8_0*>(cache->data), k->ne[3], 3,
                                              k->ne[1], head_dim / 32)),
                        keys.into(token_major(floats.data(), k->ne[3], 3, k->ne[1], head_dim)))));
    ASSERT_TRUE(agrees(their_rope(ggml_mul(context(), ggml_rms_norm(context(), k, 1e-6F), weights),
                                  b, nullptr, args, false)));

    std::vector<char> reference(ggml_nbytes(cache));
    ggml_get_type_traits(GGML_TYPE_Q8_0)
        ->from_float_ref(floats.data(), reference.data(), count(floats));
    ASSERT_EQ(std::memcmp(cache->data, reference.data(), reference.size()), 0);

    ggml_tensor* shifted =
        computed(their_rope(ggml_cast(context(), cache, GGML_TYPE_F32), b, nullptr, args, false));
    ggml_tensor* kept = ggml_dup_tensor(context(), shifted);
    std::memcpy(kept->data, shifted->data, ggml_nbytes(kept));
    ASSERT_TRUE(succeeds(ggml::rope(plan, cache, cache, b)));
    ASSERT_TRUE(agrees(kept));
  }
}

class Nodes : public testing::Test, protected Ggml {
 protected:
  bool one_in(int odds) { return draw(1, odds) == 1; }

  /// Dense; or a view with gaps at an offset, perhaps with its heads outside its tokens.
  ggml_tensor* draw_view(ggml_type type, int head_dim, int tokens) {
    if (one_in(2)) return draw_heads(type, head_dim, tokens);
    const int gap = draw(0, 9);
    const bool by_head = one_in(3);
    ggml_tensor* all = draw_heads(type, head_dim + gap, tokens + 1);
    if (by_head) {
      all = ggml_permute(
          context(),
          ggml_reshape_4d(context(), all, all->ne[0], all->ne[2], all->ne[1], all->ne[3]), 0, 2, 1,
          3);
    }
    return ggml_view_4d(context(), all, head_dim, draw(1, static_cast<int>(all->ne[1])), tokens,
                        all->ne[3], all->nb[1], all->nb[2], all->nb[3],
                        static_cast<std::size_t>(draw(0, gap)) * all->nb[0]);
  }

  /// Also what no model has, but ggml computes.
  ggml::RopeArgs draw_any_args(int head_dim, int mode) {
    ggml::RopeArgs args = draw_args(head_dim, mode);
    if (mode != ggml::vision && one_in(3)) args.n_dims = head_dim - args.n_offs;
    if (one_in(8)) args.freq_base = one_in(2) ? 1 : draw_real(0.7F, 3);
    if (one_in(8)) args.freq_scale = draw_real(1, 1.5F);
    if (one_in(8)) args.ext_factor = draw_real(-0.5F, 1.5F);
    if (one_in(16) && args.ext_factor == 0) args.freq_scale = draw(-1, 0);
    if (one_in(16)) args.attn_factor = draw(-1, 0);
    if (one_in(8)) std::swap(args.beta_fast, args.beta_slow);
    if (one_in(6)) {
      args.n_ctx_orig = 0;
    } else if (one_in(8)) {
      (one_in(2) ? args.beta_fast : args.beta_slow) = 0;
    }
    args.sections = draw_sections(head_dim / 4);
    return args;
  }

  std::array<int, 4> draw_sections(int most) {
    std::array<int, 4> sizes{};
    while (*std::max_element(sizes.begin(), sizes.end() - 1) <= 0 ||
           std::accumulate(sizes.begin(), sizes.end(), 0) == 0) {
      for (int& size : sizes) size = one_in(3) ? 0 : draw(one_in(20) ? -2 : 1, most);
    }
    return sizes;
  }

  ggml_tensor* positions_for(const ggml_tensor* a, int mode) {
    return draw_positions(static_cast<int>(a->ne[2]) * ((mode & ggml::mrope) != 0 ? 4 : 1));
  }

  /// A node on `a`, with new positions and perhaps one new factor.
  testing::AssertionResult a_node_agrees(ggml_tensor* a, ggml_tensor* factors,
                                         const ggml::RopeArgs& args, bool in_place) {
    ggml_tensor* node =
        their_rope(a, positions_for(a, args.mode), factors, args, one_in(3), in_place);
    if (!in_place) ggml_set_zero(node);
    if (factors != nullptr && one_in(2))
      ggml_get_data_f32(factors)[draw(0, args.n_dims / 2 - 1)] = draw_real(1, 8);
    return agree(node, tolerance(args),
                 [&](int ith, int nth) { return ggml::compute(node, ith, nth); });
  }

  ggml_tensor* draw_factors(int pairs) {
    if (one_in(2)) return nullptr;
    ggml_tensor* factors = ggml_new_tensor_1d(context(), GGML_TYPE_F32, pairs);
    std::generate_n(ggml_get_data_f32(factors), factors->ne[0],
                    [&] { return one_in(50) ? 1e30F : draw_real(0.9F, 8); });
    return factors;
  }

  /// All the memory that a node's result lies in, with any gaps.
  static Values memory_of(const ggml_tensor* tensor) {
    const auto size = static_cast<Index>(ggml_nbytes(tensor) / tensor->nb[0] *
                                         static_cast<std::size_t>(ggml_blck_size(tensor->type)));
    if (tensor->type == GGML_TYPE_F32) return doubles(ggml_get_data_f32(tensor), size);
    std::vector<float> values(static_cast<std::size_t>(size));
    ggml_get_type_traits(tensor->type)->to_float(tensor->data, values.data(), size);
    return doubles(values);
  }

  /// Compares `ours(ith, nth)` with ggml's own result. We go first, so as to find nothing written.
  template <class Ours>
  testing::AssertionResult agree(ggml_tensor* last, double absolute, const Ours& ours) {
    auto* const data = static_cast<char*>(last->data);
    const std::vector<char> before(data, data + ggml_nbytes(last));
    for (int nth = one_in(10) ? 64 : draw(1, 5), ith = nth - 1; ith >= 0; --ith) {
      if (const Status status = ours(ith, nth); !status.ok()) return succeeds(status);
    }
    const Values actual = memory_of(last);
    std::copy(before.begin(), before.end(), data);
    const double step = last->type == GGML_TYPE_BF16 ? 0x1p-7 : 0x1p-10;
    return close_to(actual, memory_of(computed(last)), absolute,
                    last->type == GGML_TYPE_F32 ? 0 : step);
  }

  /// ggml reaches a pair's angle by a float product for each pair before it.
  static double tolerance(const ggml::RopeArgs& args) {
    return angle_tolerance *
           (args.freq_base < 100 ? 1 + args.n_dims / 16.0 : 1 + args.n_dims / 128.0);
  }
};

TEST_F(Nodes, ThousandsAgreeAndNoneIsRefused) {
  for (std::uint64_t round = 0; round < random_cases(2000); ++round) {
    SCOPED_TRACE(round);
    ggml_reset(context());
    const int mode = modes[round % 5];
    const int step = mode == ggml::vision ? 4 : 2;
    const int head_dim = step * (one_in(40) ? draw(250, 1300) : draw(4, 70));
    const ggml::RopeArgs args = draw_any_args(head_dim, mode);
    ggml_tensor* factors = draw_factors(head_dim / 2);

    // As in a graph, the same arguments meet other shapes, and the same shapes other values.
    for (int use = 0; use < 2; ++use) {
      const int most_tokens = one_in(10) && head_dim < 300 ? 40 : 5;
      ggml_tensor* a = draw_view(one_in(2) ? GGML_TYPE_F16 : GGML_TYPE_F32, head_dim,
                                 one_in(2) ? 1 : draw(2, most_tokens));
      ASSERT_TRUE(a_node_agrees(a, factors, args, false));
      ASSERT_TRUE(a_node_agrees(a, factors, args, one_in(2)));
    }
  }
}

TEST_F(Nodes, OfMoreKindsThanAThreadRemembersMayComeInAnyOrder) {
  std::vector<ggml_tensor*> nodes;
  for (int i = 0; i < 12; ++i) {
    ggml_tensor* a = draw_heads(GGML_TYPE_F32, 128, 2);
    const ggml::RopeArgs args = draw_args(128, modes[i % 5]);
    nodes.push_back(their_rope(a, positions_for(a, args.mode), draw_factors(64), args, false));
  }
  for (int round = 0; round < 600; ++round) {
    ggml_tensor* node = ggml_set_zero(element_at(nodes, draw(0, round / 50)));
    ASSERT_TRUE(agree(node, angle_tolerance, [&](int ith, int nth) {
      return ggml::compute(node, ith, nth);
    })) << round;
  }
}

TEST_F(Nodes, APlanGivesTheSameBits) {
  for (int round = 0; round < 500; ++round) {
    SCOPED_TRACE(round);
    ggml_reset(context());
    ggml::RopeArgs args = draw_any_args(64, modes[round % 5]);
    if (args.freq_scale <= 0 || args.attn_factor <= 0) continue;
    const Result<Plan> plan = ggml::make_plan(64, args);
    ASSERT_TRUE(plan.ok()) << plan.error().message();
    ggml_tensor* a = draw_heads(GGML_TYPE_F32, 64, 3);
    ggml_tensor* b = draw_positions(3 * static_cast<int>(plan->axes()));
    ggml_tensor* node = their_rope(a, b, nullptr, args, false);
    ASSERT_TRUE(succeeds(ggml::compute(node)));
    ASSERT_TRUE(succeeds(ggml::rope(*plan, a, a, b)));
    ASSERT_EQ(memory_of(node), memory_of(a));
  }
}

TEST_F(Nodes, ARampThatEndsNearlyOnAPairIsRoundedAsInGgml) {
  // beta_fast goes through the floats around that which puts the ramp's start on pair 20.
  auto beta = static_cast<float>(4096 / (detail::two_pi * std::pow(1e4, 20.0 / 64)) * (1 - 2e-6));
  for (int i = 0; i < 60; ++i, beta = std::nextafter(beta, 100.0F)) {
    ggml_tensor* node =
        ggml_set_zero(their_rope(draw_heads(GGML_TYPE_F32, 128, 2), draw_positions(2), nullptr,
                                 {nullptr, 128, ggml::neox, 4096, 1e4, 0.25, 1, 1, beta}, false));
    ASSERT_TRUE(agree(node, angle_tolerance, [&](int ith, int nth) {
      return ggml::compute(node, ith, nth);
    })) << i;
  }
}

TEST_F(Nodes, RunOnGgmlsOwnThreads) {
  ggml_tensor* a = draw_heads(GGML_TYPE_F32, 128, 9);
  ggml_tensor* node =
      ggml_set_zero(their_rope(a, draw_positions(9), nullptr, draw_args(128, ggml::neox), false));
  const auto op = [](ggml_tensor* /*dst*/, const ggml_tensor* /*a*/, int ith, int nth, void* data) {
    EXPECT_TRUE(succeeds(ggml::compute(static_cast<ggml_tensor*>(data), ith, nth)));
  };
  computed(ggml_map_custom1(context(), a, op, GGML_N_TASKS_MAX, node), 3);
  const Values actual = memory_of(node);
  EXPECT_TRUE(close_to(actual, memory_of(computed(node)), angle_tolerance));
}

class Chains : public Nodes {
 protected:
  ggml_tensor* normed(ggml_tensor* x, float epsilon = 1e-6F) {
    ggml_tensor* weights = ggml_new_tensor_1d(context(), GGML_TYPE_F32, x->ne[0]);
    std::generate_n(ggml_get_data_f32(weights), x->ne[0], [&] { return draw_real(-0.5F, 0.5F); });
    return ggml_mul(context(), ggml_rms_norm(context(), x, epsilon), weights);
  }

  /// Into distinct rows of a cache, as llama.cpp does it.
  ggml_tensor* stored(ggml_tensor* k, ggml_type type, ggml_type index_type = GGML_TYPE_I64) {
    const Index tokens = k->ne[2];
    ggml_tensor* rows = ggml_new_tensor_1d(context(), index_type, tokens);
    for (int i = 0, row = draw(0, 10), step = draw(1, 3); i < tokens;
         ++i, row = (row + step) % 11) {
      if (index_type == GGML_TYPE_I64) static_cast<std::int64_t*>(rows->data)[i] = row;
      if (index_type == GGML_TYPE_I32) static_cast<std::int32_t*>(rows->data)[i] = row;
    }
    const Index width = k->ne[0] * k->ne[1];
    return ggml_set_rows(context(), ggml_set_zero(ggml_new_tensor_2d(context(), type, width, 11)),
                         ggml_view_2d(context(), k, width, tokens, k->nb[2], 0), rows);
  }

  Status fuse(ggml_tensor* last, int count, int ith = 0, int nth = 1) {
    ggml_cgraph* graph = graph_of(last);
    return ggml::compute_fused(ggml_graph_nodes(graph) + ggml_graph_n_nodes(graph) - count, count,
                               ith, nth);
  }

  ggml_tensor* one_batch(ggml_tensor* x) {
    return ggml_view_3d(context(), x, x->ne[0], x->ne[1], x->ne[2], x->nb[1], x->nb[2], 0);
  }

  testing::AssertionResult a_chain_agrees(ggml_tensor* x, const ggml::RopeArgs& args,
                                          ggml_type cache) {
    const bool has_norm = !one_in(3);
    const bool has_store = !has_norm || !one_in(3);
    ggml_tensor* last = has_store ? one_batch(x) : x;
    if (has_norm) last = normed(last, one_in(4) ? 0.1F : 1e-6F);
    last = ggml_set_zero(their_rope(last, positions_for(x, args.mode), nullptr, args, false));
    if (has_store) last = stored(last, cache, one_in(4) ? GGML_TYPE_I32 : GGML_TYPE_I64);
    const int count = has_norm && has_store ? 5 : 3;
    // One step of a block whose largest value is under 3, since a tie may fall either way.
    return agree(last, last->type == GGML_TYPE_Q8_0 ? 3.0 / 127 : tolerance(args),
                 [&](int ith, int nth) { return fuse(last, count, ith, nth); });
  }
};

TEST_F(Chains, AgreeWithGgmlsOwn) {
  const ggml_type types[] = {GGML_TYPE_F32, GGML_TYPE_F16, GGML_TYPE_BF16, GGML_TYPE_Q8_0};
  for (std::uint64_t round = 0; round < random_cases(500); ++round) {
    SCOPED_TRACE(round);
    ggml_reset(context());
    const int head_dim = 32 * draw(1, 8);
    const ggml::RopeArgs args = draw_any_args(head_dim, modes[round % 5]);
    ggml_tensor* x = draw_view(GGML_TYPE_F32, head_dim, draw(1, 4));
    // Like the layers of a model, these often differ only in their addresses.
    for (std::uint64_t layer = 0; layer < 4; ++layer)
      ASSERT_TRUE(a_chain_agrees(x, args, types[(round + layer / 3) % 4]));
  }
}

TEST_F(Chains, ThatCannotBeFusedSayWhyAndWriteNothing) {
  ggml_context* const c = context();
  ggml_tensor* x =
      ggml_reshape_3d(c, ggml_set_f32(ggml_new_tensor_1d(c, GGML_TYPE_F32, 384), 1), 64, 2, 3);
  const auto rope = [&](ggml_tensor* a) {
    return ggml_rope(c, a, draw_positions(3), 64, ggml::neox);
  };
  const auto expect_refused = [&](ggml_tensor* last, int count, Code code, const char* cause) {
    const Values before = memory_of(ggml_set_zero(last));
    EXPECT_TRUE(refused(fuse(last, count), code, cause)) << cause;
    EXPECT_EQ(memory_of(last), before);
  };
  ggml_tensor* hadamard = ggml_new_tensor_2d(c, GGML_TYPE_F32, 64, 64);
  expect_refused(stored(ggml_mul_mat(c, hadamard, rope(normed(x))), GGML_TYPE_Q8_0), 5,
                 Code::unsupported, "are not");
  expect_refused(stored(rope(normed(x)), GGML_TYPE_Q4_0), 5, Code::bad_view, "cache of f32");
  expect_refused(
      rope(ggml_mul(c, ggml_rms_norm(c, x, 0), ggml_new_tensor_2d(c, GGML_TYPE_F32, 64, 2))), 3,
      Code::unsupported, "one f32 weight");
  expect_refused(rope(ggml_mul(c, ggml_norm(c, x, 0), ggml_new_tensor_1d(c, GGML_TYPE_F32, 64))), 3,
                 Code::unsupported, "only RMS_NORM");

  ggml_tensor* shifted = stored(rope(x), GGML_TYPE_F16);
  shifted->src[0]->data = ggml_get_data_f32(shifted->src[0]) + 64;
  expect_refused(shifted, 3, Code::unsupported, "as one row");
  ggml_tensor* outside = stored(rope(x), GGML_TYPE_F16);
  static_cast<std::int64_t*>(outside->src[1]->data)[2] = 11;
  expect_refused(outside, 3, Code::bad_slots, "past the end");
  ggml_tensor* first = ggml_view_3d(c, x, 64, 2, 1, x->nb[1], x->nb[2], 0);
  outside = stored(ggml_rope(c, first, draw_positions(1), 64, ggml::neox), GGML_TYPE_F16);
  for (const int row : {-1, 11}) {
    *static_cast<std::int64_t*>(outside->src[1]->data) = row;
    expect_refused(outside, 3, Code::bad_slots, "outside");
  }

  // An allocator may put the result where the norm's source, which it takes to be dead, partly was.
  ggml_tensor* reused = rope(normed(x));
  ASSERT_TRUE(succeeds(fuse(reused, 3)));
  reused->data = ggml_get_data_f32(x) + 64;
  EXPECT_TRUE(refused(fuse(reused, 3), Code::overlap, "overlaps"));
}

}  // namespace fastrope::test::ggml_test
