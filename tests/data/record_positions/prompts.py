#!/usr/bin/env python3
"""Records `get_rope_index` of the installed transformers on random prompts, without weights."""

import argparse
import importlib
import json
import os
import random
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", HF_HUB_OFFLINE="1")

import torch
import transformers
from transformers.models.auto.configuration_auto import CONFIG_MAPPING

TYPES = """cohere_compass cosmos3_edge cosmos3_omni ernie4_5_vl_moe glm46v glm4v glm4v_moe glm_image
glm_ocr glmga hy_v4_vl paddleocr_vl qwen2_5_omni qwen2_5_vl qwen2_vl qwen3_5 qwen3_5_moe
qwen3_omni_moe qwen3_vl qwen3_vl_moe qwen4 qwen4_exp qwen4_moe""".split()
OMNI = ("qwen2_5_omni", "qwen3_omni_moe")
WHOLE_VIDEOS = (*OMNI, "ernie4_5_vl_moe", "hy_v4_vl", "paddleocr_vl", "qwen2_5_vl", "qwen2_vl")
# The defaults of these describe no valid rotation.
TEXT_CONFIGS = {
    "cohere_compass": dict(rope_theta=10000),
    "glm4v_moe": dict(head_dim=128),
    "qwen3_omni_moe": dict(head_dim=128),
    **dict.fromkeys(["glm46v", "glm4v", "glm_image", "glmga"], dict(partial_rotary_factor=0.5)),
}
IDS = dict(image=1, video=2, audio=3, vision_start=4, audio_start=5, image_start=6, image_end=7)


def changed_keys(name, rng):
    vision = dict(spatial_merge_size=rng.choice([1, 2, 3]))
    if name == "qwen2_5_vl":
        vision["tokens_per_second"] = rng.choice([2, 3, 25])
    if name == "ernie4_5_vl_moe":
        vision["temporal_merge_size"] = rng.choice([1, 3])
    keys = dict(vision_config=vision)
    if name in OMNI:
        keys["position_id_per_seconds"] = rng.choice([3, 13, 25])
        if name == "qwen2_5_omni":
            keys["seconds_per_chunk"] = rng.choice([1, 3])
        return dict(thinker_config=keys)
    return keys


def bare_model(name, keys):
    """The class that has `get_rope_index`, with a config and no layers."""
    config = CONFIG_MAPPING[name](**json.loads(json.dumps(keys)))
    if name in OMNI:
        config = config.thinker_config
        module = importlib.import_module(f"transformers.models.{name}.modeling_{name}")
        cls = next(c for n, c in vars(module).items() if "ThinkerForConditionalGeneration" in n)
    else:
        cls = transformers.MODEL_MAPPING[type(config)]
    model = cls.__new__(cls)
    torch.nn.Module.__init__(model)
    model.config, model.spatial_merge_size = config, config.vision_config.spatial_merge_size
    for token, number in IDS.items():
        setattr(config, f"{token}_token_id", number)
    return model


