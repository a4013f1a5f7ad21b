#pragma once

// Every model type that the reader knows, as measured on transformers 5.17. A type that is missing
// is unverified, not free of RoPE.

#include <string_view>

#include "fastrope/model/hf/model_type.hpp"

namespace fastrope::detail::hf {

// Scaling that applies when a config has no block.
constexpr std::string_view apertus_block = R"({"rope_type": "llama3", "factor": 8,
    "original_max_position_embeddings": 8192, "low_freq_factor": 1, "high_freq_factor": 4})";
constexpr std::string_view cwm_block = R"({"rope_type": "llama3", "factor": 16,
    "original_max_position_embeddings": 8192, "low_freq_factor": 1, "high_freq_factor": 4})";
constexpr std::string_view higgs_block = R"({"rope_type": "llama3", "factor": 32,
    "original_max_position_embeddings": 1024, "low_freq_factor": 0.125, "high_freq_factor": 0.5})";
constexpr std::string_view gpt_oss_block = R"({"rope_type": "yarn", "factor": 32,
    "original_max_position_embeddings": 4096, "truncate": false})";
constexpr std::string_view ministral3_block = R"({"rope_type": "yarn", "factor": 16, "mscale": 1,
    "original_max_position_embeddings": 16384, "mscale_all_dim": 1, "llama_4_scaling_beta": 0.1})";
constexpr std::string_view mistral4_block = R"({"rope_type": "yarn", "factor": 128, "mscale": 1,
    "original_max_position_embeddings": 8192, "mscale_all_dim": 1, "llama_4_scaling_beta": 0.1})";
constexpr std::string_view proportional_block = R"({"rope_type": "proportional"})";

constexpr Family gemma3_family{10000, 1, "rope_theta", "rope_local_base_freq"};
constexpr Family olmo3_family{500000, 1, "rope_theta", "rope_theta"};
constexpr Family modernbert_family{10000, 1, "global_rope_theta", "local_rope_theta", true};
constexpr Family gemma4_family{10000, 1, nullptr, nullptr, false, 512};

constexpr LayerPattern every(const char* key, Index period) { return {key, period}; }
constexpr LayerPattern sliding(Index period) { return {"sliding_window_pattern", period}; }
constexpr LayerPattern listed(const char* key) { return {key, 0, 0, "linear_attention"}; }

constexpr LayerPattern linear_layers{"full_attention_interval", 4, -1, "linear_attention"};
constexpr LayerPattern minimax_layers{"layer_types", 2, 0, "linear_attention"};
constexpr LayerPattern lfm2_layers{"full_attn_idxs", 1, 0, "conv"};
constexpr LayerPattern recurrent_gemma_layers{"block_types", 3, -1, "recurrent", "attention"};
constexpr LayerPattern mllama_layers{"cross_attention_layers", 5, 3, full_attention,
                                     "cross_attention"};
constexpr LayerPattern modernbert_layers{"global_attn_every_n_layers", 3, 0};
constexpr LayerPattern llama4_layers{"no_rope_layer_interval", 4, -1, "chunked_attention"};
constexpr LayerPattern gemma4_layers{"layer_types", 6, -1, sliding_attention, full_attention, -1};
constexpr LayerPattern mimo_layers{"layer_types", 6, -1, sliding_attention, full_attention, 0};

constexpr Sections contiguous_axes = Sections::contiguous;
constexpr Sections interleaved_axes = Sections::interleaved;

