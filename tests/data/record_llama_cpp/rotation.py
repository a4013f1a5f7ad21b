"""One layer's rotation, from the arguments of its ROPE nodes."""

import math
import struct
from dataclasses import dataclass


def f32(number):
    return struct.unpack("f", struct.pack("f", number))[0]


def shortest(value):
    """The fewest digits that give the same f32."""
    if not isinstance(value, float):
        return value
    return next(short for n in range(1, 10) if f32(short := float(f"{value:.{n}g}")) == f32(value))


@dataclass
class Rotation:
    args: dict
    head_dim: int
    offset: int
    half: bool
    axis_of_pair: list | None
    softmax_multiplier: float
    rounded_ramp: bool = True

    @classmethod
    def of_nodes(cls, nodes, softmax_scale, tensors):
        """Checks that Q and K agree, and that the formulas below give what the op computed."""
        args, op = nodes[0]["args"], nodes[0]["op"]
        assert len(nodes) <= 2 and all(node["args"] == args for node in nodes), nodes
        axes = [axis for axis, _, _ in op["turns"]] if "sections" in args else None
        rotation = cls(args, args["ne0"], 0, op["half"], axes, 1.0)
        query = max(nodes, key=lambda node: node["heads"])
        if 0 < query["offset"] == query["stride"] - args["ne0"]:  # MLA: the tail of each head.
            rotation.head_dim, rotation.offset = query["stride"], query["offset"]
            rotation.softmax_multiplier = round(softmax_scale * math.sqrt(query["stride"]), 6)
        for (_, angle, length), speed in zip(op["turns"], rotation.speeds(tensors), strict=True):
            assert math.isclose(angle, speed, rel_tol=2e-6), (angle, speed)
            assert math.isclose(length, rotation.magnitude(), rel_tol=2e-6)
        return rotation

    def kept(self, pair):
        """The share of a pair's frequency that YaRN leaves unscaled."""
        args = self.args
        if not args["ext_factor"]:
            return 0
        low, high = (
            args["n_dims"] / 2 * math.log(args["n_ctx_orig"] / math.tau / turns, args["freq_base"])
            for turns in (args["beta_fast"], args["beta_slow"])
        )
        if self.rounded_ramp:
            low, high = math.floor(low), math.ceil(high)
        low, high = max(low, 0), min(high, args["n_dims"] - 1)
        return args["ext_factor"] * (1 - min(1, max(0, (pair - low) / max(0.001, high - low))))

    def speeds(self, tensors):
        args = self.args
        pairs = args["n_dims"] // 2
        divisors = tensors.get(args.get("freq_factors"), [1] * pairs)
        return [
            args["freq_base"] ** (-pair / pairs)
            / f32(divisors[pair])
            * (self.kept(pair) + (1 - self.kept(pair)) * args["freq_scale"])
            for pair in range(pairs)
        ]

    def magnitude(self):
        gain = 1 - 0.1 * math.log(self.args["freq_scale"]) if self.args["ext_factor"] else 1
        return self.args["attn_factor"] * gain

    def described(self, tensors):
        return {
            "ggml_args": {name: shortest(value) for name, value in self.args.items()},
            "head_dim": self.head_dim,
            "rotary_dim": self.args["n_dims"],
            "rotary_offset": self.offset,
            "pairing": "half" if self.half else "interleaved",
            "inv_freq": [float(f"{speed:.8g}") for speed in self.speeds(tensors)],
            "axis_of_pair": self.axis_of_pair,
            "magnitude": float(f"{self.magnitude():.7g}"),
            "softmax_multiplier": self.softmax_multiplier,
        }
