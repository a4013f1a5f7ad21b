"""OpenVINO, vLLM, SGLang and torch.compile, prepared on the benchmark's own memory.

Each gives a call on the workload or, when `idle`, the same call on one head of one token.
Subtracting the second takes out Python and all of the peer's cost per call.
"""

import functools
import importlib
import importlib.util
from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any
from unittest import mock

import numpy as np

Run = Callable[[], object]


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
    tokens: int
    head_dim: int
    rotary_dim: int
    q: Placement
    k: Placement
    dense: bool
    aligned: bool
    in_place: bool

    @property
    def heads(self) -> int:
        return self.q.heads + self.k.heads


@dataclass
class Data:
    rows: memoryview
    output: memoryview
    cos: memoryview
    sin: memoryview

    def tables(self, workload: Workload) -> list[Any]:
        return [np.frombuffer(t).reshape(workload.tokens, -1) for t in (self.cos, self.sin)]


@dataclass
class Peer:
    name: str
    package: str
    supports: Callable[[Workload], bool]
    prepare: Callable[[Workload, Data, int, bool], Run]
    chains: bool = True

    def can(self, workload: Workload) -> bool:
        # A smaller job is lost in the noise of the subtraction.
        return workload.tokens * workload.heads >= 32 and self.supports(workload)


def tensor(workload: Workload, memory: memoryview) -> Any:
    torch = importlib.import_module("torch")
    torch.set_num_threads(1)
    names = {"f32": "float32", "f16": "float16", "bf16": "bfloat16"}
    return torch.frombuffer(memory, dtype=getattr(torch, names[workload.type]))


