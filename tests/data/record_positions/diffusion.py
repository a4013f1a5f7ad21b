#!/usr/bin/env python3
"""Records what the installed diffusers does to queries. It needs no weights and no network."""

import argparse
import inspect
import json
import os
import random
import re
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", HF_HUB_OFFLINE="1")

import diffusers
import diffusion_rig as rig
import torch
from diffusers.pipelines.consisid.pipeline_consisid import ConsisIDPipeline

ODD = dict(attention_head_dim=44, num_attention_heads=3, num_layers=2)
SINGLES = dict(num_single_layers=3)
FLUX = dict(ODD, **SINGLES, axes_dims_rope=[6, 24, 14])
THETA = dict(rope_theta=777.5)
HUNYUAN = dict(ODD, **THETA, rope_axes_dim=[6, 24, 14])
COG = dict(use_rotary_positional_embeddings=True)
ODD_COG = dict(ODD, **COG, attention_head_dim=48, sample_height=50, sample_width=38)
HIDREAM = dict(patch_size=2, caption_channels=[8, 8], llama_layers=[0])
ODD_LTX2 = dict(
    ODD,
    **THETA,
    audio_attention_head_dim=10,
    audio_num_attention_heads=3,
    audio_cross_attention_dim=30,
    audio_hop_length=200,
    audio_patch_size_t=2,
    audio_pos_embed_max_pos=9,
    audio_sampling_rate=24000,
    audio_scale_factor=3,
    base_height=900,
    base_width=1500,
    causal_offset=2,
    patch_size=2,
    patch_size_t=2,
    pos_embed_max_pos=9,
    vae_scale_factors=[4, 16, 8],
)
WAN = [{}, ODD, dict(ODD, attention_head_dim=46)]

# Each class's driver, and its configs: the defaults first, then sizes that no released model has.
CLASSES = {
    "BriaFiboTransformer2DModel": (rig.like_flux("BriaFiboPipeline"), [{}, FLUX | THETA]),
    "BriaTransformer2DModel": (rig.like_flux("BriaPipeline"), [{}, FLUX | THETA]),
    "ChromaTransformer2DModel": (rig.like_flux("ChromaPipeline"), [{}, FLUX]),
    "CogVideoXTransformer3DModel": (
        rig.cogvideo(diffusers.CogVideoXPipeline),
        [COG, COG, ODD_COG, ODD_COG, dict(COG, patch_size_t=2, sample_height=300)],
    ),
    "CogView4Transformer2DModel": (rig.cogview, [{}, dict(ODD, rope_axes_dim=[100, 77])]),
    "ConsisIDTransformer3DModel": (rig.cogvideo(ConsisIDPipeline), [COG, ODD_COG]),
    "CosmosTransformer3DModel": (rig.cosmos, [{}, dict(ODD, rope_scale=[0.8, 3, 4])]),
    "Flux2Transformer2DModel": (
        rig.flux2,
        [{}, dict(FLUX, **THETA, axes_dims_rope=[6, 20, 14, 4])],
    ),
    "FluxTransformer2DModel": (rig.like_flux("FluxKontextPipeline"), [{}, FLUX]),
    "GlmImageTransformer2DModel": (rig.cogview, [{}, ODD]),
    "HiDreamImageTransformer2DModel": (
        rig.hidream,
        [dict(HIDREAM, axes_dims_rope=[64, 32, 32]), HIDREAM | FLUX],
    ),
    "HunyuanImageTransformer2DModel": (
        rig.hunyuan_image,
        [{}, dict(HUNYUAN, rope_axes_dim=[14, 30]), dict(HUNYUAN, patch_size=[1, 1, 1])],
    ),
    "HunyuanVideo15Transformer3DModel": (rig.hunyuan_video, [{}, HUNYUAN]),
    "HunyuanVideoTransformer3DModel": (rig.hunyuan_video, [{}, HUNYUAN | SINGLES]),
    "Krea2Transformer2DModel": (
        rig.krea,
        [{}, dict(ODD, **THETA, num_key_value_heads=3, axes_dims_rope=[6, 24, 14])],
    ),
    "LTX2VideoTransformer3DModel": (
        rig.ltx2,
        [{}, dict(rope_type="split"), ODD_LTX2, dict(ODD_LTX2, rope_type="split")],
    ),
    "LTXVideoTransformer3DModel": (rig.ltx, [{}, ODD, dict(ODD, num_attention_heads=5)]),
    "LongCatImageTransformer2DModel": (rig.longcat, [{}, FLUX]),
    "Lumina2Transformer2DModel": (
        rig.lumina,
        [{}, dict(hidden_size=352, num_attention_heads=8, axes_dim_rope=[6, 24, 14], num_layers=2)],
    ),
    "MotifVideoTransformer3DModel": (rig.hunyuan_video, [{}, HUNYUAN | SINGLES]),
    "OvisImageTransformer2DModel": (rig.like_flux("OvisImagePipeline"), [{}, FLUX]),
    "QwenImage21Transformer2DModel": (
        rig.qwen_image21,
        [{}, dict(ODD, axes_dims_rope=[6, 24, 14])],
    ),
    "QwenImageTransformer2DModel": (
        rig.qwen_image,
        [{}, dict(ODD, axes_dims_rope=[6, 24, 14]), dict(use_layer3d_rope=True, num_layers=1)],
    ),
    "SkyReelsV2Transformer3DModel": (rig.wan, WAN[:2]),
    "WanAnimateTransformer3DModel": (rig.wan, WAN[:2]),
    "WanTransformer3DModel": (rig.wan, WAN),
    "WanVACETransformer3DModel": (rig.wan, [{}, dict(ODD, vace_layers=[0])]),
    "ZImageTransformer2DModel": (
        rig.z_image,
        [{}, dict(THETA, dim=264, n_heads=6, n_kv_heads=6, n_layers=2, axes_dims=[6, 24, 14])],
    ),
}

