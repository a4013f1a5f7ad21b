"""The variations on each architecture's ordinary model that are recorded."""

import models
from models import (
    BASE,
    BLOCKS,
    DIMS,
    FREQS,
    HEADS,
    KEY,
    KV,
    MLA,
    NEXTN,
    PATTERN,
    SECTIONS,
    SLIDING,
    SWA_BASE,
    VALUE,
    WIDTH,
    WINDOW,
    among,
    period,
)

TYPE, FACTOR = "rope.scaling.type", "rope.scaling.factor"
ORIGINAL, ATTN_FACTOR = "rope.scaling.original_context_length", "rope.scaling.attn_factor"
FINETUNED, ALPHA = "rope.scaling.finetuned", "rope.scaling.alpha"
TEMPERATURE = {"attention.temperature_scale": 0.1}
LLAMA3 = {FREQS: [1.0] * 7 + [1.5, 3.25] + [8.0] * 7}

ALL = None
COMMON = "llama qwen2 qwen3"
ARRAYS = "exaone-moe exaone4 gemma3n gemma4 mimo2 olmo2 step35"  # Their converters write one.
GRANITES = "granite granitehybrid granitemoe"
HYBRID_QWENS = "qwen35 qwen35moe qwen3next"


def yarn(factor=8.0, **more):
    keys = {TYPE: "yarn", FACTOR: factor, ORIGINAL: 4096}
    return keys | {"rope.scaling.yarn_" + key: value for key, value in more.items()}


def long_rope(pairs):
    return {
        "rope_factors_long.weight": [1 + 1.5 * pair for pair in range(pairs)],
        "rope_factors_short.weight": [1 + pair / 16 for pair in range(pairs)],
    }


def scaling(architecture):
    """Yields the architectures that take a case, its name, its keys, and any tensors and n_ctx."""
    yield ALL, "no_base", {BASE: None, SWA_BASE: None}
    yield ALL, "linear", {TYPE: "linear", FACTOR: 4.0}
    yield ALL, "yarn", yarn()
    yield ALL, "attn_factor", {ATTN_FACTOR: 1.25}
    if not among(architecture, MLA + " grok mistral3"):
        yield ALL, "yarn_keys", yarn(attn_factor=1.2079442, beta_fast=32.0, beta_slow=1.0)
    other_betas = yarn(beta_fast=8.0, beta_slow=4.0)
    yield COMMON + " gpt-oss grok mistral3 olmo2", "yarn_other_betas", other_betas
    yield COMMON, "scale_linear", {"rope.scale_linear": 2.0}
    yield COMMON, "factor_without_type", {FACTOR: 2.0}
    yield COMMON, "type_none", {TYPE: "none", FACTOR: 4.0}
    yield COMMON, "yarn_without_original_length", yarn() | {ORIGINAL: None}
    yield COMMON, "yarn_original_length_0", yarn() | {ORIGINAL: 0}
    yield COMMON, "yarn_factor_1", yarn(1.0)
    yield COMMON, "yarn_factor_half", yarn(0.5)
    yield COMMON, "yarn_finetuned", yarn() | {FINETUNED: True}
    yield COMMON, "yarn_and_attn_factor", yarn() | {ATTN_FACTOR: 0.75}
    yield COMMON, "yarn_ext_factor_1", yarn(ext_factor=1.0)
    yield COMMON, "yarn_other_attn_factor", yarn(attn_factor=1.5)
    yield "olmo2", "yarn_and_attn_factor", yarn() | {ATTN_FACTOR: 1.2079442}
    yield "cogvlm deepseek2-ocr", "other_base", {BASE: 500000.0}
    grok_2 = yarn(16.0, ext_factor=1.0, attn_factor=1.0, beta_fast=8.0, beta_slow=1.0)
    yield "grok", "grok_2", grok_2 | {"attention.temperature_length": 1024}

    def with_multiplier(factor, multiplier, beta_fast=32.0):
        return yarn(factor, beta_fast=beta_fast, beta_slow=1.0, log_multiplier=multiplier)

    yield "mistral3", "ministral_3", TEMPERATURE | with_multiplier(16.0, 1.0)
    yield "mistral3", "yarn_log_multiplier_half", TEMPERATURE | with_multiplier(16.0, 0.5)
    yield "mistral3", "yarn_log_multiplier_0", TEMPERATURE | with_multiplier(16.0, 0.0)
    yield MLA, "yarn_mscale_1", with_multiplier(40.0, 0.1)
    yield MLA, "yarn_mscale_0.707", with_multiplier(40.0, 0.0707)
    yield "deepseek2", "kimi_k2", with_multiplier(32.0, 0.1, beta_fast=1.0)
    unabsorbed = {KV: 2, KEY: 48, VALUE: 24, KEY + "_mla": None, VALUE + "_mla": None}
    yield "deepseek2", "before_mla_keys", unabsorbed | yarn(40.0, log_multiplier=0.0707)
    temperature = TEMPERATURE | {"attention.temperature_length": 4096}
    yield "deepseek2", "mistral_large_3", temperature | with_multiplier(36.0, 0.1)

    unscaled = {TYPE: "none", FACTOR: 1.0, ORIGINAL: 32768}
    alpha = unscaled | {BASE: 10000.0, ALPHA: 1000.0}
    yield "hunyuan-dense hunyuan-moe", "alpha_in_base", unscaled | {BASE: 11158840.0}
    yield "hunyuan-dense hunyuan_vl", "alpha", alpha
    yield "hunyuan_vl", "alpha_and_sections", alpha | {SECTIONS: [4, 4, 4, 4]}


