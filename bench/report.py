"""Prints fastrope-bench's JSON output as Markdown tables, and draws the common cases."""

import argparse
import json
import math
import sys
from collections import defaultdict
from pathlib import Path

Times = dict[str, float]  # Microseconds, by contender.

TITLES = {
    "common": "The common cases",
    "calls": "Other calls",
    "heads": "Few and many heads",
    "sizes": "Head sizes",
    "grids": "Images and video, on three axes",
    "conditions": "Layouts and conditions",
    "paths": "Other instruction sets",
    "random": "Random shapes",
}
OURS = ("Call", "direct")
PEERS = ("ggml", "ORT", "OpenVINO", "vLLM", "SGLang", "torch.compile")
COLUMNS = (*OURS, "baseline", "floor", "memcpy", "loop", *PEERS)
RATIOS = ("baseline ÷ ours", "loop ÷ ours", "peer ÷ ours", "ours ÷ floor")


def read(paths: list[Path]) -> dict[str, dict[str, Times]]:
    """The medians, by suite and workload. Exits if a contender failed."""
    suites: dict[str, dict[str, Times]] = defaultdict(lambda: defaultdict(dict))
    for path in paths:
        output = json.loads(path.read_text(encoding="utf-8"))
        for run in sorted(output["benchmarks"], key=lambda run: run["family_index"]):
            if run.get("error_occurred"):
                sys.exit(f"{run['name']}: {run['error_message']}")
            if run.get("aggregate_name") == "median":
                suite, workload, contender = run["run_name"].split("/")[:3]
                seed = f", seed {output['context']['seed']}" if suite == "random" else ""
                suites[TITLES[suite] + seed][workload][contender] = run["real_time"]
    return {
        title: {name: net(times) for name, times in rows.items()} for title, rows in suites.items()
    }


def net(times: Times) -> Times:
    """With one floor, and with peers less their idle calls. One below the floor becomes NaN."""
    result = {name: times[name] - times.get(f"{name} idle", 0) for name in COLUMNS if name in times}
    passes = [time for name, time in times.items() if name.startswith(("floor", "memcpy"))]
    if passes:
        result["floor"] = min(passes)
    for peer in result.keys() & PEERS:
        if result[peer] < result.get("floor", 0):
            result[peer] = math.nan
    return result


def ours(times: Times) -> float:
    return next((times[name] for name in OURS if name in times), math.nan)


def ratios(times: Times) -> Times:
    peers = [times[name] for name in PEERS if not math.isnan(times.get(name, math.nan))]
    others = [
        times.get("baseline", math.nan),
        times.get("loop", math.nan),
        min(peers, default=math.nan),
    ]
    values = [time / ours(times) for time in others] + [ours(times) / times.get("floor", math.nan)]
    return {name: x for name, x in zip(RATIOS, values, strict=True) if not math.isnan(x)}


def figure(value: float | None) -> str:
    if value is None:
        return ""
    if math.isnan(value):
        return "rejected"
    return f"{value:.0f}" if value >= 100 else f"{value:#.3g}"


def table(rows: dict[str, Times]) -> str:
    cells = {name: times | ratios(times) for name, times in rows.items()}
    columns = [c for c in COLUMNS + RATIOS if any(c in row for row in cells.values())]
    lines = [["Microseconds", *columns], ["-", *["-:"] * len(columns)]]
    lines += [[name, *(figure(row.get(c)) for c in columns)] for name, row in cells.items()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def draw(rows: dict[str, Times], path: Path) -> None:
    import matplotlib.pyplot as plt

    cases = [f"{t} {p}" for t in ("f32", "f16", "bf16") for p in ("half", "interleaved")]
    markers = dict(zip(("floor", "loop", *PEERS), "|os^vDPX", strict=True))
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "fastrope", "font.size": 9})
    chart, panels = plt.subplots(
        2, 3, figsize=(10, 5), sharex=True, sharey=True, layout="constrained"
    )
    for row, op, words in zip(panels, ("rotate", "into"), ("in", "out of"), strict=True):
        for panel, tokens in zip(row, (1, 512, 4096), strict=True):
            times = [rows[f"{op} {case} {tokens}x40x128"] for case in cases]
            for name, marker in markers.items():
                values = [one.get(name, math.nan) / ours(one) for one in times]
                color = "black" if name == "floor" else None
                panel.plot(values, cases, marker, color=color, alpha=0.8, label=name)
            panel.axvline(1, color="black", linewidth=1)
            panel.set(xscale="log", title=f"{tokens:,} token{'s' * (tokens > 1)}, {words} place")
            panel.set_xticks([0.25, 1, 2, 4, 16, 64], ["¼", "1", "2", "4", "16", "64"])
            panel.minorticks_off()
            panel.grid(alpha=0.3)
    panel.invert_yaxis()
    chart.supxlabel("Time over fastrope's: right of the line is slower", fontsize=9)
    chart.legend(*panel.get_legend_handles_labels(), loc="outside right center")
    chart.savefig(path, metadata={"Date": None, "Creator": None} if path.suffix == ".svg" else None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path, help="files from --benchmark_out")
    parser.add_argument("--chart", type=Path, help="a picture to write; needs matplotlib")
    arguments = parser.parse_args()
    suites = read(arguments.runs)
    if arguments.chart:
        draw(suites[TITLES["common"]], arguments.chart)
    print(
        "# Timings\n\nWritten by `bench/report.py`. [Speed](speed.md#method) explains the tables."
    )
    for title, rows in suites.items():
        print(f"\n## {title}\n\n{table(rows)}")


if __name__ == "__main__":
    main()
