"""Records towers/: made-up configs for each tower and each model that holds one."""

import re
import string
import zlib
from typing import NamedTuple

import numpy as np
from cases import NEEDS as TEXT_NEEDS
from listing import table
from rig import length_of, load_config, text_config
from rows import index_in, write_rows
from tower_rig import TOKENS, pattern, queries
from transformers.models.auto.configuration_auto import CONFIG_MAPPING

ROTARY = dict(position_embeddings_type="rotary")
MEMORY = dict(memory_attention_rope_feat_sizes=[6, 4])

# What a default config lacks in order to run on a small grid.
NEEDS = {
    "edgetam_video": dict(MEMORY, memory_attention_rope_k_sizes=[2, 2]),
    "eomt_dinov3": dict(num_blocks=0),
    "llama4_vision_model": dict(image_size=56),
    "moonshine_streaming": dict(num_key_value_heads=8),
    "sam2_video": MEMORY,
    "sam3_tracker_video": dict(image_size=70),
    "sam3_vit_model": dict(image_size=[84, 56], window_size=3),
    "wav2vec2-bert": ROTARY,
    "wav2vec2-conformer": ROTARY,
}
OUTER_NEEDS = {
    "cohere_asr_v2": dict(
        alignment_head_config=dict(word_timestamp_layer=1, word_boundary_layer=1)
    ),
    "nemotron3_diarization": dict(head_config=dict(audio_hidden_size=320)),
}
# Their code has only square grids.
SQUARE = {"llama4_vision_model": 4, "sam3_tracker_video": 5}

# Other values, for the keys that a type has.
WIDTHS = ("memory_attention_hidden_size", "embed_dim", "hidden_size")
HEADS = ("memory_attention_num_attention_heads", "num_heads", "num_attention_heads")
LAYERS = ("memory_attention_num_layers", "depth", "num_hidden_layers")
OTHER_LAYOUT = dict(
    adapter_input_size=320,
    global_attn_indexes=[1],
    memory_attention_downsample_rate=2,
    num_register_tokens=3,
    pos_emb_height=2,
    pos_emb_width=2,
    spatial_merge_size=3,
)

# The keys of a model's own release, and the same for transformers. It reorders the first two's
# weights as it loads them.
KIMI = dict(vt_hidden_size=160, vt_num_attention_heads=4, vt_num_hidden_layers=2)
RELEASES = {
    "kimi_k25_vision": (KIMI, {key.removeprefix("vt_"): value for key, value in KIMI.items()}),
    "step3p5_vision": (dict(width=160, heads=4, layers=2), {}),
    "dots3_note_vision_encoder": (dict(embed_dim=160, num_heads=4), dict(adapter_in_dim=160)),
    "dots3_note_audio_encoder": (
        dict(whisper_config=dict(d_model=160, encoder_attention_heads=4, encoder_layers=2)),
        dict(adapter_input_size=160),
    ),
    "sam2_video": (dict(memory_attention_rope_theta=300), {}),
}
REORDERED = {"kimi_k25_vision", "step3p5_vision"}

# Their class token's angles are weights.
LEARNED_CLASS = {"llava_onevision1_5_vision", "mlcd", "mlcd_vision_model"}

# Where transformers drops what the file plainly says, and the reader does not.
DEPARTURES = {
    f"{model_type}/rope_theta"
    for model_type in (
        "liquid_codec_decoder",
        "liquid_codec_encoder",
        "moonshine_streaming",
    )
} | {"moonshine_streaming/partial_rotary_factor"}


class Case(NamedTuple):
    name: str
    config: dict
    path: tuple = ()  # From the config to that of the model to run.
    may_refuse: bool = False
    tower: str = ""
    extra: dict = {}  # Keys for transformers alone.  # noqa: RUF012


def other_sizes(model_type):
    """A small model with heads of 40, another base and another layout."""
    needs = NEEDS.get(model_type, {})
    fields = vars(load_config(dict(needs, model_type=model_type)))
    keys = {key: value for key, value in OTHER_LAYOUT.items() if key in fields}
    for names, value in ((WIDTHS, 320), (HEADS, 8), (LAYERS, 4)):
        keys[next(name for name in names if name in fields)] = value
    if "num_key_value_heads" in fields or model_type == "moonshine_streaming":
        keys["num_key_value_heads"] = 8
    if "window_size" in fields and "spatial_merge_size" in fields:
        keys.update(patch_size=4, window_size=24)
    if model_type == "gemma4_vision":
        keys["head_dim"] = 72
    if model_type == "dots3_note_vision_encoder":
        keys.update(adapter_in_dim=320, adapter_merge_size=3, pyramid_num_routed=[-1, -1, 4, 4])
    block = fields.get("rope_parameters")
    if block and "rope_theta" in block:
        keys["rope_parameters"] = dict(block, rope_theta=700.0)
    elif block:
        keys["rope_parameters"] = {k: dict(v, rope_theta=700.0) for k, v in block.items()}
    keys.update(
        {
            key: type(fields[key])(700)
            for key in ("rope_theta", "rotary_embedding_base")
            if key in fields
        }
    )
    return {**needs, **keys}


def own_cases(model_type):
    default = dict(NEEDS.get(model_type, {}), model_type=model_type)
    sized = dict(other_sizes(model_type), model_type=model_type)
    yield Case("default", default)
    yield Case("other sizes", sized)
    if model_type in RELEASES:
        release, same = RELEASES[model_type]
        yield Case("release", {**default, **release}, extra=same)
    small = {k: v for k, v in sized.items() if not re.fullmatch("rope_.*|.*_base", k)}
    changes = dict(
        head_dim=24,
        partial_rotary_factor=0.5,
        rope_parameters=dict(rope_type="default", rope_theta=4321.0),
        rope_scaling=dict(rope_type="linear", factor=4.0),
        rope_theta=4321.0,
    )
    for key, value in changes.items():
        yield Case(key, {**small, key: value}, may_refuse=True)
    width = next(name for name in WIDTHS if name in small)
    yield Case("heads of 42", {**small, width: 336}, may_refuse=True)


