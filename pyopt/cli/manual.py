"""Prints docs/passes.md from the pass table: `make docs`."""

from __future__ import annotations

from collections.abc import Iterator

from pyopt.catalogue import describe_option
from pyopt.passes import Pass, lacking, table

INTRODUCTION = """# Passes

<!-- `make docs` writes this page from the pass table and the passes' docstrings. -->

Passes run in the order given, and may repeat. Options go after `=`, as in `-tile="sizes=8,8 peel"`. A switch needs no
value, and numbers without a name go to the first option: `-tile=8,8`. `pyopt --help-pass=NAME` prints one entry.
[The last table](#beside-mlir-opt-22) lists the passes of mlir-opt that pyopt lacks, and what to use in their place.
"""
GROUPS = {
    "Pipelines": table.PIPELINES,
    "Transformations": table.TRANSFORMS,
    "The steps of `-optimize`": table.OPTIMIZATIONS,
    "Lowerings": table.CONVERSIONS,
    "Lowerings to the llvm dialect": table.TO_LLVM,
}


def manual() -> str:
    lines = [INTRODUCTION]
    for heading, rows in GROUPS.items():
        lines.append(f"## {heading}\n")
        lines += (part for row in rows for part in _entry(row))
    return "\n".join([*lines, _comparison()])


def _comparison() -> str:
    """The table of mlir-opt's passes that pyopt lacks."""
    rows = [("Any pass that is not listed below", "The same name: see above")]
    for gap in lacking.GAPS:
        answer = f"The nearest is `{gap.nearest}`" if gap.nearest else "None"
        rows.append((_flags(gap.names.split()), f"{answer}: {gap.reason}" if gap.reason else answer))
    rows.append(("The other `-test-*` passes", "None: they serve MLIR's own tests"))
    cells = "".join(f"| {theirs} | {ours} |\n" for theirs, ours in rows)
    return f"## Beside mlir-opt 22\n\n| In mlir-opt | In pyopt |\n|---|---|\n{cells}"


def _flags(names: list[str]) -> str:
    return " ".join(f"`-{name}`" for name in sorted(names))


def _entry(row: Pass) -> Iterator[str]:
    yield f"### `-{row.name}`\n"
    caveat = " It may change how floats are rounded." if row.reorders_floats else ""
    yield f"{row.description}{caveat}\n"
    if row.options:
        cells = (map(_in_cell, describe_option(option)) for option in row.options.values())
        yield "| Option | Meaning |\n|---|---|\n" + "".join(f"| `{usage}` | {help} |\n" for usage, help in cells)


def _in_cell(text: str) -> str:
    return text.replace("|", "\\|").replace("<", "\\<")


if __name__ == "__main__":
    print(manual(), end="")
