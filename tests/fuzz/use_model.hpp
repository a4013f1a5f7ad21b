#pragma once

#include <cstdlib>
#include <vector>

#include <fastrope/fastrope.hpp>
#include <fastrope/model/model_rope.hpp>

namespace fastrope::test {

inline void require(bool holds) {
  if (!holds) std::abort();
}

inline void use_plan(const Result<Plan>& plan) {
  if (!plan) return require(*plan.error().message() != '\0');
  require(detail::is_finite(plan->magnitude()) && plan->magnitude() > 0);
  const Index head_dim = plan->spec().head_dim;
  std::vector<double> head(static_cast<std::size_t>(head_dim), 1);
  require(
      rotate(*plan, Positions::starting_at(12345), token_major(head.data(), 1, 1, head_dim)).ok());
  for (const double value : head) require(detail::is_finite(value));
}

/// Whatever a reader returns is an error with a cause, or a model whose plans rotate.
inline void use_model(const Result<ModelRope>& model) {
  if (!model) return require(*model.error().message() != '\0');
  use_plan(model->plan({}, 1));
  use_plan(model->layer_plan(0, 100000));
  for (const std::string& type : model->rotating_types()) {
    use_plan(model->plan(type, INT64_MAX));
    use_plan(model->indexer_plan(type, 100000));
    const Result<LayerRope> settings = model->settings(type);
    require(detail::is_finite(settings->softmax_multiplier) &&
            detail::is_finite(settings->query_scale.at(INT64_MAX)));
  }
  for (const Layer& layer : model->layers())
    require(detail::is_finite(layer.query_scale.at(INT64_MAX)));
}

}  // namespace fastrope::test
