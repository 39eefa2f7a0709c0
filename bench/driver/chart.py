"""Draws the scoreboard."""

from pathlib import Path
from statistics import geometric_mean

import matplotlib
from matplotlib.figure import Figure

from sides import Table
from tables import PEERS, ratios

FASTER, SLOWER, MARKER = "#2a6fb0", "#c8553d", "#e8a33d"


def draw(tables: dict[str, Table], path: Path) -> None:
    figure = Figure(figsize=(10, 7.5), layout="constrained")
    panels = figure.subplots(1, len(tables), sharex=True, sharey=True, squeeze=False)[0]
    for panel, (n, table) in zip(panels, tables.items(), strict=True):
        by_case = ratios(table)
        warm = ratios(table, [side for side in table if side.startswith(PEERS)])
        values = list(by_case.values())
        colors = [FASTER if ratio >= 1 else SLOWER for ratio in values]
        panel.barh(list(by_case), [ratio - 1 for ratio in values], left=1, color=colors, height=0.7)
        marks = panel.scatter(
            list(warm.values()), list(warm), color=MARKER, marker="D", s=12, zorder=3
        )
        for case, ratio in by_case.items():
            label = f"{ratio:.1f}" if ratio < 10 else f"{ratio:.0f}"
            panel.text(
                1.12 * max(ratio, 1), list(by_case).index(case), label, va="center", fontsize=8
            )
        panel.axvline(1, color="black", linewidth=0.8)
        panel.set_title(f"{n} × {n}: {geometric_mean(values):.1f}× by geometric mean", fontsize=10)
        panel.set_xscale("log")
        panel.set_xticks([0.5, 1, 2, 5, 10, 20, 50], ["½", "1", "2", "5", "10", "20", "50"])
        panel.set_xlim(0.45, 80)
        panel.set_ylim(len(by_case) - 0.4, -0.6)
        panel.minorticks_off()
        panel.tick_params(labelsize=9, left=False)
        panel.spines[["top", "right", "left"]].set_visible(False)
    figure.suptitle(
        "How many times faster weft is than the fastest of NumPy, PyTorch, Eigen and xtensor"
    )
    figure.legend(
        [marks],
        ["when the peers' malloc keeps its pages"],
        loc="outside lower center",
        frameon=False,
    )
    with matplotlib.rc_context({"svg.hashsalt": "weft"}):
        figure.savefig(path, metadata={"Date": None})
