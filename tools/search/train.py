#!/usr/bin/env python3
"""Trains a tiny byte-level Llama on short sequences, for fastrope-search to extend.

The text is the language reference that comes with Python. Its last twentieth is kept out of
training, and saved beside the model as held_out.txt.
"""

import argparse
import tempfile
from pathlib import Path
from pydoc_data.topics import topics

import torch
from transformers import LlamaConfig, LlamaForCausalLM

LENGTH = 64
BATCH = 32
STEPS = 1500


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to save the model")
    folder = parser.parse_args().folder
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        parser.error(f"cannot write to {folder}: {error.strerror}")

    # Topics repeat each other's paragraphs, which would leak into the held-out text.
    paragraphs = dict.fromkeys("\n\n".join(topics.values()).split("\n\n"))
    text = " ".join(" ".join(paragraphs).split()).encode("ascii", "ignore")
    split = len(text) * 19 // 20
    windows = torch.tensor(list(text[:split])).unfold(0, LENGTH, 1)

    torch.manual_seed(1)
    config = LlamaConfig(
        vocab_size=128,
        hidden_size=64,
        intermediate_size=192,
        num_hidden_layers=2,
        num_attention_heads=2,
        max_position_embeddings=LENGTH,
    )
    model = LlamaForCausalLM(config)
    optimizer = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 1e-2, total_steps=STEPS)
    for step in range(1, STEPS + 1):
        ids = windows[torch.randint(len(windows), (BATCH,))]
        loss = model(ids, labels=ids).loss
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        if step % 250 == 0:
            print(f"step {step} of {STEPS}: perplexity {loss.exp().item():.2f}", flush=True)
    model.save_pretrained(folder)
    (folder / "held_out.txt").write_bytes(text[split:])


if __name__ == "__main__":
    main()
