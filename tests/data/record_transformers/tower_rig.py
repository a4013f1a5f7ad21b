"""Runs a whole tower of transformers without weights, and takes each layer's first query head.

Projections emit a fixed pattern and norms are the identity. The order of the tokens, their
coordinates and the rotation are all transformers' own.
"""

import contextlib
import inspect
import re
from unittest import mock

import numpy as np
import torch
import transformers
from rig import Caught, attends, modeling
from torch import nn

TOKENS = 11  # Of a model without a grid.

# The class to run, where it is not the first that is made from the config and has attention.
CLASSES = {
    "blt_local_decoder": "BltLocalDecoder",
    "dinov3_vit": "DINOv3ViTModel",
    "edgetam_video": "EdgeTamVideoMemoryAttention",
    "mimi": "MimiTransformerModel",
    "mimi_decoder": "MimiTransformerModel",
    "mimi_encoder": "MimiTransformerModel",
    "moonshine_streaming": "MoonshineStreamingDecoder",
    "pocket_tts_audio_tokenizer": "PocketTTSAudioTokenizerTransformerModel",
    "pocket_tts_audio_tokenizer_decoder": "PocketTTSAudioTokenizerTransformerModel",
    "pocket_tts_audio_tokenizer_encoder": "PocketTTSAudioTokenizerTransformerModel",
    "roformer": "RoFormerEncoder",
    "sam2_video": "Sam2VideoMemoryAttention",
    "sam3_tracker_video": "Sam3TrackerVideoMemoryAttention",
    "sapiens2": "Sapiens2Model",
    "wav2vec2-bert": "Wav2Vec2BertEncoder",
    "wav2vec2-conformer": "Wav2Vec2ConformerEncoder",
}


def pattern(channels, step=0.6180339887):
    return 0.5 + np.fmod(step * np.arange(1, channels + 1), 1.0) / 2


def model_class(config):
    module = modeling(type(config))
    if config.model_type in CLASSES:
        return getattr(module, CLASSES[config.model_type])

    def is_made_from_it(cls):
        hint = inspect.signature(cls.__init__).parameters.get("config")
        return type(config) in (cls.config_class, getattr(hint, "annotation", None))

    classes = [
        cls
        for cls in vars(module).values()
        if inspect.isclass(cls) and issubclass(cls, transformers.PreTrainedModel)
    ]
    return min(
        (cls for cls in classes if "forward" in vars(cls) and is_made_from_it(cls)),
        key=lambda cls: (
            not re.search("(?i)rotary|layers", inspect.getsource(cls)),
            "For" in cls.__name__,
        ),
    )


class Embedded(nn.Module):
    """In place of the frames' embedder of a Perception Encoder, which may need other packages."""

    def __init__(self, config):
        super().__init__()
        self.results = 4 if config.model_type == "pe_audio_video_encoder" else 2
        self.width = config.hidden_size

    def forward(self, *_, **__):
        return torch.zeros(1, TOKENS - 1, self.width), *[None] * (self.results - 1)


def build(config):
    cls, module = model_class(config), modeling(type(config))
    config._attn_implementation = "eager"
    with contextlib.ExitStack() as stack:
        stack.enter_context(mock.patch.object(transformers.PreTrainedModel, "post_init"))
        for layer in (nn.Linear, nn.Embedding, nn.modules.conv._ConvNd):
            stack.enter_context(mock.patch.object(layer, "reset_parameters"))
        for name in [name for name in vars(module) if re.fullmatch("Pe.*EncoderEmbedder", name)]:
            stack.enter_context(mock.patch.object(module, name, Embedded))
        if hasattr(module, "EomtDinov3Loss"):  # It needs SciPy.
            stack.enter_context(mock.patch.object(module, "EomtDinov3Loss", nn.Identity))
        return cls(config).eval()


def stub(name, part, in_layer):
    kind = type(part).__name__
    for key, value in part._parameters.items():
        if value is not None:
            part._parameters[key] = torch.zeros((), dtype=value.dtype).expand(value.shape)

    def emit(hidden, width):
        return torch.tensor(pattern(width)).float().expand(*hidden.shape[:-1], -1).contiguous()

    if hasattr(part, "create_weight"):  # RoFormer's table.
        part._parameters["weight"] = part.create_weight()
    elif name.endswith("linear_q"):  # The conformers rotate before they project.
        part.forward = lambda hidden: hidden
    elif name.endswith("self_attn_layer_norm"):
        part.forward = lambda hidden: emit(hidden, hidden.shape[-1])
    elif isinstance(part, nn.Linear):
        part.forward = lambda hidden: emit(hidden, part.out_features)
    elif "Norm" in kind or (in_layer and re.search("(?i)(moe|ConvolutionModule)$|MoeBlock", kind)):
        part.forward = lambda hidden, *_, **__: hidden


def flat_patches(config, frames, rows, columns):
    """The shapes in which towers take the patches of a grid."""
    count, side = frames * rows * columns, config.patch_size
    depth = getattr(config, "temporal_patch_size", 1)
    shapes = [(count, 3 * depth * side**2), (count, 3 * side**2), (count, 3, side, side)]
    return [torch.zeros(shape) for shape in [*shapes, (1, count, 3, side, side)]]


