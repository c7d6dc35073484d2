"""The README's chart. It has no background, and only colours that show on both white and black."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

if TYPE_CHECKING:
    from optimize import Result

INK, OURS = "#737c87", "#2f81f7"
LABELS = {"pyopt": "pyopt -optimize", "MLIR 22": "MLIR 22, tiled\nand vectorized"}
STYLE = {
    **dict.fromkeys(["text.color", "axes.labelcolor", "ytick.color"], INK),
    "font.size": 11,
    "svg.hashsalt": "pyopt",  # the same figures give the same file
}


def _bars(axes: Axes, title: str, bars: dict[str, float], colours: Sequence[str], digits: str) -> None:
    drawn = axes.barh(list(bars), list(bars.values()), color=colours, height=0.7)
    axes.bar_label(drawn, fmt=digits, label_type="center", color="white", weight="bold")
    axes.set_title(title, loc="left", weight="bold", fontsize=12, pad=22)
    axes.set(xticks=[], ylim=(len(bars) - 0.4, -0.6), frame_on=False)
    axes.tick_params(length=0)


def _mark(axes: Axes, position: float, label: str) -> None:
    axes.axvline(position, color=INK, linestyle="--", linewidth=1)
    axes.text(position, 1.01, label, transform=axes.get_xaxis_transform(), ha="center", va="bottom", fontsize=10)


def draw(headline: Result, results: Sequence[Result], path: Path) -> None:
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(10, 4.6), layout="constrained")
        left, right = figure.subplots(1, 2, gridspec_kw={"wspace": 0.08})

        ranked = sorted(headline.gflops.items(), key=lambda item: -item[1])
        speeds = {LABELS.get(name, name): gflops for name, gflops in ranked}
        colours = [OURS if name == "pyopt" else INK for name, _ in ranked]
        _bars(left, f"{headline.name}, one core, GFLOP/s", speeds, colours, "{:.0f}")
        _mark(left, headline.peak, f"FMA peak: {headline.peak:.0f}")

        ratios = {result.name: result.speedup for result in results}
        _bars(right, "Speed against OpenBLAS", ratios, [OURS], "{:.2f}×")
        _mark(right, 1, "as fast as OpenBLAS")
        figure.savefig(path, transparent=True, metadata={"Date": None})
