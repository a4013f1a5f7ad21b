#pragma once

// How each M-RoPE model lays out a prompt, as recorded in tests/data/prompts.

#include <string>
#include <string_view>
#include <vector>

#include "fastrope/model/hf/text_model.hpp"
#include "fastrope/model/prompt/prompt_layout.hpp"

namespace fastrope::detail::hf {

struct PromptType {
  enum Merges { patches, patches_and_frames, nothing };

  std::string_view name;
  PromptLayout::Video video = PromptLayout::Video::by_frame;
  Merges merges = patches;
};

inline constexpr PromptType prompt_types[] = {
    {"cohere_compass"},
    {"cosmos3_edge"},
    {"cosmos3_omni"},
    {"ernie4_5_vl_moe", PromptLayout::Video::counted, PromptType::patches_and_frames},
    {"glm46v"},
    {"glm4v"},
    {"glm4v_moe"},
    {"glm_image", PromptLayout::Video::by_frame, PromptType::nothing},
    {"glm_ocr"},
    {"glmga"},
    {"hy_v4_vl", PromptLayout::Video::diagonal},
    {"paddleocr_vl", PromptLayout::Video::counted},
    {"qwen2_5_omni", PromptLayout::Video::chunked},
    {"qwen2_5_omni_thinker", PromptLayout::Video::chunked},
    {"qwen2_5_vl", PromptLayout::Video::timed},
    {"qwen2_vl", PromptLayout::Video::counted},
    {"qwen3_5"},
    {"qwen3_5_moe"},
    {"qwen3_omni_moe", PromptLayout::Video::fractional},
    {"qwen3_omni_moe_thinker", PromptLayout::Video::fractional},
    {"qwen3_vl"},
    {"qwen3_vl_moe"},
    {"qwen4"},
    {"qwen4_exp"},
    {"qwen4_moe"},
};

inline PromptLayout read_prompt_layout(const Value& config, const PromptType& type) {
  using Video = PromptLayout::Video;
  const Value vision = config["vision_config"];
  PromptLayout layout{type.video, 1};
  if (type.merges != PromptType::nothing)
    layout.merge = vision["spatial_merge_size"].whole().value_or(2);
  if (type.merges == PromptType::patches_and_frames) {
    const Value stated = vision["temporal_merge_size"] | config["temporal_conv_size"];
    layout.frame_merge = stated.whole().value_or(2);
  }
  if (type.video == Video::timed)
    layout.positions_per_second = vision["tokens_per_second"].above(0).value_or(4);
  if (type.video == Video::chunked || type.video == Video::fractional)
    layout.positions_per_second = config["position_id_per_seconds"].above(0).value_or(25);
  if (type.video == Video::chunked)
    layout.seconds_per_chunk = config["seconds_per_chunk"].above(0).value_or(2);
  return layout;
}

/// A fault in these keys is reported when positions are asked for: the plans do not depend on them.
inline ModelRope::Placement read_placement(const Json& json, const std::string& like) {
  Reading reading;
  const Value root(reading, &json, "");
  const Value config = root["vlm_config"] ? root["vlm_config"] : root;
  std::string name = config["model_type"].word().value_or("");
  if (!is_known(name) && !like.empty()) name = like;
  PromptLayout layout;
  if (const PromptType* const type = find_named(prompt_types, name)) {
    const Value thinker = config["thinker_config"];
    layout = read_prompt_layout(thinker ? thinker : config, *type);
  } else {
    reading.error.report("no layout of prompts is known for the model type \"" + excerpt(name) +
                         "\": with one axis, tokens simply count up; with more, read the whole "
                         "model's config or fill in a PromptLayout");
  }
  return [layout, error = reading.error](const std::vector<Segment>& segments) {
    return error ? Result<PromptPositions>(*error) : layout.positions(segments);
  };
}

}  // namespace fastrope::detail::hf
