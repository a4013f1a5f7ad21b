from __future__ import annotations

from typing import Any

from . import _core

_CPU = (1, 0)  # DLPack's device type and number.


def _on_host(array: Any) -> Any:
    if hasattr(array, "detach") and hasattr(array, "cpu"):  # PyTorch's may be followed by autograd.
        return array.detach().cpu()
    if hasattr(array, "__dlpack_device__") and array.__dlpack_device__()[0] != _CPU[0]:
        return array.__dlpack__(max_version=(1, 0), dl_device=_CPU)
    return array


def check(
    plan: _core.Plan,
    positions: _core._Positions,
    before: _core._Array,
    after: _core._Array,
    *,
    layout: str,
    strict: bool = False,
) -> _core.Report:
    """Checks that `after` is `before` rotated as `plan` says, and names what is wrong.

    The arrays may be on any device. Angles computed in float32 pass unless `strict` is set.
    """
    return _core._check(
        plan, _on_host(positions), _on_host(before), _on_host(after), layout, bool(strict)
    )