WITHOUT_ROPE = """AuraFlowTransformer2DModel AutoencoderKL CogView3PlusTransformer2DModel
DiTTransformer2DModel LatteTransformer3DModel PixArtTransformer2DModel PriorTransformer
SD3Transformer2DModel SanaTransformer2DModel Transformer2DModel UNet2DConditionModel UNet2DModel
UNet3DConditionModel UNetSpatioTemporalConditionModel""".split()


def sample(layer_type, segments, attention, rotary, text_tokens, rng):
    """Some tokens of each segment, each with a weighted sum of its rotated channels."""
    sizes = [rig.tokens_in(segment) for segment in segments]
    whole_row = "LTX" in type(attention).__name__
    found = rig.queries(attention, rotary, sum(sizes), text_tokens, keeps_norm=whole_row).double()
    rows = (found if whole_row else found[:, :1]).flatten(1)
    weights = torch.cos(0.37 * torch.arange(rows.shape[1], dtype=torch.float64) ** 2)
    tokens = []
    for index, size in enumerate(sizes):
        chosen = {0, size - 1, *rng.choices(range(size), k=4 // len(sizes) + 1)}
        tokens += [sum(sizes[:index]) + token for token in sorted(chosen)]
    sums = rows[tokens] @ weights / rows.shape[1] ** 0.5
    probe = dict(type=layer_type, segments=segments, tokens=sum(sizes), head_dim=found.shape[2])
    if whole_row:
        probe.update(heads=found.shape[1], epsilon=attention.norm_q.eps)
    return dict(probe, sums=[[token, round(x, 6)] for token, x in zip(tokens, sums.tolist())])


def record(name, drive, keys, index, rng):
    model = rig.without_weights(getattr(diffusers, name), keys)
    more = [(rng.randint(1, 30), rng.randint(1, 9)) for _ in range(2 * (index > 0))]
    rows, columns = rng.sample(range(3, 24), 2)
    fps = rng.choice([12.5, 30]) if index else None
    prompt = rig.Prompt(rng.randint(5, 70), rng.randint(2, 4), rows, columns, fps, more)
    segments, rotary, text_tokens = drive(model, prompt)
    probes = [sample("", segments, rig.first_attention(model), rotary, text_tokens, rng)]
    if drive is rig.ltx2:
        probes += [sample(*other, 0, rng) for other in rig.ltx2_others(model, prompt)]
    # The second config is as diffusers saves it, with every key.
    config = json.loads(model.to_json_string()) if index == 1 else dict(_class_name=name, **keys)
    return dict(config=config, layers=len(rig.blocks(model)), probes=probes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path(__file__).parents[1] / "diffusers")
    parser.add_argument("--seed", default="")
    args = parser.parse_args()
    cases = []
    for name, (drive, configs) in CLASSES.items():
        rng = random.Random(name + args.seed)
        cases += [record(name, drive, keys, index, rng) for index, keys in enumerate(configs)]
    for name in WITHOUT_ROPE:
        source = inspect.getsource(inspect.getmodule(getattr(diffusers, name)))
        assert not re.search("rotary|rope(?!r)", source, re.IGNORECASE), name
        cases.append(dict(config=dict(_class_name=name), layers=0, probes=[]))
    lines = ",\n".join(json.dumps(case, separators=(",", ":")) for case in cases)
    text = f'{{"diffusers":"{diffusers.__version__}","cases":[\n{lines}\n]}}\n'
    (args.folder / "cases.json").write_text(text)


if __name__ == "__main__":
    main()
