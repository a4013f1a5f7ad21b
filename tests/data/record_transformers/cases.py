"""Made-up configs for a model type: its defaults, and a change to each key that may bear on RoPE."""

import dataclasses
import inspect
import re
from typing import NamedTuple

import transformers
from rig import load_config, text_config
from transformers.models.auto.configuration_auto import CONFIG_MAPPING

SEQ_LEN = 100

# What a type's default config lacks in order to run.
HEAD = dict(head_dim=128)
ATTENTION_SECOND = dict(num_hidden_layers=3, layer_types=["mamba", "attention", "mamba"])
DROPOUT = dict(dropout_rate=0.0, attention_dropout=0.0)
NEEDS = {
    "bamba": dict(attn_layer_indices=[1]),
    "chameleon": dict(vocabulary_map={"<image>": 1}),
    "cohere_compass_text": dict(rope_parameters=dict(full_attention=dict(rope_theta=5e4))),
    "dbrx": dict(attn_config=dict(rope_theta=1e4, clip_qkv=8)),
    "deepseek_ocr2_text": dict(num_hidden_layers=3, mlp_layer_types=["dense"] * 3),
    "diffusion_gemma_text": dict(num_experts=2, top_k_experts=1, moe_intermediate_size=8),
    "dots1": dict(n_routed_experts=8, n_shared_experts=1, num_experts_per_tok=2),
    "esm": dict(vocab_size=8, pad_token_id=0, position_embedding_type="rotary"),
    "glm4v_moe_text": HEAD,
    "glm4v_text": dict(partial_rotary_factor=0.5),
    "glm_image_text": dict(partial_rotary_factor=0.5),
    "granitemoehybrid": dict(ATTENTION_SECOND, position_embedding_type="rope"),
    "hunyuan_v1_dense": HEAD,
    "hunyuan_v1_moe": HEAD,
    "hunyuan_vl_text": dict(HEAD, rope_parameters=dict(mrope_section=[64])),
    "lfm2_moe": dict(num_hidden_layers=3, layer_types=["conv", "full_attention", "conv"]),
    "ministral": HEAD,
    "nemotron": dict(num_key_value_heads=2),
    "nemotron3_5_transcribe_word_timestamp": dict(upsampling_factor=1),
    "qwen3_omni_moe_talker_text": dict(HEAD, shared_expert_intermediate_size=8),
    "qwen3_omni_moe_text": HEAD,
    "qwen4_exp_text": dict(
        indexer_head_dim=256,
        indexer_n_heads=2,
        indexer_kv_heads=1,
        indexer_budget=8,
        indexer_compress_ratio=4,
    ),
    "step3p5": dict(sliding_window=512),
    "t5_gemma_module": dict(DROPOUT, cross_attention_hidden_size=8),
    "t5gemma2_decoder": DROPOUT,
    "t5gemma2_text": DROPOUT,
    "zamba2": dict(use_mem_rope=True),
}

# Their other defaults do not fit fewer layers.
KEEP_THEIR_LAYERS = {"gemma3n_text", "longcat_flash", "nemotron_h", "phi4_multimodal", "zamba2"}

# Where transformers drops what the file plainly says, and the reader does not: docs/models.md.
OUTER_BASE = """apertus apertus1p5_text cosmos3_edge_text cwm gpt_neox gpt_neox_japanese
higgs_audio_v2 mimo_v2_flash ministral3 mistral4 muse_spark_text nemotron3_5_transcribe_asr_audio
nemotron3_5_transcribe_word_timestamp olmo3"""
OUTER_FRACTION = """gpt_neox gpt_neox_japanese mimo_v2_flash nemotron3_5_transcribe_asr_audio
nemotron3_5_transcribe_word_timestamp"""
DEPARTURES = {
    *(f"{model_type}/rope_theta" for model_type in OUTER_BASE.split()),
    *(f"{model_type}/partial_rotary_factor" for model_type in OUTER_FRACTION.split()),
    "olmo3/key rope_theta",
}

