"""Reads the reader's tables of model types, and writes docs/model_types.md from them."""

import re
import textwrap

ROW = re.compile(r'^    (\w*)[({]"([\w.-]+)"', re.MULTILINE)

PAGE = """# Supported model types

Look up the `model_type` of a `config.json` here before you [read it](models.md). If it is missing
but the model behaves like one of these, [name that one](models.md#a-type-that-is-not-listed).
[The recorder](models.md#adding-a-type) writes this page.

## Compared

Every layer of these is compared with a run of transformers {version}.

{compared}

### Towers, audio models and others

These are read from [their own config, or from a whole model's](towers.md).

{towers}

## Not compared

These ship their own code. Their rules follow that code, or its port in vLLM or MLX, but have not
been compared with a run of it.

{not_compared}

## Refused

{refused}
"""

TITLES = {
    "half": "Half pairing",
    "interleaved": "Interleaved pairing",
    "no_rope": "No RoPE",
    "": "Read as the model that they hold",
}


def table(root, name):
    """{model type: the function that starts its row} for one table of the reader."""
    text = "".join(path.read_text() for path in (root / "include/fastrope/model/hf").glob("*.hpp"))
    rows = re.search(rf" {name}\[\] = {{\n(.*?)^}};", text, re.DOTALL | re.MULTILINE)[1]
    return {model_type: kind for kind, model_type in ROW.findall(rows)}


def tower_rows(root):
    return table(root, "tower_types") | table(root, "tower_wrappers")


def paragraph(start, names):
    return textwrap.fill(f"{start} {', '.join(sorted(names))}.", 100, break_on_hyphens=False)


def paragraphs(rows):
    groups = {title: [n for n in rows if rows[n] == kind] for kind, title in TITLES.items()}
    return "\n\n".join(
        paragraph(f"**{title}:**", names) for title, names in groups.items() if names
    )


def write_page(root, recorded, version):
    known = {**table(root, "model_types"), **table(root, "wrappers")}
    page = PAGE.format(
        version=version,
        compared=paragraphs({name: known[name] for name in recorded}),
        towers=paragraphs(tower_rows(root)),
        not_compared=paragraphs(table(root, "own_code_types") | table(root, "own_code_wrappers")),
        refused=paragraph("The error gives the reason for these:", table(root, "refused_types")),
    )
    (root / "docs/model_types.md").write_text(page)
