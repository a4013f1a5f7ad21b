#pragma once

// RoPE over a tensor as engines write it, with a knob for each way to get it wrong.

#include <cmath>
#include <cstddef>
#include <functional>
#include <random>
#include <vector>

#include <fastrope/testing.hpp>

#include "support/values.hpp"

namespace fastrope::test::engine {

struct Site {
  Index batch;
  Index token;
  Index head;
  Index axis;
  Index pair;
};

struct Engine {
  Plan plan;
  bool float32_angles = true;
  bool rounds_each_step = true;  ///< To the data's type, as transformers does.
  double magnitude = plan.magnitude();
  std::function<double(Site)> position{};  ///< In place of the right one.
  std::function<bool(Site)> skips{};
  std::function<Index(Index head)> head_set{};
};

/// Normal random heads, stored as `[batch][head][token]`, at positions `[axis][batch][token]`.
template <class T>
struct Tensor {
  Index batches;
  Index tokens;
  Index heads;
  Plan plan;
  std::vector<T> before{};
  std::vector<T> after{};
  std::vector<double> coordinates{};

  /// Batch entries start 7 positions apart, and later axes advance more slowly.
  Tensor(const Plan& its_plan, Index its_batches, Index its_tokens, Index its_heads, Index first,
         unsigned seed = 1)
      : batches(its_batches), tokens(its_tokens), heads(its_heads), plan(its_plan) {
    std::mt19937 generator(seed);
    std::normal_distribution<double> normal;
    for (Index i = 0; i < batches * tokens * heads * plan.spec().head_dim; ++i)
      before.push_back(from_double<T>(normal(generator)));
    for (Index axis = 0; axis < plan.axes(); ++axis) {
      for (Index row = 0; row < batches * tokens; ++row) {
        const Index position = first + row / tokens * 7 + row % tokens / (axis + 1) + 3 * axis;
        coordinates.push_back(static_cast<double>(position));
      }
    }
    after = before;
  }

  double position(Site site) const {
    return coordinates.at(
        static_cast<std::size_t>((site.axis * batches + site.batch) * tokens + site.token));
  }

  Heads<T> view(std::vector<T>& data) const {
    return head_major(data.data(), batches, heads, tokens, plan.spec().head_dim);
  }

  Positions positions() const {
    return Positions::axis_major(coordinates.data(), plan.axes(), batches * tokens);
  }

  Tensor& run(const Engine& engine) {
    after = before;
    for (Index i = 0; i < batches * heads * tokens; ++i) {
      for (Index pair = 0; pair < engine.plan.pairs(); ++pair) {
        const Site site{i / tokens / heads, i % tokens, i / tokens % heads, 0, pair};
        if (!engine.skips || !engine.skips(site))
          turn(engine, site, after.data() + i * plan.spec().head_dim);
      }
    }
    return *this;
  }

  Report check(Strictness strictness = Strictness::lenient) {
    return check_rotation(plan, positions(), view(before), view(after), strictness);
  }

 private:
  double angle(const Engine& engine, Site site) const {
    const Index set =
        engine.head_set ? engine.head_set(site.head) : site.head * engine.plan.head_sets() / heads;
    double exact = 0;
    float rough = 0;
    for (; site.axis < engine.plan.axes(); ++site.axis) {
      const double at = engine.position ? engine.position(site) : position(site);
      const double frequency = engine.plan.axis_frequency(site.axis, site.pair, set);
      exact += at * frequency;
      rough += static_cast<float>(at) * (1 / static_cast<float>(1 / frequency));
    }
    return engine.float32_angles ? rough : exact;
  }

  void turn(const Engine& engine, Site site, T* head) const {
    const auto step = [&](double value) {
      return engine.rounds_each_step ? to_double(from_double<T>(value)) : value;
    };
    const auto entry = [&](double value) {
      return step(engine.float32_angles ? static_cast<float>(value) : value);
    };
    const Spec& spec = engine.plan.spec();
    const bool half = spec.pairing == Pairing::half;
    T& u = head[spec.rotary_offset + (half ? site.pair : 2 * site.pair)];
    T& v = (&u)[half ? spec.rotary_dim / 2 : 1];
    const double x = to_double(u);
    const double y = to_double(v);
    const double radians = angle(engine, site);
    const double cos = entry(engine.magnitude * std::cos(radians));
    const double sin = entry(engine.magnitude * std::sin(radians));
    u = from_double<T>(step(x * cos) - step(y * sin));
    v = from_double<T>(step(y * cos) + step(x * sin));
  }
};

}  // namespace fastrope::test::engine