YARN = dict(
    rope_type="yarn",
    factor=8.0,
    original_max_position_embeddings=2048,
    mscale=0.9,
    mscale_all_dim=0.6,
)
BEARS_ON_ROPE = re.compile(
    r"rope|rotary|theta|head_dim|pattern|alibi|interval|every_n|attn_temp|floor_scale|attn_scale"
    r"|sliding_window$|kv_channels|group_size|first_k_dense|use_dsa|compress_rates?$"
)
TWO_TYPES = ["sliding_attention", "full_attention", "sliding_attention"]

# Keys that hold a list or an object, and combinations that a change to one key does not reach.
LISTS = {
    "attention_windows": [0, 64, 0, 64, 64, 0, 64],
    "attn_layer_indices": [2, 5],
    "block_types": ["attention", "recurrent"],
    "compress_ratios": [0, 4, 128, 4, 0, 128, 4, 0],
    "cross_attention_layers": [1, 4],
    "full_attn_idxs": [0, 5],
    "hybrid_override_pattern": "M*-E*ME",
    "layer_rope_theta": [1e4, 0, 5e4, 5e4, 1e4, 0, 1e4],
    "no_rope_layers": [0, 1, 1, 0, 1, 1, 0],
    "sparse_attention_config": dict(sparse_attention_freq=[0, 1] * 3 + [1], sparse_index_dim=192),
}
STEP_TYPES = dict(
    num_hidden_layers=3, num_nextn_predict_layers=1, layer_types=TWO_TYPES + TWO_TYPES[:1]
)
SPECIAL = {
    "cohere2_moe": [dict(first_k_dense_replace=3, prefix_dense_sliding_window_pattern=2)],
    "dots3_note_text": [dict(swa_qk_nope_head_dim=32, swa_head_dim=48, swa_rope_theta=777.0)],
    "hunyuan_v1_dense": [
        dict(max_position_embeddings=64, rope_scaling=dict(type="dynamic", alpha=50.0, factor=1.0))
    ],
    "llama4_text": [dict(floor_scale=3, attn_scale=0.3)],
    "longcat_flash": [dict(num_hidden_layers=6), dict(num_layers=5)],
    "ministral3": [
        dict(
            rope_parameters=dict(
                YARN, rope_theta=1e3, original_max_position_embeddings=8, llama_4_scaling_beta=0.3
            )
        )
    ],
    "molmo2_text": [dict(rope_scaling=YARN, rope_scaling_layers=[1, 4])],
    "olmo_hybrid": [dict(num_hidden_layers=3), dict(rope_parameters=dict(rope_theta=None))],
    "step3p5": [
        dict(
            STEP_TYPES,
            rope_theta=[1e3, 5e6, 1e3, 1e3],
            partial_rotary_factors=[1, 0.5, 1, 1],
            rope_scaling=YARN,
            yarn_only_types=["full_attention"],
        )
    ],
    "ultrabert": [dict(num_hidden_layers=3, layer_types=TWO_TYPES, rope_theta=[1e3, 5e6, 1e3])],
}


class Case(NamedTuple):
    name: str
    config: dict
    may_refuse: bool = True


def saved(config):
    """The keys that bear on RoPE, as transformers saves them."""

    def trim(values):
        keep = re.compile(f"{BEARS_ON_ROPE.pattern}|^layer|per_layer_config|_type$|_idxs|_indices")
        sizes = ("hidden_size", "num_attention_heads", "num_hidden_layers")
        return {k: v for k, v in values.items() if keep.search(k) or k in sizes}

    return trim(load_config(config).to_dict())


def changed_keys(config_class):
    """Other values for each plain key that the class reads, as a field or from its arguments."""
    source = inspect.getsource(config_class)
    defaults = {field.name: field.default for field in dataclasses.fields(config_class)}
    for key, value in re.findall(r'kwargs\.(?:pop|get)\("(\w+)"(?:, ([\w.]+))?', source):
        defaults.setdefault(key, {"True": True, "False": False}.get(value, None))
    for key, value in defaults.items():
        if key in LISTS:
            yield key, LISTS[key]
        elif not BEARS_ON_ROPE.search(key) or re.search("mamba|linear|v_head|rope_(par|sca)", key):
            continue
        elif isinstance(value, bool) or key.startswith("use_"):
            yield key, not value
        elif re.search("theta|base", key):
            yield key, 4321.0
        elif re.search("factor|pct|attn_scale", key):
            yield key, 0.5
        elif re.search("dim|channels", key):
            yield key, 2 * value if isinstance(value, int) and value else 48
        elif key == "sliding_window":
            yield key, None
        else:
            yield key, 3 if value != 3 else 2