// pairing(name, default base, default head size), then whatever is unusual.
// clang-format off
inline constexpr ModelType model_types[] = {
    half("afmoe", 10000, 128).fixed_head().layers(every("global_attn_every_n_layers", 4)).with(full_layers_still),
    half("apertus", 12000000, 128).scaled(apertus_block),
    half("arcee", 10000, 80),
    half("aria_text", 10000, 128),
    interleaved("axk1", 10000, 192).mla(64).with(may_deinterleave),
    interleaved("axk2", 10000, 96).mla(32),
    half("bamba", 10000, 128).partial(0.5).layers(listed("attn_layer_indices")),
    half("bitnet", 500000, 128),
    interleaved("blt_global_transformer", 500000, 128),
    interleaved("blt_local_encoder", 500000, 64),
    interleaved("blt_patcher", 10000, 64),
    half("chameleon", 10000, 128),
    interleaved("codegen", 10000, 256).rotary(64),
    interleaved("cohere", 500000, 128),
    interleaved("cohere2", 10000, 128).layers(sliding(4)).with(full_layers_still),
    half("cosmos3_edge_text", 100000000, 128).fixed_head().mrope(interleaved_axes, 24, 20, 20),
    half("csm", 500000, 64),
    half("cwm", 1000000, 128).fixed_head().scaled(cwm_block),
    half("deepseek_ocr2_text", 10000, 128),
    interleaved("deepseek_v2", 10000, 192).mla(64),
    interleaved("deepseek_v3", 10000, 192).mla(64).with(may_deinterleave),
    interleaved("deepseek_v32", 10000, 192).mla(64),
    half("diffllama", 10000, 64),
    half("doge", 10000, 128),
    half("dots1", 10000, 144),
    half("emu3_text_model", 1000000, 128),
    interleaved("ernie4_5", 500000, 128).fixed_head(),
    interleaved("ernie4_5_moe", 500000, 128),
    half("eurobert", 10000, 64),
    half("exaone4", 10000, 128).layers(sliding(4)).with(full_layers_still | window_is_optional),
    half("exaone_moe", 10000, 128).layers(sliding(4)).with(full_layers_still | window_is_optional),
    half("falcon", 10000, 64).with(alibi_switch),
    half("falcon_h1", 10000, 128),
    half("flex_olmo", 500000, 128),
    half("gemma", 10000, 256).fixed_head(),
    half("gemma2", 10000, 256).fixed_head(),
    half("gemma3_text", 1000000, 256).fixed_head().per_type(gemma3_family).layers(sliding(6)),
    half("gemma3n_text", 1000000, 256).fixed_head().per_type(gemma3_family).layers(sliding(5)),
    half("gemma4_text", 1000000, 256).fixed_head().partial(0.25).per_type(gemma4_family).scaled(proportional_block).layers(gemma4_layers),
    half("gemma4_unified_text", 1000000, 256).fixed_head().partial(0.25).per_type(gemma4_family).scaled(proportional_block).layers(gemma4_layers),
    interleaved("glm", 10000, 128).fixed_head().partial(0.5),
    interleaved("glm4", 10000, 128).fixed_head().partial(0.5),
    half("glm4_moe", 10000, 128).partial(0.5),
    interleaved("glm4_moe_lite", 10000, 256).mla(64).with(may_deinterleave),
    half("glm4v_moe_text", 10000, 128).partial(0.5).mrope(contiguous_axes, 8, 12, 12),
    interleaved("glm4v_text", 10000, 128).partial(1).mrope(contiguous_axes, 8, 12, 12),
    half("glm_image_text", 10000, 128).partial(1).mrope(contiguous_axes, 8, 12, 12),
    interleaved("glm_moe_dsa", 10000, 256).mla(64),
    interleaved("glm_ocr_text", 10000, 64).partial(1).mrope(contiguous_axes, 8, 12, 12),
    half("gpt_neox", 10000, 96).partial(0.25),
    half("gpt_neox_japanese", 10000, 80),
    half("gpt_oss", 150000, 64).fixed_head().scaled(gpt_oss_block),
    interleaved("gptj", 10000, 256).rotary(64),
    half("granite", 10000, 128),
    half("granite4_vision_text", 10000, 128),
    half("granite_swa", 10000, 128),
    half("granitemoe", 10000, 128),
    half("granitemoe_swa", 10000, 128),
    half("granitemoehybrid", 10000, 128).layers(listed("layer_types")).with(embedding_type_switch),
    half("granitemoeshared", 10000, 128),
    interleaved("helium", 100000, 128).fixed_head(),
    half("higgs_audio_v2", 500000, 128).fixed_head().scaled(higgs_block).with(block_needs_base),
    half("hrm_text", 10000, 128).fixed_head(),
    half("hunyuan_v1_dense", 10000, 128).with(ntk_alpha),
    half("hunyuan_v1_moe", 10000, 128).with(ntk_alpha),
    half("hy_v3", 11158840, 128).fixed_head(),
    half("hyperclovax", 10000, 128),
    half("jais2", 10000, 128),
    half("jina_embeddings_v3", 20000, 64),
    half("kyutai_speech_to_text", 10000, 64),
    half("laguna", 500000, 128).fixed_head().per_type({10000}).partial(0.5),
    half("lfm2", 1000000, 80).layers(lfm2_layers),
    half("lfm2_moe", 1000000, 64).layers(listed("layer_types")),
    half("llama", 10000, 128),
    interleaved("llama4_text", 500000, 128).fixed_head().layers(llama4_layers).with(no_rope_list),
    interleaved("longcat_flash", 10000000, 192).mla(64),
    half("mellum", 500000, 128).fixed_head().per_type({10000}),
    half("mimo_v2_flash", 5000000, 192).fixed_head().per_type({10000, 0.334}).partial(0.334).layers(mimo_layers),
    half("minicpm3", 10000, 96).mla(32),
    half("minimax", 1000000, 128).layers(minimax_layers),
    half("minimax_m2", 5000000, 128).fixed_head().partial(1),
    half("minimax_m3_vl_text", 5000000, 128).fixed_head().partial(1),
    half("ministral", 10000, 128),
    half("ministral3", 1000000, 128).fixed_head().scaled(ministral3_block).with(block_needs_base | scales_queries),
    half("mistral", 10000, 128),
    interleaved("mistral4", 10000, 128).mla(64).scaled(mistral4_block).with(may_deinterleave | scales_queries),
    half("mixtral", 1000000, 128),
    half("mllama_text_model", 500000, 128).layers(mllama_layers),
    half("modernbert", 160000, 64).per_type(modernbert_family).layers(modernbert_layers),
    half("modernbert-decoder", 160000, 64).per_type(modernbert_family).layers(modernbert_layers),
    half("moshi", 10000, 128),
    half("nanochat", 10000, 128).with(reversed),
    half("nemotron", 10000, 128).partial(0.5),
    half("nomic_bert", 1000, 64),
    half("olmo", 10000, 128),
    half("olmo2", 10000, 128),
    half("olmo3", 500000, 128).per_type(olmo3_family).layers(sliding(4)),
    half("olmo_hybrid", 10000, 128).layers(linear_layers),
    half("olmoe", 10000, 128),
    interleaved("openai_privacy_filter", 150000, 64).fixed_head().scaled(gpt_oss_block),
    half("paddleocr_vl_text", 500000, 128).fixed_head().mrope(contiguous_axes, 16, 24, 24),
    half("persimmon", 10000, 64).partial(0.5),
    half("phi", 10000, 64).partial(0.5),
    half("phi3", 10000, 96).partial(1).with(phi3_rules),
    half("phi4_multimodal", 10000, 96).partial(1).with(phi3_rules),
    half("phimoe", 1000000, 128).with(mscale_per_list),
    half("qwen2", 10000, 128),
    half("qwen2_5_omni_talker", 1000000, 128).fixed_head().mrope(contiguous_axes, 16, 24, 24),
    half("qwen2_5_omni_text", 1000000, 128).mrope(contiguous_axes, 16, 24, 24),
    half("qwen2_5_vl_text", 1000000, 128).mrope(contiguous_axes, 16, 24, 24),
    half("qwen2_moe", 10000, 128),
    half("qwen2_vl_text", 1000000, 128).mrope(contiguous_axes, 16, 24, 24),
    half("qwen3", 10000, 128).fixed_head(),
    half("qwen3_5_moe_text", 10000, 256).fixed_head().partial(0.25).mrope(interleaved_axes, 11, 11, 10).layers(linear_layers),
    half("qwen3_5_text", 10000, 256).fixed_head().partial(0.25).mrope(interleaved_axes, 11, 11, 10).layers(linear_layers),
    half("qwen3_moe", 10000, 64),
    half("qwen3_next", 10000, 256).fixed_head().partial(0.25).layers(linear_layers),
    half("qwen3_omni_moe_talker_code_predictor", 10000, 128).fixed_head(),
    half("qwen3_omni_moe_text", 1000000, 128).mrope(interleaved_axes, 24, 20, 20),
    half("qwen3_vl_moe_text", 500000, 128).mrope(interleaved_axes, 24, 20, 20),
    half("qwen3_vl_text", 500000, 128).fixed_head().mrope(interleaved_axes, 24, 20, 20),
    half("recurrent_gemma", 10000, 256).partial(0.5).layers(recurrent_gemma_layers),
    half("seed_oss", 10000, 128).fixed_head(),
    half("smollm3", 2000000, 128).with(no_rope_list),
    half("solar_open", 1000000, 128).fixed_head(),
    half("stablelm", 10000, 80).partial(0.25),
    half("starcoder2", 10000, 128),
    half("vaultgemma", 10000, 256).fixed_head(),
    half("voxtral_realtime_encoder", 10000, 64).fixed_head(),
    half("voxtral_realtime_text", 10000, 128),
    interleaved("youtu", 10000, 192).mla(64).with(may_deinterleave),
    half("zamba2", 10000, 160).layers(listed("layers_block_type")).with(zamba2_rules),
};
// clang-format on

