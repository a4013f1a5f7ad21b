#!/usr/bin/env python3
"""Runs fastrope-decoder beside transformers in float32, and fails unless they agree.

Also reports how far the logits move when positions start at ten million, and RoPE's share of the
decoder's time.
"""

import argparse
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import numpy.typing as npt
import torch
from huggingface_hub import snapshot_download
from transformers import AutoModelForCausalLM, AutoTokenizer

NEW_TOKENS = 64
TOLERANCE = 1e-3
FAR = "10000000"
PROMPTS = [
    "The capital of France is",
    'def fibonacci(n):\n    """Returns the n-th Fibonacci number."""\n',
    " ".join(
        f"On day {day} the ferry left at {day % 12 + 1} and carried {day * 37 % 90 + 10} people."
        for day in range(1, 61)
    ),
]

Logits = npt.NDArray[np.float32]


@dataclass
class Run:
    logits: Logits
    printed: str
    profile: str


def run_decoder(program: Path, folder: Path, ids: list[int], *options: str) -> Run:
    with tempfile.TemporaryDirectory() as scratch:
        logits = Path(scratch, "logits")
        command = [str(program), str(folder), *map(str, ids), "--logits", str(logits), *options]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode != 0:
            sys.exit(done.stderr)
        values = np.fromfile(logits, np.float32).reshape(len(ids), -1)
        return Run(values, done.stdout, "; ".join(done.stderr.splitlines()))


def run_transformers(model: torch.nn.Module, ids: list[int]) -> tuple[Logits, list[int]]:
    """Greedy by hand, so that no end-of-text token or sampling setting interferes."""
    output = model(torch.tensor([ids]))
    logits = output.logits[0].numpy()
    generated: list[int] = []
    for _ in range(NEW_TOKENS):
        generated.append(int(output.logits[0, -1].argmax()))
        output = model(torch.tensor([generated[-1:]]), past_key_values=output.past_key_values)
    return logits, generated


def distance(a: Logits, b: Logits) -> float:
    return float(np.abs(a - b).max())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("decoder", type=Path, help="the fastrope-decoder program")
    parser.add_argument(
        "--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="a name or a folder"
    )
    arguments = parser.parse_args()
    folder = Path(arguments.model)
    if not folder.is_dir():
        folder = Path(
            snapshot_download(arguments.model, allow_patterns=["*.json", "*.safetensors"])
        )
    torch.set_grad_enabled(False)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)

    agreed = True
    for prompt in PROMPTS:
        ids = tokenizer.encode(prompt)
        logits, generated = run_transformers(model, ids)
        program = (arguments.decoder, folder, ids)
        ours = run_decoder(*program, "--generate", str(NEW_TOKENS), "--profile")
        difference = distance(ours.logits, logits)
        same_tokens = list(map(int, ours.printed.split())) == generated
        agreed = agreed and same_tokens and difference <= TOLERANCE
        print(
            f"{len(ids)} tokens: logits differ by {difference:.1e}, same {NEW_TOKENS} greedy tokens: {same_tokens}"
        )
        print(f"  {ours.profile}")
        for name, options in (("exact", []), ("float32", ["--float-angles"])):
            near = run_decoder(*program, *options)
            far = run_decoder(*program, *options, "--start", FAR)
            print(
                f"  {name} angles, from position {FAR}: logits move by {distance(far.logits, near.logits):.1e},"
                f" perplexity {near.printed.strip()} becomes {far.printed.strip()}",
                flush=True,
            )
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main())
