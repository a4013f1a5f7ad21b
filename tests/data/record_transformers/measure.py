"""Finds the rotation in each layer from what the layer does to unit vectors."""

import contextlib

import numpy as np
import torch
from rig import Rig, attends, load_config, text_config

FIRST_POSITIONS = 11  # No model has this many heads, so the tokens' axis can be told by its size.


def rounded(value):
    return float(f"{value:.8g}")


def pattern(channels):
    """One token, whose channels all differ."""
    return 0.5 + np.fmod(0.6180339887 * np.arange(1, channels + 1), 1.0)[None] / 2


@contextlib.contextmanager
def without_magnitude(rig):
    """Divides what the rotary modules return by their cosine at the first token, position 0."""

    def divide(module, args, result):
        if torch.is_tensor(result):
            return result / result.flatten()[0].abs()
        cosine = max(table.flatten()[0] for table in result)
        return tuple(table / cosine for table in result)

    with contextlib.ExitStack() as stack:
        for rotary in rig.rotaries:
            stack.enter_context(rotary.register_forward_hook(divide))
        yield


class Probe:
    """Runs the rig with a last token at `seq_len - 1`, which length-dependent scalings react to."""

    def __init__(self, rig, seq_len, of_indexer):
        self.rig, self.seq_len, self.of_indexer = rig, seq_len, of_indexer
        self.first = np.outer(np.arange(FIRST_POSITIONS), np.arange(1, rig.axes + 1))

    def run(self, positions, patterns):
        last = np.full((1, self.rig.axes), self.seq_len - 1)
        patterns = {i: np.vstack([x, x[:1]]) if len(x) > 1 else x for i, x in patterns.items()}
        caught = self.rig.run(np.vstack([positions, last]), patterns, self.of_indexer)
        for result in caught.values():
            result.query = result.query[:-1]
        return caught

    def matrix(self, layer, channels, position):
        """Row c is what becomes of the unit vector of channel c."""
        return self.run(np.tile(position, (channels, 1)), {layer: np.eye(channels)})[layer].query

    def order(self, layer, channels):
        """Where each channel ends up: some models write all first members of pairs, then the rest."""
        return np.abs(self.matrix(layer, channels, [0] * self.rig.axes)).argmax(axis=1)

    def rotation(self, layer, sample):
        channels, axes = sample.query.shape[1], self.rig.axes
        x = pattern(channels)
        order = self.order(layer, channels)
        steps = np.array([self.matrix(layer, channels, unit) for unit in np.eye(axes, dtype=int)])
        steps = steps[:, :, order]
        axis, u, v = np.nonzero(np.triu(steps, 1))
        if len(u) == 0:
            return None
        axis, u, v = (values[np.argsort(u)] for values in (axis, u, v))
        if len(set(u) | set(v)) != 2 * len(u) or (steps[axis, u, v] != -steps[axis, v, u]).any():
            raise ValueError("the layer does not turn pairs of channels")
        is_half = v[0] - u[0] > 1
        pairs = int(v[0] - u[0] if is_half else (u[-1] - u[0]) // 2 + 1)
        index = (u - u[0]) // (1 if is_half else 2)
        frequencies, axis_of_pair = np.zeros(pairs), np.zeros(pairs, int)
        frequencies[index] = np.arctan2(steps[axis, u, v], steps[axis, u, u])
        axis_of_pair[index] = axis
        with without_magnitude(self.rig):
            plain = self.run(self.first, {layer: x})[layer].query
        channel = order[u[0]]
        return dict(
            head_dim=channels,
            rotary_dim=2 * pairs,
            rotary_offset=int(u[0]),
            pairing="half" if is_half else "interleaved",
            magnitude=rounded(sample.query[0, channel] / plain[0, channel]),
            softmax_multiplier=self.softmax_multiplier(sample),
            axis_of_pair=axis_of_pair.tolist() if axes > 1 else None,
            inv_freq=[rounded(frequency) for frequency in frequencies],
        )

    def softmax_multiplier(self, sample):
        if self.of_indexer or "yarn_apply_mscale" not in vars(self.rig.module):
            return 1.0
        return rounded(sample.softmax_scale * np.sqrt(sample.query.shape[1]))

    def each_layer(self, layers):
        """{layer: (its rotation or None, the query's gain at the first positions or None)}"""
        if not layers:
            return {}
        sizes = self.run(self.first, {i: np.ones((1, 1)) for i in layers})
        if not sizes:
            raise ValueError("no layer reached its attention product")
        samples = self.run(self.first, {i: pattern(s.query.shape[1]) for i, s in sizes.items()})
        if not all(np.any(sample.query) for sample in samples.values()):
            raise ValueError("the probe did not reach the query")
        known, results = {}, {}
        for layer, sample in samples.items():
            key = sample.query.tobytes(), sample.softmax_scale
            if key not in known:
                gain = np.linalg.norm(sample.query, axis=1) / np.linalg.norm(sample.query[0])
                gain = [rounded(g) for g in gain] if np.ptp(gain) > 1e-5 else None
                known[key] = self.rotation(layer, sample), gain
            results[layer] = known[key]
        return results


def measure(config, seq_len):
    """For each layer, its rotation, its indexer's and its query scale, or None where it has none."""
    rig = Rig(text_config(load_config(config)))
    layers = range(len(rig.layers))
    own = Probe(rig, seq_len, False).each_layer([i for i in layers if attends(rig.layers[i])])
    indexers = Probe(rig, seq_len, True).each_layer([i for i in own if rig.indexer(i)])
    nothing = None, None
    return dict(
        layers=[own.get(i, nothing)[0] for i in layers],
        indexers=[indexers.get(i, nothing)[0] for i in layers],
        query_scales=[own.get(i, nothing)[1] for i in layers],
    )
