"""Runs fastrope-search as a user would. Arguments: the program."""

import json
import math
import os
import re
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROGRAM = sys.argv.pop(1)
WIDTH = 4
TRAINED = 4
TEXT = bytes((i * i + 37 * i) % 251 + 5 for i in range(9 * 4 * TRAINED))


def embedding(token):
    return [(token * (channel + 3) % 17 - 7.5) / 8 for channel in range(WIDTH)]


def save_model(folder, vocabulary):
    """Its layer adds nothing, so each token alone predicts the next."""
    config = dict(
        model_type="llama",
        hidden_size=WIDTH,
        intermediate_size=WIDTH,
        num_attention_heads=1,
        num_hidden_layers=1,
        vocab_size=vocabulary,
        max_position_embeddings=TRAINED,
        tie_word_embeddings=True,
    )
    rows = [value for token in range(vocabulary) for value in embedding(token)]
    tensors = {"embed_tokens": ([vocabulary, WIDTH], rows), "norm": ([WIDTH], [1] * WIDTH)}
    for name in ("input", "post_attention"):
        tensors[f"layers.0.{name}_layernorm"] = [WIDTH], [1] * WIDTH
    for name in (*(f"self_attn.{x}" for x in "qkvo"), "mlp.gate", "mlp.up", "mlp.down"):
        tensors[f"layers.0.{name}_proj"] = [WIDTH, WIDTH], [0] * WIDTH**2
    header, data = {}, b""
    for name, (shape, values) in tensors.items():
        offsets = [len(data), len(data) + 4 * len(values)]
        header[f"model.{name}.weight"] = dict(dtype="F32", shape=shape, data_offsets=offsets)
        data += struct.pack(f"<{len(values)}f", *values)
    text = json.dumps(header).encode()
    (folder / "model.safetensors").write_bytes(struct.pack("<Q", len(text)) + text + data)
    (folder / "config.json").write_text(json.dumps(config))


def perplexity(text):
    surprise = 0
    for token, following in zip(text, text[1:]):
        size = math.sqrt(sum(x * x for x in embedding(token)) / WIDTH + 1e-6)
        logits = [
            sum(x * y for x, y in zip(embedding(token), embedding(other))) / size
            for other in range(256)
        ]
        surprise += math.log(sum(map(math.exp, logits))) - logits[following]
    return math.exp(surprise / (len(text) - 1))


class Search(unittest.TestCase):
    def run_on(self, text, vocabulary=256, stdout=subprocess.PIPE):
        with tempfile.TemporaryDirectory() as folder:
            save_model(Path(folder), vocabulary)
            Path(folder, "held_out.txt").write_bytes(text)
            command = [PROGRAM, folder, "--rounds", "00"]
            return subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, text=True)

    def test_scores_every_byte_once(self):
        self.assertGreater(max(TEXT[-4 * TRAINED :]), 127)
        done = self.run_on(TEXT)
        self.assertEqual(done.returncode, 0, done.stderr)
        other_text = re.findall(r"\| ([\d.]+) \|\n", done.stdout)
        self.assertEqual(len(other_text), 5)
        expected = perplexity(TEXT[-4 * TRAINED :])
        for printed in other_text:
            self.assertAlmostEqual(float(printed), expected, delta=0.01)

    def test_a_byte_outside_the_vocabulary_is_refused_before_the_search(self):
        done = self.run_on(b"a" * (len(TEXT) - 1) + b"\xe9", vocabulary=128)
        self.assertEqual((done.returncode, done.stderr.count("\n")), (1, 1))
        self.assertIn("byte 233", done.stderr)

    @unittest.skipUnless(os.path.exists("/dev/full"), "needs /dev/full")
    def test_lost_output_is_an_error(self):
        with open("/dev/full", "w") as full:
            done = self.run_on(TEXT, stdout=full)
        self.assertEqual(done.returncode, 1)
        self.assertIn("cannot write", done.stderr)


if __name__ == "__main__":
    unittest.main()
