"""Times fastrope on a GPU beside a copy of the same bytes and the peers that are installed."""

import argparse
import ctypes
import importlib
import importlib.util
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from typing import Any

torch: Any = importlib.import_module("torch")

BASE = 500000.0
EPSILON = 1e-6
FIRST_POSITION = 100

Run = Callable[[], object]


@dataclass
class Shape:
    name: str
    tokens: tuple[int, ...] = (3, 300, 30000)
    dtype: str = "bfloat16"
    q_heads: int = 32
    k_heads: int = 8
    head_dim: int = 128
    rotary_dim: int = 0
    interleaved: bool = False
    fused: bool = False


ALL_SIZES = (1, 16, 128, 512, 4096, 32768)
SHAPES = (
    Shape("bf16", ALL_SIZES),
    Shape("f32", ALL_SIZES, dtype="float32"),
    Shape("fused", ALL_SIZES, fused=True),
    Shape("interleaved", interleaved=True),
    Shape("first 64 channels", rotary_dim=64),
    Shape("14 + 2 heads of 64", (3, 300, 120000), q_heads=14, k_heads=2, head_dim=64),
    Shape("8 + 1 heads of 256", (3, 300, 60000), q_heads=8, k_heads=1, head_dim=256),
    Shape("16 + 16 heads of 80", (3, 300, 60000), q_heads=16, k_heads=16, head_dim=80),
    Shape("16 + 16 heads of 72", (3, 300, 60000), q_heads=16, k_heads=16, head_dim=72),
)


class Workload:
    """Q and K, rotated in place; if fused, normalised first and with K written to a cache."""

    def __init__(self, shape: Shape, tokens: int) -> None:
        self.shape = shape
        self.rotary_dim = shape.rotary_dim or shape.head_dim
        dtype = getattr(torch, shape.dtype)
        self.q = torch.randn(tokens, shape.q_heads, shape.head_dim, dtype=dtype)
        self.k = torch.randn(tokens, shape.k_heads, shape.head_dim, dtype=dtype)
        self.cache = torch.empty_like(self.k)
        # Of size 1, so that repeated runs stay in range.
        self.weights = torch.randn(shape.head_dim).sign()
        self.positions = torch.arange(tokens) + FIRST_POSITION
        self.slots = torch.randperm(tokens)
        pairs = self.rotary_dim // 2
        frequencies = BASE ** -(torch.arange(pairs, dtype=torch.float64) / pairs)
        angles = torch.arange(FIRST_POSITION + tokens)[:, None] * frequencies
        self.table = torch.cat([angles.cos(), angles.sin()], -1).float()

    def formula(self, x: Any) -> Any:
        x = x.float()
        if self.shape.fused:
            x = x * torch.rsqrt(x.square().mean(-1, keepdim=True) + EPSILON) * self.weights
        cos, sin = self.table[self.positions, None].chunk(2, -1)
        x, rest = x[..., : self.rotary_dim], x[..., self.rotary_dim :]
        u, v = (x[..., ::2], x[..., 1::2]) if self.shape.interleaved else x.chunk(2, -1)
        turned = [u * cos - v * sin, v * cos + u * sin]
        if self.shape.interleaved:
            turned = [torch.stack(turned, -1).flatten(-2)]
        return torch.cat([*turned, rest] if rest.numel() else turned, -1)

    def is_done_by(self, run: Run) -> bool:
        """`run` returns the rotated Q and K, if they are not in place."""
        expected = [self.formula(self.q), self.formula(self.k)]
        self.cache.fill_(float("nan"))
        returned = run()
        q, k = returned if isinstance(returned, tuple) else (self.q, self.k)
        results = (q, self.cache[self.slots] if self.shape.fused else k)
        return all(
            (actual - wanted).norm() / wanted.norm() < 1e-2
            for actual, wanted in zip(results, expected, strict=True)
        )


Contender = Callable[[Workload], Run | None]


class Arguments(ctypes.Structure):
    _fields_ = (("sizes", ctypes.c_int64 * 7), ("arrays", ctypes.c_void_p * 6))


class Step(IntEnum):
    ROTATE = 0
    FUSED = 1
    NORMALISE = 2
    STORE = 3


def our_steps(library: ctypes.CDLL, w: Workload, *steps: Step) -> Run:
    shape = w.shape
    sizes = (*w.q.shape[:2], shape.k_heads, shape.head_dim, w.rotary_dim, shape.interleaved)
    arrays = tuple(x.data_ptr() for x in (w.positions, w.q, w.k, w.weights, w.cache, w.slots))
    arguments = ctypes.byref(Arguments((w.q.element_size(), *sizes), arrays))
    library.upload.restype = ctypes.c_void_p
    library.run.restype = ctypes.c_char_p
    plan = ctypes.c_void_p(library.upload(arguments, ctypes.c_double(BASE)))

    def run() -> None:
        stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
        for step in steps:
            if (message := library.run(stream, plan, arguments, step.value)) != b"ok":
                raise SystemExit(message.decode())

    return run