def changed_blocks(block):
    """`block`, or each layer type's, with another base and with each kind of change."""
    typed = any(isinstance(value, dict) for value in block.values())
    changes = dict(
        base={},
        yarn=YARN,
        dynamic=dict(rope_type="dynamic", factor=3.0),
        fraction=dict(partial_rotary_factor=0.75),
    )

    def apply(own, index, change):
        kept = {k: v for k, v in own.items() if re.search("section|partial|llama_4|original", k)}
        return {"rope_type": "default", **kept, "rope_theta": 700.0 + 200 * index, **change}

    for name, change in changes.items():
        if typed:
            own = {k: v and apply(v, i, change) for i, (k, v) in enumerate(sorted(block.items()))}
        else:
            own = apply(block, 0, change)
        yield name, own


def text_cases(model_type):
    config_class = CONFIG_MAPPING[model_type]
    default = dict(model_type=model_type, **NEEDS.get(model_type, {}))
    yield Case("default", default, may_refuse=False)

    loaded = load_config(default)
    small = default if model_type in KEEP_THEIR_LAYERS else {"num_hidden_layers": 7, **default}
    yield Case("saved", {**small, **saved(small)}, may_refuse=False)
    yield Case("width", dict(small, hidden_size=2 * loaded.hidden_size))
    yield Case("head_dim", dict(small, head_dim=112))
    yield Case("null head_dim", dict(small, head_dim=None, hidden_size=2 * loaded.hidden_size))
    yield Case("rope_theta", dict(small, rope_theta=4321.0))
    yield Case("null rope_theta", dict(small, rope_theta=None))
    yield Case("rope_scaling", dict(small, rope_scaling=dict(rope_type="linear", factor=4.0)))
    yield Case("partial_rotary_factor", dict(small, partial_rotary_factor=0.75))
    yield Case("layer_types", dict(small, num_hidden_layers=3, layer_types=TWO_TYPES))
    all_full = dict(num_hidden_layers=2, layer_types=["full_attention"] * 2)
    yield Case("no window", dict(small, **all_full, sliding_window=None))
    for name, block in changed_blocks(getattr(loaded, "rope_parameters", None) or {}):
        yield Case(f"block {name}", dict(small, max_position_embeddings=64, rope_parameters=block))
    for key, value in changed_keys(config_class):
        yield Case(f"key {key}", {**small, key: value})
    for index, keys in enumerate(SPECIAL.get(model_type, [])):
        yield Case(f"special {index}", {**small, **keys}, may_refuse=False)


def wrapper_cases(model_type):
    whole = CONFIG_MAPPING[model_type]()
    text = text_config(whole)

    def nested(config, inner):
        if config is text:
            return inner
        key, child = next(
            (key, child)
            for key, child in vars(config).items()
            if isinstance(child, transformers.PreTrainedConfig) and text_config(child) is text
        )
        return dict(model_type=config.model_type, **{key: nested(child, inner)})

    inner = dict(model_type=text.model_type, **NEEDS.get(text.model_type, {}))
    yield Case("default", dict(model_type=model_type), may_refuse=False)
    yield Case("inner default", nested(whole, inner), may_refuse=False)
    yield Case("inner width", nested(whole, dict(inner, hidden_size=2 * text.hidden_size)))
    yield Case("inner llama", nested(whole, dict(inner, model_type="llama", num_hidden_layers=7)))


def cases(model_type):
    whole = CONFIG_MAPPING[model_type]()
    return text_cases(model_type) if text_config(whole) is whole else wrapper_cases(model_type)