struct TextModel {
  std::string_view wrapper;
  std::string_view model_type;
};

/// The text model of a multimodal one whose config does not name it.
inline constexpr TextModel text_models[] = {
    {"aria", "aria_text"},
    {"audioflamingo3", "qwen2"},
    {"aya_vision", "cohere2"},
    {"cohere2_vision", "cohere2"},
    {"colpali", "gemma"},
    {"cosmos3_edge", "cosmos3_edge_text"},
    {"cosmos3_omni", "qwen3_vl_text"},
    {"deepseek_ocr2", "deepseek_ocr2_text"},
    {"deepseek_vl", "llama"},
    {"deepseek_vl_hybrid", "llama"},
    {"emu3", "emu3_text_model"},
    {"exaone4_5", "exaone4"},
    {"fast_vlm", "qwen2"},
    {"fun_asr_nano", "qwen3"},
    {"fuyu", "persimmon"},
    {"gemma3", "gemma3_text"},
    {"gemma3n", "gemma3n_text"},
    {"gemma4", "gemma4_text"},
    {"gemma4_unified", "gemma4_unified_text"},
    {"glm46v", "glm4v_text"},
    {"glm4v", "glm4v_text"},
    {"glm4v_moe", "glm4v_moe_text"},
    {"glm_image", "glm_image_text"},
    {"glm_ocr", "glm_ocr_text"},
    {"glmasr", "llama"},
    {"glmga", "glm4v_text"},
    {"got_ocr2", "qwen2"},
    {"granite4_vision", "llama"},
    {"granite_speech", "granite"},
    {"granite_speech_plus", "granite"},
    {"idefics2", "mistral"},
    {"idefics3", "llama"},
    {"internvl", "qwen2"},
    {"janus", "llama"},
    {"kimi_k25", "deepseek_v3"},
    {"lfm2_vl", "lfm2"},
    {"lighton_ocr", "qwen3"},
    {"llama4", "llama4_text"},
    {"llava", "llama"},
    {"llava_next", "llama"},
    {"llava_next_video", "llama"},
    {"llava_onevision", "qwen2"},
    {"minicpmv4_6", "qwen3_5_text"},
    {"minimax_m3_vl", "minimax_m3_vl_text"},
    {"mistral3", "mistral"},
    {"mllama", "mllama_text_model"},
    {"modernvbert", "modernbert"},
    {"musicflamingo", "qwen2"},
    {"ovis2", "qwen2"},
    {"paddleocr_vl", "paddleocr_vl_text"},
    {"paligemma", "gemma"},
    {"pe_audio", "modernbert"},
    {"perception_lm", "llama"},
    {"pp_chart2table", "qwen2"},
    {"qianfan_ocr", "qwen3"},
    {"qwen2_5_omni_thinker", "qwen2_5_omni_text"},
    {"qwen2_5_vl", "qwen2_5_vl_text"},
    {"qwen2_audio", "qwen2"},
    {"qwen2_vl", "qwen2_vl_text"},
    {"qwen3_5", "qwen3_5_text"},
    {"qwen3_5_moe", "qwen3_5_moe_text"},
    {"qwen3_asr", "qwen3"},
    {"qwen3_omni_moe_thinker", "qwen3_omni_moe_text"},
    {"qwen3_vl", "qwen3_vl_text"},
    {"qwen3_vl_moe", "qwen3_vl_moe_text"},
    {"shieldgemma2", "gemma3_text"},
    {"smolvlm", "llama"},
    {"vibevoice", "qwen2"},
    {"vibevoice_asr", "qwen2"},
    {"video_llama_3", "qwen2"},
    {"video_llava", "llama"},
    {"vipllava", "llama"},
    {"voxtral", "llama"},
    {"voxtral_realtime", "voxtral_realtime_text"},
};

inline const ModelType* find_model_type(std::string_view name) {
  for (const TextModel& entry : text_models) {
    if (entry.wrapper == name) name = entry.model_type;
  }
  for (const ModelType& type : model_types) {
    if (type.name == name) return &type;
  }
  return nullptr;
}

}  // namespace fastrope::detail::hf
