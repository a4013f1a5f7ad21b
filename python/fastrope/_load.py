from __future__ import annotations

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Protocol

from ._core import Error, Model, _read_config, _read_gguf

# One byte over the reader's limit is enough for it to refuse.
_MOST_BYTES = (16 << 20) + 1


class _Config(Protocol):
    def to_json_string(self) -> str: ...


def _plain(value: Any) -> Any:
    """For what `json` does not know: other mappings, and NumPy's numbers and arrays."""
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"the config holds a {type(value).__name__}, which JSON cannot")


def _file_in(folder: Path) -> Path:
    for name in ("config.json", "params.json"):
        if (folder / name).exists():
            return folder / name
    raise FileNotFoundError(f"{folder} has no config.json or params.json; name the model's file")


def load(
    source: str | os.PathLike[str] | Mapping[str, Any] | _Config,
    *,
    like: str | None = None,
    pairing: Literal["half", "interleaved"] | None = None,
) -> Model:
    """Reads a model's RoPE from a folder, a JSON or GGUF file, a dict or a transformers config.

    `like` names a known model type, by whose rules an unknown one is read. `pairing` is that of the
    weights as you hold them, if you have converted them.
    """
    if isinstance(source, Mapping):
        return _read_config(json.dumps(source, default=_plain).encode(), like, pairing)
    if hasattr(source, "to_json_string"):
        return _read_config(source.to_json_string().encode(), like, pairing)

    path = Path(source)
    if path.is_dir():
        path = _file_in(path)
    with path.open("rb") as file:
        magic = file.read(4)
        if magic != b"GGUF":
            return _read_config(magic + file.read(_MOST_BYTES), like, pairing)
    if pairing is not None:
        raise Error("a GGUF file's pairing follows from its architecture: leave out pairing")
    from ._gguf import GgufFile

    return _read_gguf(GgufFile(path), like)
