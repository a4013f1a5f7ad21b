#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "fastrope/model/layer_rope.hpp"
#include "fastrope/model/prompt/prompt_layout.hpp"

namespace fastrope {

constexpr Index max_layers = 4096;

namespace detail {
constexpr std::string_view full_attention = "full_attention";
constexpr std::string_view sliding_attention = "sliding_attention";
constexpr std::string_view chunked_attention = "chunked_attention";
constexpr std::string_view sparse_attention = "compressed_sparse_attention";
constexpr std::string_view heavily_compressed_attention = "heavily_compressed_attention";
constexpr std::string_view linear_attention = "linear_attention";
constexpr std::string_view cross_attention = "cross_attention";
}  // namespace detail

struct Layer {
  std::string type;  ///< "full_attention", "sliding_attention", "linear_attention", ...
  bool rotates;
  QueryScale query_scale{};  ///< Where the layer rotates, `ModelRope` copies its type's.
};

/// A whole model's RoPE: settings for each type of layer, and the type of each layer.
class ModelRope {
 public:
  /// A type without settings does not rotate.
  using Types = std::map<std::string, std::optional<LayerRope>, std::less<>>;

  /// @param further_types  Those of `types` that the layers use beside their own.
  ModelRope(Types types, std::vector<Layer> layers, std::vector<std::string> further_types = {})
      : types_(std::move(types)),
        layers_(std::move(layers)),
        further_types_(std::move(further_types)) {
    for (Layer& layer : layers_) {
      const auto found = types_.find(layer.type);
      if (layer.rotates && found != types_.end() && found->second)
        layer.query_scale = found->second->query_scale;
    }
  }

  /// Empty if the file does not say how many layers there are, or of which types.
  const std::vector<Layer>& layers() const noexcept { return layers_; }

  /// The types of the layers that rotate; if those are not known, all that the file describes.
  std::vector<std::string> rotating_types() const {
    std::vector<std::string> names;
    for (const auto& type : types_) {
      const auto uses_it = [&](const Layer& layer) {
        return layer.rotates && layer.type == type.first;
      };
      if (type.second && (layers_.empty() || std::any_of(layers_.begin(), layers_.end(), uses_it)))
        names.push_back(type.first);
    }
    return names;
  }

  /// Every type that the model needs a plan for: `rotating_types()`, then those that its layers use
  /// beside their own, such as LTX-2's "audio".
  std::vector<std::string> plan_types() const {
    std::vector<std::string> names = rotating_types();
    if (!layers_.empty()) names.insert(names.end(), further_types_.begin(), further_types_.end());
    return names;
  }

  /// @param layer_type  Empty for any, if all layers that rotate do so alike.
  Result<LayerRope> settings(std::string_view layer_type = {}) const {
    if (layer_type.empty()) return common_settings();
    const auto found = types_.find(layer_type);
    if (found == types_.end()) {
      return Error(Code::bad_model, "the model has no layer type \"" + std::string(layer_type) +
                                        "\"; those that rotate are " + listed(plan_types()));
    }
    if (!found->second)
      return Error(Code::no_rope, "the model's " + found->first + " layers have no RoPE");
    return *found->second;
  }

  /// @param seq_len  The highest position plus one. Only dynamic NTK and LongRoPE need it.
  Result<Plan> plan(std::string_view layer_type = {}, Index seq_len = 0) const {
    const Result<LayerRope> found = settings(layer_type);
    return found ? found->plan(seq_len) : found.error();
  }

  /// The plan of the sparse-attention indexer in the layers of one type, or of the first type that
  /// has one. Fails with `Code::no_rope` if there is none.
  Result<Plan> indexer_plan(std::string_view layer_type = {}, Index seq_len = 0) const {
    for (const auto& [name, rope] : types_) {
      if (rope && rope->indexer && (layer_type.empty() || name == layer_type))
        return rope->indexer_plan(seq_len);
    }
    return Error(Code::no_rope, "the model has no indexer that rotates in such layers");
  }

  /// The plan of one layer, counted from 0. Fails with `Code::no_rope` if it does not rotate.
  Result<Plan> layer_plan(Index index, Index seq_len = 0) const {
    if (layers_.empty()) {
      return Error(
          Code::bad_model,
          "the file does not give the number of layers, or their types: ask by layer type");
    }
    if (index < 0 || static_cast<std::size_t>(index) >= layers_.size()) {
      return Error(Code::bad_model, "there is no layer " + detail::text(index) + " among " +
                                        std::to_string(layers_.size()));
    }
    const Layer& layer = layers_[static_cast<std::size_t>(index)];
    if (!layer.rotates)
      return Error(Code::no_rope, "layer " + detail::text(index) + " has no RoPE");
    return plan(layer.type, seq_len);
  }

  /// The coordinates of every token of a prompt that mixes text, images, video and audio.
  Result<PromptPositions> prompt_positions(const std::vector<Segment>& segments) const {
    if (placement_) return placement_(segments);
    return Error(Code::bad_model, "the file gives no layout of prompts: fill in a PromptLayout");
  }

  /// For the readers: what `prompt_positions` calls.
  using Placement = std::function<Result<PromptPositions>(const std::vector<Segment>&)>;
  void place_by(Placement placement) { placement_ = std::move(placement); }

  /// How a vision tower's grid becomes positions.
  Result<PatchLayout> patch_layout() const {
    const Result<LayerRope> found = settings();
    if (!found) return found.error();
    if (found->patches) return *found->patches;
    return Error(Code::bad_model, "this model has no layout of patches: ask its vision tower");
  }

  /// The names of the other models that the config holds, such as "audio" and "vision".
  std::vector<std::string> towers() const {
    std::vector<std::string> names;
    names.reserve(towers_.size());
    for (const auto& tower : towers_) names.push_back(tower.first);
    return names;
  }

  /// One of `towers()`, or why it cannot be read.
  Result<ModelRope> tower(std::string_view name) const {
    if (const auto found = towers_.find(name); found != towers_.end()) return *found->second;
    return Error(Code::bad_model, "the model has no tower \"" + std::string(name) + "\"; it has " +
                                      listed(towers()));
  }

  void set_tower(const std::string& name, Result<ModelRope> tower) {
    towers_[name] = std::make_shared<const Result<ModelRope>>(std::move(tower));
  }

 private:
  Result<LayerRope> common_settings() const {
    const std::vector<std::string> names = rotating_types();
    if (names.empty()) return Error(Code::no_rope, "no layer of this model has RoPE");
    const LayerRope& first = *types_.find(names.front())->second;
    for (auto name = names.begin() + 1; name != names.end(); ++name) {
      if (!detail::alike(first, *types_.find(*name)->second)) {
        return Error(Code::bad_model,
                     "the model's layer types differ in RoPE; name one of " + listed(names));
      }
    }
    return first;
  }

  static std::string listed(const std::vector<std::string>& names) {
    std::string list;
    for (const std::string& name : names) list += (list.empty() ? "" : ", ") + name;
    return list.empty() ? "none" : list;
  }

  Types types_;
  std::vector<Layer> layers_;
  std::vector<std::string> further_types_;
  Placement placement_;
  std::map<std::string, std::shared_ptr<const Result<ModelRope>>, std::less<>> towers_;
};

}  // namespace fastrope