def factor_tensors(architecture):
    yield (
        """afmoe apertus arcee cogvlm deci exaone exaone-moe exaone4 falcon-h1 granite granitehybrid
        granitemoe llada llama llama-embed llama4 mistral3 pangu-embedded smollm3 step35""",
        "rope_freqs",
        {},
        LLAMA3,
    )
    yield "llama", "rope_freqs_and_yarn", yarn(), LLAMA3
    yield "exaone4", "30_layers", {BLOCKS: 30, WINDOW: None, PATTERN: None}, LLAMA3
    phi = {ORIGINAL: 4096, ATTN_FACTOR: 1.118034}
    for names, keys, pairs in [
        ("phi3 phimoe", phi, 16),
        ("minicpm", {TYPE: "longrope", "context_length": 4096}, 16),
        ("minicpm3", {"context_length": 4096}, 8),
    ]:
        yield names, "longrope_short", keys, long_rope(pairs), 4096
        yield names, "longrope_long", keys, long_rope(pairs), 4352
    yield "phi3", "longrope_partial", phi | {DIMS: 24}, long_rope(12), 8192
    yield "phi3", "longrope_with_type", phi | {TYPE: "longrope"}, long_rope(16), 8192
    yield "phi3", "longrope_and_yarn", phi | yarn(), long_rope(16), 8192
    yield "llama", "longrope", {TYPE: "longrope", ORIGINAL: 4096}, long_rope(16), 8192


def heads(architecture):
    yield "deci llama llama4", "key_length", {KEY: 32, VALUE: 32, WIDTH: 48}
    yield "llama", "no_dimension_count", {DIMS: None}
    yield "bailingmoe2 glm4 glm4moe gptneox nemotron stablelm", "whole_head", {DIMS: 32}
    yield "exaone phi3", "partial", {DIMS: 24}
    yield "granitehybrid", "partial", {DIMS: 16}
    yield "deepseek2-ocr", "dimension_count", {DIMS: 32}
    yield "hunyuan_vl", "sections", {SECTIONS: [4, 4, 4, 4]}
    yield "glm4 glm4moe", "sections", {SECTIONS: [2, 3, 3, 0]}
    yield "qwen35 qwen35moe qwen3vl qwen3vlmoe", "sections_uneven", {SECTIONS: [8, 4, 4, 0]}


