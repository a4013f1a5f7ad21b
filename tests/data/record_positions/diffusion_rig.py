"""Runs a diffusers model's own rotary module and first attention layer, without weights.

Each driver takes a model and a `Prompt`. It returns the segments in the order in which attention
sees them, the rotary argument of that layer, and how many tokens of text it takes apart.
"""

import contextlib
import inspect
import re
from dataclasses import dataclass
from types import SimpleNamespace
from unittest import mock

import diffusers
import torch
from diffusers.pipelines.longcat_image.pipeline_longcat_image import prepare_pos_ids


@dataclass
class Prompt:
    tokens: int
    frames: int
    rows: int
    columns: int
    fps: float | None
    more: list  # The sides of further images.

    def text(self):
        return ["text", self.tokens]

    def images(self, most=0):
        return [["image", *sides] for sides in [(self.rows, self.columns), *self.more[:most]]]

    def video(self, seconds=0):
        return ["video", self.frames, self.rows, self.columns, seconds, 0]

    def latents(self, *patch):
        sizes = (self.frames, self.rows, self.columns)[-len(patch) :]
        return torch.zeros(1, 1, *(size * side for size, side in zip(sizes, patch)))


def without_weights(cls, keys):
    register = torch.nn.Module.register_parameter

    def on_meta(module, name, value):
        register(module, name, value if value is None else torch.nn.Parameter(value.to("meta")))

    with mock.patch.object(torch.nn.Module, "register_parameter", on_meta):
        return cls.from_config(keys)


def blocks(model):
    names = """transformer_blocks single_transformer_blocks blocks layers double_stream_blocks
    single_stream_blocks""".split()
    return [block for name in names for block in getattr(model, name, [])]


def first_attention(model):
    block = blocks(model)[0]
    block = getattr(block, "block", block)
    return next(getattr(block, n) for n in ("attn", "attn1", "attention") if hasattr(block, n))


class Projection(torch.nn.Module):
    """Gives every token the same known row."""

    def __init__(self, width):
        super().__init__()
        self.row = torch.sin(1 + 1.7 * torch.arange(width, dtype=torch.float64)).float()
        self.weight = self.row

    def forward(self, x):
        return self.row.expand(*x.shape[:-1], -1).clone()


def queries(attention, rotary, tokens, text_tokens, keeps_norm=False):
    """What attention is given as queries: [tokens, heads, head_dim]."""
    for name, module in attention.named_children():
        if isinstance(module, torch.nn.Linear):
            setattr(attention, name, Projection(module.out_features))
        elif "norm" in name and keeps_norm:
            width = module.weight.numel()
            module.weight = torch.nn.Parameter(1 + torch.cos(torch.arange(width)) / 2)
        elif "norm" in name:
            setattr(attention, name, torch.nn.Identity())
    taken = inspect.signature(attention.processor.__call__).parameters
    args = dict(hidden_states=torch.zeros(1, tokens - text_tokens, 1))
    args[next(name for name in taken if re.search("rotary_emb|freqs|^rope$", name))] = rotary
    if text_tokens:
        args["encoder_hidden_states"] = torch.zeros(1, text_tokens, 1)
    elif "Lumina" in type(attention.processor).__name__:
        args["encoder_hidden_states"] = args["hidden_states"]
    if "HunyuanVideo15" in type(attention.processor).__name__:
        args["attention_mask"] = torch.ones(1, text_tokens, dtype=torch.bool)
    seen = []

    def capture(query, *_, **__):
        seen.append(query[0].transpose(0, 1))
        raise StopIteration

    patch = mock.patch("torch.nn.functional.scaled_dot_product_attention", capture)
    with patch, contextlib.suppress(StopIteration), torch.no_grad():
        attention.processor(attention, **args)
    assert len(seen[0]) == tokens, (seen[0].shape, tokens)
    return seen[0]


def image_ids(pipeline, rows, columns):
    ids = pipeline._prepare_latent_image_ids(1, rows, columns, "cpu", torch.float32)
    return ids.reshape(-1, 3)


def like_flux(pipeline):
    def drive(model, p):
        ids = [torch.zeros(p.tokens, 3), image_ids(getattr(diffusers, pipeline), p.rows, p.columns)]
        if pipeline == "OvisImagePipeline":  # As in its encode_prompt.
            ids[0][:, 1:] += torch.arange(p.tokens)[:, None]
        references = p.more[: int(pipeline == "FluxKontextPipeline")]
        for sides in references:  # As in its prepare_latents.
            ids.append(image_ids(diffusers.FluxKontextPipeline, *sides) + torch.tensor([1, 0, 0]))
        return [p.text(), *p.images(len(references))], model.pos_embed(torch.cat(ids)), p.tokens

    return drive


def flux2(model, p):
    pipeline = diffusers.Flux2Pipeline
    ids = [
        pipeline._prepare_text_ids(torch.zeros(1, p.tokens, 1)),
        pipeline._prepare_latent_ids(p.latents(1, 1)),
    ]
    if p.more:
        ids.append(pipeline._prepare_image_ids([torch.zeros(1, 1, *sides) for sides in p.more]))
    return [p.text(), *p.images(9)], model.pos_embed(torch.cat(ids, dim=1)[0]), p.tokens