def nested(path, inner):
    return {path[0]: nested(path[1:], inner)} if path else inner


def held_rows(root, name):
    text = (root / "include/fastrope/model/hf/tower_types.hpp").read_text()
    rows = re.search(rf" {name}\[\] = {{\n(.*?)^}};", text, re.DOTALL | re.MULTILINE)[1]
    return [re.findall(r'"([\w.-]+)"', row) for row in rows.splitlines()]


def all_cases(root):
    """Yields (model type, case)."""
    for model_type in table(root, "tower_types"):
        yield from ((model_type, case) for case in own_cases(model_type))

    wrappers = {name: rest for name, *rest in held_rows(root, "tower_wrappers")}

    def innermost(model_type, path=()):
        if model_type not in wrappers:
            return model_type, path
        inner, *key = wrappers[model_type]
        usual = "decoder_config" if inner.endswith("decoder") else "text_config"
        return innermost(inner, (*path, *(key or [usual])))

    for model_type in wrappers:
        inner, path = innermost(model_type)
        own = dict(model_type=model_type)
        yield model_type, Case("default", own, path)
        own = own | OUTER_NEEDS.get(model_type, {})
        sized = dict(other_sizes(inner), model_type=inner)
        yield model_type, Case("other sizes", own | nested(path, sized), path)

    for holder, name, held in held_rows(root, "held_towers"):
        if holder in CONFIG_MAPPING:
            inner, path = innermost(held, (f"{name}_config",))
            sized = other_sizes(inner) | (dict(model_type=inner) if len(path) > 1 else {})
            config = dict(OUTER_NEEDS.get(holder, {}), model_type=holder) | nested(path, sized)
            text_type = text_config(CONFIG_MAPPING[holder]()).model_type
            if text_type in TEXT_NEEDS:
                config["text_config"] = TEXT_NEEDS[text_type]
            yield holder, Case(name, config, path, tower=name)


def grid_of(config, has_grid):
    """Frames, rows and columns: more than one window of more than one block."""
    if not has_grid:
        return None
    if config.model_type in SQUARE:
        return 1, *[SQUARE[config.model_type]] * 2
    if config.model_type == "sam3_vit_model" and config.image_size == 1008:
        return 1, 72, 72
    if config.model_type == "gemma4_vision":
        return 1, 3, 6
    merge = getattr(config, "spatial_merge_size", 2)
    frames = 2 if merge == 3 and hasattr(config, "temporal_patch_size") else 1
    if re.match("glm4v|inkling2|llava", config.model_type):  # They take one frame at a time.
        frames = 1
    is_windowed = getattr(config, "window_size", 0) == 112
    return (frames, 6, 10) if is_windowed else (frames, 2 * merge, 3 * merge)


def rotation(config, grid, query, is_reordered):
    """One number for each token: its rotated head against a second pattern."""
    channels = query.shape[1]
    if config.model_type == "timesfm2_5":  # It has a learned scale on its queries.
        query = query * pattern(channels)[0] / query[0, 0]
    if config.model_type == "sam3_vit_model" and len(query) == config.window_size**2:
        grid = 1, config.window_size, config.window_size
    query = query[config.model_type in LEARNED_CLASS :] if grid else query[:TOKENS]
    step = len(query) // 128 + 1
    sums = np.round(query[::step] @ (pattern(channels, 0.4142135624) - 0.75), 5)
    shape = dict(grid=grid, tokens=len(query), step=step) if grid else {}
    order = dict(reordered=True) if is_reordered else {}
    return dict(head_dim=channels, **shape, **order, sums=sums.tolist())


def measure(case, grid_types, rotations):
    config = load_config(case.config | case.extra)
    for key in case.path:
        config = getattr(config, key)
    if case.config["model_type"] == "gemma4_unified_assistant":
        config.num_kv_shared_layers = 0  # Its keys would come from the model that it assists.
    grid = grid_of(config, config.model_type in grid_types)
    is_reordered = case.name == "release" and config.model_type in REORDERED
    kinds, letters = [], ""
    for query in queries(config, grid):
        if query is None or np.ptp(query, axis=0).max() == 0:
            letters += "-"
        else:
            index = index_in(rotations, rotation(config, grid, query, is_reordered))
            letters += string.ascii_lowercase[index_in(kinds, index)]
    return dict(layers=letters, rotations=kinds, length=length_of(config))


def record_tower_types(root, folder, keep_all):
    """Returns the types that have a recorded case which the reader must load."""
    source = (root / "include/fastrope/model/hf/tower_types.hpp").read_text()
    grid_types = set(re.findall(r'\("([\w-]+)".*\.sees\(', source))
    rotations, records, recorded = [], [], set()
    for model_type, case in all_cases(root):
        name = f"{model_type}/{case.name}"
        is_sampled = keep_all or not case.may_refuse or zlib.crc32(name.encode()) % 8 == 0
        if name in DEPARTURES or not is_sampled:
            continue
        try:
            result = measure(case, grid_types, rotations)
        except Exception as error:  # Many changes give a model that does not run.
            if not case.may_refuse:
                print(name, "does not run:", repr(error))
            continue
        optional = {
            key: getattr(case, key) for key in ("tower", "may_refuse") if getattr(case, key)
        }
        records.append(dict(name=name, config=case.config, **optional, **result))
        if not optional:
            recorded.add(model_type)
    write_rows(folder, rotations=rotations, cases=records)
    return recorded
