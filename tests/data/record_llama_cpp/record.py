"""Records tests/data/gguf_graphs from an installed llama.cpp, and updates docs/gguf.md's lists."""

import argparse
import json
import os
import re
import subprocess
import tempfile
import textwrap
from pathlib import Path

import models
from cases import cases
from quirks import quirk
from rotation import Rotation

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
RECORDS = HERE.parent / "gguf_graphs"
TOKENIZER = {"tokenizer.ggml.model": "no_vocab", "tokenizer.ggml.token_type_count": 2}


class LlamaCpp:
    """Builds graph.cpp against the installation at `prefix`, and talks to it."""

    def __init__(self, prefix, scratch):
        program, lib = scratch / "graph", prefix.resolve() / "lib"
        compiler = [os.environ.get("CXX", "c++"), "-std=c++20", "-rdynamic", f"-I{prefix}/include"]
        libraries = [
            f"-L{lib}",
            f"-Wl,-rpath,{lib}",
            "-lllama",
            "-lggml",
            "-lggml-base",
            "-lggml-cpu",
        ]
        subprocess.run([*compiler, HERE / "graph.cpp", *libraries, "-o", program], check=True)
        self.architectures = subprocess.check_output([program], text=True).split()
        self.errors = scratch / "errors"
        self.filler = {}
        self.process = subprocess.Popen(
            [program, scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"GGML_NO_BACKTRACE": "1"},
        )

    def graph(self, architecture, keys, tensors, n_ctx, mtp=False):
        """The graph's nodes, or None if llama.cpp does not take the keys."""
        filler = prefixed(architecture, models.merged(architecture, models.FILLER)) | TOKENIZER
        filler = self.filler.setdefault(architecture, filler)
        request = {"keys": filler | prefixed(architecture, keys), "tensors": tensors}
        # rwkv6qwen2 loads only without its optional weights.
        request |= {"n_ctx": n_ctx, "mtp": mtp, "lean": architecture == "rwkv6qwen2"}
        print(json.dumps(request), file=self.process.stdin, flush=True)
        graph = json.loads(self.process.stdout.readline())
        missing = re.search(r"key not found in model: (\S+)", self.errors.read_text())
        if graph or not missing or missing[1] in filler or re.search("rope|sliding", missing[1]):
            return graph
        filler[missing[1]] = models.on_demand(missing[1])
        return self.graph(architecture, keys, tensors, n_ctx, mtp)

    def layers(self, architecture, keys, tensors, n_ctx):
        """A Rotation or None for each block that runs; None if llama.cpp does not take the keys."""
        graph = self.graph(architecture, keys, tensors, n_ctx)
        if not graph:
            return None
        blocks = keys[models.BLOCKS] - keys.get(models.NEXTN, 0)
        if models.NEXTN in keys and architecture.startswith("qwen35"):
            blocks = keys[models.BLOCKS]
            graph["ropes"] += self.graph(architecture, keys, tensors, n_ctx, mtp=True)["ropes"]
        nodes = [[] for _ in range(blocks)]
        for node in graph["ropes"]:
            nodes[int(node["weight"].split(".")[1])].append(node)
        scales = graph.get("softmax", {})
        return [
            Rotation.of_nodes(own, scales.get(f"kq_soft_max-{block}"), tensors) if own else None
            for block, own in enumerate(nodes)
        ]


def prefixed(architecture, keys):
    own = {f"{architecture}.{key}": value for key, value in keys.items()}
    return {"general.architecture": architecture} | own


def tabulated(layers, tensors):
    distinct = []
    for layer in layers:
        if layer and layer not in distinct:
            distinct.append(layer)
    return {
        "layers": [layer and distinct.index(layer) for layer in layers],
        "ropes": [rotation.described(tensors) for rotation in distinct],
    }


def record(llama_cpp, architecture):
    lines = []
    for name, keys, tensors, n_ctx in cases(architecture):
        layers = llama_cpp.layers(architecture, keys, tensors, n_ctx)
        if layers is None:
            print(f"not loaded: {architecture}/{name}")
            if name == "plain":
                return
            continue
        case = {"name": f"{architecture}/{name}", "keys": prefixed(architecture, keys)}
        case |= {"tensors": tensors, "n_ctx": n_ctx} | tabulated(layers, tensors)
        if found := quirk(architecture, name, keys, layers):
            case |= {"quirk": found[0], "model": tabulated(found[1], tensors)}
        lines.append(json.dumps(case, separators=(",", ":")))
    (RECORDS / f"{architecture}.json").write_text("[\n" + ",\n".join(lines) + "\n]\n")


def update_lists():
    table = (ROOT / "include/fastrope/model/gguf/architectures.hpp").read_text()
    rows = sorted(re.findall(r'\{"([^"]+)",\s+(\w+)', table))
    layouts = {
        "interleaved": "Interleaved",
        "half": "Half",
        "sections": "Half, contiguous sections",
        "interleaved_sections": "Half, interleaved sections",
        "no_rope": "No RoPE",
    }
    text = ""
    for heading, recorded in [("Compared with llama.cpp", True), ("Not compared", False)]:
        text += f"\n### {heading}\n\n"
        for layout, title in layouts.items():
            names = [
                n
                for n, own in rows
                if own == layout and (RECORDS / f"{n}.json").exists() == recorded
            ]
            item = f"- **{title}:** {', '.join(names)}."
            text += textwrap.fill(item, 100, subsequent_indent="  ", break_on_hyphens=False) + "\n"
    page = ROOT / "docs/gguf.md"
    marker = "<!-- The rest is generated. -->\n"
    page.write_text(page.read_text().split(marker)[0] + marker + text)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="where llama.cpp is installed")
    parser.add_argument("architectures", nargs="*", help="those to record; by default, all")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        llama_cpp = LlamaCpp(options.prefix, Path(scratch))
        for architecture in options.architectures or llama_cpp.architectures:
            record(llama_cpp, architecture)
    update_lists()


if __name__ == "__main__":
    main()