def longcat(model, p):
    text = prepare_pos_ids(0, "text", num_token=p.tokens)
    image = prepare_pos_ids(1, "image", (512, 512), height=p.rows, width=p.columns)
    return [p.text(), *p.images()], model.pos_embed(torch.cat([text, image])), p.tokens


def krea(model, p):
    ids = diffusers.Krea2Pipeline.prepare_position_ids(p.tokens, p.rows, p.columns, "cpu")
    return [p.text(), *p.images()], model.rotary_emb(ids), 0


def hidream(model, p):
    ids = model.patchify(p.latents(2, 2).expand(1, model.config.in_channels, -1, -1))[3]
    ids = torch.cat([ids[:, : p.rows * p.columns], torch.zeros(1, p.tokens, 3)], dim=1)
    return [*p.images(), p.text()], model.pe_embedder(ids), p.tokens


def qwen_image(model, p):
    shapes = [(1, *image[1:]) for image in p.images(9)]
    rotary = model.pos_embed([shapes], max_txt_seq_len=p.tokens, device=torch.device("cpu"))
    return [p.text(), *p.images(9)], rotary, p.tokens


def qwen_image21(model, p):
    segments = [part for image in p.images(9) for part in (p.text(), image)]
    mask = [part[0] == "image" for part in segments for _ in range(tokens_in(part))]
    shapes = [(1, *image[1:]) for image in p.images(9)]
    return segments, model.pos_embed(shapes, torch.tensor(mask), "cpu"), 0


def z_image(model, p):
    caption = torch.zeros(p.tokens, 1)
    found = model.patchify_and_embed([p.latents(1, 2, 2)[0]], [caption], 2, 1)
    ids = torch.cat([found[3][0][: tokens_in(p.video())], found[4][0][: p.tokens]])
    return [p.video(), p.text()], model.rope_embedder(ids)[None], 0


def lumina(model, p):
    rotary = model.rope_embedder(p.latents(2, 2), torch.ones(1, p.tokens, dtype=torch.bool))[3]
    return [p.text(), *p.images()], rotary, 0


def wan(model, p):
    return [p.video()], model.rope(p.latents(*model.config.patch_size)), 0


def cosmos(model, p):
    rotary = model.rope(p.latents(*model.config.patch_size), p.fps)
    return [p.video(1 / p.fps if p.fps else 0)], rotary, 0


def hunyuan_video(model, p):
    side = model.config.patch_size
    rotary = model.rope(p.latents(model.config.patch_size_t, side, side))
    return [p.video(), p.text()], rotary, p.tokens


def hunyuan_image(model, p):
    patch = model.config.patch_size
    grid = p.video() if len(patch) == 3 else p.images()[0]
    return [grid, p.text()], model.rope(p.latents(*patch)), p.tokens


def cogview(model, p):
    return [p.text(), *p.images()], model.rope(p.latents(2, 2)), p.tokens


def cogvideo(pipeline):
    def drive(model, p):
        side = 8 * model.config.patch_size
        frames = p.frames * (model.config.get("patch_size_t") or 1)
        owner = SimpleNamespace(transformer=model, vae_scale_factor_spatial=8)
        prepare = pipeline._prepare_rotary_positional_embeddings
        rotary = prepare(owner, p.rows * side, p.columns * side, frames, "cpu")
        return [p.text(), p.video()], rotary, p.tokens

    return drive


def ltx(model, p):
    seconds = 8 / (p.fps or 25)  # The pipeline's scales, with its autoencoder's ratios.
    rotary = model.rope(torch.zeros(1), p.frames, p.rows, p.columns, (seconds, 32, 32))
    return [p.video(seconds)], rotary, 0


def ltx2_video(model, p):
    config, fps = model.config, p.fps or 24
    sides = p.latents(config.patch_size_t, config.patch_size, config.patch_size).shape[2:]
    seconds = config.vae_scale_factors[0] * config.patch_size_t / fps
    return [p.video(seconds)], model.rope.prepare_video_coords(1, *sides, "cpu", fps)


def ltx2(model, p):
    segments, coordinates = ltx2_video(model, p)
    return segments, model.rope(coordinates), 0


def ltx2_others(model, p):
    """The layer type, the segments, the attention and its rotary argument."""
    video, video_at = ltx2_video(model, p)
    audio = [["audio", p.tokens]]
    frames = p.tokens * model.config.audio_patch_size_t
    audio_at = model.audio_rope.prepare_audio_coords(1, frames, "cpu")
    block = blocks(model)[0]
    yield "audio", audio, block.audio_attn1, model.audio_rope(audio_at)
    yield "cross", video, block.audio_to_video_attn, model.cross_attn_rope(video_at[:, :1])
    yield "cross", audio, block.video_to_audio_attn, model.cross_attn_audio_rope(audio_at[:, :1])


def tokens_in(segment):
    return torch.tensor(segment[1:4], dtype=torch.long).prod().item()
