#pragma once

// The text models of transformers. Each row is compared, layer by layer, with recordings of that
// library: tests/data/transformers.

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
constexpr std::string_view gemma4_block = R"({"rope_type": "proportional",
    "partial_rotary_factor": 0.25})";
constexpr std::string_view lfm3_block = R"({"rope_type": "proportional",
    "partial_rotary_factor": 0.5})";

constexpr Family gemma3_family{10000, 1, "rope_theta", "rope_local_base_freq",
                               Family::for_full_layers};
constexpr Family olmo3_family{500000, 1, "rope_theta", "rope_theta", Family::for_full_layers};
constexpr Family modernbert_family{10000, 1, "global_rope_theta", "local_rope_theta",
                                   Family::for_all_layers};
constexpr Family deepseek_v4_family{
    10000, 0.125, "compress_rope_theta", "rope_theta", Family::for_full_layers, "compress", "main"};

constexpr OwnHead gemma4_heads{full_attention, "global_", 512};
constexpr Switch embedding_type_is_rope{false, "position_embedding_type", R"("rope")"};

constexpr Indexer tail_indexer(Indexer::Layers layers) {
  return {Pairing::interleaved, 128, layers, true};
}

constexpr LayerPattern sliding(std::string_view letters) {
  return cycle(letters, "sliding_window_pattern");
}

constexpr LayerPattern deepseek_v4_layers =
    listed("compress_ratios", LayerPattern::ratios, "", "HP").after("HH");
constexpr LayerPattern dots3_layers = cycle("SSSI").after("II");
constexpr LayerPattern gemma4_layers = cycle("SSSSSF").ending(LayerPattern::forced_full);
constexpr LayerPattern linear_layers = cycle("LLLF", "full_attention_interval");
constexpr LayerPattern mimo_layers =
    listed("hybrid_layer_pattern", LayerPattern::flags, "FS", "SSSSSF").after("FSSSSF");
constexpr LayerPattern minimax_m3_layers =
    listed("sparse_attention_config.sparse_attention_freq", LayerPattern::flags, "FI", "F");
constexpr LayerPattern mllama_layers =
    listed("cross_attention_layers", LayerPattern::indices, "FX", "F")
        .after("FFFXFFFFXFFFFXFFFFXFFFFXFFFFXFFFFXFFFFX");
constexpr LayerPattern zamba2_layers =
    cycle("L").after("LLLLLLYLLLLLYLLLLLYLLLLLYLLLLLYLLLLLYLLLLLYLLLLYLLLY");

