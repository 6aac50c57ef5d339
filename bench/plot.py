"""Draws the hook's table in docs/benchmarks.md. It needs matplotlib: python bench/plot.py"""

import re
from pathlib import Path

from matplotlib import pyplot

DOCS = Path(__file__).parents[1] / "docs"
ROW = re.compile(r"^\| ([\d,]+) \| (none|three) \| ([\d.]+) \| ([\d.]+) \|", re.MULTILINE)
LINES = {"none": ("no cues", "#2f6fb0"), "three": ("three cues a claim", "#c4622d")}


def main() -> None:
    rows = ROW.findall((DOCS / "benchmarks.md").read_text(encoding="utf-8"))
    figure, axes = pyplot.subplots(figsize=(7, 3.6), layout="constrained")
    for cues, (label, colour) in LINES.items():
        sizes, _, medians, tails = zip(*(row for row in rows if row[1] == cues), strict=True)
        claims = [int(size.replace(",", "")) for size in sizes]
        axes.plot(claims, [*map(float, tails)], "o--", color=colour, label=f"p95, {label}")
        axes.plot(claims, [*map(float, medians)], "o-", color=colour, label=f"p50, {label}")
    axes.axhline(1, color="grey", linewidth=1, label="python -IS -c pass")
    axes.set(xscale="log", xlabel="claims in the workspace", ylabel="bare starts", ylim=(0, None))
    axes.set_xticks(claims, sizes)
    axes.set_title("The prompt hook, from process start to exit")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(DOCS / "hook-latency.png", dpi=110)


if __name__ == "__main__":
    main()
