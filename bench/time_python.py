"""Times fastrope.rotate beside PyTorch, on one thread, with the whole cost of each call.

All sides get the same tensors: 32 + 8 heads of 128, in half pairing. PyTorch is given its cos and
sin ready made. The floor negates both tensors in place. Prints a Markdown table.
"""

import statistics
import timeit
from collections.abc import Callable
from functools import partial

import fastrope
import torch

Run = Callable[[], object]
PLAN = fastrope.make_plan(128, 500000.0, "half")


def eager(q: torch.Tensor, k: torch.Tensor, cos: torch.Tensor, sin: torch.Tensor) -> object:
    return [x * cos + torch.cat((-x[..., 64:], x[..., :64]), -1) * sin for x in (q, k)]


def in_place(q: torch.Tensor, k: torch.Tensor, cos: torch.Tensor, sin: torch.Tensor) -> None:
    cos, sin = cos[..., :64], sin[..., :64]
    for x in (q, k):
        u, v = x.chunk(2, -1)
        x.copy_(torch.cat((u * cos - v * sin, v * cos + u * sin), -1))


def microseconds(runs: list[Run], calls: int) -> list[float]:
    """The median of each, over rounds in which they take turns."""
    for run in runs:
        run()
    rounds = [[timeit.timeit(run, number=calls) for run in runs] for _ in range(7)]
    return [statistics.median(times) / calls * 1e6 for times in zip(*rounds)]


def row(dtype: torch.dtype, tokens: int) -> str:
    q, k = (torch.randn(1, tokens, heads, 128).to(dtype) for heads in (32, 8))
    positions = torch.arange(1000, 1000 + tokens)
    tables = fastrope.cos_sin(PLAN, positions, layout="doubled")
    cos, sin = (torch.from_numpy(table).to(dtype)[:, None] for table in tables)
    torch.compiler.reset()
    compiled = (torch.compile(function, dynamic=False) for function in (eager, in_place))
    runs: list[Run] = [
        lambda: fastrope.rotate(PLAN, positions, q, k, layout="bshd"),
        lambda: (q.neg_(), k.neg_()),
        *(partial(function, q, k, cos, sin) for function in (eager, *compiled)),
    ]
    ours, floor, plain, *fused = microseconds(runs, 500 if tokens == 1 else 1)
    ratios = " | ".join(f"{time / ours:.2f}×" for time in (plain, min(fused), floor))
    return f"| {str(dtype).removeprefix('torch.')} | {tokens:,} | {ours:,.1f} µs | {ratios} |"


if __name__ == "__main__":
    torch.set_num_threads(1)
    print("| Type | Tokens | `rotate` | Eager | Compiled | Floor |\n|-|-|-|-|-|-|")
    for dtype in (torch.float32, torch.bfloat16):
        for tokens in (1, 4096):
            print(row(dtype, tokens), flush=True)
