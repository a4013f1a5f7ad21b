"""Writes recordings compactly: a row to a line, and each repeated value once."""

import json


def index_in(known, value):
    if value not in known:
        known.append(value)
    return known.index(value)


def write_rows(folder, **files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in files.items():
        lines = ",\n".join(json.dumps(row, separators=(",", ":")) for row in rows)
        (folder / f"{name}.json").write_text(f"[\n{lines}\n]\n")