def inputs(model, config, grid):
    """Arguments that the model may take, of which the first that runs is used."""
    accepted = list(inspect.signature(model.forward).parameters)
    frames, rows, columns = grid or (1, 1, TOKENS)
    if "memory" in accepted:
        features = torch.zeros(rows * columns, 1, config.memory_attention_hidden_size)
        yield [features] * 4 + [0, 1][: len(accepted) - 4], {}
    elif config.model_type == "inkling2_vision":
        merge, side = config.spatial_merge_size, config.patch_size
        blocks = torch.tensor([[frames, rows // merge, columns // merge]])
        for depth in (1, 2):
            yield [torch.zeros(blocks.prod(), depth, merge * side, merge * side, 3), blocks], {}
    elif "pixel_position_ids" in accepted:
        yield gemma4_inputs(config, rows, columns), {}
    elif {"grid_thw", "image_grid_thw"} & set(accepted):
        key = "grid_thw" if "grid_thw" in accepted else "image_grid_thw"
        extra = dict(merge_sizes=torch.tensor([2])) if "merge_sizes" in accepted else {}
        for patches in flat_patches(config, *grid):
            yield [patches], {key: torch.tensor([grid]), **extra}
    elif grid:
        yield [torch.zeros(1, 3, rows * config.patch_size, columns * config.patch_size)], {}
    else:
        yield from sequence_inputs(config, accepted)


def gemma4_inputs(config, rows, columns):
    """Its coordinates come from the image processor."""
    processor = transformers.Gemma4ImageProcessorPil(do_resize=False, patch_size=config.patch_size)
    image = np.zeros((rows * config.patch_size, columns * config.patch_size, 3), np.uint8)
    batch = processor(images=[image], return_tensors="pt")
    return [batch[key][:, : rows * columns] for key in ("pixel_values", "image_position_ids")]


def sequence_inputs(config, accepted):
    hidden = torch.zeros(1, TOKENS, config.hidden_size)
    known = dict(
        inputs_embeds=hidden,
        noise_embeds=hidden,
        context_hidden_states=hidden[:, :0],
        encoder_hidden_states=hidden,
        patch_embeds=hidden,
        num_patches=1,
        chunk_sample_lengths=torch.tensor([16000]),
        use_cache=False,
        image_attention_mask=torch.ones(1, TOKENS, 1),
        image_encoder_embeddings=hidden[:, None],
    )
    named = {key: value for key, value in known.items() if key in accepted}
    yield [], named
    ids = torch.zeros(1, TOKENS, dtype=torch.long)
    sizes = ("num_mel_bins", "feature_size", "codebook_dim", "latent_dim", "num_channels")
    for first in (hidden, ids, torch.zeros(1, 32 * TOKENS)):
        yield [first], named
    spectrum = 3 * (getattr(config, "n_fft", 0) // 2 + 1)
    for size in [getattr(config, key) for key in sizes if hasattr(config, key)] + [spectrum]:
        for shape in ((1, size, 96), (1, 96, size)):
            yield [torch.zeros(shape)], named
        yield [ids[..., None].expand(-1, -1, size)], named


def queries(config, grid):
    """Each layer's first query head as [tokens, channels], or None if it has no attention."""
    model, module = build(config), modeling(type(config))
    stacks = [m for m in model.modules() if isinstance(m, nn.ModuleList) and attends(m)]
    layers = getattr(model, "layers", None) or max(stacks, key=len)
    inside = set(layers.modules())
    for name, part in model.named_modules():
        stub(name, part, part in inside)
    caught = []  # For each layer so far, {attention module: its query for each window}.

    def attend(owner, query, _key, value, *_, **__):
        if owner in inside:
            caught[-1].setdefault(owner, []).append(query[0, 0].double().numpy())
        return torch.zeros(*query.shape[:-1], value.shape[-1]).transpose(1, 2).contiguous(), None

    def multiply(left, right):
        caught[-1].setdefault(None, [left[0, 0].double().numpy()])
        return left @ right

    def wrap(forward, is_last):
        def wrapped(*args, **kwargs):
            caught.append({})
            result = forward(*args, **kwargs)
            if is_last:
                raise Caught()
            return result

        return wrapped

    for layer in layers:
        layer.forward = wrap(layer.forward, layer is layers[-1])
    errors = []
    with contextlib.ExitStack() as stack:
        functions = [name for name in vars(module) if name.endswith("eager_attention_forward")]
        for name in functions:
            stack.enter_context(mock.patch.object(module, name, attend))
        if not functions:
            stack.enter_context(mock.patch.object(torch, "matmul", multiply))
        for args, kwargs in inputs(model, config, grid):
            caught.clear()
            try:
                model(*args, **kwargs)
            except Caught:
                return [np.vstack(next(iter(own.values()))) if own else None for own in caught]
            except Exception as error:
                errors.append(error)
    raise ExceptionGroup("the model does not run", errors)
