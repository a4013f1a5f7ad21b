from __future__ import annotations

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._core import Error, Plan, _fill


def cos_sin(
    plan: Plan,
    positions: ArrayLike,
    *,
    layout: Literal["doubled", "repeated", "separate"],
    dtype: DTypeLike = np.float32,
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Gives cos and sin, times the magnitude, with a row for each position.

    Positions are [tokens], [batch, tokens] or [axes, batch, tokens]. A row has all pairs twice over
    ("doubled"), each pair twice in succession ("repeated"), or each pair once ("separate").
    """
    given = np.asarray(positions)
    if not 1 <= given.ndim <= 3 or (given.ndim == 2 and 1 < plan.axes == len(given)):
        raise Error(
            f"the positions have the shape {list(given.shape)}, but must be [tokens], "
            "[axes, batch, tokens], or [batch, tokens] with a batch that is not the number of axes"
        )
    axes = len(given) if given.ndim == 3 else 1
    rows = given.size // max(axes, 1)
    columns = plan.rotary_dim // 2 if layout == "separate" else plan.rotary_dim
    cos, sin = np.empty((2, rows, columns), dtype)
    _fill(plan, given.reshape(axes, 1, rows), cos, sin, layout)
    shape = (*given.shape[-2:], columns)
    return cos.reshape(shape), sin.reshape(shape)


def cos_sin_cache(plan: Plan, rows: int, *, dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """Gives vLLM's and SGLang's table: row p has the cosines of position p, and then its sines."""
    cache = np.empty((rows, plan.rotary_dim), dtype)
    cos, sin = np.hsplit(cache, 2)
    _fill(plan, 0, cos, sin, "separate")
    return cache
