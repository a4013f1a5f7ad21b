#pragma once

// The vision towers, audio models and other encoders of transformers, and the models that hold
// them. Each row is compared with recordings of that library: tests/data/towers.

#include <string_view>

#include "fastrope/model/hf/model_type.hpp"
#include "fastrope/model/hf/wrappers.hpp"

namespace fastrope::detail::hf {

constexpr PatchLayout::Order column_row = PatchLayout::Order::column_row;

constexpr Patches qwen_patches(Index size) { return {size, Patches::merged}; }
constexpr Patches qwen_windows(Index size) {
  return {size, Patches::merged | Patches::pixel_windows, 112};
}
constexpr Patches dino_patches(Index registers) {
  return {16, Patches::centred | Patches::class_first, registers};
}

constexpr Patches inkling_patches{
    20, Patches::merged | Patches::from_one | Patches::class_first | Patches::last_axis_first};
constexpr Patches kimi_patches{14, Patches::alternating | Patches::last_axis_first};
constexpr Patches llama4_patches{14, Patches::from_one | Patches::class_last, 0, column_row};
constexpr Patches minimax_patches{14, Patches::merged, 0, PatchLayout::Order::frame_row_column};
constexpr Patches muse_patches{14, Patches::from_one | Patches::table_windows, 32, column_row};
constexpr Patches sam_memory{0, Patches::downsampled, 0, column_row};

constexpr Switch embeddings_are_rotary{false, "position_embeddings_type", R"("rotary")"};
constexpr std::uint32_t has_no_block = ignores_rope_scaling | ignores_rope_parameters;

// The rows read as those of model_types.hpp do.
// clang-format off
inline constexpr ModelType tower_types[] = {
    half("EvollaModel", 500000, {4096, 32, 32, 8192}),
    interleaved("blt_local_decoder", 500000, {1024, 16, 9, 24576}).with(head_is_width),
    half("cohere_asr_v2_encoder", 10000, {1280, 8, 48, 5000}),
    half("cohere_compass_vision", 10000, {1152, 16, 27}).sees(qwen_patches(16)),
    half("deepseek_ocr2_encoder", 10000, {4096, 32, 32, 32768}),
    half("dia_decoder", 10000, {2048, 16, 18, 3072, 128}),
    half("dia_encoder", 10000, {1024, 16, 12, 1024, 128}),
    half("dinov3_vit", 100, {384, 6, 12}).with(has_no_block).sees(dino_patches(0)),
    half("dots3_note_audio_encoder", 10000, {1280, 20, 32, 6000}).partial(0.5).with(head_is_width),
    half("dots3_note_vision_encoder", 10000, {1536, 24, 42}).sees(qwen_patches(14)),
    interleaved("edgetam_video", 10000, {256, 1, 2}).sees(sam_memory),
    half("eomt_dinov3", 100, {1024, 16, 24}).sees(dino_patches(4)),
    half("ernie4_5_vl_moe_vision", 10000, {1280, 16, 32}).sees(qwen_patches(14)),
    half("evolla", 500000, {4096, 32, 32, 8192}),
    half("exaone4_5_vision", 10000, {3584, 16, 32}).sees(qwen_windows(14)),
    half("gemma4_vision", 100, {768, 12, 16, 131072, 64}).sees({16, Patches::half_per_axis, 0, column_row}),
    half("glm4v_moe_vision", 10000, {1536, 12, 24}).sees(qwen_patches(14)),
    half("glm4v_vision", 10000, {1536, 12, 24}).sees(qwen_patches(14)),
    half("glm5_next_vision", 10000, {1024, 16, 24}).sees(qwen_patches(14)),
    half("glm_ocr_vision", 10000, {1024, 16, 24}).sees(qwen_patches(14)),
    half("glmasr_encoder", 10000, {1280, 20, 32, 1500}).partial(0.5),
    half("idefics", 10000, {4096, 32, 32, 2048}).with(head_is_width),
    interleaved("inkling2_vision", 10000, {1024, 16, 23}).sees(inkling_patches),
    half("kimi_k25_vision", 10000, {1152, 16, 27}).with(released_interleaved).sees(kimi_patches),
    half("lasr_encoder", 10000, {512, 8, 17, 10000}),
    half("lfm3_vl_vision", 1000000, {1024, 16, 14}).layers(cycle("FC").after("CC")).sees(qwen_patches(16)),
    half("liquid_codec_decoder", 1000000, {512, 8, 8, 131072, 64}).layers(cycle("CS").after("C")),
    half("liquid_codec_encoder", 1000000, {512, 8, 8, 131072, 64}).layers(cycle("CF").after("C")),
    interleaved("llama4_vision_model", 10000, {768, 16, 34}).sees(llama4_patches),
    half("llava_onevision1_5_vision", 10000, {1024, 16, 24}).sees(qwen_patches(14)),
    half("mimi", 10000, {512, 8, 8, 8000}),
    half("mimi_decoder", 10000, {512, 8, 8, 8000}),
    half("mimi_encoder", 10000, {512, 8, 8, 8000}),
    half("minimax_m3_vl_vision", 10000, {1280, 16, 32}).sees(minimax_patches),
    half("mlcd", 10000, {1664, 16, 48}).sees({14}),
    half("mlcd_vision_model", 10000, {1664, 16, 48}).sees({14}),
    interleaved("moonshine_streaming", 10000, {320, 8, 6, 4096}).partial(0.8).with(block_drops_defaults),
    half("muse_glimmer_assistant", 500000, {6656, 32, 5, 131072, 128}),
    half("muse_glimmer_vision", 10000, {1536, 16, 50, 1024}).sees(muse_patches),
    half("muse_spark_vision", 10000, {1536, 16, 50, 1024}).sees(muse_patches),
    half("ovis2_5_vision", 10000, {1152, 16, 27, 1024}).sees(qwen_windows(16)),
    half("paddleocr_vl_vision", 10000, {1152, 16, 27}).sees({14}),
    interleaved("pe_audio_encoder", 20000, {1792, 14, 6, 10000, 128}),
    interleaved("pe_audio_video_encoder", 20000, {1792, 14, 6, 10000, 128}),
    interleaved("pe_video_encoder", 20000, {1792, 14, 6, 10000, 128}),
    half("pixtral", 10000, {1024, 16, 24}).sees({16, Patches::shared_ladder}),
    half("pocket_tts_audio_tokenizer", 10000, {512, 8, 2, 8000}),
    half("pocket_tts_audio_tokenizer_decoder", 10000, {512, 8, 2, 8000}),
    half("pocket_tts_audio_tokenizer_encoder", 10000, {512, 8, 2, 8000}),
    half("qwen2_5_omni_vision_encoder", 10000, {3584, 16, 32}).sees(qwen_windows(14)),
    half("qwen2_5_vl_vision", 10000, {3584, 16, 32}).sees(qwen_windows(14)),
    half("qwen2_vl_vision", 10000, {1280, 16, 32}).sees(qwen_patches(14)),
    half("qwen3_5_moe_vision", 10000, {1152, 16, 27}).sees(qwen_patches(16)),
    half("qwen3_5_vision", 10000, {1152, 16, 27}).sees(qwen_patches(16)),
    half("qwen3_omni_moe_vision_encoder", 10000, {1152, 16, 27}).sees(qwen_patches(16)),
    half("qwen3_vl_moe_vision", 10000, {1152, 16, 27}).sees(qwen_patches(16)),
    half("qwen3_vl_vision", 10000, {1152, 16, 27}).sees(qwen_patches(16)),
    half("qwen4_exp_vision", 10000, {1152, 16, 27}).sees(qwen_patches(16)),
    half("qwen4_moe_vision", 10000, {1152, 16, 27}).sees(qwen_patches(16)),
    half("qwen4_vision", 10000, {1152, 16, 27}).sees(qwen_patches(16)),
    interleaved("roformer", 10000, {768, 12, 12, 1536}).with(fixed_base | never_scaled | head_is_width),
    interleaved("sam2_video", 10000, {256, 1, 4}).sees(sam_memory),
    interleaved("sam3_tracker_video", 10000, {256, 1, 4}).sees(sam_memory),
    interleaved("sam3_vit_model", 10000, {1024, 16, 32}).sees({14, Patches::spans_window, 24, column_row}),
    half("sapiens2", 100, {1024, 16, 24}).with(has_no_block).sees(dino_patches(8)),
    half("step3p5_vision", 10000, {1536, 16, 47, 2704}).with(released_interleaved).sees({14, Patches::last_axis_first}),
    half("timesfm2_5", 10000, {1280, 16, 20, 16384, 80}),
    half("video_llama_3_vision", 10000, {768, 12, 12}).sees({16, Patches::merged_by_processor}),
    half("wav2vec2-bert", 10000, {1024, 16, 24}).only_if(embeddings_are_rotary).with(has_no_block | head_is_width),
    half("wav2vec2-conformer", 10000, {768, 12, 12}).only_if(embeddings_are_rotary).with(has_no_block | head_is_width),
};

inline constexpr Wrapper tower_wrappers[] = {
    {"chmv2", "dinov3_vit", 0, 0, {1024, 16, 24}, "backbone_config", 4},
    {"deepseek_ocr2_vision", "deepseek_ocr2_encoder", Wrapper::fixes_type, 0, {}, "encoder_config"},
    {"dia", "dia_decoder", Wrapper::fixes_type},
    {"gemma4_unified_assistant", "gemma4_unified_text"},
    {"lasr_ctc", "lasr_encoder", Wrapper::fixes_type, 0, {}, "encoder_config"},
    {"liquid_codec", "liquid_codec_decoder", Wrapper::fixes_type},
    {"nemotron3_5_transcribe_audio", "nemotron3_5_transcribe_asr_audio", Wrapper::fixes_type, 0, {}, "asr_config"},
    {"nemotron3_diarization", "nemotron3_diarization_audio", Wrapper::fixes_type, 0, {}, "audio_config"},
    {"sam3", "sam3_vision_model", Wrapper::fixes_type, 0, {}, "vision_config"},
    {"sam3_lite_text", "sam3_vision_model", 0, 0, {}, "vision_config"},
    {"sam3_tracker", "sam3_vision_model", 0, 0, {}, "vision_config"},
    {"sam3_video", "sam3", 0, 0, {}, "detector_config"},
    {"sam3_vision_model", "sam3_vit_model", 0, 0, {}, "backbone_config"},
};
// clang-format on

/// The type of the tower that a model holds under `name` + "_config".
struct HeldTower {
  std::string_view holder;
  std::string_view name;
  std::string_view type;
  bool may_be_other = false;  // The tower's own `model_type` overrules this.
};

inline constexpr HeldTower held_towers[] = {
    {"cohere_asr_v2", "encoder", "cohere_asr_v2_encoder"},
    {"cohere_compass", "vision", "cohere_compass_vision"},
    {"cosmos3_omni", "vision", "qwen3_vl_vision", true},
    {"csm", "codec", "mimi", true},
    {"deepseek_ocr2", "vision", "deepseek_ocr2_vision"},
    {"dia", "encoder", "dia_encoder"},
    {"diffusion_gemma", "vision", "gemma4_vision", true},
    {"dots3_note", "audio", "dots3_note_audio_encoder"},
    {"dots3_note", "vision", "dots3_note_vision_encoder"},
    {"embedding_gemma2", "vision", "gemma4_vision", true},
    {"ernie4_5_vl_moe", "vision", "ernie4_5_vl_moe_vision"},
    {"exaone4_5", "vision", "exaone4_5_vision"},
    {"gemma4", "vision", "gemma4_vision"},
    {"glm46v", "vision", "glm4v_vision", true},
    {"glm4v", "vision", "glm4v_vision"},
    {"glm4v_moe", "vision", "glm4v_moe_vision"},
    {"glm5_next", "vision", "glm5_next_vision"},
    {"glm_ocr", "vision", "glm_ocr_vision"},
    {"glmasr", "audio", "glmasr_encoder", true},
    {"glmga", "vision", "glm4v_vision", true},
    {"hyperclovax_vision_v2", "vision", "qwen2_5_vl_vision", true},
    {"inkling2", "vision", "inkling2_vision"},
    {"kimi_k25", "vision", "kimi_k25_vision"},
    {"kimi_vl", "vision", "moonvit"},
    {"kyutai_speech_to_text", "codec", "mimi", true},
    {"lfm3_vl", "vision", "lfm3_vl_vision"},
    {"lighton_ocr", "vision", "pixtral", true},
    {"liquid_codec", "encoder", "liquid_codec_encoder"},
    {"llama4", "vision", "llama4_vision_model"},
    {"llava_onevision1_5", "vision", "llava_onevision1_5_vision"},
    {"minimax_m3_vl", "vision", "minimax_m3_vl_vision"},
    {"mistral3", "vision", "pixtral", true},
    {"moshi", "audio_encoder", "mimi", true},
    {"muse_glimmer", "vision", "muse_glimmer_vision"},
    {"muse_spark", "vision", "muse_spark_vision"},
    {"nemo_speechlm", "audio", "nemotron3_5_transcribe_audio"},
    {"ovis2_5", "vision", "ovis2_5_vision"},
    {"paddleocr_vl", "vision", "paddleocr_vl_vision"},
    {"pe_audio", "audio", "pe_audio_encoder"},
    {"pe_audio_video", "audio_video", "pe_audio_video_encoder"},
    {"pe_video", "video", "pe_video_encoder"},
    {"qwen2_5_omni_thinker", "vision", "qwen2_5_omni_vision_encoder"},
    {"qwen2_5_vl", "vision", "qwen2_5_vl_vision"},
    {"qwen2_vl", "vision", "qwen2_vl_vision"},
    {"qwen3_5", "vision", "qwen3_5_vision"},
    {"qwen3_5_moe", "vision", "qwen3_5_moe_vision"},
    {"qwen3_omni_moe_thinker", "vision", "qwen3_omni_moe_vision_encoder"},
    {"qwen3_vl", "vision", "qwen3_vl_vision"},
    {"qwen3_vl_moe", "vision", "qwen3_vl_moe_vision"},
    {"qwen4", "vision", "qwen4_vision"},
    {"qwen4_exp", "vision", "qwen4_exp_vision"},
    {"qwen4_moe", "vision", "qwen4_moe_vision"},
    {"sam3_tracker_video", "vision", "sam3_vision_model", true},
    {"sam3_video", "tracker", "sam3_tracker_video", true},
    {"step3p7", "vision", "step3p5_vision"},
    {"video_llama_3", "vision", "video_llama_3_vision"},
    {"voxtral_realtime", "audio", "voxtral_realtime_encoder", true},
};

inline const HeldTower* find_held_tower(std::string_view holder, std::string_view name) {
  for (const HeldTower& tower : held_towers) {
    if (tower.holder == holder && tower.name == name) return &tower;
  }
  return nullptr;
}

}  // namespace fastrope::detail::hf
