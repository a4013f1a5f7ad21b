#pragma once

// The types of transformers that hold a text model, and those that cannot be read.

#include <string_view>

#include "fastrope/model/hf/model_type.hpp"

namespace fastrope::detail::hf {

struct Wrapper {
  enum Rule : unsigned {
    fixes_type = 1,      // The inner config's `model_type` is ignored.
    keeps_defaults = 2,  // `base` and `sizes` also fill the gaps of an inner config that is there.
    has_own_rope = 4,    // RoPE keys beside the inner config are for another part of the model.
  };

  std::string_view name;
  std::string_view text_type;  // Where the config does not name it. It may be another wrapper.
  unsigned rules = 0;
  /// In place of the text type's defaults, where there is no inner config; 0 keeps those.
  double base = 0;
  Sizes sizes{};
  const char* key = nullptr;  // That of the inner config, if it is no text model's.
  Index registers = 0;        // Another default, like `sizes`.

  constexpr bool has(Rule rule) const { return (rules & rule) != 0; }
};

// clang-format off
inline constexpr Wrapper wrappers[] = {
    {"apertus1p5", "apertus1p5_text", Wrapper::fixes_type},
    {"aria", "aria_text", Wrapper::fixes_type},
    {"audioflamingo3", "qwen2"},
    {"aya_vision", "cohere2"},
    {"cohere2_vision", "cohere2"},
    {"cohere_asr_v2", "cohere_asr_v2_decoder", Wrapper::fixes_type},
    {"cohere_compass", "cohere_compass_text", Wrapper::fixes_type},
    {"colmodernvbert", "modernvbert"},
    {"colpali", "paligemma"},
    {"colqwen2", "qwen2_vl"},
    {"cosmos3_edge", "cosmos3_edge_text", Wrapper::fixes_type},
    {"cosmos3_omni", "qwen3_vl_text"},
    {"deepseek_ocr2", "deepseek_ocr2_text", Wrapper::fixes_type},
    {"deepseek_vl", "llama"},
    {"deepseek_vl_hybrid", "llama"},
    {"diffusion_gemma", "diffusion_gemma_text", Wrapper::fixes_type},
    {"dots3_note", "dots3_note_text", Wrapper::fixes_type},
    {"embedding_gemma2", "embedding_gemma2_text", Wrapper::fixes_type},
    {"emu3", "emu3_text_model", Wrapper::fixes_type},
    {"ernie4_5_vl_moe", "ernie4_5_vl_moe_text", Wrapper::fixes_type},
    {"exaone4_5", "exaone4"},
    {"fast_vlm", "qwen2", 0, 0, {3584, 28, 28}},
    {"fun_asr_nano", "qwen3", 0, 0, {1024, 16, 28, 40960, 128}},
    {"fuyu", "persimmon"},
    {"gemma3", "gemma3_text", Wrapper::fixes_type},
    {"gemma3n", "gemma3n_text", Wrapper::fixes_type},
    {"gemma4", "gemma4_text", Wrapper::fixes_type},
    {"gemma4_unified", "gemma4_unified_text", Wrapper::fixes_type},
    {"glm46v", "glm4v_text"},
    {"glm4v", "glm4v_text", Wrapper::fixes_type},
    {"glm4v_moe", "glm4v_moe_text", Wrapper::fixes_type},
    {"glm5_next", "glm5_next_text", Wrapper::fixes_type},
    {"glm_image", "glm_image_text", Wrapper::fixes_type},
    {"glm_ocr", "glm_ocr_text", Wrapper::fixes_type},
    {"glmasr", "llama", Wrapper::keeps_defaults, 0, {2048, 16, 28, 8192}},
    {"glmga", "glm4v_text"},
    {"got_ocr2", "qwen2", 0, 1000000, {1024, 16, 24}},
    {"granite4_vision", "granite4_vision_text", Wrapper::fixes_type},
    {"granite_docling", "granite_docling_text", Wrapper::fixes_type},
    {"granite_speech", "granite"},
    {"granite_speech_plus", "granite"},
    {"hunyuan_vl", "hunyuan_vl_text", Wrapper::fixes_type},
    {"hy_v4_vl", "hy_v4_vl_text", Wrapper::fixes_type},
    {"hyperclovax_vision_v2", "hyperclovax"},
    {"idefics2", "mistral", 0, 0, {0, 0, 0, 32768}},
    {"idefics3", "llama"},
    {"inkling2", "inkling2_text", Wrapper::fixes_type},
    {"internvl", "qwen2"},
    {"janus", "llama"},
    {"jev", "qwen3_5_text"},
    {"kimi_k25", "deepseek_v3"},
    {"lfm2_vl", "lfm2"},
    {"lfm3_vl", "lfm3"},
    {"lighton_ocr", "qwen3", 0, 1000000, {1024, 16, 28, 40960, 128}},
    {"llama4", "llama4_text", Wrapper::fixes_type},
    {"llava", "llama"},
    {"llava_next", "llama"},
    {"llava_next_video", "llama"},
    {"llava_onevision", "qwen2"},
    {"llava_onevision1_5", "qwen3"},
    {"minicpm_ocr", "qwen3_5_text"},
    {"minicpmv4_6", "qwen3_5_text"},
    {"minicpmv4_7", "qwen3_5_text"},
    {"minimax_m3_vl", "minimax_m3_vl_text", Wrapper::fixes_type},
    {"mistral3", "mistral", 0, 1000000000, {5120, 32, 40, 0, 128}},
    {"mllama", "mllama_text_model", Wrapper::fixes_type},
    {"modernvbert", "modernbert"},
    {"molmo2", "molmo2_text", Wrapper::fixes_type},
    {"molmo3", "molmo3_text", Wrapper::fixes_type | Wrapper::has_own_rope},
    {"moss_transcribe_diarize", "qwen3", 0, 1000000, {1024, 16, 28, 131072, 128}},
    {"muse_glimmer", "muse_glimmer_text", Wrapper::fixes_type},
    {"muse_spark", "muse_spark_text", Wrapper::fixes_type},
    {"musicflamingo", "qwen2", Wrapper::has_own_rope},
    {"nemo_speechlm", "nemotron_h", 0, 0, {2688, 32, 52}},
    {"nemotron_h_omni", "nemotron_h"},
    {"omniasr", "llama", 0, 0, {4096, 8, 12, 8192}},
    {"ovis2", "qwen2"},
    {"ovis2_5", "qwen3"},
    {"paddleocr_vl", "paddleocr_vl_text", Wrapper::fixes_type},
    {"paligemma", "gemma", 0, 0, {2048, 8, 18, 0, 256}},
    {"pe_audio", "modernbert", Wrapper::keeps_defaults, 0, {1024, 16, 22}},
    {"pe_audio_video", "modernbert", Wrapper::keeps_defaults, 0, {1024, 16, 22}},
    {"pe_video", "modernbert", Wrapper::keeps_defaults, 0, {1024, 16, 22}},
    {"perception_lm", "llama"},
    {"pi0", "paligemma"},
    {"pi05", "paligemma"},
    {"pp_chart2table", "qwen2", 0, 1000000, {1024, 16, 24}},
    {"qianfan_ocr", "qwen3"},
    {"qwen2_5_omni", "qwen2_5_omni_thinker"},
    {"qwen2_5_omni_thinker", "qwen2_5_omni_text", Wrapper::fixes_type},
    {"qwen2_5_vl", "qwen2_5_vl_text", Wrapper::fixes_type},
    {"qwen2_audio", "qwen2"},
    {"qwen2_vl", "qwen2_vl_text", Wrapper::fixes_type},
    {"qwen3_5", "qwen3_5_text", Wrapper::fixes_type},
    {"qwen3_5_moe", "qwen3_5_moe_text", Wrapper::fixes_type},
    {"qwen3_asr", "qwen3", 0, 0, {2048, 16, 28, 65536, 128}},
    {"qwen3_omni_moe", "qwen3_omni_moe_thinker"},
    {"qwen3_omni_moe_thinker", "qwen3_omni_moe_text", Wrapper::fixes_type},
    {"qwen3_vl", "qwen3_vl_text", Wrapper::fixes_type},
    {"qwen3_vl_moe", "qwen3_vl_moe_text", Wrapper::fixes_type},
    {"qwen4", "qwen4_text", Wrapper::fixes_type},
    {"qwen4_exp", "qwen4_exp_text", Wrapper::fixes_type},
    {"qwen4_moe", "qwen4_moe_text", Wrapper::fixes_type},
    {"shieldgemma2", "gemma3_text"},
    {"smolvlm", "llama"},
    {"step3p7", "step3p5", Wrapper::fixes_type},
    {"t5gemma", "t5_gemma_module", Wrapper::fixes_type},
    {"t5gemma2", "t5gemma2_decoder", Wrapper::fixes_type},
    {"t5gemma2_encoder", "t5gemma2_text", Wrapper::fixes_type},
    {"ultravbert", "ultrabert"},
    {"unlimited_ocr", "unlimited_ocr_text", Wrapper::fixes_type},
    {"vibevoice", "qwen2"},
    {"vibevoice_asr", "qwen2"},
    {"video_llama_3", "qwen2"},
    {"video_llava", "llama"},
    {"vipllava", "llama"},
    {"voxtral", "llama", Wrapper::keeps_defaults, 100000000, {3072, 32, 30, 131072, 128}},
    {"voxtral_realtime", "voxtral_realtime_text", Wrapper::keeps_defaults, 1000000, {3072, 32, 26, 0, 128}},
};
// clang-format on

struct RefusedType {
  std::string_view name;
  std::string_view reason;
};

constexpr std::string_view learns_frequencies =
    "learns its frequencies, which are therefore in its weights: make a plan with Explicit";
constexpr std::string_view rotates_values = "rotates its values too: make a plan from a Spec";
constexpr std::string_view turns_by_head =
    "turns each head by its own index, not by its token's position, which changes no score";
constexpr std::string_view turns_first_head =
    "rotates only its first head: make an interleaved plan from a Spec for that one";

inline constexpr RefusedType refused_types[] = {
    {"blt", "has four transformers with a RoPE each: read their own configs"},
    {"clvp", rotates_values},
    {"clvp_encoder", rotates_values},
    {"efficientloftr", "turns each whole row before it splits the heads: make a plan with OnAxes"},
    {"esmfold2", "turns atoms by where they are in space: make a plan with OnAxes"},
    {"lightglue", "learns its frequencies, which are therefore in its weights: use Mixed"},
    {"mistral_large4", learns_frequencies},
    {"mistral_large4_text", learns_frequencies},
    {"neucodec", turns_by_head},
    {"qwen2_5_omni_dit", turns_first_head},
    {"qwen2_5_omni_token2wav", turns_first_head},
    {"vjepa2", "gives the two channels of a pair different angles, which a plan cannot"},
    {"xcodec2", turns_by_head},
};

}  // namespace fastrope::detail::hf
