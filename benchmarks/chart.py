"""The manual's charts. They have no background, and only colours that show on both white and black."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

INK, OURS = "#737c87", "#2f81f7"
LABELS = {"pyopt": "pyopt -optimize", "MLIR 22": "MLIR 22, tiled\nand vectorized"}
STYLE = {
    **dict.fromkeys(["text.color", "axes.labelcolor", "ytick.color"], INK),
    "font.size": 11,
    "svg.hashsalt": "pyopt",  # the same figures give the same file
}


def _bars(axes: Axes, title: str, bars: Mapping[str, float], colours: Sequence[str], digits: str) -> None:
    drawn = axes.barh(list(bars), list(bars.values()), color=colours, height=0.7)
    axes.bar_label(drawn, fmt=digits, label_type="center", color="white", weight="bold")
    axes.set_title(title, loc="left", weight="bold", fontsize=12, pad=22)
    axes.set(xticks=[], ylim=(len(bars) - 0.4, -0.6), frame_on=False)
    axes.tick_params(length=0)


def _mark(axes: Axes, position: float, label: str) -> None:
    axes.axvline(position, color=INK, linestyle="--", linewidth=1)
    axes.text(position, 1.01, label, transform=axes.get_xaxis_transform(), ha="center", va="bottom", fontsize=10)


def draw_kernels(kernel: str, rates: Mapping[str, float], peak: float, ratios: Mapping[str, float], path: Path) -> None:
    """Each rival on one kernel, and pyopt against OpenBLAS on all."""
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(10, 4.6), layout="constrained")
        left, right = figure.subplots(1, 2, gridspec_kw={"wspace": 0.08})

        ranked = sorted(rates.items(), key=lambda item: -item[1])
        speeds = {LABELS.get(name, name): gflops for name, gflops in ranked}
        colours = [OURS if name == "pyopt" else INK for name, _ in ranked]
        _bars(left, f"{kernel}, one core, GFLOP/s", speeds, colours, "{:.0f}")
        _mark(left, peak, f"FMA peak: {peak:.0f}")

        _bars(right, "Speed against OpenBLAS", ratios, [OURS], "{:.2f}×")
        _mark(right, 1, "as fast as OpenBLAS")
        figure.savefig(path, transparent=True, metadata={"Date": None})


def draw_models(ratios: Mapping[str, Mapping[str, float]], path: Path) -> None:
    """For each peer, pyopt's speed against it on each model."""
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(10, 3), layout="constrained")
        panels = figure.subplots(1, len(ratios), sharex=True, sharey=True)
        for axes, (peer, bars) in zip(panels, ratios.items(), strict=True):
            _bars(axes, f"Speed against {peer}, one core", bars, [OURS], "{:.2f}×")
            _mark(axes, 1, f"as fast as {peer}")
        figure.savefig(path, transparent=True, metadata={"Date": None})