class Prompt:
    """One random prompt, both as segments and as the arguments that a processor would give."""

    def __init__(self, name, model, rng):
        self.name, self.model, self.rng = name, model, rng
        self.segments, self.ids, self.audio, self.seconds = [], [], [], []
        self.grids = dict(image=[], video=[])
        self.with_sound = name in OMNI and rng.random() < 0.6
        kinds = ["image"] + ["video"] * 2 * (name != "glm_image") + ["audio"] * (name in OMNI)
        self.text(*[0] * rng.randint(0, 5))
        for kind in rng.choices(kinds, k=rng.randint(2, 4)):
            getattr(self, f"add_{kind}")()
            self.text(*[0] * rng.randint(0, 6))

    def text(self, *ids):
        self.segments.append(["text", len(ids)])
        self.ids += ids

    def sound(self):
        """The tokens of a new clip."""
        self.audio.append(self.rng.randint(8, 330))
        length = torch.tensor(self.audio[-1])
        if self.name == "qwen2_5_omni":
            return int(((length - 1) // 2 + 1 - 2) // 2 + 1)
        module = importlib.import_module(type(self.model).__module__)
        window = self.model.config.audio_config.n_window
        return int(module._get_feat_extract_output_lengths(length, window))

    def grid(self, kind, frames):
        """The sides in patches of a new grid, and its tokens in one frame."""
        merge = 1 if self.name == "glm_image" else self.model.spatial_merge_size
        rows, columns = self.rng.randint(1, 3), self.rng.randint(1, 4)
        self.grids[kind].append([frames, rows * merge, columns * merge])
        return [rows * merge, columns * merge], rows * (columns + (self.name == "hy_v4_vl"))

    def add_audio(self):
        tokens = self.sound()
        self.text(IDS["audio_start"])
        self.segments.append(["audio", tokens])
        self.ids += [IDS["audio"]] * tokens
        self.text(0)

    def add_image(self):
        sides, tokens = self.grid("image", 1)
        self.text(IDS["image_start" if self.name == "glm_image" else "vision_start"])
        self.segments.append(["image", *sides])
        self.ids += [IDS["image"]] * tokens
        self.text(IDS["image_end"])

    def add_video(self):
        steps = self.rng.randint(1, 7 if self.name in WHOLE_VIDEOS else 3)
        ernie = self.name == "ernie4_5_vl_moe"
        frames = steps * (self.model.config.vision_config.temporal_merge_size if ernie else 1)
        sides, tokens = self.grid("video", frames)
        self.seconds.append(2 / self.rng.choice([0.3, 0.5, 1, 1.5, 2, 2.5, 3, 5, 6, 25, 29.97]))
        if self.name not in WHOLE_VIDEOS:
            for _ in range(frames):
                self.text(*[0] * self.rng.randint(1, 4))
                self.segments.append(["video", 1, *sides, 0, 0])
                self.ids += [IDS["video"]] * tokens
            return self.text(0)
        sound = self.sound() if self.with_sound else 0
        self.text(IDS["vision_start"], *[IDS["audio_start"]] * self.with_sound)
        self.segments.append(["video", frames, *sides, self.seconds[-1], sound])
        self.ids += [IDS["video"]] * tokens * steps + [IDS["audio"]] * sound
        return self.text(*[0] * (1 + self.with_sound))

    def record(self):
        ids = torch.tensor([self.ids])
        args = {
            f"{kind}_grid_thw": torch.tensor(g) if g else None for kind, g in self.grids.items()
        }
        seconds = torch.tensor(self.seconds)
        if self.name in OMNI:
            args.update(use_audio_in_video=self.with_sound, second_per_grids=seconds)
            args.update(audio_seqlens=torch.tensor(self.audio))
        else:
            args.update(mm_token_type_ids=ids * (ids <= 2), second_per_grid_ts=seconds)
        found, delta = self.model.get_rope_index(ids, attention_mask=torch.ones_like(ids), **args)
        after = delta.item() + len(self.ids)
        if self.name == "glm_image":
            after = self.model._cached_decode_position_ids[0, 0, 0].item()
        return dict(segments=self.segments, axes=[runs(a) for a in found[:, 0]], next=short(after))


def short(value):
    return int(value) if value == int(value) else round(value, 5)


def runs(values):
    """Each run is its first value, its step of 0 or 1, and its length."""
    found = []
    for value in values.tolist():
        first, step, length = found[-3:] or (0, 0, 0)
        if length == 1 and value == first + 1:
            found[-2] = step = 1
        if length and value == first + step * length:
            found[-1] += 1
        else:
            found += [value, 0, 1]
    return [short(number) for number in found]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path(__file__).parents[1] / "prompts")
    parser.add_argument("--times", type=int, default=1, help="record so many times more prompts")
    args = parser.parse_args()
    lines = []
    for name in TYPES:
        rng = random.Random(name)
        count = 10 if name in OMNI else 4 if name in WHOLE_VIDEOS else 2
        for index in range(count * args.times):
            keys = changed_keys(name, rng) if index % 2 else {}
            case = Prompt(name, bare_model(name, keys), rng).record()
            if name in TEXT_CONFIGS:
                holder = keys.setdefault("thinker_config", {}) if name in OMNI else keys
                holder["text_config"] = TEXT_CONFIGS[name]
            case = dict(config=dict(model_type=name, **keys), **case)
            lines.append(json.dumps(case, separators=(",", ":")))
    cases = ",\n".join(lines)
    text = f'{{"transformers":"{transformers.__version__}","cases":[\n{cases}\n]}}\n'
    (args.folder / "transformers.json").write_text(text)


if __name__ == "__main__":
    main()