def fastrope(library: ctypes.CDLL, w: Workload) -> Run:
    return our_steps(library, w, Step.FUSED if w.shape.fused else Step.ROTATE)


def our_chain(library: ctypes.CDLL, w: Workload) -> Run | None:
    return our_steps(library, w, Step.NORMALISE, Step.ROTATE, Step.STORE) if w.shape.fused else None


def flashinfer(by_table: bool, w: Workload) -> Run | None:
    shape = w.shape
    if shape.dtype == "float32" or shape.head_dim not in (64, 128, 256):
        return None
    peer = importlib.import_module("flashinfer")
    weights = w.weights.to(w.q.dtype)
    positions = w.positions.int()

    def run() -> None:
        for x in (w.q, w.k) if shape.fused else ():
            peer.norm.rmsnorm(x, weights, EPSILON, out=x)
        if by_table:
            q, k, is_half = w.q.flatten(1), w.k.flatten(1), not shape.interleaved
            peer.rope.apply_rope_with_cos_sin_cache_inplace(
                positions, q, k, shape.head_dim, w.table, is_half
            )
        else:
            peer.rope.apply_rope_pos_ids_inplace(
                w.q, w.k, positions, w.rotary_dim, shape.interleaved, rope_theta=BASE
            )
        if shape.fused:
            # In 16-byte elements, which is PyTorch's fastest scatter.
            w.cache.view(torch.complex128).index_copy_(0, w.slots, w.k.view(torch.complex128))

    return run


def liger(w: Workload) -> Run | None:
    if w.shape.fused or w.shape.interleaved:
        return None
    peer = importlib.import_module("liger_kernel.ops.rope")
    cos, sin = (half.tile(2)[None].to(w.q.dtype) for half in w.table[w.positions].chunk(2, -1))
    q, k = (x[None].transpose(1, 2) for x in (w.q, w.k))
    return lambda: tuple(x[0].transpose(0, 1) for x in peer.rope_forward(q, k, cos, sin)[:2])


def torch_compile(w: Workload) -> Run:
    def rotation() -> object:
        q, k = (w.formula(x).to(x.dtype) for x in (w.q, w.k))
        if not w.shape.fused:
            return q, k
        w.cache.index_copy_(0, w.slots, k)
        return q, None

    torch.compiler.reset()
    # Combo kernels let Q and K share a launch.
    compiled: Run = torch.compile(rotation, dynamic=False, options={"combo_kernels": True})
    return compiled


def copy(w: Workload) -> Run:
    source = torch.cat([w.q, w.k], 1)[..., : w.rotary_dim].contiguous()
    destination = torch.empty_like(source)
    return lambda: destination.copy_(source)


def microseconds(w: Workload, run: Run) -> float:
    calls = 4 if w.q.nbytes > 100e6 else 64
    run()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(calls):
            run()
    events = [torch.cuda.Event(enable_timing=True) for _ in range(22)]
    for event in events:
        graph.replay()
        event.record()
    torch.cuda.synchronize()
    times = [start.elapsed_time(end) for start, end in zip(events, events[1:], strict=False)]
    return float(statistics.median(times)) * 1000 / calls


def print_table(contenders: dict[str, Contender]) -> None:
    print(f"| {torch.cuda.get_device_name()}, µs | Tokens | copy | {' | '.join(contenders)} |")
    print("|-|" + "-:|" * (len(contenders) + 2))
    for shape in SHAPES:
        for tokens in shape.tokens:
            w = Workload(shape, tokens)
            cells = [f"{microseconds(w, copy(w)):.2f}"]
            for make in contenders.values():
                run = make(w)
                cells.append(
                    ""
                    if not run
                    else f"{microseconds(w, run):.2f}"
                    if w.is_done_by(run)
                    else "wrong"
                )
            print(f"| {shape.name} | {tokens} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", help="the path of libfastrope-bench-cuda.so")
    library = ctypes.CDLL(parser.parse_args().library)
    torch.set_default_device("cuda")
    contenders: dict[str, Contender] = {
        "fastrope": partial(fastrope, library),
        "fastrope in three calls": partial(our_chain, library),
        "torch.compile": torch_compile,
    }
    peers: dict[str, dict[str, Contender]] = {
        "flashinfer": {
            "FlashInfer": partial(flashinfer, False),
            "FlashInfer with a table": partial(flashinfer, True),
        },
        "liger_kernel": {"Liger": liger},
    }
    for package, more in peers.items():
        if importlib.util.find_spec(package):
            contenders |= more
        else:
            print(f"{package} is not installed.")
    print_table(contenders)


if __name__ == "__main__":
    main()
