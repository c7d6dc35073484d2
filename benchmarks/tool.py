"""The command's own time and memory to parse, verify and print a file, beside mlir-opt and xdsl-opt."""

from __future__ import annotations

import os
import shutil
import statistics
import sys
import sysconfig
import tempfile
from pathlib import Path

from harness import Options, pipe, require, table
from peers import mlir_version
from scaling import many_functions

SIZES = {40: 9, 10_000: 3, 100_000: 3}  # lines, and rounds
MOST_LINES = {"xdsl-opt": 10_000}  # it takes minutes on more

# A process inherits its parent's peak memory, so a bare interpreter starts the command, and reports on it.
METER = """import os, sys
_, status, used = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10))
sys.exit(status != 0)"""


def installed() -> dict[str, str]:
    search = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    found = {name: shutil.which(name, path=search) for name in ("pyopt", "mlir-opt-22", "xdsl-opt")}
    return {name: path for name, path in found.items() if path}


def cost(program: str, source: Path, output: Path) -> list[float]:
    """CPU seconds and megabytes."""
    return list(map(float, pipe("", [sys.executable, "-S", "-c", METER, program, source, "-o", output]).split()))


def row(lines: int, rounds: int, folder: Path) -> dict[str, object]:
    source, text = folder / "input.mlir", many_functions(lines)
    source.write_text(text)
    tools = {name: path for name, path in installed().items() if lines <= MOST_LINES.get(name, lines)}
    costs = [{name: cost(path, source, folder / name) for name, path in tools.items()} for _ in range(rounds)]
    if "mlir-opt-22" in tools:
        ours, theirs = ((folder / name).read_text().split() for name in ("pyopt", "mlir-opt-22"))
        require(ours == theirs, f"pyopt and mlir-opt print {lines} lines differently")
    cells: dict[str, object] = {"Lines": f"{len(text.splitlines()):,}"}
    for name in tools:
        seconds, megabytes = map(statistics.median, zip(*(each[name] for each in costs), strict=True))
        cells[f"`{name}`"] = f"{seconds:.2f} s, {megabytes:.0f} MB"
    return cells


def report(options: Options) -> str:
    sizes = {40: 1} if options.quick else SIZES
    with tempfile.TemporaryDirectory() as folder:
        text = table(row(lines, rounds, Path(folder)) for lines, rounds in sizes.items())
    tools = installed()
    versions = [mlir_version()] if "mlir-opt-22" in tools else []
    if "xdsl-opt" in tools:
        versions.append(f"xDSL {pipe('', [tools['xdsl-opt'], '--version']).split()[-1]}")
    return f"{text}\n\nBeside {' and '.join(versions)}." if versions else text
