#pragma once

// Reads the config.json of a diffusers model, which names a class in place of a model type.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "fastrope/model/diffusers/ltx.hpp"
#include "fastrope/model/hf/text_model.hpp"

namespace fastrope::detail::diffusers {

class Reader {
 public:
  Reader(Value config, const Class& type, std::optional<Pairing> pairing)
      : config_(std::move(config)), type_(type), pairing_(pairing), layout_(type.layout) {}

  ModelRope read() && {
    const Index count = diffusers::count(config_, type_.layers, 0, max_layers / 2) +
                        diffusers::count(config_, type_.single_layers, 0, max_layers / 2);
    const bool rotates = type_.rule != Rule::cogvideo ||
                         config_["use_rotary_positional_embeddings"].flag().value_or(false);
    if (rotates) read_types();
    const Layer layer{std::string(full_attention), rotates};
    types_.try_emplace(layer.type);
    std::vector<std::string> further;
    for (const auto& type : types_) {
      if (type.first != layer.type) further.push_back(type.first);
    }
    ModelRope model(std::move(types_), std::vector<Layer>(static_cast<std::size_t>(count), layer),
                    std::move(further));
    model.place_by(layout_);
    return model;
  }

 private:
  using Grid = LatentLayout::Grid;

  bool is_ltx() const { return type_.rule == Rule::ltx || type_.rule == Rule::ltx2; }

  void read_types() {
    const Pairing own = type_.rule == Rule::ltx2 ? ltx2_pairing(config_) : type_.pairing;
    const Index head_dim = read_head_dim();
    const Spec spec{head_dim, amount(config_, type_.base, 1), pairing_.value_or(own), head_dim};
    std::optional<LayerRope>& rope = types_[std::string(full_attention)];
    if (is_ltx()) {
      const Index heads = ltx_heads(config_, type_.heads, head_dim);
      rope = ltx_rope(spec, heads, 3);
      if (type_.rule == Rule::ltx) read_ltx_layout(config_, layout_);
      if (type_.rule == Rule::ltx2) read_ltx2(config_, spec, heads, types_, layout_);
    } else {
      const Axial axial = read_axes(spec);
      rope = LayerRope{spec, axial, axial.axes};
    }
    for (const auto& type : types_) {
      if (const Result<Plan> plan = type.second->plan(); !plan) {
        config_["_class_name"].refuse(
            std::string(type_.name) +
            " has no valid plan with these sizes: " + plan.error().message());
      }
    }
    config_.refuse_unread([](const std::string& key, const hf::Json& value) {
      const bool is_inert =
          key == "rope_max_seq_len" || key == "rope_double_precision" || key == "time_theta";
      return !is_inert && hf::may_change_rope(key, value);
    });
  }

  Index read_head_dim() const {
    const Index size = count(config_, type_.head_dim, 2);
    const Index heads = type_.heads.key == nullptr || is_ltx() ? 1 : count(config_, type_.heads);
    if (size % heads != 0)
      config_[type_.head_dim.key].refuse(std::string("must be a multiple of ") + type_.heads.key);
    return size / heads;
  }

  Axial read_axes(const Spec& spec) {
    const Index width = spec.head_dim;
    const Index third = width / 6 * 2;
    switch (type_.rule) {
      case Rule::wan:
        return {3, {width - 2 * third, third, third}};
      case Rule::cosmos:
        return read_cosmos({3, {width - 2 * third, third, third}}, spec.base);
      case Rule::cogvideo:
        read_crop();
        return {3, {width / 4, width / 8 * 3, width / 8 * 3}};
      case Rule::cogview:
        read_stretch();
        return {2};
      case Rule::halves:
        return {2};
      default:
        return read_widths(width);
    }
  }

  Axial read_widths(Index head_dim) {
    const Value list = stated(config_, type_.widths_key);
    Axial axial;
    if (!list) axial.channels = hf::parse(type_.widths)->get<std::vector<Index>>();
    Index sum = 0;
    for (const Value& entry : list.list())
      axial.channels.push_back(entry.whole(0, max_head_dim).value_or(0));
    for (const Index width : axial.channels) sum += width;
    axial.axes = static_cast<Index>(axial.channels.size());
    if (type_.rule == Rule::hunyuan_image && axial.axes == 3) layout_ = layouts::video;
    if (type_.rule == Rule::qwen_image)
      layout_.is_layered = config_["use_layer3d_rope"].flag().value_or(false);
    if (axial.axes != layout_.axes || sum != head_dim) {
      list.refuse("must have " + text(layout_.axes) + " entries that sum to the head's " +
                  text(head_dim) + " channels, but has " + text(axial.axes) + " that sum to " +
                  text(sum) + (list ? "" : " by default"));
    }
    return axial;
  }

  /// Each axis is scaled as by `NtkAware`.
  Axial read_cosmos(Axial axial, double base) {
    layout_.grid = Grid::paced;
    for (const double scale : amounts(config_, "rope_scale", {2, 1, 1})) {
      const auto width = static_cast<double>(axial.channels[axial.bases.size()]);
      axial.bases.push_back(width > 2 ? base * std::pow(scale, width / (width - 2)) : base);
    }
    return axial;
  }

  /// CogVideoX 1.5, which has patches in time, counts its rows and columns instead.
  void read_crop() {
    if (type_.name == "CogVideoXTransformer3DModel" && config_["patch_size_t"]) return;
    const double patch = amount(config_, {"patch_size", 2});
    layout_.grid = Grid::cropped;
    layout_.extent = {0, std::floor(amount(config_, {"sample_height", 60}) / patch),
                      std::floor(amount(config_, {"sample_width", 90}) / patch)};
  }

  void read_stretch() {
    const std::vector<double> sides = amounts(config_, "rope_axes_dim", {256, 256});
    layout_.grid = Grid::stretched;
    layout_.extent = {0, sides[0], sides[1]};
  }

  Value config_;
  const Class& type_;
  std::optional<Pairing> pairing_;
  LatentLayout layout_;
  ModelRope::Types types_;
};

inline bool is_known(std::string_view name) { return hf::find_named(classes, name) != nullptr; }

/// Whether diffusers, rather than transformers, is to say what this config means.
inline bool is_its_config(const hf::Json& json, const std::string& like) {
  hf::Reading ignored;
  const Value config(ignored, &json, "");
  if (hf::is_known(config["model_type"].word().value_or(""))) return false;
  const Value name = config["_class_name"];
  return is_known(like) || is_known(name.word().value_or("")) || (name && like.empty());
}

inline Result<ModelRope> read(const hf::Json& json, const std::string& like,
                              std::optional<Pairing> pairing) {
  hf::Reading reading;
  const Value config(reading, &json, "");
  const Value key = config["_class_name"];
  const std::string name = key.word().value_or("");
  if (std::count(std::begin(classes_without_rope), std::end(classes_without_rope), name) > 0) {
    return ModelRope({{std::string(full_attention), std::nullopt}}, {});
  }
  if (const Class* const type = hf::find_named(classes, is_known(name) ? name : like)) {
    ModelRope model = Reader(config, *type, pairing).read();
    if (!reading.error) return model;
  }
  key.refuse("\"" + excerpt(name) + "\" " +
             (hf::contains(name, "Pipeline")
                  ? "is a pipeline: read the config.json in its transformer folder"
                  : "is not supported: if it behaves like a known class, name that one with Like"));
  return *reading.error;
}

}  // namespace fastrope::detail::diffusers
