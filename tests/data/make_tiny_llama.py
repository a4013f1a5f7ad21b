#!/usr/bin/env python3
"""Saves a tiny random Llama with YaRN in tiny_llama/, with the logits that transformers gives."""

import json
from pathlib import Path

import torch
from transformers import LlamaConfig, LlamaForCausalLM

torch.manual_seed(1)
torch.set_grad_enabled(False)
folder = Path(__file__).parent / "tiny_llama"
config = LlamaConfig(
    vocab_size=24,
    hidden_size=32,
    intermediate_size=48,
    num_hidden_layers=2,
    num_attention_heads=4,
    num_key_value_heads=2,
    head_dim=16,
    max_position_embeddings=128,
    initializer_range=0.25,
    rope_parameters=dict(
        rope_type="yarn",
        rope_theta=1000.0,
        factor=4.0,
        original_max_position_embeddings=32,
        beta_fast=4.0,
    ),
)
model = LlamaForCausalLM(config)
for name, weights in model.named_parameters():
    if "norm" in name:
        weights.uniform_(0.5, 1.5)
model.to(torch.bfloat16).save_pretrained(folder)
(folder / "generation_config.json").unlink()

model = LlamaForCausalLM.from_pretrained(folder, dtype=torch.float32)
ids = torch.randint(config.vocab_size, (1, 48))
output = model(ids, labels=ids)
sequence = ids
for _ in range(12):
    sequence = torch.cat([sequence, model(sequence).logits[:, -1:].argmax(-1)], 1)
expected = dict(
    ids=ids[0].tolist(),
    logits=[round(value, 6) for value in output.logits.flatten().tolist()],
    perplexity=output.loss.exp().item(),
    generated=sequence[0, 48:].tolist(),
)
(folder / "expected.json").write_text(json.dumps(expected) + "\n")
