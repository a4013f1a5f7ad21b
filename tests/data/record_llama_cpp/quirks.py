"""Where llama.cpp plainly departs from a model's definition, and what the model does there."""

import math
from dataclasses import replace

from models import FREQS, MLA, PATTERN, SWA_BASE, among, period


def gain(factor, weight=1.0):
    return 1 + 0.1 * weight * math.log(factor)


def edited(layer, **changes):
    """Changes fields of a rotation, or of its arguments."""
    if layer is None:
        return None
    fields = {name: changes.pop(name) for name in list(changes) if hasattr(layer, name)}
    return replace(layer, args=layer.args | changes, **fields)


# What the keys of a case ask for, as arguments of ggml's op.
YARN = {"freq_scale": 1 / 8, "ext_factor": 1.0, "n_ctx_orig": 4096}
ASKED = {
    "linear": {"freq_scale": 1 / 4},
    "yarn": YARN,
    "yarn_keys": YARN,
    "attn_factor": {"attn_factor": 1.25},
    "rope_freqs": {"freq_factors": FREQS},
    "other_base": {"freq_base": 500000.0},
    "yarn_other_betas": {"beta_fast": 8.0, "beta_slow": 4.0},
    "yarn_other_attn_factor": {"attn_factor": 1.5 / gain(8)},
    "kimi_k2": {"beta_fast": 1.0},
    "alpha": {"freq_base": 10000 * 1000 ** (32 / 30)},
}


def of_arguments(architecture, name, layers):
    """The reason, and the changes that give the model's rotation in every layer."""
    asked = ASKED.get(name, {})
    if among(architecture, "cogvlm deepseek2-ocr") and name.startswith("yarn"):
        asked = asked | {"beta_fast": 32.0, "beta_slow": 1.0}  # These graphs pass zeros.
    if architecture == "gpt-oss" and name.startswith("yarn"):
        why = "YaRN's ramp is rounded to whole pairs, which this model does not do."
        return why, asked | {"rounded_ramp": False}
    if name == "sections_uneven":
        axes = [axis % 3 for axis in layers[-1].axis_of_pair]
        why = "Pairs left over by the sections follow the fourth axis, not the first."
        return why, {"axis_of_pair": axes}
    if among(architecture, MLA) and among(name, "linear yarn attn_factor"):
        why = "The softmax is scaled, which the model does only under YaRN with mscale_all_dim."
        return why, {"softmax_multiplier": 1.0}
    weight = {"yarn_mscale_1": 1.0, "yarn_mscale_0.707": 0.707}.get(name)
    if weight and (architecture == "glm-dsa" or (architecture, weight) == ("mistral4", 0.707)):
        changes = {"attn_factor": 1 / gain(40), "softmax_multiplier": gain(40, weight) ** 2}
        return "yarn_log_multiplier is not applied as DeepSeek's mscale_all_dim.", changes

    def has(layer, name, value):
        found = layer.args.get(name)
        return (
            math.isclose(found, value, rel_tol=1e-6) if isinstance(found, float) else found == value
        )

    if not any(all(has(layer, *item) for item in asked.items()) for layer in layers if layer):
        if asked:
            return "A key or tensor that the file gives is ignored.", asked
    return None


def of_layers(architecture, name, keys, layers):
    """The reason, and the model's layers."""

    def dealt(pattern, sliding, full):
        return [sliding if slides else full for slides in pattern]

    first, blocks = layers[0], len(layers)
    if name == "swa_base" and all(x.args["freq_base"] != keys[SWA_BASE] for x in layers if x):
        sliding = edited(first, freq_base=keys[SWA_BASE])
        return "freq_base_swa is ignored.", dealt(period(blocks, 4), sliding, layers[3])
    if name == "pattern_irregular" and among(architecture, "exaone-moe exaone4 gemma3n olmo2"):
        full = next(layer for layer in layers if layer != first)
        why = "An array in sliding_window_pattern is ignored in favour of the default period."
        return why, dealt(keys[PATTERN], first, full)
    return {
        "llama4/window_0": ("Every layer should rotate, but the last does not.", [first] * blocks),
        "afmoe/pattern_integer": (
            "Every fourth layer is left unrotated, rather than those that do not slide.",
            dealt(period(blocks, 3), first, None),
        ),
        "exaone4/no_window": ("Any model of 64 layers is taken to slide.", [first] * blocks),
        "exaone4/8_layers_with_window": (
            "Only a model of 64 layers is taken to slide.",
            dealt(period(blocks, 4), first, None),
        ),
    }.get(f"{architecture}/{name}")


def quirk(architecture, name, keys, layers):
    """The reason and the model's layers, or None where llama.cpp follows the model."""
    if found := of_arguments(architecture, name, layers):
        return found[0], [edited(layer, **found[1]) for layer in layers]
    return of_layers(architecture, name, keys, layers)
