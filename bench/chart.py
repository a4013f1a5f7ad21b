"""Draws the first table of fastrope-bench's output, as each contender's time over fastrope's.

Usage: chart.py TABLES.md CHART.svg
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt

TYPES = ("f32", "f16", "bf16")
TOKENS = (1, 512, 4096)
MARKERS = "s^vDP"


def read_times(text: str) -> dict[str, dict[str, float]]:
    """By row, then by contender."""
    rows = [line.split("|")[1:-1] for line in text.splitlines() if line.startswith("| ")]
    names = [name.strip() for name in next(row for row in rows if "Microseconds" in row[0])]
    return {
        row[0].strip(): {
            name: float(cell)
            for name, cell in zip(names[1:-4], row[1:], strict=False)
            if cell.strip()
        }
        for row in reversed(rows)
        if row[0].startswith(" rotate") and len(row) == len(names)
    }


def main() -> None:
    times = read_times(Path(sys.argv[1]).read_text(encoding="utf-8"))
    ours, *others = dict.fromkeys(name for row in times.values() for name in row)
    others = [name for name in others if name not in ("avx2", "portable")]
    cases = [(kind, pairing) for kind in TYPES for pairing in ("half", "interleaved")]

    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "fastrope", "font.size": 9})
    figure, panels = plt.subplots(
        1, len(TOKENS), figsize=(10, 3.4), sharey=True, layout="constrained"
    )
    for panel, tokens in zip(panels, TOKENS, strict=True):
        rows = [times[f"rotate {kind} {pairing} {tokens}x40x128"] for kind, pairing in cases]
        for i, name in enumerate(others):
            ratios = [row.get(name, float("nan")) / row[ours] for row in rows]
            marker = {"floor": "|", "loop": "o"}.get(name, MARKERS[i % len(MARKERS)])
            color = "black" if name == "floor" else None
            panel.plot(
                ratios,
                [" ".join(case) for case in cases],
                marker,
                color=color,
                alpha=0.8,
                label=name,
            )
        panel.axvline(1, color="black", linewidth=1)
        panel.set(xscale="log", xlim=(0.125, 80), title=f"{tokens:,} token{'s' * (tokens > 1)}")
        panel.set_xticks([0.25, 1, 2, 4, 16, 64], ["¼", "1", "2", "4", "16", "64"])
        panel.minorticks_off()
        panel.grid(alpha=0.3)
    panels[0].invert_yaxis()
    figure.supxlabel("Time over fastrope's: right of the line is slower", fontsize=9)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center")
    figure.savefig(sys.argv[2], metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
