#pragma once

// One model's config: other spellings of its keys, and which unread keys are harmless.

#include <algorithm>
#include <iterator>
#include <string>
#include <string_view>

#include "fastrope/model/hf/keys.hpp"
#include "fastrope/model/hf/model_type.hpp"

namespace fastrope::detail::hf {

struct Spelling {
  std::string_view key;
  const char* own;
  std::string_view types{};  // Those that use it, with spaces between; empty for all.
  bool replaces = false;     // These types ignore `key`, or mean something else by it.
};

constexpr std::string_view qwen_towers =
    "cohere_compass_vision ernie4_5_vl_moe_vision exaone4_5_vision glm4v_moe_vision glm4v_vision "
    "glm5_next_vision glm_ocr_vision llava_onevision1_5_vision qwen2_5_omni_vision_encoder "
    "qwen2_5_vl_vision qwen2_vl_vision qwen3_5_moe_vision qwen3_5_vision "
    "qwen3_omni_moe_vision_encoder qwen3_vl_moe_vision qwen3_vl_vision qwen4_exp_vision "
    "qwen4_moe_vision qwen4_vision";
constexpr std::string_view sam_trackers = "edgetam_video sam2_video sam3_tracker_video";

inline constexpr Spelling spellings[] = {
    {"hidden_size", "n_embd"},
    {"hidden_size", "n_embed", "falcon"},
    {"hidden_size", "d_model", "dbrx voxtral_realtime_encoder"},
    {"hidden_size", "dim", "params.json"},
    {"num_attention_heads", "n_head"},
    {"num_attention_heads", "n_heads", "dbrx params.json"},
    {"num_attention_heads", "decoder_num_attention_heads", "moonshine"},
    {"num_attention_heads", "encoder_attention_heads", "voxtral_realtime_encoder"},
    {"num_hidden_layers", "n_layer"},
    {"num_hidden_layers", "n_layers", "dbrx params.json"},
    {"num_hidden_layers", "num_layers", "chatglm exaone"},
    {"num_hidden_layers", "decoder_num_hidden_layers", "moonshine"},
    {"num_hidden_layers", "encoder_layers", "voxtral_realtime_encoder"},
    {"num_hidden_layers", "num_transformer_layers", "openelm"},
    {"layer_types", "layers_block_type"},
    {"head_dim", "kv_channels", "chatglm jetmoe qwen"},
    {"head_dim", "attention_head_dim",
     "hunyuan hunyuan_v1_dense hunyuan_v1_moe hunyuan_vl_text zamba2"},
    {"qk_rope_head_dim", "head_dim", "glm4_moe_lite"},
    {"rotary_dim", "attn_rotary_emb", "bamba"},
    {"rotary_dim", "qk_rope_head_dim", "deepseek_v4"},
    {"rope_theta", "rotary_emb_base", "gpt_neox gpt_neox_japanese nomic_bert qwen"},
    {"rope_theta", "rope_embedding_base", "phi3small"},
    {"rope_theta", "rope_freq_constant", "openelm"},
    {"rope_theta", "theta", "lfm2"},
    {"rope_theta", "attn_config.rope_theta", "dbrx"},
    {"partial_rotary_factor", "rotary_pct", "gpt_neox gpt_neox_japanese qwen"},
    {"rope_interleave", "rotary_emb_interleaved", "nomic_bert"},
    {"no_rope_layer_interval", "nope_layer_interval", "llama4_text params.json"},
    {"index_head_dim", "indexer_head_dim", "qwen4_exp_text qwen4_moe_text qwen4_text"},
    {"index_head_dim", "sparse_attention_config.sparse_index_dim", "minimax_m3_vl_text"},
    // Towers.
    {"hidden_size", "embed_dim", "qwen2_vl_vision", true},
    {"hidden_size", "embed_dim", "dots3_note_vision_encoder"},
    {"hidden_size", "memory_attention_hidden_size", sam_trackers, true},
    {"hidden_size", "vt_hidden_size", "kimi_k25_vision"},
    {"hidden_size", "whisper_config.d_model", "dots3_note_audio_encoder"},
    {"hidden_size", "width", "step3p5_vision"},
    {"num_attention_heads", "heads", "step3p5_vision"},
    {"num_attention_heads", "memory_attention_num_attention_heads", sam_trackers, true},
    {"num_attention_heads", "num_heads", qwen_towers},
    {"num_attention_heads", "num_heads", "dots3_note_vision_encoder"},
    {"num_attention_heads", "vt_num_attention_heads", "kimi_k25_vision"},
    {"num_attention_heads", "whisper_config.encoder_attention_heads", "dots3_note_audio_encoder"},
    {"num_hidden_layers", "depth", qwen_towers},
    {"num_hidden_layers", "layers", "step3p5_vision"},
    {"num_hidden_layers", "memory_attention_num_layers", sam_trackers, true},
    {"num_hidden_layers", "vt_num_hidden_layers", "kimi_k25_vision"},
    {"num_hidden_layers", "whisper_config.encoder_layers", "dots3_note_audio_encoder"},
    {"patch_size", "native_patch_size", "inkling2_vision"},
    {"rope_theta", "memory_attention_rope_theta", sam_trackers},
    {"rope_theta", "rotary_embedding_base", "wav2vec2-bert wav2vec2-conformer", true},
    {"spatial_merge_size", "adapter_merge_size", "inkling2_vision"},
};

/// A key that leaves RoPE as it is, if it has this value.
struct InertKey {
  std::string_view key;
  std::string_view value{};  // As JSON; empty for any.
};

inline constexpr InertKey inert_keys[] = {
    // These choose a kernel, or describe training.
    {"apply_rope_fusion"},
    {"finetuned"},
    {"flash_rotary"},
    {"fuse_rope"},
    {"max_position_embeddings"},
    {"memory_attention_rope_dropout"},
    {"rope_full_precision"},
    {"use_fused_rope"},
    // These give the size of a grid.
    {"memory_attention_rope_feat_sizes"},
    {"memory_attention_rope_k_sizes"},
    // These say that there is nothing unusual.
    {"alibi", "false"},
    {"attn_factor", "1"},
    {"extrapolation_factor", "1"},
    {"original_rope", "true"},
    {"position_encoding_2d", "false"},
    {"rope_position_scale", "1"},
    {"rope_ratio", "1"},
    {"rope_traditional", "false"},
    {"rotary", "true"},
    {"rotary_head_dim", "false"},
    {"rotary_scaling_factor", "1"},
    {"rotary_value", "false"},
    {"use_alibi", "false"},
    {"use_dynamic_ntk", "false"},
    {"use_logn_attn", "false"},
    {"use_mrope", "false"},
    {"use_rope", "true"},
    {"use_rope_layers", "[]"},
    {"use_rotary_pos_emb", "true"},
};

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// For a key in a block, where all bear on RoPE.
inline bool is_not_inert(const std::string& key, const Json& value) {
  return std::none_of(std::begin(inert_keys), std::end(inert_keys), [&](const InertKey& inert) {
    return inert.key == key && (inert.value.empty() || value == *parse(inert.value));
  });
}

/// For a key outside the blocks. It goes by the letters alone, so that "rope-scaling" and
/// "ropeTheta" count, and by the value, so that a block under any other name does.
inline bool may_change_rope(const std::string& key, const Json& value) {
  std::string letters;
  for (const char c : key) {
    if (c >= 'A' && c <= 'Z') letters += static_cast<char>(c - 'A' + 'a');
    if ((c >= 'a' && c <= 'z') || c == '_') letters += c;
  }
  for (const std::string_view tower : {"audio_", "vision_", "visual_", "vit_"}) {
    if (letters.compare(0, tower.size(), tower) == 0) return false;
  }
  bool bears = contains(letters, "rope") && !contains(letters, "propert");
  for (const char* word : {"rotary", "theta", "yarn", "ntk", "nope", "alibi", "logn_", "inv_freq",
                           "position_encoding_", "llama__scaling"})
    bears = bears || contains(letters, word);
  const bool is_block =
      value.contains("factor") && (value.contains("type") || value.contains("rope_type"));
  return (bears || is_block) && is_not_inert(key, value);
}

struct Config {
  Value object;
  ModelType type;

  /// The key under any of the names that this model type has for it.
  Value operator[](const std::string& key) const {
    for (const Spelling& spelling : spellings) {
      if (spelling.replaces && spelling.key == key && uses(spelling))
        return object.at(spelling.own);
    }
    Value found = object.at(key);
    for (const Spelling& spelling : spellings) {
      if (spelling.key == key && uses(spelling)) found = found | object.at(spelling.own);
    }
    return found;
  }

  /// Whether the config has a key under a name that is this model type's alone.
  bool has_own_spelling() const {
    return std::any_of(std::begin(spellings), std::end(spellings), [&](const Spelling& spelling) {
      return spelling.types == type.name && object.at(spelling.own);
    });
  }

 private:
  bool uses(const Spelling& spelling) const {
    const auto padded = [](std::string_view words) { return " " + std::string(words) + " "; };
    return spelling.types.empty() || contains(padded(spelling.types), padded(type.name));
  }
};

}  // namespace fastrope::detail::hf