// pairing(name, default base, default {width, heads, layers, length, head size}), then whatever is
// unusual.
// clang-format off
inline constexpr ModelType model_types[] = {
    half("afmoe", 10000, {2048, 16, 32, 16384, 128}).layers(cycle("SSSF", "global_attn_every_n_layers")).with(only_sliding_rotate),
    half("apertus", 12000000, {4096, 32, 32, 65536}).scaled(apertus_block),
    half("apertus1p5_text", 12000000, {4096, 32, 32, 65536}).scaled(apertus_block),
    half("arcee", 10000, {2560, 32, 32, 4096}),
    half("aria_text", 10000, {4096, 32, 32, 2048}),
    interleaved("axk1", 10000, {7168, 64, 61, 32768}).mla(128, 64).with(may_change_pairing),
    interleaved("axk2", 10000, {2048, 32, 48, 131072}).mla(64, 32).indexed({Pairing::half, 128}),
    interleaved("bailing_hybrid", 6000000, {2560, 32, 42, 262144}).mla(128, 64).layers(cycle("LLLLLF", "layer_group_size")),
    half("bamba", 10000, {4096, 32, 32, 262144}).partial(0.5).layers(listed("attn_layer_indices", LayerPattern::indices, "LF", "L")).with(fixed_fraction),
    half("beam", 10000, {5120, 48, 52, 8192, 128}).per_type({10000}).layers(cycle("SSSSSF").ending(LayerPattern::ends_full)).reads(OwnKeys::beam).with(only_sliding_rotate | blocks_overrule),
    half("bitnet", 500000, {2560, 20, 30, 2048}),
    interleaved("blt_global_transformer", 500000, {2048, 16, 25, 4096}).with(head_is_width),
    interleaved("blt_local_encoder", 500000, {1024, 16, 1, 24576}),
    interleaved("blt_patcher", 10000, {768, 12, 14, 8192}).with(head_is_width),
    half("chameleon", 10000, {4096, 32, 32, 4096}),
    interleaved("codegen", 10000, {4096, 16, 28, 2048}).rotary(64).with(fixed_base | never_scaled | head_is_width),
    interleaved("cohere", 500000, {8192, 64, 40, 8192}),
    interleaved("cohere2", 10000, {8192, 64, 40, 8192}).layers(sliding("SSSF")).with(only_sliding_rotate | window_is_needed | head_is_width),
    interleaved("cohere2_moe", 10000, {8192, 64, 40, 8192, 128}).layers(sliding("SSSF")).with(only_sliding_rotate | window_is_needed | dense_prefix | ignores_rope_scaling),
    half("cohere_asr_v2_decoder", 10000, {1024, 8, 8, 4096, 128}),
    half("cohere_compass_text", 0, {8192, 64, 40, 8192}).on(Axes::interleaved, {24, 20, 20}).with(head_is_width),
    half("cosmos3_edge_text", 100000000, {2048, 16, 28, 131072, 128}).on(Axes::interleaved, {24, 20, 20}),
    half("csm", 500000, {2048, 32, 16, 2048}),
    half("csm_depth_decoder_model", 500000, {1024, 8, 4, 33}),
    half("cwm", 1000000, {6144, 48, 64, 131072, 128}).scaled(cwm_block),
    half("dbrx", 10000, {2048, 16, 24, 2048}),
    half("deepseek_ocr2_text", 10000, {4096, 32, 32, 2048}).with(head_is_width),
    interleaved("deepseek_v2", 10000, {4096, 32, 32, 2048}).mla(128, 64),
    interleaved("deepseek_v3", 10000, {7168, 128, 61, 4096}).mla(128, 64).with(may_change_pairing),
    interleaved("deepseek_v32", 10000, {7168, 128, 61, 163840}).mla(128, 64).indexed({Pairing::half, 128}),
    interleaved("deepseek_v4", 160000, {4096, 64, 43, 1048576, 512}).partial(0.125).rotary(0).per_type(deepseek_v4_family).layers(deepseek_v4_layers).indexed(tail_indexer(Indexer::if_sparse)).with(rotates_tail | unit_yarn),
    half("diffllama", 10000, {2048, 32, 16, 2048}),
    half("diffusion_gemma_text", 1000000, {2304, 8, 30, 131072, 256}).partial(1).per_type({10000}).scaled(gemma4_block).heads(gemma4_heads).layers(gemma4_layers),
    half("doge", 10000, {1024, 8, 32, 2048}),
    half("dory", 10000000, {2560, 16, 36, 8192, 256}).per_type({10000}).layers(cycle("SSSF")).with(lists_mlp_layers),
    half("dots1", 10000, {4608, 32, 62, 2048}),
    interleaved("dots3_note_text", 80000000, {5120, 128, 46, 524288}).mla(128, 64).per_type({50000, 1, "rope_theta", "swa_rope_theta"}).heads({sliding_attention, "swa_", 256}).layers(dots3_layers).indexed({Pairing::interleaved, 128, Indexer::by_use_dsa}).with(plain_softmax),
    half("embedding_gemma2_text", 1000000, {512, 4, 24, 262144, 256}).per_type({10000}).heads(gemma4_heads).layers(sliding("SSSSSF").ending(LayerPattern::forced_full)),
    half("emu3_text_model", 1000000, {4096, 32, 32, 9216}),
    interleaved("ergo", 1000000, {8192, 64, 64, 524288}).layers(cycle("SSSF", "global_attention_every_n_layers")).with(only_sliding_rotate | blocks_overrule),
    interleaved("ernie4_5", 500000, {1024, 16, 18, 131072, 128}),
    interleaved("ernie4_5_moe", 500000, {2560, 20, 28, 131072}),
    interleaved("ernie4_5_vl_moe_text", 500000, {2560, 20, 28, 131072}).on(Axes::space_first, {22, 22, 20}).with(never_scaled),
    half("esm", 10000, {768, 12, 12, 1026}).only_if({false, "position_embedding_type", R"("rotary")"}).with(ignores_rope_scaling | ignores_rope_parameters),
    half("esmc", 10000, {2560, 40, 80, 2048}),
    half("eurobert", 10000, {768, 12, 12, 8192}),
    half("exaone", 500000, {4096, 32, 32, 4096}),
    half("exaone4", 10000, {4096, 32, 32, 2048}).layers(sliding("SSSF")).with(only_sliding_rotate | window_is_optional),
    half("exaone_moe", 10000, {4096, 32, 32, 2048}).layers(sliding("SSSF")).with(only_sliding_rotate | window_is_optional),
    half("falcon", 10000, {4544, 71, 32, 2048}).only_if({true, "alibi", "false"}),
    half("falcon_h1", 10000, {4096, 32, 32, 8192}),
    half("flex_olmo", 500000, {4096, 32, 32, 4096}),
    half("flint", 10000, {2048, 32, 49, 262144, 128}).layers(cycle("SSSF").after("FF").ending(LayerPattern::ends_full)).with(only_sliding_rotate | window_is_needed),
    half("gemma", 10000, {3072, 16, 28, 8192, 256}),
    half("gemma2", 10000, {2304, 8, 26, 8192, 256}),
    half("gemma3_text", 1000000, {2304, 8, 26, 131072, 256}).per_type(gemma3_family).layers(sliding("SSSSSF")),
    half("gemma3n_text", 1000000, {2048, 8, 35, 32768, 256}).per_type(gemma3_family).layers(cycle("SSSSF")),
    half("gemma4_text", 1000000, {2304, 8, 30, 131072, 256}).per_type({10000}).scaled(gemma4_block).heads(gemma4_heads).layers(gemma4_layers),
    half("gemma4_unified_text", 1000000, {2304, 8, 30, 262144, 256}).per_type({10000}).scaled(gemma4_block).heads(gemma4_heads).layers(gemma4_layers),
    interleaved("glm", 10000, {4096, 32, 40, 131072, 128}).partial(0.5),
    interleaved("glm4", 10000, {4096, 32, 40, 131072, 128}).partial(0.5),
    half("glm4_moe", 10000, {4096, 96, 46, 131072}).partial(0.5),
    interleaved("glm4_moe_lite", 10000, {2048, 20, 47, 202752}).mla(192, 64).with(may_change_pairing),
    half("glm4v_moe_text", 10000, {4096, 96, 46, 65536}).partial(0.5).on(Axes::contiguous, {8, 12, 12}),
    interleaved("glm4v_text", 10000, {4096, 32, 40, 32768}).partial(1).on(Axes::contiguous, {8, 12, 12}),
    no_rope("glm5_next_text", 45).layers(cycle("LLLI")),
    half("glm_image_text", 10000, {4096, 32, 40, 131072}).partial(1).on(Axes::contiguous, {8, 12, 12}),
    interleaved("glm_moe_dsa", 10000, {6144, 64, 78, 202752}).mla(192, 64).indexed({Pairing::interleaved, 128}),
    interleaved("glm_ocr_text", 10000, {1024, 16, 16, 131072}).partial(1).on(Axes::contiguous, {8, 12, 12}),
    half("gpt_neox", 10000, {6144, 64, 44, 2048}).partial(0.25).with(head_is_width),
    half("gpt_neox_japanese", 10000, {2560, 32, 32, 2048}).partial(1),
    half("gpt_oss", 150000, {2880, 64, 36, 131072, 64}).scaled(gpt_oss_block),
    interleaved("gptj", 10000, {4096, 16, 28, 2048}).rotary(64).with(fixed_base | never_scaled | head_is_width),
    half("gradium_phonon_tts", 10000, {768, 12, 6, 8192}),
    half("granite", 10000, {4096, 32, 32, 2048}),
    half("granite4_vision_text", 10000, {4096, 32, 32, 2048}),
    half("granite_docling_text", 10000, {1024, 16, 28, 32768}),
    half("granite_swa", 10000, {2560, 20, 24, 8192}).with(base_per_layer),
    half("granitemoe", 10000, {4096, 32, 32, 2048}),
    half("granitemoe_swa", 10000, {4096, 32, 32, 2048}).with(base_per_layer),
    half("granitemoehybrid", 10000, {4096, 32, 32, 2048}).layers(cycle("L")).only_if(embedding_type_is_rope),
    half("granitemoeshared", 10000, {4096, 32, 32, 2048}),
    half("gte", 160000, {768, 12, 12, 8192}),
    interleaved("helium", 100000, {2560, 20, 24, 4096, 128}),
    half("higgs_audio_v2", 500000, {3072, 24, 28, 2048, 128}).scaled(higgs_block).with(block_drops_defaults),
    half("hrm_text", 10000, {1536, 12, 16, 2048, 128}).layers(cycle("F").counted_by("num_layers_per_stack")),
    half("hunyuan_v1_dense", 10000, {4096, 32, 32, 2048}).with(ntk_alpha),
    half("hunyuan_v1_moe", 10000, {4096, 32, 32, 2048}).with(ntk_alpha),
    half("hunyuan_vl_text", 10000, {4096, 32, 32, 2048}).on(Axes::by_channel).with(ntk_alpha),
    half("hy_v3", 11158840, {4096, 64, 80, 131072, 128}),
    interleaved("hy_v4", 10000, {2816, 32, 34, 262144}).mla(192, 64).indexed(tail_indexer(Indexer::all)),
    interleaved("hy_v4_vl_text", 10000, {6144, 64, 78, 262144}).mla(192, 64).on(Axes::interleaved, {12, 10, 10}).indexed(tail_indexer(Indexer::all)),
    half("hyperclovax", 10000, {4096, 32, 32, 2048}),
    no_rope("inkling2_text", 48),
    half("internlm3", 10000, {4096, 32, 48, 32768, 128}),
    half("iquestcoder", 10000, {5120, 40, 80, 131072, 128}),
    half("jais2", 10000, {3328, 26, 32, 8192}),
    no_rope("jamba", 32),
    half("jetmoe", 10000, {2048, 32, 12, 4096, 128}),
    half("jina_embeddings_v3", 20000, {1024, 16, 24, 8194}),
    no_rope("kimi_linear", 27).layers(listed("linear_attn_config.full_attn_layers", LayerPattern::ordinals, "LF", "LLLF").after("L")),
    half("kolibri1", 10000, {2560, 48, 50, 262144, 128}).layers(cycle("SSSSF")).with(only_sliding_rotate | window_is_optional),
    half("kolibri1_1", 10000, {2560, 48, 50, 262144, 128}).layers(cycle("SSSSI")).with(only_sliding_rotate),
    half("kyutai_speech_to_text", 10000, {2048, 32, 48, 750}),
    half("laguna", 500000, {2048, 48, 40, 131072, 128}).partial(0.5).per_type({10000}),
    half("lara_mini", 10000, {1024, 16, 34, 131072, 128}).layers(cycle("LSLFS")).with(only_sliding_rotate),
    half("lfm2", 1000000, {2560, 32, 32, 128000}).layers(listed("full_attn_idxs", LayerPattern::indices, "CF", "F")),
    half("lfm2_moe", 1000000, {2048, 32, 32, 128000}),
    half("lfm3", 1000000, {2048, 16, 24, 128000, 128}).per_type({10000}).scaled(lfm3_block).layers(cycle("SCFC").after("CCFC")),
    half("llama", 10000, {4096, 32, 32, 2048}),
    interleaved("llama4_text", 500000, {5120, 40, 48, 131072, 128}).layers(cycle("K")).reads(OwnKeys::llama4).with(no_rope_list),
    interleaved("longcat_flash", 10000000, {6144, 64, 28, 131072}).mla(128, 64).layers(cycle("F").counted_by("num_layers", 2)),
    half("mellum", 500000, {2304, 32, 28, 131072, 128}).per_type({10000}),
    half("mimo_v2_flash", 5000000, {4096, 64, 48, 131072, 192}).partial(0.334).per_type({10000, 0.334, "rope_theta", "swa_rope_theta"}).heads({sliding_attention, "swa_"}).layers(mimo_layers),
    half("minicpm3", 10000, {2560, 40, 62, 32768}).mla(64, 32),
    half("minicpm5_moe", 5000000, {2048, 32, 28, 524288, 128}),
    half("minimax", 1000000, {4096, 32, 32, 131072}).layers(listed("attn_type_list", LayerPattern::flags, "LF", "FL")),
    half("minimax_m2", 5000000, {3072, 48, 62, 196608, 128}).partial(1).rotary(0),
    half("minimax_m3_vl_text", 5000000, {6144, 64, 60, 524288, 128}).partial(1).layers(minimax_m3_layers).indexed({Pairing::half, 128, Indexer::if_sparse}).with(stale_rotary_dim),
    half("ministral", 10000, {4096, 32, 32, 131072}),
    half("ministral3", 1000000, {4096, 32, 34, 262144, 128}).scaled(ministral3_block).reads(OwnKeys::ministral3).with(block_drops_defaults),
    half("mistral", 10000, {4096, 32, 32, 131072}),
    interleaved("mistral4", 10000, {4096, 32, 36, 1048576}).mla(64, 64).scaled(mistral4_block).reads(OwnKeys::ministral3).with(may_change_pairing),
    half("mixtral", 1000000, {4096, 32, 32, 131072}),
    half("mllama_text_model", 500000, {4096, 32, 40, 131072}).layers(mllama_layers),
    half("modernbert", 160000, {768, 12, 22, 8192}).per_type(modernbert_family).layers(cycle("FSS", "global_attn_every_n_layers")),
    half("modernbert-decoder", 160000, {768, 12, 22, 8192}).per_type(modernbert_family).layers(cycle("FSS", "global_attn_every_n_layers")),
    half("molmo2_text", 10000, {4096, 32, 36, 36864, 128}).with(scales_some_layers),
    half("molmo3_text", 5000000, {2560, 32, 36, 16384, 128}),
    interleaved("moonshine", 10000, {288, 8, 6, 512}).partial(0.9),
    half("moshi", 10000, {4096, 32, 32, 3000}),
    no_rope("moshi_depth", 6),
    half("muse_glimmer_text", 10000, {6656, 32, 52, 131072, 128}).layers(cycle("FSSS").ending(LayerPattern::counted_from_end)).with(base_or_none),
    half("muse_spark_text", 500000, {8192, 128, 62, 1048576, 64}).layers(cycle("FSSS").ending(LayerPattern::counted_from_end)).with(base_or_none | block_drops_defaults),
    half("nanochat", 10000, {768, 6, 12, 2048}).with(reversed),
    half("nemotron", 10000, {6144, 48, 32, 4096}).partial(0.5),
    half("nemotron3_5_transcribe_asr_audio", 10000, {1280, 10, 32, 5000}).partial(0.5).with(block_drops_defaults),
    half("nemotron3_5_transcribe_word_timestamp", 10000, {1280, 16, 2, 5000}).partial(0.5).with(block_drops_defaults),
    half("nemotron3_diarization_audio", 10000, {512, 8, 31, 5000}),
    no_rope("nemotron_h", 4).layers(listed("hybrid_override_pattern", LayerPattern::letters, "", "ME*-")),
    half("neomme", 1000000, {1024, 16, 17, 16384, 64}).partial(0.25).on(Axes::alternating).per_type({10000}).layers(cycle("SSSSSF").ending(LayerPattern::ends_full)),
    half("nomic_bert", 1000, {768, 12, 12, 2048}).reads(OwnKeys::nomic).with(may_change_pairing),
    half("olmo", 10000, {4096, 32, 32, 2048}),
    half("olmo2", 10000, {4096, 32, 32, 2048}),
    half("olmo3", 500000, {4096, 32, 32, 2048}).per_type(olmo3_family).layers(cycle("SSSF")),
    half("olmo_hybrid", 10000, {3840, 30, 32, 65536}).layers(cycle("LLLF").ending(LayerPattern::full_if_none)).with(null_base_is_off),
    half("olmoe", 10000, {2048, 16, 16, 4096}),
    interleaved("openai_privacy_filter", 150000, {640, 14, 8, 131072, 64}).scaled(gpt_oss_block),
    half("paddleocr_vl_text", 500000, {1024, 16, 18, 131072, 128}).on(Axes::contiguous, {16, 24, 24}),
    half("param2moe", 500000, {2048, 32, 21, 32768, 64}).partial(1),
    half("persimmon", 10000, {4096, 64, 36, 16384}).partial(0.5),
    half("phi", 10000, {2048, 32, 24, 2048}).partial(0.5),
    half("phi3", 10000, {3072, 32, 32, 4096}).partial(1).with(phi3_rules),
    half("phi4_multimodal", 10000, {3072, 32, 32, 131072}).partial(1).with(phi3_rules),
    half("phimoe", 1000000, {4096, 32, 32, 131072}).with(mscale_per_list),
    half("pocket_tts", 10000, {1024, 16, 6, 8192}),
    half("qwen2", 10000, {4096, 32, 32, 32768}),
    half("qwen2_5_omni_talker", 1000000, {3584, 28, 28, 32768, 128}).on(Axes::contiguous, {16, 24, 24}),
    half("qwen2_5_omni_text", 1000000, {3584, 28, 28, 32768}).on(Axes::contiguous, {16, 24, 24}),
    half("qwen2_5_vl_text", 1000000, {8192, 64, 80, 32768}).on(Axes::contiguous, {16, 24, 24}),
    half("qwen2_moe", 10000, {2048, 16, 24, 32768}),
    half("qwen2_vl_text", 1000000, {8192, 64, 80, 32768}).on(Axes::contiguous, {16, 24, 24}),
    half("qwen3", 10000, {4096, 32, 32, 32768, 128}),
    half("qwen3_5_moe_text", 10000, {2048, 16, 40, 32768, 256}).partial(0.25).on(Axes::interleaved, {11, 11, 10}).layers(linear_layers),
    half("qwen3_5_text", 10000, {4096, 16, 32, 32768, 256}).partial(0.25).on(Axes::interleaved, {11, 11, 10}).layers(linear_layers),
    half("qwen3_moe", 10000, {2048, 32, 24, 32768}),
    half("qwen3_next", 10000, {2048, 16, 48, 32768, 256}).partial(0.25).layers(linear_layers),
    half("qwen3_omni_moe_talker_code_predictor", 10000, {1024, 16, 5, 32768, 128}),
    half("qwen3_omni_moe_talker_text", 10000, {1024, 16, 20, 32768}).on(Axes::interleaved, {24, 20, 20}),
    half("qwen3_omni_moe_text", 1000000, {2048, 28, 28, 32768}).on(Axes::interleaved, {24, 20, 20}),
    half("qwen3_vl_moe_text", 500000, {2048, 16, 24, 128000}).on(Axes::interleaved, {24, 20, 20}),
    half("qwen3_vl_text", 500000, {4096, 32, 32, 128000, 128}).on(Axes::interleaved, {24, 20, 20}),
    half("qwen4_exp_text", 10000, {2048, 16, 40, 32768, 256}).partial(1).on(Axes::interleaved, {11, 11, 10}).layers(linear_layers).indexed({Pairing::half}),
    half("qwen4_moe_text", 10000, {2048, 16, 40, 32768, 256}).partial(1).on(Axes::interleaved, {11, 11, 10}).layers(linear_layers).indexed({Pairing::half, 256}),
    half("qwen4_text", 10000, {2048, 16, 40, 32768, 256}).partial(1).on(Axes::interleaved, {11, 11, 10}).layers(linear_layers).indexed({Pairing::half, 256}),
    half("recurrent_gemma", 10000, {2560, 10, 26}).partial(0.5).layers(listed("block_types", LayerPattern::names, "", "RRA")).with(head_is_width),
    interleaved("sarvam_mla", 10000, {4096, 64, 32, 4096}).mla(128, 64).with(may_change_pairing),
    half("sarvam_moe", 8000000, {4096, 64, 19, 131072, 64}).partial(1),
    half("seed_oss", 10000, {4096, 80, 64, 524288, 128}),
    half("smollm3", 2000000, {2048, 16, 36, 32768}).with(no_rope_list),
    half("solar_open", 1000000, {4096, 64, 48, 131072, 128}).partial(1),
    half("stablelm", 10000, {2560, 32, 32, 4096}).partial(0.25),
    half("starcoder2", 10000, {3072, 24, 30, 4096}),
    half("step3p5", 10000, {4096, 64, 45, 128000, 128}).partial(1).per_type({10000, 1, "rope_theta", "rope_theta", Family::for_full_layers}).with(lists_per_layer),
    half("t5_gemma_module", 10000, {2304, 8, 26, 8192, 256}),
    half("t5gemma2_decoder", 1000000, {2304, 8, 26, 131072, 256}).per_type(gemma3_family).layers(sliding("SSSSSF")),
    half("t5gemma2_text", 1000000, {2304, 8, 26, 131072, 256}).per_type(gemma3_family).layers(sliding("SSSSSF")),
    half("ultrabert", 2560000, {4096, 32, 32, 32768}).per_type({10000, 1, "rope_theta", "rope_theta"}).layers(listed("attention_windows", LayerPattern::flags, "FS", "SSF")).with(lists_per_layer),
    half("unlimited_ocr_text", 10000, {1280, 10, 12, 32768}).with(head_is_width),
    half("vaultgemma", 10000, {2304, 8, 26, 8192, 256}),
    half("voxtral_realtime_encoder", 10000, {1280, 32, 32, 1500, 64}),
    half("voxtral_realtime_text", 10000, {4096, 32, 32, 131072}),
    interleaved("youtu", 10000, {2048, 16, 32, 131072}).mla(128, 64).with(may_change_pairing),
    no_rope("zamba", 76),
    half("zamba2", 10000, {2560, 32, 54, 4096}).layers(zamba2_layers).only_if({false, "use_mem_rope", "true"}).with(head_is_width | double_width),
    half("zaya", 5000000, {2048, 8, 40, 131072, 128}).partial(0.5).per_type({10000, 0.5}).layers(cycle("Y")),
};
// clang-format on

}  // namespace fastrope::detail::hf
