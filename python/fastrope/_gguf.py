"""The library's `GgufLookup`, on the gguf package's reader."""

from pathlib import Path

from ._core import Error

try:
    import gguf
except ModuleNotFoundError as error:
    raise ImportError("GGUF files need the gguf package: pip install gguf") from error

_MAX_HEAD_DIM = 65536


def _open(path: Path) -> gguf.GGUFReader:
    try:
        return gguf.GGUFReader(path)
    except (ValueError, LookupError) as error:
        raise Error(f"{path} is not a readable GGUF file: {error}") from error


class GgufFile:
    def __init__(self, path: Path) -> None:
        """For a split model, `path` is any of its shards."""
        shards = [given := _open(path)]
        self._fields = given.fields
        count = self._split_key("split.count")
        if count > 1:
            suffix = f"-{{:05}}-of-{count:05}.gguf".format
            own = suffix(self._split_key("split.no") + 1)
            if not path.name.endswith(own):
                raise Error(f"{path} is a shard, so its name must end in {own}")
            paths = (
                path.with_name(path.name.removesuffix(own) + suffix(n + 1)) for n in range(count)
            )
            shards = [given if shard == path else _open(shard) for shard in paths]
            self._fields = shards[0].fields
        self._tensors = [tensor for shard in shards for tensor in shard.tensors]

    def _split_key(self, key: str) -> int:
        values = self.numbers(key)
        return int(values[0]) if values and 0 <= values[0] < 1e5 else 0

    def key_names(self) -> list[str]:
        # The reader lists the header's numbers as keys too.
        return [key for key in self._fields if not key.startswith("GGUF.")]

    def text(self, key: str) -> str | None:
        field = self._fields.get(key)
        if field is None or field.types != [gguf.GGUFValueType.STRING]:
            return None
        return field.parts[-1].tobytes().decode(errors="replace")

    def numbers(self, key: str) -> list[float]:
        field = self._fields.get(key)
        if field is None or gguf.GGUFValueType.STRING in field.types or len(field.types) > 2:
            return []
        return [float(value) for index in field.data for value in field.parts[index]]

    def tensor_count(self) -> int:
        return len(self._tensors)

    def tensor(self, name: str) -> list[float]:
        found = next((tensor for tensor in self._tensors if tensor.name == name), None)
        if found is None:
            return []
        if found.tensor_type != gguf.GGMLQuantizationType.F32 or found.n_elements > _MAX_HEAD_DIM:
            raise Error(f"{name} is not a short list of f32 values")
        return [float(value) for value in found.data.flat]