def windows(architecture):
    plain = models.merged(architecture, models.KEYS)
    # Only scaling tells OLMo's two kinds of layer apart.
    tell = yarn() if architecture == "olmo2" else {}
    no_pattern = {PATTERN: None} if among(architecture, "exaone4 olmo2 plamo3") else {}
    yield SLIDING, "no_window", tell | no_pattern | {WINDOW: None}
    yield SLIDING + " llama4 phi3 smollm3", "window_0", tell | {WINDOW: 0}
    yield "lfm2 phi3", "window", {WINDOW: 128}
    if SWA_BASE in plain:
        yield SLIDING, "no_swa_base", {SWA_BASE: None}
    else:
        yield SLIDING + " llama4", "swa_base", tell | {SWA_BASE: 20000.0}
    if PATTERN in plain:
        yield SLIDING, "no_pattern", tell | {PATTERN: None}
    if among(architecture, "gemma2 gpt-oss"):
        tell = {SWA_BASE: 20000.0}
    if not among(architecture, "gemma4 mimo2 smallthinker step35"):
        every = 2 if among(architecture, "gemma3n modern-bert") else 3
        yield SLIDING, "pattern_integer", tell | {PATTERN: every}
    yield "gemma3 modern-bert", "pattern_0", {PATTERN: 0}
    if among(architecture, ARRAYS):
        element = type(plain[PATTERN][0])
        irregular = [element(block % 8 not in (1, 2, 6)) for block in range(plain[BLOCKS])]
        yield ARRAYS, "pattern_irregular", tell | {PATTERN: irregular}
    yield "gemma3", "no_window_yarn", {WINDOW: None, SWA_BASE: None} | yarn()
    yield "gemma3", "linear_no_swa_base", {SWA_BASE: None, TYPE: "linear", FACTOR: 8.0}
    yield "exaone4", "8_layers_with_window", {BLOCKS: 8, PATTERN: period(8, 4)}


def layers(architecture):
    shared = {BLOCKS: 12, PATTERN: period(12, 4), "attention.shared_kv_layers": 4}
    yield "gemma4", "shared_kv", shared
    yield "gemma4", "kv_heads_per_layer", {KV: [2, 2, 2, 1] * 2}
    yield "plamo2", "heads_per_layer", {HEADS: [0, 2, 0, 2]}
    yield "baichuan", "40_layers", {BLOCKS: 40}
    yield "deci", "layers_without_attention", {BLOCKS: 4, HEADS: [2, 0, 2, 2], KV: [2, 0, 0, 1]}
    yield GRANITES + " minicpm", "finetuned_false", {FINETUNED: False}
    yield "granite granitemoe", "finetuned_true", {FINETUNED: True}
    yield "granitehybrid", "no_finetuned", {FINETUNED: None}
    yield HYBRID_QWENS, "interval_3", {"full_attention_interval": 3}
    yield HYBRID_QWENS, "no_interval", {"full_attention_interval": None}
    plain = models.merged(architecture, models.KEYS)
    predicting = "bailingmoe2 exaone-moe glm-dsa glm4 glm4moe qwen35 qwen35moe"
    yield predicting, "nextn", {BLOCKS: plain[BLOCKS] + 1, NEXTN: 1}
    yield "mimo2", "nextn", {BLOCKS: 11, NEXTN: 3, PATTERN: [0, 1, 1, 1, 1, 0] + [1] * 5}


VARIATIONS = [scaling, factor_tensors, heads, windows, layers]


def cases(architecture):
    """Yields each case's name, keys, tensors and n_ctx, the ordinary model first."""

    def case(name, more, tensors=None, n_ctx=256):
        keys = models.merged(architecture, models.KEYS) | more
        keys = {key: value for key, value in keys.items() if value is not None}
        return name, keys, models.merged(architecture, models.TENSORS) | (tensors or {}), n_ctx

    yield case("plain", {})
    if among(architecture, models.NO_ROPE):
        return
    for variations in VARIATIONS:
        for names, *rest in variations(architecture):
            if names is ALL or among(architecture, names):
                yield case(*rest)
