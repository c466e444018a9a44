"""Draws the JSON of a benchmark as bars: how many times phasor's time each contender takes."""

import argparse
import json
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

OWN_COLOUR = "#d1495b"
OTHER_COLOURS = ["#00798c", "#edae49", "#66a182", "#8d96a3", "#2e4057", "#a26769", "#9d79bc", "#c9c5ba"]


def times_of(record: dict[str, Any], is_gpu: bool) -> dict[str, float]:
    times = {"phasor": record["time_us"]}
    if is_gpu and record["baseline_us"]:
        times["cuFFT"] = record["baseline_us"]
    return times | {peer: outcome["time_us"] for peer, outcome in record["peers"].items() if "time_us" in outcome}


def draw(results: dict[str, Any]) -> Figure:
    groups = [(record["name"], times_of(record, results["is_gpu"])) for record in results["workloads"]]
    others = list(dict.fromkeys(name for _, times in groups for name in times if name != "phasor"))
    colours = {"phasor": OWN_COLOUR} | {name: OTHER_COLOURS[i % len(OTHER_COLOURS)] for i, name in enumerate(others)}
    figure = Figure(figsize=(8, 1.1 + 0.2 * sum(len(times) + 1 for _, times in groups)), layout="constrained")
    axes = figure.subplots()
    top, middles = 0, []
    for _, times in groups:
        ratios = [time / times["phasor"] for time in times.values()]
        bars = axes.barh(range(top, top + len(times)), ratios, color=[colours[name] for name in times])
        axes.bar_label(bars, [f"{name}, {time / 1000:.3g} ms" for name, time in times.items()], padding=4, fontsize=8)
        middles.append(top + (len(times) - 1) / 2)
        top += len(times) + 1
    axes.set_yticks(middles, [name for name, _ in groups])
    axes.set(xlabel="time relative to phasor's; shorter is faster", ylim=(top - 1, -1))
    axes.set_title(results["device"] + ("" if results["is_gpu"] else f", threads: {results['threads']}"), fontsize=10)
    axes.margins(x=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("json", type=Path, help="from make bench or make bench-host")
    parser.add_argument("picture", type=Path, help="such as docs/host.svg")
    parser.add_argument("names", nargs="*", help="the workloads to show; by default all")
    arguments = parser.parse_args()
    try:
        results = json.loads(arguments.json.read_text())
        if missing := set(arguments.names) - {record["name"] for record in results["workloads"]}:
            raise ValueError(f"{arguments.json} has no {', '.join(sorted(missing))}")
        if arguments.names:
            results["workloads"] = [record for record in results["workloads"] if record["name"] in arguments.names]
        with rc_context({"svg.fonttype": "none", "svg.hashsalt": "phasor"}):
            draw(results).savefig(arguments.picture, metadata={"Date": None})
    except (OSError, ValueError) as error:
        parser.exit(1, f"chart: {error}\n")


if __name__ == "__main__":
    main()
