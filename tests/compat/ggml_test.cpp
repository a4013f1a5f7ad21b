// Random arguments, given to ggml itself and to the drop-in call.

#include <ggml-cpu.h>
#include <ggml.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <random>

#include <fastrope/testing.hpp>

#include "support/every_isa.hpp"
#include "support/values.hpp"

namespace fastrope::test::ggml_test {

class AgainstGgml : public EveryIsa {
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
                          bool back) {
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
    if (args.n_offs > 0) return ggml_rope_set_offset(node, args.n_offs);
#endif
    return node;
  }

  ggml_tensor* computed(ggml_tensor* node) {
    ggml_cgraph* graph = ggml_new_graph(context());
    ggml_build_forward_expand(graph, node);
    EXPECT_EQ(ggml_graph_compute_with_ctx(context(), graph, 1), GGML_STATUS_SUCCESS);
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
FASTROPE_RUN_ON_EVERY_ISA(AgainstGgml);

// ggml's float angles err by about 1e-6 per position, on results of up to 3.
constexpr double angle_tolerance = 3e-4;

TEST_P(AgainstGgml, EveryModeAgreesForwardAndBack) {
  const int modes[] = {ggml::normal, ggml::neox, ggml::mrope, ggml::imrope, ggml::vision};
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

}  // namespace fastrope::test::ggml_test
