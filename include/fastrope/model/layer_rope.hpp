#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "fastrope/plan/axes/on_axes.hpp"
#include "fastrope/plan/axes/patch_layout.hpp"
#include "fastrope/plan/plan.hpp"
#include "fastrope/plan/scaling.hpp"

namespace fastrope {

/// A factor on queries, not keys, that grows with the position.
struct QueryScale {
  /// With x the position plus `offset`, over `trained_length`.
  enum class Growth {
    stepped,      ///< 1 + beta ln(1 + floor(x)): Llama 4, Ministral 3, Mistral 4.
    logarithmic,  ///< 1 + beta ln(max(1, x)): Qwen 1.
    power,        ///< (1 + x) ^ beta: Beam.
  };

  double beta = 0;
  Index trained_length = 1;
  Index offset = 0;  ///< 1 for models that count positions from 1.
  Growth growth = Growth::stepped;

  /// For a position of 0 or more. It is 1 for models that have none.
  double at(Index position) const {
    const double x = (static_cast<double>(position) + static_cast<double>(offset)) /
                     static_cast<double>(trained_length);
    if (growth == Growth::power) return std::pow(1 + x, beta);
    return 1 + beta * std::log(growth == Growth::stepped ? 1 + std::floor(x) : std::fmax(1, x));
  }
};

/// The RoPE of one kind of layer, as a model's file describes it. It is also a policy.
struct LayerRope {
  Spec spec{};
  Scaling scaling{};
  Index axes = 1;
  std::vector<Index> axis_of_pair{};  ///< Empty with one axis, or if `scaling` has the axes.
  bool reversed = false;              ///< Turns the other way.

  /// The lengths that the file states, before any scaling and as advertised; 0 if it does not.
  Index trained_length = 0;
  Index context_length = 0;

  /// These two are not in the plan: the engine applies them.
  double softmax_multiplier = 1;
  QueryScale query_scale{};

  /// The heads of a sparse-attention indexer, which turn at the layer's frequencies.
  std::optional<Spec> indexer{};

  /// `scaling` sees `seq_len` rounded up to `trained_length` times a power of two (Qwen 1).
  bool length_doubles = false;

  /// For a vision tower, how its grid becomes positions.
  std::optional<PatchLayout> patches{};

  /// The length that `scaling` is given for a sequence of `seq_len`.
  Index scaling_length(Index seq_len) const {
    if (!length_doubles || seq_len < 1 || trained_length < 1) return seq_len;
    Index length = trained_length;
    while (length < seq_len) length = length > INT64_MAX / 2 ? INT64_MAX : 2 * length;
    return length;
  }

  Result<Frequencies> frequencies(const Spec& resolved, Index seq_len) const {
    const Index length = scaling_length(seq_len);
    const bool has_own_axes =
        std::holds_alternative<Axial>(scaling) || std::holds_alternative<Mixed>(scaling);
    Result<Frequencies> result =
        axes == 1 || (has_own_axes && axis_of_pair.empty())
            ? detail::frequencies_of(scaling, resolved, length)
            : OnAxes<Scaling>{axes, axis_of_pair, scaling}.frequencies(resolved, length);
    if (result && reversed) {
      for (double& frequency : result->values) frequency = -frequency;
    }
    return result;
  }

  Result<Plan> plan(Index seq_len = 0) const { return make_plan(spec, *this, seq_len); }

  Result<Plan> indexer_plan(Index seq_len = 0) const {
    if (!indexer) return Error(Code::no_rope, "these layers have no indexer that rotates");
    return make_plan(*indexer, *this, seq_len);
  }
};

namespace detail {

/// Compares at the shortest length and at one that any length-dependent scaling reacts to.
inline bool alike(const LayerRope& a, const LayerRope& b) {
  const auto same_plan = [&](Index seq_len) {
    const Result<Plan> x = a.plan(seq_len);
    const Result<Plan> y = b.plan(seq_len);
    return x && y && *x == *y;
  };
  return a.softmax_multiplier == b.softmax_multiplier &&
         a.query_scale.at(INT64_MAX) == b.query_scale.at(INT64_MAX) && same_plan(1) &&
         same_plan(Index{1} << 40);
}

}  // namespace detail
}  // namespace fastrope
