"""Records vision/: one head through each tower's rotary module and apply function."""

import zlib

import numpy as np
import torch
import transformers
from heads import f32, write_head
from rig import modeling
from transformers.models.auto.configuration_auto import CONFIG_MAPPING


def sample(name, tokens, channels):
    random = np.random.RandomState(zlib.crc32(name.encode()))
    return (
        random.randint(1, 65, (tokens, channels)) * random.choice([-1, 1], (tokens, channels)) / 64
    )


def record_towers(folder):
    def emit(name, source, config, pairing, freq, positions, apply):
        d = 2 * len(freq)
        x = sample(name, len(positions), d)
        e = dict(
            head_dim=d,
            rotary_dim=d,
            rotary_offset=0,
            pairing=pairing,
            inv_freq=freq,
            attention_factor=1.0,
            softmax_scale_factor=1.0,
            axis_of_pair=[0] * (d // 4) + [1] * (d // 4),
        )
        y = apply(torch.tensor(x, dtype=torch.float32)).reshape(x.shape).numpy()
        case = dict(name=name, source=source, config=config, layer_type=None, seq_len=None)
        write_head(folder, dict(case, expect=e, positions=positions, input=x.tolist(), output=y))

    def start(model_type, *keys):
        cfg = CONFIG_MAPPING[model_type]()
        return (
            cfg,
            modeling(type(cfg)),
            f"defaults of {type(cfg).__name__} in transformers {transformers.__version__}",
            {k: getattr(cfg, k) for k in ("model_type",) + keys},
        )

    def scattered(x, rows, total):  # our tokens at their places in a whole image
        full = torch.zeros(total, x.shape[1])
        full[rows] = x
        return full

    grid = [[0, 1], [5, 2], [17, 40], [63, 29]]
    for name, model_type, rotary, keys in (
        (
            "qwen2_vl_vit",
            "qwen2_vl_vision",
            "Qwen2VLVisionRotaryEmbedding",
            ("embed_dim", "num_heads"),
        ),
        (
            "qwen3_vl_vit",
            "qwen3_vl_vision",
            "Qwen3VLVisionRotaryEmbedding",
            ("hidden_size", "num_heads"),
        ),
    ):
        cfg, mod, source, config = start(model_type, *keys, "rope_parameters")
        r = getattr(mod, rotary)(cfg)
        emit(
            name,
            source + "; coordinates are (row, column) of the patch",
            config,
            "half",
            np.tile(r.inv_freq.numpy(), 2),
            grid,
            lambda x: mod.apply_rotary_pos_emb_vision(
                x[:, None], x[:, None], *r(x, torch.tensor(grid))
            )[0],
        )

    cfg, mod, source, config = start(
        "pixtral", "hidden_size", "num_attention_heads", "head_dim", "rope_parameters"
    )
    r = mod.PixtralVisionRotaryEmbedding(cfg)
    emit(
        "pixtral_vit",
        source
        + "; coordinates are (row, column) of the patch; rows take the even frequencies, columns the odd ones",
        config,
        "half",
        r.inv_freq.numpy(),
        grid,
        lambda x: mod.apply_rotary_pos_emb(
            x[None, None], x[None, None], *r(x, torch.tensor(grid)), unsqueeze_dim=0
        )[0],
    )

    cfg, mod, source, config = start(
        "llama4_vision_model",
        "hidden_size",
        "num_attention_heads",
        "image_size",
        "patch_size",
        "rope_parameters",
    )
    table, side = (
        mod.Llama4VisionRotaryEmbedding(cfg)(torch.zeros(1)),
        cfg.image_size // cfg.patch_size,
    )
    cells = [(0, 3), (9, 1), (side - 1, 20)]
    rows = [row * side + col for row, col in cells] + [side * side]
    emit(
        "llama4_vit",
        source
        + "; coordinates are (column + 1, row + 1) of the patch, and (0, 0) for the class token",
        config,
        "interleaved",
        table[0, 0].to(torch.complex128).angle().numpy(),
        [[col + 1, row + 1] for row, col in cells] + [[0, 0]],
        lambda x: mod.vision_apply_rotary_emb(
            *[scattered(x, rows, len(table))[None, :, None]] * 2, table
        )[0][0, rows],
    )

    cfg, mod, source, config = start(
        "dinov3_vit", "hidden_size", "num_attention_heads", "patch_size", "rope_theta"
    )
    r, (h, w), rows = mod.DINOv3ViTRotaryEmbedding(cfg).eval(), (14, 9), [0, 25, 70, 124]
    centres = mod.get_patches_center_coordinates(
        h, w, dtype=torch.float32, device=torch.device("cpu")
    )
    emit(
        "dinov3_vit",
        source
        + f"; coordinates are (y, x) of patch centres on a {h} by {w} grid scaled to -1..1; inv_freq includes the factor 2 pi",
        config,
        "half",
        np.tile(r.inv_freq.double().numpy() * 2 * np.pi, 2),
        [f32(c) for c in centres[rows].numpy()],
        lambda x: mod.apply_rotary_pos_emb(
            *[scattered(x, rows, h * w)[None, None]] * 2,
            *r(torch.zeros(1, 3, h * cfg.patch_size, w * cfg.patch_size)),
        )[0][0, 0, rows],
    )
