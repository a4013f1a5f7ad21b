"""Times fastrope on a GPU beside a copy of the same bytes and the peers that are installed.

Usage: time_cuda.py build/release/bench/libfastrope-bench-cuda.so
"""

import ctypes
import importlib
import importlib.util
import statistics
import sys
from collections.abc import Callable
from typing import Any

torch: Any = importlib.import_module("torch")

BASE = 500000.0
EPSILON = 1e-6
FIRST_POSITION = 100
# Larger than any GPU's cache. Inputs that are smaller are timed warm, as after a projection.
LARGE_BYTES = 256 << 20

Run = Callable[[], object]


class Workload:
    """Q and K, rotated in place; if fused, normalised first and with K written to a cache."""

    def __init__(self, dtype: Any, tokens: int, fused: bool) -> None:
        self.fused = fused
        self.q = torch.randn(tokens, 32, 128, dtype=dtype)
        self.k = torch.randn(tokens, 8, 128, dtype=dtype)
        self.cache = torch.full_like(self.k, float("nan"))
        self.weights = torch.randn(128).sign()  # Of size 1, so that repeated runs stay in range.
        self.positions = torch.arange(tokens) + FIRST_POSITION
        self.slots = torch.randperm(tokens)
        frequencies = BASE ** -(torch.arange(64, dtype=torch.float64) / 64)
        angles = torch.arange(FIRST_POSITION + tokens)[:, None] * frequencies
        self.table = torch.cat([angles.cos(), angles.sin()], -1).float()

    def formula(self, x: Any) -> Any:
        x = x.float()
        if self.fused:
            x = x * torch.rsqrt(x.square().mean(-1, keepdim=True) + EPSILON) * self.weights
        cos, sin = self.table[self.positions, None].chunk(2, -1)
        u, v = x.chunk(2, -1)
        return torch.cat([u * cos - v * sin, v * cos + u * sin], -1)

    def check(self, name: str, run: Run) -> None:
        """`run` returns the rotated Q and K; a K of None is in the cache."""
        expected = [self.formula(self.q), self.formula(self.k)]
        self.cache.fill_(float("nan"))
        results: Any = run()
        for actual, wanted in zip(results, expected, strict=True):
            actual = self.cache[self.slots] if actual is None else actual
            if not (actual - wanted).norm() / wanted.norm() < 1e-2:
                raise SystemExit(f"{name} gives a wrong result")


def fastrope(w: Workload) -> Run:
    rotate = ctypes.CDLL(sys.argv[1]).rotate
    rotate.argtypes = [ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64, *[ctypes.c_void_p] * 6]
    rotate.restype = ctypes.c_char_p
    tensors = [w.positions, w.q, w.k, w.weights, w.cache if w.fused else None, w.slots]
    pointers = [None if tensor is None else tensor.data_ptr() for tensor in tensors]

    def run() -> object:
        stream = torch.cuda.current_stream().cuda_stream
        message = rotate(stream, w.q.element_size(), len(w.q), *pointers)
        if message != b"ok":
            raise SystemExit(message.decode())
        return w.q, None if w.fused else w.k

    return run


def chain(w: Workload, normalise: Callable[[Any], object], rotate: Run) -> Run:
    def run() -> object:
        if w.fused:
            normalise(w.q)
            normalise(w.k)
        rotate()
        if w.fused:
            w.cache.index_copy_(0, w.slots, w.k)
        return w.q, None if w.fused else w.k

    return run


def flashinfer(w: Workload) -> Run | None:
    if w.q.dtype == torch.float32:
        return None
    peer = importlib.import_module("flashinfer")
    weights = w.weights.to(w.q.dtype)
    arguments = (w.positions, w.q.flatten(1), w.k.flatten(1), 128, w.table)
    return chain(
        w,
        lambda x: peer.norm.rmsnorm(x, weights, EPSILON, out=x),
        lambda: peer.rope.apply_rope_with_cos_sin_cache_inplace(*arguments),
    )


def liger(w: Workload) -> Run | None:
    if w.fused:
        return None
    peer = importlib.import_module("liger_kernel.ops.rope")
    cos, sin = (half.tile(2)[None].to(w.q.dtype) for half in w.table[w.positions].chunk(2, -1))
    q, k = (x[None].transpose(1, 2) for x in (w.q, w.k))
    return lambda: [x[0].transpose(0, 1) for x in peer.rope_forward(q, k, cos, sin)[:2]]


def torch_compile(w: Workload) -> Run:
    def rotation() -> object:
        q, k = (w.formula(x).to(x.dtype) for x in (w.q, w.k))
        if not w.fused:
            return q, k
        w.cache.index_copy_(0, w.slots, k)
        return q, None

    torch.compiler.reset()
    compiled: Run = torch.compile(rotation, dynamic=False)
    return compiled


def copy(w: Workload) -> Run:
    source = torch.cat([w.q, w.k], 1)
    destination = torch.empty_like(source)
    return lambda: destination.copy_(source)


def microseconds(w: Workload, run: Run) -> float:
    calls = 4 if w.q.nbytes > LARGE_BYTES else 64
    run()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(calls):
            run()
    times = []
    for _ in range(21):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end) * 1000 / calls)
    return float(statistics.median(times))


def main() -> None:
    torch.set_default_device("cuda")
    contenders: dict[str, Callable[[Workload], Run | None]] = {
        "fastrope": fastrope,
        "torch.compile": torch_compile,
    }
    for package, prepare in (("flashinfer", flashinfer), ("liger_kernel", liger)):
        if importlib.util.find_spec(package):
            contenders[package] = prepare
        else:
            print(f"{package} is not installed")

    print(f"\n| {torch.cuda.get_device_name()}, microseconds | copy | {' | '.join(contenders)} |")
    print("|-|" + "-:|" * (len(contenders) + 1))
    for dtype, fused in ((torch.bfloat16, False), (torch.float32, False), (torch.bfloat16, True)):
        for tokens in (1, 16, 512, 4096, 32768):
            w = Workload(dtype, tokens, fused)
            cells = [f"{microseconds(w, copy(w)):.2f}"]
            for name, make in contenders.items():
                run = make(w)
                if run:
                    w.check(name, run)
                cells.append(f"{microseconds(w, run):.2f}" if run else "")
            print(
                f"| {'fused' if fused else 'rotate'} {dtype} {tokens} | {' | '.join(cells)} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
