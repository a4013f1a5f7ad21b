#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include "fastrope/plan/axes/on_axes.hpp"
#include "fastrope/plan/plan.hpp"
#include "fastrope/plan/scaling.hpp"

namespace fastrope {

/// A factor on queries, not keys, that grows with the position (Ministral 3, Llama 4).
struct QueryScale {
  double beta = 0;
  Index trained_length = 1;
  Index offset = 0;  ///< Added to the position: Llama 4 counts from 1.

  /// For a position of 0 or more. It is 1 for models that have none.
  double at(Index position) const {
    const auto count = static_cast<std::uint64_t>(position) + static_cast<std::uint64_t>(offset);
    const auto lengths = count / static_cast<std::uint64_t>(trained_length);
    return 1 + beta * std::log1p(static_cast<double>(lengths));
  }
};

/// The RoPE of one kind of layer, as a model's file describes it. It is also a policy.
struct LayerRope {
  Spec spec{};
  Scaling scaling{};
  Index axes = 1;
  std::vector<Index> axis_of_pair{};  ///< Empty with one axis.
  bool reversed = false;              ///< Turns the other way.
  Index max_seq_len = INT64_MAX;      ///< Beyond this the file does not say what to do.

  /// The lengths that the file states, before any scaling and as advertised; 0 if it does not.
  Index trained_length = 0;
  Index context_length = 0;

  /// These two are not in the plan: the engine applies them.
  double softmax_multiplier = 1;
  QueryScale query_scale{};

  /// The heads of a sparse-attention indexer, which turn at the layer's frequencies.
  std::optional<Spec> indexer{};

  Result<Frequencies> frequencies(const Spec& resolved, Index seq_len) const {
    if (seq_len > max_seq_len) {
      return Error(Code::bad_scaling,
                   "this model's scaling is defined up to max_position_embeddings, " +
                       detail::text(max_seq_len) + ", but seq_len is " + detail::text(seq_len));
    }
    Result<Frequencies> result =
        axes == 1 ? detail::frequencies_of(scaling, resolved, seq_len)
                  : OnAxes<Scaling>{axes, axis_of_pair, scaling}.frequencies(resolved, seq_len);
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

}  // namespace fastrope
