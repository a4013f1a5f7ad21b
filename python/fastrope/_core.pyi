from collections.abc import Sequence
from typing import Any, Literal, Protocol, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import NDArray

class _Array(Protocol):
    def __dlpack__(self) -> Any: ...

_Positions: TypeAlias = SupportsIndex | _Array | Sequence[Any]
_Numbers: TypeAlias = Sequence[float] | NDArray[Any]
_Pairing: TypeAlias = Literal["half", "interleaved"]

class Error(ValueError): ...
class NoRopeError(Error): ...

class Unscaled:
    def __init__(self) -> None: ...

class Linear:
    def __init__(self, factor: float) -> None: ...

class NtkAware:
    def __init__(self, factor: float) -> None: ...

class DynamicNtk:
    def __init__(self, factor: float, trained_length: int) -> None: ...

class Abf:
    def __init__(self, base: float) -> None: ...

class Yarn:
    def __init__(
        self,
        factor: float,
        trained_length: int,
        beta_fast: float = 32,
        beta_slow: float = 1,
        truncate: bool = True,
        attention_factor: float | None = None,
        mscale: float = 0,
        mscale_all_dim: float = 0,
    ) -> None: ...

class Llama3:
    def __init__(
        self,
        factor: float,
        trained_length: int,
        low_freq_factor: float = 1,
        high_freq_factor: float = 4,
    ) -> None: ...

class LongRope:
    def __init__(
        self,
        factor: float,
        trained_length: int,
        short_factors: _Numbers,
        long_factors: _Numbers,
        attention_factor: float | None = None,
        long_attention_factor: float | None = None,
    ) -> None: ...

class Proportional:
    def __init__(self, fraction: float, factor: float = 1) -> None: ...

class Explicit:
    def __init__(self, values: _Numbers, magnitude: float = 1) -> None: ...

class PerHead:
    def __init__(self, sets: Sequence[_Numbers] | NDArray[Any], magnitude: float = 1) -> None: ...

class Axial:
    def __init__(self, axes: int, channels: Sequence[int] = (), bases: _Numbers = ()) -> None: ...

class Mixed:
    def __init__(
        self, axes: int, values: _Numbers, head_sets: int = 1, magnitude: float = 1
    ) -> None: ...

_Scaling: TypeAlias = (
    Unscaled
    | Linear
    | NtkAware
    | DynamicNtk
    | Abf
    | Yarn
    | Llama3
    | LongRope
    | Proportional
    | Explicit
    | PerHead
    | Axial
    | Mixed
)

class OnAxes:
    def __init__(self, axes: int, axis_of_pair: Sequence[int], policy: _Scaling = ...) -> None: ...

class MRope:
    def __init__(
        self,
        sizes: Sequence[int],
        order: Literal["contiguous", "interleaved"],
        policy: _Scaling = ...,
    ) -> None: ...

class Plan:
    @property
    def head_dim(self) -> int: ...
    @property
    def base(self) -> float: ...
    @property
    def pairing(self) -> _Pairing: ...
    @property
    def rotary_dim(self) -> int: ...
    @property
    def rotary_offset(self) -> int: ...
    @property
    def axes(self) -> int: ...
    @property
    def head_sets(self) -> int: ...
    @property
    def magnitude(self) -> float: ...
    @property
    def frequencies(self) -> NDArray[np.float64]:
        """Radians per position: [pairs], or [head_sets, pairs] if there are several sets."""
    @property
    def axis_frequencies(self) -> NDArray[np.float64]:
        """[head_sets, axes, pairs]"""

class Layer:
    @property
    def type(self) -> str: ...
    @property
    def rotates(self) -> bool: ...
    def query_scale(self, position: int) -> float: ...

class Model:
    @property
    def layers(self) -> list[Layer]: ...
    @property
    def rotating_types(self) -> list[str]: ...
    @property
    def plan_types(self) -> list[str]: ...
    def plan(self, layer: int | str = "", *, seq_len: int = 0) -> Plan: ...
    def indexer_plan(self, layer_type: str = "", *, seq_len: int = 0) -> Plan: ...
    def softmax_multiplier(self, layer_type: str = "") -> float: ...

class Mistake:
    @property
    def kind(self) -> str: ...
    @property
    def words(self) -> str: ...

class Report:
    @property
    def ok(self) -> bool: ...
    @property
    def mistakes(self) -> list[Mistake]: ...
    @property
    def notes(self) -> list[str]: ...
    @property
    def float32_angles(self) -> bool: ...
    def __bool__(self) -> bool: ...

def make_plan(
    head_dim: int,
    base: float,
    pairing: _Pairing,
    policy: _Scaling | MRope | OnAxes = ...,
    *,
    rotary_dim: int | None = None,
    rotary_offset: int = 0,
    seq_len: int = 0,
) -> Plan: ...
def rotate(
    plan: Plan, positions: _Positions, x: _Array, y: _Array | None = None, *, layout: str
) -> None: ...
def shift(
    plan: Plan, distances: _Positions, x: _Array, y: _Array | None = None, *, layout: str
) -> None: ...
def unrotate(
    plan: Plan, positions: _Positions, x: _Array, y: _Array | None = None, *, layout: str
) -> None: ...
def rotate_backward(
    plan: Plan, positions: _Positions, x: _Array, y: _Array | None = None, *, layout: str
) -> None: ...
def scores(
    plan: Plan, key_positions: _Positions, q: _Array, keys: _Array, *, layout: str, scale: float = 1
) -> NDArray[np.float32]: ...
def _check(
    plan: Plan, positions: _Positions, before: _Array, after: _Array, layout: str, strict: bool, /
) -> Report: ...
def _fill(plan: Plan, positions: _Positions, cos: _Array, sin: _Array, layout: str, /) -> None: ...
def _read_config(json: bytes, like: str | None, pairing: str | None) -> Model: ...
def _read_gguf(file: object, like: str | None) -> Model: ...