def serving_op(
    module: str, op: str, workload: Workload, data: Data, repeats: int, idle: bool
) -> Run:
    """vLLM's or SGLang's operator, which take the same arguments."""
    torch = importlib.import_module("torch")
    importlib.import_module(module)
    rows = tensor(workload, data.rows)
    table = torch.from_numpy(np.hstack(data.tables(workload))).to(rows.dtype)
    # A single token is repeated inside the call, by a stride of zero.
    inside = repeats if workload.tokens == 1 else 1
    positions = torch.arange(workload.tokens).repeat(inside)[: 1 if idle else None]
    q, k = (
        rows.as_strided(
            (len(positions), (idle_heads if idle else at.heads) * workload.head_dim),
            (at.token_stride if workload.tokens > 1 else 0, 1),
            at.start if at.heads else 0,
        )
        for at, idle_heads in ((workload.q, 1), (workload.k, 0))
    )
    function = attrgetter(op)(torch.ops).default
    arguments = (positions, q, k, workload.head_dim, table, workload.half)
    return lambda: [function(*arguments) for _ in range(repeats // inside)]


def token_major_in_place(workload: Workload) -> bool:
    return workload.in_place and workload.q.head_stride == workload.head_dim


def vllm_supports(workload: Workload) -> bool:
    # Its 16-bit stores fault unless they are aligned.
    aligned = workload.aligned and workload.rotary_dim % 16 == 0
    fits = workload.type == "f32" or (workload.type != "f64" and aligned)
    return fits and token_major_in_place(workload)


def sglang_supports(workload: Workload) -> bool:
    return workload.type in ("f16", "bf16") and token_major_in_place(workload)


def usual_out_of_place(workload: Workload) -> bool:
    """Every shape takes a compiler seconds, so only the usual heads are tried."""
    usual = (workload.heads, workload.head_dim, workload.rotary_dim) == (40, 128, 128)
    return usual and workload.dense and not workload.in_place


@functools.cache
def compiled_rotation(half: bool, dtype: Any, tokens: int, heads: int) -> Any:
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
    function = torch._inductor.compile(graph, example, {"cpp.threads": 1})
    return function, torch._inductor.codecache.PyCodeCache.modules[-1]


def torch_compile(workload: Workload, data: Data, _repeats: int, idle: bool) -> Run:
    """Inductor's kernel alone, with the benchmark's output in place of the one it allocates."""
    torch = importlib.import_module("torch")
    importlib.import_module("torch._inductor")
    tokens, heads = (1, 1) if idle else (workload.tokens, workload.heads)
    x = tensor(workload, data.rows)[: tokens * heads * 128].view(tokens, heads, 128)
    cos, sin = (torch.from_numpy(table[:tokens, None]).float() for table in data.tables(workload))
    function, module = compiled_rotation(workload.half, x.dtype, tokens, heads)
    (name,) = (name for name in vars(module) if name.startswith("cpp_fused"))
    kernel = getattr(module, name)
    with mock.patch.object(module, name, wraps=kernel) as spy:
        (result,) = function(x, cos, sin)

    def redirected(view: Any) -> Any:
        if view.untyped_storage().data_ptr() != result.untyped_storage().data_ptr():
            return view
        output = tensor(workload, data.output)
        return output.as_strided(view.shape, view.stride(), view.storage_offset())

    return functools.partial(kernel, *map(redirected, spy.call_args.args))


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


def openvino(workload: Workload, data: Data, repeats: int, idle: bool) -> Run:
    ov = importlib.import_module("openvino")
    op = importlib.import_module("openvino.opset13")
    element = getattr(ov.Type, workload.type)
    tokens, heads = (1, 1) if idle else (workload.tokens, workload.heads)
    shape, table_shape = ([1, tokens, count, workload.head_dim] for count in (heads, 1))

    inputs = [op.parameter(shape, element)]
    inputs += [op.parameter(table_shape, ov.Type.f32) for _ in range(2)]
    y = op.convert(inputs[0], ov.Type.f32)
    for _ in range(repeats):
        y = openvino_rotation(y, inputs[1], inputs[2], shape, workload.half)
    settings = {
        "INFERENCE_NUM_THREADS": 1,
        "NUM_STREAMS": 1,
        "ENABLE_CPU_PINNING": False,
        "INFERENCE_PRECISION_HINT": workload.type,
    }
    model = ov.compile_model(ov.Model([op.convert(y, element)], inputs), "CPU", settings)
    nodes = model.get_runtime_model().get_ordered_ops()
    if sum(node.get_rt_info()["layerType"] == "RoPE" for node in nodes) != repeats:
        raise RuntimeError("the graph was not fused into RoPE nodes")

    def shared(memory: memoryview) -> Any:
        values = np.frombuffer(memory, np.float32 if workload.type == "f32" else np.uint16)
        return ov.Tensor(values[: tokens * heads * workload.head_dim], shape, element)

    request = model.create_infer_request()
    request.set_input_tensor(0, shared(data.rows))
    request.set_output_tensor(shared(data.output))
    for i, table in enumerate(data.tables(workload)):
        doubled = np.tile(table, 2) if workload.half else np.repeat(table, 2, axis=1)
        request.get_input_tensor(1 + i).data[:] = doubled[:tokens].reshape(table_shape)
    # Without inputs, and with outputs shared, this copies nothing.
    return functools.partial(request.infer, share_outputs=True)


def openvino_supports(workload: Workload) -> bool:
    # It would run f16 as bf16 on a processor that has that.
    return workload.type in ("f32", "bf16") and usual_out_of_place(workload)


vllm = functools.partial(serving_op, "vllm._C", "_C.rotary_embedding")
sglang = functools.partial(serving_op, "sgl_kernel", "sgl_kernel.rotary_embedding_cpu")
PEERS = [
    Peer("OpenVINO", "openvino", openvino_supports, openvino),
    Peer("vLLM", "vllm", vllm_supports, vllm),
    Peer("SGLang", "sgl_kernel", sglang_supports, sglang),
    Peer("torch.compile", "torch", usual_out_of_place, torch_compile, chains=False),
]
INSTALLED = [peer for peer in PEERS if importlib.util.find_spec(peer.package)]
