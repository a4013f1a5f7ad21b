#pragma once

// Families that ship their own code. The rows follow that code or an engine's port of it, and have
// not been compared with a run.

#include "fastrope/model/hf/model_type.hpp"
#include "fastrope/model/hf/tower_types.hpp"
#include "fastrope/model/hf/wrappers.hpp"

namespace fastrope::detail::hf {

// clang-format off
inline constexpr ModelType own_code_types[] = {
    half("aquila", 10000),
    // The models of 13B have ALiBi, and differ in nothing but their size.
    half("baichuan", 10000).only_if({true, "hidden_size", "4096"}),
    half("baichuan_m1", 0).with(never_scaled),
    half("bailing_moe", 0).partial(1).rotary(0),
    interleaved("chatglm", 10000).partial(0.5).reads(OwnKeys::chatglm),
    half("deepseek", 10000),
    half("hunyuan", 0).with(ntk_alpha),
    half("internlm", 10000),
    half("internlm2", 10000),
    half("mimo", 10000),
    half("minicpm", 10000),
    half("minicpmv", 10000),
    half("mixformer-sequential", 10000).rotary(32).with(fixed_base | never_scaled),
    half("molmo", 0).with(never_scaled),
    interleaved("moonvit", 10000).with(fixed_base).sees(kimi_patches),
    half("nemotron-nas", 0).layers(listed("block_configs", LayerPattern::blocks, "", "F")),
    half("new", 0).only_if({false, "position_embedding_type", R"("rope")"}).with(fixed_ntk),
    half("openelm", 10000).with(never_scaled),
    half("orion", 10000),
    interleaved("params.json", 0).reads(OwnKeys::params).with(may_be_mla | no_rope_list | never_scaled),
    half("phi-msft", 10000).rotary(32).with(fixed_base | never_scaled),
    half("phi3small", 0).with(phi3_rules | mscale_per_list),
    half("qwen", 10000, {0, 0, 0, 0, 128}).partial(1).reads(OwnKeys::qwen),
    half("qwen3_asr_text", 0, {0, 0, 0, 0, 128}).on(Axes::interleaved, {24, 20, 20}),
    half("xverse", 10000),
};

inline constexpr Wrapper own_code_wrappers[] = {
    {"deepseek_vl_v2", "deepseek_v2", Wrapper::keeps_defaults, 0, {4096, 32, 30}},
    {"exaone4_5_text", "exaone4"},
    {"internvl_chat", ""},
    {"kimi_k2", "deepseek_v3"},
    {"kimi_k3", "kimi_linear"},
    {"kimi_vl", "deepseek_v3"},
    {"phi3_v", "phi3"},
};
// clang-format on

}  // namespace fastrope::detail::hf
