"""The results of a search, as a table and as a chart."""

from __future__ import annotations

import io
import warnings

from pyopt.ir import Error
from pyopt.tuning.search import BASELINE, UNTRANSFORMED, Search
from pyopt.tuning.timing import spell_time

MOST_ROWS = 15
LANDMARKS = {BASELINE: "-optimize  (the model's choice)", UNTRANSFORMED: "(no passes)"}


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else "\N{REPLACEMENT CHARACTER}" for c in text)


def _shown(search: Search) -> dict[str, float]:
    """The fastest, and those that they are to be compared with."""
    ranked = sorted(search.seconds.items(), key=lambda row: row[1])
    kept = [*LANDMARKS, *search.extras]
    return {flags: seconds for rank, (flags, seconds) in enumerate(ranked) if rank < MOST_ROWS or flags in kept}


def _title(search: Search) -> str:
    return _printable(f"{search.timed} on {search.timed.target.cpu}")


def table(search: Search) -> str:
    shown = _shown(search)
    baseline = shown.get(BASELINE, shown[UNTRANSFORMED])
    rows = [("time", "GFLOP/s", "speed", "flags")]
    for flags, seconds in shown.items():
        rate = f"{gigaflops:.2f}" if (gigaflops := search.timed.gigaflops(seconds)) else "-"
        rows.append((spell_time(seconds), rate, f"{baseline / seconds:.2f}x", LANDMARKS.get(flags, flags)))
    rows += [("-", "-", "-", f"{trial.flags}  ({trial.fault})") for trial in search.trials if trial.fault]
    lines = [f"{time:>10} {rate:>9} {speed:>7}  {_printable(flags)}" for time, rate, speed, flags in rows]
    if hidden := len(search.seconds) - len(shown):
        lines.append(f"and {hidden} more, slower than the first {MOST_ROWS}")
    return "\n".join([f"{_title(search)}; candidates tried: {len(search.trials) - 1}", "", *lines])


def require_matplotlib() -> None:
    try:
        import matplotlib.figure  # noqa: F401
    except ImportError:
        raise Error("--plot needs matplotlib; install it with: pip install matplotlib") from None


def chart(search: Search) -> str:
    """SVG, with a bar for each timed row of the table."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    shown, svg = _shown(search), io.StringIO()
    speeds = [search.timed.gigaflops(seconds) or 1 / seconds for seconds in shown.values()]
    colours = ["tab:gray" if flags in LANDMARKS else "tab:blue" for flags in shown]
    # Text stays text: it is neither drawn as paths, nor read as TeX between dollar signs.
    with rc_context({"svg.fonttype": "none", "text.parse_math": False, "text.usetex": False}):
        figure = Figure(figsize=(7, 1 + 0.3 * len(shown)))
        axes = figure.subplots()
        bars = axes.barh(range(len(shown)), speeds, color=colours)
        axes.bar_label(bars, list(map(spell_time, shown.values())), padding=3)
        axes.set_yticks(range(len(shown)), [_printable(LANDMARKS.get(flags, flags)) for flags in shown])
        axes.set(title=_title(search), xlabel="GFLOP/s" if search.timed.operations else "calls a second")
        axes.invert_yaxis()
        axes.spines[["top", "right"]].set_visible(False)
        with warnings.catch_warnings(action="ignore"):  # about missing glyphs, which the viewer's fonts supply
            figure.savefig(svg, format="svg", bbox_inches="tight")
    return svg.getvalue()
