"""OpenVINO, vLLM and torch.compile, prepared on the benchmark's own memory.

Each gives a call on the workload and the same call on one head of one token. The benchmark
subtracts the second, which takes out Python and all of the peer's cost per call.
"""

import functools
import importlib
import importlib.util
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from unittest import mock

import numpy as np

# A smaller job is lost in the noise of the subtraction.
FEWEST_HEADS = 32


@dataclass
class Placement:
    start: int
    heads: int
    token_stride: int
    head_stride: int


@dataclass
class Workload:
    type: str
    half: bool
    head_dim: int
    rotary_dim: int
    rotary_offset: int
    q: Placement
    k: Placement
    dense: bool
    in_place: bool
    threads: int
    repeats: int
    positions: list[int]
    rows: memoryview
    output: memoryview
    cos: memoryview
    sin: memoryview

    @property
    def tokens(self) -> int:
        return len(self.positions)

    @property
    def heads(self) -> int:
        return self.q.heads + self.k.heads

    @property
    def head_major(self) -> bool:
        return self.q.head_stride > self.head_dim

    def tables(self) -> list[Any]:
        return [np.frombuffer(t).reshape(-1, self.rotary_dim // 2) for t in (self.cos, self.sin)]


@dataclass
class Job:
    run: Callable[[], object]
    idle: Callable[[], object]
    repeats: int = 1
    out_of_place: bool = False


def tensor(workload: Workload, memory: memoryview) -> Any:
    torch = importlib.import_module("torch")
    torch.set_num_threads(workload.threads)
    names = {"f32": "float32", "f16": "float16", "bf16": "bfloat16", "f64": "float64"}
    return torch.frombuffer(memory, dtype=getattr(torch, names[workload.type]))


def vllm(workload: Workload) -> Job | None:
    if workload.type == "f64" or workload.head_major or not workload.in_place:
        return None
    if workload.rotary_offset != 0:
        return None
    torch = importlib.import_module("torch")
    importlib.import_module("vllm._C")
    rows = tensor(workload, workload.rows)
    # Its 16-bit stores fault unless they are aligned.
    if (
        workload.type != "f32"
        and (rows.data_ptr() | workload.rotary_dim | 2 * workload.head_dim) % 16
    ):
        return None
    table = torch.from_numpy(np.hstack(workload.tables())).to(rows.dtype)
    # A single token is repeated inside the call, by a stride of zero.
    repeats = workload.repeats**2 if workload.tokens == 1 else 1

    def call(positions: list[int], q_heads: int, k_heads: int) -> Callable[[], object]:
        q, k = (
            rows.as_strided(
                (len(positions), heads * workload.head_dim),
                (at.token_stride if workload.tokens > 1 else 0, 1),
                at.start if heads else 0,
            )
            for at, heads in ((workload.q, q_heads), (workload.k, k_heads))
        )
        arguments = (torch.tensor(positions), q, k, workload.head_dim, table, workload.half)
        return functools.partial(torch.ops._C.rotary_embedding.default, *arguments)

    return Job(
        call(workload.positions * repeats, workload.q.heads, workload.k.heads),
        call(workload.positions[:1], 0, 1),
        repeats,
    )


@functools.cache
def compiled_rotation(half: bool, dtype: Any, tokens: int, heads: int, threads: int) -> Any:
    """Inductor's function for one static shape, and the module that holds its C++ kernel."""
    torch = importlib.import_module("torch")
    make_fx = importlib.import_module("torch.fx.experimental.proxy_tensor").make_fx

    def rotation(x: Any, cos: Any, sin: Any) -> tuple[Any]:
        axis = -2 if half else -1
        u, v = x.unflatten(-1, (2, -1) if half else (-1, 2)).unbind(axis)
        parts = [(u * cos - v * sin).to(dtype), (v * cos + u * sin).to(dtype)]
        return (torch.stack(parts, axis),)

    table = torch.zeros(tokens, 1, 64, dtype=torch.promote_types(dtype, torch.float32))
    example = [torch.zeros(tokens, heads, 128, dtype=dtype), table, table.clone()]
    graph = make_fx(rotation)(*example)
    function = torch._inductor.compile(graph, example, {"cpp.threads": threads})
    return function, torch._inductor.codecache.PyCodeCache.modules[-1]


def bare_kernel(function: Any, module: Any, *inputs: Any) -> tuple[Callable[[], object], Any]:
    """The kernel alone, bound to the buffers of one call of `function`, and that call's result."""
    (name,) = (name for name in vars(module) if name.startswith("cpp_fused"))
    kernel = getattr(module, name)
    with mock.patch.object(module, name, wraps=kernel) as spy:
        (result,) = function(*inputs)
    return functools.partial(kernel, *spy.call_args.args), result


def torch_compile(workload: Workload) -> Job | None:
    # Every shape takes seconds to compile, so only the usual one is tried.
    usual = (workload.heads, workload.head_dim, workload.rotary_dim) == (40, 128, 128)
    if not usual or not workload.dense or workload.head_major:
        return None
    torch = importlib.import_module("torch")
    importlib.import_module("torch._inductor")

    def call(tokens: int, heads: int) -> Callable[[], object]:
        x, output = (
            tensor(workload, memory)[: tokens * heads * 128].view(tokens, heads, 128)
            for memory in (workload.rows, workload.output)
        )
        wide = torch.promote_types(x.dtype, torch.float32)
        cos, sin = (
            torch.from_numpy(table[workload.positions[:tokens], None]).to(wide)
            for table in workload.tables()
        )
        compiled = compiled_rotation(workload.half, x.dtype, tokens, heads, workload.threads)
        kernel, result = bare_kernel(compiled[0], compiled[1], x, cos, sin)
        if workload.repeats > 1:
            return kernel
        # Only the check needs the result in the benchmark's memory.
        return lambda: (kernel(), output.copy_(result.flatten(-2)))

    return Job(call(workload.tokens, workload.heads), call(1, 1), out_of_place=True)


def openvino_rotation(x: Any, cos: Any, sin: Any, shape: list[int], half: bool) -> Any:
    """The subgraphs that OpenVINO fuses into its RoPE node."""
    op = importlib.import_module("openvino.opset13")
    minus_one = op.constant(np.float32(-1))
    pairs = shape[3] // 2
    if half:
        u, v = (op.slice(x, [a], [b], [1], [3]) for a, b in ((0, pairs), (pairs, 2**31 - 1)))
        turned = op.concat([op.multiply(v, minus_one), u], -1)
    else:
        u, v = op.split(op.reshape(x, [0, *shape[1:3], pairs, 2], True), -1, 2).outputs()
        turned = op.reshape(op.concat([op.multiply(v, minus_one), u], -1), [0, *shape[1:]], True)
    return op.add(op.multiply(x, cos), op.multiply(turned, sin))


def openvino(workload: Workload) -> Job | None:
    if workload.type not in ("f32", "bf16") or not workload.dense:
        return None
    if workload.rotary_dim != workload.head_dim:
        return None
    ov = importlib.import_module("openvino")
    op = importlib.import_module("openvino.opset13")
    element = getattr(ov.Type, workload.type)

    def call(tokens: int, heads: int) -> Callable[[], object] | None:
        def shaped(heads: int) -> list[int]:
            return [
                1,
                *((heads, tokens) if workload.head_major else (tokens, heads)),
                workload.head_dim,
            ]

        def shared(memory: memoryview) -> Any:
            values = np.frombuffer(memory, np.float32 if workload.type == "f32" else np.uint16)
            return ov.Tensor(values[: tokens * heads * workload.head_dim], shaped(heads), element)

        inputs = [op.parameter(shaped(heads), element)]
        inputs += [op.parameter(shaped(1), ov.Type.f32) for _ in range(2)]
        y = op.convert(inputs[0], ov.Type.f32)
        for _ in range(workload.repeats):
            y = openvino_rotation(y, inputs[1], inputs[2], shaped(heads), workload.half)
        settings = {
            "INFERENCE_NUM_THREADS": workload.threads,
            "NUM_STREAMS": 1,
            "ENABLE_CPU_PINNING": False,
            "INFERENCE_PRECISION_HINT": workload.type,
        }
        model = ov.compile_model(ov.Model([op.convert(y, element)], inputs), "CPU", settings)
        nodes = model.get_runtime_model().get_ordered_ops()
        if sum(node.get_rt_info()["layerType"] == "RoPE" for node in nodes) != workload.repeats:
            return None

        request = model.create_infer_request()
        request.set_input_tensor(0, shared(workload.rows))
        request.set_output_tensor(shared(workload.output))
        for i, table in enumerate(workload.tables()):
            rows = table[workload.positions[:tokens]]
            doubled = np.tile(rows, 2) if workload.half else np.repeat(rows, 2, axis=1)
            request.get_input_tensor(1 + i).data[:] = doubled.reshape(shaped(1))
        # Without inputs, and with outputs shared, this copies nothing.
        return functools.partial(request.infer, share_outputs=True)

    run, idle = call(workload.tokens, workload.heads), call(1, 1)
    return Job(run, idle, workload.repeats, out_of_place=True) if run and idle else None


PEERS: dict[str, tuple[str, Callable[[Workload], Job | None]]] = {
    "OpenVINO": ("openvino", openvino),
    "vLLM": ("vllm", vllm),
    "torch.compile": ("torch", torch_compile),
}


def installed() -> list[str]:
    return [name for name, (package, _) in PEERS.items() if importlib.util.find_spec(package)]


def prepare(name: str, workload: Workload) -> Job | None:
    return PEERS[name][1](workload) if workload.tokens * workload.heads >= FEWEST_HEADS else None
